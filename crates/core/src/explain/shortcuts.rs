//! Known bits and the affine analysis redefine a value by what it is computed from, and so skip the steps
//! in between. Where those cross a call, a reader could not follow the chain without them. They get
//! hops here.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::annotations::{Annotations, Shown, argument};
use crate::body::ScopeSet;
use crate::scopes::Prepared;
use crate::support::{NONE, Table};
use crate::{Inst, InstKind, Topic, Value};

/// How many nodes one search passes. Beyond that, the steps stay left out.
const MAX_NODES: usize = 1024;

/// Adds hops to `annotations`, and the edges that lead to them to `ways`. Those of the hops so far are there, in order.
pub(super) fn spell_out(
    prepared: &Prepared,
    annotations: &mut Annotations,
    ways: &mut Vec<(u32, u32)>,
) {
    let (body, additions) = (&prepared.body, &prepared.additions);
    if body.frames.list.len() == 1 {
        return;
    }
    let mut definers = Table::filled(body.num_values(), NONE);
    for inst in body.all_insts() {
        let is_added = additions.is_added(inst);
        for output in body.outputs(inst) {
            let replaces = is_added && body.insts[inst.0].scopes == ScopeSet::ALL;
            if replaces || definers[output.0] == NONE {
                definers[output.0] = inst.0;
            }
        }
    }
    let home = |value| body.frames.of_value(value).map(|it| it.values.start);
    let trail = additions.trail.as_deref();
    // The operands that an added instruction reads in effect, and the frame in which it needs no hops.
    let stands_for = |inst: Inst| {
        let (origin, output) = (body.insts[inst.0].origin, body.output(inst)?);
        if let Some(&(phi, block)) = trail.and_then(|it| it.counter_steps.get(&output)) {
            let mut slots = body.insts.get(definers[phi.0] as usize)?.operands.clone();
            let slot = slots.find(|&it| body.incoming.get(it as usize) == Some(&block))?;
            return Some((slot..slot + 1, None));
        }
        (body.is_original(origin) && body.outputs(origin).contains(&output)).then_some(())?;
        Some((body.insts[origin.0].operands.clone(), Some(home(output)?)))
    };
    for inst in body.all_insts().filter(|&it| additions.is_added(it)) {
        let Some((targets, own)) = stands_for(inst) else {
            continue;
        };
        for slot in body.insts[inst.0].operands.clone() {
            let fed = Value(annotations.feeds[slot]);
            let source = trail
                .and_then(|it| it.companions.get(&fed))
                .unwrap_or(&fed)
                .0;
            if source >= body.num_values() || own.is_some() && home(Value(source)) == own {
                continue;
            }
            let search = Search {
                prepared,
                annotations,
                definers: &definers,
                ways,
            };
            for shown in search.steps(source, targets.clone()).unwrap_or_default() {
                let hop = annotations.shown.add(shown);
                ways.push((std::mem::replace(&mut annotations.feeds[slot], hop), hop));
            }
        }
    }
}

struct Search<'a> {
    prepared: &'a Prepared,
    annotations: &'a Annotations,
    definers: &'a Table<u32>,
    ways: &'a [(u32, u32)],
}

impl Search<'_> {
    /// The steps on the shortest way from the node `source` to one of the operands `targets`.
    fn steps(&self, source: u32, targets: Range<u32>) -> Option<Vec<Shown>> {
        let (body, feeds) = (&self.prepared.body, &self.annotations.feeds);
        let operands = |inst: u32| body.insts[inst].operands.clone().map(|it| (feeds[it], it));
        // For each node, the next one on its way, and the operand by which that reads it.
        let mut next = FxHashMap::default();
        let mut pending = VecDeque::from_iter(targets.map(|it| (feeds[it], NONE, NONE)));
        while !next.contains_key(&source) {
            let (node, reader, slot) = pending.pop_front().filter(|_| next.len() < MAX_NODES)?;
            if next.contains_key(&node) {
                continue;
            }
            next.insert(node, (reader, slot));
            match node.checked_sub(body.num_values()) {
                Some(hop) => pending.push_back((self.ways[hop as usize].0, node, NONE)),
                None if self.definers[node] == NONE => {}
                None => pending.extend(operands(self.definers[node]).map(|it| (it.0, node, it.1))),
            }
        }
        let (mut steps, mut node) = (Vec::new(), source);
        while let Some(&(reader, slot)) = next.get(&node).filter(|it| it.0 != NONE) {
            let mut shown = self.annotations.shown[reader];
            if slot != NONE {
                let inst = Inst(self.definers[reader]);
                let argument = argument(self.prepared, inst).filter(|_| node < body.num_values());
                steps.extend(argument.map(|(topic, call, cause)| Shown::at(topic, call, cause)));
                // The phi of an inlined call's results stands for all its returns.
                if matches!(shown.topic, Some(Topic::Return(_))) && body.kind(inst) == InstKind::Phi
                {
                    let at = body.original(body.terminator(body.incoming[slot])?);
                    shown = Shown::at(Topic::Return(at), at, shown.cause);
                }
            }
            steps.push(shown);
            node = reader;
        }
        Some(steps)
    }
}
