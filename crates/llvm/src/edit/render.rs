//! Writes a draft as text. What no edit touched is copied, with the space around it.

use std::io::Write;
use std::ops::Range;

use bstr::ByteSlice;
use wavelens_core::{Block, Inst};

use super::draft::{Draft, Source};
use super::mentions::Directive;
use super::names::Label;
use super::revision::{Revision, newline};
use crate::read::Cursor;

/// Where LLVM starts the comment on a label's line.
const COMMENT_COLUMN: usize = 50;

pub(super) struct Renderer<'d, 'b> {
    pub draft: &'d Draft<'b>,
    pub text: &'b [u8],
    pub out: Vec<u8>,
    newline: &'static str,
    /// For each block, its place in the layout and the number that it has if it has no name.
    places: Vec<(usize, u64)>,
    inst_numbers: Vec<u64>,
    /// For each parameter and then each instruction.
    pub num_uses: Vec<usize>,
}

impl Draft<'_> {
    /// Writes the body, with its unnamed values and blocks numbered afresh.
    pub fn finish(mut self) -> Revision {
        self.place_neighbours();
        self.callees.sort_unstable();
        self.callees.dedup();
        let mut renderer = Renderer::new(&self);
        renderer.body();
        let addressed = self.names.numbered_blocks();
        let addressed = addressed.filter(|&(_, block)| self.is_addressed(block));
        let block_numbers = addressed.map(|(old, block)| (old, renderer.places[block.index()].1));
        let insts = self.blocks().flat_map(|block| {
            let insts = self.phis(block).chain(self.instructions(block));
            insts.chain(self.terminator(block))
        });
        let origins = insts.map(|it| (it.index() < self.body.num_insts()).then_some(it));
        Revision {
            origins: origins.collect(),
            function: self.body.function.index(),
            block_numbers: block_numbers.collect(),
            text: renderer.out,
            callees: self.callees.clone(),
            header_words: self.header_words.clone(),
        }
    }
}

