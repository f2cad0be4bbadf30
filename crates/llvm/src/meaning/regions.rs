//! The memories besides the stack that a flat pointer can lead to.

use wavelens_targets::Subtarget;

use super::memory::address_space;
use crate::read::Cursor;
use crate::types::Type;

const GLOBAL_SPACE: u32 = 1;
const SHARED_SPACE: u32 = 3;
const CONSTANT_SPACE: u32 = 4;

/// A set of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Regions(u8);

impl Regions {
    pub const NONE: Self = Self(0);
    pub const CONSTANT: Self = Self(1);
    pub const GLOBAL: Self = Self(2);
    pub const SHARED: Self = Self(4);
    /// The part of constant memory that holds what the host passed to a kernel.
    pub const ARGUMENTS: Self = Self(8);

    pub fn of(address_space: u32, subtarget: Subtarget) -> Option<Self> {
        match address_space {
            GLOBAL_SPACE => Some(Self::GLOBAL),
            SHARED_SPACE => Some(Self::SHARED),
            // NVPTX's parameters are constant too, but a device function's can hold any pointer.
            101 => None,
            _ => (subtarget.is_constant_memory(address_space)).then_some(Self::CONSTANT),
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The address space whose loads promise least, so that its rules hold for all of the set.
    pub fn address_space(self) -> Option<u32> {
        let spaces = [
            (Self::SHARED, SHARED_SPACE),
            (Self::GLOBAL, GLOBAL_SPACE),
            (Self::CONSTANT, CONSTANT_SPACE),
            (Self::ARGUMENTS, CONSTANT_SPACE),
        ];
        let mut own = spaces.into_iter().filter(|(it, _)| self.0 & it.0 != 0);
        Some(own.next()?.1)
    }
}

/// Where a constant flat pointer leads: nowhere, or to where it was cast from.
pub(super) fn of_constant(text: &[u8], subtarget: Subtarget) -> Option<Regions> {
    if matches!(text, b"null" | b"zeroinitializer") {
        return Some(Regions::NONE);
    }
    let mut cursor = Cursor::new(text, 0);
    loop {
        let operation = cursor.word();
        if !matches!(operation, b"addrspacecast" | b"bitcast" | b"getelementptr") {
            return None;
        }
        while !cursor.eat(b'(') {
            cursor.token().ok()?;
        }
        let ty = Type::new(&text[cursor.ty().ok()?.range()]);
        match operation {
            b"addrspacecast" => return Regions::of(address_space(ty)?, subtarget),
            b"getelementptr" => drop(cursor.eat(b',').then(|| cursor.ty())?.ok()?),
            _ => {}
        }
    }
}
