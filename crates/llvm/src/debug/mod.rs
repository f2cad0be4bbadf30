//! Debug information. None of it is read until a report asks, and what is damaged is left out.

mod node;
mod parameters;
mod reads;
mod scopes;
mod spelling;
mod variables;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bstr::ByteSlice;
use cpp_demangle::{DemangleOptions, Symbol};
use rustc_hash::FxHashMap;
use wavelens_core::{Inst, Place};

use self::node::Node;
pub(crate) use self::node::embedded_source;
pub(crate) use self::parameters::unsigned_parameters;
pub(crate) use self::reads::{source_reads, variable_name};
pub(crate) use self::scopes::{
    GroupSync, encloses, group_context, group_sync, is_in_coalesced_group,
};
pub(crate) use self::spelling::source_spelling;
pub(crate) use self::variables::variables;
use crate::body::Body;
use crate::module::{Function, Module};
use crate::opcode::Opcode;
use crate::read::Cursor;

/// Scopes and inlined calls are followed this far, since damaged metadata can form a cycle.
const MAX_DEPTH: usize = 256;
/// How far an instruction without a place looks for a neighbour with one.
const MAX_NEIGHBOURS: usize = 16;
/// A longer symbol is not demangled: the result can be exponentially longer still.
const MAX_SYMBOL_BYTES: usize = 1024;
/// A longer instruction is searched for its location only once.
const MAX_SHORT_BYTES: usize = 512;

/// What has been read of one function's debug information.
#[derive(Default)]
pub(crate) struct DebugInfo {
    is_present: OnceLock<bool>,
    /// Where each scope starts, by the position of its node in the text.
    scopes: Mutex<FxHashMap<usize, Option<Place>>>,
    /// Where `!dbg` stands in each long instruction. One `switch` can guard many findings.
    attachments: Mutex<FxHashMap<Inst, Option<usize>>>,
}

impl DebugInfo {
    /// An instruction that the compiler made up, such as a phi, has the places of a neighbour.
    pub fn places(&self, body: &Body<'_>, inst: Inst) -> Vec<Place> {
        let mut places = self.frames(body, inst);
        if !places.iter().all(|it| is_compiler_header(&it.file)) {
            places.retain(|it| !is_compiler_header(&it.file));
        }
        places
    }

    /// Its places, with those in the compiler's own headers.
    fn frames(&self, body: &Body<'_>, inst: Inst) -> Vec<Place> {
        let module = body.function.module;
        let mentions_any = || module.text[body.function.bytes()].contains_str("!dbg");
        if !self.is_present.get_or_init(mentions_any) {
            return Vec::new();
        }
        let index = inst.index();
        let block = &body.blocks[body.block_holding(inst).index()].insts;
        let neighbours = match body.insts[index].opcode {
            Opcode::Alloca => 0,
            _ => MAX_NEIGHBOURS,
        };
        let later = (index..block.end as usize).take(neighbours + 1);
        let earlier = (block.start as usize..index).rev().take(neighbours);
        let insts = later.chain(earlier).map(Inst::new);
        let mut locations = insts.filter_map(|it| self.location(body, it));
        let has_line = |it: &Node<'_>| it.number("line") > 0;
        let location = match locations.next() {
            // Line 0 stands for merged instructions. Its scope holds them all, but a phi is better
            // shown where the paths meet.
            Some(first) if !has_line(&first) && body.insts[index].opcode == Opcode::Phi => {
                locations.find(has_line).or(Some(first))
            }
            first => first,
        };
        let frames = std::iter::successors(location, |it| {
            it.child("inlinedAt")
                .filter(|call| !is_kernel_stub(*it, *call))
        });
        let frames = frames.take(MAX_DEPTH);
        frames.filter_map(|frame| self.place(frame)).collect()
    }

    fn location<'m>(&self, body: &'m Body<'m>, inst: Inst) -> Option<Node<'m>> {
        let (module, text) = (body.function.module, body.instruction(inst).text());
        if text.len() <= MAX_SHORT_BYTES {
            return location(module, text);
        }
        let mut known = self
            .attachments
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let start = (*known.entry(inst).or_insert_with(|| attachment(text)))?;
        location(module, &text[start..])
    }

    fn place(&self, location: Node<'_>) -> Option<Place> {
        let scope = location.child("scope")?;
        let mut scopes = self.scopes.lock().unwrap_or_else(PoisonError::into_inner);
        let start = scopes.entry(scope.id()).or_insert_with(|| start_of(scope));
        let mut place = start.clone()?;
        if location.number("line") > 0 {
            (place.line, place.column) = (location.number("line"), location.number("column"));
        }
        (place.line > 0).then_some(place)
    }
}

