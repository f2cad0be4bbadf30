//! Inlining. It neither merges nor moves a branch, so threads converge just as they do across the
//! call: those that make it together enter together, and meet again after it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::op::map_source;
use super::{Body, Call, Frame, Op, Rules};
use crate::graph::{Cfg, ControlFlow};
use crate::support::{Lists, NONE, Table};
use crate::{
    Access, Block, Cause, Func, Inst, InstKind, LaneOperation, Role, Rule, Scope, Source, Storage,
    Topic, Value,
};

impl Body {
    /// Inlines each call for which `choose` gives the callee's body, and so on for the calls in
    /// those. All the bodies must be described in full.
    pub fn inline<'c>(&mut self, choose: impl Fn(Func) -> Option<&'c Body>) {
        let mut calls = self.interface.calls.iter();
        if !calls.any(|call| choose(call.callee).is_some()) {
            return;
        }
        let mut inliner = Inliner::new(self);
        while let Some(block) = inliner.pending.pop() {
            let successors = std::mem::take(&mut inliner.successors[block as usize]);
            let mut piece = block;
            for inst in std::mem::take(&mut inliner.blocks[block as usize]) {
                let call = inliner.calls.get(&inst);
                let callee = call.and_then(|call| {
                    choose(call.callee).filter(|it| inliner.body.can_inline(call, it))
                });
                match callee {
                    Some(callee) => piece = inliner.splice(piece, inst, callee),
                    None => inliner.blocks[piece as usize].push(inst),
                }
            }
            inliner.successors[piece as usize] = successors;
            inliner.tails[block] = piece;
        }
        inliner.finish();
    }

    /// Makes room for inlining up to about `insts` instructions in all, so that the tables seldom move.
    pub fn reserve(&mut self, insts: usize) {
        let more = (insts + insts / 4).saturating_sub(self.insts.len());
        self.insts.reserve(more);
        self.roles.reserve(more);
        self.ops.reserve(more);
        self.rules.reserve(more);
        self.stated.reserve(more);
        self.outputs.reserve(more);
        self.operands.reserve(2 * more);
    }

    /// The steps that an explanation shows for `inst`, which passes an argument to an inlined call,
    /// or a result from one.
    pub fn crossing(&self, inst: Inst) -> Vec<(Topic, Inst, Cause)> {
        let at = match self.kind(inst) {
            InstKind::Phi => self.terminator(self.incoming(inst)[0]).unwrap_or(inst),
            _ => self.insts[inst.0].origin,
        };
        let output = self.outputs(inst)[0];
        let Some(frame) = self.frames.entered_by(at).map(|it| &self.frames.list[it]) else {
            return vec![(Topic::Return(at), at, Cause::Operand)];
        };
        let (caller, callee) = (self.frames.of_inst(at).function, frame.function);
        if !frame.values.contains(&output.0) {
            return vec![(Topic::Value(output), at, Cause::Result { callee })];
        }
        let argument = Topic::Use(at, self.operands(inst)[0]);
        vec![
            (argument, at, Cause::Argument { callee }),
            (Topic::Value(output), at, Cause::Parameter { caller }),
        ]
    }

    fn can_inline(&self, call: &Call, callee: &Body) -> bool {
        let (interface, outputs) = (&callee.interface, self.outputs(call.inst));
        let returns = interface.returns.iter();
        let mut results = returns.map(|it| callee.operands(it.0).len());
        let have_one_source_each = match interface.num_results {
            0 => true,
            1 => outputs.len() == 1 && results.all(|count| count <= 1),
            count => outputs.len() == count && results.all(|it| it == count),
        };
        // What the call's own rule promises of its operands would be lost.
        let promises = |it: &Value| {
            let rule = self.rules[it.0].within(Scope::Subgroup);
            (interface.num_results > 0 || self.kind(call.inst) == InstKind::Pure)
                && matches!(rule, Rule::Operands | Rule::Custom)
        };
        call.arguments.len() == interface.parameters.len()
            && have_one_source_each
            && !outputs.iter().any(promises)
            && callee.is_inlinable()
    }

    /// A body without a return may return in a way that we cannot see, such as inline asm.
    pub fn is_inlinable(&self) -> bool {
        let cfg = &self.flow.cfg;
        cfg.predecessors[cfg.entry()].is_empty() && !self.interface.returns.is_empty()
    }
}

