//! The integers of a body as one graph, with their operands traced through slots and components.
//! Every domain works on this.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::body::{BodyRef, Op};
use crate::memory::sroa::{Input, Part, Parts, Rewrite};
use crate::support::{NONE, Table};
use crate::{Access, Arithmetic, BuiltIn, IdBits, Inst, InstKind, Operator, Scope, Source, Value};

pub(crate) enum Form {
    /// With what is known of its bits within each scope.
    Id(Option<BuiltIn>, [Option<IdBits>; 4]),
    Operation(Arithmetic),
    Move(Value),
    /// It is made of these runs of bits.
    Composition(Vec<Part>),
    /// Each entry with its block.
    Phi(Vec<(Value, u32)>),
    Offset(Box<Offset>),
}

/// An address of `width` bits: the sum of a base, some indices, and a constant that is not known.
pub(crate) struct Offset {
    pub base: Option<Value>,
    /// See [`Meanings::indices`](crate::Meanings::indices).
    pub indices: Vec<(Value, i64, u32)>,
    pub width: u32,
}

pub(crate) struct Node {
    pub form: Form,
    pub output: Value,
    /// The body's instruction that it is, or was added for.
    pub origin: Inst,
    pub block: u32,
}

#[derive(Default)]
pub(crate) struct Scalars {
    /// Definitions come before their uses.
    pub nodes: Vec<Node>,
    /// For each block in the input's order, its nodes and the condition of its branch.
    pub blocks: Vec<(Range<usize>, Option<Value>)>,
    /// For each value, its place among the nodes, or `NONE`.
    numbers: Vec<u32>,
    /// For each of the body's values, the one that it is a mere copy of.
    originals: Vec<Value>,
    constants: FxHashMap<Value, u64>,
}

impl Scalars {
    /// Only strides need the [`Form::Offset`]s.
    pub fn new(input: &Input<'_>, (rewrite, parts): (&Rewrite, &Parts), has_offsets: bool) -> Self {
        let body = input.body;
        let mut this = Self {
            numbers: vec![NONE; rewrite.num_values() as usize],
            originals: (0..body.num_values())
                .map(|it| parts.original(Value(it)))
                .collect(),
            constants: rewrite.bits_of_constants.clone(),
            ..Self::default()
        };
        let mut ids = FxHashMap::default();
        for &block in &input.order {
            let first = this.nodes.len();
            for inst in rewrite.insts(block) {
                let (form, output, origin) = match rewrite.added(inst) {
                    Some((added, entries)) => {
                        let form = match added.kind {
                            InstKind::Phi => Some(Form::Phi(entries.to_vec())),
                            _ => (rewrite.compositions.get(&added.output).cloned())
                                .or_else(|| composition(parts.of(added.output)?))
                                .map(Form::Composition),
                        };
                        (form, Some(added.output), added.origin)
                    }
                    None if body
                        .output(inst)
                        .is_none_or(|it| rewrite.additions.is_replaced(it)) =>
                    {
                        continue;
                    }
                    None => (
                        this.form_of(input, inst, has_offsets, &mut ids),
                        body.output(inst),
                        inst,
                    ),
                };
                if let Some((form, output)) = form.zip(output) {
                    this.numbers[output.index()] = this.nodes.len() as u32;
                    this.nodes.push(Node {
                        form,
                        output,
                        origin,
                        block,
                    });
                }
            }
            let branch = body
                .terminator(block)
                .filter(|_| body.flow.cfg.can_split(block));
            let condition = branch.and_then(|it| body.operands(it).first());
            let condition = condition.map(|&it| this.original(it));
            this.blocks.push((first..this.nodes.len(), condition));
        }
        this
    }

