//! The exact reference: a search over all pairs of thread paths.
//!
//! Two threads are scheduled as in the executor, so they are converged exactly when both are at
//! one block. A *situation* is where they stand and which leaves are undefined for them. For each
//! situation the search keeps which slots are equal on *all* paths to it. Equality is all that
//! matters about opaque operations, and it survives the merging of paths, so paths of any length
//! fit in a finite search.

mod model;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use self::model::{Arc, Node, Term};
use crate::hierarchy::Hierarchy;
use crate::{Subject, Subjects, bits};

pub(crate) use self::model::Model;

/// The search gives up beyond this many situations.
const MAX_SITUATIONS: usize = 1 << 14;

/// Slots with the same label hold equal values.
type Label = u16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Situation {
    /// The first thread is never ahead of the second. They are alike, so they can trade places.
    blocks: [usize; 2],
    undefined: [u64; 2],
    /// The block and the arc that a thread has come by, if it has yet to run the phis. One that
    /// waits keeps its old values, since the other may still compute the same from them.
    arriving: [Option<(usize, usize)>; 2],
}

/// Two threads and their values.
#[derive(Clone)]
struct Pair<'m> {
    model: &'m Model,
    at: Situation,
    labels: [[Label; 128]; 2],
    /// The leaves on which the threads disagree.
    differing: u64,
    next_label: Label,
}

impl<'m> Pair<'m> {
    /// At the entry, threads agree only on terms without leaves.
    fn start(model: &'m Model) -> Self {
        let mut pair = Self {
            model,
            at: Situation {
                blocks: [0; 2],
                undefined: [0; 2],
                arriving: [None; 2],
            },
            labels: [[0; 128]; 2],
            differing: 0,
            next_label: 0,
        };
        for slot in 0..model.num_slots() {
            let term = slot.checked_sub(model.num_leaves);
            let is_shared = term.is_some_and(|term| model.carried[term] == 0);
            pair.labels[0][slot] = 2 * slot as Label;
            pair.labels[1][slot] = 2 * slot as Label + Label::from(!is_shared);
        }
        pair
    }

    fn load(&mut self, at: Situation, labels: &[Label]) {
        let slots = self.model.num_slots();
        self.at = at;
        self.labels[0][..slots].copy_from_slice(&labels[..slots]);
        self.labels[1][..slots].copy_from_slice(&labels[slots..]);
        self.next_label = labels.len() as Label;
        self.differing = (0..self.model.num_leaves).fold(0, |differing, leaf| {
            differing | u64::from(labels[leaf] != labels[slots + leaf]) << leaf
        });
    }

    fn fresh(&mut self) -> Label {
        self.next_label += 1;
        self.next_label
    }

    fn is_undefined(&self, thread: usize, term: Term) -> bool {
        term.is_undefined || term.leaves & self.at.undefined[thread] != 0
    }

    fn can_differ(&self, term: Term) -> bool {
        term.leaves & self.differing != 0
            && !self.is_undefined(0, term)
            && !self.is_undefined(1, term)
    }

    /// Gives `leaf` if its value changed. `None` makes it undefined.
    fn assign(&mut self, thread: usize, leaf: usize, label: Option<Label>) -> u64 {
        let others = !(1 << leaf);
        let undefined = &mut self.at.undefined[thread];
        *undefined = *undefined & others | u64::from(label.is_none()) << leaf;
        let label = label.unwrap_or_else(|| self.fresh());
        let old = std::mem::replace(&mut self.labels[thread][leaf], label);
        let differs = label != self.labels[1 - thread][leaf];
        self.differing = self.differing & others | u64::from(differs) << leaf;
        u64::from(label != old) << leaf
    }

    /// Keeps each carried term in step with its leaves, of which `changed` did.
    fn recompute(&mut self, thread: usize, changed: u64) {
        for (slot, &leaves) in (self.model.num_leaves..).zip(&self.model.carried) {
            if leaves & changed != 0 {
                self.labels[thread][slot] = match leaves & self.differing {
                    0 => self.labels[1 - thread][slot],
                    _ => self.fresh(),
                };
            }
        }
    }

    /// `follows` says that the first thread has just run the same block, converged with this one.
    fn run_events(&mut self, thread: usize, node: &Node, follows: bool) {
        let mut changed = 0;
        for event in &node.events {
            let label = if self.is_undefined(thread, event.inputs) {
                None
            } else if follows && event.inputs.leaves & self.differing == 0 {
                Some(self.labels[0][event.leaf])
            } else {
                Some(self.fresh())
            };
            changed |= self.assign(thread, event.leaf, label);
        }
        self.recompute(thread, changed);
    }

    fn leave(&mut self, thread: usize, choice: usize) {
        let block = self.at.blocks[thread];
        let arc = &self.model.nodes[block].arcs[choice];
        self.at.blocks[thread] = arc.target;
        if arc.moves.is_empty() {
            self.run_phis(thread, arc);
        } else {
            self.at.arriving[thread] = Some((block, choice));
        }
    }

    fn arrive(&mut self, thread: usize) {
        if let Some((block, choice)) = self.at.arriving[thread].take() {
            self.run_phis(thread, &self.model.nodes[block].arcs[choice]);
        }
    }

