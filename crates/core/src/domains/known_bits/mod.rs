//! Known bits: the integers that come from thread ids but have lost every bit in which those
//! differ, and the branches that constants decide.
//!
//! A value with varying bits gets a companion, its *rest*, which stands for all its other bits. An
//! id's rest is a constant, and an operation's rest is computed from its operands' rests. Where no
//! varying bit is left, the value is its rest. The engine then finds the joins and the cycles that
//! make a rest divergent, as it does for any value.

mod bits;
mod dead_entries;
mod rests;

pub(crate) use self::bits::Bits;
use self::bits::apply;
use super::scalars::{Form, Scalars};
use crate::body::{Body, Rules, ScopeSet};
use crate::memory::sroa::{Input, Part, Parts, Rewrite};
use crate::support::{NONE, Table};
use crate::{Inst, InstKind, Rule, Scope, Source, Value};

/// From this sweep on, phis give up bits wholesale.
const FIRST_WIDENING: usize = 3;
/// After so many sweeps without a fixed point, nothing is known of phis and branches.
const MAX_SWEEPS: usize = 16;

/// For each value its bits, or `None` if no thread defines it.
type Known = Table<Option<Bits>>;

/// What is found of one of the scalars' nodes.
#[derive(Clone, Copy, Default)]
struct Variation {
    /// The scopes in which it drops the last varying bits.
    uniform_in: ScopeSet,
    varies: bool,
}

/// The edges that a thread can take, by conditional constant propagation. The default has all.
#[derive(Default)]
pub(crate) struct LiveEdges {
    /// For each block: `NONE` if no thread gets there, `ALL`, or else its only live successor.
    targets: Vec<u32>,
}

const ALL: u32 = NONE - 1;

impl LiveEdges {
    pub fn is_live(&self, block: u32) -> bool {
        self.targets.get(block as usize) != Some(&NONE)
    }

    pub fn contains(&self, from: u32, to: u32) -> bool {
        (self.targets.get(from as usize)).is_none_or(|&it| it == ALL || it == to)
    }

    /// No threads part at a branch with one live edge, and none brings a phi's entry by a dead one.
    pub fn apply(&self, body: &mut Body) {
        if self.targets.is_empty() {
            return;
        }
        let undefined = body.add_value(Rules([Rule::Undefined; 4]), None);
        let mut copies = None;
        for position in 0..body.order.pool().count() {
            let inst = Inst(body.order.pool()[position]);
            let data = &body.insts[inst.0];
            let is_reachable = |block| body.flow.cfg.is_reachable(block);
            if data.kind == InstKind::Phi && self.is_live(data.block) {
                let is_live = |from| !is_reachable(from) || self.contains(from, data.block);
                if body.incoming(inst).iter().all(|&it| is_live(it)) {
                    continue;
                }
                let copies = copies.get_or_insert_with(|| dead_entries::copies(body));
                let held = dead_entries::held_by(body, copies, inst, is_live);
                for entry in data.operands.clone() {
                    let is_held = held.binary_search(&copies.original(body.operands[entry]));
                    if !is_live(body.incoming[entry]) && is_held.is_err() {
                        body.operands[entry] = undefined;
                    }
                }
            } else if self.targets[data.block as usize] != ALL && is_reachable(data.block) {
                body.insts[inst.0].branch_rules = Rules::ALWAYS;
            }
        }
    }
}

