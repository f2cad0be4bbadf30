//! Picks the edits to one function, by trying them on the verdicts that LLVM would have.

use wavelens_core::{Function as _, Precision, Rule, Scope, SyntaxError, Value, analyze};
use wavelens_llvm::{Body, Function, Opcode, Operand, Rules, Shape, Subject, Type};

use super::Site;
use super::cost::{Gains, READ_COST, View};
use super::survey::Facts;
use crate::llvm::instructions;

/// The calling convention has a few more scalar registers for arguments. What does not fit goes to
/// vector registers again.
const MAX_INREG_WORDS: u32 = 12;

#[derive(Default)]
pub(super) struct Choice {
    pub reads: Vec<Site>,
    pub inreg: Vec<usize>,
}

impl Choice {
    pub fn is_empty(&self) -> bool {
        self.reads.is_empty() && self.inreg.is_empty()
    }
}

/// How many registers of 32 bits hold a value of `ty`, if it is one that the pass moves.
pub(super) fn words(ty: Type<'_>) -> Option<u32> {
    match ty.shape() {
        Shape::Integer(bits @ (32 | 64)) | Shape::Float(bits @ (32 | 64)) => Some(bits / 32),
        // A typed pointer is from a release of LLVM that reads only integers from a lane.
        Shape::Pointer(_) if ty.text().ends_with(b"*") => None,
        Shape::Pointer(Some(0 | 1 | 4)) => Some(2),
        // Pointers to the stack are left out, since only the vector unit accesses that.
        Shape::Pointer(Some(3 | 6)) => Some(1),
        _ => None,
    }
}

/// The type of each value that has a use.
pub(super) fn types_of_used<'b>(body: &'b Body<'b>) -> Vec<Option<Type<'b>>> {
    let mut types = vec![None; body.num_values()];
    for operand in instructions(body).flat_map(|it| it.operands()) {
        if let Some(value) = operand.value().filter(|_| !operand.ty().text().is_empty()) {
            types[value.index()] = Some(operand.ty());
        }
    }
    types
}

/// `rules` are LLVM's.
pub(super) fn choose(
    function: Function<'_>,
    rules: &Rules,
    facts: &Facts,
) -> Result<Choice, SyntaxError> {
    let view_with = |uniform: &[Value]| {
        let mut subject = rules.apply(function.unverified_body()?);
        (uniform.iter()).for_each(|&it| subject.assume_uniform(it, Scope::Subgroup));
        Ok(View::new(&subject, &analyze(&subject, Precision::Llvm)))
    };
    let subject = rules.apply(function.unverified_body()?);
    let (body, verdicts) = (subject.body(), analyze(&subject, Precision::Llvm));
    let mut view = View::new(&subject, &verdicts);
    let types = types_of_used(body);
    let words_of = |value: Value| types[value.index()].and_then(words);

    let parameters = (0..facts.allows_inreg.len()).filter(|&it| facts.allows_inreg[it]);
    let mut inreg: Vec<_> = parameters.map(Value::new).collect();
    inreg.retain(|&it| words_of(it).is_some() && view.is_divergent(it));
    if !inreg.is_empty() {
        let gains = Gains::new(body, verdicts.cycles(), [&view, &view_with(&inreg)?], &[]);
        inreg.retain(|&it| gains.of(it).saving >= 0);
        inreg.sort_by_key(|&it| -gains.of(it).saving);
        let taken = function
            .parameters()
            .filter(|it| it.attributes.has("inreg"));
        let taken = taken.map(|it| words(it.ty).unwrap_or(MAX_INREG_WORDS));
        let mut free = taken.fold(MAX_INREG_WORDS, u32::saturating_sub);
        inreg.retain(|&it| {
            let rest = words_of(it).and_then(|words| free.checked_sub(words));
            rest.inspect(|&rest| free = rest).is_some()
        });
        inreg.sort_unstable();
        let after = view_with(&inreg)?;
        match after.may_mislead {
            true => inreg.clear(),
            false => view = after,
        }
    }

    let can_read = |value| facts.equal.contains(value) && words_of(value).is_some();
    let mut reads = origins(&subject, &view, facts, can_read);
    if !reads.is_empty() {
        let after = view_with(&[&inreg[..], &reads].concat())?;
        let costs = reads
            .iter()
            .map(|&it| (it, READ_COST * words_of(it).unwrap_or(1)));
        let costs: Vec<_> = costs.collect();
        let gains = Gains::new(body, verdicts.cycles(), [&view, &after], &costs);
        reads.retain(|&it| gains.of(it).has_load_or_branch && gains.of(it).saving > 0);
    }
    if !reads.is_empty() && view_with(&[&inreg[..], &reads].concat())?.may_mislead {
        reads.clear();
    }
    let site = |value: Value| match body.defining_inst(value) {
        Some(inst) => Site::Instruction(inst),
        None => Site::Parameter(value.index()),
    };
    Ok(Choice {
        reads: reads.into_iter().map(site).collect(),
        inreg: inreg.into_iter().map(Value::index).collect(),
    })
}

/// The first values on each chain that are uniform, though not in `view`, and that one `can_read`.
/// From those, LLVM's own rules find the rest.
fn origins(
    subject: &Subject<'_>,
    view: &View,
    facts: &Facts,
    can_read: impl Fn(Value) -> bool,
) -> Vec<Value> {
    let body = subject.body();
    let is_missed = |value: Value| facts.is_uniform[value.index()] && view.is_divergent(value);
    // For each value, whether LLVM will still call it divergent.
    let values = (0..body.num_values()).map(Value::new);
    let mut stays: Vec<_> = values
        .map(|it| view.is_divergent(it) && !is_missed(it))
        .collect();
    let mut origins = Vec::new();
    let mut visit = |value: Value, is_origin: &dyn Fn(&[bool]) -> bool, has_place: bool| {
        if is_missed(value) && is_origin(&stays) {
            match has_place && can_read(value) {
                true => origins.push(value),
                false => stays[value.index()] = true,
            }
        }
    };
    for parameter in (0..body.function().parameters().len()).map(Value::new) {
        visit(parameter, &|_| true, true);
    }
    for inst in instructions(body).filter(|it| it.has_result()) {
        let is_origin = |stays: &[bool]| {
            let mut operands = inst.operands().filter_map(Operand::value);
            subject.rule(inst.value()) == Rule::NeverUniform || operands.any(|it| stays[it.index()])
        };
        // The markers of a stack slot's lifetime must name the `alloca` itself.
        let has_place = !matches!(inst.opcode(), Opcode::Phi | Opcode::Alloca)
            && !inst.opcode().is_terminator();
        visit(inst.value(), &is_origin, has_place);
    }
    origins
}