struct Inliner<'a> {
    body: &'a mut Body,
    blocks: Vec<Vec<Inst>>,
    successors: Vec<Vec<u32>>,
    loop_merges: Vec<(Block, Block)>,
    /// The blocks that have not been searched for calls.
    pending: Vec<u32>,
    /// For each of the others, its last piece.
    tails: Table<u32>,
    calls: BTreeMap<Inst, Call>,
    constants: FxHashMap<u64, Value>,
}

impl<'a> Inliner<'a> {
    fn new(body: &'a mut Body) -> Self {
        let all = 0..body.num_blocks();
        if body.frames.heads.is_empty() {
            (body.frames.heads, body.frames.tails) = (all.clone().collect(), all.clone().collect());
        }
        let calls = std::mem::take(&mut body.interface.calls).into_iter();
        let successors = &body.flow.cfg.successors;
        Self {
            blocks: all.clone().map(|it| body.insts(it).collect()).collect(),
            successors: all.clone().map(|it| successors[it].to_vec()).collect(),
            loop_merges: body.flow.loop_merges.clone(),
            pending: all.clone().rev().collect(),
            tails: all.collect(),
            calls: calls.map(|call| (call.inst, call)).collect(),
            constants: FxHashMap::default(),
            body,
        }
    }

    /// A new block, which is a piece of the client's block `head` if that is given.
    fn add_block(&mut self, head: Option<u32>, successors: Vec<u32>) -> u32 {
        let (block, frames) = (self.blocks.len() as u32, &mut self.body.frames);
        frames.heads.push(head.unwrap_or(block));
        frames.tails.push(block);
        self.tails.push(block);
        self.blocks.push(Vec::new());
        self.successors.push(successors);
        block
    }

    fn describe(&mut self, inst: Inst, role: Role, op: Op) {
        let body = &mut *self.body;
        if body.ops.len() <= inst.index() {
            body.roles.resize(inst.index() + 1, Role::Other);
            body.ops.resize(inst.index() + 1, Op::Other);
        }
        (body.roles[inst.index()], body.ops[inst.index()]) = (role, op);
    }

    /// Appends to `block` an instruction that stands for `origin`.
    fn emit(&mut self, block: u32, origin: Inst, op: Op, operands: &[Value], outputs: &[Value]) {
        let kind = match op {
            Op::Move => InstKind::Pure,
            Op::Jump => InstKind::Terminator,
            _ => InstKind::Opaque,
        };
        let entries = operands.iter().map(|&it| (it, NONE));
        let inst = (self.body).add_inst((kind, origin), entries, outputs.iter().copied());
        self.describe(inst, Role::Other, op);
        self.blocks[block as usize].push(inst);
    }

    /// Equal integers get one value, so that a phi of them is uniform.
    fn value_of(&mut self, source: Source) -> Value {
        let mut new = || self.body.add_value(Rules::OPERANDS, Some(source));
        match source {
            Source::Value(value) => value,
            Source::Bits(bits) => *self.constants.entry(bits).or_insert_with(new),
            _ => new(),
        }
    }

    fn turn_into_jump(&mut self, inst: Inst, from: u32, to: u32) {
        let data = &mut self.body.insts[inst.0];
        data.kind = InstKind::Terminator;
        data.outputs.end = data.outputs.start;
        self.describe(inst, Role::Other, Op::Jump);
        self.successors[from as usize] = vec![to];
    }

    /// Ends `block` with the call `inst`, and returns the block in which its caller goes on.
    fn splice(&mut self, block: u32, inst: Inst, callee: &Body) -> u32 {
        let call = self.calls.remove(&inst).expect("it was chosen");
        let head = self.body.frames.heads[block];
        let frame = self.append((inst, Block(head)), callee);
        self.pass_arguments(block, &call, callee, &frame);
        let outputs = self.body.outputs(inst).to_vec();
        self.blocks[block as usize].push(inst);
        self.turn_into_jump(inst, block, frame.entry.0);

        let next = self.add_block(Some(head), Vec::new());
        let returns = callee.returns();
        let returns = returns.map(|(block, inst)| (frame.blocks.start + block.0, frame.inst(inst)));
        let returns: Vec<_> = returns.collect();
        // The returns meet in a block of the callee's, so that its branches have their joins there.
        let exit = self.add_block(Some(returns[returns.len() - 1].0), vec![next]);
        let num_results = callee.interface.num_results;
        if num_results == 0 {
            self.emit(next, inst, Op::Other, &[], &outputs);
        }

        for (position, &output) in outputs.iter().enumerate().take(num_results) {
            let result = self.collect_result(exit, (inst, position), callee, &frame);
            self.body.rules[output.0] = self.body.rules[output.0].or_operands();
            self.emit(next, inst, Op::Move, &[result], &[output]);
        }
        self.emit(exit, returns[returns.len() - 1].1, Op::Jump, &[], &[]);
        (returns.iter()).for_each(|&(from, inst)| self.turn_into_jump(inst, from, exit));
        // A return leaves all the structured loops of its function.
        if !callee.flow.loop_merges.is_empty() {
            self.loop_merges.push((frame.entry, Block(exit)));
        }
        next
    }

