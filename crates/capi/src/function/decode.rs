//! Checks each number in a client's arrays, and makes a [`Flat`] of them. The core's verifier then
//! checks that this is in SSA form.

use std::ops::Range;

use wavelens_core::{Arithmetic, Geometry, InstKind, Operator, Rule, Scope, Source, Value};

use super::flat::{BlockData, Flat, InstData, ValueData};
use super::{
    WavelensBlock, WavelensInst, WavelensOp, WavelensOperand, WavelensRange, WavelensRule,
    WavelensValue,
};
use crate::WavelensScope;

/// Ranges may overlap, so that small arrays can describe a huge function. This bounds its edges and
/// operands together.
const MAX_LINKS: usize = 1 << 28;

/// An error is a message.
type Result<T> = std::result::Result<T, String>;

/// A client's arrays.
pub(super) struct Arrays<'a> {
    pub blocks: &'a [WavelensBlock],
    pub successors: &'a [u32],
    pub insts: &'a [WavelensInst],
    pub operands: &'a [WavelensOperand],
    pub values: &'a [WavelensValue],
}

struct Decoder<'a> {
    arrays: &'a Arrays<'a>,
    flat: Flat,
    /// For each instruction, whether a block has it.
    is_placed: Vec<bool>,
    /// For each value, whether an instruction outputs it.
    is_defined: Vec<bool>,
    links: usize,
}

pub(super) fn decode(arrays: &Arrays<'_>, name: String, geometry: Geometry) -> Result<Flat> {
    if arrays.blocks.is_empty() {
        return Err("the function has no blocks".to_owned());
    }
    let unused = InstData {
        kind: InstKind::Opaque,
        operands: 0..0,
        outputs: 0..0,
        arithmetic: None,
        branch_rule: Rule::Operands,
    };
    let values = (arrays.values.iter().enumerate())
        .map(|(index, it)| input(it).map_err(|fault| format!("value {index}: {fault}")));
    let mut decoder = Decoder {
        arrays,
        flat: Flat {
            name,
            blocks: Vec::with_capacity(arrays.blocks.len()),
            successors: arrays.successors.to_vec(),
            insts: vec![unused; arrays.insts.len()],
            operands: arrays.operands.to_vec(),
            values: values.collect::<Result<_>>()?,
            geometry,
            is_verified: false,
        },
        is_placed: vec![false; arrays.insts.len()],
        is_defined: vec![false; arrays.values.len()],
        links: 0,
    };
    for (index, block) in arrays.blocks.iter().enumerate() {
        (decoder.block(block)).map_err(|fault| format!("block {index}: {fault}"))?;
    }
    decoder.check_inputs()?;
    Ok(decoder.flat)
}

/// What `value` is until an instruction turns out to define it.
fn input(value: &WavelensValue) -> Result<ValueData> {
    let stated = WavelensRule::from_code(value.rule)?;
    let scope = WavelensScope::from_code(value.scope)?.stated();
    if value.width > 64 {
        return Err(format!("its width is {}, and not 0 to 64", value.width));
    }
    let (rule, widest) = match (stated, scope) {
        (WavelensRule::Operands, _) => (Rule::Operands, scope.unwrap_or_default()),
        (WavelensRule::Uniform, _) => (Rule::AlwaysUniform, scope.unwrap_or_default()),
        (_, Some(_)) => {
            return Err(format!(
                "it has a scope, but its rule `{stated:?}` takes none"
            ));
        }
        (WavelensRule::Default | WavelensRule::Divergent, _) => {
            (Rule::NeverUniform, Scope::Dispatch)
        }
        (WavelensRule::Constant, _) => (Rule::Operands, Scope::Dispatch),
        (WavelensRule::Undefined, _) => (Rule::Undefined, Scope::Dispatch),
    };
    let is_integer = stated == WavelensRule::Constant && value.width > 0;
    Ok(ValueData {
        rule,
        widest,
        width: value.width,
        integer: is_integer.then(|| value.bits & (u64::MAX >> (64 - value.width))),
        built_in: None,
    })
}

