//! Answers what a check asks about the sources.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use wavelens_core::check::Context;
use wavelens_core::{Inst, Listing, Place};

use super::comments::{Comments, Directive};
use crate::files::identity;
use crate::{Site, Sources};

/// A [`Context`] that starts from the entry points, and reads the sources when it is asked to.
pub struct Reader<'a> {
    pub(crate) sources: &'a Sources<'a>,
    system_folders: Vec<PathBuf>,
    pub(super) lists_undecided_races: bool,
    /// By path, or by `None` for the input itself.
    comments: Mutex<HashMap<Option<Arc<str>>, Arc<Comments>>>,
    is_system_header: Mutex<HashMap<PathBuf, bool>>,
}

/// An instruction's own line, or that of an inlined call that leads to it.
#[derive(Clone)]
pub(super) struct Frame {
    pub site: Site,
    /// Whether it lies in a source of the user's.
    pub is_users: bool,
    comments: Arc<Comments>,
}

impl Frame {
    /// Those of the comments on its line.
    pub fn directives(&self) -> &[Directive] {
        self.site.line().map_or(&[], |line| self.comments.on(line))
    }
}

impl<'a> Reader<'a> {
    /// For the program that `sources` belong to.
    pub fn new(sources: &'a Sources<'a>) -> Self {
        Self {
            sources,
            system_folders: Vec::new(),
            lists_undecided_races: false,
            comments: Mutex::default(),
            is_system_header: Mutex::default(),
        }
    }

    /// Takes the files in `folders` for a vendor's headers. A finding in one of them is shown at
    /// the line of the user's that leads there. A kernel in one of them counts as skipped, but for
    /// the user's code that it calls. Links are followed.
    #[must_use]
    pub fn with_system_folders(mut self, folders: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        let folders = folders.into_iter().map(|it| identity(it.as_ref()));
        self.system_folders.extend(folders);
        self
    }

    /// Says whether to list the pairs of accesses that are neither proved free of races nor shown to race.
    #[must_use]
    pub fn with_undecided_races(mut self, are_listed: bool) -> Self {
        self.lists_undecided_races = are_listed;
        self
    }

    /// The frames of `inst`, innermost first. There is at least one.
    pub(super) fn frames(&self, function: &impl Listing, inst: Option<Inst>) -> Vec<Frame> {
        let mut places = inst.map_or_else(Vec::new, |it| function.places(it));
        if places.is_empty() {
            places.extend(function.own_place());
        }
        let mut frames: Vec<_> = places.iter().map(|it| self.frame(it)).collect();
        match &mut frames[..] {
            [] => {
                let site = match inst {
                    Some(inst) => self.sources.site(function, inst),
                    None => self.sources.own_site(function),
                };
                let read = || Comments::in_llvm_ir(self.sources.input());
                frames.push(Frame {
                    comments: site
                        .line()
                        .map_or_else(Arc::default, |_| self.comments(None, read)),
                    site,
                    is_users: false,
                });
            }
            // Plain line numbers do not say which function they lie in.
            [only] if only.site.function.is_none() => {
                only.site.function = Some(name_of(function).into());
            }
            _ => {}
        }
        frames
    }

    pub(super) fn frame(&self, place: &Place) -> Frame {
        let site = self.sources.site_of_place(place);
        let read = || match self.sources.text(place) {
            Some(text) => Comments::in_source(&site.path, &text.bytes),
            None => Comments::default(),
        };
        Frame {
            comments: self.comments(Some(site.path.clone()), read),
            is_users: !self.is_not_users(place),
            site,
        }
    }

    fn comments(&self, path: Option<Arc<str>>, read: impl FnOnce() -> Comments) -> Arc<Comments> {
        let mut comments = self.comments.lock().unwrap_or_else(PoisonError::into_inner);
        comments
            .entry(path)
            .or_insert_with(|| Arc::new(read()))
            .clone()
    }

    pub(super) fn is_in_system_folder(&self, place: &Place) -> bool {
        if self.system_folders.is_empty() {
            return false;
        }
        let mut known = (self.is_system_header.lock()).unwrap_or_else(PoisonError::into_inner);
        *known.entry(place.path()).or_insert_with_key(|path| {
            // A folder of links holds a header under one path, and the header lies under another.
            let cleaned = path_clean::clean(path);
            let folders = cleaned.ancestors().filter(|it| it.file_name().is_some());
            let mut folders = folders.map(identity);
            folders.any(|it| {
                self.system_folders
                    .iter()
                    .any(|system| it.starts_with(system))
            })
        })
    }
}

impl Reader<'_> {
    pub(crate) fn is_not_users(&self, place: &Place) -> bool {
        is_built_in(&place.file) || self.is_in_system_folder(place)
    }
}

impl<F: Listing> Context<F> for Reader<'_> {
    fn places(&self, function: &F, inst: Inst) -> Vec<Place> {
        function.places(inst)
    }

    fn own_place(&self, function: &F) -> Option<Place> {
        function.own_place()
    }

    fn is_built_in(&self, place: &Place) -> bool {
        self.is_not_users(place)
    }

    /// Clang exports the body of an OpenCL kernel as a function, which is checked as that kernel.
    fn checks_export(&self, function: &F) -> bool {
        !function.name().starts_with(b"__clang_ocl_kern_imp_")
    }

    fn may_have_unseen_callers(&self, function: &F) -> bool {
        let place = function.own_place();
        let extension = place.as_ref().and_then(|it| it.file.rsplit_once('.'));
        !extension
            .is_some_and(|it| matches!(it.1, "cuh" | "h" | "hh" | "hpp" | "hxx" | "inc" | "inl"))
    }

    fn asks_for_races(&self, function: &F) -> bool {
        let is_foreign = function
            .own_place()
            .is_some_and(|it| self.is_not_users(&it));
        let name = wavelens_core::check::Lint::DataRace.name();
        !is_foreign && (self.frames(function, None).iter()).any(|it| it.comments.may_raise(name))
    }

    fn is_annotated(&self, function: &F, call: Inst) -> bool {
        let frames = self.frames(function, Some(call));
        frames.iter().any(|it| !it.directives().is_empty())
    }
}

/// Its name in the source, or else in the IR.
pub(super) fn name_of(function: &impl Listing) -> String {
    let in_ir = || String::from_utf8_lossy(&function.name()).into_owned();
    function.source_name().unwrap_or_else(in_ir)
}

/// Whether `path` is that of a header of ours, of clang's or of a vendor's SDK.
fn is_built_in(path: &str) -> bool {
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
