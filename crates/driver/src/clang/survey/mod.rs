//! Finds the user's kernels and device functions, and which of them got code.
//!
//! A module has no trace of a template that is never instantiated, so only the text can show it.
//! The text is read as it is written, from the [`qualifiers`] that clang says it has kept.

mod functions;
mod macros;
pub mod qualifiers;
mod subprograms;
mod text;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use self::functions::{Function, Macros};
use self::macros::Certain;
use self::qualifiers::{Location, Use};
use self::subprograms::Subprograms;
use self::text::Text;
use crate::compiled::{Definition, Kind};
use crate::tokens::Token;

/// A word with one of these in it, in any case, may name an operation that needs other threads.
const SYNC_PARTS: [&str; 7] = [
    "ballot",
    "barrier",
    "cooperative_groups",
    "group_",
    "mma",
    "shfl",
    "sync",
];
/// So may these: the vendors' namespaces, and inline asm.
const SYNC_WORDS: [&str; 7] = ["__asm", "__asm__", "asm", "cg", "cub", "hipcub", "rocprim"];

/// One run of clang.
pub struct Run<'a> {
    pub is_opencl: bool,
    /// The main file, and the headers that are not system ones, as clang names them.
    pub files: Vec<&'a Path>,
    /// The text that clang has read under a name.
    pub read: &'a dyn Fn(&Path) -> Option<Vec<u8>>,
    pub diagnostics: &'a str,
    pub module: &'a [u8],
}

/// The kernels, and the device functions that may hide a bug.
pub fn definitions(run: &Run<'_>) -> Vec<Definition> {
    let uses = qualifiers::uses(run.diagnostics);
    // A system header's macro can bring a qualifier into the user's code.
    let of_macros = uses.iter().flat_map(|it| &it.expansion);
    let of_macros = of_macros.map(|it| Path::new(it.path));
    let mut bytes = BTreeMap::new();
    for path in run.files.iter().copied().chain(of_macros) {
        (bytes.entry(path)).or_insert_with(|| (run.read)(path).unwrap_or_default());
    }
    let texts = bytes.iter().map(|(&path, it)| (path, Text::new(it)));
    let texts = texts.collect();
    let mut survey = Survey::new(run.is_opencl, &texts);
    uses.iter().for_each(|it| survey.add_reported(it));
    for path in &run.files {
        survey.add_written(path);
    }
    survey.definitions(&Subprograms::new(run.module))
}

struct Survey<'t> {
    is_opencl: bool,
    texts: &'t BTreeMap<&'t Path, Text<'t>>,
    macros: Macros<'t>,
    certain: Certain<'t>,
    found: Vec<Found<'t>>,
    /// The address of each token of the code that clang has reported.
    reported: HashSet<*const u8>,
}

/// A function in the user's code.
struct Found<'t> {
    kind: Kind,
    function: Function<'t>,
    path: &'t Path,
    /// From its qualifier to the start of its body.
    lines: RangeInclusive<u32>,
}

impl Found<'_> {
    fn key(&self) -> (Kind, &Path, u32, &[u8]) {
        (
            self.kind,
            self.path,
            self.function.line,
            &self.function.name,
        )
    }
}

impl<'t> Survey<'t> {
    fn new(is_opencl: bool, texts: &'t BTreeMap<&'t Path, Text<'t>>) -> Self {
        let macros = texts.values().flat_map(|it| &it.macros);
        let certain = Certain::new(macros.clone());
        let macros = macros.filter(|it| it.parameters.is_some());
        Self {
            is_opencl,
            macros: macros.map(|it| it.name).collect(),
            certain,
            texts,
            found: Vec::new(),
            reported: HashSet::new(),
        }
    }

