//! The names of a draft's blocks and values.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use wavelens_core::{Block, Inst};

use super::draft::Source;
use crate::body::Body;
use crate::name::{Name, decimal};

pub(super) enum Label<'b> {
    /// It has a number that its definition leaves out.
    Implicit,
    Number,
    Text(Cow<'b, [u8]>),
}

impl<'b> Label<'b> {
    /// `spelling` has no sigil and no colon.
    pub fn written(spelling: &'b [u8]) -> Self {
        match spelling {
            b"" => Self::Implicit,
            _ if spelling == b"\"\"" || decimal(spelling).is_some() => Self::Number,
            _ => Self::Text(spelling.into()),
        }
    }
}

#[derive(Clone, Copy)]
enum Named {
    Parameter(usize),
    Result(Inst),
    Block(Block),
    New,
}

/// What each name meant in the body's text.
pub(super) struct Names<'b> {
    known: FxHashMap<Name<'b>, Named>,
    last_suffix: usize,
    /// The first number after those of the parameters.
    pub first_number: u64,
}

impl<'b> Names<'b> {
    pub fn new(body: &Body<'b>) -> Self {
        let text = body.function.module.text;
        let name = |spelling: Option<&'b [u8]>, number: u32| match spelling {
            None | Some(b"" | b"\"\"") => Name::Number(number.into()),
            Some(spelling) => Name::new(spelling),
        };
        let (mut known, mut first_number) = (FxHashMap::default(), 0);
        known.reserve(body.num_values() + body.blocks.len());
        for (index, data) in body.function.parameter_data().iter().enumerate() {
            let number = body.parameter_numbers[index];
            let name = name(text[data.name.range()].get(1..), number);
            if let Name::Number(number) = name {
                first_number = number + 1;
            }
            known.insert(name, Named::Parameter(index));
        }
        for (index, data) in body.blocks.iter().enumerate() {
            let name = name(Some(&text[data.name.range()]), data.number);
            known.insert(name, Named::Block(Block::new(index)));
        }
        for (index, data) in body.insts.iter().enumerate() {
            if data.has_result {
                let name = name(text[data.name.range()].get(1..), data.number);
                known.insert(name, Named::Result(Inst::new(index)));
            }
        }
        Self {
            known,
            last_suffix: 0,
            first_number,
        }
    }

    /// `spelling` has no sigil.
    pub fn block(&self, spelling: &'b [u8]) -> Option<Block> {
        match self.known.get(&Name::new(spelling))? {
            Named::Block(block) => Some(*block),
            _ => None,
        }
    }

    /// `spelling` has no sigil.
    pub fn value(&self, spelling: &'b [u8]) -> Option<Source<'b>> {
        match *self.known.get(&Name::new(spelling))? {
            Named::Parameter(index) => Some(Source::Parameter(index)),
            Named::Result(inst) => Some(Source::Result(inst)),
            _ => None,
        }
    }

    /// The blocks that had numbers, with those numbers.
    pub fn numbered_blocks(&self) -> impl Iterator<Item = (u64, Block)> {
        self.known.iter().filter_map(|entry| match entry {
            (&Name::Number(number), &Named::Block(block)) => Some((number, block)),
            _ => None,
        })
    }

    /// A name that nothing else has. As in LLVM, one counter gives all the suffixes.
    pub fn fresh(&mut self, base: &str) -> Label<'b> {
        if base.is_empty() {
            return Label::Number;
        }
        let mut name = base.to_owned();
        while (self.known).contains_key(&Name::Text(name.clone().into_bytes().into())) {
            self.last_suffix += 1;
            name = format!("{base}{}", self.last_suffix);
        }
        let is_plain = !name.starts_with(|first: char| first.is_ascii_digit())
            && (name.bytes()).all(|byte| byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte));
        let spelling = match is_plain {
            true => name.clone().into_bytes(),
            false => quoted(name.as_bytes()),
        };
        (self.known).insert(Name::Text(name.into_bytes().into()), Named::New);
        Label::Text(spelling.into())
    }
}

/// `text` as a string of LLVM's.
pub(super) fn quoted(text: &[u8]) -> Vec<u8> {
    let mut string = vec![b'"'];
    for &byte in text {
        match byte {
            b' '..=b'~' if !b"\"\\".contains(&byte) => string.push(byte),
            _ => string.extend(format!("\\{byte:02X}").bytes()),
        }
    }
    string.push(b'"');
    string
}
