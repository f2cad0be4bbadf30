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
        let (instance, body) = (self.instance, self.instance.body);
        let is_live = |&it: &Inst| instance.unit.is_live(instance.frame.inst(it));
        let live = body.all_insts().filter(is_live);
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
            let callee = self.callee(inst);
            let callee = callee.filter(|it| it.has_family(|it| families.contains(&it)));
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
            let callee = self.callee(inst);
            let does = callee.map_or(0, |it| it.does);
            let polls = does & POLLS != 0 || polls.binary_search(&inst).is_ok();
            let mut demands = self.instance.demands_at(inst);
            demands.any(|it| Family::of(it.0).waits())
                || callee.is_some_and(|it| it.has_family(Family::waits))
                || polls && (does & LOOPS != 0 || body.is_in_cycle(block))
        };
        self.insts().filter(waits).collect()
    }

    pub fn sites(&self) -> Vec<CheckSite> {
        let Instance { body, needs, .. } = self.instance;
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
                let condition = self.condition(block, inst, conditions);
                sites.push(CheckSite {
                    at: self.instance.point(inst),
                    block,
                    kind,
                    fault: None,
                    inlined_faults: Vec::new(),
                    condition: condition.filter(|_| counts_threads),
                    may_pair_up: false,
                    apart: None,
                    is_selected: self.questions.is_in_selected(self.instance.point(inst)),
                })
            };
            let demands = self.instance.demands_at(inst);
            for (demand, terms) in demands.filter(|it| Class::of(it.0, it.1) == self.class) {
                let asked = Asked {
                    demand,
                    exited: terms.exited,
                    pairing: terms.pairing,
                };
                add(SiteKind::Demand(asked), &terms.conditions);
            }
            if let Some(callee) = self.instance.callee(inst)
                && self.instances[callee].does & matters != 0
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
            let ends_thread =
                body.terminator(block) == Some(inst) && self.instance.discards.contains(&inst);
            if counts_threads && (ends_thread || !own.is_empty()) {
                let conditions: Vec<_> = own.into_iter().flatten().collect();
                add(SiteKind::Discard, &conditions);
            }
        }
        sites
    }

    /// The first that is divergent of `conditions` and the convergence token of `inst`.
    fn condition(&self, block: u32, inst: Inst, conditions: &[Value]) -> Option<Guard> {
        let (Instance { body, frame, .. }, verdicts) = (self.instance, self.verdicts);
        let mut values = conditions.iter().copied().chain(body.token(inst));
        let topic = values.find_map(|value| match body.outputs(inst).contains(&value) {
            true => (verdicts.is_divergent(frame.value(value))).then_some(Topic::Value(value)),
            false => (verdicts.is_divergent_use(frame.inst(inst), frame.value(value)))
                .then_some(Topic::Use(inst, value)),
        })?;
        Some(Guard {
            at: self.instance.point(inst),
            block: Block(block),
            topic,
            leaves_loop: false,
            shares_case: false,
            instance: self.number,
        })
    }

    /// For each block, the instruction there that `is_such` and that no other such can follow, or
    /// else `NONE`.
    fn last_ones(&self, is_such: &dyn Fn(Inst) -> bool) -> Table<u32> {
        let cfg = &self.instance.body.flow.cfg;
        let mut last = Table::filled(cfg.num_blocks(), NONE);
        (self.insts().filter(|it| is_such(it.1))).for_each(|(block, inst)| last[block] = inst.0);
        let seeds = (0..).zip(last.iter().copied()).filter(|it| it.1 != NONE);
        let next = spread(&cfg.predecessors, seeds);
        (cfg.successors.pairs().filter(|it| next[it.1] != NONE)).for_each(|it| last[it.0] = NONE);
        last
    }
}
