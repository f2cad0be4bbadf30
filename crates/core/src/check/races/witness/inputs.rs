//! What a run is given: a shape, the arguments, the data, and a place for each variable and buffer.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::{self, Size, sizes};
use super::needs::Needs;
use super::values::{Number, hash};
use crate::check::races::kernel::{Event, Kernel};
use crate::slice::{Id, Memory, Operation};
use crate::{Block, BuiltIn, GroupShape, LaneAction, Operator, Regions};

/// A larger workgroup is not run.
pub(super) const MAX_THREADS: u32 = 4096;
/// A larger constant is no size that a run could go through.
const MAX_HINT: i64 = 1 << 16;
/// The sizes to try along x and y, the likeliest first.
const ROWS: [[u32; 2]; 6] = [[256, 1], [128, 1], [64, 1], [32, 1], [512, 1], [1024, 1]];
const TILES: [[u32; 2]; 9] = [
    [16, 16],
    [32, 8],
    [32, 4],
    [8, 8],
    [32, 32],
    [32, 1],
    [4, 4],
    [1, 256],
    [256, 1],
];

/// How many bits an offset has in shared memory, whose pointers may have only 32, and in global memory.
const SHARED_BITS: u32 = 22;
const GLOBAL_BITS: u32 = 40;

/// The axes along which a workgroup is likely to have several threads. Those that work together in shared memory
/// are told apart by an address there, or by a branch on their place in the group.
fn axes_in_use(kernel: &Kernel<'_>) -> [bool; 3] {
    let shared = kernel
        .sites
        .iter()
        .zip(&kernel.bases)
        .filter(|it| it.1.regions == Regions::SHARED);
    let in_addresses = kernel.sources_of(shared.map(|it| it.0.address));
    let in_conditions = kernel.sources_of(kernel.blocks.iter().filter_map(|it| it.condition));
    let mut is_used = [false; 3];
    for (id, definition) in kernel.definitions.iter().enumerate() {
        match definition.operation {
            Operation::BuiltIn(BuiltIn::LocalId(axis)) => {
                is_used[axis] |= in_addresses[id] || in_conditions[id]
            }
            Operation::BuiltIn(BuiltIn::GlobalId(axis)) => is_used[axis] |= in_addresses[id],
            _ => {}
        }
    }
    match in_addresses.contains(&true) && is_used.contains(&true) {
        true => is_used,
        false => kernel.body.axes_read(),
    }
}

/// The shapes that `kernel` may be launched with, and whether they are made up.
pub(super) fn shapes(kernel: &Kernel<'_>) -> (Vec<[u32; 3]>, bool) {
    let (layout, is_read) = (&kernel.body.layout, axes_in_use(kernel));
    let shape = layout
        .arrangements
        .first()
        .map_or(layout.geometry.required, |it| it.shape);
    let GroupShape([x, y, z]) = shape;
    let has_planes = is_read[2] && x.is_some() && y.is_some();
    let likely = if y.map_or(is_read[1], |it| it > 1) && !has_planes {
        &TILES[..]
    } else {
        &ROWS[..]
    };
    let mut all: Vec<_> = likely
        .iter()
        .map(|it| match (x, y, z) {
            // Only the number of planes is left to make up a likely number of threads.
            (Some(x), Some(y), None) if has_planes => {
                [x, y, (it[0] / x.saturating_mul(y).max(1)).max(1)]
            }
            _ => [x.unwrap_or(it[0]), y.unwrap_or(it[1]), z.unwrap_or(1)],
        })
        .collect();
    all.iter_mut()
        .filter(|_| x.is_none() && !is_read[0])
        .for_each(|it| it[0] = 1);
    let most = if shape.sizes().is_some() {
        MAX_THREADS
    } else {
        MAX_THREADS.min(layout.max_threads())
    };
    let mut seen = FxHashSet::default();
    all.retain(|it| {
        seen.insert(*it)
            && (2..=most).contains(&it.iter().fold(1, |all: u32, &it| all.saturating_mul(it)))
    });
    (all, shape.sizes().is_none())
}