    fn run_phis(&mut self, thread: usize, arc: &Arc) {
        let mut operands = [None; 64];
        for (label, step) in operands.iter_mut().zip(&arc.moves) {
            let is_defined = !self.is_undefined(thread, step.operand);
            *label = is_defined.then_some(self.labels[thread][step.slot]);
        }
        let mut changed = 0;
        for (&label, step) in operands.iter().zip(&arc.moves) {
            changed |= self.assign(thread, step.leaf, label);
        }
        self.recompute(thread, changed);
        self.at.undefined[thread] &= self.model.nodes[arc.target].live;
    }
}

/// The situations found so far, and what is equal in each.
struct Frontier<'h> {
    rank: &'h [usize],
    slots: usize,
    numbers: FxHashMap<Situation, usize>,
    /// Each situation, and whether it is in `queue`.
    situations: Vec<(Situation, bool)>,
    /// For each situation and slot of either thread, the first slot that is equal to it.
    leaders: Vec<Label>,
    queue: VecDeque<usize>,
    /// Slots that have just left a class: its leader, their label, and their new leader.
    splits: Vec<(Label, Label, Label)>,
}

impl Frontier<'_> {
    fn add(&mut self, pair: &mut Pair) {
        let behind = usize::from(self.rank[pair.at.blocks[0]] > self.rank[pair.at.blocks[1]]);
        let threads = [behind, 1 - behind];
        pair.arrive(behind);
        if pair.at.blocks[0] == pair.at.blocks[1] {
            pair.arrive(1);
        }
        let at = Situation {
            blocks: threads.map(|thread| pair.at.blocks[thread]),
            undefined: threads.map(|thread| pair.at.undefined[thread]),
            arriving: threads.map(|thread| pair.at.arriving[thread]),
        };
        let width = 2 * self.slots;
        let mut labels = [0; 256];
        labels[..self.slots].copy_from_slice(&pair.labels[threads[0]][..self.slots]);
        labels[self.slots..width].copy_from_slice(&pair.labels[threads[1]][..self.slots]);

        let number = *self.numbers.entry(at).or_insert(self.situations.len());
        let mut changed = number == self.situations.len();
        if changed {
            self.situations.push((at, false));
            let mut first = vec![None; usize::from(pair.next_label) + 1];
            let slots = labels[..width].iter().zip(0..);
            let leader = |(&label, slot): (&Label, _)| *first[label as usize].get_or_insert(slot);
            self.leaders.extend(slots.map(leader));
        } else {
            self.splits.clear();
            let leaders = &mut self.leaders[number * width..][..width];
            for ((leader, &label), slot) in leaders.iter_mut().zip(&labels).zip(0..) {
                if labels[usize::from(*leader)] != label {
                    let mut splits = self.splits.iter();
                    let joined = splits.find(|split| (split.0, split.1) == (*leader, label));
                    let new = joined.map_or(slot, |split| split.2);
                    if new == slot {
                        self.splits.push((*leader, label, slot));
                    }
                    (*leader, changed) = (new, true);
                }
            }
        }
        if changed && !std::mem::replace(&mut self.situations[number].1, true) {
            self.queue.push_back(number);
        }
    }
}

impl Model {
    /// The values and branches on which converged threads can differ under `hierarchy`, or `None`
    /// if the search is too large.
    pub(crate) fn can_differ(&self, hierarchy: &Hierarchy) -> Option<Subjects> {
        let width = 2 * self.num_slots();
        let mut frontier = Frontier {
            rank: &hierarchy.rank,
            slots: self.num_slots(),
            numbers: FxHashMap::with_capacity_and_hasher(64, Default::default()),
            situations: Vec::with_capacity(64),
            leaders: Vec::with_capacity(64 * width),
            queue: VecDeque::with_capacity(64),
            splits: Vec::new(),
        };
        let mut found = Subjects::default();
        let mut pair = Pair::start(self);
        pair.next_label = width as Label;
        frontier.add(&mut pair);

        while let Some(number) = frontier.queue.pop_front() {
            if frontier.situations.len() > MAX_SITUATIONS {
                return None;
            }
            frontier.situations[number].1 = false;
            let at = frontier.situations[number].0;
            pair.load(at, &frontier.leaders[number * width..][..width]);
            let node = &self.nodes[at.blocks[0]];
            let is_converged = at.blocks[0] == at.blocks[1];
            pair.run_events(0, node, false);
            if is_converged {
                pair.run_events(1, node, true);
                let differing = node.values.iter().filter(|value| pair.can_differ(value.1));
                found.extend(differing.map(|value| value.0));
            }

            let running = if is_converged { 0b11 } else { 0b01 };
            let is_stuck = |term| bits(running).any(|thread| pair.is_undefined(thread, term));
            if node.condition.is_some_and(is_stuck) {
                continue;
            }
            let can_part = node.condition.is_some_and(|term| pair.can_differ(term));
            for choice in 0..node.arcs.len() {
                let mut first = pair.clone();
                first.leave(0, choice);
                if !is_converged {
                    frontier.add(&mut first);
                    continue;
                }
                for other_choice in 0..node.arcs.len() {
                    if other_choice != choice {
                        if !can_part {
                            continue;
                        }
                        found.insert(Subject::Branch(at.blocks[0]));
                    }
                    let mut both = first.clone();
                    both.leave(1, other_choice);
                    frontier.add(&mut both);
                }
            }
        }
        Some(found)
    }
}
