//! What the checks find.

use super::RaceCheck;
use crate::body::Body;
use crate::{
    Block, Demand, Exited, Func, GroupShape, Guarantee, Inst, Place, Scope, Step, Topic, Value,
};

/// A kind of finding. Its [name](Self::name) never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Lint {
    /// A barrier that the threads of its scope may not reach together.
    DivergentBarrier,
    /// A barrier that is missed only by threads which have left the kernel.
    BarrierAfterReturn,
    /// An operation that names every lane, and that they may not reach together.
    DivergentWarpSync,
    /// Such an operation that is missed only by lanes which have left the kernel.
    WarpSyncAfterReturn,
    /// A derivative that the threads of a quad may not reach together.
    DivergentDerivative,
    /// A descriptor that is picked by a divergent index.
    NonUniformIndex,
    /// A program without a kernel or a shader. See [`Outcome::has_entry_point`].
    NoEntryPoint,
    /// Code that may hide a bug, and that was not looked at.
    UncheckedCode,
    /// An argument that must be the same in all the threads that pass it, and that may not be.
    NonUniformArgument,
    /// An operation that is right only if the workgroup has a shape that is not known to be its own.
    ShapeDependent,
    /// A mask that leaves out a lane which calls with it, or names one which does not come.
    WrongMask,
    /// A shuffle whose result is used though the lane that it reads is not there.
    MissingLane,
    /// A ballot of 64 lanes that is cut to 32 bits.
    TruncatedBallot,
    /// A call that WGSL's own uniformity analysis refuses. [`check`](super::check) never finds it.
    WgslUniformity,
    /// Two accesses of one workgroup that nothing orders. See [`Race`](super::Race).
    DataRace,
    /// An operation whose threads have parted before, and are not [promised](crate::Reconvergence) to meet again.
    UnpromisedReconvergence,
    /// A global access whose lanes lie far apart. This and the following are [advice](crate::advise).
    UncoalescedAccess,
    /// A shared access whose lanes need different words of one bank.
    BankConflict,
    /// A branch in a loop that splits most subgroups, and has real work on its arms.
    DivergentBranch,
    /// A loop whose trip count differs widely between lanes.
    DivergentLoop,
    /// A `NonUniform` mark on an index that is uniform.
    NeedlessNonUniform,
}

impl Lint {
    /// Every lint.
    pub const ALL: &[Self] = &[
        Self::DivergentBarrier,
        Self::BarrierAfterReturn,
        Self::DivergentWarpSync,
        Self::WarpSyncAfterReturn,
        Self::WrongMask,
        Self::MissingLane,
        Self::TruncatedBallot,
        Self::DataRace,
        Self::ShapeDependent,
        Self::DivergentDerivative,
        Self::UnpromisedReconvergence,
        Self::NonUniformIndex,
        Self::NonUniformArgument,
        Self::WgslUniformity,
        Self::NoEntryPoint,
        Self::UncheckedCode,
        Self::UncoalescedAccess,
        Self::BankConflict,
        Self::DivergentBranch,
        Self::DivergentLoop,
        Self::NeedlessNonUniform,
    ];

    /// Whether it is about speed, and comes from [`advise`](crate::advise::advise).
    pub fn is_advice(self) -> bool {
        (Self::UncoalescedAccess..=Self::NeedlessNonUniform).contains(&self)
    }

    /// Its name in flags, comments and reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::DivergentBarrier => "divergent-barrier",
            Self::BarrierAfterReturn => "barrier-after-return",
            Self::DivergentWarpSync => "divergent-warp-sync",
            Self::WarpSyncAfterReturn => "warp-sync-after-return",
            Self::DivergentDerivative => "divergent-derivative",
            Self::NonUniformIndex => "non-uniform-index",
            Self::NonUniformArgument => "non-uniform-argument",
            Self::ShapeDependent => "shape-dependent",
            Self::WrongMask => "wrong-mask",
            Self::DataRace => "data-race",
            Self::UnpromisedReconvergence => "unpromised-reconvergence",
            Self::MissingLane => "missing-lane",
            Self::TruncatedBallot => "truncated-ballot",
            Self::WgslUniformity => "wgsl-uniformity",
            Self::NoEntryPoint => "no-entry-point",
            Self::UncheckedCode => "unchecked-code",
            Self::UncoalescedAccess => "uncoalesced-access",
            Self::BankConflict => "bank-conflict",
            Self::DivergentBranch => "divergent-branch",
            Self::DivergentLoop => "divergent-loop",
            Self::NeedlessNonUniform => "needless-non-uniform",
        }
    }

    /// The lint that this one is the milder form of.
    pub fn graver(self) -> Option<Self> {
        match self {
            Self::BarrierAfterReturn => Some(Self::DivergentBarrier),
            Self::WarpSyncAfterReturn => Some(Self::DivergentWarpSync),
            _ => None,
        }
    }
}

/// An instruction of a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Point {
    /// The function that it lies in.
    pub function: Func,
    /// The instruction.
    pub inst: Inst,
}

