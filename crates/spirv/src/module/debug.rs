//! Source files, lines and names. Debug information that makes no sense is ignored.

use std::sync::Arc;

use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};
use rustc_hash::FxHashMap;
use wavelens_core::Place;

use super::{Function, Module};
use crate::NONE;
use crate::words::Raw;

/// Ends a chain of scopes or of inlined calls that goes round in a circle.
const MAX_NESTING: usize = 256;
/// The number of glslang in a header.
const GLSLANG: u32 = 8;

/// The offsets of the instructions that give the line and the scope of others.
#[derive(Clone, Copy)]
pub(crate) struct Origin {
    line: u32,
    scope: u32,
}

impl Origin {
    pub const UNKNOWN: Self = Self {
        line: NONE,
        scope: NONE,
    };
}

pub(super) struct Debug {
    /// By the id of an `OpString` or a `DebugSource`.
    files: FxHashMap<u32, Arc<str>>,
    /// By a file's name.
    texts: FxHashMap<Arc<str>, Vec<u8>>,
    /// By the id of a function or a global variable, that of its description.
    descriptions: FxHashMap<u32, u32>,
    /// By the offset of a function, that of the `OpLine` before it.
    lines: FxHashMap<u32, u32>,
}

/// An instruction of `NonSemantic.Shader.DebugInfo.100` or `OpenCL.DebugInfo.100`, which agree in
/// all that is read here.
#[derive(Clone, Copy)]
struct Info<'m> {
    module: &'m Module,
    raw: Raw<'m>,
    op: DebugOp,
    numbers_are_ids: bool,
}

impl<'m> Info<'m> {
    fn new(module: &'m Module, raw: Raw<'m>) -> Option<Self> {
        Some(Self {
            module,
            raw,
            numbers_are_ids: module.set(raw)?.debug_numbers_are_ids()?,
            op: DebugOp::from_u32(raw.word(4))?,
        })
    }

    fn id(self, operand: usize) -> u32 {
        self.raw.word(5 + operand)
    }

    fn number(self, operand: usize) -> u32 {
        match self.numbers_are_ids {
            true => self.module.constant(self.id(operand)).unwrap_or(0) as u32,
            false => self.id(operand),
        }
    }

    fn info(self, operand: usize) -> Option<Self> {
        self.module.info(self.id(operand))
    }

    fn string(self, operand: usize) -> Option<Raw<'m>> {
        let raw = self.module.definition(self.id(operand));
        raw.filter(|raw| raw.is(Op::String))
    }

    fn name(self) -> Option<String> {
        Some(self.string(0)?.text(2)).filter(|name| !name.is_empty())
    }

    /// Of a scope: its source, and the scope around it.
    fn source_and_parent(self) -> (u32, Option<Self>) {
        match self.op {
            DebugOp::DebugFunction => (self.id(2), None),
            DebugOp::DebugLexicalBlock => (self.id(0), self.info(3)),
            DebugOp::DebugLexicalBlockDiscriminator => (self.id(0), self.info(2)),
            _ => (0, None),
        }
    }

    fn function_name(self) -> Option<Arc<str>> {
        let scopes = std::iter::successors(Some(self), |it| it.source_and_parent().1);
        let last = scopes.take(MAX_NESTING).last();
        let function = last.filter(|it| it.op == DebugOp::DebugFunction)?;
        Some(plain_name(&function.name()?).into())
    }
}

/// glslang appends the types of the parameters, and marks the entry point of HLSL.
pub(super) fn plain_name(name: &str) -> &str {
    let name = name.strip_prefix('@').unwrap_or(name);
    name.split_once('(').map_or(name, |parts| parts.0)
}

