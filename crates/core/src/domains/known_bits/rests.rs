//! Adds the rests of the values that have varying bits.

use super::{Form, Node, values};
use crate::Value;
use crate::body::{Body, Rules};
use crate::memory::sroa::{Cursor, Input, Parts, Rewrite, ScopeSet, Trail};
use crate::support::Table;

pub(super) fn add(input: &Input<'_>, nodes: &[Node], rewrite: &mut Rewrite, parts: &Parts) {
    let body = input.body.body;
    let mut rests: Table<Value> = (0..rewrite.num_values()).map(Value).collect();
    let (mut unfilled, mut operands) = (Vec::new(), Vec::new());
    for node in nodes {
        let own = body.rules.get(node.output.index());
        let rules = own.map_or(Rules::OPERANDS, |it| it.or_operands());
        operands.clear();
        match &node.form {
            Form::Phi(entries) if node.varies => {
                let (rest, first) = rewrite.phi(node.block, node.origin, rules, entries.len());
                rests[node.output.0] = rest;
                unfilled.push((entries, first));
                continue;
            }
            Form::Phi(_) | Form::Composition(_) => continue,
            Form::Operation(operation) => operands.extend(values(operation).map(|it| rests[it.0])),
            Form::Move(value) => operands.push(rests[value.0]),
            Form::Id(_) => {}
        }
        let mut at = Cursor::after(node.origin, node.block, body.kind(node.origin));
        if node.varies {
            rests[node.output.0] = rewrite.compute(&mut at, rules, &operands);
        }
        if node.uniform_in != ScopeSet::default() {
            rewrite.redefine(&mut at, node.output, node.uniform_in, &operands);
        }
    }
    for (entries, first) in unfilled {
        for (&(value, block), entry) in entries.iter().zip(first..) {
            rewrite.operands[entry] = (rests[value.0], block);
        }
    }
    if let Some(trail) = rewrite.trail() {
        (nodes.iter()).for_each(|node| route(body, node, &rests, parts, trail));
    }
}

/// A rest passes the same stores and loads as its value.
#[cold]
fn route(body: &Body, node: &Node, rests: &Table<Value>, parts: &Parts, trail: &mut Trail) {
    let rest = rests[node.output.0];
    let mut routes = Vec::new();
    match &node.form {
        Form::Composition(_) => {}
        Form::Phi(entries) if node.output.0 >= body.num_values() => {
            let via = |entry| Some((entry, *trail.routes.get(&(node.output, entry))?));
            routes.extend(entries.iter().filter_map(|entry| via(entry.0)));
            if let Some(&writer) = trail.writers.get(&node.output) {
                trail.writers.insert(rest, writer);
            }
            if let Some(&slot) = trail.slot_phis.get(&node.output) {
                trail.slot_phis.insert(rest, slot);
            }
        }
        _ => {
            let operands = body.operands(node.origin).iter();
            let copies = operands.filter(|&&it| parts.original(it) != it);
            let copies = copies.filter_map(|&it| parts.of(it)?.first());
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