/// An instruction, as one path of calls reaches it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The instruction.
    pub at: Point,
    /// The calls that lead there, outermost first. A long path lacks its middle.
    pub calls: Vec<Point>,
    /// Where it does.
    pub gap: Option<Gap>,
}

impl Location {
    /// How many calls are kept at each end.
    const KEPT_CALLS: usize = 32;

    /// That of `inst`, which lies in a unit with this `body`.
    pub(crate) fn new(body: &Body, inst: Inst) -> Self {
        Self::below(body, inst, 0)
    }

    /// The same without the outermost `skipped` calls.
    pub(super) fn below(body: &Body, inst: Inst, skipped: usize) -> Self {
        let point = |inst| Point {
            function: body.frames.of_inst(inst).function,
            inst: body.frames.of_inst(inst).client_inst(inst),
        };
        let inst = body.original(inst);
        let length = body.frames.depth(inst) - skipped;
        let early = length.min(Self::KEPT_CALLS);
        let late = (length - early).min(Self::KEPT_CALLS);
        let inner = body.frames.stack(inst).skip(1).take(late);
        let outer = body.frames.stack_from(inst, skipped + early);
        let mut calls = Vec::from_iter(inner.chain(outer.skip(1).take(early)).map(point));
        calls.reverse();
        let count = length - calls.len();
        Self {
            at: point(inst),
            calls,
            gap: (count > 0).then_some(Gap {
                position: Self::KEPT_CALLS - 1,
                count,
            }),
        }
    }
}

impl Step {
    /// The instruction that it points at, if any.
    pub fn point(&self) -> Option<Point> {
        let (function, inst) = (self.function, self.inst?);
        Some(Point { function, inst })
    }
}

/// A divergent branch that parts the threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Guard {
    /// The terminator, or an instruction that has a condition of its own.
    pub at: Point,
    /// The block that it lies in.
    pub block: Block,
    /// What is divergent: the block's branch, or that condition.
    pub topic: Topic,
    /// Whether one of its edges leaves a loop that it lies in.
    pub leaves_loop: bool,
    /// Whether it is a switch whose threads take one [case](crate::Needs::shared_cases), and need not meet there.
    pub shares_case: bool,
    pub(super) instance: usize,
}

/// A divergent branch or operand of a program.
pub(super) type Divergent = (Func, Topic);

/// Why a demand may not be met.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// Some threads go another way at a branch.
    Branch(Guard),
    /// Some threads return after a branch.
    #[non_exhaustive]
    Return {
        /// The branch.
        guard: Guard,
        /// The `return` statement, if the program has a jump for it.
        statement: Option<Place>,
        /// Whether nothing is left for them to do, in any caller.
        ends_thread: bool,
        /// Whether they first do some of the work that the others do after the operation.
        shares_work: bool,
    },
    /// Some threads are ended after a branch.
    #[non_exhaustive]
    Discard {
        /// The branch.
        guard: Guard,
        /// What ends them.
        discard: Point,
        /// The calls that lead to the branch and return to the survivors, outermost first.
        calls: Vec<Point>,
    },
    /// All the threads come, but they need not have met again since a branch.
    #[non_exhaustive]
    Apart {
        /// The branch.
        guard: Guard,
        /// The calls that lead to the branch and have returned, outermost first.
        calls: Vec<Point>,
        /// Where some of those are left out.
        gap: Option<Gap>,
        /// Whether it is reached by only a part of the [group](crate::Reconvergence::groups). Otherwise
        /// some threads jump past its merge block.
        is_nested: bool,
    },
    /// The address of [`Finding::start`] is taken, so any threads may call it.
    AddressTaken,
    /// This operand is divergent.
    Operand(Value),
    /// These lanes of one subgroup show it.
    Lanes(LaneFault),
}

/// What goes wrong among the lanes of one subgroup, for some inputs. A set has a bit for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LaneFault {
    /// Some lanes call with a mask that leaves them out.
    #[non_exhaustive]
    OutsideMask {
        /// Those lanes.
        lanes: u64,
        /// Their mask.
        mask: u64,
    },
    /// A mask names lanes that do not come, and that go on to other work.
    #[non_exhaustive]
    Absent {
        /// Those lanes.
        lanes: u64,
        /// The mask.
        mask: u64,
    },
    /// A shuffle reads a lane that does not run it.
    #[non_exhaustive]
    MissingSource {
        /// The lane that gets the result.
        reader: u32,
        /// The lane that it reads, unless that lies beyond the subgroup.
        source: Option<u32>,
        /// The first instruction at which the result has a lasting effect.
        user: Point,
    },
    /// The upper half of a ballot is dropped.
    #[non_exhaustive]
    Truncated {
        /// The lanes whose votes are lost.
        lanes: u64,
        /// The ballot.
        ballot: Point,
    },
}

/// What must hold of a workgroup's shape for a [`Lint::ShapeDependent`] to be no fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ShapeCondition {
    /// Its size along x is a multiple of the subgroup's.
    WholeRows,
    /// Its size along z is 1.
    OnePlane,
    /// Both.
    WholeRowsInOnePlane,
    /// Its sizes along y and z are 1.
    OneRow,
}

