//! The tables of intrinsics, and how a name is found in them.

mod amdgpu;
mod generic;
mod nvptx;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::{Addition, Arch, Dimension};

/// How the uniformity of an intrinsic's results comes about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Behavior {
    /// Uniform when its operands are.
    Operands,
    /// Uniform whatever its operands are.
    AlwaysUniform,
    /// Can differ between threads that give it the same operands.
    Source,
    /// Treated like a call of an unknown function: a source, unless the call says that it is not.
    Call,
    /// A thread's id in its work-group, which the group's shape can make uniform.
    WorkitemId(Dimension),
    /// A source whose first result is a flag for each lane, and whose second is the wave's mask.
    FlagAndMask,
    /// Reads through its pointer operands, like a load.
    Load,
    /// Casts its operand to the address space of its result.
    AddressSpaceCast,
    /// Reads the register that its operand names.
    ReadRegister,
    /// `ds.bpermute`. Where each half of a wave permutes by itself, one index names two lanes,
    /// and if only one of them is active the other half gets zero.
    BackwardPermute,
}

/// What a target knows about an intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Intrinsic {
    behavior: Behavior,
    is_pure: bool,
    addition: Option<Addition>,
}

impl Intrinsic {
    /// How the uniformity of its results comes about.
    pub fn behavior(self) -> Behavior {
        self.behavior
    }

    /// Whether it gives the same results for the same operands in any thread of a wave, at any
    /// time, and whichever threads are active.
    pub fn is_pure(self) -> bool {
        self.is_pure
    }

    /// Why we can call it divergent where LLVM 22 does not, if we can.
    pub fn addition(self) -> Option<Addition> {
        self.addition
    }
}

const fn opaque(behavior: Behavior) -> Intrinsic {
    Intrinsic {
        behavior,
        is_pure: false,
        addition: None,
    }
}

const fn pure(behavior: Behavior) -> Intrinsic {
    Intrinsic {
        is_pure: true,
        ..opaque(behavior)
    }
}

const fn added(behavior: Behavior, addition: Addition) -> Intrinsic {
    Intrinsic {
        addition: Some(addition),
        ..opaque(behavior)
    }
}

/// Rows of names, without the table's prefix and without overload suffixes. `name.*` stands for
/// every longer name that has no entry of its own.
pub(crate) type Table<T = Intrinsic> = &'static [(T, &'static str)];

pub(crate) struct Index<T = Intrinsic> {
    names: FxHashMap<&'static str, T>,
    families: FxHashMap<&'static str, T>,
}

impl<T: Copy> Index<T> {
    pub fn new(table: Table<T>) -> Self {
        let (mut names, mut families) = (FxHashMap::default(), FxHashMap::default());
        // A name and its separator take about 16 bytes.
        names.reserve(table.iter().map(|(_, row)| row.len() / 16).sum());
        for &(intrinsic, row) in table {
            for name in row.split_ascii_whitespace() {
                let earlier = match name.strip_suffix(".*") {
                    Some(family) => families.insert(family, intrinsic),
                    None => names.insert(name, intrinsic),
                };
                debug_assert!(earlier.is_none(), "{name} is listed twice");
            }
        }
        Self { names, families }
    }

    /// The entry for the longest prefix of `name` that is a family, or that a type follows.
    pub fn find(&self, name: &str) -> Option<T> {
        let Self { names, families } = self;
        let by_prefix = || {
            // No entry is longer than this, and hashing every prefix of a huge name is quadratic.
            let dots = name.bytes().enumerate().take(LONGEST_NAME).rev();
            dots.filter(|&(_, byte)| byte == b'.').find_map(|(dot, _)| {
                let (prefix, suffix) = (&name[..dot], &name[dot + 1..]);
                let overloaded = names.get(prefix).filter(|_| starts_with_type(suffix));
                overloaded.or_else(|| families.get(prefix))
            })
        };
        names.get(name).or_else(by_prefix).copied()
    }
}

const LONGEST_NAME: usize = 80;

/// Whether `suffix` starts with a mangled type, such as `i32`, `v4f32`, `p1i8` or `sl_f32i32s`.
fn starts_with_type(suffix: &str) -> bool {
    const SIZED: [&str; 8] = ["i", "f", "bf", "v", "p", "a", "nxv", "ppcf"];
    let is_sized = |kind| {
        suffix
            .strip_prefix(kind)
            .is_some_and(|size: &str| size.starts_with(|c: char| c.is_ascii_digit()))
    };
    SIZED.into_iter().any(is_sized)
        || ["s_", "sl_", "isVoid"]
            .iter()
            .any(|kind| suffix.starts_with(kind))
}

/// `name` is without its `llvm.`.
pub(crate) fn look_up(arch: Arch, name: &str) -> Intrinsic {
    static GENERIC: LazyLock<Index> = LazyLock::new(|| Index::new(generic::GENERIC));
    static AMDGCN: LazyLock<Index> = LazyLock::new(|| Index::new(amdgpu::AMDGCN));
    static R600: LazyLock<Index> = LazyLock::new(|| Index::new(amdgpu::R600));
    static NVVM: LazyLock<Index> = LazyLock::new(|| Index::new(nvptx::NVVM));

    // LLVM reads a call of a debug intrinsic as a record, which is no call.
    if arch == Arch::Nvptx && !name.starts_with("dbg.") {
        if let Some(name) = name.strip_prefix("nvvm.") {
            return NVVM.find(name).unwrap_or(opaque(Behavior::Call));
        }
        // LLVM takes every call for a source here, even that of plain arithmetic.
        let is_pure = GENERIC.find(name).is_some_and(Intrinsic::is_pure);
        return Intrinsic {
            is_pure,
            ..opaque(Behavior::Call)
        };
    }
    let found = match name.split_once('.') {
        Some(("amdgcn", name)) => AMDGCN.find(name),
        Some(("r600", name)) => R600.find(name),
        _ => GENERIC.find(name),
    };
    found.unwrap_or(added(Behavior::Call, Addition::UnknownIntrinsic))
}
