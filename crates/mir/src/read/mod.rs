//! The parser. It works on the bytes directly, with no separate token stream, and keeps spans.

mod blocks;
mod cursor;
mod instructions;
mod registers;
mod verify;
pub(crate) mod yaml;

use rustc_hash::FxHashMap;
use wavelens_core::SyntaxError;
use wavelens_core::text::Span;
use wavelens_targets::machine::MachineOpcode;

pub(crate) use cursor::{Cursor, decimal};
use registers::RegisterNames;

use crate::body::Body;

pub(crate) type Result<T> = std::result::Result<T, SyntaxError>;

/// The state of reading one function.
struct Reader<'m> {
    cursor: Cursor<'m>,
    body: Body<'m>,
    names: RegisterNames<'m>,
    opcodes: FxHashMap<&'m [u8], MachineOpcode>,
}

/// The values of the keys that bear on uniformity.
#[derive(Default)]
struct Keys {
    name: Option<Span>,
    is_ssa: Option<Span>,
    registers: Option<Span>,
    live_ins: Option<Span>,
    body: Option<Span>,
}

impl Keys {
    fn read(text: &[u8], document: Span) -> Result<(Self, Span)> {
        let mut keys = Self::default();
        let mut first = None;
        yaml::for_each_key(text, document, |key, value| {
            first.get_or_insert(key);
            let slot = match key.of(text) {
                b"name" => &mut keys.name,
                b"isSSA" => &mut keys.is_ssa,
                b"registers" => &mut keys.registers,
                b"liveins" => &mut keys.live_ins,
                b"body" => &mut keys.body,
                _ => return Ok(()),
            };
            match slot.replace(value) {
                Some(_) => Err(key.complaint(text, "is given twice. Is a `---` missing?")),
                None => Ok(()),
            }
        })?;
        Ok((keys, first.unwrap_or(document)))
    }
}

pub(crate) fn read_function<'m>(
    text: &'m [u8],
    document: Span,
    ir: Option<&'m wavelens_llvm::Module<'m>>,
) -> Result<Body<'m>> {
    let (keys, first_key) = Keys::read(text, document)?;
    let lacks = |key| first_key.error(format!("this machine function has no `{key}`"));
    let name_value = keys.name.ok_or_else(|| lacks("name:"))?;
    let name = yaml::string(text, name_value)?;
    let ir = ir.map(|module| {
        let problem = "is not defined in the embedded LLVM IR";
        let function = module.function(&name).filter(|it| it.is_definition());
        function.ok_or_else(|| trimmed(text, name_value).complaint(text, problem))
    });
    let ir = ir.transpose()?;
    if let Some(value) = keys.is_ssa
        && *yaml::string(text, value)? == *b"false"
    {
        return Err(verify::not_ssa(&name, trimmed(text, value), "it says so"));
    }
    let code = keys.body.ok_or_else(|| lacks("body:"))?;
    let code = yaml::literal(text, code)?
        .ok_or_else(|| trimmed(text, code).error("expected `|` and then the function's blocks"))?;

    // Typical sizes, so that the pools seldom grow.
    let size = code.range().len();
    let mut reader = Reader {
        cursor: Cursor::new(text, code),
        body: Body {
            text,
            name,
            ir,
            registers: Vec::with_capacity(size / 64),
            blocks: Vec::new(),
            successors: Vec::new(),
            insts: Vec::with_capacity(size / 48),
            operands: Vec::with_capacity(size / 14),
        },
        names: RegisterNames::new(document.range().len()),
        opcodes: FxHashMap::default(),
    };
    reader.declarations(keys.registers, keys.live_ins)?;
    reader.blocks()?;
    if reader.body.blocks.is_empty() {
        return Err(first_key.error("this machine function has no blocks"));
    }
    reader.assign_register_files()?;
    verify::verify(&mut reader.body)?;
    Ok(reader.body)
}

/// The first line of a key's value, without the spaces around it.
fn trimmed(text: &[u8], value: Span) -> Span {
    let mut cursor = Cursor::new(text, value);
    cursor.skip_spaces();
    cursor.take_while(|byte| !matches!(byte, b'\r' | b'\n'))
}
