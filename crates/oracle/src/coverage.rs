//! Why the runs did not test a claim.

use wavelens_core::Scope;
use wavelens_llvm::Body;

use crate::execute::{Seen, Visit};
use crate::{Program, Subject};

/// Why no two threads were compared on a subject, from the nearest miss to the farthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reason {
    /// Threads came together, but the value was undefined or beyond the executor.
    Unknown,
    /// No two threads of the scope came together.
    Alone,
    /// Threads stopped on the way, at a branch on an unknown value.
    Stuck,
    /// Threads ran out of steps on the way.
    GivenUp,
    /// Threads came to the function, but took other ways.
    NotReached,
    /// No thread came to the function.
    NotCalled,
}

impl Reason {
    /// Words that can follow a number of claims.
    pub fn description(self) -> &'static str {
        match self {
            Self::Unknown => "on values that were undefined or beyond the executor",
            Self::Alone => "in blocks that no two threads of the scope ran together",
            Self::Stuck => "beyond a branch on an unknown value",
            Self::GivenUp => "beyond a loop or a recursion that ran out of steps",
            Self::NotReached => "in blocks to which no input led",
            Self::NotCalled => "in functions that no run called",
        }
    }
}

/// How far the runs came in one function.
#[derive(Clone, Debug)]
pub struct Coverage {
    /// For the subjects of each block.
    reasons: Vec<Reason>,
    /// The block that defines each value.
    homes: Vec<usize>,
    /// The operations that the executor lacks, in the blocks that were reached. Sorted.
    lacking: Vec<(usize, String)>,
}

impl Coverage {
    pub(crate) fn new(
        body: &Body,
        program: &Program,
        number: usize,
        seen: &[&Seen],
        scope: Scope,
    ) -> Self {
        let routine = &program.routines[number];
        let has = |block, visit| seen.iter().any(|seen| seen.has(number, block, visit));
        let reason = |block| match has(block, Visit::Reached) {
            true if seen.iter().any(|seen| seen.has_pair(number, block, scope)) => Reason::Unknown,
            true => Reason::Alone,
            false if has(0, Visit::Reached) => Reason::NotReached,
            false => Reason::NotCalled,
        };
        let mut reasons: Vec<_> = (0..routine.blocks.len()).map(reason).collect();
        for (visit, reason) in [
            (Visit::Stuck, Reason::Stuck),
            (Visit::GivenUp, Reason::GivenUp),
        ] {
            let mut open: Vec<_> = (0..reasons.len()).filter(|&b| has(b, visit)).collect();
            while let Some(block) = open.pop() {
                reasons[block] = reasons[block].min(reason);
                let successors = routine.graph[block].iter();
                open.extend(successors.filter(|&&next| reasons[next] > reason));
            }
        }
        let mut homes = vec![0; body.num_values()];
        for block in body.blocks() {
            for inst in body.instructions(block) {
                homes[inst.value().index()] = block.index();
            }
        }
        let lacking = routine
            .lacking
            .iter()
            .filter(|it| has(it.0, Visit::Reached));
        let mut lacking: Vec<_> = lacking.cloned().collect();
        lacking.sort();
        Self {
            reasons,
            homes,
            lacking,
        }
    }

    /// Adds what the runs from another entry showed of the same function.
    pub fn merge(&mut self, other: Self) {
        for (own, other) in self.reasons.iter_mut().zip(other.reasons) {
            *own = other.min(*own);
        }
        self.lacking.extend(other.lacking);
        self.lacking.sort();
        self.lacking.dedup();
    }

    /// Why `subject` was not tested, given that it was not.
    pub fn reason(&self, subject: Subject) -> Reason {
        let block = match subject {
            Subject::Value(value) | Subject::Bits(value) | Subject::Stride(value) => {
                self.homes[value]
            }
            Subject::Branch(block)
            | Subject::Block(block)
            | Subject::BlockInLaunch(block)
            | Subject::OnlyLanes(block)
            | Subject::AllLanes(block) => block,
        };
        (self.reasons.get(block).copied()).unwrap_or(Reason::NotCalled)
    }

    /// The names of the operations that threads met and that the executor lacks, with repeats.
    pub fn lacking(&self) -> impl Iterator<Item = &str> {
        self.lacking.iter().map(|(_, name)| &**name)
    }
}
