//! How the threads that run a body are arranged, and what follows from that for their ids.
//!
//! Threads are numbered along x, then y, then z, and a subgroup or a quad is an aligned run of them.

use crate::{BuiltIn, Geometry, GroupShape, IdBits, Launches, Scope};

/// No device launches larger groups.
const MAX_THREADS: u32 = 1 << 16;

/// The subgroups of a larger group are not gone through one by one.
const MAX_LISTED_THREADS: u32 = 4096;

/// A set of axes.
pub(crate) type Axes = [bool; 3];

/// What holds of the workgroups of one launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Arrangement {
    pub shape: GroupShape,
    /// Whether a group at the edge of the grid may be smaller.
    pub may_be_partial: bool,
    /// Whether each row is a whole number of subgroups.
    pub has_whole_rows: bool,
    /// Whether the group as a whole is.
    pub has_whole_subgroups: bool,
}

/// All that is claimed here holds of every arrangement. The default knows nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ThreadLayout {
    /// Empty if nothing is known of the shape.
    pub arrangements: Vec<Arrangement>,
    pub geometry: Geometry,
    /// Whether a global id starts at a multiple of the size of a whole group.
    pub has_no_offsets: bool,
}

impl ThreadLayout {
    /// `is_read` has the axes along which the code reads an id or a size.
    pub fn new(geometry: Geometry, launches: &Launches, is_read: Axes) -> Self {
        let is_conventional = launches.follows_conventions;
        let arrange = |&stated: &GroupShape| {
            let size = |axis: usize| {
                let unread = (is_conventional && !is_read[axis] && axis > 0).then_some(1);
                geometry.required.0[axis].or(stated.0[axis]).or(unread)
            };
            let shape = GroupShape([0, 1, 2].map(size));
            // A shape that is stated in full is that of every group.
            let may_be_partial = geometry.may_be_partial && stated.sizes().is_none();
            Arrangement::new(shape, (geometry.lanes, may_be_partial), launches)
        };
        let unknown = [GroupShape::default()];
        let shapes = if launches.shapes.is_empty() {
            &unknown[..]
        } else {
            &launches.shapes
        };
        let mut arrangements: Vec<_> = shapes.iter().map(arrange).collect();
        arrangements.dedup();
        if !is_conventional && arrangements.iter().any(|it| it.shape == unknown[0]) {
            arrangements.clear();
        }
        Self {
            arrangements,
            geometry,
            has_no_offsets: launches.has_no_offsets,
        }
    }

    /// What holds of either.
    pub fn join(mut self, other: &Self) -> Self {
        let is_lost = self.arrangements.is_empty() || other.arrangements.is_empty();
        if is_lost || self.geometry.lanes != other.geometry.lanes {
            return Self::default();
        }
        for arrangement in &other.arrangements {
            if !self.arrangements.contains(arrangement) {
                self.arrangements.push(*arrangement);
            }
        }
        let bounds = self.geometry.max_threads.zip(other.geometry.max_threads);
        self.geometry.max_threads = bounds.map(|(a, b)| a.max(b));
        self.has_no_offsets &= other.has_no_offsets;
        self
    }

    fn all(&self, holds: impl Fn(&Arrangement) -> bool) -> bool {
        !self.arrangements.is_empty() && self.arrangements.iter().all(holds)
    }

    pub fn max_threads(&self) -> u32 {
        self.geometry
            .max_threads
            .unwrap_or(MAX_THREADS)
            .clamp(1, MAX_THREADS)
    }

    /// The size of every group along `axis`, if they all have one.
    pub fn size(&self, axis: usize) -> Option<u32> {
        let size = self.arrangements.first()?.shape.0[axis]?;
        let has_it =
            |it: &Arrangement| it.shape.0[axis] == Some(size) && (size == 1 || !it.may_be_partial);
        self.all(has_it).then_some(size)
    }

    /// The most threads that a group has along `axis`, or in all.
    pub fn bound(&self, axis: Option<usize>) -> u32 {
        let of = |it: &Arrangement| match axis {
            Some(axis) => it.shape.0[axis],
            None => it.threads(),
        };
        let bounds = self
            .arrangements
            .iter()
            .map(|it| of(it).unwrap_or(self.max_threads()));
        bounds.max().unwrap_or(self.max_threads())
    }

    /// Whether a workgroup has no more than one subgroup.
    pub fn has_one_subgroup(&self) -> bool {
        self.geometry.lanes.is_some_and(|it| self.bound(None) <= it)
    }

