//! A module's words, with tables of what they define.

mod annotations;
mod callbacks;
mod debug;
mod descriptors;
mod extents;
mod names;
mod read;
mod resources;
mod stages;
mod tables;
mod types;
mod usage;

use std::ops::Range;
use std::sync::OnceLock;

pub(crate) use annotations::{Decorations, Flags};
pub(crate) use debug::Origin;
use rspirv::spirv::{Capability, Op};
use rustc_hash::FxHashMap;

pub(crate) use stages::Stages;
pub(crate) use types::{Shape, Type};
use wavelens_core::{CallGraph, Func, Scope};

use crate::grammar::{Syntax, Word};
use crate::rules::{Effect, Requirement, Set};
use crate::words::Raw;
use crate::{NONE, Result};

/// A SPIR-V module. Its bodies are checked further when a [`ModuleProgram`](crate::ModuleProgram)
/// loads them.
#[derive(Default)]
pub struct Module {
    pub(crate) words: Vec<u32>,
    /// In the order of the module, so that those of one function are neighbours.
    pub(crate) defs: Vec<Def>,
    /// For each id, its place in `defs`. The header's bound does not size this.
    low_ids: Vec<u32>,
    high_ids: FxHashMap<u32, u32>,
    /// The offsets of the instructions outside functions.
    outside: Vec<u32>,
    types: Vec<Type>,
    members: Vec<types::Member>,
    sets: Vec<Set>,
    pub(crate) functions: Vec<Function>,
    /// The size of a pointer, if one can be turned into a number.
    pub(crate) pointer_bits: Option<u32>,
    pub(crate) is_opencl: bool,
    /// Whether a pointer or an image of unknown origin may be volatile or coherent.
    has_volatile_memory: bool,
    /// Whether any instruction may move a thread to another subgroup.
    pub(crate) may_repack: bool,
    /// Whether a function may be called through a pointer, and whether threads can read each other's
    /// outputs.
    has_function_pointers: bool,
    shares_outputs: bool,
    /// Whether a function that an operation on a cooperative matrix calls may take a lock.
    pub(crate) callbacks_may_lock: bool,
    /// Whether a result may depend on which threads of a group compute it together.
    pub(crate) has_group_operations: bool,
    /// Whether any variable has [`Flags::ONE_LEVEL`].
    has_one_level_textures: bool,
    /// See [`Self::assume_demotes_may_terminate`].
    pub(crate) demotes_may_terminate: bool,
    /// See [`Self::follow_source_language`].
    pub(crate) follows_source_language: bool,
    /// See [`Self::suppose_threads_in_a_row`].
    pub(crate) has_threads_in_a_row: bool,
    descriptors: OnceLock<descriptors::Descriptors>,
    names: OnceLock<names::Names>,
    debug: OnceLock<debug::Debug>,
    tables: OnceLock<tables::Tables>,
}

/// What an id stands for.
#[derive(Clone, Copy)]
pub(crate) struct Def {
    pub id: u32,
    /// The offset of its instruction.
    pub at: u32,
    pub kind: Kind,
    /// Its type, or for a type itself, as a place in `Module::types`.
    pub ty: u32,
    /// For a function, a label, a parameter or a set, its number among those.
    pub number: u32,
    /// For a pointer or a handle, the variable or parameter that it comes from.
    pub root: u32,
    /// A pointer or a handle also has those of what it points into.
    pub decorations: Decorations,
    /// The scope of its `Uniform` or `UniformId` decoration.
    pub asserted: Option<Scope>,
    /// The offset of its `OpName`.
    pub name: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Type,
    Constant,
    Undefined,
    /// A variable outside functions.
    Global,
    /// Any other value outside functions. Nothing is known of it.
    Foreign,
    Function,
    Parameter,
    Label,
    /// Any other result inside a function.
    Local,
    Set,
    /// A string, a group of decorations or the like.
    Other,
}

#[derive(Default)]
pub(crate) struct Function {
    /// From its `OpFunction` up to its `OpFunctionEnd`.
    pub words: Range<u32>,
    /// Its own, then those of its parameters, then those of its body.
    pub defs: Range<u32>,
    pub num_parameters: u32,
    pub num_blocks: u32,

    /// The offset of each call, and the number of its callee.
    pub calls: Vec<(u32, u32)>,
    /// The offset of an `OpEntryPoint` that names it.
    pub entry_point: Option<u32>,
    /// A linker may choose another body, or a block ends in an unknown way.
    pub is_unsure: bool,
    pub is_called: bool,
    /// What it computes may depend on which threads run it together.
    pub is_tangled: bool,
    pub stages: Stages,
}

impl Function {
    /// One for each call.
    pub fn callees(&self) -> impl Iterator<Item = Func> {
        (self.calls.iter()).map(|&(_, callee)| Func::new(callee as usize))
    }

    pub fn parameters(&self) -> Range<u32> {
        self.defs.start + 1..self.defs.start + 1 + self.num_parameters
    }
}