    fn form_of(
        &mut self,
        input: &Input<'_>,
        inst: Inst,
        has_offsets: bool,
        ids: &mut FxHashMap<BuiltIn, [Option<IdBits>; 4]>,
    ) -> Option<Form> {
        let body = input.body;
        // What slots hold in place of an address says nothing of its bits.
        let is_address = |&it: &Value| input.points_to.address(it).is_some();
        Some(match *body.op(inst) {
            _ if body.operands(inst).iter().any(is_address) => return None,
            _ if body.kind(inst) == InstKind::Phi => {
                let values = body.operands(inst).iter().map(|&it| self.original(it));
                Form::Phi(values.zip(body.incoming(inst).iter().copied()).collect())
            }
            Op::BuiltIn(built_in) => {
                let (meanings, own, _) = body.ask(inst)?;
                let of_layout =
                    |&it: &BuiltIn| std::array::from_fn(|at| body.layout.bits(it, Scope::ALL[at]));
                let mut bits =
                    built_in.map_or([None; 4], |it| *ids.entry(it).or_insert_with_key(of_layout));
                for (bits, &scope) in bits.iter_mut().zip(Scope::ALL) {
                    *bits = both(*bits, meanings.id_bits(own, scope));
                }
                let constant = match built_in {
                    Some(BuiltIn::GroupSize(axis)) => body.layout.size(axis),
                    Some(BuiltIn::SubgroupSize) => body.layout.geometry.lanes,
                    _ => None,
                };
                if let Some((output, constant)) = body.output(inst).zip(constant) {
                    self.constants.insert(output, constant.into());
                    return None;
                }
                Form::Id(built_in, bits)
            }
            Op::Move => Form::Move(self.original(body.operands(inst)[0])),
            op @ Op::Arithmetic(_) => match op.map_values(|it| self.original(it)) {
                Op::Arithmetic(operation) => Form::Operation(operation),
                _ => return None,
            },
            Op::Other | Op::Access(Access::Offset { .. })
                if has_offsets && body.kind(inst) == InstKind::Pure =>
            {
                Form::Offset(Box::new(self.offset(body, inst)?))
            }
            _ => return None,
        })
    }

    fn offset(&self, body: BodyRef<'_>, inst: Inst) -> Option<Offset> {
        let ((meanings, own, frame), mut indices) = (
            body.ask(inst).filter(|_| body.is_original(inst))?,
            Vec::new(),
        );
        let width = meanings.indices(own, &mut indices)?;
        indices.iter_mut().for_each(|it| it.0 = frame.value(it.0));
        let is_base = |&it: &Value| {
            self.constant(Source::Value(it)).is_none() && indices.iter().all(|index| index.0 != it)
        };
        let mut bases = body.operands(inst).iter().copied().filter(is_base);
        let base = bases.next().map(|it| self.original(it));
        bases.next().is_none().then_some(())?;
        indices.iter_mut().for_each(|it| it.0 = self.original(it.0));
        Some(Offset {
            base,
            indices,
            width,
        })
    }

    /// The value that `value` is a mere copy of through slots, or else itself.
    #[inline]
    pub fn original(&self, value: Value) -> Value {
        self.originals.get(value.index()).map_or(value, |&it| it)
    }

    /// The same through calls too.
    pub fn source(&self, mut value: Value) -> Value {
        value = self.original(value);
        while let Some(&Form::Move(operand)) = self.form(value) {
            value = operand;
        }
        value
    }

    #[inline]
    pub fn number(&self, value: Value) -> Option<usize> {
        let number = *self.numbers.get(value.index())?;
        (number != NONE).then_some(number as usize)
    }

    pub fn form(&self, value: Value) -> Option<&Form> {
        Some(&self.nodes[self.number(value)?].form)
    }

    /// What `source` computes, if it is an operation.
    pub fn operation(&self, source: Source) -> Option<&Arithmetic> {
        match self.form(self.source(source.as_value()?))? {
            Form::Operation(operation) => Some(operation),
            _ => None,
        }
    }

    pub fn built_in(&self, source: Source) -> Option<BuiltIn> {
        match self.form(self.source(source.as_value()?))? {
            Form::Id(built_in, _) => *built_in,
            _ => None,
        }
    }

    pub fn constant(&self, source: Source) -> Option<u64> {
        match source {
            Source::Bits(bits) => Some(bits),
            Source::Value(value) => self.constants.get(&self.source(value)).copied(),
            _ => None,
        }
    }

