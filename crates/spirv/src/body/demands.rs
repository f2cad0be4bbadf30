//! What the instructions need of the threads that run them.

use rspirv::spirv::{ImageOperands, Op, StorageClass};
use rustc_hash::FxHashSet;
use wavelens_core::{
    Block, Demand, Exited, Inst, Needs, Reconvergence, Scope, ShaderDetails, ShaderOperation,
    ShadingLanguage, Terms, Value,
};

use super::Body;
use crate::lower::block_of;
use crate::module::{Def, Kind, Shape, Stages};
use crate::rules::{Effect, Operands, Requirement, Threads, barrier_scope};
use crate::words::Raw;

impl Body<'_> {
    /// Vulkan and OpenCL want every thread at a barrier, those that would have returned included.
    pub(super) fn find_needs(&self) -> Needs {
        let (mut needs, mut terms) = (Needs::default(), Terms::default());
        terms.exited = Exited::Forbidden;
        let demands = self.find_demands().into_iter();
        (needs.demands).extend(demands.map(|it| (it.0, it.1, terms.clone())));
        let terminator = |it: Block| Inst::new(self.block_starts[it.index() + 1] as usize - 1);
        let cases = self.shared_cases.iter().enumerate();
        (needs.shared_cases)
            .extend(cases.filter_map(|(block, &it)| Some((Block::new(block), terminator(it?)))));
        needs.reconvergence = self.reconvergence();
        let is_output_store = |&inst: &Inst| {
            let raw = self.raw(inst);
            raw.is(Op::Store)
                && self.module.type_of(raw.word(1)).class() == Some(StorageClass::Output)
        };
        needs
            .output_stores
            .extend(self.listed().filter(is_output_store));
        for inst in self.listed() {
            if let Effect::Chain { steps } = self.module.effect(self.raw(inst)) {
                let marked = self.marked_indices(self.raw(inst), steps);
                needs
                    .marked_indices
                    .extend(marked.map(|it| (inst, it, self.invocation_group())));
            }
        }
        let discards = self.listed().filter(|&it| self.may_terminate(self.raw(it)));
        needs.discards.extend(discards.map(|it| (it, None)));
        needs
    }

    /// SPIR-V's own promise, in "Uniform Control Flow". GLSL makes no other. OpenCL C, HLSL and Slang have
    /// threads meet wherever their paths join, and WGSL refuses the shaders in which they need not.
    fn reconvergence(&self) -> Option<Reconvergence> {
        let (module, stages) = (self.module, self.function.stages);
        let has_no_other = !module.follows_source_language
            || matches!(module.tables().language, None | Some(ShadingLanguage::Glsl));
        (has_no_other && !module.is_opencl && !stages.reconverges_maximally).then_some(())?;
        let mut promise = Reconvergence::default();
        promise.groups.push(self.invocation_group());
        (promise.groups).extend(stages.reconverges_subgroups.then_some(Scope::Subgroup));
        for (header, data) in self.flow.blocks.iter().enumerate() {
            let selection = data
                .selection_merge
                .and_then(|it| block_of(module, self.function, it));
            let with_header = |merge| (Block::new(header), merge);
            promise.selections.extend(selection.map(with_header));
            promise.loops.extend(data.loop_merge.map(with_header));
        }
        Some(promise)
    }

    pub(super) fn find_demands(&self) -> Vec<(Inst, Demand)> {
        let (mut demands, temporaries) = (Vec::new(), self.matrix_temporaries());
        for listed in self.listed() {
            let (raw, inst) = (self.raw(listed), self.with_operands(listed));
            if raw.is(Op::Store) && temporaries.contains(&raw.word(1)) {
                continue;
            }
            let mut add = |demand| demands.push((inst, demand));
            if let Some(requirement) = self.requirement(raw) {
                self.together(raw, requirement)
                    .into_iter()
                    .for_each(&mut add);
                if let Some((threads, operands)) = requirement.uniform
                    && let Some(scope) = self.scope(raw, threads)
                {
                    self.agreed(raw, operands)
                        .filter(|_| {
                            operands != Operands::ChosenImage || self.is_chosen(raw.word(3))
                        })
                        .for_each(|it| add(Demand::UniformArgument(it, scope)));
                }
            }
            match self.module.effect(raw) {
                Effect::Call if self.calls_import(raw) => add(Demand::Unknown),
                Effect::Chain { steps } => {
                    (self.unmarked_indices(raw, steps))
                        .for_each(|it| add(Demand::UniformIndex(it)));
                    (self.push_constant_indices(raw, steps))
                        .for_each(|it| add(Demand::UniformArgument(it, self.invocation_group())));
                }
                _ => {}
            }
        }
        demands
    }

    pub(super) fn details(&self, inst: Inst) -> ShaderDetails {
        let (module, raw) = (self.module, self.raw(inst));
        let mut details = ShaderDetails::default();
        details.language = module.tables().language;
        details.resources = module.resources(raw);
        details.member =
            (module.result(raw)).and_then(|it| self.member_name(&module.defs[it as usize]));
        details.operation = match module.effect(raw) {
            Effect::Chain { steps } => self.kind_of_chain(raw, steps),
            _ if self.may_terminate(raw) => Some(ShaderOperation::AmbiguousDiscard),
            _ => self.requirement(raw).and_then(|it| it.operation),
        };
        details
    }

    fn may_terminate(&self, raw: Raw<'_>) -> bool {
        self.module.demotes_may_terminate && raw.is(Op::DemoteToHelperInvocation)
    }

    /// The local variables that get a cooperative matrix at one place only. Compilers make such a copy to pass
    /// a matrix or to index it, and each thread copies just its own elements.
    fn matrix_temporaries(&self) -> FxHashSet<u32> {
        let module = self.module;
        let (mut once, mut again) = (FxHashSet::default(), FxHashSet::default());
        for store in self
            .listed()
            .map(|it| self.raw(it))
            .filter(|it| it.is(Op::Store))
        {
            let is_local = |it: &Def| it.kind == Kind::Local && module.raw(it.at).is(Op::Variable);
            if self.matrix_scope(store).is_some()
                && module.def(store.word(1)).is_some_and(is_local)
                && !once.insert(store.word(1))
            {
                again.insert(store.word(1));
            }
        }
        &once - &again
    }

    /// A group operation whose result has a further dependence is listed after the node that has its operands.
    fn with_operands(&self, listed: Inst) -> Inst {
        let before = Inst::new(listed.index().saturating_sub(1));
        let is_same = self.node(before).at == self.node(listed).at;
        match is_same && self.group_operations.binary_search(&before).is_ok() {
            true => before,
            false => listed,
        }
    }

    /// That of its opcode, unless its operands exempt it.
    fn requirement(&self, raw: Raw<'_>) -> Option<Requirement> {
        let module = self.module;
        let requirement = module.requirement(raw)?;
        let is_exempt = match (raw.op()?, requirement.operation) {
            (_, Some(ShaderOperation::Sample { .. })) => module.has_one_level(raw.word(3)),
            (Op::ImageSampleFootprintNV, _) => {
                raw.word(7) & (ImageOperands::LOD | ImageOperands::GRAD).bits() != 0
            }
            // An optimiser stores a whole matrix to change one element, which a thread may do alone.
            (Op::Store, _) if module.definition(raw.word(2))?.is(Op::CompositeInsert) => true,
            (_, Some(ShaderOperation::Matrix)) => self.matrix_scope(raw).is_none(),
            _ => false,
        };
        (!is_exempt).then_some(requirement)
    }

    fn together(&self, raw: Raw<'_>, requirement: Requirement) -> Option<Demand> {
        let threads = requirement.together?;
        Some(match self.scope(raw, threads)? {
            Scope::Quad => Demand::Derivative,
            Scope::Subgroup if threads == Threads::Matrix => Demand::FullMask,
            scope => Demand::Barrier(scope),
        })
    }

    /// Nothing if no other thread is needed.
    fn scope(&self, raw: Raw<'_>, threads: Threads) -> Option<Scope> {
        let (module, stages) = (self.module, self.function.stages);
        let execution = || barrier_scope(module.constant(raw.word(module.syntax(raw).start)));
        match threads {
            Threads::Quad => Some(Scope::Quad),
            Threads::DerivativeGroup => stages.has_derivatives.then_some(Scope::Quad),
            Threads::FragmentQuad => self.has_fragment_quads().then_some(Scope::Quad),
            Threads::Subgroup => Some(Scope::Subgroup),
            Threads::Workgroup => Some(Scope::Workgroup),
            Threads::InvocationGroup => Some(self.invocation_group()),
            Threads::Execution => execution(),
            Threads::BarrierExecution => {
                execution().filter(|&it| it > Scope::Subgroup || module.is_opencl)
            }
            Threads::Matrix => barrier_scope(module.constant(self.matrix_scope(raw)?)),
        }
    }

    pub(super) fn has_fragment_quads(&self) -> bool {
        self.function.stages.include(Stages::FRAGMENT)
    }

    fn invocation_group(&self) -> Scope {
        match self.function.stages.are_only(Stages::WITH_WORKGROUPS) {
            true => Scope::Workgroup,
            false => Scope::Dispatch,
        }
    }

    /// The id of the scope of the cooperative matrix that it gives, or else of one that it takes.
    fn matrix_scope(&self, raw: Raw<'_>) -> Option<u32> {
        let positions = match raw.op()? {
            // Another type can be made of matrices.
            Op::CompositeConstruct | Op::CompositeConstructReplicateEXT => 1..2,
            _ => 1..raw.words.len().min(self.module.syntax(raw).start + 2),
        };
        let mut types = positions.map(|it| self.module.type_of(raw.word(it)));
        types.find_map(|it| it.matrix_scope())
    }

    /// Those of `operands` that are no constants.
    fn agreed(&self, raw: Raw<'_>, operands: Operands) -> impl Iterator<Item = Value> {
        let positions = match operands {
            Operands::At(positions) => positions.to_vec(),
            Operands::ChosenImage => vec![3],
            Operands::BesideMatrices => self.module.id_positions(raw),
        };
        let is_matrix = |id| {
            matches!(
                self.module.type_of(id).shape,
                Shape::CooperativeMatrix { .. }
            )
        };
        let ids = positions.into_iter().map(move |it| raw.word(it));
        ids.filter(move |&it| !is_matrix(it))
            .filter_map(|it| self.variable_operand(it))
    }

    /// Whether `image` may come from an index that is allowed to differ between threads. Any other index
    /// must be uniform in the whole subgroup, and is checked for that.
    fn is_chosen(&self, image: u32) -> bool {
        self.module.tables().has_descriptor_heaps
            || self.module.descriptors().after_mark.contains(&image)
    }

    /// The value of `id`, unless that is a constant or a function.
    pub(super) fn variable_operand(&self, id: u32) -> Option<Value> {
        self.value_of(id)
            .filter(|_| self.module.constant(id).is_none())
    }

    fn calls_import(&self, call: Raw<'_>) -> bool {
        let callee = self.module.callee(call);
        callee.is_ok_and(|it| self.module.functions[it as usize].num_blocks == 0)
    }
}
