//! The stages and the workgroup shapes that each function can run in.

use rspirv::spirv::{BuiltIn, Capability, ExecutionMode, ExecutionModel, Op};
use rustc_hash::FxHashMap;
use wavelens_core::{CallGraph, Func};

use super::{Flags, Function, Kind, Module};

/// What holds for a set of entry points. The default is the empty set.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stages {
    kinds: u8,
    /// Whether any of them has derivatives.
    pub has_derivatives: bool,
    /// Along each axis, the size that all their workgroups state.
    pub shape: [Option<u32>; 3],
    /// Whether all of them state `MaximallyReconvergesKHR`.
    pub reconverges_maximally: bool,
    /// Whether all of them state that or `SubgroupUniformControlFlowKHR`.
    pub reconverges_subgroups: bool,
}

impl Stages {
    pub const FRAGMENT: u8 = 1;
    /// Of Vulkan and OpenGL.
    pub const COMPUTE: u8 = 1 << 1;
    pub const KERNEL: u8 = 1 << 2;
    pub const RAY: u8 = 1 << 3;
    /// Those whose threads can read each other's outputs.
    pub const SHARED_OUTPUTS: u8 = 1 << 4;
    /// Mesh shaders, and the nodes of an execution graph.
    pub const LAUNCHED_BY_SHADER: u8 = 1 << 5;
    const OTHER: u8 = 1 << 6;
    /// For [`Self::are_only`]: compute, task and mesh shaders.
    pub const WITH_WORKGROUPS: u8 = Self::COMPUTE | Self::SHARED_OUTPUTS | Self::LAUNCHED_BY_SHADER;

    const ANY: Self = Self {
        kinds: u8::MAX,
        has_derivatives: true,
        shape: [None; 3],
        reconverges_maximally: false,
        reconverges_subgroups: false,
    };

    pub fn are_only(self, kinds: u8) -> bool {
        self.kinds & !kinds == 0
    }

    pub fn include(self, kinds: u8) -> bool {
        self.kinds & kinds != 0
    }

    fn add(&mut self, other: Self) {
        if self.kinds == 0 {
            *self = other;
        } else if other.kinds != 0 {
            self.kinds |= other.kinds;
            self.has_derivatives |= other.has_derivatives;
            self.reconverges_maximally &= other.reconverges_maximally;
            self.reconverges_subgroups &= other.reconverges_subgroups;
            for (own, other) in self.shape.iter_mut().zip(other.shape) {
                *own = own.filter(|_| *own == other);
            }
        }
    }

    fn kind_of(model: u32) -> u8 {
        use ExecutionModel::*;
        match ExecutionModel::from_u32(model) {
            Some(Fragment) => Self::FRAGMENT,
            Some(GLCompute) => Self::COMPUTE,
            Some(Kernel) => Self::KERNEL,
            Some(
                RayGenerationKHR | IntersectionKHR | AnyHitKHR | ClosestHitKHR | MissKHR
                | CallableKHR,
            ) => Self::RAY,
            Some(TessellationControl) => Self::SHARED_OUTPUTS | Self::OTHER,
            Some(TaskNV | TaskEXT) => Self::SHARED_OUTPUTS,
            Some(MeshNV | MeshEXT) => Self::SHARED_OUTPUTS | Self::LAUNCHED_BY_SHADER,
            Some(Vertex | TessellationEvaluation | Geometry) => Self::OTHER,
            None => u8::MAX,
        }
    }
}

impl Module {
    /// Supposes that a subgroup is 32 threads in a row of their workgroup, which gives the ids strides.
    /// No specification promises that, so the verdicts are then only estimates.
    pub fn suppose_threads_in_a_row(&mut self) {
        self.has_threads_in_a_row = true;
    }

    /// States that the module only stands for its source. Its threads then meet again where the
    /// source's language promises it, which can be earlier than in SPIR-V.
    pub fn follow_source_language(&mut self) {
        self.follows_source_language = true;
    }

    /// Whether something other than the module's calls and entry points may start `function`.
    pub(super) fn is_open(&self, function: &Function) -> bool {
        let def = self.defs[function.defs.start as usize];
        def.decorations
            .flags
            .has(Flags::LINKED | Flags::ESCAPES | Flags::CALLBACK)
    }

    pub(super) fn find_stages(&mut self, calls: &CallGraph) {
        let own = |(number, function)| match calls.leads_to_recursion(Func::new(number))
            || self.is_open(function)
        {
            true => Stages::ANY,
            false => Stages::default(),
        };
        let mut stages: Vec<_> = self.functions.iter().enumerate().map(own).collect();
        self.add_entry_points(&mut stages);
        calls.inherit_from_callers(&mut stages, Stages::add);
        for (function, stages) in self.functions.iter_mut().zip(stages) {
            let is_unreached = stages.kinds == 0;
            function.stages = if is_unreached { Stages::ANY } else { stages };
            self.shares_outputs |=
                function.entry_point.is_some() && stages.include(Stages::SHARED_OUTPUTS);
        }
    }

    fn add_entry_points(&self, stages: &mut [Stages]) {
        let size = |id| self.constant(id).and_then(|it| u32::try_from(it).ok());
        let mut modes = FxHashMap::<u32, Stages>::default();
        for raw in self.outside() {
            if raw.is(Op::ExecutionMode) || raw.is(Op::ExecutionModeId) {
                let stages = modes.entry(raw.word(1)).or_default();
                let sizes = [3, 4, 5].map(|position| raw.word(position));
                match ExecutionMode::from_u32(raw.word(2)) {
                    Some(ExecutionMode::LocalSize) => stages.shape = sizes.map(Some),
                    Some(ExecutionMode::LocalSizeId) => stages.shape = sizes.map(size),
                    Some(
                        ExecutionMode::DerivativeGroupQuadsKHR
                        | ExecutionMode::DerivativeGroupLinearKHR,
                    ) => stages.has_derivatives = true,
                    Some(ExecutionMode::MaximallyReconvergesKHR) => {
                        (stages.reconverges_maximally, stages.reconverges_subgroups) = (true, true)
                    }
                    Some(ExecutionMode::SubgroupUniformControlFlowKHR) => {
                        stages.reconverges_subgroups = true
                    }
                    _ => {}
                }
            }
        }
        // A constant with this decoration overrides every execution mode.
        let mut overriding = Stages::default();
        for def in self.defs.iter().filter(|def| def.kind == Kind::Constant) {
            if def.decorations.built_in == Some(BuiltIn::WorkgroupSize as u16) {
                let raw = self.raw(def.at);
                let lists = raw.is(Op::ConstantComposite) || raw.is(Op::SpecConstantComposite);
                overriding.add(Stages {
                    shape: [3, 4, 5].map(|it| size(raw.word(it)).filter(|_| lists)),
                    ..Stages::ANY
                });
            }
        }
        let has_nodes = self.has_capability(Capability::ShaderEnqueueAMDX);
        for raw in self.outside().filter(|raw| raw.is(Op::EntryPoint)) {
            let mut own = modes.get(&raw.word(2)).copied().unwrap_or_default();
            own.kinds = Stages::kind_of(raw.word(1));
            if has_nodes {
                own.kinds |= Stages::LAUNCHED_BY_SHADER;
            }
            own.has_derivatives |= own.include(Stages::FRAGMENT);
            if overriding.kinds != 0 {
                own.shape = overriding.shape;
            }
            own.shape = own.shape.map(|size| size.filter(|&size| size != 0));
            if let Some(def) = self.def(raw.word(2)) {
                stages[def.number as usize].add(own);
            }
        }
    }
}
