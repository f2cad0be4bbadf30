//! From the words of a function to a [`Body`].

mod calls;
mod control;
mod flow;
mod memory;
mod switches;
mod values;

pub(crate) use flow::{Flow, block_of};

use rspirv::spirv::{BuiltIn, CooperativeMatrixReduce, Op};

use wavelens_core::{Block, Cycles, Dominators, Graph, Inst, InstKind, MemoryEvent, Scope, Value};

use crate::body::{Body, Detail, Node};
use crate::module::{Function, Module, Origin, Shape};
use crate::rules::{Effect, Reach, barrier_scope, built_in_scope, takes_callbacks};
use crate::words::Raw;
use crate::{NONE, Result};

struct Lowering<'m, 'f> {
    module: &'m Module,
    function: &'m Function,
    body: Body<'m>,
    flow: &'f Flow,
    /// A single block needs none.
    dominators: Option<Dominators<'f>>,
    /// The instruction that is being described, and where it stands.
    raw: Raw<'m>,
    block: Block,
    origin: Origin,
    /// For each definition of the function that has been passed, its block.
    homes: Vec<u32>,
    /// Each operand of a phi that is defined after it: the phi, the operand and its parent block.
    pending: Vec<(Raw<'m>, u32, Block)>,
    num_predecessors: Vec<u32>,
    /// For each block, the offset of the last phi that named it as a parent.
    named_by: Vec<u32>,
    /// For each block, the last one that it was found to be a predecessor of.
    leads_to: Vec<u32>,
    /// The edges, by their targets.
    edges: Vec<(Block, Block)>,
    /// See [`Cycles::left_loops`].
    left_loops: Vec<Option<Block>>,
    /// For the header of each such loop, a value that stands for the current iteration.
    iterations: Vec<Option<Value>>,
    /// For each switch with a shared case, a value that stands for its selector and for those of such
    /// switches around it.
    selections: Vec<Option<Value>>,
}

pub(crate) fn lower<'m>(module: &'m Module, function: &'m Function) -> Result<Body<'m>> {
    let raw = module.raw(function.words.start);
    if function.num_blocks == 0 {
        return Err(raw.error("has no body"));
    }
    let flow = Flow::new(module, function)?;
    let count = flow.num_blocks();
    let dominators = (count > 1).then(|| Dominators::new(&flow));
    let edges_from = |from| flow.successors(from).map(move |to| (to, from));
    let mut edges: Vec<_> = (0..count).map(Block::new).flat_map(edges_from).collect();
    edges.sort_unstable();
    let mut num_predecessors = vec![0; count];
    edges
        .iter()
        .for_each(|edge| num_predecessors[edge.0.index()] += 1);
    let mut left_loops = vec![None; count];
    if function.is_tangled && flow.blocks.iter().any(|it| it.loop_merge.is_some()) {
        for (block, header) in Cycles::left_loops(&flow) {
            left_loops[block.index()] = Some(header);
        }
    }
    let mut body = Body::new(module, function);
    if let Some(dominators) = &dominators {
        body.shared_cases = switches::shared_cases(module, function, &flow, dominators);
    }
    let mut lowering = Lowering {
        module,
        function,
        body,
        flow: &flow,
        left_loops,
        dominators,
        raw,
        block: Block::new(0),
        origin: Origin::UNKNOWN,
        homes: vec![NONE; function.defs.len()],
        pending: Vec::new(),
        num_predecessors,
        named_by: vec![NONE; count],
        leads_to: vec![NONE; count],
        edges,
        iterations: vec![None; count],
        selections: vec![None; count],
    };
    lowering.run()?;
    let mut body = lowering.body;
    body.flow = flow;
    Ok(body)
}

impl<'m> Lowering<'m, '_> {
    fn run(&mut self) -> Result<()> {
        let module = self.module;
        self.describe_parameters();
        for header in self.left_loops.clone().into_iter().flatten() {
            if self.iterations[header.index()].is_none() {
                self.iterations[header.index()] = Some(self.new_value(Reach::OPERANDS));
            }
        }
        if module.has_group_operations && self.function.is_tangled {
            for switch in self.body.shared_cases.clone().into_iter().flatten() {
                if self.selections[switch.index()].is_none() {
                    self.selections[switch.index()] = Some(self.new_value(Reach::OPERANDS));
                }
            }
        }
        let (mut is_open, mut takes_phis) = (false, false);
        for raw in module.raws(self.function.words.clone()) {
            let effect = module.effect(raw);
            if raw.is(Op::Label) {
                self.start_block();
                (is_open, takes_phis) = (true, true);
            } else if effect == Effect::Debug {
                module.follow_origin(&mut self.origin, raw);
            } else if is_open {
                self.raw = raw;
                if effect == Effect::Phi && !takes_phis {
                    return Err(raw.error("follows other instructions of its block"));
                }
                if effect != Effect::Phi && std::mem::take(&mut takes_phis) {
                    self.count_iteration();
                }
                is_open = raw.at != self.flow.blocks[self.block.index()].terminator;
                match is_open {
                    true => self.instruction(effect)?,
                    false => self.terminator(effect)?,
                }
            }
            let result = module.result(raw);
            if let Some(index) = result.filter(|it| self.function.defs.contains(it)) {
                self.homes[(index - self.function.defs.start) as usize] = self.block.index() as u32;
            }
        }
        self.body.block_starts.push(self.body.nodes.len() as u32);
        for (phi, index, parent) in std::mem::take(&mut self.pending) {
            self.raw = phi;
            self.check_dominance(index, parent)?;
        }

        Ok(())
    }

