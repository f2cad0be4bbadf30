//! The trait through which reports name the parts of a function.

use std::borrow::Cow;

use crate::{Block, Function, Inst, Value};

/// A function that can be shown to a person. The analysis does not need this; reports do.
///
/// Texts are bytes, because an IR's names and strings need not be UTF-8.
pub trait Listing: Function {
    /// The function's name, without a sigil.
    fn name(&self) -> Cow<'_, [u8]>;

    /// The function's arguments.
    fn arguments(&self) -> impl Iterator<Item = Value>;

    /// The name of `block`, without a sigil or quotes.
    fn block_name(&self, block: Block) -> Cow<'_, [u8]>;

    /// The name of `value` as operands spell it. `None` if no operand can refer to it, as for the
    /// stand-in result of a store: such a value is shown with its instruction, but not counted.
    fn value_name(&self, value: Value) -> Option<Cow<'_, [u8]>>;

    /// Appends the declaration of an argument, such as `i32 %n`.
    fn write_argument(&self, argument: Value, out: &mut Vec<u8>);

    /// Appends `inst`, without indentation or a final newline.
    fn write_inst(&self, inst: Inst, out: &mut Vec<u8>);

    /// Whether `value` has a [name](Self::value_name). Override this if that is costly to make.
    fn is_named(&self, value: Value) -> bool {
        self.value_name(value).is_some()
    }

    /// Whether `inst` is in the program's text. A front end may add instructions of its own to
    /// describe what others do, and listings leave those out.
    fn is_listed(&self, inst: Inst) -> bool {
        let _ = inst;
        true
    }
}