    /// Defines in `exit` the result at `position` of `call`.
    fn collect_result(
        &mut self,
        exit: u32,
        (call, position): (Inst, usize),
        callee: &Body,
        frame: &Frame,
    ) -> Value {
        let mut entries = Vec::new();
        for &(inst, constant) in &callee.interface.returns {
            let value = match callee.operands(inst).get(position) {
                Some(&value) => frame.value(value),
                None => self.value_of(constant),
            };
            entries.push((value, frame.blocks.start + callee.block_of(inst)));
        }
        let result = self.body.add_value(Rules::OPERANDS, None);
        if let [(only, _)] = entries[..] {
            let origin = frame.inst(callee.interface.returns[0].0);
            self.emit(exit, origin, Op::Move, &[only], &[result]);
        } else {
            let outputs = std::iter::once(result);
            let phi = (self.body).add_inst((InstKind::Phi, call), entries.into_iter(), outputs);
            let role =
                [Role::Other, Role::Lanewise][usize::from(callee.interface.num_results == 1)];
            self.describe(phi, role, Op::Other);
            self.blocks[exit as usize].push(phi);
        }
        result
    }

    fn pass_arguments(&mut self, block: u32, call: &Call, callee: &Body, frame: &Frame) {
        let pairs = callee.interface.parameters.iter().zip(&call.arguments);
        for (position, (&parameter, &argument)) in pairs.enumerate() {
            let argument = self.value_of(argument);
            let mut variables = callee.variables.iter();
            if let Some(copy) = variables.find(|it| it.storage == Storage::Argument(position)) {
                let to = frame.value(copy.address);
                let op = Op::Access(Access::Copy {
                    to: Some(to),
                    from: Some(argument),
                    size: Some(copy.size),
                    shared_in: None,
                });
                self.emit(block, call.inst, op, &[to, argument], &[]);
            } else if let Some(parameter) = parameter {
                // The target may make a parameter uniform, as a scalar register does, and then it
                // is no copy of its argument.
                let rules = callee.rules[parameter.0].replace_operands(Rule::AlwaysUniform);
                let is_copy = rules.within(Scope::Subgroup) != Rule::AlwaysUniform
                    || callee.assumed.contains(&parameter);
                let op = if is_copy { Op::Move } else { Op::Other };
                let output = frame.value(parameter);
                self.body.rules[output.0] = rules.or_operands();
                self.emit(block, call.inst, op, &[argument], &[output]);
            } else {
                self.emit(block, call.inst, Op::Other, &[argument], &[]);
            }
        }
    }

