//! What a module holds outside its functions' bodies.

use wavelens_core::SyntaxError;

use super::header::read_function;
use super::keywords::is_linkage;
use super::{Cursor, Result};
use crate::module::{Global, Module};
use crate::name::{Name, decimal};
use crate::span::Span;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

pub(crate) fn read_module(text: &[u8]) -> Result<Module<'_>> {
    if u32::try_from(text.len()).is_err() {
        return Err(SyntaxError::new("the file is larger than 4 GiB", 0..0));
    }
    let start = if text.starts_with(BYTE_ORDER_MARK) {
        BYTE_ORDER_MARK.len()
    } else {
        0
    };
    let mut reader = ModuleReader {
        cursor: Cursor::new(text, start),
        module: Module::empty(text),
        mentioned_globals: Vec::new(),
    };
    while !reader.cursor.at_end() {
        reader.entity()?;
    }
    for &name in &reader.mentioned_globals {
        reader.module.resolve_global(name)?;
    }
    Ok(reader.module)
}

struct ModuleReader<'t> {
    cursor: Cursor<'t>,
    module: Module<'t>,
    /// Those that initialisers name. They may be defined further down.
    mentioned_globals: Vec<Span>,
}

impl ModuleReader<'_> {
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
            let function = read_function(cursor, &mut self.module.parameters)?;
            self.define(
                function.name,
                Global::Function(self.module.functions.len() as u32),
            )?;
            self.module.functions.push(function);
        } else if cursor.eat_keyword("attributes") {
            cursor.expect(b'#')?;
            let number = cursor.number()?;
            cursor.expect(b'=')?;
            cursor.expect(b'{')?;
            self.module
                .attribute_groups
                .entry(number)
                .or_default()
                .push(cursor.attributes()?);
            if !cursor.eat(b'}') {
                return Err(cursor.expected("an attribute or `}`"));
            }
        } else if cursor.eat_keyword("target") {
            let is_triple = cursor.eat_keyword("triple");
            if !is_triple && !cursor.eat_keyword("datalayout") {
                return Err(cursor.expected("`triple` or `datalayout`"));
            }
            cursor.expect(b'=')?;
            let module = &mut self.module;
            *(if is_triple {
                &mut module.triple
            } else {
                &mut module.data_layout
            }) = cursor.string()?;
        } else if cursor.eat_keyword("source_filename") {
            cursor.expect(b'=')?;
            cursor.string()?;
        } else if cursor.eat_keyword("module") {
            cursor.expect_keyword("asm")?;
            cursor.string()?;
        } else if !cursor.use_list_order()? {
            return Err(cursor.expected("a definition or a declaration"));
        }
        Ok(())
    }

    fn define(&mut self, name: Span, global: Global) -> Result<()> {
        let key = Name::new(&self.cursor.text[name.range()][1..]);
        match self.module.globals.insert(key, global) {
            Some(_) => Err(self.cursor.bad_name(name, "is defined twice")),
            None => Ok(()),
        }
    }

    fn metadata(&mut self) -> Result<()> {
        let text = self.cursor.text;
        let name = &text[self.cursor.metadata_name()?.range()][1..];
        self.cursor.expect(b'=')?;
        let node = self.cursor.metadata()?;
        match decimal(name) {
            Some(number) => drop(self.module.metadata.insert(number, node)),
            None => self.module.named_metadata.push((name, node)),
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
        self.module
            .types
            .insert(Name::new(&cursor.text[name.range()][1..]), body);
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
        self.define(name, Global::Variable)?;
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
            if crate::Opcode::from_keyword(cursor.word()).is_none() {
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
        if self.peek() != b'{' {
            return Err(self.expected("`{`"));
        }
        self.skip_bracketed().map(|()| true)
    }
}
