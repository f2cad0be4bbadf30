//! Metadata nodes with named fields, such as `!DILocation(line: 3, scope: !7)`.

use crate::module::Module;
use crate::name::{decimal, unquote};
use crate::read::Cursor;

#[derive(Clone, Copy)]
pub(super) struct Node<'m> {
    module: &'m Module<'m>,
    kind: &'m [u8],
    /// What follows the opening bracket.
    fields: &'m [u8],
}

impl<'m> Node<'m> {
    /// The node that `text`, a part of the module's, spells out or refers to.
    pub fn new(module: &'m Module<'m>, text: &'m [u8]) -> Option<Self> {
        let text = Self::text_of(module, text)?;
        let mut cursor = Cursor::new(text, 0);
        cursor.eat_keyword("distinct");
        let kind = &text[cursor.metadata_name().ok()?.range()][1..];
        cursor.eat(b'(').then(|| Self {
            module,
            kind,
            fields: &text[cursor.pos..],
        })
    }

    /// What `text` refers to, or else itself.
    pub fn text_of(module: &'m Module<'m>, text: &'m [u8]) -> Option<&'m [u8]> {
        Some(match text.strip_prefix(b"!").and_then(decimal) {
            Some(number) => &module.text[module.metadata.get(&number)?.range()],
            None => text,
        })
    }

    /// No other node has the same.
    pub fn id(self) -> usize {
        self.kind.as_ptr().addr()
    }

    pub fn is(self, kind: &str) -> bool {
        self.kind == kind.as_bytes()
    }

    /// What stands between the commas.
    pub fn items(self) -> impl Iterator<Item = &'m [u8]> {
        items(self.fields)
    }

    /// The value of a field, as written.
    pub fn field(self, name: &str) -> Option<&'m [u8]> {
        self.items().find_map(|item| {
            let mut cursor = Cursor::new(item.strip_prefix(name.as_bytes())?, 0);
            cursor.eat(b':').then(|| &cursor.text[cursor.pos..])
        })
    }

    pub fn child(self, name: &str) -> Option<Self> {
        Self::new(self.module, self.field(name)?)
    }

    /// A field that is absent or no such number is 0.
    pub fn number(self, name: &str) -> u32 {
        let number = self.field(name).and_then(decimal);
        number.and_then(|it| it.try_into().ok()).unwrap_or(0)
    }

    pub fn string(self, name: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes(name)?).into_owned())
    }

    fn bytes(self, name: &str) -> Option<Vec<u8>> {
        let string = self.field(name).filter(|it| it.starts_with(b"\""))?;
        Some(unquote(string).into_owned())
    }
}

/// The parts of a list between its commas, up to its closing bracket.
pub(super) fn items(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut cursor = Cursor::new(list, 0);
    std::iter::from_fn(move || {
        let start = cursor.pos;
        while !matches!(cursor.peek(), b',' | b')') {
            match cursor.peek() {
                b'(' | b'{' => cursor.skip_bracketed().ok()?,
                _ => drop(cursor.token().ok()?),
            }
        }
        let item = &list[cursor.since(start).range()];
        (cursor.eat(b',') || !item.is_empty()).then_some(item)
    })
}

/// The text that `-gembed-source` has put into the module for `file`.
pub(crate) fn embedded_source(module: &Module<'_>, file: &str) -> Option<Vec<u8>> {
    let nodes = module.metadata.values();
    let nodes = nodes.filter_map(|span| Node::new(module, &module.text[span.range()]));
    let mut texts = nodes
        .filter(|it| it.is("DIFile") && it.string("filename").is_some_and(|name| name == file))
        .filter_map(|it| it.bytes("source").filter(|text| !text.is_empty()));
    let first = texts.next()?;
    // Linked modules can hold different files of one name.
    texts.all(|other| other == first).then_some(first)
}
