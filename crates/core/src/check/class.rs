//! The groups of demands that are judged alike.

use super::Lint;
use crate::{Demand, Exited, Scope, Terms};

/// Demands that ask the same of the same threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Family {
    Barrier(Scope),
    ClusterBarrier,
    WarpSync,
    Derivative,
    /// An operand must be uniform.
    Operand(Scope),
    Unknown,
}

/// Each has its own search through the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Class {
    pub family: Family,
    /// See [`Exited::Excused`].
    pub excuses_exits: bool,
}

impl Family {
    pub fn of(demand: Demand) -> Self {
        match demand {
            Demand::Barrier(scope) => Self::Barrier(scope),
            Demand::PartOfWorkgroup => Self::Barrier(Scope::Workgroup),
            Demand::ClusterBarrier => Self::ClusterBarrier,
            Demand::FullMask | Demand::Members(_) | Demand::PartialMask => Self::WarpSync,
            Demand::Derivative => Self::Derivative,
            // Vulkan needs `NonUniform` only on a resource that differs within a subgroup.
            Demand::UniformIndex(_) => Self::Operand(Scope::Subgroup),
            Demand::UniformArgument(_, scope) => Self::Operand(scope),
            Demand::Unknown => Self::Unknown,
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        use Family::*;
        let scoped = Scope::ALL.iter().flat_map(|&it| [Barrier(it), Operand(it)]);
        scoped.chain([ClusterBarrier, WarpSync, Derivative, Unknown])
    }

    /// The [bits](Class::bit) of its two classes.
    pub fn bits(self) -> u32 {
        3 << (2 * match self {
            Self::Barrier(scope) => scope as u32,
            Self::Operand(scope) => 4 + scope as u32,
            Self::ClusterBarrier => 8,
            Self::WarpSync => 9,
            Self::Derivative => 10,
            Self::Unknown => 11,
        })
    }

    /// Whether a thread may wait for others at such a demand.
    pub fn waits(self) -> bool {
        !matches!(self, Self::Derivative | Self::Operand(_))
    }
}

impl Class {
    pub fn of(demand: Demand, terms: &Terms) -> Self {
        Self {
            family: Family::of(demand),
            excuses_exits: terms.exited == Exited::Excused,
        }
    }

    /// Its place in a set of classes.
    pub fn bit(self) -> u32 {
        1 << (self.family.bits().trailing_zeros() + u32::from(self.excuses_exits))
    }

    /// A cluster is analysed as a dispatch that has no other.
    pub fn scope(self) -> Scope {
        match self.family {
            Family::Barrier(scope) | Family::Operand(scope) => scope,
            Family::ClusterBarrier => Scope::Dispatch,
            Family::WarpSync => Scope::Subgroup,
            Family::Derivative => Scope::Quad,
            Family::Unknown => Scope::Workgroup,
        }
    }

    pub fn is_about_operands(self) -> bool {
        matches!(self.family, Family::Operand(_))
    }
}

/// `have_left` says that all the missing threads have ended.
pub(super) fn lint(demand: Demand, have_left: bool) -> Lint {
    match (Family::of(demand), have_left) {
        (Family::Barrier(_) | Family::ClusterBarrier, false) => Lint::DivergentBarrier,
        (Family::Barrier(_) | Family::ClusterBarrier, true) => Lint::BarrierAfterReturn,
        (Family::WarpSync, false) => Lint::DivergentWarpSync,
        (Family::WarpSync, true) => Lint::WarpSyncAfterReturn,
        (Family::Derivative, _) => Lint::DivergentDerivative,
        (Family::Operand(_), _) => match demand {
            Demand::UniformIndex(_) => Lint::NonUniformIndex,
            _ => Lint::NonUniformArgument,
        },
        (Family::Unknown, _) => Lint::UncheckedCode,
    }
}