    /// Makes an instruction of the operands and outputs that were added since the last.
    fn emit(&mut self, kind: InstKind, detail: Detail, is_listed: bool) -> Inst {
        let body = &mut self.body;
        body.nodes.push(Node {
            at: self.raw.at,
            origin: self.origin,
            operands_end: body.operands.len() as u32,
            outputs_end: body.outputs.len() as u32,
            kind,
            detail,
            is_listed,
        });
        Inst::new(body.nodes.len() - 1)
    }

    fn instruction(&mut self, effect: Effect) -> Result<()> {
        let (module, raw) = (self.module, self.raw);
        match effect {
            Effect::Phi => return self.phi(),
            Effect::Call => return self.call(),
            Effect::Variable => return self.variable(),
            Effect::TwoResults => return self.two_results(),
            Effect::Remark => {
                if raw.is(Op::AssumeTrueKHR) {
                    self.operand(1)?;
                }
                self.emit(InstKind::Opaque, Detail::None, true);
                return Ok(());
            }
            _ => {}
        }
        let is_known = self.operands(effect)?;
        let effect = if is_known { effect } else { Effect::Unknown };
        if module.callbacks_may_lock && raw.op().is_some_and(takes_callbacks) {
            self.note(MemoryEvent::Acquire);
        }
        let (kind, reach, detail) = match effect {
            Effect::Load | Effect::LoadThrough(_) | Effect::AtomicLoad | Effect::ImageRead => {
                self.load(effect);
                return Ok(());
            }
            Effect::Group(group) => {
                let operands = raw.words_from(module.syntax(raw).start);
                let one_size_within = built_in_scope(BuiltIn::SubgroupSize, self.function.stages);
                let (reach, exchange) =
                    group.rule(operands, |id| module.constant(id), one_size_within);
                let exchange = exchange.filter(|_| !self.body.may_repack);
                let inst = self.tangled(reach);
                self.body.group_operations.push(inst);
                self.body.exchanges.extend(exchange.map(|it| (inst, it)));
                return Ok(());
            }
            Effect::Store | Effect::Copy | Effect::Lifetime => {
                (InstKind::Opaque, Reach::DIVERGENT, self.access(effect))
            }
            Effect::PerThread if raw.is(Op::CooperativeMatrixReduceNV) => {
                self.tangled(self.reach_of_reduction());
                return Ok(());
            }
            // A cooperative matrix is spread over the threads, and an unknown type may be.
            Effect::Lanewise | Effect::Composite | Effect::Cast | Effect::Pure
                if match module.type_of(raw.word(1)).shape {
                    Shape::CooperativeMatrix { .. } => !raw.is(Op::CopyObject),
                    shape => shape == Shape::Unknown,
                } =>
            {
                (InstKind::Opaque, Reach::DIVERGENT, Detail::None)
            }
            Effect::Chain { .. } => (InstKind::Pure, Reach::OPERANDS, self.access(effect)),
            Effect::Cast if module.type_of(raw.word(1)).is_pointer() => {
                (InstKind::Pure, Reach::OPERANDS, self.access(effect))
            }
            Effect::Lanewise | Effect::Composite | Effect::Cast => {
                let role = self.body.role_of(raw, effect);
                (InstKind::Pure, Reach::OPERANDS, Detail::Computes(role))
            }
            Effect::Pure | Effect::Handle | Effect::Sample => {
                (InstKind::Pure, Reach::OPERANDS, Detail::None)
            }
            Effect::Derivative => (InstKind::Opaque, Reach::OPERANDS, Detail::None),
            Effect::Undefined => (InstKind::Pure, Reach::UNDEFINED, Detail::None),
            _ => (InstKind::Opaque, Reach::DIVERGENT, Detail::None),
        };
        match effect {
            Effect::Unknown => self.note(MemoryEvent::Acquire),
            Effect::Atomic => self.note(MemoryEvent::RacyRead),
            Effect::Barrier
                if barrier_scope(module.constant(raw.word(1))) >= Some(Scope::Workgroup)
                    && !self.body.may_repack =>
            {
                self.note(MemoryEvent::Barrier(Scope::Workgroup));
            }
            _ => {}
        }
        self.output(reach);
        self.emit(kind, detail, true);
        Ok(())
    }

    /// A reduction over both the rows and the columns of a cooperative matrix gives all elements one value.
    fn reach_of_reduction(&self) -> Reach {
        let both = (CooperativeMatrixReduce::ROW | CooperativeMatrixReduce::COLUMN).bits();
        let scope = self.module.type_of(self.raw.word(1)).matrix_scope();
        let scope = scope.filter(|_| self.raw.word(4) == both);
        Reach {
            always: scope.and_then(|it| barrier_scope(self.module.constant(it))),
            ..Reach::DIVERGENT
        }
    }

    /// Adds an event of the instruction that is made next.
    fn note(&mut self, event: MemoryEvent) {
        let next = Inst::new(self.body.nodes.len());
        self.body.events.push((next, event));
    }

    /// Finishes an instruction whose result may depend on who runs it. After a loop has been left,
    /// that also depends on the iteration, and in a shared case on the selector. Then the listing shows
    /// the instruction that says so.
    fn tangled(&mut self, reach: Reach) -> Inst {
        let has_result = self.module.result(self.raw).is_some()
            && self.module.type_of(self.raw.word(1)).shape != Shape::Void;
        let tokens = [self.iteration(), self.selection()];
        if !has_result || tokens == [None; 2] {
            self.output(reach);
            return self.emit(InstKind::Opaque, Detail::None, true);
        }
        let result = self.extra_output(reach);
        let inst = self.emit(InstKind::Opaque, Detail::None, false);
        self.body.operands.push(result);
        self.body.operands.extend(tokens.into_iter().flatten());
        self.output(Reach::OPERANDS);
        self.emit(InstKind::Opaque, Detail::None, true);
        inst
    }
}
