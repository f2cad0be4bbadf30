//! From the words of a function to a [`Body`].

mod calls;
mod flow;
mod locks;
mod memory;

pub(crate) use flow::Flow;
use locks::Event;
use rspirv::spirv::Op;
use wavelens_core::{Block, Dominators, Graph, Inst, InstKind, Role, Scope, Value};

use crate::body::{Body, Detail, Name, Node, ValueData};
use crate::grammar::Word;
use crate::module::{Flags, Function, Kind, Module, Origin, Shape, Stages};
use crate::rules::{Effect, Exit, Reach, barrier_scope};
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
    /// See [`Flow::left_loops`].
    left_loops: Vec<Option<Block>>,
    /// For the header of each such loop, a value that stands for the current iteration.
    iterations: Vec<Option<Value>>,
    may_repack: bool,
    events: Vec<(Block, Event)>,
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
    let mut lowering = Lowering {
        module,
        function,
        body: Body::new(module, function),
        flow: &flow,
        left_loops: match dominators.as_ref().filter(|_| function.is_tangled) {
            Some(dominators) => flow.left_loops(dominators),
            None => vec![None; count],
        },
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
        may_repack: module.may_repack && function.stages.include(Stages::RAY),
        events: Vec::new(),
    };
    lowering.run()?;
    let mut body = lowering.body;
    body.flow = flow;
    Ok(body)
}

