//! Where calls from C come in: pointers are checked, and errors and panics become a status.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call ended. After any status but the first, `wavelens_error_message` says more.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum WavelensStatus {
    /// It succeeded.
    Ok,
    /// A pointer is null, a number is out of range, or the options contradict each other.
    InvalidArgument,
    /// A `WavelensFunction` is malformed, or not in SSA form.
    InvalidFunction,
    /// A module cannot be read.
    InvalidModule,
    /// The module's target or format does not have what was asked for.
    Unsupported,
    /// The system could not start a thread.
    NoResources,
    /// A bug in wavelens. Every handle can still be used and freed.
    InternalError,
}

#[derive(Clone, Debug)]
pub(crate) struct Error {
    status: WavelensStatus,
    message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl WavelensStatus {
    pub(crate) fn because(self, message: impl Into<String>) -> Error {
        Error {
            status: self,
            message: message.into(),
        }
    }
}

pub(crate) fn invalid_argument(message: impl Into<String>) -> Error {
    WavelensStatus::InvalidArgument.because(message)
}

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

/// What went wrong in this thread's last call that failed, in UTF-8. It is never null, and is valid
/// until another call fails in this thread.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_error_message() -> *const c_char {
    let message = MESSAGE.try_with(|it| it.borrow().as_ptr());
    message.unwrap_or(c"the thread has ended".as_ptr())
}

/// Runs the body of an exported function, and writes its result to `out`. On failure that gets
/// `fallback`, so that a caller who ignores the status reads a safe answer.
pub(crate) fn answer<T>(
    out: Option<&mut MaybeUninit<T>>,
    fallback: T,
    body: impl FnOnce() -> Result<T>,
) -> WavelensStatus {
    let Some(out) = out else {
        return fail(invalid_argument("the pointer for the result is null"));
    };
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|it| Err(of_panic(&*it)));
    let (value, status) = match result {
        Ok(value) => (value, WavelensStatus::Ok),
        Err(error) => (fallback, fail(error)),
    };
    out.write(value);
    status
}

/// Like [`answer`], for a result that the caller is to free.
pub(crate) fn hand_over<T>(
    out: Option<&mut MaybeUninit<Option<Box<T>>>>,
    body: impl FnOnce() -> Result<T>,
) -> WavelensStatus {
    answer(out, None, || body().map(|it| Some(Box::new(it))))
}

fn fail(error: Error) -> WavelensStatus {
    // A call from a thread's last destructors has nowhere to leave its message.
    let _ = MESSAGE.try_with(|it| it.replace(c_string(error.message.as_bytes())));
    error.status
}

fn of_panic(payload: &(dyn Any + Send)) -> Error {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    let text = owned.or(payload.downcast_ref::<&str>().copied());
    let text = text.unwrap_or("a panic without a message");
    WavelensStatus::InternalError.because(format!("a bug in wavelens: {text}"))
}

/// `bytes` with each zero written as `\00`.
pub(crate) fn c_string(bytes: &[u8]) -> CString {
    let pieces: Vec<_> = bytes.split(|&it| it == 0).collect();
    CString::new(pieces.join(&b"\\00"[..])).unwrap_or_default()
}

pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| invalid_argument(format!("`{name}` is null")))
}

/// The array called `name`, which may be null if it is empty.
///
/// # Safety
///
/// Unless `start` is null, it must point to `count` items that outlive `'a`.
pub(crate) unsafe fn array<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    let fault = match count {
        0 => return Ok(&[]),
        _ if start.is_null() => "is null",
        _ if !start.is_aligned() => "is not aligned",
        _ if count >= u32::MAX as usize || count > isize::MAX as usize / size_of::<T>() => {
            "is too long"
        }
        // SAFETY: the caller vouches for the memory, and the other conditions have been checked.
        _ => return Ok(unsafe { std::slice::from_raw_parts(start, count) }),
    };
    let message = format!("`{name}` {fault}, with a length of {count}");
    Err(invalid_argument(message))
}

/// A copy of the string called `name`, unless that is null or empty.
///
/// # Safety
///
/// Unless `start` is null, it must point to a string that ends in a zero.
pub(crate) unsafe fn string(start: *const c_char, name: &str) -> Result<Option<String>> {
    if start.is_null() {
        return Ok(None);
    }
    // SAFETY: the caller vouches for it.
    let text = unsafe { CStr::from_ptr(start) }.to_str();
    let text = text.map_err(|_| invalid_argument(format!("`{name}` is not UTF-8")))?;
    Ok((!text.is_empty()).then(|| text.to_owned()))
}

/// Gives an enumeration that C passes a `from_code`, which checks the number. The enumeration must be
/// `#[repr(u32)]`, and number its variants from 0 to `$last` without gaps.
macro_rules! from_code {
    ($name:ident, $last:ident) => {
        impl $name {
            pub(crate) fn from_code(code: u32) -> std::result::Result<Self, String> {
                if code > Self::$last as u32 {
                    return Err(format!("{code} is no {}", stringify!($name)));
                }
                // SAFETY: each number up to the last variant's is a variant.
                Ok(unsafe { std::mem::transmute::<u32, Self>(code) })
            }
        }
    };
}
pub(crate) use from_code;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_with_a_message() {
        let mut out = MaybeUninit::new(0);
        let status = answer(Some(&mut out), 7, || panic!("lost a lane\0"));
        assert_eq!(status, WavelensStatus::InternalError);
        // SAFETY: `out` started with a value, and no call has failed since.
        let (value, message) =
            unsafe { (out.assume_init(), CStr::from_ptr(wavelens_error_message())) };
        assert_eq!(value, 7);
        assert_eq!(message, c"a bug in wavelens: lost a lane\\00");
    }
}
