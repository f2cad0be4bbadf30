//! Attributes, decoded on demand.

use std::borrow::Cow;

use wavelens_core::text::Span;

use crate::module::Module;
use crate::name::{decimal, unquote};
use crate::read::{Cursor, next_attribute};
use crate::types::Type;

/// One attribute, such as `nounwind`, `align 4` or `"target-cpu"="gfx900"`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attribute<'m> {
    /// The keyword, or the string without its quotes.
    pub key: Cow<'m, [u8]>,
    /// What follows it, without quotes or parentheses. May be empty.
    pub value: Cow<'m, [u8]>,
    /// Whether the key is a string rather than a keyword.
    pub is_string: bool,
}

/// The attributes of a function, a parameter or a call.
#[derive(Clone, Copy)]
pub struct Attributes<'m> {
    pub(crate) module: &'m Module<'m>,
    pub(crate) span: Span,
}

impl<'m> Attributes<'m> {
    /// The attributes as they were written. Equal texts in one module mean equal attributes.
    pub fn text(self) -> &'m [u8] {
        &self.module.text[self.span.range()]
    }

    /// Each attribute, with groups such as `#0` spelt out. An undefined group is empty.
    pub fn iter(self) -> impl Iterator<Item = Attribute<'m>> {
        self.spans().map(move |it| self.decode(it))
    }

    fn spans(self) -> impl Iterator<Item = (Span, Span)> {
        let (module, text) = (self.module, self.module.text);
        let read_groups = move || {
            let read = |spans: &[Span]| spans.iter().flat_map(|&it| entries(text, it)).collect();
            let groups = module.attribute_groups.iter();
            groups
                .map(|(&number, spans)| (number, read(spans)))
                .collect()
        };
        entries(text, self.span).flat_map(move |(key, value)| {
            let number = text[key.range()].strip_prefix(b"#").and_then(decimal);
            let group =
                number.and_then(|it| module.group_entries.get_or_init(read_groups).get(&it));
            let own = number.is_none().then_some((key, value)).into_iter();
            own.chain(group.map_or(&[][..], Vec::as_slice).iter().copied())
        })
    }

    fn decode(self, (key, value): (Span, Span)) -> Attribute<'m> {
        let text = self.module.text;
        Attribute {
            key: unquote(&text[key.range()]),
            value: unquote(&text[value.range()]),
            is_string: text[key.start as usize] == b'"',
        }
    }

    /// The keys as written: a string has its quotes, and a group such as `#0` is not spelt out.
    pub(crate) fn written_keys(self) -> impl Iterator<Item = &'m [u8]> {
        let text = self.module.text;
        entries(text, self.span).map(move |(key, _)| &text[key.range()])
    }

    /// Whether there may have been more than the text still has.
    pub(crate) fn may_be_incomplete(self) -> bool {
        let groups = &self.module.attribute_groups;
        let mut numbers = (self.written_keys()).filter_map(|key| decimal(key.strip_prefix(b"#")?));
        (self.module.is_excerpt && groups.is_empty()) || numbers.any(|it| !groups.contains_key(&it))
    }

    /// Whether the keyword attribute `keyword` is among them.
    pub fn has(self, keyword: &str) -> bool {
        (self.spans()).any(|(key, _)| key.of(self.module.text) == keyword.as_bytes())
    }

    /// The type in the parameter attribute `keyword`, such as `byval`.
    pub fn type_in(self, keyword: &str) -> Option<Type<'m>> {
        let text = self.module.text;
        let (_, value) =
            entries(text, self.span).find(|(key, _)| text[key.range()] == *keyword.as_bytes())?;
        let written = text[value.range()].trim_ascii();
        (!written.is_empty()).then(|| Type::new(written))
    }

    /// The value of the string attribute `key`. The last one counts.
    pub fn string(self, key: &str) -> Option<Cow<'m, [u8]>> {
        let text = self.module.text;
        // Quotes and escapes only add to the length, so most keys need no decoding.
        let is_it = |written: &[u8]| {
            written.len() >= key.len() + 2
                && written[0] == b'"'
                && *unquote(written) == *key.as_bytes()
        };
        let found = self.spans().filter(|it| is_it(it.0.of(text))).last();
        found.map(|it| unquote(it.1.of(text)))
    }
}

fn entries(text: &[u8], span: Span) -> impl Iterator<Item = (Span, Span)> {
    let mut cursor = Cursor::new(&text[..span.end as usize], span.start as usize);
    std::iter::from_fn(move || next_attribute(&mut cursor, |_| true).ok().flatten())
}
