//! Answers what a check asks about the sources.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use wavelens_core::Place;
use wavelens_core::check::{Context, Way};

use super::returns::Statements;
use crate::Sources;

/// A [`Context`] that starts from the entry points, and reads the sources when it is asked to.
pub struct Reader<'a> {
    sources: &'a Sources<'a>,
    files: Mutex<HashMap<Arc<str>, Option<Arc<Statements>>>>,
}

impl<'a> Reader<'a> {
    /// For the program that `sources` belong to.
    pub fn new(sources: &'a Sources<'a>) -> Self {
        let files = Mutex::default();
        Self { sources, files }
    }

    fn statements(&self, place: &Place) -> Option<Arc<Statements>> {
        let mut files = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || Some(Arc::new(Statements::new(self.sources.text(place)?.lines())));
        let known = files.entry(self.sources.path(place)).or_insert_with(read);
        known.clone()
    }
}

impl Context for Reader<'_> {
    fn is_built_in(&self, place: &Place) -> bool {
        is_built_in(&place.file)
    }

    fn other_way(&self, condition: &Place, onward: &[Place]) -> Way {
        let statements = self.statements(condition);
        statements.map_or(Way::Unknown, |it| it.other_way(condition, onward))
    }
}

/// Whether `path` is that of a header of ours, of clang's or of a vendor's SDK.
pub(super) fn is_built_in(path: &str) -> bool {
    let parts: Vec<_> = path.split(['/', '\\']).collect();
    let is_sdk = |part: &&str| {
        let name = part.split('-').next().unwrap_or(part);
        ["cuda", "rocm"]
            .iter()
            .any(|it| name.eq_ignore_ascii_case(it))
    };
    let is_installed = parts
        .iter()
        .take(3)
        .any(|it| matches!(*it, "usr" | "opt" | "Program Files"));
    parts.contains(&"<built-in>")
        || parts.windows(2).any(|pair| pair == ["lib", "clang"])
        || path.starts_with("/usr/include/")
        || (is_installed && parts.iter().any(is_sdk) && parts.contains(&"include"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_installed_headers_are_built_in() {
        let built_in = [
            "<built-in>/include/__wavelens/warps.h",
            "/usr/lib/llvm-22/lib/clang/22/include/__clang_cuda_intrinsics.h",
            "/usr/local/cuda-12.4/include/sm_30_intrinsics.hpp",
            "/opt/rocm/include/hip/amd_detail/amd_device_functions.h",
        ];
        assert!(built_in.into_iter().all(super::is_built_in));
        let own = ["<stdin>", "cuda/include/reduce.h", "/opt/app/cuda/scan.cu"];
        assert!(!own.into_iter().any(super::is_built_in));
    }
}