/// Also tells `scalars` the constants that it finds.
pub(crate) fn refine(
    (input, parts): (&Input<'_>, &Parts),
    scalars: &mut Scalars,
    scopes: &[Scope],
    rewrite: &mut Rewrite,
) -> LiveEdges {
    let inputs = scalars.inputs(rewrite.num_values());
    let mut start: Known = inputs
        .iter()
        .map(|it| Some(it.map_or(Bits::OTHER, Bits::constant)))
        .collect();
    (scalars.nodes.iter().filter(|it| has_bits(&it.form)))
        .for_each(|node| start[node.output.0] = None);
    let has_ids =
        (scalars.nodes.iter()).any(|it| matches!(it.form, Form::Id(..)) && has_bits(&it.form));
    let mut variations = vec![Variation::default(); scalars.nodes.len()];
    let (mut known, mut edges) = (Known::default(), LiveEdges::default());
    for &scope in scopes.iter().take(if has_ids { scopes.len() } else { 1 }) {
        let targets = vec![NONE; input.body.num_blocks() as usize];
        (known, edges) = (start.clone(), LiveEdges { targets });
        solve(input, scalars, (&mut known, &mut edges), (scope, false));
        if input.order.iter().any(|&it| !edges.is_live(it)) {
            solve(input, scalars, (&mut known, &mut edges), (scope, true));
        }
        let varies = |value: Value| known[value.0].is_some_and(|bits| bits.varying != 0);
        for (node, variation) in scalars.nodes.iter().zip(&mut variations) {
            let comes_from_id = match &node.form {
                Form::Id(..) => has_bits(&node.form),
                Form::Operation(_) => node.form.operands().any(varies),
                _ => false,
            };
            variation.varies |= varies(node.output);
            if comes_from_id && known[node.output.0].is_some() && !varies(node.output) {
                variation.uniform_in.add(ScopeSet::of(scope));
            }
        }
    }
    if variations
        .iter()
        .any(|it| it.uniform_in != ScopeSet::default())
    {
        rests::add(
            input.body.body,
            &scalars.nodes,
            &variations,
            (rewrite, parts),
        );
    }
    for number in 0..scalars.nodes.len() {
        let node = &scalars.nodes[number];
        if let (Form::Operation(_) | Form::Composition(_), Some(bits)) =
            (&node.form, known[node.output.0].and_then(Bits::as_constant))
        {
            scalars.set_constant(node.output, bits);
        }
    }
    let is_decided = |&block: &u32| edges.targets[block as usize] != ALL;
    match input.order.iter().any(is_decided) {
        true => edges,
        false => LiveEdges::default(),
    }
}

/// Any other node counts as one of the other values.
fn has_bits(form: &Form) -> bool {
    match form {
        Form::Id(_, bits) => bits.iter().any(Option::is_some),
        Form::Offset(_) => false,
        _ => true,
    }
}

/// Phis start from the entries that are known and branches from one edge, and both grow until
/// they hold for all. A value that no thread defines stays `None`.
///
/// With `takes_dead` it goes over the blocks that have stayed dead instead, as if all their edges were
/// live. So code does not lose its verdicts when a constant rules it out.
fn solve(
    input: &Input<'_>,
    scalars: &Scalars,
    (known, edges): (&mut Known, &mut LiveEdges),
    (scope, takes_dead): (Scope, bool),
) {
    let cfg = &input.body.flow.cfg;
    for sweep in 0..=MAX_SWEEPS {
        let mut has_changed = false;
        for (&block, (nodes, condition)) in input.order.iter().zip(&scalars.blocks) {
            let mut predecessors = cfg.predecessors[block].iter();
            let is_live = predecessors.any(|&it| edges.contains(it, block));
            let is_due = match takes_dead {
                true => !edges.is_live(block),
                false => is_live || block == cfg.entry() || sweep == MAX_SWEEPS,
            };
            if !is_due {
                continue;
            }
            for node in scalars.nodes[nodes.clone()]
                .iter()
                .filter(|it| has_bits(&it.form))
            {
                let earlier = known[node.output.0];
                let bits = match &node.form {
                    Form::Phi(_) if sweep == MAX_SWEEPS || block == cfg.entry() => Bits::ANYTHING,
                    Form::Phi(entries) => {
                        let live = entries
                            .iter()
                            .filter(|it| takes_dead || edges.contains(it.1, block));
                        let now = live.filter_map(|it| known[it.0.0]).reduce(Bits::either);
                        let now = now.unwrap_or(Bits::ANYTHING);
                        match earlier {
                            Some(earlier) if sweep >= FIRST_WIDENING => earlier.widen(now),
                            Some(earlier) => earlier.either(now),
                            None => now,
                        }
                    }
                    form => evaluate(form, |it| known[it.0].unwrap_or(Bits::ANYTHING), scope),
                };
                has_changed |= matches!(node.form, Form::Phi(_)) && earlier != Some(bits);
                known[node.output.0] = Some(bits);
            }
            if takes_dead {
                continue;
            }
            let bits = condition.and_then(|it| known[it.0]?.as_constant());
            let target = bits.and_then(|it| input.body.target(block, it));
            let own = &mut edges.targets[block as usize];
            let target = target.filter(|&it| [NONE, it].contains(own) && sweep < MAX_SWEEPS);
            has_changed |= std::mem::replace(own, target.unwrap_or(ALL)) != *own;
        }
        if !has_changed {
            break;
        }
    }
}

/// The bits of what is no phi, given those `of` its operands.
#[inline]
pub(crate) fn evaluate(form: &Form, of: impl Fn(Value) -> Bits, scope: Scope) -> Bits {
    match form {
        Form::Id(_, bits) => bits[scope as usize].map_or(Bits::ANYTHING, Bits::id),
        Form::Move(value) => of(*value),
        Form::Operation(it) => {
            let operands = it.operands.map(|source| match source {
                Source::Value(value) => of(value),
                Source::Bits(bits) => Bits::constant(bits),
                _ => Bits::OTHER,
            });
            apply(it.operator, it.width, operands)
        }
        Form::Composition(parts) => {
            let slice = |it: &Part| of(it.carrier).slice(it.offset, it.size, it.at);
            let slices = parts.iter().map(slice);
            slices.fold(Bits::constant(0), Bits::beside)
        }
        Form::Phi(_) | Form::Offset(_) => Bits::ANYTHING,
    }
}
