//! How each family of GPUs serves memory, and the built-ins and inline asm that access it.

use wavelens_core::text::split_name;
use wavelens_core::{Atomicity, MemorySystem, Regions};

use super::{CallExtent, Input};
use crate::asm::{Asm, Operand, Term, bindings};
use crate::{Arch, Subtarget};

/// The processors that share a [`MemorySystem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Nvidia,
    /// With CDNA 1 and 2.
    Gcn,
    Cdna3,
    Cdna4,
    Rdna,
}

/// A read of 16 bytes serves lanes 0 to 3 with 20 to 23, 4 to 7 with 16 to 19, and so on. From Composable
/// Kernel's "Understanding AMD GPU LDS and Bank Conflicts", which also gives the banks.
const WIDE_READS_OF_GCN: Option<[u8; 8]> = Some([0, 1, 2, 3, 1, 0, 3, 2]);

impl Family {
    pub fn of(arch: Arch, cpu: &str) -> Self {
        match cpu.strip_prefix("gfx").unwrap_or_default().as_bytes() {
            _ if arch == Arch::Nvptx => Self::Nvidia,
            [b'9', b'4', _] | [b'9', b'-', b'4', ..] => Self::Cdna3,
            [b'9', b'5', _] => Self::Cdna4,
            [b'1', ..] => Self::Rdna,
            _ => Self::Gcn,
        }
    }

    /// The bytes of a segment, the banks, and the phases of a wide read. NVIDIA's are from the CUDA C++ Best
    /// Practices Guide. AMD's segment is a line of the vector cache, as Linux's `amdkfd` driver lists it.
    fn row(self) -> (u32, u32, Option<[u8; 8]>) {
        match self {
            Self::Nvidia => (32, 32, None),
            Self::Gcn => (64, 32, WIDE_READS_OF_GCN),
            Self::Cdna3 => (128, 32, WIDE_READS_OF_GCN),
            Self::Cdna4 => (128, 64, None),
            Self::Rdna => (128, 32, None),
        }
    }
}

/// A read or a write that a built-in or inline asm makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallAccess {
    /// The position of the argument that is the address. `None` if a template of asm computes that.
    pub pointer: Option<usize>,
    /// A constant that is added to it.
    pub offset: i64,
    /// The position of an argument that counts whole accesses from there.
    pub index: Option<usize>,
    /// See [`Size`].
    pub size: Size,
    /// What is known where that is [unknown](Size::Unknown).
    pub extent: Option<CallExtent>,
    /// The position of the argument that [decides what it writes](wavelens_core::MemoryOperation::stored_from).
    pub stored_from: Option<usize>,
    /// Whether it writes.
    pub is_write: bool,
    /// See [`Atomicity`].
    pub atomicity: Atomicity,
    /// Where it leads, if the instruction says.
    pub regions: Option<Regions>,
}

/// How much a [`CallAccess`] moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// So many bytes.
    Bytes(u32),
    /// The call's result.
    Result,
    /// Its first argument.
    FirstArgument,
    /// It is not known.
    Unknown,
}

impl CallAccess {
    fn new(pointer: usize, size: Size, is_write: bool) -> Self {
        Self {
            pointer: Some(pointer),
            atomicity: Atomicity::Plain,
            offset: 0,
            index: None,
            size,
            extent: None,
            stored_from: None,
            is_write,
            regions: None,
        }
    }

    fn atomic(is_write: bool) -> Self {
        Self {
            atomicity: Atomicity::Atomic,
            ..Self::new(0, Size::Result, is_write)
        }
    }

