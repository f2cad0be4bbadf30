//! The slots that have not escaped, divided into cells.

use std::ops::Range;

use super::{Input, MAX_PARTS};
use crate::body::{Op, ends};
use crate::memory::PointsTo;
use crate::memory::points_to::Location;
use crate::support::Lists;
use crate::{Access, Inst, Source};

impl Location {
    /// Whether a write here leaves nothing of `bits`.
    pub(super) fn covers(self, bits: &Range<u32>) -> bool {
        !self.is_dynamic && self.offset <= bits.start && bits.end <= self.offset + self.size
    }

    fn may_touch(self, bits: &Range<u32>) -> bool {
        let stride = i64::from(self.stride);
        stride == 0 || {
            let distance = (i64::from(bits.start) - i64::from(self.offset)).rem_euclid(stride);
            distance < i64::from(self.size) || distance + bits.len() as i64 > stride
        }
    }
}

/// An instruction that reads or writes a slot.
pub(super) struct Use {
    pub inst: Inst,
    pub block: u32,
    pub access: Access,
    pub read: Option<Location>,
    pub written: Option<Location>,
}

pub(super) struct Slots<'a> {
    points_to: &'a PointsTo,
    /// In the order of the walk.
    pub uses: Vec<Use>,
    /// For each slot, where its cells start, and its size. A cell is named by its place in the pool.
    bounds: Lists,
}

impl<'a> Slots<'a> {
    pub fn new(input: &Input<'a>) -> Self {
        let (body, points_to) = (input.body, input.points_to);
        let mut this = Self {
            points_to,
            uses: Vec::new(),
            bounds: Lists::EMPTY,
        };
        if !points_to.has_slots() {
            return this;
        }
        for inst in input.order.iter().flat_map(|&block| body.insts(block)) {
            let access = match *body.op(inst) {
                Op::Access(Access::Marker) => this.as_fill(input, inst),
                Op::Access(access) => Some(access),
                _ => None,
            };
            let Some(access) = access else { continue };
            let (read, written, size) = ends(access);
            let locate = |it| points_to.locate(points_to.address(it)?, size);
            let (read, written) = (read.and_then(locate), written.and_then(locate));
            if read.is_some() || written.is_some() {
                this.uses.push(Use {
                    inst,
                    block: body.block_of(inst),
                    access,
                    read,
                    written,
                });
            }
        }
        this.divide(input);
        this
    }

    /// A marker on a whole slot writes undefined contents. While the slot is dead, its memory may
    /// serve another, so a `freeze` cannot count on what it held before.
    fn as_fill(&self, input: &Input<'_>, marker: Inst) -> Option<Access> {
        input.body.operands(marker).iter().find_map(|&address| {
            let at = self.points_to.address(address)?;
            let slot = self.points_to.slots.get(at.slots as usize)?;
            ((at.offset, at.stride) == (0, 0)).then_some(Access::Fill {
                address,
                pattern: Source::Undefined,
                size: Some(slot.size),
            })
        })
    }

    /// Cuts each slot wherever a scalar or a fixed access starts or ends.
    fn divide(&mut self, input: &Input<'_>) {
        let (points_to, uses) = (self.points_to, self.uses.iter());
        let accessed = uses.flat_map(|it| [it.read, it.written]);
        let places: Vec<Location> = accessed.flatten().collect();
        let pairs = places.iter().zip(0..).flat_map(|(place, number)| {
            (points_to.slots_in(place.slots).iter()).map(move |&slot| (slot, number))
        });
        let by_slot = Lists::group(points_to.slots.len() as u32, pairs);
        let (mut bounds, mut components) = (Vec::new(), Vec::new());
        for (slot, index) in points_to.slots.iter().zip(0..) {
            let places = || by_slot[index].iter().map(|&place| places[place as usize]);
            components.clone_from(&slot.scalars);
            if let Some(inst) = slot.inst
                && !input.body.components(inst, MAX_PARTS, &mut components)
            {
                components.clear();
            }
            let fixed = places().filter(|place| place.stride == 0);
            components.extend(fixed.map(|place| place.offset..place.offset + place.size));
            bounds.clear();
            bounds.extend([0, slot.size]);
            bounds.extend(components.iter().flat_map(|bits| [bits.start, bits.end]));
            bounds.sort_unstable();
            bounds.dedup();
            // Many cells and many wide accesses would cost their product.
            let work: usize = places().map(|place| span(&bounds, place).len()).sum();
            if work > 2 * MAX_PARTS * places().len() {
                bounds = vec![0, slot.size];
            }
            self.bounds.push(bounds.iter().copied());
        }
    }

    /// Cells are numbered from 0 up to this. Some numbers go unused.
    pub fn num_cells(&self) -> u32 {
        self.bounds.pool().count()
    }

    /// Each cell, with its slot.
    pub fn all_cells(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..self.bounds.num_keys()).flat_map(|slot| {
            let range = self.bounds.range(slot);
            (range.start..range.end - 1).map(move |cell| (cell, slot))
        })
    }

    /// The bits of its slot that `cell` holds.
    pub fn bits(&self, cell: u32) -> Range<u32> {
        self.bounds.pool()[cell]..self.bounds.pool()[cell + 1]
    }

    /// The cells that an access to `place` may touch.
    pub fn cells(&self, place: Location) -> impl Iterator<Item = u32> {
        let slots = self.points_to.slots_in(place.slots).iter();
        let cells = slots.flat_map(move |&slot| {
            let first = self.bounds.range(slot).start;
            span(&self.bounds[slot], place).map(move |cell| first + cell as u32)
        });
        cells.filter(move |&cell| place.may_touch(&self.bits(cell)))
    }
}

/// The run of cells between `bounds` outside which `place` touches none.
fn span(bounds: &[u32], place: Location) -> Range<usize> {
    match place.size {
        0 => 0..0,
        _ if place.stride != 0 => 0..bounds.len() - 1,
        size => {
            let first = bounds.partition_point(|&bound| bound <= place.offset) - 1;
            first..bounds.partition_point(|&bound| bound < place.offset + size)
        }
    }
}
