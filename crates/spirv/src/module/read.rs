//! The first pass: where the instructions, the definitions and the functions are.

use rspirv::spirv::{AddressingModel, Capability, MemoryModel, Op};

use super::{Decorations, Def, Function, Kind, Module};
use crate::rules::Set;
use crate::words::{HEADER_WORDS, Raw, error};
use crate::{NONE, Result};

/// Each import costs a table, and real modules have two or three.
const MAX_SETS: usize = 256;

struct Reader {
    module: Module,
    bound: u32,
    function: Option<Function>,
    has_memory_model: bool,
    /// Whether it has an entry point, or needs none.
    is_usable: bool,
}

pub(super) fn read(words: Vec<u32>) -> Result<Module> {
    let (bound, end) = (words[3], words.len() as u32);
    let mut reader = Reader {
        module: Module {
            low_ids: vec![NONE; bound.min(end) as usize],
            defs: Vec::with_capacity(bound.min(end / 4) as usize),
            ..Module::default()
        },
        bound,
        function: None,
        has_memory_model: false,
        is_usable: false,
    };
    let mut at = HEADER_WORDS;
    while at < end {
        let raw = Raw::checked(&words, at)?;
        reader.read(raw)?;
        at = raw.end();
    }
    let fault = match () {
        () if reader.function.is_some() => "the module ends inside a function",
        () if !reader.has_memory_model => "the module ends without an OpMemoryModel",
        () if !reader.is_usable => "the module ends without an OpEntryPoint",
        () => {
            reader.module.words = words;
            return Ok(reader.module);
        }
    };
    Err(error(end..end, fault))
}

impl Reader {
    fn read(&mut self, raw: Raw<'_>) -> Result<()> {
        let Some(entry) = raw.entry() else {
            self.read_unknown(raw);
            return Ok(());
        };
        let op = entry.syntax.opcode;
        let (kind, number) = match self.function {
            Some(_) => self.read_inside(raw, op)?,
            None => self.read_outside(raw, op, entry.has_type)?,
        };
        if entry.has_result {
            let position = 1 + usize::from(entry.has_type);
            let id = *(raw.words.get(position)).ok_or_else(|| raw.error("lacks an operand"))?;
            if id == 0 || id >= self.bound {
                return Err(raw.error(format_args!("defines %{id}, outside the header's bound")));
            }
            let is_sure = |def: &Def| !def.decorations.is_guessed();
            if self.module.def(id).is_some_and(is_sure) {
                return Err(raw.error(format_args!("defines %{id} a second time")));
            }
            self.define(raw, id, kind, number);
        }
        Ok(())
    }

    /// Gives what its result would be.
    fn read_inside(&mut self, raw: Raw<'_>, op: Op) -> Result<(Kind, u32)> {
        let Some(function) = &mut self.function else {
            return Ok((Kind::Other, NONE));
        };
        let num_defs = self.module.defs.len() as u32;
        Ok(match op {
            Op::FunctionParameter if function.parameters().end == num_defs => {
                function.num_parameters += 1;
                (Kind::Parameter, function.num_parameters - 1)
            }
            Op::Label => {
                function.num_blocks += 1;
                (Kind::Label, function.num_blocks - 1)
            }
            Op::FunctionEnd => {
                (function.words.end, function.defs.end) = (raw.at, num_defs);
                self.module.functions.extend(self.function.take());
                (Kind::Other, NONE)
            }
            Op::FunctionParameter => return Err(raw.error("follows the start of the body")),
            _ if op == Op::Function || op.is_type() || op.is_constant() => {
                return Err(raw.error("stands inside a function"));
            }
            _ => (Kind::Local, NONE),
        })
    }

    fn read_outside(&mut self, raw: Raw<'_>, op: Op, has_type: bool) -> Result<(Kind, u32)> {
        use crate::rules::Effect as E;
        let module = &mut self.module;
        module.outside.push(raw.at);
        let kind = match op {
            Op::Function => {
                self.function = Some(Function {
                    words: raw.at..raw.at,
                    defs: module.defs.len() as u32..NONE,
                    ..Function::default()
                });
                return Ok((Kind::Function, module.functions.len() as u32));
            }
            Op::ExtInstImport if module.sets.len() == MAX_SETS => {
                return Err(raw.error(format_args!("follows {MAX_SETS} others")));
            }
            Op::ExtInstImport => {
                module.sets.push(Set::new(&raw.text(2)));
                return Ok((Kind::Set, module.sets.len() as u32 - 1));
            }
            Op::MemoryModel => {
                self.has_memory_model = true;
                module.is_opencl = raw.word(2) == MemoryModel::OpenCL as u32;
                module.pointer_bits = match AddressingModel::from_u32(raw.word(1)) {
                    Some(AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64) => {
                        None
                    }
                    Some(AddressingModel::Physical32) => Some(32),
                    _ => Some(64),
                };
                Kind::Other
            }
            Op::EntryPoint | Op::ConditionalEntryPointINTEL | Op::GraphEntryPointARM => {
                self.is_usable = true;
                Kind::Other
            }
            Op::Capability => {
                self.is_usable |= raw.word(1) == Capability::Linkage as u32;
                Kind::Other
            }
            Op::Undef => Kind::Undefined,
            Op::Variable => Kind::Global,
            Op::Label | Op::FunctionParameter | Op::FunctionEnd => {
                return Err(raw.error("stands outside a function"));
            }
            _ if op.is_constant() => Kind::Constant,
            _ if op.is_type() => Kind::Type,
            _ => match raw.entry().map(|entry| entry.effect) {
                Some(E::Exit(_) | E::Call | E::Phi | E::Load | E::Store | E::Barrier) => {
                    return Err(raw.error("stands outside a function"));
                }
                _ if has_type => Kind::Foreign,
                _ => Kind::Other,
            },
        };
        Ok((kind, NONE))
    }

    /// Where a result stands is the same in all instructions: first, or after its type. A fresh id
    /// there is taken for one, unless a known instruction defines it later.
    fn read_unknown(&mut self, raw: Raw<'_>) {
        let module = &self.module;
        let is_fresh = |id| id != 0 && id < self.bound && module.index(id).is_none();
        let has_type = (module.def(raw.word(1))).is_some_and(|def| def.kind == Kind::Type);
        let id = raw.word(1 + usize::from(has_type));
        let kind = match (&self.function, has_type) {
            (Some(_), _) => Kind::Local,
            (None, true) => Kind::Foreign,
            (None, false) => Kind::Type,
        };
        if is_fresh(id) {
            self.define(raw, id, kind, NONE).decorations = Decorations::GUESSED;
        }
        if self.function.is_none() {
            self.module.outside.push(raw.at);
        }
    }

    fn define(&mut self, raw: Raw<'_>, id: u32, kind: Kind, number: u32) -> &mut Def {
        let module = &mut self.module;
        let index = module.defs.len();
        match module.low_ids.get_mut(id as usize) {
            Some(low) => *low = index as u32,
            None => drop(module.high_ids.insert(id, index as u32)),
        }
        module.defs.push(Def {
            id,
            at: raw.at,
            kind,
            ty: NONE,
            number,
            root: NONE,
            decorations: Decorations::default(),
            asserted: None,
            name: NONE,
        });
        &mut module.defs[index]
    }
}
