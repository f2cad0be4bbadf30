//! Counts that are computed from the size of a PTX workgroup, as `blockDim.x` is.

use bstr::ByteSlice;
use wavelens_core::Procedure;

use crate::subject::Subject;

const AXES: [&str; 3] = ["x", "y", "z"];

/// Whether the product of the sizes along `axes` counts the whole workgroup. A launch is taken to
/// have size 1 along any axis that the code does not look at.
pub(crate) fn is_whole_group(subject: &Subject<'_>, axes: [bool; 3]) -> bool {
    let function = subject.body.function();
    let is_all_code =
        function.calling_convention() == "ptx_kernel" && subject.calls().next().is_none();
    let is_used = |axis| {
        let is_declared = |kind| {
            let name = format!("llvm.nvvm.read.ptx.sreg.{kind}.{axis}");
            function.module.function(name).is_some()
        };
        function.module.text[function.bytes()].contains_str(format!("tid.{axis}"))
            || (!is_all_code && (is_declared("tid") || is_declared("ntid")))
    };
    let mut factors = AXES.into_iter().zip(axes);
    factors.all(|(axis, is_factor)| is_factor || !is_used(axis))
}
