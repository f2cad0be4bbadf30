//! Known bits: the integers that come from thread ids but have lost every bit in which those
//! differ, and the branches that constants decide.
//!
//! A value with varying bits gets a companion, its *rest*, which stands for all its other bits. An
//! id's rest is a constant, and an operation's rest is computed from its operands' rests. Where no
//! varying bit is left, the value is its rest. The engine then finds the joins and the cycles that
//! make a rest divergent, as it does for any value.

mod bits;
mod rests;

use std::ops::Range;

use self::bits::{Bits, apply};
use crate::body::{Body, Op, Rules};
use crate::memory::sroa::{Input, Part, Parts, Rewrite, ScopeSet};
use crate::support::{NONE, Table};
use crate::{Arithmetic, IdBits, Inst, InstKind, Rule, Scope, Source, Value};

/// From this sweep on, phis give up bits wholesale.
const FIRST_WIDENING: usize = 3;
/// After so many sweeps without a fixed point, nothing is known of phis and branches.
const MAX_SWEEPS: usize = 16;

/// For each value its bits, or `None` if no thread defines it.
type Known = Table<Option<Bits>>;

enum Form {
    /// For each scope.
    Id([Option<IdBits>; 4]),
    Operation(Arithmetic),
    Move(Value),
    /// It is made of these runs of bits. Which of them vary is not followed.
    Composition(Vec<Part>),
    /// Each entry with its block.
    Phi(Vec<(Value, u32)>),
}

struct Node {
    form: Form,
    output: Value,
    origin: Inst,
    block: u32,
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
        for position in 0..body.order.pool().count() {
            let data = &mut body.insts[body.order.pool()[position]];
            let is_reachable = |block| body.flow.cfg.is_reachable(block);
            if data.kind == InstKind::Phi && self.is_live(data.block) {
                for entry in data.operands.clone() {
                    let from = body.incoming[entry];
                    if is_reachable(from) && !self.contains(from, data.block) {
                        body.operands[entry] = undefined;
                    }
                }
            } else if self.targets[data.block as usize] != ALL && is_reachable(data.block) {
                data.branch_rules = Rules::ALWAYS;
            }
        }
    }
}

/// Whether any value of the body can gain by known bits.
pub(crate) fn is_worthwhile(input: &Input<'_>) -> bool {
    let is_id = |op: &Op| matches!(op, Op::ThreadId(_));
    input.points_to.has_slots()
        || input.body.frames.list.len() > 1
        || input.body.ops.iter().any(is_id)
}

pub(crate) fn refine(
    input: &Input<'_>,
    scopes: &[Scope],
    rewrite: &mut Rewrite,
    parts: &Parts,
) -> LiveEdges {
    let mut graph = ValueGraph::new(input, rewrite, parts);
    let constant = |it| rewrite.bits_of(Value(it)).map(Bits::constant);
    let start = (0..rewrite.num_values()).map(|it| Some(constant(it).unwrap_or(Bits::OTHER)));
    let mut start: Table<_> = start.collect();
    (graph.nodes.iter()).for_each(|node| start[node.output.0] = None);
    let has_ids = graph.nodes.iter().any(|it| matches!(it.form, Form::Id(_)));
    let mut edges = LiveEdges::default();
    for &scope in scopes.iter().take(if has_ids { scopes.len() } else { 1 }) {
        let known;
        (known, edges) = graph.solve(start.clone(), scope);
        let varies = |value: Value| known[value.0].is_some_and(|bits| bits.varying != 0);
        for node in &mut graph.nodes {
            let comes_from_id = match &node.form {
                Form::Id(_) => true,
                Form::Operation(operation) => values(operation).any(varies),
                _ => false,
            };
            node.varies |= varies(node.output);
            if comes_from_id && known[node.output.0].is_some() && !varies(node.output) {
                node.uniform_in.insert(scope);
            }
        }
    }
    if (graph.nodes.iter()).any(|it| it.uniform_in != ScopeSet::default()) {
        rests::add(input, &graph.nodes, rewrite, parts);
    }
    let is_decided = |&block: &u32| edges.targets[block as usize] != ALL;
    match input.order.iter().any(is_decided) {
        true => edges,
        false => LiveEdges::default(),
    }
}

fn values(operation: &Arithmetic) -> impl Iterator<Item = Value> {
    operation.operands.iter().filter_map(|it| it.as_value())
}

/// The integers of a body, with their operands traced through slots and components.
struct ValueGraph<'a> {
    input: &'a Input<'a>,
    /// Definitions come before their uses.
    nodes: Vec<Node>,
    /// For each block in the input's order, its nodes and the condition of its branch.
    blocks: Vec<(Range<usize>, Option<Value>)>,
}