    /// What a function is that has the qualifier at the start of `tokens`.
    fn kind(&self, tokens: &[Token<'_>]) -> Option<Kind> {
        let word = |at: usize| tokens.get(at).map_or(&b""[..], |it| it.text);
        // `__attribute__((global))` is what `__global__` stands for.
        let second = word(if word(0) == b"__attribute__" { 3 } else { 1 });
        match (self.is_opencl, word(0), second) {
            (false, b"__global__", _)
            | (false, b"__attribute__", b"global")
            | (true, b"__kernel", _)
            | (true, b"kernel", b"void" | b"__attribute__") => Some(Kind::Kernel),
            (false, b"__device__", _)
            | (false, b"__attribute__", b"device")
            | (true, b"static" | b"inline" | b"template", _) => Some(Kind::DeviceFunction),
            _ => None,
        }
    }

    fn defined_by(&self, tokens: impl Iterator<Item = Token<'t>>) -> Option<Function<'t>> {
        functions::defined_by(self.certain.expand_head(tokens), &self.macros)
    }

    fn add_reported(&mut self, qualifier: &Use<'t>) {
        if let Some((address, found)) = self.function_of(qualifier) {
            self.reported.insert(address);
            self.found.extend(found);
        }
    }

    /// The address of the token of the code that brings in `qualifier`, and the function that it
    /// belongs to. Only the macros that lead to the qualifier are expanded.
    fn function_of(&self, qualifier: &Use<'t>) -> Option<(*const u8, Option<Found<'t>>)> {
        let tail = |it: &Location<'t>| self.texts[Path::new(it.path)].tail(it.line, it.column);
        // A macro from the command line cannot be read, and is taken for the qualifier itself.
        let mut tails: Vec<_> = qualifier.expansion.iter().map_while(tail).collect();
        let depth = tails.iter().position(|it| self.kind(it.0).is_some());
        tails.truncate(depth.map_or(tails.len(), |it| it + 1));
        let start = tails.first().filter(|it| it.1.is_none())?.0[0];
        let (innermost, mut within) = tails.pop()?;
        let kind = match qualifier.is_kernel {
            true => Kind::Kernel,
            false => Kind::DeviceFunction,
        };
        let (mut expanded, mut rest) = (Vec::new(), &innermost[1..]);
        while let Some((used, (tail, outer))) = within.zip(tails.pop()) {
            expanded.extend(rest);
            (expanded, rest) = used.expand(expanded, tail);
            within = outer;
        }
        // What a macro makes counts as written where the macro is used.
        let line = start.line;
        let expanded = expanded.into_iter().map(|it| Token { line, ..it });
        let function = self.defined_by(expanded.chain(rest.iter().copied()));
        let last_of_use = rest
            .first()
            .map_or(u32::MAX, |it| it.line.saturating_sub(1));
        let found = function.map(|function| Found {
            kind,
            path: Path::new(qualifier.expansion[0].path),
            lines: line..=function.body_line.max(last_of_use),
            function,
        });
        Some((start.text.as_ptr(), found))
    }

    /// Adds the functions of a file whose qualifiers clang has not reported: those that the
    /// preprocessor removes, OpenCL's kernels, and those that spell out the attribute.
    fn add_written(&mut self, path: &'t Path) {
        let text = &self.texts[path];
        for (at, token) in text.code.iter().enumerate().filter(|_| !text.is_system) {
            let kind = match (self.kind(&text.code[at..]), text.is_conditional[at]) {
                // OpenCL has no kernel templates, so only the preprocessor can keep one from its code.
                (Some(Kind::Kernel), is_conditional) if is_conditional || self.is_opencl => {
                    Kind::ConditionalKernel
                }
                (Some(kind), false) if !self.reported.contains(&token.text.as_ptr()) => kind,
                _ => continue,
            };
            let function = self.defined_by(text.code[at + 1..].iter().copied());
            self.found.extend(function.map(|function| Found {
                kind,
                path,
                lines: token.line..=function.body_line,
                function,
            }));
        }
    }

    /// The functions and macros that may come to a barrier or a warp operation. That goes by the
    /// words in their bodies, and by the names of the functions and macros that they use.
    fn synchronising(&self) -> HashSet<Vec<u8>> {
        let of_opencl = self.texts.values().filter(|_| self.is_opencl);
        let of_opencl = of_opencl.flat_map(|it| functions::outermost(&it.code, &self.macros));
        let of_opencl: Vec<_> = of_opencl.collect();
        let mut mentioned_by: HashMap<&[u8], Vec<&[u8]>> = HashMap::new();
        for function in self.found.iter().map(|it| &it.function).chain(&of_opencl) {
            for word in &function.words {
                mentioned_by.entry(word).or_default().push(&function.name);
            }
        }
        for it in self.texts.values().flat_map(|it| &it.macros) {
            let parameters = it.parameters.as_deref().unwrap_or_default();
            for word in it.body.iter().filter(|it| !parameters.contains(&it.text)) {
                mentioned_by.entry(word.text).or_default().push(it.name);
            }
        }
        let may_sync = |word: &&[u8]| {
            let lower = word.to_ascii_lowercase();
            SYNC_PARTS.iter().any(|it| lower.contains_str(it))
                || SYNC_WORDS.iter().any(|it| it.as_bytes() == *word)
        };
        let mut pending: Vec<_> = mentioned_by.keys().copied().filter(may_sync).collect();
        let mut reached = HashSet::new();
        while let Some(word) = pending.pop() {
            let names = mentioned_by.remove(word).into_iter().flatten();
            pending.extend(names.filter(|name| reached.insert(name.to_vec())));
        }
        reached
    }

    fn definitions(&self, subprograms: &Subprograms<'_>) -> Vec<Definition> {
        let synchronising = self.synchronising();
        let names_of = |is_wanted: fn(Kind) -> bool| -> HashSet<&[u8]> {
            let found = self.found.iter().filter(|it| is_wanted(it.kind));
            found.map(|it| &it.function.name[..]).collect()
        };
        let (names, kept_kernels) = (names_of(|_| true), names_of(|it| it == Kind::Kernel));
        // A file that is included several times can define a function each time, under another name.
        let mut copies = BTreeMap::new();
        for it in &self.found {
            *copies.entry(it.key()).or_insert(0) += 1;
        }
        let is_compiled = |it: &Found<'_>| {
            let name = &it.function.name[..];
            let lines = match self.texts[it.path].is_renumbered {
                true => 0..=u32::MAX,
                false => it.lines.clone(),
            };
            let is_other_arm =
                || kept_kernels.contains(name) || subprograms.has(name, 0..=u32::MAX);
            // A macro has changed the name if a function on these lines has none that we know.
            let on_lines = subprograms.names_in(it.path, it.lines.clone());
            let renamed: HashSet<_> = on_lines.filter(|it| !names.contains(it)).collect();
            subprograms.has(name, lines)
                || renamed.len() >= copies[&it.key()]
                || (it.kind == Kind::ConditionalKernel && is_other_arm())
        };
        let may_hide_bug = |it: &&Found<'_>| {
            it.kind != Kind::DeviceFunction || synchronising.contains(&it.function.name)
        };
        let definition = |it: &Found<'_>| Definition {
            kind: it.kind,
            name: it.function.name.to_str_lossy().into_owned(),
            path: PathBuf::from(it.path),
            line: it.function.line,
            is_compiled: is_compiled(it),
        };
        self.found
            .iter()
            .filter(may_hide_bug)
            .map(definition)
            .collect()
    }
}
