//! The C interface of wavelens. `docs/compilers/c.md` is its manual.
//!
//! cbindgen makes `include/wavelens.h` of the public items, so their comments are written for
//! readers of C. A pointer that C passes is an optional reference or box here, and an enumeration
//! that C passes is a plain number until it has been checked.

#![allow(unsafe_code)]
// One contract holds for all the functions. `cbindgen.toml` puts it at the top of the header.
#![allow(clippy::missing_safety_doc)]

mod boundary;
mod function;
mod module;
mod options;
mod storage;
mod subject;
mod undefined;
mod verdicts;

use std::ffi::c_char;

pub use boundary::{WavelensStatus, wavelens_error_message};
pub use function::*;
pub use module::*;
pub use options::*;
pub use storage::WavelensStorage;
pub use verdicts::*;

/// Goes up whenever a program that was compiled with an earlier header must be compiled again.
pub const WAVELENS_ABI_VERSION: u32 = 1;

/// Stands for no value, no instruction or no block.
pub const WAVELENS_NONE: u32 = 0xFFFF_FFFF;

/// The library's `WAVELENS_ABI_VERSION`. A client of the shared library compares it with its own.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_abi_version() -> u32 {
    WAVELENS_ABI_VERSION
}

/// The library's release, such as "0.2.0".
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