    /// Copies the tables of `callee`, for `call`.
    fn append(&mut self, call: (Inst, Block), callee: &Body) -> Frame {
        let own = callee.frames.own();
        let (first_block, body) = (self.blocks.len() as u32, &mut *self.body);
        let frame = Frame {
            function: own.function,
            call: Some(call),
            entry: Block(first_block + own.entry.0),
            blocks: first_block..first_block + own.blocks.end,
            insts: body.num_insts()..body.num_insts() + own.insts.end,
            values: body.num_values()..body.num_values() + own.values.end,
        };
        let (value, block) = (|it| frame.value(it), |it: u32| first_block + it);
        body.frames.add(call.0, frame.clone());
        body.stated.resize(body.rules.len(), None);
        body.stated.extend(&callee.stated);
        body.rules.extend(callee.rules.iter());
        (body.assumed).extend(callee.assumed.iter().copied().map(value));
        (body.freezes).extend(callee.freezes.iter().map(|&it| frame.inst(it)));
        (body.refinable).extend(callee.refinable.iter().map(|&it| frame.inst(it)));
        for mut variable in callee.variables.iter().cloned() {
            variable.address = value(variable.address);
            body.variables.push(variable);
        }
        (body.exchanges).extend(callee.exchanges.iter().map(|it| (frame.inst(it.0), it.1)));
        let renumber = |it: &(Inst, LaneOperation)| (frame.inst(it.0), it.1.map_values(value));
        body.lane_operations
            .extend(callee.lane_operations.iter().map(renumber));
        body.guarantees
            .extend(callee.guarantees.iter().map(|it| (value(it.0), it.1)));
        let token = body.token(call.0);
        body.roles.resize(frame.insts.end as usize, Role::Other);
        body.ops.resize(frame.insts.end as usize, Op::Other);
        (0..callee.num_insts()).for_each(|it| self.append_inst(callee, Inst(it), &frame, token));
        for mut call in callee.interface.calls.iter().cloned() {
            call.inst = frame.inst(call.inst);
            (call.arguments.iter_mut()).for_each(|it| *it = map_source(*it, value));
            self.calls.insert(call.inst, call);
        }
        for own in 0..callee.num_blocks() {
            let successors = callee.flow.cfg.successors[own].iter();
            let new = self.add_block(None, successors.copied().map(block).collect());
            self.blocks[new as usize].extend(callee.insts(own).map(|it| frame.inst(it)));
        }
        self.pending.extend(frame.blocks.clone().rev());
        let merges = callee.flow.loop_merges.iter();
        (self.loop_merges).extend(merges.map(|it| (Block(block(it.0.0)), Block(block(it.1.0)))));
        frame
    }

    /// Only threads that agree on the call's `token` run the callee together. So whatever there may
    /// depend on which threads run it, or when, gets that token too.
    fn append_inst(&mut self, callee: &Body, inst: Inst, frame: &Frame, token: Option<Value>) {
        let (data, op) = (&callee.insts[inst.0], *callee.op(inst));
        let reads_nothing = matches!(op, Op::Access(it) if super::ends(it).0.is_none());
        let is_promised = |it: &Value| callee.rules[it.0].0.contains(&Rule::AlwaysUniform);
        let needs_token = data.kind == InstKind::Opaque && !reads_nothing
            || data.kind == InstKind::Pure && callee.outputs(inst).iter().any(is_promised);
        let own_token = callee.token(inst).map(|it| frame.value(it));
        let token = token.filter(|_| needs_token && own_token.is_none());
        let incoming = (data.kind == InstKind::Phi).then(|| callee.incoming(inst));
        let incoming = incoming.into_iter().flatten();
        let incoming = incoming.map(|it| frame.blocks.start + it);
        let operands = callee.operands(inst).iter().map(|&it| frame.value(it));
        let entries = (operands.chain(token)).zip(incoming.chain(std::iter::repeat(NONE)));
        let outputs = callee.outputs(inst).iter().map(|&it| frame.value(it));
        let new = (self.body).add_inst((data.kind, frame.inst(inst)), entries, outputs);
        let copy = &mut self.body.insts[new.0];
        (copy.branch_rules, copy.has_callers_token) = (data.branch_rules, token.is_some());
        (self.body.tokens).extend(own_token.or(token).map(|it| (new, it)));
        let mut role = callee.role(inst);
        if let Role::Insert { into, .. } = &mut role {
            *into = into.map(|it| frame.value(it));
        }
        self.describe(new, role, op.map_values(|it| frame.value(it)));
    }

    fn finish(mut self) {
        let body = self.body;
        let predecessors = body.incoming.iter_mut().filter(|it| **it != NONE);
        (predecessors.chain(body.frames.tails.iter_mut())).for_each(|it| *it = self.tails[*it]);
        let (mut order, mut successors) = (Lists::default(), Lists::default());
        for (insts, targets) in self.blocks.iter().zip(&self.successors) {
            order.push(insts.iter().map(|it| it.0));
            successors.push(targets.iter().copied());
        }
        body.set_order(order);
        self.loop_merges.sort_unstable();
        let cfg = Cfg::from_successors(successors, body.flow.cfg.entry());
        body.flow = Cow::Owned(ControlFlow::of_cfg(cfg, self.loop_merges));
        body.interface.calls = self.calls.into_values().collect();
    }
}
