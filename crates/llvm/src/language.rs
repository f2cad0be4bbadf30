//! What a module shows of the language that it was compiled from.

use std::borrow::Cow;
use std::sync::OnceLock;

use bstr::ByteSlice;
use wavelens_targets::Operation;

use crate::body::Instruction;
use crate::module::{Function, Global, Module};

/// The mangled names in our tables are OpenCL's. CUDA, HIP and C++ leave those names to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    OpenCl,
    Other,
    /// The module has no sign of any.
    Unknown {
        is_nvptx: bool,
    },
}

/// Each is looked for when it is first needed.
#[derive(Default)]
pub(crate) struct Signs {
    language: OnceLock<Language>,
    has_cooperative_groups: OnceLock<bool>,
}

impl Module<'_> {
    /// Whether a function that it does not define gives what our tables say of `name`. A module of an
    /// unknown language counts as CUDA on NVPTX, and as OpenCL elsewhere.
    pub(crate) fn reserves(&self, name: &[u8]) -> bool {
        !name.starts_with(b"_Z")
            || match self.language() {
                Language::Unknown { is_nvptx } => !is_nvptx,
                language => language == Language::OpenCl,
            }
    }

    pub(crate) fn language(&self) -> Language {
        *self.signs.language.get_or_init(|| self.find_language())
    }

    /// Whether it may hold code from the headers of NVIDIA's or AMD's cooperative groups.
    pub(crate) fn has_cooperative_groups(&self) -> bool {
        let look = || {
            let mut names = self.functions().map(|it| it.name());
            names.any(|it| it.starts_with(b"__ockl_grid_sync"))
                || memchr::memmem::find(self.text, b"cooperative_groups").is_some()
        };
        *self.signs.has_cooperative_groups.get_or_init(look)
    }

    fn find_language(&self) -> Language {
        let is_kernel = |it: &Function<'_>| it.calling_convention().ends_with(b"_kernel");
        let kernels = || self.functions().filter(is_kernel);
        let triple = self.triple.of(self.text);
        let is_nvptx = triple.contains_str("nvptx")
            || kernels().any(|it| it.calling_convention() == "ptx_kernel");
        // HIP has `!opencl.ocl.version` too, from its device libraries.
        if triple.contains_str("nvcl")
            || is_nvptx && self.metadata_tuple(b"!opencl.ocl.version").is_some()
            || kernels().any(|it| it.calling_convention() == "spir_kernel")
            || (self.functions()).any(|it| it.attachment("kernel_arg_addr_space").is_some())
        {
            return Language::OpenCl;
        }
        let is_cpp =
            |name: &[u8]| name.starts_with(b"_Z") || name.starts_with(b"__omp_offloading_");
        let is_hips = |it: &Global| matches!(it, Global::Variable(name) if name.of(self.text).starts_with(b"@__hip_cuid_"));
        match kernels().any(|it| is_cpp(&it.name()))
            || is_nvptx && self.metadata_tuple(b"!llvm.ident").is_some()
            || self.globals.values().any(is_hips)
        {
            true => Language::Other,
            false => Language::Unknown { is_nvptx },
        }
    }
}

impl Function<'_> {
    /// Whether its name says what it needs of its threads, and its body does not.
    pub(crate) fn is_checked_by_name(self) -> bool {
        self.module.triple.of(self.module.text).contains_str("amdg")
            && Operation::of_definition(&self.name().to_str_lossy()).is_some()
    }
}

impl<'b> Instruction<'b> {
    /// The [declared callee](Self::declared_callee), if the module reserves its
    /// name.
    pub fn library_callee(self) -> Option<Cow<'b, [u8]>> {
        let module = self.attributes().module;
        self.declared_callee().filter(|name| module.reserves(name))
    }
}
