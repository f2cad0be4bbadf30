//! The memories besides the stack that a flat pointer can lead to.

use wavelens_core::describe::Regions;
use wavelens_targets::Subtarget;

use super::memory::address_space;
use crate::read::Cursor;
use crate::types::Type;

pub(super) const GLOBAL_SPACE: u32 = 1;
const SHARED_SPACE: u32 = 3;
const CONSTANT_SPACE: u32 = 4;

pub(super) fn of_space(address_space: u32, subtarget: Subtarget) -> Option<Regions> {
    match address_space {
        GLOBAL_SPACE => Some(Regions::GLOBAL),
        SHARED_SPACE => Some(Regions::SHARED),
        // NVPTX's parameters are constant too, but a device function's can hold any pointer.
        101 => None,
        _ => (subtarget.is_constant_memory(address_space)).then_some(Regions::CONSTANT),
    }
}

/// The address space whose loads promise least, so that its rules hold for all of `regions`.
pub(crate) fn weakest_space(regions: Regions) -> Option<u32> {
    let spaces = [
        (Regions::SHARED, SHARED_SPACE),
        (Regions::GLOBAL, GLOBAL_SPACE),
        (Regions::CONSTANT, CONSTANT_SPACE),
        (Regions::ARGUMENTS, CONSTANT_SPACE),
    ];
    Some(spaces.into_iter().find(|it| regions.overlaps(it.0))?.1)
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
            b"addrspacecast" => return of_space(address_space(ty)?, subtarget),
            b"getelementptr" => drop(cursor.eat(b',').then(|| cursor.ty())?.ok()?),
            _ => {}
        }
    }
}