impl Debug {
    fn new(module: &Module) -> Self {
        let mut this = Self {
            files: FxHashMap::default(),
            texts: FxHashMap::default(),
            descriptions: FxHashMap::default(),
            lines: FxHashMap::default(),
        };
        // A string can be named many times over, and is then copied each time.
        let mut room = 8 * module.words.len();
        let (mut continued, mut line) = (None, None);
        for raw in module.outside() {
            let info = Info::new(module, raw);
            let (file, text) = match (raw.op(), info.map(|it| (it.op, it))) {
                (Some(Op::Source), _) => (Some(raw.word(3)), Some((raw, 4))),
                (Some(Op::SourceContinued), _) => (None, Some((raw, 1))),
                (_, Some((DebugOp::DebugSource, info))) => {
                    (Some(info.id(0)), info.string(1).map(|it| (it, 2)))
                }
                (_, Some((DebugOp::DebugSourceContinued, info))) => {
                    (None, info.string(0).map(|it| (it, 2)))
                }
                _ => {
                    this.note(raw, info, &mut line);
                    continue;
                }
            };
            if let Some(file) = file {
                let file = this.files.get(&file).cloned();
                if let (Some(file), Some(_)) = (&file, info) {
                    this.files.insert(raw.word(2), file.clone());
                }
                continued = file.filter(|file| !this.texts.contains_key(file));
            }
            if let (Some(file), Some((raw, position))) = (&continued, text)
                && let Some(left) = room.checked_sub(4 * raw.words.len())
                && let text @ [_, ..] = &raw.string(position)[..]
            {
                room = left;
                this.texts.entry(file.clone()).or_default().extend(text);
            }
        }
        for function in &module.functions {
            let id = module.defs[function.defs.start as usize].id;
            let mut infos =
                (module.raws(function.words.clone())).filter_map(|it| Info::new(module, it));
            let is_own =
                |it: &Info<'_>| it.op == DebugOp::DebugFunctionDefinition && it.id(1) == id;
            if let Some(found) = infos.find(is_own) {
                this.descriptions.entry(id).or_insert(found.id(0));
            }
        }
        this.texts.values_mut().for_each(drop_preamble);
        this
    }

    fn note(&mut self, raw: Raw<'_>, info: Option<Info<'_>>, line: &mut Option<u32>) {
        match (raw.op(), info.map(|it| (it.op, it))) {
            (Some(Op::String), _) => drop(self.files.insert(raw.word(1), raw.text(2).into())),
            (Some(Op::Line), _) => *line = Some(raw.at),
            (Some(Op::Function), _) => self.lines.extend(line.take().map(|line| (raw.at, line))),
            (_, Some((DebugOp::DebugFunction, info))) if !info.numbers_are_ids => {
                self.descriptions.insert(info.id(9), raw.word(2));
            }
            (_, Some((DebugOp::DebugGlobalVariable, info))) => {
                self.descriptions.insert(info.id(7), raw.word(2));
            }
            _ => *line = None,
        }
    }
}

/// Before SPIR-V 1.1 glslang puts its options in front of the text, which its lines do not count.
fn drop_preamble(text: &mut Vec<u8>) {
    const END: &[u8] = b"\n#line 1\n";
    if text.starts_with(b"// OpModuleProcessed")
        && let Some(at) = text.windows(END.len()).position(|it| it == END)
    {
        text.drain(..at + END.len());
    }
}

impl Module {
    fn debug(&self) -> &Debug {
        self.debug.get_or_init(|| Debug::new(self))
    }

    pub(crate) fn is_from_glslang(&self) -> bool {
        self.words[2] >> 16 == GLSLANG
    }

