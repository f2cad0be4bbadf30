//! Safe ways to call the interface.

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;

use wavelens_capi::*;

pub type Outcome<T> = Result<T, (WavelensStatus, String)>;

/// The arrays of a `WavelensFunction`.
#[derive(Clone, Default)]
pub struct Arrays {
    pub blocks: Vec<WavelensBlock>,
    pub successors: Vec<u32>,
    pub insts: Vec<WavelensInst>,
    pub operands: Vec<WavelensOperand>,
    pub values: Vec<WavelensValue>,
    pub subgroup_size: u32,
    pub group_shape: [u32; 3],
}

fn append<T>(array: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> WavelensRange {
    let start = array.len() as u32;
    array.extend(items);
    let count = array.len() as u32 - start;
    WavelensRange { start, count }
}

impl Arrays {
    pub fn input(&mut self, rule: WavelensRule, width: u32, bits: u64) -> u32 {
        let value = WavelensValue {
            rule: rule as u32,
            width,
            bits,
            ..Default::default()
        };
        append(&mut self.values, [value]).start
    }

    /// Adds an instruction with one output of `width` bits, and returns that.
    pub fn inst(&mut self, op: WavelensOp, operands: &[u32], width: u32) -> u32 {
        let output = self.input(WavelensRule::Default, width, 0);
        self.push(op, operands, output, 1);
        output
    }

    /// Ends a block of the instructions since the last one.
    pub fn branch(&mut self, condition: &[u32], successors: &[u32]) {
        self.push(WavelensOp::Terminator, condition, 0, 0);
        let start = (self.blocks.last()).map_or(0, |it| it.insts.start + it.insts.count);
        let count = self.insts.len() as u32 - start;
        self.blocks.push(WavelensBlock {
            insts: WavelensRange { start, count },
            successors: append(&mut self.successors, successors.iter().copied()),
        });
    }

    /// Adds a phi of values with their blocks.
    pub fn phi(&mut self, entries: &[(u32, u32)], width: u32) -> u32 {
        let first = self.operands.len();
        let values: Vec<_> = entries.iter().map(|it| it.0).collect();
        let output = self.inst(WavelensOp::Phi, &values, width);
        (self.operands[first..].iter_mut().zip(entries)).for_each(|it| it.0.incoming = it.1.1);
        output
    }

    fn push(&mut self, op: WavelensOp, operands: &[u32], start: u32, count: u32) {
        let operands = (operands.iter()).map(|&value| WavelensOperand { value, incoming: 0 });
        self.insts.push(WavelensInst {
            op: op as u32,
            operands: append(&mut self.operands, operands),
            outputs: WavelensRange { start, count },
            ..Default::default()
        });
    }

    pub fn function(&self) -> WavelensFunction {
        WavelensFunction {
            blocks: self.blocks.as_ptr(),
            num_blocks: self.blocks.len(),
            successors: self.successors.as_ptr(),
            num_successors: self.successors.len(),
            insts: self.insts.as_ptr(),
            num_insts: self.insts.len(),
            operands: self.operands.as_ptr(),
            num_operands: self.operands.len(),
            values: self.values.as_ptr(),
            num_values: self.values.len(),
            name: c"f".as_ptr(),
            subgroup_size: self.subgroup_size,
            group_shape: self.group_shape,
        }
    }

    pub fn analyze(&self, options: WavelensOptions) -> Outcome<Box<WavelensVerdicts>> {
        let function = self.function();
        // SAFETY: the pointers are those of the vectors.
        take(|out| unsafe { wavelens_analyze_function(Some(&function), Some(&options), out) })
    }
}

/// The result of a call, which must not have panicked.
pub fn ask<T>(call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> WavelensStatus) -> Outcome<T> {
    let mut out = MaybeUninit::uninit();
    let status = call(Some(&mut out));
    let message = text(wavelens_error_message());
    assert_ne!(status, WavelensStatus::InternalError, "{message}");
    match status {
        // SAFETY: every call writes its result.
        WavelensStatus::Ok => Ok(unsafe { out.assume_init() }),
        _ => Err((status, message)),
    }
}

/// Like [`ask`], for a result that is handed over.
pub fn take<T>(
    call: impl FnOnce(Option<&mut MaybeUninit<Option<Box<T>>>>) -> WavelensStatus,
) -> Outcome<Box<T>> {
    ask(call).map(Option::unwrap)
}

pub fn read(bytes: &[u8], options: &WavelensModuleOptions) -> Outcome<Box<WavelensModule>> {
    let (start, size) = (bytes.as_ptr().cast(), bytes.len());
    // SAFETY: the bytes are a slice, and the tests put only literals into the options.
    take(|out| unsafe { wavelens_module_read(start, size, Some(options), out) })
}

/// A string of the library's, whose owner is still alive.
pub fn text(string: *const c_char) -> String {
    // SAFETY: the library's strings end in a zero.
    let string = unsafe { CStr::from_ptr(string) };
    string.to_string_lossy().into_owned()
}

/// An array of the library's, whose owner is still alive.
pub fn items<T: Copy>(start: *const T, count: usize) -> Vec<T> {
    // SAFETY: the library gives each array with its length.
    Vec::from_iter((0..count).map(|index| unsafe { *start.add(index) }))
}
