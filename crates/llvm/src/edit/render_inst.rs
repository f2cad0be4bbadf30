//! Writes one instruction of a draft.

use std::ops::Range;

use wavelens_core::{Block, Inst};

use super::draft::{DraftInst, Form, Source};
use super::names::Label;
use super::render::Renderer;
use super::revision::spaced;
use crate::body::{Instruction, Referent};
use crate::opcode::{Opcode, POISON_FLAGS};
use crate::read::Cursor;

/// Metadata on a branch that says something about its condition.
const ABOUT_CONDITION: [&[u8]; 3] = [b"!prof", b"!unpredictable", b"!make.implicit"];

/// The tokens that can stand before the name of a type, and never before that of a value.
const BEFORE_TYPE: [&[u8]; 9] = [b"", b"(", b",", b"{", b"<", b"[", b"x", b"to", b"metadata"];

enum Patch<'b> {
    Use(Source<'b>),
    Block(Block),
    Metadata,
    Attribute(&'static str),
    Nothing,
}

impl<'b> Renderer<'_, 'b> {
    pub fn instruction(&mut self, inst: Inst) {
        let draft = self.draft;
        let data = &draft.insts[inst.index()];
        let original = draft.original(inst);
        if let Some(Label::Number | Label::Text(_)) = data.label {
            self.source(Source::Result(inst));
            match original.map(|it| &draft.body.insts[it.id().index()]) {
                Some(old) => self.copy(old.name.end as usize..old.keywords.start as usize),
                None => self.put(b" = "),
            }
        }
        match (&data.form, original) {
            (Form::Around(before, after), _) => {
                self.put(before);
                draft.operand(inst, 0).inspect(|&it| self.operand(it));
                self.put(after.as_bytes());
                self.inherited_attachments(data);
            }
            (Form::Wrapper(before), _) => {
                self.put(before);
                (data.operands.iter()).for_each(|&(_, it)| self.counted_use(it));
                self.put(b")");
                self.inherited_attachments(data);
            }
            (Form::Branch, _) => {
                self.put(b"br ");
                if let Some(condition) = draft.operand(inst, 0) {
                    self.put(b"i1 ");
                    self.operand(condition);
                    self.put(b", ");
                }
                let mut separator: &[u8] = b"label ";
                for &target in &data.targets {
                    self.put(std::mem::replace(&mut separator, b", label "));
                    self.block_name(target);
                }
                self.inherited_attachments(data);
            }
            (Form::Phi(ty), _) => {
                self.put(b"phi ");
                self.put(ty);
                self.entries(inst);
            }
            (Form::Copy, Some(original)) => self.copied(inst, original),
            (Form::Copy, None) => unreachable!("a copy has an origin"),
        }
    }

    fn operand(&mut self, source: Source<'b>) {
        self.counted_use(self.draft.resolve(source));
    }

    fn counted_use(&mut self, source: Source<'b>) {
        if let Some(slot) = self.use_slot(source) {
            self.num_uses[slot] += 1;
        }
        self.source(source);
    }

    fn copied(&mut self, inst: Inst, original: Instruction<'b>) {
        let draft = self.draft;
        let data = &draft.insts[inst.index()];
        let old = &draft.body.insts[original.id().index()];
        let mut copied = old.keywords.start as usize;
        if data.opcode == Opcode::Phi && draft.blocks[data.block.index()].has_new_entries {
            self.copy(copied..old.ty.end as usize);
            self.entries(inst);
            return self.attachments(original, |_| true);
        }
        let mut patches = Vec::new();
        for (position, operand) in original.operand_data().iter().enumerate() {
            let is_changed = data.operands.iter().any(|&(found, _)| found == position);
            if is_changed || matches!(operand.referent, Referent::Local(_)) {
                let source = draft.operand(inst, position);
                patches.extend(source.map(|source| (operand.text, Patch::Use(source))));
            } else if matches!(operand.referent, Referent::Metadata) {
                patches.push((operand.text, Patch::Metadata));
            }
        }
        for (position, label) in original.label_data().iter().enumerate() {
            let block = data.targets.get(position).unwrap_or(&label.block);
            patches.push((label.text, Patch::Block(*block)));
        }
        if data.drops_poison_flags {
            let mut cursor = Cursor::new(&self.text[..old.keywords.end as usize], copied);
            let mut end_of_previous = old.keywords.start;
            while let Ok(mut word) = cursor.token() {
                let mut flags = POISON_FLAGS.iter();
                let is_flag = flags.any(|it| it.as_bytes() == word.of(self.text));
                word.start = std::mem::replace(&mut end_of_previous, word.end);
                patches.extend(is_flag.then_some((word, Patch::Nothing)));
            }
        }
        for &(position, keyword) in &data.argument_attributes {
            let mut span = original.operand_data()[1 + position].ty;
            span.start = span.end;
            patches.push((span, Patch::Attribute(keyword)));
        }
        patches.sort_by_key(|(span, _)| (span.start, span.end));
        for (span, patch) in patches {
            self.copy(copied..span.start as usize);
            match patch {
                Patch::Use(source) => self.operand(source),
                Patch::Block(block) => self.block_name(block),
                Patch::Metadata => self.metadata(span.range()),
                Patch::Attribute(word) => self.put(&spaced(self.text, span.start as usize, word)),
                Patch::Nothing => {}
            }
            copied = span.end as usize;
        }
        self.copy(copied..old.end as usize);
    }

    /// Writes one entry for each edge.
    fn entries(&mut self, phi: Inst) {
        let draft = self.draft;
        let data = &draft.insts[phi.index()];
        let mut separator: &[u8] = b" [ ";
        for (place, &(source, predecessor)) in data.entries.iter().enumerate() {
            if draft.entry_places.get(&(phi, predecessor)) != Some(&place) {
                continue;
            }
            for _ in 0..draft.num_edges(predecessor, data.block) {
                self.put(std::mem::replace(&mut separator, b", [ "));
                self.operand(source);
                self.put(b", ");
                self.block_name(predecessor);
                self.put(b" ]");
            }
        }
    }

    /// A branch in the place of another keeps what still applies. All else gets only the location.
    fn inherited_attachments(&mut self, data: &DraftInst<'b>) {
        if let Some(origin) = data.origin.map(|it| self.draft.body.instruction(it)) {
            let keeps_more = data.takes_place && [data.opcode, origin.opcode()] == [Opcode::Br; 2];
            self.attachments(origin, |kind| {
                kind == b"!dbg" || (keeps_more && !ABOUT_CONDITION.contains(&kind))
            });
        }
    }

    fn attachments(&mut self, inst: Instruction<'b>, keeps: impl Fn(&[u8]) -> bool) {
        let data = &self.draft.body.insts[inst.id().index()];
        let operand = inst.operand_data().last().map(|operand| operand.text.end);
        let label = inst.label_data().last().map(|label| label.text.end);
        let start = operand.max(label).unwrap_or(data.keywords.end);
        let mut cursor = Cursor::new(&self.text[..data.end as usize], start as usize);
        while let Ok(token) = cursor.token() {
            if token.of(self.text) == b","
                && cursor.peek() == b'!'
                && let Ok((kind, node)) = cursor.attachment()
                && keeps(kind.of(self.text))
            {
                self.put(b", ");
                self.copy(kind.start as usize..node.end as usize);
            }
        }
    }

    /// Copies debug records or a metadata operand, in which a value follows its type.
    pub fn metadata(&mut self, range: Range<usize>) {
        let mut cursor = Cursor::new(&self.text[..range.end], range.start);
        let (mut copied, mut previous): (_, &[u8]) = (range.start, b"");
        while !cursor.at_end()
            && let Ok(span) = cursor.token()
        {
            let token = &self.text[span.range()];
            if let Some(name) = token.strip_prefix(b"%")
                && !BEFORE_TYPE.contains(&previous)
                && let Some(value) = self.draft.names.value(name)
            {
                self.copy(copied..span.start as usize);
                self.source(self.draft.resolve(value));
                copied = span.end as usize;
            }
            previous = token;
        }
        self.copy(copied..range.end);
    }
}
