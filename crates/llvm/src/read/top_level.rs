//! What a module holds outside its functions' bodies.

use wavelens_core::text::Span;

use super::header::read_function;
use super::keywords::is_linkage;
use super::{Cursor, Result};
use crate::module::{FunctionData, Global, ParameterData};
use crate::name::{HashedName, Name, decimal};

/// The entities in a stretch of the text. Indices count from the start of the stretch.
pub(super) struct Piece<'t> {
    pub cursor: Cursor<'t>,
    pub triple: Option<Span>,
    pub data_layout: Option<Span>,
    pub functions: Vec<FunctionData>,
    pub parameters: Vec<ParameterData>,
    pub globals: Vec<(Span, HashedName<'t>, Global)>,
    pub types: Vec<(Span, Span)>,
    pub attribute_groups: Vec<(u64, Span)>,
    pub metadata: Vec<(u64, Span)>,
    pub named_metadata: Vec<(&'t [u8], Span)>,
    /// The globals that initialisers name. They may be defined further down.
    pub mentioned_globals: Vec<Span>,
}

impl<'t> Piece<'t> {
    /// Reads the entities that begin from `start` up to `end`.
    pub fn read(text: &'t [u8], start: usize, end: usize) -> Result<Self> {
        let mut piece = Self {
            cursor: Cursor::new(text, start),
            triple: None,
            data_layout: None,
            functions: Vec::new(),
            parameters: Vec::new(),
            globals: Vec::new(),
            types: Vec::new(),
            attribute_groups: Vec::new(),
            metadata: Vec::new(),
            named_metadata: Vec::new(),
            mentioned_globals: Vec::new(),
        };
        while piece.cursor.pos < end {
            piece.entity()?;
        }
        Ok(piece)
    }

    fn entity(&mut self) -> Result<()> {
        match self.cursor.peek() {
            b'!' => return self.metadata(),
            b'@' => return self.variable(),
            b'%' => return self.named_type(),
            b'$' => return self.comdat(),
            b'^' => return self.summary(),
            _ => {}
        }
        let cursor = &mut self.cursor;
        if cursor.at_keyword("define") || cursor.at_keyword("declare") {
            let gap_start = cursor.end;
            let mut function = read_function(cursor, &mut self.parameters)?;
            if !function.plain_text.is_empty() {
                function.plain_text.start = gap_start as u32;
            }
            self.define(function.name, Global::Function(self.functions.len() as u32));
            self.functions.push(function);
        } else if cursor.eat_keyword("attributes") {
            cursor.expect(b'#')?;
            let number = cursor.number()?;
            cursor.expect(b'=')?;
            cursor.expect(b'{')?;
            self.attribute_groups
                .push((number, cursor.any_attributes()?));
            if !cursor.eat(b'}') {
                return Err(cursor.expected("an attribute or `}`"));
            }
        } else if cursor.eat_keyword("target") {
            let is_triple = cursor.eat_keyword("triple");
            if !is_triple && !cursor.eat_keyword("datalayout") {
                return Err(cursor.expected("`triple` or `datalayout`"));
            }
            cursor.expect(b'=')?;
            let setting = if is_triple {
                &mut self.triple
            } else {
                &mut self.data_layout
            };
            *setting = Some(cursor.string()?);
        } else if cursor.eat_keyword("source_filename") {
            cursor.expect(b'=')?;
            cursor.string()?;
        } else if cursor.eat_keyword("module") {
            cursor.expect_keyword("asm")?;
            if cursor.peek() == b'(' {
                cursor.skip_bracketed()?;
            }
            cursor.string()?;
            while cursor.peek() == b'"' {
                cursor.string()?;
            }
        } else if !cursor.use_list_order()? {
            return Err(cursor.expected("a definition or a declaration"));
        }
        Ok(())
    }

    fn define(&mut self, name: Span, global: Global) {
        let key = Name::new(&self.cursor.text[name.range()][1..]);
        self.globals.push((name, key.into(), global));
    }

    fn metadata(&mut self) -> Result<()> {
        let text = self.cursor.text;
        let name = &text[self.cursor.metadata_name()?.range()][1..];
        self.cursor.expect(b'=')?;
        let node = self.cursor.metadata()?;
        match decimal(name) {
            Some(number) => self.metadata.push((number, node)),
            None => self.named_metadata.push((name, node)),
        }
        Ok(())
    }

    fn named_type(&mut self) -> Result<()> {
        let cursor = &mut self.cursor;
        let name = cursor.name()?;
        cursor.expect(b'=')?;
        cursor.expect_keyword("type")?;
        let body = if cursor.eat_keyword("opaque") {
            Span::default()
        } else {
            cursor.ty()?
        };
        self.types.push((name, body));
        Ok(())
    }

    fn comdat(&mut self) -> Result<()> {
        self.cursor.name()?;
        self.cursor.expect(b'=')?;
        self.cursor.expect_keyword("comdat")?;
        self.cursor.expect_word("a selection kind", |word| {
            matches!(
                word,
                b"any" | b"exactmatch" | b"largest" | b"nodeduplicate" | b"samesize"
            )
        })
    }

    /// An entry of a link-time summary: `^0 = module: (…)` or `^1 = flags: 8`.
    fn summary(&mut self) -> Result<()> {
        let cursor = &mut self.cursor;
        cursor.name()?;
        cursor.expect(b'=')?;
        cursor.token()?;
        cursor.expect(b':')?;
        if cursor.peek() == b'(' {
            cursor.skip_bracketed()
        } else {
            cursor.number().map(drop)
        }
    }

    /// A variable, an alias or an ifunc.
    fn variable(&mut self) -> Result<()> {
        let name = self.cursor.name()?;
        self.define(name, Global::Variable(name));
        let cursor = &mut self.cursor;
        cursor.expect(b'=')?;
        let mut has_initialiser = true;
        loop {
            let word = cursor.word();
            has_initialiser &= !matches!(word, b"external" | b"extern_weak");
            let is_qualifier = matches!(
                word,
                b"thread_local"
                    | b"unnamed_addr"
                    | b"local_unnamed_addr"
                    | b"externally_initialized"
                    | b"addrspace"
            );
            if !is_qualifier && !is_linkage(word) {
                break;
            }
            cursor.skip_word(word);
            if cursor.peek() == b'(' {
                cursor.skip_bracketed()?;
            }
        }
        let is_alias = cursor.eat_keyword("alias") || cursor.eat_keyword("ifunc");
        if !is_alias && !cursor.eat_keyword("global") && !cursor.eat_keyword("constant") {
            return Err(cursor.expected("`global`, `constant` or `alias`"));
        }
        cursor.ty()?;
        if is_alias {
            cursor.expect(b',')?;
            // An aliasee that is an expression has no type in front.
            if crate::opcode::Opcode::from_keyword(cursor.word()).is_none() {
                cursor.ty()?;
            }
        }
        if is_alias || has_initialiser {
            cursor.constant(|name| {
                self.mentioned_globals.push(name);
                Ok(())
            })?;
        }
        while cursor.eat(b',') {
            variable_property(cursor)?;
        }
        cursor.attributes().map(drop)
    }
}

fn variable_property(cursor: &mut Cursor<'_>) -> Result<()> {
    if cursor.peek() == b'!' {
        return cursor.attachment().map(drop);
    }
    let word = cursor.word();
    let start = cursor.clone();
    cursor.skip_word(word);
    match word {
        b"section" | b"partition" | b"code_model" => cursor.string().map(drop),
        b"align" => cursor.number().map(drop),
        b"comdat" if cursor.peek() == b'(' => cursor.skip_bracketed(),
        b"comdat"
        | b"no_sanitize_address"
        | b"no_sanitize_hwaddress"
        | b"sanitize_memtag"
        | b"sanitize_address_dyninit" => Ok(()),
        _ => Err(start.expected("a property of a global")),
    }
}

impl Cursor<'_> {
    /// Consumes a `uselistorder` directive, if one stands here. It changes no meaning.
    pub(crate) fn use_list_order(&mut self) -> Result<bool> {
        if self.eat_keyword("uselistorder_bb") {
            self.global_name()?;
            self.expect(b',')?;
            self.token()?;
        } else if self.eat_keyword("uselistorder") {
            self.ty()?;
            if self.peek() == b'%' {
                self.name()?;
            } else {
                self.constant(|_| Ok(()))?;
            }
        } else {
            return Ok(false);
        }
        self.expect(b',')?;
        self.expect(b'{')?;
        self.number()?;
        while self.eat(b',') {
            self.number()?;
        }
        self.expect(b'}').map(|()| true)
    }
}