    /// Whether `source` is an extension of one bit.
    pub fn is_widened(&self, source: Source) -> bool {
        (self.operation(source))
            .is_some_and(|it| matches!(it.operator, Operator::Resize { .. }) && it.width == 1)
    }

    /// The condition that `source` is a widened copy of, or else itself.
    pub fn truth(&self, source: Source) -> Source {
        let inner = |&source: &Source| {
            let operation = self.operation(source)?;
            let [a, b, _] = operation.operands;
            let is_copy = match operation.operator {
                Operator::Resize { .. } => operation.width == 1 || self.is_widened(a),
                Operator::Equal { negated: true } => {
                    self.constant(b) == Some(0) && self.is_widened(a)
                }
                _ => false,
            };
            is_copy.then_some(a)
        };
        std::iter::successors(Some(source), inner)
            .last()
            .unwrap_or(source)
    }

    /// Notes that `value` has these bits wherever it is defined.
    pub fn set_constant(&mut self, value: Value, bits: u64) {
        self.constants.insert(value, bits);
    }

    /// For each of `count` values, its bits if it is a constant that no node defines.
    pub fn inputs(&self, count: u32) -> Table<Option<u64>> {
        let mut inputs = Table::filled(count, None);
        (self.constants.iter()).for_each(|(value, &bits)| inputs[value.0] = Some(bits));
        inputs
    }
}

impl Form {
    /// The values that it is computed from.
    pub fn operands(&self) -> impl Iterator<Item = Value> {
        let (mut sources, mut only, mut parts, mut entries, mut indices) =
            (&[][..], None, &[][..], &[][..], &[][..]);
        match self {
            Self::Id(..) => {}
            Self::Operation(operation) => sources = &operation.operands,
            Self::Move(value) => only = Some(*value),
            Self::Composition(own) => parts = own,
            Self::Phi(own) => entries = own,
            Self::Offset(offset) => (only, indices) = (offset.base, &offset.indices),
        }
        let others = parts
            .iter()
            .map(|it| it.carrier)
            .chain(entries.iter().map(|it| it.0));
        let values = sources.iter().filter_map(|it| it.as_value());
        values
            .chain(only)
            .chain(others)
            .chain(indices.iter().map(|it| it.0))
    }
}

/// What holds if both do.
fn both(a: Option<IdBits>, b: Option<IdBits>) -> Option<IdBits> {
    let Some((mut a, b)) = a.zip(b) else {
        return a.or(b);
    };
    (a.varying, a.max, a.zeros) = (a.varying & b.varying, a.max.min(b.max), a.zeros | b.zeros);
    Some(a)
}

/// `parts`, if they make up a scalar without a gap.
fn composition(parts: &[Part]) -> Option<Vec<Part>> {
    let end = (parts.iter()).try_fold(0, |end, it| (it.at == end).then(|| it.end()))?;
    (1..=64).contains(&end).then(|| parts.to_vec())
}

/// For each value, whether its operands lead back to a thread's id. This only steers the domains to
/// where they can gain, so it may miss some in deep nests of loops.
pub(crate) fn depends_on_ids(input: &Input<'_>, rewrite: &Rewrite) -> Table<bool> {
    let (body, mut depends) = (input.body, Table::filled(rewrite.num_values(), false));
    for _ in 0..1 + body.flow.cycles().iter().len().min(2) {
        for inst in input.order.iter().flat_map(|&block| rewrite.insts(block)) {
            if let Some((added, entries)) = rewrite.added(inst) {
                depends[added.output.0] |= entries.iter().any(|it| depends[it.0.0]);
            } else if body.op(inst).is_thread_id()
                || body.operands(inst).iter().any(|it| depends[it.0])
            {
                body.outputs(inst)
                    .iter()
                    .for_each(|it| depends[it.0] = true);
            }
        }
    }
    depends
}

/// Whether any value of the body can gain by the domains.
pub(crate) fn is_worthwhile(input: &Input<'_>) -> bool {
    let body = input.body;
    input.points_to.has_slots()
        || body.frames.list.len() > 1
        || !body.lane_operations.is_empty()
        || body.ops.iter().any(Op::is_thread_id)
}
