//! Questions about one function that has been analysed.

mod chain;

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::null;
use std::sync::OnceLock;

pub use chain::*;
use wavelens_core::{Factor, Inst, Value};

use crate::boundary::{Result, answer, invalid_argument, required};
use crate::subject::{Names, SpirvIds, Subject, Widest, cached};
use crate::{WAVELENS_NONE, WavelensScope, WavelensStatus};

/// How many factors a `WavelensStride` can have. A stride with more counts as not known.
pub const WAVELENS_MAX_FACTORS: usize = 4;

/// The verdicts on one function, as it was when it was analysed. They own all that they need.
pub struct WavelensVerdicts {
    subject: Box<dyn Subject>,
    names: OnceLock<Result<Names>>,
    undefined: OnceLock<Result<Vec<bool>>>,
}

/// A part of a stride that is no constant: a uniform value, or a size of the workgroup.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WavelensFactor {
    /// An integer of the same function, or `WAVELENS_NONE` for the size along `axis`.
    pub value: u32,
    /// 0, 1 or 2 for x, y or z.
    pub axis: u32,
    /// Whether `value` is read with its sign.
    pub is_signed: bool,
}

/// What an integer or an address grows by from each lane of a subgroup to the next: `constant` times
/// all the factors, modulo 2 to its width.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WavelensStride {
    /// It is 0 if the value is uniform, or its stride is not known.
    pub constant: i64,
    /// How many of `factors` count.
    pub num_factors: usize,
    /// Each is uniform where the value is defined.
    pub factors: [WavelensFactor; WAVELENS_MAX_FACTORS],
}

impl WavelensVerdicts {
    pub(crate) fn new(subject: impl Subject + 'static) -> Self {
        Self {
            subject: Box::new(subject),
            names: OnceLock::new(),
            undefined: OnceLock::new(),
        }
    }

    fn names(&self) -> Result<&Names> {
        cached(&self.names, || self.subject.names())
    }

    fn spirv_ids(&self) -> Result<&SpirvIds> {
        let other = || WavelensStatus::Unsupported.because("the function is not in SPIR-V");
        self.names()?.spirv.as_ref().ok_or_else(other)
    }
}

/// `index`, if the function has so many of `what`.
fn in_range(index: u32, count: usize, what: &str) -> Result<usize> {
    let message = || format!("there is no {what} {index}: the function has {count}");
    let index = Some(index as usize).filter(|&it| it < count);
    index.ok_or_else(|| invalid_argument(message()))
}

fn item<'a, T>(items: &'a [T], index: u32, what: &str) -> Result<&'a T> {
    Ok(&items[in_range(index, items.len(), what)?])
}

fn widest(verdicts: Option<&WavelensVerdicts>) -> Result<&Widest> {
    required(verdicts, "verdicts")?.subject.widest()
}

fn names(verdicts: Option<&WavelensVerdicts>) -> Result<&Names> {
    required(verdicts, "verdicts")?.names()
}

/// Frees the verdicts.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_verdicts_free(verdicts: Option<Box<WavelensVerdicts>>) {
    drop(verdicts);
}

/// The function's name, which lives as long as `verdicts`. It is empty if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_function_name(verdicts: Option<&WavelensVerdicts>) -> *const c_char {
    verdicts.map_or(c"".as_ptr(), |it| it.subject.table().name.as_ptr())
}

/// The function's values are numbered from 0 up to this.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_num_values(verdicts: Option<&WavelensVerdicts>) -> u32 {
    verdicts.map_or(0, |it| it.subject.table().divergent_values.len() as u32)
}

/// Its instructions are numbered from 0 up to this.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_num_insts(verdicts: Option<&WavelensVerdicts>) -> u32 {
    verdicts.map_or(0, |it| it.subject.table().num_insts as u32)
}

/// Its blocks are numbered from 0 up to this.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_num_blocks(verdicts: Option<&WavelensVerdicts>) -> u32 {
    verdicts.map_or(0, |it| it.subject.table().divergent_branches.len() as u32)
}

/// Whether converged threads can disagree on `value` where it is defined. True for a number out of
/// range, as for null verdicts.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_is_divergent(verdicts: Option<&WavelensVerdicts>, value: u32) -> bool {
    verdicts.and_then(|it| it.subject.table().divergent_values.get(value as usize)) != Some(&false)
}

/// Whether they can disagree on `value`, an operand of the instruction `user`, where that reads it.
/// A value that is uniform in a loop can be divergent at a use after it. True for a number out of
/// range, and for a value from a loop that `user` does not read.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_is_divergent_use(
    verdicts: Option<&WavelensVerdicts>,
    user: u32,
    value: u32,
) -> bool {
    let is_temporal = |it: &WavelensVerdicts| {
        let used = (Inst::new(user as usize), Value::new(value as usize));
        let table = it.subject.table();
        table.depends_on_use[used.1.index()] && table.uniform_uses.binary_search(&used).is_err()
    };
    wavelens_is_divergent(verdicts, value)
        || user >= wavelens_num_insts(verdicts)
        || verdicts.is_some_and(is_temporal)
}

/// Whether they can leave `block` by different edges. True for a number out of range.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_is_divergent_branch(
    verdicts: Option<&WavelensVerdicts>,
    block: u32,
) -> bool {
    let table = verdicts.map(|it| it.subject.table());
    table.and_then(|it| it.divergent_branches.get(block as usize)) != Some(&false)
}

