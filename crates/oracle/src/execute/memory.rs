//! Byte-addressed memory, with regions that each thread and each workgroup has to itself.
//!
//! Objects in those regions lie within 32 bits of the region's start, so that a short pointer can
//! name them.

use rustc_hash::FxHashMap;

use super::Launch;
use crate::mix;
use crate::program::{Content, Format, Global};

/// Where pointer arguments point. What was never written there follows from the seed.
pub(crate) const BUFFERS: u64 = 1 << 32;
/// Where globals lie.
pub(crate) const GLOBALS: u64 = 1 << 60;
/// Per-thread memory.
pub(crate) const PRIVATE: u64 = 2 << 60;
/// Per-workgroup memory.
pub(crate) const LOCAL: u64 = 3 << 60;
/// The first routine's address. The others follow.
pub(crate) const ROUTINES: u64 = 4 << 60;
/// What the runtime tells a kernel about its launch. Nothing writes there.
pub(crate) const RUNTIME: u64 = 5 << 60;
/// In private and local memory, arguments point below this offset, at arbitrary data. Stack slots
/// and variables lie above it.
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
    /// The bytes that are not known because they are undefined, and for which bits were drawn.
    pub drawn: u64,
}

impl Bytes {
    pub fn new(bits: Option<u64>) -> Self {
        bits.map_or_else(Self::default, |bits| Self {
            bits,
            known: !0,
            drawn: 0,
        })
    }

    pub fn undefined(bits: u64) -> Self {
        Self {
            bits,
            known: 0,
            drawn: !0,
        }
    }

    /// The first `count` bytes, if all are known.
    pub fn value(self, count: u64) -> Option<u64> {
        (!self.known & low_bytes(count) == 0).then_some(self.bits & low_bytes(count))
    }

    /// The same, if all are known or drawn.
    pub fn drawn_value(self, count: u64) -> Option<u64> {
        let known = self.known | self.drawn;
        Self { known, ..self }.value(count)
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        self.zip(self, |bits, _| change(bits))
    }

    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            bits: combine(self.bits, other.bits),
            known: combine(self.known, other.known),
            drawn: combine(self.drawn, other.drawn),
        }
    }
}

fn low_bytes(count: u64) -> u64 {
    u64::MAX >> (64 - 8 * count)
}

pub(super) struct Memory<'p> {
    launch: Launch,
    globals: &'p [Global],
    /// By owner and address, in words of eight bytes.
    written: FxHashMap<(usize, u64), Bytes>,
    /// The arbitrary data that is settled, by owner and address, in cells of four bytes.
    settled: FxHashMap<(usize, u64), u32>,
    slot_sizes: Vec<u64>,
    /// Whether something unknown may have overwritten the first contents.
    pub is_clobbered: bool,
}

pub(super) fn is_private(address: u64) -> bool {
    address >> 32 == PRIVATE >> 32
}

pub(super) fn routine_at(address: u64) -> Option<usize> {
    usize::try_from(address.checked_sub(ROUTINES)?).ok()
}

/// Who has the memory at `address` to itself, counting from 1. 0 stands for nobody.
pub(super) fn owner(viewer: Viewer, address: u64) -> usize {
    match address >> 32 << 32 {
        PRIVATE => viewer.thread + 1,
        LOCAL => viewer.workgroup + 1,
        _ => 0,
    }
}

fn key(viewer: Viewer, address: u64) -> (usize, u64) {
    (owner(viewer, address), address / 8)
}

/// The cells of four bytes that `count` bytes at `address` touch.
pub(super) fn cells(address: u64, count: u64) -> impl Iterator<Item = u64> {
    address / 4..=address.saturating_add(count - 1) / 4
}

impl<'p> Memory<'p> {
    pub fn new(launch: Launch, globals: &'p [Global]) -> Self {
        Self {
            launch,
            globals,
            written: FxHashMap::default(),
            settled: FxHashMap::default(),
            slot_sizes: Vec::new(),
            is_clobbered: false,
        }
    }

    /// Gives the first contents of the four bytes at `address`, which all threads share.
    pub fn preset(&mut self, address: u64, bits: u32) {
        self.settled.insert((0, address / 4), bits);
    }

    pub fn allocate(&mut self, size: u64) -> Option<u64> {
        let offset = VARIABLES + self.slot_sizes.len() as u64 * SMALL_SPACING;
        (size <= SMALL_SPACING / 2 && offset < 1 << 32).then(|| {
            self.slot_sizes.push(size);
            PRIVATE + offset
        })
    }

    /// Ends the slot that starts at `address`. Every later access lies beyond it.
    pub fn release(&mut self, address: u64) {
        self.slot_sizes[((address - PRIVATE - VARIABLES) / SMALL_SPACING) as usize] = 0;
    }