/// The indices of `range`, which must lie in the array called `name`, unless it is empty.
fn within(range: WavelensRange, length: usize, name: &str) -> Result<Range<usize>> {
    let WavelensRange { start, count } = range;
    match u64::from(start) + u64::from(count) {
        _ if count == 0 => Ok(0..0),
        end if end <= length as u64 => Ok(start as usize..end as usize),
        _ => Err(format!(
            "its range of {count} from {start} goes beyond `{name}`, whose length is {length}"
        )),
    }
}

fn check_index(index: u32, length: usize, what: &str) -> Result<()> {
    match (index as usize) < length {
        true => Ok(()),
        false => Err(format!("it names {what} {index}, but there are {length}")),
    }
}

impl Decoder<'_> {
    fn count_links(&mut self, count: usize) -> Result<()> {
        self.links = self.links.saturating_add(count);
        match self.links <= MAX_LINKS {
            true => Ok(()),
            false => Err(format!("there are over {MAX_LINKS} edges and operands")),
        }
    }

    fn block(&mut self, block: &WavelensBlock) -> Result<()> {
        let arrays = self.arrays;
        let insts = within(block.insts, arrays.insts.len(), "insts")?;
        let successors = within(block.successors, arrays.successors.len(), "successors")?;
        self.count_links(successors.len())?;
        let targets = &arrays.successors[successors.clone()];
        (targets.iter()).try_for_each(|&it| check_index(it, arrays.blocks.len(), "block"))?;
        for index in insts.clone() {
            let inst = self.inst(index);
            self.flat.insts[index] = inst.map_err(|it| format!("instruction {index}: {it}"))?;
        }
        let own = &mut self.flat.insts[insts.clone()];
        let is_terminator = |it: &InstData| it.kind == InstKind::Terminator;
        let has_condition = (own.iter()).any(|it| is_terminator(it) && !it.operands.is_empty());
        let Some(last) = own.last_mut().filter(|it| is_terminator(it)) else {
            return Err("it does not end in a terminator".to_owned());
        };
        if !has_condition && targets.iter().any(|&it| it != targets[0]) {
            last.branch_rule = Rule::NeverUniform;
        }
        self.flat.blocks.push(BlockData { insts, successors });
        Ok(())
    }

    fn inst(&mut self, index: usize) -> Result<InstData> {
        let (arrays, inst) = (self.arrays, &self.arrays.insts[index]);
        if std::mem::replace(&mut self.is_placed[index], true) {
            return Err("it lies in an earlier block too".to_owned());
        }
        let op = WavelensOp::from_code(inst.op)?;
        let mut data = InstData {
            kind: op.kind(),
            operands: within(inst.operands, arrays.operands.len(), "operands")?,
            outputs: within(inst.outputs, arrays.values.len(), "values")?,
            arithmetic: None,
            branch_rule: Rule::Operands,
        };
        self.count_links(data.operands.len())?;
        let operands = &arrays.operands[data.operands.clone()];
        for operand in operands {
            check_index(operand.value, arrays.values.len(), "value")?;
            if op == WavelensOp::Phi {
                check_index(operand.incoming, arrays.blocks.len(), "block")?;
            }
        }
        (data.outputs.clone()).try_for_each(|it| self.define(it, data.kind))?;
        if (inst.no_signed_wrap || inst.no_unsigned_wrap) && !op.can_wrap() {
            return Err(format!("`{op:?}` takes no flag about wrapping"));
        }
        if op == WavelensOp::Pure || !matches!(data.kind, InstKind::Pure | InstKind::Phi) {
            return Ok(data);
        }
        if data.outputs.len() != 1 {
            let count = data.outputs.len();
            return Err(format!("`{op:?}` has one output, and not {count}"));
        }
        let output = data.outputs.start;
        let width = arrays.values[output].width;
        if op == WavelensOp::Phi {
            if width > 0 {
                (operands.iter()).try_for_each(|it| self.check_width(it.value as usize, width))?;
            }
        } else if arrays.values[output].rule != WavelensRule::Default as u32 {
            return Err(format!("the output of `{op:?}` takes no rule of its own"));
        } else if let Some(operator) = op.operator(width) {
            let mut arithmetic = self.arithmetic(operator, operands, output)?;
            arithmetic.is_exact_signed = inst.no_signed_wrap;
            arithmetic.is_exact_unsigned = inst.no_unsigned_wrap;
            data.arithmetic = Some(arithmetic);
        } else if let Some((built_in, scope)) = op.built_in(inst.axis as usize) {
            if inst.axis > 2 || !operands.is_empty() || ![32, 64].contains(&width) {
                return Err(format!(
                    "`{op:?}` takes an axis of 0 to 2, no operands, and an output of 32 or 64 bits"
                ));
            }
            let value = &mut self.flat.values[output];
            value.built_in = Some(built_in);
            (value.rule, value.widest) = match scope {
                Some(scope) => (Rule::AlwaysUniform, scope),
                None => (Rule::NeverUniform, Scope::Dispatch),
            };
        }
        Ok(data)
    }

    /// Makes `index` the output of an instruction of this `kind`.
    fn define(&mut self, index: usize, kind: InstKind) -> Result<()> {
        if std::mem::replace(&mut self.is_defined[index], true) {
            return Err(format!("it defines value {index} a second time"));
        }
        match WavelensRule::from_code(self.arrays.values[index].rule)? {
            WavelensRule::Default if matches!(kind, InstKind::Phi | InstKind::Pure) => {
                self.flat.values[index].rule = Rule::Operands;
            }
            rule @ (WavelensRule::Constant | WavelensRule::Undefined) => {
                return Err(format!(
                    "it defines value {index}, whose rule `{rule:?}` is only for inputs"
                ));
            }
            _ => {}
        }
        Ok(())
    }

    fn arithmetic(
        &self,
        operator: Operator,
        operands: &[WavelensOperand],
        output: usize,
    ) -> Result<Arithmetic> {
        let values = &self.flat.values;
        let own = values[output].width;
        let first = (operands.first()).map_or(0, |it| values[it.value as usize].width);
        let (width, wanted, of_output) = match operator {
            Operator::Resize { .. } => (first, &[first][..], own),
            Operator::Select => (own, &[1, own, own][..], own),
            Operator::Equal { .. } | Operator::Less { .. } => (first, &[first, first][..], 1),
            _ => (own, &[own, own][..], own),
        };
        if operands.len() != wanted.len() {
            let (wanted, actual) = (wanted.len(), operands.len());
            return Err(format!("it takes {wanted} operands, and not {actual}"));
        }
        self.check_width(output, of_output)?;
        let mut sources = [Source::Bits(0); 3];
        for ((source, operand), &wanted) in sources.iter_mut().zip(operands).zip(wanted) {
            let index = operand.value as usize;
            self.check_width(index, wanted)?;
            *source = match values[index].integer {
                Some(bits) => Source::Bits(bits),
                None if values[index].rule == Rule::Undefined => Source::Undefined,
                None => Source::Value(Value::new(index)),
            };
        }
        Ok(Arithmetic::new(operator, width, &sources))
    }

    fn check_width(&self, value: usize, wanted: u32) -> Result<()> {
        match self.flat.values[value].width {
            0 => Err(format!("value {value} needs a width")),
            width if width == wanted => Ok(()),
            width => Err(format!("value {value} has {width} bits, and not {wanted}")),
        }
    }

    /// An input has no operands, so one that follows them would be uniform. That is most likely an
    /// output that its instruction forgot.
    fn check_inputs(&self) -> Result<()> {
        let used = (self.flat.insts.iter()).flat_map(|it| &self.flat.operands[it.operands.clone()]);
        let mut used = used.map(|it| it.value as usize);
        let follows = |it: usize| self.arrays.values[it].rule == WavelensRule::Operands as u32;
        match used.find(|&it| !self.is_defined[it] && follows(it)) {
            Some(index) => Err(format!(
                "value {index} follows its operands, but no instruction defines it"
            )),
            None => Ok(()),
        }
    }
}