impl Module {
    /// Reads a binary module. An error's range is in bytes, and its message has the offset in
    /// words.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut module = read::read(crate::words::decode(bytes)?)?;
        let members = module.annotate()?;
        module.declare_types(&members);
        module.read_assertions();
        module.find_uses()?;
        module.follow_callbacks();
        let calls = CallGraph::new(module.functions.iter().map(Function::callees));
        module.find_stages(&calls);
        Ok(module)
    }

    #[inline]
    pub(crate) fn raw(&self, at: u32) -> Raw<'_> {
        Raw::new(&self.words, at)
    }

    pub(crate) fn raws(&self, words: Range<u32>) -> impl Iterator<Item = Raw<'_>> {
        let mut at = words.start;
        std::iter::from_fn(move || {
            let raw = (at < words.end).then(|| self.raw(at))?;
            at = raw.end();
            Some(raw)
        })
    }

    fn outside(&self) -> impl Iterator<Item = Raw<'_>> {
        self.outside.iter().map(|&at| self.raw(at))
    }

    fn has_capability(&self, capability: Capability) -> bool {
        (self.outside()).any(|raw| raw.is(Op::Capability) && raw.word(1) == capability as u32)
    }

    /// The place in `defs` of what `id` stands for.
    #[inline]
    pub(crate) fn index(&self, id: u32) -> Option<u32> {
        match self.low_ids.get(id as usize) {
            Some(&index) => (index != NONE).then_some(index),
            None => self.high_ids.get(&id).copied(),
        }
    }

    #[inline]
    pub(crate) fn def(&self, id: u32) -> Option<&Def> {
        Some(&self.defs[self.index(id)? as usize])
    }

    /// The instruction that defines `id`.
    pub(crate) fn definition(&self, id: u32) -> Option<Raw<'_>> {
        Some(self.raw(self.def(id)?.at))
    }

    /// The place in `defs` of the result of `raw`.
    #[inline]
    pub(crate) fn result(&self, raw: Raw<'_>) -> Option<u32> {
        let is_own = |&index: &u32| self.defs[index as usize].at == raw.at;
        match raw.entry() {
            Some(entry) if entry.has_result => self.index(raw.word(1 + entry.has_type as usize)),
            Some(_) => None,
            None => (1..=2).find_map(|position| self.index(raw.word(position)).filter(is_own)),
        }
    }

    /// The set of an extended instruction.
    #[inline]
    pub(crate) fn set(&self, raw: Raw<'_>) -> Option<&Set> {
        if !raw.is(Op::ExtInst) && !raw.is(Op::ExtInstWithForwardRefsKHR) {
            return None;
        }
        let def = self.def(raw.word(3)).filter(|def| def.kind == Kind::Set)?;
        Some(&self.sets[def.number as usize])
    }

    #[inline]
    pub(crate) fn effect(&self, raw: Raw<'_>) -> Effect {
        match self.set(raw) {
            Some(set) => set.effect(raw.word(4)),
            None => raw.entry().map_or(Effect::Unknown, |entry| entry.effect),
        }
    }

    pub(crate) fn requirement(&self, raw: Raw<'_>) -> Option<Requirement> {
        match self.set(raw) {
            Some(set) => set.requirement(raw.word(4)),
            None => raw.entry()?.requirement,
        }
    }

    /// The positions of the operands that are or may be ids, for an instruction of a body.
    pub(crate) fn id_positions(&self, raw: Raw<'_>) -> Vec<usize> {
        let mut positions = Vec::new();
        // `parse` has refused an instruction that lacks an operand.
        let _ = self.syntax(raw).walk(raw, |word, position| {
            positions.extend(matches!(word, Word::Id | Word::Unknown).then_some(position));
        });
        positions
    }

    #[inline]
    pub(crate) fn syntax(&self, raw: Raw<'_>) -> Syntax {
        let (start, operands) = match (self.set(raw), raw.entry()) {
            (Some(set), _) => (5, set.syntax(raw.word(4)).map_or(&[][..], |it| it.operands)),
            (_, Some(entry)) => {
                let skipped = usize::from(entry.has_type) + usize::from(entry.has_result);
                (1 + skipped, &entry.syntax.operands[skipped..])
            }
            (_, None) => {
                let result = self.result(raw).map(|it| self.defs[it as usize].id);
                let position = raw.words_from(1).iter().position(|&it| Some(it) == result);
                (position.map_or(1, |it| it + 2), &[][..])
            }
        };
        let is_wide = raw.is(Op::Switch) && self.type_of(raw.word(1)).bits > Some(32);
        Syntax {
            start,
            operands,
            case_words: 1 + usize::from(is_wide),
        }
    }

    /// The bits of a scalar constant that no specialisation can change, extended with zeros.
    pub(crate) fn constant(&self, id: u32) -> Option<u64> {
        let def = self.def(id).filter(|def| def.kind == Kind::Constant)?;
        let (raw, ty) = (self.raw(def.at), self.ty(def.ty));
        let width = ty.bits.filter(|&bits| ty.is_scalar() && bits <= 64)?;
        let bits = match raw.op()? {
            Op::Constant => u64::from(raw.word(3)) | u64::from(raw.word(4)) << 32,
            Op::ConstantTrue => 1,
            Op::ConstantFalse | Op::ConstantNull => 0,
            _ => return None,
        };
        Some(bits & u64::MAX >> (64 - width))
    }
}