/// Whether `value` may be undefined in some threads. If it is uniform, it is then equal only in the
/// others, and must not be read from an arbitrary lane. Any other uniform value has the same bits in
/// all lanes, or is undefined in all of them.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_may_be_undefined(
    verdicts: Option<&WavelensVerdicts>,
    value: u32,
    result: Option<&mut MaybeUninit<bool>>,
) -> WavelensStatus {
    answer(result, true, || {
        let it = required(verdicts, "verdicts")?;
        let value = in_range(value, wavelens_num_values(verdicts) as usize, "value")?;
        let undefined = cached(&it.undefined, || it.subject.undefined_values())?;
        Ok(undefined[value])
    })
}

/// The widest scope whose converged threads agree on `value`.
///
/// Scopes and strides always have full precision. The first call that asks for one finds them all.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_value_scope(
    verdicts: Option<&WavelensVerdicts>,
    value: u32,
    scope: Option<&mut MaybeUninit<WavelensScope>>,
) -> WavelensStatus {
    answer(scope, WavelensScope::None, || {
        item(&widest(verdicts)?.values, value, "value").copied()
    })
}

/// The widest scope whose converged threads leave `block` by one edge.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_branch_scope(
    verdicts: Option<&WavelensVerdicts>,
    block: u32,
    scope: Option<&mut MaybeUninit<WavelensScope>>,
) -> WavelensStatus {
    answer(scope, WavelensScope::None, || {
        item(&widest(verdicts)?.branches, block, "block").copied()
    })
}

/// The widest scope whose threads all reach `block` together, whenever one of them does. For a
/// `WavelensFunction`, only the threads that entered it together count.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_block_scope(
    verdicts: Option<&WavelensVerdicts>,
    block: u32,
    scope: Option<&mut MaybeUninit<WavelensScope>>,
) -> WavelensStatus {
    answer(scope, WavelensScope::None, || {
        item(&widest(verdicts)?.blocks, block, "block").copied()
    })
}

/// How `value` grows from lane to lane.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_stride(
    verdicts: Option<&WavelensVerdicts>,
    value: u32,
    stride: Option<&mut MaybeUninit<WavelensStride>>,
) -> WavelensStatus {
    answer(stride, WavelensStride::default(), || {
        let known = item(&widest(verdicts)?.strides, value, "value")?.as_ref();
        Ok(known.and_then(WavelensStride::of).unwrap_or_default())
    })
}

impl WavelensStride {
    fn of(stride: &wavelens_core::Stride) -> Option<Self> {
        let mut factors = [WavelensFactor::default(); WAVELENS_MAX_FACTORS];
        for (index, &factor) in stride.factors.iter().enumerate() {
            let own = factors.get_mut(index)?;
            match factor {
                Factor::Value {
                    value, is_signed, ..
                } => (own.value, own.is_signed) = (value.index() as u32, is_signed),
                Factor::GroupSize(axis) => (own.value, own.axis) = (WAVELENS_NONE, axis as u32),
                _ => return None,
            }
        }
        Some(Self {
            constant: stride.constant,
            num_factors: stride.factors.len(),
            factors,
        })
    }
}

/// The name of `value` as operands spell it, such as `%sum`, or "" if it has none. The string lives as
/// long as `verdicts`.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_value_name(
    verdicts: Option<&WavelensVerdicts>,
    value: u32,
    name: Option<&mut MaybeUninit<*const c_char>>,
) -> WavelensStatus {
    answer(name, null(), || {
        Ok(item(&names(verdicts)?.values, value, "value")?.as_ptr())
    })
}

/// The name of `block`, without a sigil. The string lives as long as `verdicts`.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_block_name(
    verdicts: Option<&WavelensVerdicts>,
    block: u32,
    name: Option<&mut MaybeUninit<*const c_char>>,
) -> WavelensStatus {
    answer(name, null(), || {
        Ok(item(&names(verdicts)?.blocks, block, "block")?.as_ptr())
    })
}

/// The number of the value that has this result id in a function of SPIR-V.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_spirv_value(
    verdicts: Option<&WavelensVerdicts>,
    id: u32,
    value: Option<&mut MaybeUninit<u32>>,
) -> WavelensStatus {
    answer(value, WAVELENS_NONE, || {
        let values = &required(verdicts, "verdicts")?.spirv_ids()?.values;
        Ok(with_id(values, id, "value")?.index() as u32)
    })
}

/// The number of the block whose `OpLabel` has this id.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_spirv_block(
    verdicts: Option<&WavelensVerdicts>,
    id: u32,
    block: Option<&mut MaybeUninit<u32>>,
) -> WavelensStatus {
    answer(block, WAVELENS_NONE, || {
        let blocks = &required(verdicts, "verdicts")?.spirv_ids()?.blocks;
        Ok(with_id(blocks, id, "block")?.index() as u32)
    })
}

fn with_id<T: Copy>(sorted: &[(u32, T)], id: u32, what: &str) -> Result<T> {
    match sorted.binary_search_by_key(&id, |it| it.0) {
        Ok(at) => Ok(sorted[at].1),
        Err(_) => Err(invalid_argument(format!(
            "%{id} is no {what} of the function"
        ))),
    }
}
