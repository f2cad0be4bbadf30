//! Data races within a workgroup. `docs/internals/races.md` has the method and its argument.
//!
//! Each pair of accesses is first tried by [`proof`]. For the pairs that are left, [`witness`] runs a
//! workgroup on made-up inputs. Only what such a run shows is a [`Race`].

mod bases;
mod forwarding;
mod kernel;
mod proof;
mod witness;

use self::kernel::Kernel;
use super::Location;
use crate::ipa::{Analysis, Solver, UnitRef};
use crate::{Func, Program, Regions, Scope, Uniformity, Value, Workers};

/// What is known of the data races of one kernel. It has none if [`Self::is_proved`] says so.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RaceCheck {
    /// The kernel.
    pub start: Func,
    /// Whether it accesses shared memory.
    pub uses_shared_memory: bool,
    /// Those that a run has shown.
    pub races: Vec<Race>,
    /// What is neither proved right nor shown wrong.
    pub undecided: Vec<Undecided>,
    /// Where a proof assumes that a product with an unsigned parameter does not reach the top bit.
    pub assumes_small_strides: Regions,
}

impl RaceCheck {
    /// Whether no two threads of a workgroup race in these `regions`.
    pub fn is_proved(&self, regions: Regions) -> bool {
        let open = self.undecided.iter().map(|it| it.regions);
        !open
            .chain(self.races.iter().map(|it| it.cell.regions))
            .any(|it| it.overlaps(regions))
    }
}

/// Two accesses that may race, or one instruction that may access anything.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Undecided {
    /// A write, or that instruction.
    pub first: Location,
    /// The other access, which may be the same one in another thread.
    pub second: Option<Location>,
    /// Where they may meet.
    pub regions: Regions,
}

/// Two threads of one workgroup access the same bytes, one of them writes, and nothing orders them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Race {
    /// In the order of the program. A barrier belongs between them.
    pub accesses: [RacingAccess; 2],
    /// Where they meet.
    pub cell: Cell,
    /// The sizes of the workgroup. All its ids are 0.
    pub shape: [u32; 3],
    /// Whether some of those sizes are made up. The race is then there under every likely shape.
    pub is_shape_assumed: bool,
    /// The numbers that the host passes in this run, and that bear on the two accesses.
    pub arguments: Vec<Assignment>,
    /// Whether what the buffers hold bears on them too.
    pub depends_on_data: bool,
    /// Whether the threads lie in one subgroup.
    pub is_in_one_subgroup: bool,
    /// Whether both accesses lie in one execution of one instruction, so that no barrier can part them.
    pub is_at_once: bool,
    /// Whether they lie in different iterations of a loop around both.
    pub is_loop_carried: bool,
    /// A barrier between them that does not cover their memory.
    pub weak_barrier: Option<Location>,
    /// A barrier that the value which is read decides about, so that it can diverge.
    pub guarded_barrier: Option<Location>,
}

/// One side of a [`Race`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RacingAccess {
    /// The instruction.
    pub location: Location,
    /// The thread's place in its workgroup. For a copy or a matrix that threads access together, one of those.
    pub thread: [u32; 3],
    /// Whether it writes.
    pub is_write: bool,
    /// Whether it is a copy that may go on after its instruction.
    pub is_asynchronous: bool,
    /// The counters of the loops around it, outermost first.
    pub counters: Vec<Assignment>,
}

/// Some bytes of a variable, or behind a pointer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cell {
    /// Global or shared memory.
    pub regions: Regions,
    /// The id of the [variable](crate::Source::Variable).
    pub variable: Option<u32>,
    /// Or else the values that may give the pointer a name.
    pub pointer: Vec<(Func, Value)>,
    /// How many bytes from there.
    pub offset: i64,
}

/// An integer, with what it is in a witness.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assignment {
    /// The values that may give it a name.
    pub names: Vec<(Func, Value)>,
    /// Its bits, as a signed number of 32 bits if they fit.
    pub number: i64,
}

/// Checks those units of `analysis` that `is_wanted`.
pub(super) fn check_kernels<P: Program>(
    analysis: &Analysis<'_, P>,
    is_wanted: &(dyn Fn(Func) -> bool + Sync),
    workers: &impl Workers,
) -> Result<Vec<RaceCheck>, P::Error> {
    if !analysis.expansion.units.keys().any(|&it| is_wanted(it)) {
        return Ok(Vec::new());
    }
    let mut solver = Solver::new(&analysis.expansion, &[Scope::Workgroup, Scope::Subgroup]);
    let solved = solver.solve(analysis, workers, |_, unit, verdicts| {
        is_wanted(unit.id).then(|| check(unit, [&verdicts[0], &verdicts[1]]))
    });
    solved
        .into_iter()
        .flatten()
        .filter_map(Result::transpose)
        .collect()
}

fn check<'a>(unit: UnitRef<'a>, verdicts: [&'a Uniformity<'a>; 2]) -> RaceCheck {
    let kernel = Kernel::new(unit, verdicts);
    let proof::Attempt {
        mut open,
        assumes_small_strides,
    } = proof::attempt(&kernel);
    let races = witness::search(&kernel, &mut open);
    let location = |site: usize| Location::new(&kernel.body, kernel.sites[site].inst);
    let pairs = open.into_iter().map(|(write, other)| Undecided {
        first: location(write),
        second: Some(location(other)),
        regions: kernel.common_regions(write, other),
    });
    let unseen = kernel.unseen_code().map(|inst| Undecided {
        first: Location::new(&kernel.body, inst),
        second: None,
        regions: Regions::GLOBAL.union(Regions::SHARED),
    });
    RaceCheck {
        start: unit.id,
        uses_shared_memory: kernel.bases.iter().any(|it| it.regions == Regions::SHARED),
        races,
        assumes_small_strides,
        undecided: pairs.chain(unseen).collect(),
    }
}
