//! What full precision knows beyond LLVM's rules: scopes, cross-lane operations and built-ins.

mod builtins;
mod intrinsics;
mod lanes;
mod signatures;

use wavelens_core::{Rule, Scope};

pub(crate) use builtins::{Names, look_up as look_up_builtin};
pub(crate) use intrinsics::look_up as look_up_intrinsic;
pub use lanes::{CallSite, Lanes};

use crate::{Arch, CallingConvention, Dimension, Subtarget, Target};

/// How the result of an intrinsic or a built-in comes about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// A function of its operands, which is the same at any time for all threads of the scope.
    Pure(Scope),
    /// Converged threads of the scope that give it the same operands get the same result.
    Follows(Scope),
    /// The threads of the scope get one result, whatever their operands.
    Shared(Scope),
    /// Likewise, and if all have the same operands, that result depends on nothing else.
    Picked(Scope),
    /// Starts a copy for the whole workgroup, whose threads all get its event. It waits for none.
    GroupCopy,
    /// A thread's id along this axis, or else along the one that its first argument names.
    Id(Option<Dimension>),
    /// Reads through its pointer operands, like a load.
    Load,
    /// Reads global memory through a descriptor. Its last argument holds flags such as "volatile".
    BufferLoad,
    /// Reads an image or a surface that the kernel may write.
    ImageLoad,
    /// Like [`Self::ChangesLanes`], and a source, though LLVM 22 has it follow its operands.
    Source,
    /// An atomic operation on memory.
    Atomic,
    /// Waits for no other thread, though it may write memory. Nothing is known of its result.
    NoWait,
    /// May wait for some other subgroups, whatever becomes of its result.
    Waits,
    /// Waits for the whole workgroup, and has no result that differs within the launch.
    Barrier,
    /// Waits for all the threads of the launch, and has no result.
    DispatchBarrier,
    /// The second half of a barrier. Right after the first half it is a [`Self::Barrier`]. Otherwise
    /// a thread may do anything in between, and it is a [`Self::PartialBarrier`].
    BarrierWait,
    /// Waits for its whole subgroup, and for some others.
    PartialBarrier,
    /// Waits for the lanes that its first argument names, and has no result.
    MaskedBarrier,
    /// Passes data between lanes.
    Exchange(Lanes),
    /// Turns lanes on or off, or lets inactive ones compute.
    ChangesLanes,
}

/// The scopes within which a value is uniform.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reach {
    always: Option<Scope>,
    follows: Option<Scope>,
}

impl Reach {
    /// A source of divergence in every scope.
    pub const NONE: Self = Self {
        always: None,
        follows: None,
    };

    /// Uniform within `scope` and narrower ones, if its operands are.
    pub const fn follows(scope: Scope) -> Self {
        Self {
            always: None,
            follows: Some(scope),
        }
    }

    /// The same, but also uniform within `scope` whatever the operands are.
    #[must_use]
    pub fn and_always(self, scope: Scope) -> Self {
        Self {
            always: self.always.max(Some(scope)),
            ..self
        }
    }

    /// The same, but following its operands only up to `limit`, or not at all.
    #[must_use]
    pub fn at_most(self, limit: Option<Scope>) -> Self {
        Self {
            follows: self.follows.min(limit),
            ..self
        }
    }

    /// The widest scope within which it is uniform if its operands are.
    pub fn widest(self) -> Option<Scope> {
        self.always.max(self.follows)
    }

    /// The rule within `scope`.
    #[inline]
    pub fn rule(self, scope: Scope) -> Rule {
        match Some(scope) {
            scope if scope <= self.always => Rule::AlwaysUniform,
            scope if scope <= self.follows => Rule::Operands,
            _ => Rule::NeverUniform,
        }
    }
}

impl Effect {
    /// What holds for any call. The effects that depend on a call's operands promise nothing here.
    pub fn reach(self) -> Reach {
        match self {
            Self::Pure(scope) | Self::Follows(scope) => Reach::follows(scope),
            Self::Shared(scope) => Reach::NONE.and_always(scope),
            Self::GroupCopy => Reach::NONE.and_always(Scope::Workgroup),
            Self::Picked(scope) => Reach::follows(Scope::Dispatch).and_always(scope),
            Self::Barrier | Self::DispatchBarrier | Self::ImageLoad => {
                Reach::follows(Scope::Dispatch)
            }
            _ => Reach::NONE,
        }
    }