/// The node that an instruction has attached as `!dbg`.
fn location<'m>(module: &'m Module<'m>, inst: &'m [u8]) -> Option<Node<'m>> {
    let mut cursor = Cursor::new(inst, attachment(inst)? + "!dbg".len());
    Node::new(module, cursor.metadata().ok()?.of(inst)).filter(|it| it.is("DILocation"))
}

/// Where its `!dbg` starts.
fn attachment(inst: &[u8]) -> Option<usize> {
    let mut cursor = Cursor::new(inst, 0);
    while !cursor.at_end() {
        let start = cursor.pos;
        if cursor.peek() == b'!' && cursor.eat_keyword("!dbg") {
            return Some(start);
        }
        cursor.token().ok()?;
    }
    None
}

/// `scope` and those around it, up to its function.
fn outwards(scope: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let scopes = std::iter::successors(Some(scope), |it| {
        (!it.is("DISubprogram")).then(|| it.child("scope"))?
    });
    scopes.take(MAX_DEPTH)
}

/// The file and function of `scope`, with its first line if that is known, or else with line 0.
fn start_of(scope: Node<'_>) -> Option<Place> {
    let file = outwards(scope).find_map(|it| it.child("file"))?;
    let mut place = Place::new(file.string("filename")?, 0, 0);
    let is_elsewhere = |directory: &String| !matches!(directory.as_str(), "" | ".");
    place.directory = file.string("directory").filter(is_elsewhere).map(Arc::from);
    place.md5 = md5(file);
    let subprogram = outwards(scope).find(|it| it.is("DISubprogram"));
    place.function = subprogram.and_then(name_of).map(Arc::from);
    let is_in_file = |it: &Node<'_>| it.child("file").is_none_or(|it| it.id() == file.id());
    let mut in_file = outwards(scope).take_while(is_in_file);
    if let Some(first) = in_file.find(|it| it.number("line") > 0) {
        (place.line, place.column) = (first.number("line"), first.number("column"));
    }
    Some(place)
}

fn md5(file: Node<'_>) -> Option<[u8; 16]> {
    let digits = file.string("checksum").filter(|it| it.len() == 32)?;
    let sum = u128::from_str_radix(&digits, 16).ok()?;
    (file.field("checksumkind")? == b"CSK_MD5").then(|| sum.to_be_bytes())
}

/// Whether `file` declares the language's built-ins. Nobody looks there for a bug of theirs.
fn is_compiler_header(file: &str) -> bool {
    let parts: Vec<&str> = file.split(['/', '\\']).collect();
    let is_clangs = |it: &[&str]| {
        it[0] == "clang" && it[1].starts_with(|it: char| it.is_ascii_digit()) && it[2] == "include"
    };
    parts[0] == "<built-in>" || parts.windows(3).any(is_clangs)
}

fn subprogram(function: Function<'_>) -> Option<Node<'_>> {
    Node::new(function.module, function.attachment("dbg")?).filter(|it| it.is("DISubprogram"))
}

fn name_of(subprogram: Node<'_>) -> Option<String> {
    subprogram.string("name").filter(|it| !it.is_empty())
}

/// Clang moves the body of an OpenCL kernel into a function. Whether `call`, which `location` was
/// inlined at, is the kernel's own call of that, which stands in no source.
fn is_kernel_stub(location: Node<'_>, call: Node<'_>) -> bool {
    let is_stub = || {
        let kernel = call.child("scope").filter(|it| it.is("DISubprogram"))?;
        let outermost = outwards(location.child("scope")?).last()?;
        let symbol = outermost.string("linkageName")?;
        Some(symbol.strip_prefix("__clang_ocl_kern_imp_")? == name_of(kernel)?)
    };
    is_stub().unwrap_or(false)
}

pub(crate) fn own_place(function: Function<'_>) -> Option<Place> {
    start_of(subprogram(function)?).filter(|place| place.line > 0)
}

pub(crate) fn source_name(function: Function<'_>) -> Option<String> {
    let recorded = subprogram(function).and_then(name_of);
    recorded.or_else(|| demangle(&function.name()))
}

/// The name alone, as debug information has it.
fn demangle(symbol: &[u8]) -> Option<String> {
    /// Refuses to grow without bounds.
    struct Bounded(String);
    impl std::fmt::Write for Bounded {
        fn write_str(&mut self, text: &str) -> std::fmt::Result {
            self.0.push_str(text);
            let fits = self.0.len() <= 4 * MAX_SYMBOL_BYTES;
            fits.then_some(()).ok_or(std::fmt::Error)
        }
    }
    if !symbol.starts_with(b"_Z") || symbol.len() > MAX_SYMBOL_BYTES {
        return None;
    }
    let options = DemangleOptions::new().no_params().no_return_type();
    let mut name = Bounded(String::new());
    let symbol = Symbol::new(symbol).ok()?;
    symbol.structured_demangle(&mut name, &options).ok()?;
    Some(name.0)
}