    pub fn has_whole_groups(&self) -> bool {
        self.all(|it| !it.may_be_partial)
    }

    pub fn has_whole_subgroups(&self) -> bool {
        self.all(|it| it.has_whole_subgroups)
    }

    /// Whether the lane is the low bits of the id along x, and the other ids are uniform in a subgroup.
    pub fn has_lanes_along_x(&self) -> bool {
        self.geometry.lanes.is_some() && self.all(|it| it.has_whole_rows || it.is_one_row())
    }

    /// A number that the size of every group along `axis` is a multiple of.
    pub fn size_divisor(&self, axis: usize) -> u32 {
        let of = |it: &Arrangement| match it.shape.0[axis] {
            Some(size) if !it.may_be_partial => size,
            _ if axis == 0 && it.has_whole_rows => self.geometry.lanes.unwrap_or(1),
            _ => 1,
        };
        self.arrangements
            .iter()
            .map(of)
            .reduce(gcd::binary_u32)
            .unwrap_or(1)
    }

    /// How many threads with consecutive numbers make up a quad or a subgroup.
    pub fn run_length(&self, scope: Scope) -> Option<u32> {
        match scope {
            Scope::Quad => self.geometry.lanes.map(|_| 4),
            Scope::Subgroup => self.geometry.lanes,
            _ => None,
        }
    }

    /// What is known of `built_in` among the threads of `scope`. Its other bits are the same in all
    /// those threads at all times.
    pub fn bits(&self, built_in: BuiltIn, scope: Scope) -> Option<IdBits> {
        let numbered = |count: u32| {
            let varying = self.run_length(scope).unwrap_or(count.next_power_of_two()) - 1;
            IdBits::new(varying.into(), (count - 1).into())
        };
        let is_known = !self.arrangements.is_empty();
        match built_in {
            BuiltIn::Lane => self.geometry.lanes.map(numbered),
            BuiltIn::LocalIndex if is_known => Some(numbered(self.bound(None))),
            BuiltIn::LocalId(axis) if is_known => {
                let each = self
                    .arrangements
                    .iter()
                    .map(|it| self.varying(it, axis, scope));
                let varying = each.fold(0, |all, bits| all | bits);
                Some(IdBits::new(
                    varying.into(),
                    (self.bound(Some(axis)) - 1).into(),
                ))
            }
            BuiltIn::GlobalId(axis) if scope < Scope::Dispatch => {
                let local = self.bits(BuiltIn::LocalId(axis), scope)?;
                // A sum carries nothing out of the varying bits if the group starts above them.
                let run = (local.varying + 1).next_power_of_two();
                let is_aligned =
                    self.has_no_offsets && u64::from(self.size_divisor(axis)) % run == 0;
                (run == 1 || is_aligned).then(|| IdBits::new(run - 1, u64::MAX))
            }
            BuiltIn::GroupSize(axis) if self.has_whole_groups() => {
                let mut bits = IdBits::new(0, self.bound(Some(axis)).into());
                bits.zeros = (1 << self.size_divisor(axis).trailing_zeros()) - 1;
                Some(bits)
            }
            _ => None,
        }
    }

    /// The bits of the id along `axis` that can differ within `scope`.
    fn varying(&self, arrangement: &Arrangement, axis: usize, scope: Scope) -> u32 {
        let sizes = arrangement.shape.0;
        let all = varying_between(0, sizes[axis].unwrap_or(self.max_threads()) - 1);
        let Some(run) = self.run_length(scope) else {
            return all;
        };
        if arrangement.has_whole_rows || arrangement.is_one_row() {
            return if axis == 0 { all & (run - 1) } else { 0 };
        }
        // The threads of a group with fewer rows or planes are the first ones of a larger group.
        let most = |below: u32| (self.max_threads() / below).max(1);
        let sizes = match sizes {
            // A shorter row moves the start of every row after it.
            _ if arrangement.may_be_partial => return all,
            [Some(x), Some(y), z] => [x, y, z.unwrap_or_else(|| most(x.saturating_mul(y)))],
            [Some(x), None, Some(1)] => [x, most(x), 1],
            _ => return all,
        };
        varying_in_runs(sizes, axis, run).unwrap_or(all)
    }
}

