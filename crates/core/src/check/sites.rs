//! Picks out the instructions of an instance that matter to a class of demands.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::exits::{is_work, spread};
use super::instances::{DISCARDS, Instance, LOOPS, POLLS, pairing};
use super::local::{After, Asked, CheckSite, SiteChecker, SiteKind};
use super::pairs::Meeting;
use super::{Class, Family, Guard};
use crate::support::{NONE, Table};
use crate::{Block, Demand, Inst, Pairing, Topic, Value};

impl SiteChecker<'_> {
    /// The instructions that a thread can reach, each with its block.
    fn insts(&self) -> impl Iterator<Item = (u32, Inst)> {
        let Instance {
            body, unit, frame, ..
        } = self.instance;
        let live = body.all_insts().filter(|&it| unit.is_live(frame.inst(it)));
        live.map(|it| (body.block_of(it), it))
    }

    fn callee(&self, call: Inst) -> Option<&Instance<'_>> {
        Some(&self.instances[self.instance.callee(call)?])
    }

    /// The demands of these families, and the calls that lead to one.
    pub fn meetings(&self, families: &[Family]) -> Vec<Meeting> {
        let meeting = |(block, inst)| {
            let demands = self.instance.demands_at(inst);
            let mut own = demands.filter(|it| {
                families.contains(&Family::of(it.0)) && it.0 != Demand::PartOfWorkgroup
            });
            let callee = self
                .callee(inst)
                .filter(|it| it.has_family(|it| families.contains(&it)));
            let pairing = match (callee, own.next(), own.next()) {
                (Some(callee), ..) => callee.only_meeting.map(|it| it.1),
                (None, first, None) => Some(first.map(|it| pairing(it.0, it.1))?),
                (None, _, Some(_)) => Some(Pairing::Never),
            };
            Some(Meeting {
                block,
                inst,
                pairing,
            })
        };
        self.insts().filter_map(meeting).collect()
    }

    /// The instructions at which a thread may wait for another, each with its block.
    pub fn waits(&self) -> Vec<(u32, Inst)> {
        let Instance { body, polls, .. } = self.instance;
        let waits = |&(block, inst): &(u32, Inst)| {
            let does = self.callee(inst).map_or(0, |it| it.does);
            let polls = does & POLLS != 0 || polls.binary_search(&inst).is_ok();
            self.instance
                .demands_at(inst)
                .any(|it| Family::of(it.0).waits())
                || self
                    .callee(inst)
                    .is_some_and(|it| it.has_family(Family::waits))
                || polls
                    && (does & LOOPS != 0 || body.flow.cycles().innermost(Block(block)).is_some())
        };
        self.insts().filter(waits).collect()
    }

    pub fn sites(&self) -> Vec<CheckSite> {
        let Instance {
            body,
            needs,
            discards,
            ..
        } = self.instance;
        let counts_threads = !self.class.is_about_operands();
        let matters = self.class.bit() | if counts_threads { DISCARDS } else { 0 };
        let waits = LazyCell::new(|| FxHashSet::from_iter(self.waits().iter().map(|it| it.1)));
        let waits = |inst: Inst| waits.contains(&inst);
        let works = |inst: Inst| self.callee(inst).is_some() || is_work(body, inst);
        let is_last_work = LazyCell::new(|| self.last_ones(&works));
        let is_last_wait = LazyCell::new(|| self.last_ones(&waits));

        let mut sites = Vec::new();
        for (block, inst) in self.insts() {
            let mut add = |kind, conditions: &[Value]| {
                sites.push(CheckSite {
                    at: self.instance.point(inst),
                    block,
                    kind,
                    fault: None,
                    inlined_faults: Vec::new(),
                    condition: self
                        .condition(block, inst, conditions)
                        .filter(|_| counts_threads),
                    may_pair_up: false,
                    is_selected: self.questions.is_in_selected(self.instance.point(inst)),
                })
            };
            for (demand, terms) in self
                .instance
                .demands_at(inst)
                .filter(|it| Class::of(it.0, it.1) == self.class)
            {
                let (exited, pairing) = (terms.exited, terms.pairing);
                add(
                    SiteKind::Demand(Asked {
                        demand,
                        exited,
                        pairing,
                    }),
                    &terms.conditions,
                );
            }
            if let Some(callee) = self
                .instance
                .callee(inst)
                .filter(|&it| self.instances[it].does & matters != 0)
            {
                let after = match inst.0 {
                    call if is_last_work[block] == call => After::Nothing,
                    call if self.class.excuses_exits && is_last_wait[block] == call => After::Work,
                    _ => After::Anything,
                };
                add(SiteKind::Call { callee, after }, &[]);
            }
            let own = needs.discards[needs.discards.partition_point(|it| it.0 < inst)..].iter();
            let own: Vec<_> = own.take_while(|it| it.0 == inst).map(|it| it.1).collect();
            if counts_threads
                && (!own.is_empty()
                    || body.terminator(block) == Some(inst) && discards.contains(&inst))
            {
                add(
                    SiteKind::Discard,
                    &Vec::from_iter(own.into_iter().flatten()),
                );
            }
        }
        sites
    }

    /// The first that is divergent of `conditions` and the convergence token of `inst`.
    fn condition(&self, block: u32, inst: Inst, conditions: &[Value]) -> Option<Guard> {
        let Instance { body, frame, .. } = self.instance;
        let mut values = conditions.iter().copied().chain(body.token(inst));
        let topic = values.find_map(|value| match body.outputs(inst).contains(&value) {
            true => (self.verdicts.is_divergent(frame.value(value))).then_some(Topic::Value(value)),
            false => (self
                .verdicts
                .is_divergent_use(frame.inst(inst), frame.value(value)))
            .then_some(Topic::Use(inst, value)),
        })?;
        Some(Guard {
            at: self.instance.point(inst),
            block: Block(block),
            topic,
            leaves_loop: false,
            instance: self.number,
        })
    }

    /// For each block, the instruction there that `is_such` and that no other such can follow, or
    /// else `NONE`.
    fn last_ones(&self, is_such: &dyn Fn(Inst) -> bool) -> Table<u32> {
        let cfg = &self.instance.body.flow.cfg;
        let mut last = Table::filled(cfg.num_blocks(), NONE);
        (self.insts().filter(|it| is_such(it.1))).for_each(|(block, inst)| last[block] = inst.0);
        let next = spread(
            &cfg.predecessors,
            (0..).zip(last.iter().copied()).filter(|it| it.1 != NONE),
        );
        (cfg.successors.pairs().filter(|it| next[it.1] != NONE)).for_each(|it| last[it.0] = NONE);
        last
    }
}