    /// What any other call of the library's function `symbol` may do with the pointer at `position`.
    pub fn through(symbol: &str, position: usize) -> Option<Self> {
        let has = |words: &[&str]| words.iter().any(|it| symbol.contains(it));
        let is_harmless = has(&[
            "_image",
            "assert",
            "invariant",
            "isspacep",
            "llvm.amdgcn.is.",
            "lifetime",
            "objectsize",
            "prefetch",
            "ptrmask",
            "__to_",
        ]);
        let is_read = has(&["block_read", "ldmatrix", ".load", "printf"]) && !has(&[".lds"]);
        let is_copy = has(&["async_work_group", "cp.async", "memcpy", "memmove"]);
        let is_source = is_copy && position > 0;
        (!is_harmless).then(|| Self {
            extent: CallExtent::of_function(symbol, position),
            stored_from: (is_copy && !is_source).then_some(1),
            ..Self::new(position, Size::Unknown, !is_read && !is_source)
        })
    }

    /// That of the function called `symbol`. From OpenCL C, "Vector Data Load and Store Functions" and "Atomic
    /// Functions", and from `IntrinsicsNVVM.td`.
    pub fn of_function(symbol: &str) -> Option<Self> {
        if symbol.starts_with("llvm.nvvm.ldg.global.") {
            return Some(Self {
                regions: Some(Regions::GLOBAL),
                ..Self::new(0, Size::Result, false)
            });
        }
        if symbol.starts_with("llvm.nvvm.atomic.") || symbol.starts_with("llvm.amdgcn.atomic.") {
            return Some(Self::atomic(true));
        }
        let name = split_name(symbol.strip_prefix("_Z")?)?.0;
        if name.starts_with("atom_") || name.starts_with("atomic_") && name != "atomic_init" {
            return Some(Self::atomic(!name.starts_with("atomic_load")));
        }
        // These have a second result of the same type.
        if matches!(name, "fract" | "modf" | "sincos") {
            return Some(Self {
                stored_from: Some(0),
                ..Self::new(1, Size::Result, true)
            });
        }
        let is_write = name.starts_with("vstore");
        let rest = name.strip_prefix(if is_write { "vstore" } else { "vload" })?;
        let size = match rest.split_once("_half") {
            // Three halves are then aligned like four.
            Some(("a", count)) if count.starts_with('3') => Size::Unknown,
            Some((_, count)) => {
                let count = count.split('_').next().and_then(|it| it.parse::<u8>().ok());
                Size::Bytes(2 * u32::from(count.unwrap_or(1)))
            }
            None if is_write => Size::FirstArgument,
            None => Size::Result,
        };
        let index = usize::from(is_write);
        Some(Self {
            index: Some(index),
            ..Self::new(index + 1, size, is_write)
        })
    }
}

impl Subtarget {
    /// See [`MemorySystem`].
    pub fn memory_system(self) -> MemorySystem {
        let mut memory = MemorySystem::default();
        (memory.segment_bytes, memory.banks, memory.wide_read_phases) = self.family.row();
        memory.joins_unaligned = self.family != Family::Nvidia;
        memory
    }

