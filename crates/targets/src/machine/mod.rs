//! AMDGPU's machine instructions and registers, known by their names.
//! `docs/compilers/machine-ir.md` gives the argument for each rule.

mod generic;
mod registers;
mod selected;

pub use registers::{PhysicalRegister, RegisterFile};

/// The part that an instruction plays in its block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// None of the others.
    Plain,
    /// `PHI` or `G_PHI`.
    Phi,
    /// A terminator after which control can fall through.
    Branch,
    /// A terminator after which it cannot.
    Barrier,
    /// Mentions registers without reading or writing them: debug information, or the summary at
    /// the head of a bundle.
    Note,
}

/// How the uniformity of an instruction's results, or of its choice of edge, comes about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// Gives the same results for the same operands, at any time.
    Pure,
    /// Uniform when its operands are.
    Operands,
    /// Uniform whatever its operands are.
    AlwaysUniform,
    /// Can differ between lanes that give it the same operands.
    Source,
    /// Its result may be taken to be any value.
    Undefined,
    /// Copies a register, which may be a physical one.
    Copy,
    /// Reads the address spaces that its memory operands name.
    Load,
    /// Casts its operand to the address space of its result.
    AddressSpaceCast,
    /// Does what the intrinsic among its operands does.
    Intrinsic,
}

/// Where an instruction finds a mask of which each lane reads its own bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaskInput {
    /// Among the operands after the opcode, at this position.
    Operand(u8),
    /// In `$vcc`.
    Vcc,
}

/// What each lane's bit of a result depends on, if that result is read as a lane mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MaskOutput {
    /// The same bit of the explicit operands.
    Bitwise,
    /// The lane's own operands. The bits of inactive lanes are zero.
    Lanewise,
    /// Anything.
    Unknown,
}

/// What an instruction does to the set of active lanes, if it names `$exec` as a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExecChange {
    /// What the edges of its block say.
    Branches,
    /// Wakes the lanes that went another way.
    Rejoins,
    /// Anything.
    Unknown,
}

/// What is known about an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MachineOpcode {
    /// See [`Role`].
    pub role: Role,
    /// See [`Effect`].
    pub effect: Effect,
    /// Whether it is one of GlobalISel's, whose results are plain values of their types.
    pub is_generic: bool,
    /// Whether LLVM 22 calls it divergent for reading any vector register or lane mask, even a
    /// uniform one.
    pub distrusts_vectors: bool,
    /// See [`MaskInput`].
    pub mask_input: Option<MaskInput>,
    /// See [`MaskOutput`].
    pub mask_output: MaskOutput,
    /// See [`ExecChange`].
    pub exec_change: ExecChange,
}

impl MachineOpcode {
    /// The opcode called `name`. One that no table knows is a source of divergence.
    pub fn named(name: &str) -> Self {
        match name.strip_prefix("G_") {
            Some(name) => generic::look_up(name),
            None => selected::look_up(name),
        }
    }

    /// Whether it belongs at the end of a block.
    pub fn is_terminator(self) -> bool {
        matches!(self.role, Role::Branch | Role::Barrier)
    }

    const fn new(role: Role, effect: Effect, is_generic: bool) -> Self {
        Self {
            role,
            effect,
            is_generic,
            distrusts_vectors: !is_generic,
            mask_input: None,
            mask_output: MaskOutput::Unknown,
            exec_change: ExecChange::Unknown,
        }
    }
}

/// Rows of names. `NAME*` stands for every name that starts so. A whole name comes first, and
/// then the first row that fits.
type Table<T> = &'static [(T, &'static str)];

struct Index<T> {
    names: rustc_hash::FxHashMap<&'static str, T>,
    prefixes: Vec<(&'static str, T)>,
}

impl<T: Copy> Index<T> {
    fn new(table: Table<T>) -> Self {
        let mut index = Self {
            names: Default::default(),
            prefixes: Vec::new(),
        };
        for &(entry, row) in table {
            for name in row.split_ascii_whitespace() {
                match name.strip_suffix('*') {
                    Some(prefix) => index.prefixes.push((prefix, entry)),
                    None => {
                        let earlier = index.names.insert(name, entry);
                        debug_assert!(earlier.is_none(), "{name} is listed twice");
                    }
                }
            }
        }
        index
    }

    fn find(&self, name: &str) -> Option<T> {
        let by_prefix = || {
            let mut prefixes = self.prefixes.iter();
            prefixes.find_map(|(prefix, entry)| name.starts_with(prefix).then_some(entry))
        };
        self.names.get(name).or_else(by_prefix).copied()
    }
}
