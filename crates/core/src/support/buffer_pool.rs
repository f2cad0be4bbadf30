//! The buffers that finished tables leave behind, for the next function's tables to take.
//!
//! Most functions are small, and for them allocating would cost a third of the analysis. Each
//! thread has its own buffers, so every caller reuses them without passing anything around.

use std::any::{Any, TypeId};
use std::cell::RefCell;

/// With these limits a thread holds on to at most 2.5 MiB.
const MOST_BUFFERS: usize = 64;
const MOST_ITEMS: usize = 1 << 13;

thread_local! {
    static INDICES: RefCell<Vec<Vec<u32>>> = const { RefCell::new(Vec::new()) };
    static FLAGS: RefCell<Vec<Vec<bool>>> = const { RefCell::new(Vec::new()) };
}

/// Nearly all tables hold indices or flags. Those of other types have no spares.
#[inline]
fn with_spares<T: 'static>(action: impl FnOnce(&mut Vec<Vec<T>>)) {
    let apply = |spares: &mut dyn Any| spares.downcast_mut().map(action);
    // A thread that is ending may have lost its spares already.
    let _ = if TypeId::of::<T>() == TypeId::of::<u32>() {
        INDICES.try_with(|spares| apply(&mut *spares.borrow_mut()))
    } else if TypeId::of::<T>() == TypeId::of::<bool>() {
        FLAGS.try_with(|spares| apply(&mut *spares.borrow_mut()))
    } else {
        return;
    };
}

/// An empty vector, with room in it if there is a spare one.
#[inline]
pub(crate) fn take<T: 'static>() -> Vec<T> {
    let mut buffer = None;
    with_spares(|spares| buffer = spares.pop());
    buffer.unwrap_or_default()
}

/// Takes the allocation out of `buffer`, if it is worth keeping.
#[inline]
pub(crate) fn keep<T: 'static>(buffer: &mut Vec<T>) {
    if (1..=MOST_ITEMS).contains(&buffer.capacity()) {
        keep_if_room(buffer);
    }
}

fn keep_if_room<T: 'static>(buffer: &mut Vec<T>) {
    with_spares(|spares| {
        if spares.len() < MOST_BUFFERS {
            buffer.clear();
            spares.push(std::mem::take(buffer));
        }
    });
}
