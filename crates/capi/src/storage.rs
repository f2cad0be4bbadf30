//! Keeps the arrays and strings that a result points to.

use std::any::Any;
use std::ffi::c_char;

use crate::boundary::c_string;

/// The memory behind a result's pointers. It is freed with that result.
#[derive(Default)]
pub struct WavelensStorage(Vec<Box<dyn Any>>);

impl WavelensStorage {
    /// The address of `items`, or null if there are none.
    pub(crate) fn array<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        if items.is_empty() {
            return std::ptr::null();
        }
        let start = items.as_ptr();
        self.0.push(Box::new(items));
        start
    }

    pub(crate) fn string(&mut self, text: impl AsRef<[u8]>) -> *const c_char {
        self.array(c_string(text.as_ref()).into_bytes_with_nul())
            .cast()
    }
}