impl Arrangement {
    fn new(
        shape: GroupShape,
        (lanes, may_be_partial): (Option<u32>, bool),
        launches: &Launches,
    ) -> Self {
        let mut this = Self {
            shape: GroupShape(
                shape
                    .0
                    .map(|it| it.filter(|it| (1..=MAX_THREADS).contains(it))),
            ),
            may_be_partial,
            has_whole_rows: false,
            has_whole_subgroups: false,
        };
        if let Some(lanes) = lanes {
            // `is_supposed` speaks of what is not known, as the size of a partial group is not.
            let is_whole = |count: Option<u32>, is_supposed: bool| {
                count.is_none_or(|it| it.is_multiple_of(lanes))
                    && (is_supposed || count.is_some() && !may_be_partial)
            };
            let is_conventional = launches.follows_conventions;
            this.has_whole_rows = is_whole(
                this.shape.0[0],
                launches.has_whole_rows || is_conventional && this.is_one_row(),
            );
            this.has_whole_subgroups =
                this.has_whole_rows || is_whole(this.threads(), is_conventional);
        }
        this
    }

    pub fn is_one_row(&self) -> bool {
        self.shape.0[1..] == [Some(1); 2]
    }

    pub fn threads(&self) -> Option<u32> {
        let [x, y, z] = self.shape.sizes()?;
        x.checked_mul(y)?
            .checked_mul(z)
            .filter(|&it| it <= MAX_THREADS)
    }
}

/// The bits of the id along `axis` that differ within some aligned run of threads.
fn varying_in_runs(sizes @ [x, y, z]: [u32; 3], axis: usize, run: u32) -> Option<u32> {
    let threads = x
        .checked_mul(y)?
        .checked_mul(z)
        .filter(|&it| it <= MAX_LISTED_THREADS)?;
    let (size, stride) = (sizes[axis], sizes[..axis].iter().product::<u32>());
    let varying_in = |first: u32| {
        let last = (first + run).min(threads) - 1;
        let (first, last) = (first / stride, last / stride);
        let (low, high) = (first % size, last % size);
        match last / size - first / size {
            0 => varying_between(low, high),
            // It holds the end of one row and the start of the next, which has the id 0.
            1 => varying_between(0, high) | varying_between(low, size - 1) | low,
            _ => varying_between(0, size - 1),
        }
    };
    let starts = (0..threads).step_by(run as usize);
    Some(starts.fold(0, |bits, first| bits | varying_in(first)))
}

/// The bits that are not the same in all the numbers from `low` to `high`.
fn varying_between(low: u32, high: u32) -> u32 {
    u32::MAX
        .checked_shr((low ^ high).leading_zeros())
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(shape: GroupShape, lanes: u32) -> ThreadLayout {
        let geometry = Geometry {
            lanes: Some(lanes),
            required: shape,
            max_threads: Some(1024),
            ..Geometry::default()
        };
        ThreadLayout::new(geometry, &Launches::default(), [true; 3])
    }

    #[test]
    fn the_varying_bits_are_those_that_differ_and_no_fewer_if_a_size_is_unknown() {
        let sizes = (1..=200).flat_map(|x| [[x, 1, 1], [x, 2, 1], [x, 5, 1], [x, 2, 2], [2, x, 2]]);
        for (size @ [x, y, z], lanes) in sizes.flat_map(|size| [(size, 32), (size, 64)]) {
            let ids: Vec<_> = (0..x * y * z)
                .map(|n| [n % x, n / x % y, n / x / y])
                .collect();
            let runs = [
                (Scope::Quad, 4),
                (Scope::Subgroup, lanes),
                (Scope::Workgroup, 1024),
            ];
            for ((scope, run), axis) in runs.into_iter().flat_map(|it| [(it, 0), (it, 1), (it, 2)])
            {
                let runs = ids.chunks(run as usize);
                let differences = runs.flat_map(|run| run.iter().map(|id| id[axis] ^ run[0][axis]));
                let varying = u64::from(differences.fold(0, |all, bits| all | bits));
                let found = |shape| {
                    layout(shape, lanes)
                        .bits(BuiltIn::LocalId(axis), scope)
                        .unwrap()
                };
                let expected = IdBits::new(varying, (size[axis] - 1).into());
                assert_eq!(found(size.into()), expected, "{size:?} {scope:?}");
                for unknown in 0..3 {
                    let mut shape = GroupShape::from(size);
                    shape.0[unknown] = None;
                    assert_eq!(
                        varying & !found(shape).varying,
                        0,
                        "{shape} for {size:?} {scope:?}"
                    );
                }
            }
        }
    }
}
