//! The declared types of a function's parameters.

use bstr::ByteSlice;
use wavelens_core::Value;

use super::node::Node;
use super::subprogram;
use crate::module::Function;

/// How many typedefs and qualifiers may lie around a type.
const MAX_ALIASES: usize = 16;

/// See [`Meanings::unsigned_parameters`](wavelens_core::Meanings::unsigned_parameters).
pub(crate) fn unsigned_parameters(function: Function<'_>) -> Option<Vec<Value>> {
    let module = function.module();
    let list = subprogram(function)?.child("type")?.field("types")?;
    let list = Node::text_of(module, list)?
        .trim_ascii()
        .strip_prefix(b"!{")?;
    let types: Vec<_> = list
        .split_once_str("}")?
        .0
        .split_str(",")
        .skip(1)
        .map(<[u8]>::trim_ascii)
        .collect();
    // Where a parameter has been split or left out, the positions say nothing.
    (types.len() == function.parameters().len()).then_some(())?;
    let is_unsigned = |text| {
        let aliases = std::iter::successors(Node::new(module, text), |it| {
            let is_alias = matches!(
                it.field("tag")?.trim_ascii(),
                b"DW_TAG_typedef" | b"DW_TAG_const_type"
            );
            it.child("baseType").filter(|_| is_alias)
        });
        let encoding = aliases
            .take(MAX_ALIASES)
            .last()
            .and_then(|it| it.field("encoding"));
        encoding.is_some_and(|it| it.trim_ascii() == b"DW_ATE_unsigned")
    };
    let positions = (0..types.len()).filter(|&it| is_unsigned(types[it]));
    Some(positions.map(Value::new).collect())
}
