//! Reads a large module's top level in parallel.
//!
//! The text is cut at lines that look as if they began an entity. A piece is trusted only if the
//! one before it ended exactly there, so a cut inside a string or a body costs time and no more.

use rayon::prelude::*;
use wavelens_core::SyntaxError;
use wavelens_core::text::Span;

use super::Result;
use super::top_level::Piece;
use crate::module::{Global, Module};
use crate::name::Name;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
const SMALLEST_PIECE: usize = 1 << 18;
/// A piece that starts in the wrong place may read on to the end of the text, so there are few.
const MOST_PIECES: usize = 32;

pub(crate) fn read_module(text: &[u8]) -> Result<Module<'_>> {
    check_size(text)?;
    let mut pieces = read_pieces(text)?;
    let module = assemble(text, &mut pieces)?;
    check_references(&module, &pieces)?;
    Ok(module)
}

pub(super) fn check_size(text: &[u8]) -> Result<()> {
    match u32::try_from(text.len()) {
        Ok(_) => Ok(()),
        Err(_) => Err(SyntaxError::new("the file is larger than 4 GiB", 0..0)),
    }
}

pub(super) fn read_pieces(text: &[u8]) -> Result<Vec<Piece<'_>>> {
    let content = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let mut position = text.len() - content.len();
    let mut pieces = Vec::new();
    for (start, piece) in guess_pieces(text, position) {
        if position < start {
            pieces.push(Piece::read(text, position, start)?);
            position = pieces.last().map_or(position, |piece| piece.cursor.pos);
        }
        if position == start {
            let piece = piece?;
            position = piece.cursor.pos;
            pieces.push(piece);
        }
    }
    pieces.push(Piece::read(text, position, text.len())?);
    Ok(pieces)
}

/// Each with the place where it starts.
fn guess_pieces(text: &[u8], first: usize) -> Vec<(usize, Result<Piece<'_>>)> {
    let length = (text.len() / MOST_PIECES).max(SMALLEST_PIECE);
    if text.len() <= length {
        return Vec::new();
    }
    let read = |index: usize| {
        let (from, to) = (index * length, text.len().min((index + 1) * length));
        let mut lines =
            memchr::memchr_iter(b'\n', &text[from..to]).map(|newline| from + newline + 1);
        let begins_entity = |&line: &usize| {
            matches!(
                text[line..],
                [b'@' | b'!', ..] | [b'd', b'e', b'f', b'i', b'n', b'e', b' ', ..]
            )
        };
        let start = match index {
            0 => first,
            _ => lines.find(begins_entity)?,
        };
        Some((start, Piece::read(text, start, to)))
    };
    let numbers = (0..text.len().div_ceil(length)).into_par_iter();
    numbers.with_max_len(1).filter_map(read).collect()
}

pub(super) fn assemble<'t>(text: &'t [u8], pieces: &mut [Piece<'t>]) -> Result<Module<'t>> {
    let mut module = Module::empty(text);
    let name_at = |span: Span| Name::new(&text[span.range()][1..]);
    let total = |count: fn(&Piece<'_>) -> usize| pieces.iter().map(count).sum();
    module.functions.reserve(total(|it| it.functions.len()));
    module.parameters.reserve(total(|it| it.parameters.len()));
    module.globals.reserve(total(|piece| piece.globals.len()));
    module.metadata.reserve(total(|piece| piece.metadata.len()));
    for piece in pieces {
        let functions_before = module.functions.len() as u32;
        let parameters_before = module.parameters.len() as u32;
        for (name, key, mut global) in piece.globals.drain(..) {
            if let Global::Function(index) = &mut global {
                *index += functions_before;
            }
            if module.globals.insert(key, global).is_some() {
                return Err(piece.cursor.bad_name(name, "is defined twice"));
            }
        }
        for mut function in piece.functions.drain(..) {
            function.parameters.start += parameters_before;
            function.parameters.end += parameters_before;
            module.functions.push(function);
        }
        for &(number, attributes) in &piece.attribute_groups {
            let group = module.attribute_groups.entry(number);
            group.or_default().push(attributes);
        }
        module.parameters.append(&mut piece.parameters);
        let types = piece.types.iter().map(|it| (name_at(it.0), it.1));
        module.types.extend(types);
        module.metadata.extend(piece.metadata.drain(..));
        module.named_metadata.append(&mut piece.named_metadata);
        module.triple = piece.triple.unwrap_or(module.triple);
        module.data_layout = piece.data_layout.unwrap_or(module.data_layout);
    }
    Ok(module)
}

/// Fails if an initialiser or named metadata refers to something that is not defined.
pub(super) fn check_references(module: &Module<'_>, pieces: &[Piece<'_>]) -> Result<()> {
    let text = module.text;
    for &name in pieces.iter().flat_map(|piece| &piece.mentioned_globals) {
        module.resolve_global(name)?;
    }
    for &(_, tuple) in &module.named_metadata {
        let elements = module.metadata_tuple(&text[tuple.range()]);
        let elements = elements.into_iter().flatten();
        for element in elements.filter(|it| it.starts_with(b"!")) {
            let start = element.as_ptr().addr() - text.as_ptr().addr();
            module.check_metadata(Span::new(start, start + element.len()))?;
        }
    }
    Ok(())
}