    /// Whether `address` lies in a slot that has ended.
    pub fn has_ended(&self, address: u64) -> bool {
        let offset = address.checked_sub(PRIVATE + VARIABLES);
        offset.and_then(|it| self.slot_sizes.get((it / SMALL_SPACING) as usize)) == Some(&0)
    }

    /// How many bytes are left in the slot around `address`. `None` outside the stack.
    fn room(&self, address: u64) -> Option<u64> {
        let offset = address.checked_sub(PRIVATE + VARIABLES)?;
        let size = self.slot_sizes.get((offset / SMALL_SPACING) as usize);
        is_private(address).then(|| size.unwrap_or(&0).saturating_sub(offset % SMALL_SPACING))
    }

    /// Makes the slot that starts at `address` undefined.
    pub fn forget(&mut self, viewer: Viewer, address: u64) {
        for offset in (0..self.room(address).unwrap_or(0)).step_by(8) {
            self.written.remove(&key(viewer, address + offset));
        }
    }

    /// Reads from 1 to 8 bytes. Arbitrary data that nobody has read yet may be made to suit
    /// `content`.
    pub fn read(&mut self, viewer: Viewer, address: u64, count: u64, content: Content) -> Bytes {
        let room = self.room(address);
        if room == Some(0) {
            return Bytes::default();
        }
        if (self.launch.is_guided || self.launch.overtakes) && room.is_none() {
            let owner = owner(viewer, address);
            for cell in cells(address, count) {
                if !self.settled.contains_key(&(owner, cell)) {
                    let bits = self.arbitrary(owner, cell, content);
                    self.settled.insert((owner, cell), bits);
                }
            }
        }
        let shift = address % 8 * 8;
        let low = self.word(key(viewer, address)).map(|bits| bits >> shift);
        if address % 8 + count <= 8 {
            return low;
        }
        let high = self.word(key(viewer, address.wrapping_add(8)));
        low.zip(high, |low, high| low | high << (64 - shift))
    }

    fn word(&self, key: (usize, u64)) -> Bytes {
        let written = self.written.get(&key).copied();
        written.unwrap_or_else(|| self.first_contents(key))
    }

    fn first_contents(&self, (owner, word): (usize, u64)) -> Bytes {
        let address = word * 8;
        let global = (address.checked_sub(GLOBALS))
            .and_then(|offset| self.globals.get(usize::try_from(offset / SPACING).ok()?));
        let is_constant = address >> 60 == RUNTIME >> 60 || global.is_some_and(|g| g.is_constant);
        if self.is_clobbered && !is_constant {
            return Bytes::default();
        }
        if let Some(image) = global.and_then(|global| global.image.as_ref()) {
            let bytes = image.iter().skip((address % SPACING) as usize).take(8);
            return bytes.rev().fold(Bytes::default(), |later, byte| {
                let byte = Bytes::new(byte.map(u64::from));
                later.zip(byte, |later, byte| later << 8 | byte & 0xff)
            });
        }
        if owner > 0 && address % (1 << 32) >= VARIABLES {
            return match self.launch.draws_undefs && self.room(address) > Some(0) {
                true => Bytes::undefined(mix(self.launch.seed ^ owner as u64, word)),
                false => Bytes::default(),
            };
        }
        let [low, high] = [2 * word, 2 * word + 1].map(|cell| {
            let settled = self.settled.get(&(owner, cell)).copied();
            u64::from(settled.unwrap_or_else(|| self.arbitrary(owner, cell, Content::Integer)))
        });
        Bytes::new(Some(low | high << 32))
    }

    /// Integers are small half of the time, so that loop bounds and indices are often sensible.
    fn arbitrary(&self, owner: usize, cell: u64, content: Content) -> u32 {
        let seed = self.launch.seed;
        let noise = |place| mix(seed.wrapping_add(owner as u64), place);
        let bits = match content {
            Content::Lock if self.launch.overtakes => 0,
            Content::Float(format @ Format::Double) => {
                format.draw(noise(cell / 2)) >> (cell % 2 * 32)
            }
            Content::Float(format @ Format::Single) => format.draw(noise(cell)),
            Content::Float(half) => half.draw(noise(cell)) | half.draw(noise(!cell)) << 16,
            _ if seed & 1 == 0 => noise(cell) % 8,
            _ => noise(cell),
        };
        bits as u32
    }

    /// Writes from 1 to 8 bytes. A write beyond a slot could do anything.
    pub fn write(&mut self, viewer: Viewer, address: u64, count: u64, bytes: Bytes) {
        if self.room(address).is_some_and(|room| room < count) {
            return self.clobber();
        }
        let shift = address % 8 * 8;
        let mut merge = |address, place: &dyn Fn(u64) -> u64| {
            let (key, mask) = (key(viewer, address), place(low_bytes(count)));
            let merged = (self.word(key)).zip(bytes, |old, new| old & !mask | place(new) & mask);
            self.written.insert(key, merged);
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