    /// One for each address in a template of PTX.
    pub fn asm_accesses(self, code: &str, constraints: &str) -> Vec<CallAccess> {
        let (asm, bindings) = (Asm::parse(self.arch(), code), bindings(constraints));
        let mut accesses = Vec::new();
        for statement in asm.statements.iter().filter(|_| self.arch() == Arch::Nvptx) {
            let parts: Vec<_> = statement.opcode.split(['.', ':']).collect();
            let has = |words: &[&str]| parts.iter().any(|it| words.contains(it));
            let is_listed = matches!(
                parts[0],
                "atom"
                    | "cp"
                    | "ld"
                    | "ldmatrix"
                    | "ldu"
                    | "multimem"
                    | "red"
                    | "st"
                    | "stmatrix"
                    | "wmma"
            );
            if !is_listed || has(&["const", "local", "param"]) {
                continue;
            }
            // An asynchronous copy has its destination first, in its operands and in its name.
            let mut spaces = parts.iter().filter_map(|it| match *it {
                "global" => Some(Regions::GLOBAL),
                "shared" => Some(Regions::SHARED),
                _ => None,
            });
            let count = parts
                .iter()
                .find_map(|it| it.strip_prefix('v')?.parse::<u8>().ok());
            let bits = parts.last().and_then(|it| {
                it.trim_start_matches(char::is_alphabetic)
                    .parse::<u8>()
                    .ok()
            });
            let is_plain = asm.statements.len() == 1
                && statement.predicate.is_none()
                && has(&["atom", "ld", "ldu", "red", "st"])
                && !has(&["async", "bulk"]);
            let size = bits
                .filter(|_| is_plain)
                .map(|it| u32::from(count.unwrap_or(1)) * u32::from(it / 8));
            let mut is_write = !has(&["ld", "ldmatrix", "ldu", "load"]);
            // An operand with the constraint `m` stands for an address, brackets and all.
            let has_address = statement
                .operands
                .iter()
                .any(|it| matches!(it, Operand::Address(..) | Operand::Expression(_)));
            if !has_address && !statement.operands.is_empty() && !has(&["mma", "wait_group"]) {
                accesses.push(CallAccess {
                    pointer: None,
                    ..CallAccess::new(0, Size::Unknown, is_write)
                });
            }
            // The third operand of a copy is the size of its destination. Less may be read.
            let mut copied = match statement.operands.get(2) {
                _ if asm.statements.len() > 1
                    || statement.predicate.is_some()
                    || !has(&["ca", "cg"]) =>
                {
                    None
                }
                Some(&Operand::Plain(Term::Integer(bits))) => bits.try_into().ok().map(Input::Bits),
                Some(&Operand::Plain(Term::Placeholder(number))) => bindings
                    .get(number)
                    .and_then(|it| it.argument)
                    .map(Input::Argument),
                _ => None,
            };
            for operand in &statement.operands {
                let (pointer, offset) = match *operand {
                    Operand::Address(Term::Placeholder(number), offset)
                        if asm.statements.len() == 1 =>
                    {
                        (bindings.get(number).and_then(|it| it.argument), offset)
                    }
                    Operand::Address(..) | Operand::Expression(_) => (None, 0),
                    _ => continue,
                };
                let size = size
                    .filter(|_| pointer.is_some())
                    .map_or(Size::Unknown, Size::Bytes);
                accesses.push(CallAccess {
                    pointer,
                    offset,
                    extent: has(&["async"]).then(|| CallExtent::of_bytes(copied.take(), true)),
                    regions: spaces.next(),
                    atomicity: match has(&[
                        "acq_rel", "acquire", "atom", "red", "relaxed", "release",
                    ]) {
                        true => Atomicity::Atomic,
                        false if has(&["volatile"]) => Atomicity::Volatile,
                        false => Atomicity::Plain,
                    },
                    ..CallAccess::new(0, size, std::mem::take(&mut is_write))
                });
            }
        }
        accesses
    }
}

/// The memory that the intrinsic called `symbol` tests a pointer for.
pub fn tested_regions(symbol: &str) -> Option<Regions> {
    match symbol {
        "llvm.amdgcn.is.shared" | "llvm.nvvm.isspacep.shared" => Some(Regions::SHARED),
        "llvm.nvvm.isspacep.global" => Some(Regions::GLOBAL),
        _ => None,
    }
}

/// Whether the function called `symbol` takes many times as long as an addition: a transcendental function,
/// a root, a division, or the read of an image, in any library.
pub fn is_costly(symbol: &str) -> bool {
    const STEMS: &str = "acos asin atan cbrt cos div erf ex2 exp fmod hypot image lg2 lgamma log norm pow rcp \
                         read_image remainder rnorm rsqrt sin sqrt tan tex tgamma write_image";
    let name = symbol
        .strip_prefix("_Z")
        .and_then(split_name)
        .map_or(symbol, |it| it.0);
    let mut words = name.split(['.', '_']).chain([name]);
    words.any(|word| word != "expect" && STEMS.split(' ').any(|it| word.starts_with(it)))
}
