//! Byte-addressed memory, with regions that each thread and each workgroup has to itself.
//!
//! Objects in those regions lie within 32 bits of the region's start, so that a short pointer can
//! name them.

use rustc_hash::FxHashMap;

use crate::mix;

/// Where pointer arguments point. What was never written there follows from the seed.
pub(crate) const BUFFERS: u64 = 1 << 32;
/// Where globals lie. Their initializers are not read, so they start unknown.
pub(crate) const GLOBALS: u64 = 1 << 60;
/// Per-thread memory.
pub(crate) const PRIVATE: u64 = 2 << 60;
/// Per-workgroup memory.
pub(crate) const LOCAL: u64 = 3 << 60;
/// The first routine's address. The others follow.
pub(crate) const ROUTINES: u64 = 4 << 60;
/// In private and local memory, arguments point below this offset, at arbitrary data. Stack slots
/// and variables lie above it, and start unknown.
pub(crate) const VARIABLES: u64 = 1 << 28;
/// The distance between two objects.
pub(crate) const SPACING: u64 = 1 << 24;
/// The same in private and local memory.
pub(crate) const SMALL_SPACING: u64 = 1 << 18;

/// Whose private and local memory an access means.
#[derive(Clone, Copy)]
pub(super) struct Viewer {
    pub thread: usize,
    pub workgroup: usize,
}

/// Up to eight bytes. Each mask has all the bits of the bytes that it means.
#[derive(Clone, Copy, Default)]
pub(super) struct Bytes {
    pub bits: u64,
    pub known: u64,
}

impl Bytes {
    pub fn new(bits: Option<u64>) -> Self {
        bits.map_or_else(Self::default, |bits| Self { bits, known: !0 })
    }

    /// The first `count` bytes, if all are known.
    pub fn value(self, count: u64) -> Option<u64> {
        (!self.known & low_bytes(count) == 0).then_some(self.bits & low_bytes(count))
    }
}

fn low_bytes(count: u64) -> u64 {
    u64::MAX >> (64 - 8 * count)
}

pub(super) struct Memory {
    seed: u64,
    /// By owner and address, in words of eight bytes.
    written: FxHashMap<(usize, u64), Bytes>,
    slot_sizes: Vec<u64>,
    /// Whether something unknown may have overwritten the first contents.
    is_clobbered: bool,
}

impl Memory {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            written: FxHashMap::default(),
            slot_sizes: Vec::new(),
            is_clobbered: false,
        }
    }

    pub fn is_private(address: u64) -> bool {
        address >> 32 == PRIVATE >> 32
    }

    pub fn routine_at(address: u64) -> Option<usize> {
        usize::try_from(address.checked_sub(ROUTINES)?).ok()
    }

    /// The owner, counting from 1, and the word.
    fn key(viewer: Viewer, address: u64) -> (usize, u64) {
        let owner = match address >> 32 << 32 {
            PRIVATE => viewer.thread + 1,
            LOCAL => viewer.workgroup + 1,
            _ => 0,
        };
        (owner, address / 8)
    }

    pub fn allocate(&mut self, size: u64) -> Option<u64> {
        let offset = VARIABLES + self.slot_sizes.len() as u64 * SMALL_SPACING;
        (size <= SMALL_SPACING / 2 && offset < 1 << 32).then(|| {
            self.slot_sizes.push(size);
            PRIVATE + offset
        })
    }

    /// How many bytes are left in the slot around `address`. `None` outside the stack.
    fn room(&self, address: u64) -> Option<u64> {
        let offset = address.checked_sub(PRIVATE + VARIABLES)?;
        let size = self.slot_sizes.get((offset / SMALL_SPACING) as usize);
        Self::is_private(address).then(|| size.unwrap_or(&0).saturating_sub(offset % SMALL_SPACING))
    }

    /// Makes the slot that starts at `address` unknown.
    pub fn forget(&mut self, viewer: Viewer, address: u64) {
        for offset in (0..self.room(address).unwrap_or(0)).step_by(8) {
            self.written.remove(&Self::key(viewer, address + offset));
        }
    }

    /// Reads from 1 to 8 bytes.
    pub fn read(&self, viewer: Viewer, address: u64, count: u64) -> Bytes {
        let shift = address % 8 * 8;
        let low = self.word(Self::key(viewer, address));
        let mut bytes = Bytes {
            bits: low.bits >> shift,
            known: low.known >> shift,
        };
        if address % 8 + count > 8 {
            let high = self.word(Self::key(viewer, address.wrapping_add(8)));
            bytes.bits |= high.bits << (64 - shift);
            bytes.known |= high.known << (64 - shift);
        }
        bytes
    }

    fn word(&self, key: (usize, u64)) -> Bytes {
        let written = self.written.get(&key).copied();
        written.unwrap_or_else(|| Bytes::new(self.first_contents(key)))
    }

    /// Small numbers half of the time, so that loop bounds and indices are often sensible.
    fn first_contents(&self, (owner, word): (usize, u64)) -> Option<u64> {
        let is_variable = match owner {
            0 => (word * 8) >> 60 == GLOBALS >> 60,
            _ => word * 8 % (1 << 32) >= VARIABLES,
        };
        let half = |index| {
            let noise = mix(self.seed.wrapping_add(owner as u64), 2 * word + index);
            noise % if self.seed & 1 == 0 { 8 } else { 1 << 32 }
        };
        (!self.is_clobbered && !is_variable).then(|| half(0) | half(1) << 32)
    }

    /// Writes from 1 to 8 bytes. A write beyond a slot could do anything.
    pub fn write(&mut self, viewer: Viewer, address: u64, count: u64, bytes: Bytes) {
        if self.room(address).is_some_and(|room| room < count) {
            return self.clobber();
        }
        let shift = address % 8 * 8;
        let mut merge = |address, place: &dyn Fn(u64) -> u64| {
            let (key, mask) = (Self::key(viewer, address), place(low_bytes(count)));
            let old = self.word(key);
            let new = Bytes {
                bits: old.bits & !mask | place(bytes.bits) & mask,
                known: old.known & !mask | place(bytes.known) & mask,
            };
            self.written.insert(key, new);
        };
        merge(address, &|bits| bits << shift);
        if address % 8 + count > 8 {
            merge(address.wrapping_add(8), &|bits| bits >> (64 - shift));
        }
    }

    pub fn clobber(&mut self) {
        self.written = FxHashMap::default();
        self.is_clobbered = true;
    }
}
