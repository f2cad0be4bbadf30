//! Integers that come from thread ids but have lost every bit in which those differ.
//!
//! A value with varying bits gets a companion, its *rest*, which stands for all its other bits. An
//! id's rest is a constant, and an operation's rest is computed from its operands' rests. Where no
//! varying bit is left, the value is its rest. The engine then finds the joins and the cycles that
//! make a rest divergent, as it does for any value.

use super::Context;
use super::bits::{Bits, apply};
use super::meanings::{Arithmetic, Role, Source};
use super::parts::Parts;
use super::rewrite::{Cursor, Derivation, FOLLOWS, Rewrite, ScopeSet};
use super::trail::Trail;
use crate::sabotage::Excess;
use crate::table::Table;
use crate::{Function, Inst, InstKind, Scope, Value};

/// From this sweep on, phis give up bits wholesale.
const FIRST_WIDENING: usize = 3;
/// After so many sweeps without a fixed point, nothing is known of phis.
const MAX_SWEEPS: usize = 16;

enum Form {
    Id,
    Operation(Arithmetic),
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

pub(super) fn refine<F: Function>(context: &Context<'_, F>, rewrite: &mut Rewrite, parts: &Parts) {
    let mut nodes = nodes(context, rewrite, parts);
    let mut start: Table<_> = (0..rewrite.num_values())
        .map(|value| match value < rewrite.additions.first_value {
            true => context.meanings.integer(Value(value)),
            false => rewrite.bits_of_constants.get(&Value(value)).copied(),
        })
        .map(|bits| Some(bits.map_or(Bits::OTHER, Bits::constant)))
        .collect();
    nodes.iter().for_each(|node| start[node.output.0] = None);
    for &scope in Scope::ALL {
        let known = solve(context, &nodes, start.clone(), scope);
        let varies = |value: Value| known[value.0].is_none_or(|bits| bits.varying != 0);
        for node in &mut nodes {
            let comes_from_id = match &node.form {
                Form::Id => true,
                Form::Operation(operation) => values(operation).any(varies),
                Form::Phi(_) => false,
            };
            node.varies |= varies(node.output);
            if comes_from_id && !varies(node.output) {
                node.uniform_in.insert(scope);
            }
        }
    }
    if nodes.iter().any(|it| it.uniform_in != ScopeSet::default()) {
        let rests = add_rests(context, &nodes, rewrite);
        if let Some(trail) = rewrite.trail() {
            route_rests(context.function, &nodes, &rests, parts, trail);
        }
    }
}

fn values(operation: &Arithmetic) -> impl Iterator<Item = Value> {
    operation.operands.iter().filter_map(|source| match source {
        Source::Value(value) => Some(*value),
        _ => None,
    })
}

/// Definitions come before their uses. Operands are traced through slots and components.
fn nodes<F: Function>(context: &Context<'_, F>, rewrite: &Rewrite, parts: &Parts) -> Vec<Node> {
    let (function, additions) = (context.function, &rewrite.additions);
    let describe = |inst: Inst| {
        if let Some(added) = additions.get(inst) {
            let form = || Form::Phi(additions.entries(added).to_vec());
            return (added.kind == InstKind::Phi).then(|| (form(), added.output, added.origin));
        }
        let form = if function.kind(inst) == InstKind::Phi {
            let values = function.operands(inst).map(|value| parts.original(value));
            let blocks = function.incoming_blocks(inst).map(|block| block.0);
            Form::Phi(values.zip(blocks).collect())
        } else if context.roles[inst.0] == Role::ThreadId {
            Form::Id
        } else {
            let mut operation = context.meanings.arithmetic(inst)?;
            for source in &mut operation.operands {
                if let Source::Value(value) = source {
                    *value = parts.original(*value);
                }
            }
            Form::Operation(operation)
        };
        Some((form, function.outputs(inst).next()?, inst))
    };
    let mut nodes = Vec::new();
    for &block in &context.order {
        let described = rewrite.insts(block).filter_map(describe);
        nodes.extend(described.map(|(form, output, origin)| Node {
            form,
            output,
            origin,
            block,
            uniform_in: ScopeSet::default(),
            varies: false,
        }));
    }
    nodes
}

/// Phis start from the entries that are known, and grow until they hold for all.
fn solve<F>(
    context: &Context<'_, F>,
    nodes: &[Node],
    mut known: Table<Option<Bits>>,
    scope: Scope,
) -> Table<Option<Bits>> {
    let taken = context.taken;
    let scope = match taken.is(Excess::SubgroupIds) {
        true => scope.min(Scope::Subgroup),
        false => scope,
    };
    for sweep in 0..=MAX_SWEEPS {
        let mut has_changed = false;
        for node in nodes {
            let earlier = known[node.output.0];
            let bits = match &node.form {
                Form::Id => earlier.unwrap_or_else(|| {
                    let id = context.meanings.id_bits(node.origin, scope);
                    id.map_or(Bits::ANYTHING, Bits::id)
                }),
                Form::Operation(it) => {
                    let operands = it.operands.map(|source| match source {
                        Source::Value(value) => known[value.0].unwrap_or(Bits::ANYTHING),
                        Source::Bits(bits) => Bits::constant(bits),
                        _ => Bits::OTHER,
                    });
                    apply(it.operator, it.width, operands, taken)
                }
                Form::Phi(_) if sweep == MAX_SWEEPS => Bits::ANYTHING,
                Form::Phi(entries) => {
                    let entries = entries.iter().filter_map(|entry| known[entry.0.0]);
                    let now = entries.reduce(Bits::either).unwrap_or(Bits::ANYTHING);
                    let bits = match earlier {
                        Some(earlier) if sweep >= FIRST_WIDENING => earlier.widen(now),
                        Some(earlier) => earlier.either(now),
                        None => now,
                    };
                    has_changed |= earlier != Some(bits);
                    bits
                }
            };
            known[node.output.0] = Some(bits);
        }
        if !has_changed {
            break;
        }
    }
    known
}

/// Returns the rest of each value.
fn add_rests<F: Function>(
    context: &Context<'_, F>,
    nodes: &[Node],
    rewrite: &mut Rewrite,
) -> Table<Value> {
    let mut rests: Table<Value> = (0..rewrite.num_values()).map(Value).collect();
    let mut unfilled = Vec::new();
    let mut operands = Vec::new();
    for node in nodes {
        let rule = match node.output.0 < rewrite.additions.first_value {
            true => Derivation::PartOf(node.output),
            false => FOLLOWS,
        };
        operands.clear();
        match &node.form {
            Form::Phi(entries) => {
                if node.varies {
                    let (rest, first) = rewrite.phi(node.block, node.origin, rule, entries.len());
                    rests[node.output.0] = rest;
                    unfilled.push((entries, first));
                }
                continue;
            }
            Form::Operation(operation) if !context.taken.is(Excess::OnlyIds) => {
                operands.extend(values(operation).map(|value| rests[value.0]));
            }
            _ => {}
        }
        let mut at = Cursor::after(node.origin, node.block, context.function.kind(node.origin));
        if node.varies {
            rests[node.output.0] = rewrite.compute(&mut at, rule, &operands);
        }
        if node.uniform_in != ScopeSet::default() {
            rewrite.redefine(&mut at, node.output, node.uniform_in, &operands);
        }
    }
    for (entries, first) in unfilled {
        for (&(value, block), entry) in entries.iter().zip(first..) {
            rewrite.additions.operands[entry] = (rests[value.0], block);
        }
    }
    rests
}

/// A rest passes the same stores and loads as its value.
#[cold]
fn route_rests(
    function: &impl Function,
    nodes: &[Node],
    rests: &Table<Value>,
    parts: &Parts,
    trail: &mut Trail,
) {
    for node in nodes {
        let rest = rests[node.output.0];
        let mut routes = Vec::new();
        match &node.form {
            Form::Phi(entries) if node.output.index() >= function.num_values() => {
                let via = |entry| Some((entry, *trail.routes.get(&(node.output, entry))?));
                routes.extend(entries.iter().filter_map(|entry| via(entry.0)));
                if let Some(&writer) = trail.writers.get(&node.output) {
                    trail.writers.insert(rest, writer);
                }
            }
            _ => {
                let copies = function
                    .operands(node.origin)
                    .filter(|&it| parts.original(it) != it);
                let copies = copies.filter_map(|it| parts.of(it)?.first());
                routes.extend(copies.map(|part| (part.carrier, part.via)));
            }
        }
        for (carrier, via) in routes {
            if node.varies {
                trail.route_rest(rest, rests[carrier.0], via);
            }
            if node.uniform_in != ScopeSet::default() {
                trail.route_rest(node.output, rests[carrier.0], via);
            }
        }
    }
}
