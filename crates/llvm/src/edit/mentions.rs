//! The places outside a function that an edit to it can make false.

use memchr::memmem;
use rustc_hash::FxHashMap;
use wavelens_core::text::Span;

use crate::module::{Function, Global, Module};
use crate::name::Name;
use crate::read::Cursor;

/// The two names in a `blockaddress`, with their sigils.
pub(super) struct BlockAddress {
    pub function: Span,
    pub block: Span,
}

/// A `uselistorder` or `uselistorder_bb` directive.
pub(super) struct Directive {
    pub span: Span,
    /// The value or block of the function around it whose uses it orders, if it is one.
    pub local: Option<Span>,
    pub is_for_block: bool,
    pub num_uses: usize,
}

impl Directive {
    /// Consumes the directive that stands here, if one does.
    pub fn read(cursor: &mut Cursor<'_>) -> Option<Self> {
        let (text, mut parts) = (cursor.text, cursor.clone());
        let mut after = cursor.clone();
        after.use_list_order().ok()?.then_some(())?;
        let span = after.since(cursor.pos);
        *cursor = after;
        let is_plain = parts.eat_keyword("uselistorder");
        let is_for_block = parts.at_keyword("label");
        let is_local = is_plain && parts.ty().is_ok() && parts.peek() == b'%';
        let mut indices = text[span.range()].iter().rev().take_while(|&&b| b != b'{');
        Some(Self {
            span,
            local: is_local.then(|| parts.name().ok()).flatten(),
            is_for_block,
            num_uses: 1 + indices.by_ref().filter(|&&byte| byte == b',').count(),
        })
    }
}

/// Calls `visit` at each token that begins with `word`. Few modules hold these words at all, and
/// the others are not taken apart.
fn at_each<'t>(text: &'t [u8], word: &str, mut visit: impl FnMut(Cursor<'t>)) {
    let Some(last) = memmem::find_iter(text, word).last() else {
        return;
    };
    let mut cursor = Cursor::new(text, 0);
    while cursor.pos <= last {
        if text[cursor.pos..].starts_with(word.as_bytes()) {
            visit(cursor.clone());
        }
        // The name of a kind of metadata can be any word.
        let is_kind = cursor.peek() == b'!' && cursor.metadata_name().is_ok();
        if !is_kind && cursor.token().is_err() {
            return;
        }
    }
}

/// None overlaps another, even in brackets whose contents the reader skips.
pub(super) fn directives(text: &[u8]) -> Vec<Directive> {
    let mut found: Vec<Directive> = Vec::new();
    at_each(text, "uselistorder", |mut cursor| {
        let last = found.last();
        if last.is_none_or(|it| it.span.end as usize <= cursor.pos) {
            found.extend(Directive::read(&mut cursor));
        }
    });
    found
}

pub(super) fn block_addresses(text: &[u8]) -> Vec<BlockAddress> {
    let read = |mut cursor: Cursor<'_>| {
        (cursor.eat_keyword("blockaddress") && cursor.eat(b'(')).then_some(())?;
        let function = cursor.global_name().ok()?;
        (cursor.eat(b',') && cursor.peek() == b'%').then_some(())?;
        let block = cursor.name().ok()?;
        Some(BlockAddress { function, block })
    };
    let mut found = Vec::new();
    at_each(text, "blockaddress", |cursor| found.extend(read(cursor)));
    found
}

impl BlockAddress {
    /// `text` is the one that it was found in.
    pub fn function_index(&self, text: &[u8], module: &Module<'_>) -> Option<u32> {
        let name = Name::new(&text[self.function.range()][1..]);
        match module.globals.get(&name.into())? {
            Global::Function(index) => Some(*index),
            Global::Variable(_) => None,
        }
    }
}

impl Module<'_> {
    pub(super) fn addressed_blocks(&self) -> &FxHashMap<u32, Vec<Span>> {
        self.addressed_blocks.get_or_init(|| {
            let mut blocks: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for address in block_addresses(self.text) {
                if let Some(index) = address.function_index(self.text, self) {
                    blocks.entry(index).or_default().push(address.block);
                }
            }
            blocks
        })
    }
}

/// The names, without sigils, of the blocks of `function` that a `blockaddress` mentions.
pub(super) fn addressed_blocks(function: Function<'_>) -> impl Iterator<Item = &[u8]> {
    let module = function.module;
    let names = module.addressed_blocks().get(&(function.index() as u32));
    (names.into_iter().flatten()).map(|name| &module.text[name.range()][1..])
}