/// How the numbers that the host passes are made up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Inputs {
    /// Two tiles of 32.
    Small,
    /// For a kernel that is slow under those: few rows, each of 256.
    Brief,
    /// Two elements for each thread.
    Large,
    Odd,
    /// Each is another, and may be 0 or 1.
    Mixed(u8),
    /// Like `Small`, with each [bounded](Layout::bounds) argument so far above its least.
    Swept(u16),
}

impl Inputs {
    pub const ALL: [Self; 6] = [
        Self::Small,
        Self::Large,
        Self::Brief,
        Self::Odd,
        Self::Mixed(0),
        Self::Mixed(1),
    ];

    /// The argument with this `identity`, for so many `threads`. See [`Layout::hints`].
    pub fn argument(
        self,
        identity: u64,
        threads: usize,
        hints: &[u64],
        size: Option<Size>,
    ) -> Number {
        let bits = match self {
            Self::Small if size == Some(Size::Dividend) => 2 * 64,
            Self::Small if size == Some(Size::Volume) => 2 * 64 * 64,
            Self::Brief if size == Some(Size::Factor) => 8,
            Self::Brief => 256,
            Self::Mixed(_) if !hints.is_empty() => {
                hints[hash((identity, self)) as usize % hints.len()]
            }
            Self::Small | Self::Swept(_) => 64,
            Self::Large => 2 * threads as u64,
            Self::Odd => 3,
            Self::Mixed(_) => {
                [0, 1, 1, 2, 4, 8, 32, threads as u64][hash((identity, self)) as usize % 8]
            }
        };
        Number {
            bits,
            slope: identity,
        }
    }

    pub fn data(self, identity: u64) -> Number {
        let least = if matches!(self, Self::Small | Self::Large) {
            2
        } else {
            0
        };
        Number {
            bits: least + hash((identity, self)) % 4,
            slope: identity,
        }
    }

    pub fn truth(self, identity: u64) -> Number {
        Number {
            bits: hash((identity, self)) % 2,
            slope: identity,
        }
    }
}

/// What all the runs of a kernel share.
pub(super) struct Layout {
    /// The first definition of each base, and where that leads.
    pub bases: Vec<(Id, Regions)>,
    /// For each of those, whether the kernel writes there.
    pub is_written: Vec<bool>,
    /// The address of each definition that is a base.
    pub starts: FxHashMap<Id, u64>,
    pub needs: Needs,
    /// The definitions that are used as conditions.
    pub booleans: FxHashSet<Id>,
    /// For an argument, the constants that it is compared with, and those next to a bound.
    pub hints: FxHashMap<Id, Vec<u64>>,
    /// For an argument, the one number that the kernel assumes it to be.
    pub fixed: FxHashMap<Id, u64>,
    /// The arguments that decide how long a run is.
    pub sizes: FxHashMap<Id, Size>,
    /// See [`bounds`]. Empty if the shape is made up, since the host may match it with those.
    pub bounds: FxHashMap<Id, (u64, u64)>,
    pub is_shape_assumed: bool,
    /// See [`Kernel::live_outs`].
    pub live_outs: FxHashSet<Id>,
}