    fn info(&self, id: u32) -> Option<Info<'_>> {
        Info::new(self, self.definition(id)?)
    }

    /// Applies an instruction of debug information to the `origin` of those after it.
    pub(crate) fn follow_origin(&self, origin: &mut Origin, raw: Raw<'_>) {
        match (raw.op(), Info::new(self, raw).map(|it| it.op)) {
            (Some(Op::Line), _) | (_, Some(DebugOp::DebugLine)) => origin.line = raw.at,
            (Some(Op::NoLine), _) | (_, Some(DebugOp::DebugNoLine)) => origin.line = NONE,
            (_, Some(DebugOp::DebugScope)) => origin.scope = raw.at,
            (_, Some(DebugOp::DebugNoScope)) => origin.scope = NONE,
            _ => {}
        }
    }

    /// A line lasts to the end of its block, but glslang does not repeat it in the next.
    pub(crate) fn end_origin_with_block(&self, origin: &mut Origin) {
        if !self.is_from_glslang() {
            *origin = Origin::UNKNOWN;
        }
    }

    fn place(&self, file: u32, line: u32, column: u32) -> Option<Place> {
        let file = self.debug().files.get(&file).filter(|_| line != 0)?;
        Some(Place::new(file.clone(), line, column))
    }

    fn place_of_line(&self, at: u32) -> Option<Place> {
        let raw = (at != NONE).then(|| self.raw(at))?;
        match Info::new(self, raw) {
            Some(info) => self.place(info.id(0), info.number(1), info.number(3)),
            None => self.place(raw.word(1), raw.word(2), raw.word(3)),
        }
    }

    pub(crate) fn places(&self, origin: Origin) -> Vec<Place> {
        let Some(mut own) = self.place_of_line(origin.line) else {
            return Vec::new();
        };
        let scope = (origin.scope != NONE).then(|| Info::new(self, self.raw(origin.scope)));
        let scope = scope.flatten();
        own.function = scope.and_then(|it| it.info(0)?.function_name());
        let calls = std::iter::successors(scope.and_then(|it| it.info(1)), |it| it.info(2));
        let calls = calls.take_while(|it| it.op == DebugOp::DebugInlinedAt);
        let calls = calls.take(MAX_NESTING).filter_map(|call| {
            let scope = call.info(1)?;
            let mut place = self.place(scope.source_and_parent().0, call.number(0), 0)?;
            place.function = scope.function_name();
            Some(place)
        });
        std::iter::once(own).chain(calls).collect()
    }

    fn description(&self, function: &Function) -> Option<Info<'_>> {
        let id = self.defs[function.defs.start as usize].id;
        (self.info(*self.debug().descriptions.get(&id)?))
            .filter(|it| it.op == DebugOp::DebugFunction)
    }

    pub(crate) fn place_of_function(&self, function: &Function) -> Option<Place> {
        let described = self.description(function);
        let described = described.and_then(|it| self.place(it.id(2), it.number(3), it.number(4)));
        let before = || self.place_of_line(*self.debug().lines.get(&function.words.start)?);
        let mut place = before().or(described)?;
        place.function = self.source_name(function).map(Arc::from);
        Some(place)
    }

    pub(crate) fn source_name(&self, function: &Function) -> Option<String> {
        let as_entry = function.entry_point.map(|at| self.raw(at).text(3));
        let name = (as_entry.or_else(|| self.description(function)?.name()))
            .or_else(|| self.stated_name(&self.defs[function.defs.start as usize]))?;
        Some(plain_name(&name).to_owned()).filter(|name| !name.is_empty())
    }

    /// The ids that debug information calls variables in `function`, with their names.
    pub(crate) fn declared_variables(&self, function: &Function) -> Vec<(u32, String)> {
        let infos = (self.raws(function.words.clone())).filter_map(|raw| Info::new(self, raw));
        infos
            .filter(|it| matches!(it.op, DebugOp::DebugDeclare | DebugOp::DebugValue))
            .filter_map(|it| Some((it.id(1), it.info(0)?.name()?)))
            .collect()
    }

    /// What debug information calls a global variable.
    pub(crate) fn described_name(&self, id: u32) -> Option<String> {
        self.info(*self.debug().descriptions.get(&id)?)?.name()
    }

    pub(crate) fn embedded_text(&self, file: &str) -> Option<&[u8]> {
        self.debug().texts.get(file).map(Vec::as_slice)
    }
}
