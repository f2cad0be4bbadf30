//! The trait through which reports name the parts of a function.

use std::borrow::Cow;

use crate::{Block, Function, Inst, Place, Value};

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

    /// The name of the function that `inst` calls directly, even if that is defined elsewhere.
    /// A front end whose callees are all among its [calls](crate::Procedure::calls) need not say.
    fn callee_name(&self, inst: Inst) -> Option<Cow<'_, [u8]>> {
        let _ = inst;
        None
    }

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

    /// The offset in bytes at which `inst` starts in the input that the function was read from.
    fn input_offset(&self, inst: Inst) -> Option<usize> {
        let _ = inst;
        None
    }

    /// The offset in bytes at which the function starts in that input.
    fn own_input_offset(&self) -> Option<usize> {
        None
    }

    /// Where `inst` comes from: its own place in the source, then that of each inlined call that
    /// leads there, innermost first. Empty without debug information.
    fn places(&self, inst: Inst) -> Vec<Place> {
        let _ = inst;
        Vec::new()
    }

    /// Where the function is defined in the source.
    fn own_place(&self) -> Option<Place> {
        None
    }

    /// The function's name in the source, if that is known.
    fn source_name(&self) -> Option<String> {
        None
    }

    /// The variables of the source, parameters included, each with a value that it holds at some
    /// time. For one that lives in memory, those are its address and the values loaded from there.
    fn variables(&self) -> Vec<(Value, String)> {
        Vec::new()
    }
}
