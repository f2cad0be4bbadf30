//! One thread's accesses to memory.

use super::arithmetic::truncate;
use super::memory::{Bytes, Memory};
use super::{Machine, Store};
use crate::mix;

/// A longer copy or fill makes all memory unknown.
const MAX_LENGTH: u64 = 4096;

impl Machine<'_> {
    pub(super) fn load(&self, thread: usize, at: u64, width: u32, volatile: bool) -> Option<u64> {
        let roster = &self.run.roster;
        let bits = if volatile && !Memory::is_private(at) {
            // The world outside rewrites such memory between any two loads, and two subgroups do
            // not load at the same moment.
            let subgroup = roster.subgroup_number(thread) as u64;
            mix(mix(self.launch.seed, self.ticks + (subgroup << 48)), at)
        } else {
            let count = width.div_ceil(8).into();
            (self.memory.read(roster.viewer(thread), at, count)).value(count)?
        };
        Some(truncate(bits, width))
    }

    pub(super) fn store(&mut self, thread: usize, at: Option<u64>, width: u32, value: Option<u64>) {
        self.write(thread, at, width.div_ceil(8).into(), Bytes::new(value));
    }

    pub(super) fn copy(&mut self, thread: usize, [target, source, length]: [Option<u64>; 3]) {
        let viewer = self.run.roster.viewer(thread);
        self.write_range(thread, target, length, |memory, offset, count| {
            let read = |source: u64| memory.read(viewer, source.wrapping_add(offset), count);
            source.map_or_else(Bytes::default, read)
        });
    }

    pub(super) fn fill(&mut self, thread: usize, [target, byte, length]: [Option<u64>; 3]) {
        let bytes = Bytes::new(byte.map(|byte| u64::from_le_bytes([byte as u8; 8])));
        self.write_range(thread, target, length, |_, _, _| bytes);
    }

    /// Asks for all the contents before it writes any, since they may come from the target.
    fn write_range(
        &mut self,
        thread: usize,
        target: Option<u64>,
        length: Option<u64>,
        contents: impl Fn(&Memory, u64, u64) -> Bytes,
    ) {
        let (Some(target), Some(length @ ..=MAX_LENGTH)) = (target, length) else {
            return self.write(thread, None, 1, Bytes::default());
        };
        let piece = |offset| {
            let count = 8.min(length - offset);
            (offset, count, contents(&self.memory, offset, count))
        };
        let pieces: Vec<_> = (0..length).step_by(8).map(piece).collect();
        for (offset, count, bytes) in pieces {
            self.write(thread, Some(target.wrapping_add(offset)), count, bytes);
        }
    }

    fn write(&mut self, thread: usize, address: Option<u64>, count: u64, bytes: Bytes) {
        if !address.is_some_and(Memory::is_private) {
            if self.helpers >> thread & 1 == 1 {
                return;
            }
            self.run.stores.push(Store {
                thread,
                address,
                value: bytes.value(count),
            });
        }
        let viewer = self.run.roster.viewer(thread);
        match address {
            Some(address) => self.memory.write(viewer, address, count, bytes),
            None => self.memory.clobber(),
        }
    }
}