impl Layout {
    pub fn new(
        kernel: &Kernel<'_>,
        open: &BTreeSet<(usize, usize)>,
        is_shape_assumed: bool,
    ) -> Self {
        let (mut bases, mut starts, mut numbers) =
            (Vec::new(), FxHashMap::default(), FxHashMap::default());
        for (&(id, key), regions) in kernel
            .bases
            .iter()
            .flat_map(|it| it.list.iter().flatten().map(|base| (base, it.regions)))
        {
            let is_shared = regions == Regions::SHARED
                || kernel.definitions[id].regions == Some(Regions::SHARED);
            let number = *numbers.entry(key).or_insert_with(|| {
                bases.push((
                    id,
                    if is_shared {
                        Regions::SHARED
                    } else {
                        Regions::GLOBAL
                    },
                ));
                bases.len() as u64
            });
            starts.insert(
                id,
                number << if is_shared { SHARED_BITS } else { GLOBAL_BITS },
            );
        }
        let mut is_written = vec![false; bases.len()];
        let written = kernel
            .bases
            .iter()
            .zip(&kernel.sites)
            .filter(|it| it.1.operation.is_write);
        written
            .flat_map(|it| it.0.list.iter().flatten())
            .for_each(|it| is_written[numbers[&it.1] as usize - 1] = true);
        let branches = (0..)
            .zip(&kernel.blocks)
            .filter(|it| it.1.condition.is_some() && kernel.body.two_targets(it.0).is_some());
        let mut pending: Vec<_> = branches.filter_map(|it| it.1.condition).collect();
        for definition in &kernel.definitions {
            match definition.operation {
                Operation::Arithmetic(Operator::Select, _, [condition, ..]) => {
                    pending.push(condition)
                }
                Operation::Arithmetic(_, 1, operands) => pending.extend(operands),
                Operation::Lanes(it, [data, ..])
                    if matches!(
                        it.action,
                        LaneAction::Ballot | LaneAction::Any | LaneAction::All
                    ) =>
                {
                    pending.push(data)
                }
                _ => {}
            }
        }
        let (mut hints, mut fixed) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
        for (argument, bits, operator) in
            (0..kernel.definitions.len()).filter_map(|it| test_of(kernel, it))
        {
            let steps: &[i64] = if matches!(operator, Operator::Less { .. }) {
                &[-1, 0, 1]
            } else {
                &[0]
            };
            hints
                .entry(argument)
                .or_default()
                .extend(steps.iter().filter_map(|&it| bits.checked_add_signed(it)));
        }
        for (inst, event) in &kernel.events {
            if let Event::Assume(condition) = *event
                && let Some((argument, bits, Operator::Equal { negated: false })) =
                    test_of(kernel, condition)
                && kernel.body.flow.post_dominators().post_dominates(
                    Block(kernel.body.block_of(*inst)),
                    Block(kernel.body.flow.cfg.entry()),
                )
            {
                fixed.insert(argument, bits);
            }
        }
        let mut booleans = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if booleans.insert(id)
                && matches!(kernel.operation(id), Operation::Move(_) | Operation::Phi(_))
            {
                pending.extend(kernel.operation(id).operands());
            }
        }
        Self {
            bases,
            is_written,
            needs: Needs::new(kernel, open, is_shape_assumed),
            starts,
            sizes: sizes(kernel),
            booleans,
            hints,
            fixed,
            bounds: if is_shape_assumed {
                FxHashMap::default()
            } else {
                bounds::of_arguments(kernel)
            },
            is_shape_assumed,
            live_outs: kernel.live_outs(),
        }
    }

    /// The place among the bases of the one that `address` lies nearest to, and its offset from there.
    pub fn locate(&self, address: u64) -> Option<(usize, i64)> {
        let (bits, regions) = match address >> (GLOBAL_BITS - 1) {
            0 => (SHARED_BITS, Regions::SHARED),
            _ => (GLOBAL_BITS, Regions::GLOBAL),
        };
        let number = address.checked_add(1 << (bits - 1))? >> bits;
        let place = (number as usize)
            .checked_sub(1)
            .filter(|&it| self.bases.get(it).is_some_and(|it| it.1 == regions))?;
        Some((place, address.wrapping_sub(number << bits) as i64))
    }
}

/// If `id` compares an argument with a small constant, those two and the operator.
fn test_of(kernel: &Kernel<'_>, id: Id) -> Option<(Id, u64, Operator)> {
    let Operation::Arithmetic(
        operator @ (Operator::Equal { .. } | Operator::Less { .. }),
        _,
        [a, b, _],
    ) = *kernel.operation(kernel.source(id))
    else {
        return None;
    };
    let (a, b) = (kernel.source(a), kernel.source(b));
    [(a, b), (b, a)]
        .into_iter()
        .find_map(|(argument, constant)| {
            match (kernel.operation(argument), kernel.operation(constant)) {
                (
                    Operation::Argument | Operation::Load(_, Memory::Passed),
                    &Operation::Constant(bits @ 0..=MAX_HINT),
                ) => Some((argument, bits as u64, operator)),
                _ => None,
            }
        })
}