impl<'d, 'b> Renderer<'d, 'b> {
    fn new(draft: &'d Draft<'b>) -> Self {
        let mut next = draft.names.first_number;
        let mut number = |label: Option<&Label<'_>>| {
            let number = next;
            next += u64::from(matches!(label, Some(Label::Implicit | Label::Number)));
            number
        };
        let mut places = vec![(0, 0); draft.blocks.len()];
        let mut inst_numbers = vec![0; draft.insts.len()];
        for (place, block) in draft.blocks().enumerate() {
            places[block.index()] = (place, number(Some(&draft.blocks[block.index()].label)));
            let insts = draft.phis(block).chain(draft.instructions(block));
            for inst in insts.chain(draft.terminator(block)) {
                inst_numbers[inst.index()] = number(draft.insts[inst.index()].label.as_ref());
            }
        }
        let function = draft.body.function;
        let old = &function.module.text[function.data.body.range()];
        Self {
            draft,
            text: function.module.text,
            out: Vec::with_capacity(old.len() + 256),
            newline: newline(old),
            places,
            inst_numbers,
            num_uses: vec![0; draft.body.parameter_numbers.len() + draft.insts.len()],
        }
    }

    fn body(&mut self) {
        let (draft, body) = (self.draft, self.draft.body);
        self.put(b"{");
        for block in draft.blocks() {
            self.label(block);
            let data = &draft.blocks[block.index()];
            for &inst in data.phis.iter().chain(&data.others).chain(&data.terminator) {
                self.lead(inst);
                if !draft.insts[inst.index()].is_removed {
                    self.instruction(inst);
                }
            }
        }
        let mut directives = Vec::new();
        let mut tail = 0;
        for block in body.blocks() {
            tail = self.after_directives(body.terminator(block).bytes().end, &mut directives);
        }
        self.directives(&directives);
        self.copy(tail..body.function.data.body.end as usize);
    }

    /// Where the directives that stand at `start` end.
    fn after_directives(&self, start: usize, directives: &mut Vec<Directive>) -> usize {
        let mut cursor = Cursor::new(self.text, start);
        directives.extend(std::iter::from_fn(|| Directive::read(&mut cursor)));
        cursor.end
    }

    /// Keeps those that still order as many uses as there are.
    fn directives(&mut self, directives: &[Directive]) {
        let draft = self.draft;
        let start = self.out.len();
        for directive in directives {
            let Some(local) = directive.local else {
                continue;
            };
            let name = &self.text[local.range()][1..];
            let (block, value) = (draft.names.block(name), draft.names.value(name));
            let num_uses = match (block, value) {
                (Some(block), _) => Some(draft.num_incoming(block)),
                (_, Some(value)) => self.use_slot(value).map(|slot| self.num_uses[slot]),
                _ => None,
            };
            if num_uses != Some(directive.num_uses) {
                continue;
            }
            if self.out.len() == start {
                self.put(self.newline.as_bytes());
                self.new_line(b"; uselistorder directives");
            }
            self.new_line(b"  ");
            self.copy(directive.span.start as usize..local.start as usize);
            block.inspect(|&block| self.block_name(block));
            value.inspect(|&value| self.source(value));
            self.copy(local.end as usize..directive.span.end as usize);
        }
    }

    /// Where the previous block's text, or the opening brace, ends.
    fn block_start(&self, block: Block) -> usize {
        let body = self.draft.body;
        match block.index().checked_sub(1).map(Block::new) {
            Some(previous) => {
                self.after_directives(body.terminator(previous).bytes().end, &mut Vec::new())
            }
            None => body.function.data.body.start as usize + 1,
        }
    }

    fn label(&mut self, block: Block) {
        let original = self.draft.body.blocks.get(block.index());
        match original {
            Some(data) if data.name.is_empty() => return,
            Some(data) => self.gap(self.block_start(block)..data.name.start as usize, b""),
            None => {
                self.put(self.newline.as_bytes());
                self.new_line(b"");
            }
        }
        let start = self.out.len();
        let label = &self.draft.blocks[block.index()].label;
        self.name(label, self.places[block.index()].1);
        self.put(b":");
        let Some(data) = original else {
            let padding = COMMENT_COLUMN.saturating_sub(self.out.len() - start).max(1);
            return self.predecessors(block, padding, b"");
        };
        let rest = &self.text[data.name.end as usize + 1..];
        let padding = rest.iter().take_while(|byte| b" \t".contains(byte)).count();
        let comment = &rest[padding..];
        if comment.starts_with(b"; preds =") || comment.starts_with(b"; No predecessors!") {
            let column = data.name.range().len() + 1 + padding;
            let padding = column.saturating_sub(self.out.len() - start).max(1);
            self.predecessors(block, padding, comment.lines().next().unwrap_or_default());
        }
    }

    /// Lists the predecessors: in the order of `old_comment` if that is still true, and otherwise
    /// last first, as LLVM does.
    fn predecessors(&mut self, block: Block, padding: usize, old_comment: &'b [u8]) {
        let by_place = |blocks: &mut Vec<Block>| {
            blocks.sort_unstable_by_key(|it| std::cmp::Reverse((self.places[it.index()].0, *it)));
        };
        let mut actual: Vec<_> = self.draft.predecessors(block).collect();
        by_place(&mut actual);
        let mut cursor = Cursor::new(old_comment, old_comment.len().min(1));
        let tokens = std::iter::from_fn(|| Some(&old_comment[cursor.token().ok()?.range()]));
        let listed = tokens.filter_map(|token| self.draft.names.block(token.strip_prefix(b"%")?));
        let listed: Vec<_> = listed.collect();
        let mut sorted = listed.clone();
        by_place(&mut sorted);
        self.out.resize(self.out.len() + padding, b' ');
        if actual.is_empty() {
            return self.put(b"; No predecessors!");
        }
        let mut separator: &[u8] = b"; preds = ";
        for predecessor in if sorted == actual { listed } else { actual } {
            self.put(std::mem::replace(&mut separator, b", "));
            self.block_name(predecessor);
        }
    }

    /// Writes what lies between `inst` and the text before it: space and debug records.
    fn lead(&mut self, inst: Inst) {
        let (data, body) = (&self.draft.insts[inst.index()], self.draft.body);
        let Some(origin) = data.origin.filter(|_| data.takes_place) else {
            if !data.is_removed {
                self.new_line(b"  ");
            }
            return;
        };
        let index = origin.index();
        let start = match index.checked_sub(1).map(|index| &body.insts[index]) {
            Some(previous) if !previous.opcode.is_terminator() => previous.end as usize,
            _ => {
                let block = body.block_holding(Inst::new(index)).index();
                match body.blocks[block].name {
                    name if name.is_empty() => self.block_start(Block::new(block)),
                    name => name.end as usize + 1,
                }
            }
        };
        let mut end = body.insts[index].name.start as usize;
        if data.is_removed {
            let mut cursor = Cursor::new(&self.text[..end], start);
            while cursor.token().is_ok() {}
            end = cursor.end;
        }
        if !data.is_removed || end > start {
            self.gap(start..end, b"  ");
        }
    }

    /// Copies `range` from the end of its first line on, or starts a line with `indent`.
    fn gap(&mut self, range: Range<usize>, indent: &[u8]) {
        let gap = &self.text[range.clone()];
        let mut skipped = gap.iter().take_while(|byte| b" \t".contains(byte)).count();
        if gap.get(skipped) == Some(&b';') {
            skipped = memchr::memchr2(b'\n', b'\r', gap).unwrap_or(gap.len());
        }
        if !matches!(gap.get(skipped), Some(b'\n' | b'\r')) {
            self.new_line(indent);
        }
        self.metadata(range.start + skipped..range.end);
    }

    fn new_line(&mut self, start: &[u8]) {
        self.put(self.newline.as_bytes());
        self.put(start);
    }

    pub fn put(&mut self, text: &[u8]) {
        self.out.extend_from_slice(text);
    }

    pub fn copy(&mut self, range: Range<usize>) {
        self.put(&self.text[range]);
    }

    fn name(&mut self, label: &Label<'_>, number: u64) {
        match label {
            Label::Text(spelling) => self.put(spelling),
            _ => write!(self.out, "{number}").expect("writing to a vector cannot fail"),
        }
    }

    pub fn block_name(&mut self, block: Block) {
        self.put(b"%");
        let label = &self.draft.blocks[block.index()].label;
        self.name(label, self.places[block.index()].1);
    }

    /// Writes an operand that has been resolved.
    pub fn source(&mut self, source: Source<'b>) {
        match source {
            Source::Constant(text) => {
                // The name that it replaces needs no space after its type, as in `i32%x`.
                if self.out.last().is_some_and(u8::is_ascii_alphanumeric) {
                    self.put(b" ");
                }
                self.put(text)
            }
            Source::Parameter(index) => {
                let body = self.draft.body;
                match &self.text[body.function.parameter_data()[index].name.range()] {
                    b"" | b"%\"\"" => {
                        self.put(b"%");
                        self.name(&Label::Number, body.parameter_numbers[index].into());
                    }
                    name => self.put(name),
                }
            }
            Source::Result(inst) => {
                let label = self.draft.insts[inst.index()].label.as_ref();
                self.put(b"%");
                let number = self.inst_numbers[inst.index()];
                self.name(label.unwrap_or(&Label::Number), number);
            }
        }
    }

    pub fn use_slot(&self, source: Source<'b>) -> Option<usize> {
        match source {
            Source::Parameter(index) => Some(index),
            Source::Result(inst) => Some(self.draft.body.parameter_numbers.len() + inst.index()),
            Source::Constant(_) => None,
        }
    }
}