/// A guarantee of the host that would make the branch of a finding uniform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remedy {
    /// The function that has the value.
    pub function: Func,
    /// The integer that it is about.
    pub value: Value,
    /// What would have to hold.
    pub guarantee: Guarantee,
}

impl Reason {
    /// The branch that it rests on.
    pub fn guard(&self) -> Option<Guard> {
        match *self {
            Self::Branch(guard)
            | Self::Return { guard, .. }
            | Self::Discard { guard, .. }
            | Self::Apart { guard, .. } => Some(guard),
            Self::AddressTaken | Self::Operand(_) | Self::Lanes(_) => None,
        }
    }

    /// The instance that has its guard, or else `own`.
    pub(super) fn instance_or(&self, own: usize) -> usize {
        self.guard().map_or(own, |it| it.instance)
    }

    /// The divergent thing that it rests on, as the reason for the instruction `at`.
    pub(super) fn divergent(&self, at: Point) -> Option<Divergent> {
        match (self, self.guard()) {
            (_, Some(guard)) => Some((guard.at.function, guard.topic)),
            (&Self::Operand(value), _) => Some((at.function, Topic::Use(at.inst, value))),
            _ => None,
        }
    }
}

/// Calls that are left out of a long list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Gap {
    /// They follow the one that has this position in the list.
    pub position: usize,
    /// How many they are.
    pub count: usize,
}

/// A demand that the threads may not meet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub lint: Lint,
    /// What is demanded.
    pub demand: Demand,
    /// What the specification says of threads that have ended.
    pub exited: Exited,
    /// The threads of which it is demanded. For a cluster, the dispatch.
    pub scope: Scope,
    /// The instruction that demands it.
    pub at: Point,
    /// The function that the threads started in.
    pub start: Func,
    /// The calls that lead from there to the instruction, outermost first. A long path has only the
    /// [annotated](super::Context::is_annotated) ones, and those near its ends, near the faulty call
    /// and near the user's call of a built-in function.
    pub calls: Vec<Point>,
    /// Where calls are left out, in order.
    pub gaps: Vec<Gap>,
    /// How many of those calls come before the threads part. If there are more, the next one is
    /// the faulty call: only some threads make it.
    pub depth: usize,
    /// Whether the threads part because of an argument of the last call before they do.
    pub is_due_to_argument: bool,
    /// Whether the program has too many faulty paths to tell apart. Then this finding stands for
    /// all the others to its instruction, and its calls are only an example.
    pub is_merged: bool,
    /// Why they may not meet it.
    pub reason: Reason,
    /// The steps from a source of divergence to that reason's branch or operand, if it has one. A long
    /// chain lacks its middle, so that the [lengths](Step::length) of its steps jump.
    pub chain: Vec<Step>,
    /// The shape that its start is launched with, as far as that is known.
    pub shape: GroupShape,
    /// For a [`Lint::ShapeDependent`]: the shapes under which all of its start is right, and what it is under others.
    pub condition: Option<(ShapeCondition, Lint)>,
    /// See [`Remedy`].
    pub remedy: Option<Remedy>,
    /// The [`Operation::at`] that it is about.
    pub(super) operation: Point,
    /// The instance that has that branch or operand.
    pub(super) instance: usize,
}

impl Finding {
    /// The faulty call, or else the demanding instruction.
    pub fn faulty_point(&self) -> Point {
        self.calls.get(self.depth).copied().unwrap_or(self.at)
    }
}

/// What a check says of an [`Operation`], from the best answer to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Answer {
    /// Its threads reach it together.
    Proved,
    /// It is not known which threads it needs, reads or pairs up, or what its unseen callers pass. Or it is
    /// an unknown call that only some threads make.
    NotChecked,
    /// It has a [`Lint::ShapeDependent`].
    ShapeDependent,
    /// It has another [`Finding`].
    Faulty,
}

/// An instruction that needs something of other threads, with an answer for some path to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Operation {
    /// The instruction. For one in a built-in function, the user's call of that.
    pub at: Point,
    /// Its innermost place in the user's source.
    pub place: Option<Place>,
    /// The answer.
    pub answer: Answer,
}

/// The result of checking a program.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// One for each demanding instruction and each faulty call that leads to it, ordered by function
    /// and instruction. One that lies in a built-in function has one for each call of that by the
    /// user's code.
    pub findings: Vec<Finding>,
    /// All that were reached, once for each answer that some path gives.
    pub operations: Vec<Operation>,
    /// One for each kernel and each shape that it is launched with.
    pub races: Vec<RaceCheck>,
    /// The functions that were checked as ones that all threads enter together.
    pub starts: Vec<Func>,
    /// Whether the program has a kernel or a shader. If not, each function that no other calls is
    /// a start, and gets uniform arguments.
    pub has_entry_point: bool,
    /// Whether the [conventions](crate::Launches::follows_conventions) stood in for some start's shape.
    pub uses_conventions: bool,
}