impl<'a> ValueGraph<'a> {
    fn new(input: &'a Input<'a>, rewrite: &Rewrite, parts: &Parts) -> Self {
        let (body, mut nodes, mut blocks) = (input.body, Vec::new(), Vec::new());
        for &block in &input.order {
            let first = nodes.len();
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
                    None => (form_of(input, inst, parts), body.output(inst), inst),
                };
                nodes.extend(form.zip(output).map(|(form, output)| Node {
                    form,
                    output,
                    origin,
                    block,
                    uniform_in: ScopeSet::default(),
                    varies: false,
                }));
            }
            let branch = body.terminator(block);
            let branch = branch.filter(|_| body.flow.cfg.can_split(block));
            let condition = branch.and_then(|it| body.operands(it).first());
            blocks.push((first..nodes.len(), condition.map(|&it| parts.original(it))));
        }
        Self {
            input,
            nodes,
            blocks,
        }
    }

    /// Phis start from the entries that are known and branches from one edge, and both grow until
    /// they hold for all. A value that no thread defines stays `None`.
    fn solve(&self, mut known: Known, scope: Scope) -> (Known, LiveEdges) {
        let cfg = &self.input.body.flow.cfg;
        let targets = vec![NONE; cfg.num_blocks() as usize];
        let mut edges = LiveEdges { targets };
        for sweep in 0..=MAX_SWEEPS {
            let mut has_changed = false;
            for (&block, (nodes, condition)) in self.input.order.iter().zip(&self.blocks) {
                let mut predecessors = cfg.predecessors[block].iter();
                let is_live = predecessors.any(|&it| edges.contains(it, block));
                if !(is_live || block == cfg.entry() || sweep == MAX_SWEEPS) {
                    continue;
                }
                for node in &self.nodes[nodes.clone()] {
                    let earlier = known[node.output.0];
                    let bits = match &node.form {
                        Form::Phi(_) if sweep == MAX_SWEEPS || block == cfg.entry() => {
                            Bits::ANYTHING
                        }
                        Form::Phi(entries) => {
                            let live = entries.iter().filter(|it| edges.contains(it.1, block));
                            let now = live.filter_map(|it| known[it.0.0]).reduce(Bits::either);
                            let now = now.unwrap_or(Bits::ANYTHING);
                            match earlier {
                                Some(earlier) if sweep >= FIRST_WIDENING => earlier.widen(now),
                                Some(earlier) => earlier.either(now),
                                None => now,
                            }
                        }
                        form => evaluate(form, &known, scope),
                    };
                    has_changed |= matches!(node.form, Form::Phi(_)) && earlier != Some(bits);
                    known[node.output.0] = Some(bits);
                }
                let bits = condition.and_then(|it| known[it.0]?.as_constant());
                let target = bits.and_then(|it| self.target(block, it));
                let own = &mut edges.targets[block as usize];
                let target = target.filter(|&it| [NONE, it].contains(own) && sweep < MAX_SWEEPS);
                has_changed |= std::mem::replace(own, target.unwrap_or(ALL)) != *own;
            }
            if !has_changed {
                break;
            }
        }
        (known, edges)
    }

    /// Where `block` leads if its condition has these `bits`.
    fn target(&self, block: u32, bits: u64) -> Option<u32> {
        let body = self.input.body;
        let (meanings, terminator, _) = body.ask(body.terminator(block)?)?;
        let edge = meanings.edge_taken(terminator, bits)?;
        body.flow.cfg.successors[block].get(edge).copied()
    }
}

fn evaluate(form: &Form, known: &Known, scope: Scope) -> Bits {
    let of = |value: Value| known[value.0].unwrap_or(Bits::ANYTHING);
    match form {
        Form::Id(bits) => bits[scope as usize].map_or(Bits::ANYTHING, Bits::id),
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
        Form::Phi(_) => Bits::ANYTHING,
    }
}

/// `parts`, if they make up a scalar without a gap.
fn composition(parts: &[Part]) -> Option<Vec<Part>> {
    let extend = |end, it: &Part| (it.at == end).then(|| it.end());
    let end = parts.iter().try_fold(0, extend)?;
    (1..=64).contains(&end).then(|| parts.to_vec())
}

fn form_of(input: &Input<'_>, inst: Inst, parts: &Parts) -> Option<Form> {
    let body = input.body;
    // What slots hold in place of an address says nothing of its bits.
    let is_address = |&it: &Value| input.points_to.address(it).is_some();
    let original = |&value: &Value| parts.original(value);
    Some(match *body.op(inst) {
        _ if body.operands(inst).iter().any(is_address) => return None,
        _ if body.kind(inst) == InstKind::Phi => {
            let values = body.operands(inst).iter().map(original);
            Form::Phi(values.zip(body.incoming(inst).iter().copied()).collect())
        }
        Op::ThreadId(axis) => {
            let (meanings, own, _) = body.ask(inst)?;
            let kernel = body.meanings_of(body.frames.own());
            let bits = std::array::from_fn(|scope| {
                let of_kernel = || kernel?.axis_bits(axis?, Scope::ALL[scope]);
                of_kernel().or_else(|| meanings.id_bits(own, Scope::ALL[scope]))
            });
            bits.iter().any(Option::is_some).then_some(Form::Id(bits))?
        }
        Op::Move => Form::Move(original(&body.operands(inst)[0])),
        op @ Op::Arithmetic(_) => match op.map_values(|it| original(&it)) {
            Op::Arithmetic(operation) => Form::Operation(operation),
            _ => return None,
        },
        _ => return None,
    })
}
