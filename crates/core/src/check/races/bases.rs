//! The variables and pointers that an address starts from.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::slice::{Id, Memory, Operation, Site, Slice};
use crate::{Operator, Regions, Source};

/// An address that is computed from more pointers than this may lead anywhere.
const MAX_POINTERS: usize = 256;
/// How many operations are compared to tell that two loads give one pointer.
const MAX_KEYED: usize = 32;

/// The same for all the definitions of one variable or pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Base {
    /// The variable or the argument that it is, or that it is read from.
    root: Id,
    /// A hash of the offsets by which it is read. `None` if a subscript picks it.
    path: Option<u64>,
}

impl Base {
    fn may_be(self, other: Self) -> bool {
        self.root == other.root && self.path.zip(other.path).is_none_or(|it| it.0 == it.1)
    }
}

pub(super) struct Bases {
    /// Each with its definition. `None` if they are not known.
    pub list: Option<Vec<(Id, Base)>>,
    /// Global memory, shared memory, both or neither.
    pub regions: Regions,
}

impl Bases {
    /// For each site.
    pub fn of_all(slice: &Slice<'_>) -> Vec<Self> {
        let stores_pointer = |site: &Site| {
            let stored = site
                .operation
                .stored
                .map(|it| slice.body.frames.of_inst(site.inst).source(it));
            matches!(
                stored.and_then(|it| slice.unit.points_to.known(it)),
                Some(Source::Pointer(_))
            )
        };
        let stores_pointers = slice.sites.iter().any(stores_pointer);
        slice
            .sites
            .iter()
            .map(|it| Self::new(slice, it, stores_pointers))
            .collect()
    }

    fn new(slice: &Slice<'_>, site: &Site, stores_pointers: bool) -> Self {
        let list = find(slice, site, stores_pointers);
        let of_base = |&(id, _): &(Id, Base)| match slice.definitions[id].regions {
            Some(regions @ (Regions::SHARED | Regions::CONSTANT)) => regions,
            _ => Regions::GLOBAL,
        };
        let found = list
            .as_ref()
            .map(|it| it.iter().map(of_base).fold(Regions::NONE, Regions::union));
        Self {
            regions: site
                .regions
                .or(found)
                .unwrap_or(Regions::GLOBAL.union(Regions::SHARED)),
            list,
        }
    }

    /// Different pointers of the host's are taken to lead to different buffers.
    pub fn may_meet(&self, other: &Self) -> bool {
        let mut lists = self.list.iter().zip(&other.list);
        self.regions.overlaps(other.regions)
            && lists.all(|(a, b)| a.iter().any(|a| b.iter().any(|b| a.1.may_be(b.1))))
    }
}

fn find(slice: &Slice<'_>, site: &Site, stores_pointers: bool) -> Option<Vec<(Id, Base)>> {
    let (mut pending, mut seen, mut bases) = (vec![site.address], FxHashSet::default(), Vec::new());
    let mut has_null = false;
    while let Some(id) = pending.pop() {
        if !seen.insert(id) {
            continue;
        }
        (seen.len() <= MAX_POINTERS).then_some(())?;
        let regions = slice.definitions[id].regions;
        match *slice.operation(id) {
            Operation::Move(base) | Operation::Address(base, ..) => pending.push(base),
            Operation::Phi(ref entries) => pending.extend(entries.iter().map(|it| it.0)),
            Operation::Arithmetic(Operator::Select, _, [_, a, b]) => pending.extend([a, b]),
            // An address in shared memory fits in 32 bits.
            Operation::Arithmetic(Operator::Resize { to: 32.., .. }, 32.., [wide, ..])
                if site.regions == Some(Regions::SHARED) =>
            {
                pending.push(wide)
            }
            Operation::Slot | Operation::Undefined => {}
            _ if regions == Some(Regions::NONE) => {}
            // No access goes through null. In shared memory, 0 is an address like any other.
            Operation::Constant(0) if site.regions == Some(Regions::GLOBAL) => has_null = true,
            Operation::Variable(_) | Operation::Argument | Operation::Load(_, Memory::Passed) => {
                bases.push((id, key(slice, id)))
            }
            Operation::Composition(ref parts) if parts.iter().all(|it| is_passed(slice, it.0)) => {
                bases.push((id, key(slice, id)))
            }
            // Unless the kernel stores pointers, one that lies in global memory has come from the host.
            Operation::Load(address, Memory::Writable)
                if !stores_pointers
                    && [id, address]
                        .iter()
                        .any(|&it| slice.definitions[it].regions == Some(Regions::GLOBAL)) =>
            {
                bases.push((id, key(slice, id)))
            }
            _ => return None,
        }
    }
    // An offset from nothing but null is an address of its own, as compilers write a cast from an integer.
    (!has_null || !bases.is_empty()).then_some(bases)
}

fn is_passed(slice: &Slice<'_>, id: Id) -> bool {
    matches!(
        slice.operation(slice.source(id)),
        Operation::Argument | Operation::Load(_, Memory::Passed)
    )
}

fn key(slice: &Slice<'_>, mut base: Id) -> Base {
    let mut is_picked = false;
    let (mut path, mut offset) = (Vec::new(), 0_i64);
    for _ in 0..MAX_KEYED {
        base = match *slice.operation(base) {
            Operation::Move(inner) => inner,
            Operation::Address(inner, own, ref subscripts) => {
                is_picked |= !subscripts.is_empty();
                offset = offset.wrapping_add(own);
                inner
            }
            Operation::Load(inner, _) => {
                path.push(std::mem::take(&mut offset));
                inner
            }
            Operation::Composition(ref parts) if parts.len() == 1 => {
                offset = offset.wrapping_add((parts[0].1.offset / 8).into());
                parts[0].0
            }
            _ => break,
        };
    }
    Base {
        root: base,
        path: (!is_picked).then(|| FxBuildHasher.hash_one((offset, path))),
    }
}
