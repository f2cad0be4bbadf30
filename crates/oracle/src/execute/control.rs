//! Moves groups of converged threads through blocks and calls.

use super::memory::routine_at;
use super::observe::Visit;
use super::overtaking::{Pause, Timing};
use super::{Crew, Fate, Frame, Machine, Step, those};
use crate::hierarchy::Hierarchy;
use crate::program::{Edge, Exit, Op, Passing, Register};
use crate::{Subject, bits, mix};

/// Calls nest no deeper.
pub(crate) const MAX_CALL_DEPTH: usize = 24;

/// One call of a routine by some threads.
pub(super) struct Activation<'p> {
    frame: Frame<'p>,
    hierarchy: &'p Hierarchy,
    callers: u64,
    returned: u64,
    /// The threads that wait at each block, by its rank. None waits before `rank`.
    waiting: Vec<u64>,
    rank: usize,
    /// The block that is being run, and by whom.
    block: usize,
    group: u64,
    /// Its next instruction. `None` between blocks.
    next: Option<usize>,
    /// During a call, the threads that have yet to make it. `group` has those that came back.
    yet_to_call: Option<u64>,
}

enum Event<'p> {
    Call(Box<Activation<'p>>),
    Return,
    Pause(Pause),
}

impl<'p> Machine<'p> {
    /// Lets `threads` call the entry, with the launch's arguments.
    pub(super) fn enter(&mut self, threads: u64) -> Activation<'p> {
        let (program, roster) = (self.program, &self.run.roster);
        let mut entry = self.activate(0, threads);
        for (index, argument) in program.main().arguments.iter().enumerate() {
            let value = |_: &Frame, thread| self.launch.argument(program, roster, index, thread);
            entry.frame.set_each(argument.register, threads, value);
        }
        self.copy_by_value_arguments(&mut entry);
        entry
    }

    fn activate(&self, routine: usize, callers: u64) -> Activation<'p> {
        let frame = Frame::new(self.program, routine, self.run.roster.len(), &self.launch);
        let chosen = self.hierarchies.get(routine).copied();
        let hierarchy = chosen.unwrap_or(&frame.routine.hierarchy);
        let mut waiting = vec![0; hierarchy.order.len()];
        waiting[0] = callers;
        Activation {
            frame,
            hierarchy,
            callers,
            returned: 0,
            waiting,
            rank: 0,
            block: 0,
            group: 0,
            next: None,
            yet_to_call: None,
        }
    }

    /// Runs the threads of `stack` until they pause, which in step they do only at the end.
    pub(super) fn advance(&mut self, stack: &mut Vec<Activation<'p>>) -> Pause {
        while let Some(mut top) = stack.pop() {
            match self.proceed(&mut top, stack.len()) {
                Event::Call(callee) => stack.extend([top, *callee]),
                Event::Pause(pause) => {
                    stack.push(top);
                    return pause;
                }
                Event::Return => match stack.last_mut() {
                    Some(caller) => self.come_back(caller, &top),
                    None => self.finish(&top),
                },
            }
        }
        Pause::Stopped
    }

    fn finish(&mut self, entry: &Activation) {
        let frame = &entry.frame;
        for thread in bits(entry.returned) {
            let value = (frame.num_results == 1).then(|| frame.get(frame.results, thread));
            self.run.fates[thread] = Fate::Returned(value.flatten());
        }
    }

    fn proceed(&mut self, now: &mut Activation<'p>, depth: usize) -> Event<'p> {
        loop {
            // What threads do after one of their subgroup was lost may depend on that one.
            if matches!(self.timing, Timing::Recording(_)) && self.lost & now.callers != 0 {
                return Event::Pause(Pause::Stopped);
            }
            let Some(start) = now.next.or_else(|| self.begin_block(now)) else {
                return Event::Return;
            };
            self.place = (now.frame.number, now.block);
            let code = &now.frame.routine.blocks[now.block];
            for (position, inst) in code.insts.iter().enumerate().skip(start) {
                if let Op::Call {
                    callee,
                    arguments,
                    results,
                } = &inst.op
                    && let Some(callee) = self.call(now, *callee, arguments, results, depth)
                {
                    now.next = Some(position);
                    return Event::Call(Box::new(callee));
                }
                now.group = self.execute(&mut now.frame, inst, now.group);
                self.observe_register(&now.frame, inst.result, now.group);
                if let Some(pause) = self.schedule(inst.op.unpredicated(), now.group) {
                    now.next = Some(position + 1);
                    return Event::Pause(pause);
                }
            }
            now.next = None;
            self.leave_block(now);
        }
    }

    /// Starts the earliest block at which threads wait, and gives its first instruction.
    fn begin_block(&mut self, now: &mut Activation<'p>) -> Option<usize> {
        loop {
            now.group = std::mem::take(now.waiting.get_mut(now.rank)?);
            if now.group == 0 {
                now.rank += 1;
                continue;
            }
            now.block = now.hierarchy.order[now.rank];
            self.place = (now.frame.number, now.block);
            if self.steps_left > 0 {
                break;
            }
            if !matches!(self.timing, Timing::Recording(_)) {
                // Those that wait beyond an endless loop still get to run.
                self.steps_left = self.launch.max_steps / 8;
            }
            self.end(now.group, Fate::GivenUp);
        }
        self.steps_left -= 1;
        let ((routine, block), group) = (self.place, now.group);
        self.run.trace.push(Step {
            routine,
            block,
            group,
        });
        self.observe_arrival(routine, block, group, now.callers);
        for &register in &now.frame.routine.blocks[block].arrivals {
            self.observe_register(&now.frame, register, group);
        }
        Some(0)
    }

    fn leave_block(&mut self, now: &mut Activation<'p>) {
        let (frame, block, mut group) = (&mut now.frame, now.block, now.group);
        let code = &frame.routine.blocks[block];
        if group != 0 {
            self.seen.note((frame.number, block), Visit::Left);
        }
        let mut send = |frame: &mut Frame, edge: &Edge, group| {
            frame.cross(edge, group);
            now.waiting[now.hierarchy.rank[edge.target]] |= group;
            now.rank = now.rank.min(now.hierarchy.rank[edge.target]);
        };
        match &code.exit {
            Exit::Return(values) => {
                for (result, &value) in (frame.results..).zip(values) {
                    frame.copy(result, value, group);
                }
                now.returned |= group;
            }
            Exit::Unreachable => self.end(group, Fate::Unreachable),
            Exit::Unsupported => self.end(group, Fate::Stuck),
            Exit::Jump => send(frame, &code.edges[0], group),
            Exit::Choose(condition, cases) => {
                self.end(group & !frame.known[*condition], Fate::Stuck);
                group &= frame.known[*condition];
                let mut choices = [0; 64];
                for thread in bits(group) {
                    let value = frame.get(*condition, thread);
                    let case = cases.iter().find(|(case, _)| Some(*case) == value);
                    choices[thread] = case.map_or(0, |&(_, edge)| edge);
                }
                let target = |thread: usize| code.edges[choices[thread]].target as u64;
                self.observe(frame.number, Subject::Branch(block), group, target);
                while let Some(first) = bits(group).next() {
                    let along = those(group, |t| choices[t] == choices[first]);
                    send(frame, &code.edges[choices[first]], along);
                    group &= !along;
                }
            }
        }
    }

    /// Starts the call for the next threads that agree on the callee. `None` once all are back.
    fn call(
        &mut self,
        now: &mut Activation<'p>,
        callee: Register,
        arguments: &[Register],
        results: &[Register],
        depth: usize,
    ) -> Option<Activation<'p>> {
        let mut open = (now.yet_to_call.take()).unwrap_or_else(|| std::mem::take(&mut now.group));
        let caller = &mut now.frame;
        while let Some(first) = bits(open).next() {
            let address = caller.get(callee, first);
            let group = those(open, |t| caller.get(callee, t) == address);
            open &= !group;
            let routine = address.and_then(routine_at).filter(|&number| {
                let routine = self.program.routines.get(number);
                routine.is_some_and(|routine| routine.arguments.len() <= arguments.len())
            });
            let is_replaced = self.launch.crew != Crew::First && self.launch.seed & 2 == 0;
            match routine {
                None => {
                    self.memory.clobber();
                    results.iter().for_each(|&r| caller.forget(r, group));
                }
                Some(routine) if is_replaced && self.program.routines[routine].is_replaceable => {
                    // The stand-in does nothing but give each thread a bit of its own.
                    let bit = |_: &Frame, t| Some(mix(self.launch.seed, t as u64) & 1);
                    results.iter().for_each(|&r| caller.set_each(r, group, bit));
                }
                Some(_) if depth == MAX_CALL_DEPTH => {
                    self.end(group, Fate::GivenUp);
                    continue;
                }
                Some(routine) => {
                    now.yet_to_call = Some(open);
                    return Some(self.pass_arguments(caller, routine, arguments, group));
                }
            }
            now.group |= group;
        }
        for &result in results {
            self.observe_register(caller, result, now.group);
        }
        None
    }

    fn pass_arguments(
        &mut self,
        caller: &Frame,
        routine: usize,
        arguments: &[Register],
        group: u64,
    ) -> Activation<'p> {
        let mut callee = self.activate(routine, group);
        for (parameter, &argument) in callee.frame.routine.arguments.iter().zip(arguments) {
            // A scalar register cannot hold what differs within a subgroup.
            let fits = |t| {
                let mut peers = bits(self.run.roster.subgroup(t).threads & group);
                let own = caller.get(argument, t);
                own.is_some() && peers.all(|peer| caller.get(argument, peer) == own)
            };
            for t in bits(group).filter(|&t| !parameter.is_shared || fits(t)) {
                (callee.frame).set_bytes(parameter.register, t, 64, caller.bytes(argument, t));
            }
        }
        self.copy_by_value_arguments(&mut callee);
        callee
    }

    /// Points each `byval` parameter at a new slot, which holds what its argument points to.
    fn copy_by_value_arguments(&mut self, callee: &mut Activation<'p>) {
        let (frame, group) = (&mut callee.frame, callee.callers);
        for parameter in &frame.routine.arguments {
            let Passing::ByValue(size) = parameter.passing else {
                continue;
            };
            let slot = size.and_then(|size| self.memory.allocate(size));
            for thread in bits(group).filter(|_| slot.is_some()) {
                self.copy(thread, [slot, frame.get(parameter.register, thread), size]);
            }
            frame.slots.extend(slot);
            frame.set_each(parameter.register, group, |_, _| slot);
        }
    }

    fn come_back(&mut self, caller: &mut Activation<'p>, callee: &Activation<'p>) {
        let (frame, insts) = (
            &callee.frame,
            &caller.frame.routine.blocks[caller.block].insts,
        );
        if let Some(Op::Call { results, .. }) = caller.next.map(|call| &insts[call].op) {
            for (part, &result) in results.iter().enumerate() {
                caller.frame.forget(result, callee.returned);
                for t in bits(callee.returned).filter(|_| part < frame.num_results) {
                    (caller.frame).set_bytes(result, t, 64, frame.bytes(frame.results + part, t));
                }
            }
        }
        (frame.slots.iter()).for_each(|&slot| self.memory.release(slot));
        caller.group |= callee.returned;
        for thread in bits(callee.callers & !callee.returned) {
            let visit = Visit::ended_by(self.run.fates[thread]);
            self.seen.note((caller.frame.number, caller.block), visit);
        }
    }
}