    /// Whether its result can come from a lane that is not converged with the reader, though LLVM 22
    /// has it follow its operands.
    pub fn reads_inactive_lanes(self) -> bool {
        matches!(self, Self::Source | Self::Exchange(Lanes::SwapHalves))
    }

    /// The scope whose threads all wait for each other at a call. `constant` gives the argument at a
    /// position, if that is a constant.
    pub fn barrier(self, constant: impl Fn(usize) -> Option<u128>) -> Option<Scope> {
        match self {
            Self::Barrier | Self::Shared(Scope::Workgroup) | Self::Picked(Scope::Workgroup) => {
                Some(Scope::Workgroup)
            }
            Self::DispatchBarrier => Some(Scope::Dispatch),
            Self::PartialBarrier | Self::BarrierWait => Some(Scope::Subgroup),
            Self::MaskedBarrier if constant(0) == Some(u32::MAX.into()) => Some(Scope::Subgroup),
            _ => None,
        }
    }
}

impl Target {
    /// What is known of the intrinsic or built-in called `name`. Ask only about functions that the
    /// module does not define: a definition may be anything.
    pub fn effect(&self, name: &str) -> Option<Effect> {
        match name.strip_prefix("llvm.") {
            Some(name) => intrinsics::look_up(self.arch(), name),
            None => builtins::look_up(name),
        }
    }
}

impl Subtarget {
    /// For a load from `address_space`. `is_plain` means neither atomic nor volatile.
    ///
    /// Subgroups load at different times. They agree only because no store can come between their
    /// plain loads without a data race. From sm_70 on, the same goes for the lanes of a warp.
    pub fn load_reach(self, address_space: u32, is_plain: bool) -> Reach {
        if self.load_rule(address_space) == Rule::NeverUniform
            || (!is_plain && self.may_have_independent_lanes())
        {
            return Reach::NONE;
        }
        Reach::follows(match (self.arch(), address_space) {
            _ if !is_plain => Scope::Subgroup,
            // Each workgroup has its own local (shared) memory.
            (_, 3) => Scope::Workgroup,
            // Global memory, and AMDGPU's buffers.
            (_, 1) | (Arch::Amdgcn, 7..=9) => Scope::Dispatch,
            _ if self.is_constant_memory(address_space) => Scope::Dispatch,
            _ => Scope::Subgroup,
        })
    }

    /// Whether each thread has its own stack pointer, which a dynamic `alloca` moves. A wave of
    /// AMDGPU has one, and moves it by the most that any lane asks for.
    pub fn has_stack_pointer_per_thread(self) -> bool {
        self.arch() == Arch::Nvptx
    }

    /// Whether nothing is stored to `address_space` while a kernel runs.
    pub fn is_constant_memory(self, address_space: u32) -> bool {
        matches!(
            (self.arch(), address_space),
            (Arch::Amdgcn, 4 | 6) | (Arch::Nvptx, 4 | 101)
        )
    }

    /// For a thread's local or global id along `dimension`.
    pub fn id_reach(self, dimension: Dimension) -> Reach {
        match self.required_group_size() {
            Some(size) if size[dimension as usize] == 1 => Reach::follows(Scope::Workgroup),
            _ if self.workitem_id_rule(dimension) == Rule::Operands => {
                Reach::follows(Scope::Subgroup)
            }
            _ => Reach::NONE,
        }
    }

    /// For the arguments of a function, beyond what [`Self::argument_rule`] says of a subgroup.
    ///
    /// A scalar register can hold another value in each wave, so only kernels promise more.
    pub fn argument_reach(self, convention: CallingConvention) -> Reach {
        match self.is_kernel(convention) {
            true => Reach::follows(Scope::Dispatch),
            false => Reach::NONE,
        }
    }

    /// Whether the host starts a function of this convention, with one set of arguments.
    pub fn is_kernel(self, convention: CallingConvention) -> bool {
        match self.arch() {
            Arch::Nvptx => convention == CallingConvention::PtxKernel,
            _ => convention == CallingConvention::AmdKernel,
        }
    }
}
