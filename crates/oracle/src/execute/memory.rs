//! Byte-addressed memory: shared by all threads, but for a region that each has to itself.

use rustc_hash::FxHashMap;

use crate::mix;

/// Where pointer arguments point. What was never written there follows from the seed.
pub(crate) const BUFFERS: u64 = 1 << 32;
/// Where globals lie. Their initializers are not read, so they start unknown.
pub(crate) const GLOBALS: u64 = 1 << 60;
/// Per-thread memory, which also starts unknown.
pub(crate) const PRIVATE: u64 = 2 << 60;
/// The distance between two objects.
pub(crate) const SPACING: u64 = 1 << 24;

pub(super) struct Memory {
    seed: u64,
    written: FxHashMap<(Option<usize>, u64), Option<u8>>,
    /// Whether something unknown may have overwritten the first contents.
    is_clobbered: bool,
}

impl Memory {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            written: FxHashMap::default(),
            is_clobbered: false,
        }
    }

    pub fn is_private(address: u64) -> bool {
        address >> 60 == PRIVATE >> 60
    }

    fn key(thread: usize, address: u64) -> (Option<usize>, u64) {
        (Self::is_private(address).then_some(thread), address)
    }

    pub fn load(&self, thread: usize, address: u64, width: u32) -> Option<u64> {
        (0..u64::from(width.div_ceil(8))).try_fold(0, |bits, offset| {
            let address = address.wrapping_add(offset);
            let byte = match self.written.get(&Self::key(thread, address)) {
                Some(&byte) => byte?,
                None => self.first_contents(address)?,
            };
            Some(bits | u64::from(byte) << (8 * offset))
        })
    }

    /// Small words half of the time, so that loop bounds and indices are often sensible.
    fn first_contents(&self, address: u64) -> Option<u8> {
        if self.is_clobbered || matches!(address >> 60, 1 | 2) {
            return None;
        }
        let noise = mix(self.seed, address / 4);
        let word = if self.seed & 1 == 0 { noise % 8 } else { noise };
        Some((word >> (address % 4 * 8)) as u8)
    }

    pub fn store(&mut self, thread: usize, address: u64, width: u32, bits: Option<u64>) {
        for offset in 0..u64::from(width.div_ceil(8)) {
            let byte = bits.map(|bits| (bits >> (8 * offset)) as u8);
            (self.written).insert(Self::key(thread, address.wrapping_add(offset)), byte);
        }
    }

    pub fn clobber(&mut self) {
        self.written = FxHashMap::default();
        self.is_clobbered = true;
    }
}