impl<'m> Lowering<'m, '_> {
    fn run(&mut self) -> Result<()> {
        let module = self.module;
        for header in self.left_loops.clone().into_iter().flatten() {
            if self.iterations[header.index()].is_none() {
                self.iterations[header.index()] = Some(self.new_value(Reach::OPERANDS));
            }
        }
        let (mut is_open, mut takes_phis) = (false, false);
        for raw in module.raws(self.function.words.clone()) {
            let effect = module.effect(raw);
            if raw.is(Op::Label) {
                self.start_block()?;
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
            if let Some(index) = module
                .result(raw)
                .filter(|it| self.function.defs.contains(it))
            {
                self.homes[(index - self.function.defs.start) as usize] = self.block.index() as u32;
            }
        }
        self.body.block_starts.push(self.body.nodes.len() as u32);
        for (phi, index, parent) in std::mem::take(&mut self.pending) {
            self.raw = phi;
            self.check_dominance(index, parent)?;
        }
        self.apply_locks();
        Ok(())
    }

    fn start_block(&mut self) -> Result<()> {
        self.block = Block::new(self.body.block_starts.len());
        self.body.block_starts.push(self.body.nodes.len() as u32);
        if self.block.index() == 0 {
            return self.enter();
        }
        let first = self.edges.partition_point(|edge| edge.0 < self.block);
        let count = self.num_predecessors[self.block.index()] as usize;
        for &(_, from) in &self.edges[first..][..count] {
            self.leads_to[from.index()] = self.block.index() as u32;
        }
        Ok(())
    }

    /// Threads that leave a loop in different iterations disagree on any value from inside it.
    fn count_iteration(&mut self) {
        if let Some(iteration) = self.iterations[self.block.index()] {
            self.body.operands.extend(self.iteration());
            self.body.outputs.push(iteration);
            let node = self.emit(InstKind::Opaque, Detail::None, false);
            let terminator = self.flow.blocks[self.block.index()].terminator;
            self.body.nodes[node.index()].at = terminator;
        }
    }

    /// In a block that has left a loop, what tells the threads of different iterations apart.
    fn iteration(&self) -> Option<Value> {
        self.iterations[self.left_loops[self.block.index()]?.index()]
    }

    fn new_value(&mut self, reach: Reach) -> Value {
        let name = Name::None;
        self.body.values.push(ValueData { reach, name });
        Value::new(self.body.values.len() - 1)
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

    /// Adds an output that no id names.
    fn extra_output(&mut self, reach: Reach) -> Value {
        let value = self.new_value(self.limit(reach));
        self.body.outputs.push(value);
        value
    }

    fn limit(&self, reach: Reach) -> Reach {
        if self.may_repack {
            reach.when_repacked()
        } else {
            reach
        }
    }

    /// Adds the instruction's result as an output, if it has one.
    fn output(&mut self, mut reach: Reach) -> Option<Value> {
        let index = self.module.result(self.raw)?;
        let def = &self.module.defs[index as usize];
        if self.module.ty(def.ty).shape == Shape::Void {
            return None;
        }
        if self.iteration().is_none() {
            reach.always = reach.always.max(def.asserted);
        }
        let value = self.body.local(index);
        self.body.values[value.index()] = ValueData {
            reach: self.limit(reach),
            name: Name::Id(def.id),
        };
        self.body.outputs.push(value);
        Some(value)
    }

    fn check_dominance(&self, index: u32, user: Block) -> Result<()> {
        let home = self.homes[(index - self.function.defs.start) as usize];
        let dominates = |tree: &Dominators<'_>| {
            tree.dominates(Block::new(home as usize), user) || !tree.dominates(user, user)
        };
        if home != NONE && self.dominators.as_ref().is_none_or(dominates) {
            return Ok(());
        }
        let id = self.module.defs[index as usize].id;
        Err((self.raw).error(format_args!(
            "uses %{id} where its definition does not dominate"
        )))
    }

    /// The value of a definition, wherever in the function that stands.
    fn value_at(&mut self, index: u32) -> Result<Value> {
        let def = &self.module.defs[index as usize];
        let reach = match def.kind {
            Kind::Parameter | Kind::Local if !self.function.defs.contains(&index) => {
                let fault = format_args!("uses %{} of another function", def.id).to_string();
                return Err(self.raw.error(fault));
            }
            Kind::Local => return Ok(self.body.local(index)),
            Kind::Parameter => {
                let copy = self.body.inputs.get(&index).copied();
                return Ok(copy.unwrap_or(self.body.local(index)));
            }
            Kind::Constant => Reach::OPERANDS,
            Kind::Undefined => Reach::UNDEFINED,
            Kind::Global => self.address_reach(index),
            Kind::Foreign => Reach::DIVERGENT,
            _ => {
                return Err(self
                    .raw
                    .error(format_args!("takes %{} for a value", def.id)));
            }
        };
        let values = &mut self.body.values;
        Ok(*self.body.inputs.entry(index).or_insert_with(|| {
            let name = Name::Id(def.id);
            values.push(ValueData { reach, name });
            Value::new(values.len() - 1)
        }))
    }

    fn index_at(&self, position: usize) -> Result<u32> {
        let index = self.module.index(self.raw.word(position));
        index.ok_or_else(|| self.raw.error("lacks an operand"))
    }

    /// The value that the word at `position` names.
    fn value(&mut self, position: usize) -> Result<Value> {
        let index = self.index_at(position)?;
        let value = self.value_at(index)?;
        if self.module.defs[index as usize].kind == Kind::Local {
            self.check_dominance(index, self.block)?;
        }
        Ok(value)
    }

    fn operand(&mut self, position: usize) -> Result<Value> {
        let value = self.value(position)?;
        self.body.operands.push(value);
        Ok(value)
    }

    /// Adds the operands that stand before word `end`. Says whether the grammar knows all the words.
    fn operands_before(&mut self, end: usize, effect: Effect) -> Result<bool> {
        let (module, raw) = (self.module, self.raw);
        let takes_types = matches!(
            effect,
            Effect::Pure | Effect::Group(_) | Effect::PerThread | Effect::Unknown
        );
        let (mut outcome, mut is_known) = (Ok(()), true);
        module.syntax(raw).walk(raw, |word, position| {
            let is_value = || {
                let kind = module.def(raw.word(position)).map(|def| def.kind);
                !matches!(kind, Some(Kind::Type | Kind::Function | Kind::Other))
            };
            match word {
                _ if position >= end || outcome.is_err() => {}
                Word::Id if !takes_types || is_value() => {
                    outcome = self.operand(position).map(drop)
                }
                // If it can be an operand, it is taken for one.
                Word::Unknown => {
                    is_known = false;
                    self.operand(position).ok();
                }
                _ => {}
            }
        })?;
        outcome.map(|()| is_known)
    }

    fn operands(&mut self, effect: Effect) -> Result<bool> {
        self.operands_before(usize::MAX, effect)
    }

    fn instruction(&mut self, effect: Effect) -> Result<()> {
        let (module, raw) = (self.module, self.raw);
        match effect {
            Effect::Phi => return self.phi(),
            Effect::Call => return self.call(),
            Effect::Variable => return self.variable(),
            Effect::TwoResults => return self.two_results(),
            Effect::Remark => {
                self.emit(InstKind::Opaque, Detail::None, true);
                return Ok(());
            }
            _ => {}
        }
        let effect = if self.operands(effect)? {
            effect
        } else {
            Effect::Unknown
        };
        let (kind, reach, detail) = match effect {
            Effect::Load | Effect::LoadThrough(_) | Effect::AtomicLoad | Effect::ImageRead => {
                self.load(effect);
                return Ok(());
            }
            Effect::Group(group) => {
                let operands = raw.words_from(module.syntax(raw).start);
                let (reach, exchange) = group.rule(operands, |id| module.constant(id));
                let exchange = exchange.filter(|_| !self.may_repack);
                let inst = self.tangled(reach, &mut []);
                self.body.exchanges.extend(exchange.map(|it| (inst, it)));
                return Ok(());
            }
            Effect::Store | Effect::Copy | Effect::Lifetime => {
                (InstKind::Opaque, Reach::DIVERGENT, self.access(effect))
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
            Effect::Unknown => self.note(Event::Acquire),
            Effect::Atomic => self.note_racy_read(),
            Effect::Barrier
                if barrier_scope(module.constant(raw.word(1))) >= Some(Scope::Workgroup) =>
            {
                self.note(Event::Barrier);
            }
            _ => {}
        }
        self.output(reach);
        self.emit(kind, detail, true);
        Ok(())
    }

    fn note_racy_read(&mut self) {
        let result = self
            .module
            .result(self.raw)
            .map(|it| &self.module.defs[it as usize]);
        if result.is_some_and(|def| def.decorations.flags.has(Flags::USED)) {
            self.note(Event::Acquire);
        }
    }

    /// Finishes an instruction whose result may depend on who runs it, and fills in its `extra`
    /// outputs. After a loop has been left, each also depends on the iteration, and then the listing
    /// shows the instruction that says so.
    fn tangled(&mut self, reach: Reach, extra: &mut [Value]) -> Inst {
        let Some(iteration) = self.iteration() else {
            self.output(reach);
            extra
                .iter_mut()
                .for_each(|it| *it = self.extra_output(reach));
            return self.emit(InstKind::Opaque, Detail::None, true);
        };
        let has_result = self.module.result(self.raw).is_some()
            && self.module.type_of(self.raw.word(1)).shape != Shape::Void;
        let result = has_result.then(|| self.extra_output(reach));
        extra
            .iter_mut()
            .for_each(|it| *it = self.extra_output(reach));
        let inst = self.emit(InstKind::Opaque, Detail::None, !has_result);
        if let Some(result) = result {
            self.body.operands.extend([result, iteration]);
            self.output(Reach::OPERANDS);
            self.emit(InstKind::Opaque, Detail::None, true);
        }
        for value in extra {
            self.body.operands.extend([*value, iteration]);
            *value = self.extra_output(Reach::OPERANDS);
            self.emit(InstKind::Opaque, Detail::None, false);
        }
        inst
    }

    fn phi(&mut self) -> Result<()> {
        let (module, raw) = (self.module, self.raw);
        let first = self.body.incoming.len();
        for position in (3..raw.words.len()).step_by(2) {
            let id = raw.word(position + 1);
            let parent = flow::expect_block(module, self.function, raw, id)?;
            if self.leads_to[parent.index()] != self.block.index() as u32 {
                return Err(raw.error(format_args!("names %{id}, which is no predecessor")));
            }
            if std::mem::replace(&mut self.named_by[parent.index()], raw.at) == raw.at {
                return Err(raw.error(format_args!("names %{id} twice")));
            }
            let index = self.index_at(position)?;
            let value = self.value_at(index)?;
            if module.defs[index as usize].kind == Kind::Local {
                self.pending.push((raw, index, parent));
            }
            self.body.operands.push(value);
            self.body.incoming.push(parent);
        }
        if self.body.incoming.len() - first != self.num_predecessors[self.block.index()] as usize {
            return Err(raw.error("lacks a value for a predecessor"));
        }
        if self.output(Reach::OPERANDS).is_none() {
            self.extra_output(Reach::OPERANDS);
        }
        let role = match module.type_of(raw.word(1)).is_composite() {
            true => Role::Lanewise,
            false => Role::Other,
        };
        let first = first as u32;
        self.emit(InstKind::Phi, Detail::Phi { first, role }, true);
        Ok(())
    }

    fn terminator(&mut self, effect: Effect) -> Result<()> {
        let exit = match effect {
            Effect::Exit(exit) => Some(exit),
            _ => None,
        };
        match exit {
            Some(Exit::Return) => self.leave()?,
            Some(Exit::Branch) if self.raw.is(Op::Branch) => {}
            Some(Exit::Branch) => drop(self.operand(1)?),
            _ => drop(self.operands(effect)?),
        }
        if exit.is_none() {
            self.note(Event::Acquire);
            self.output(Reach::DIVERGENT);
        }
        self.emit(InstKind::Terminator, Detail::Exit(exit), true);
        self.module.end_origin_with_block(&mut self.origin);
        Ok(())
    }
}
