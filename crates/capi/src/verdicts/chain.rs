//! Why something is divergent.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use wavelens_core::{Basis, Block, Cause, Inst, Topic, Value};

use super::in_range;
use crate::boundary::{Result, hand_over, required};
use crate::subject::{Table, WordedStep};
use crate::{WAVELENS_NONE, WavelensStatus, WavelensStorage, WavelensVerdicts};

/// How a step follows from the one before it. Later releases may add causes.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WavelensCause {
    /// None of the others. The message says what.
    Other,
    /// Divergence starts here.
    Source,
    /// The instruction reads the previous step's value.
    Operand,
    /// Threads that parted at `branch` meet here, and bring different values.
    Join,
    /// They come back to a cycle's header by different edges.
    HeaderJoin,
    /// They leave the cycle of `header` in different iterations or by different exits, and meet here.
    ExitJoin,
    /// They leave it in different iterations, and read here what changes in it.
    Temporal,
    /// They go to different entries of an irreducible cycle.
    Irreducible,
    /// It goes into or comes out of the thread's own memory.
    Memory,
    /// It goes into or comes out of a call.
    Call,
}

/// Something that is divergent, and why. A number that does not apply is `WAVELENS_NONE`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct WavelensStep {
    /// How it follows from the previous step.
    pub cause: WavelensCause,
    /// The number in the module of the function that it lies in, or 0 without a module.
    pub function: u32,
    /// The value that is divergent.
    pub value: u32,
    /// Or the block whose branch is.
    pub block: u32,
    /// The instruction to point at. An input has none.
    pub inst: u32,
    /// The block whose branch parted the threads.
    pub branch: u32,
    /// The header of the cycle that plays a part.
    pub header: u32,
    /// Whether `value` is divergent where `inst` reads it, and perhaps not where it is defined.
    pub is_use: bool,
    /// Whether it may be only assumed, since the function was too tangled to search.
    pub is_assumed: bool,
    /// The step in words, in which "it" is the previous step.
    pub message: *const c_char,
}

/// A shortest chain from a source of divergence to what was asked about.
#[repr(C)]
pub struct WavelensChain {
    /// The source comes first.
    pub steps: *const WavelensStep,
    /// It is 0 for something uniform.
    pub num_steps: usize,
    /// Private.
    storage: Box<WavelensStorage>,
}

/// Why `value` is divergent. The first call that asks for a chain finds them all.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_explain_value(
    verdicts: Option<&WavelensVerdicts>,
    value: u32,
    chain: Option<&mut MaybeUninit<Option<Box<WavelensChain>>>>,
) -> WavelensStatus {
    hand_over(chain, || {
        explain(verdicts, |table| Ok(Topic::Value(value_of(table, value)?)))
    })
}

/// Why `value` is divergent where the instruction `user` reads it.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_explain_use(
    verdicts: Option<&WavelensVerdicts>,
    user: u32,
    value: u32,
    chain: Option<&mut MaybeUninit<Option<Box<WavelensChain>>>>,
) -> WavelensStatus {
    hand_over(chain, || {
        explain(verdicts, |table| {
            let user = Inst::new(in_range(user, table.num_insts, "instruction")?);
            Ok(Topic::Use(user, value_of(table, value)?))
        })
    })
}

/// Why the branch of `block` is divergent.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_explain_branch(
    verdicts: Option<&WavelensVerdicts>,
    block: u32,
    chain: Option<&mut MaybeUninit<Option<Box<WavelensChain>>>>,
) -> WavelensStatus {
    hand_over(chain, || {
        explain(verdicts, |table| {
            let block = in_range(block, table.divergent_branches.len(), "block")?;
            Ok(Topic::Branch(Block::new(block)))
        })
    })
}

/// Frees a chain, with its steps and their messages.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_chain_free(chain: Option<Box<WavelensChain>>) {
    drop(chain);
}

fn value_of(table: &Table, value: u32) -> Result<Value> {
    in_range(value, table.divergent_values.len(), "value").map(Value::new)
}

fn explain(
    verdicts: Option<&WavelensVerdicts>,
    topic: impl FnOnce(&Table) -> Result<Topic>,
) -> Result<WavelensChain> {
    let subject = &required(verdicts, "verdicts")?.subject;
    let steps = subject.chain(topic(subject.table())?)?;
    let mut storage = Box::<WavelensStorage>::default();
    let steps = Vec::from_iter(steps.iter().map(|it| WavelensStep::new(it, &mut storage)));
    Ok(WavelensChain {
        num_steps: steps.len(),
        steps: storage.array(steps),
        storage,
    })
}

impl WavelensStep {
    fn new(worded: &WordedStep, storage: &mut WavelensStorage) -> Self {
        let step = worded.step;
        let number = |index: Option<usize>| index.map_or(WAVELENS_NONE, |it| it as u32);
        let (value, block) = match step.topic {
            Topic::Value(value) | Topic::Use(_, value) => (Some(value), None),
            Topic::Branch(block) => (None, Some(block)),
            _ => (None, None),
        };
        Self {
            cause: WavelensCause::of(step.cause),
            function: worded.definition as u32,
            value: number(value.map(Value::index)),
            block: number(block.map(Block::index)),
            inst: number(step.inst.map(Inst::index)),
            branch: number(step.cause.branch().map(Block::index)),
            header: number(step.cause.header().map(Block::index)),
            is_use: matches!(step.topic, Topic::Use(..)),
            is_assumed: step.basis == Basis::Budget,
            message: storage.string(&worded.message),
        }
    }
}

impl WavelensCause {
    fn of(cause: Cause) -> Self {
        match cause {
            Cause::Source(_) => Self::Source,
            Cause::Operand => Self::Operand,
            Cause::Join { .. } => Self::Join,
            Cause::HeaderJoin { .. } => Self::HeaderJoin,
            Cause::ExitJoin { .. } => Self::ExitJoin,
            Cause::Temporal { .. } => Self::Temporal,
            Cause::Irreducible { .. } => Self::Irreducible,
            Cause::Store | Cause::Load => Self::Memory,
            Cause::Argument { .. }
            | Cause::Parameter { .. }
            | Cause::ReturnChoice { .. }
            | Cause::CallerCycle
            | Cause::Result { .. }
            | Cause::Call { .. } => Self::Call,
            _ => Self::Other,
        }
    }
}
