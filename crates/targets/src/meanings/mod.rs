//! Exactly what the intrinsics and built-ins compute that the core can reason about.
//!
//! Ask only about functions that the module does not define, unless a method says otherwise.

mod asm;
mod built_ins;
mod extents;
mod lanes;
mod maths;
mod memory;
mod synchronization;

pub use asm::{Input, LoneInstruction};
pub use extents::CallExtent;
pub use maths::{Maths, is_failed_assertion};
pub(crate) use memory::Family;
pub use memory::{CallAccess, Size, is_costly, tested_regions};

use crate::{Arch, Subtarget};

impl Subtarget {
    /// The name of one of this target's intrinsics, without its prefix and its overloaded types.
    fn own_intrinsic(self, symbol: &str) -> Option<&str> {
        let prefix = match self.arch() {
            Arch::Nvptx => "llvm.nvvm.",
            Arch::Amdgcn => "llvm.amdgcn.",
            Arch::R600 => "llvm.r600.",
        };
        symbol.strip_prefix(prefix).map(without_types)
    }
}

/// Drops the parts such as `.i32` and `.v2f16` from the end of an intrinsic's name.
fn without_types(mut name: &str) -> &str {
    let is_digit = |it: char| it.is_ascii_digit();
    let is_type = |part: &str| {
        let element = (part.strip_prefix('v')).map_or(part, |it| it.trim_start_matches(is_digit));
        element.ends_with(is_digit)
            && matches!(element.trim_end_matches(is_digit), "i" | "f" | "bf" | "p")
    };
    while let Some((stem, _)) = name.rsplit_once('.').filter(|it| is_type(it.1)) {
        name = stem;
    }
    name
}
