//! Blocks, bundles and the edges between blocks.

use rustc_hash::FxHashMap;
use wavelens_core::Block;
use wavelens_core::text::Span;
use wavelens_targets::machine::Role;

use super::{Cursor, Reader, Result};
use crate::body::{BlockData, Operand, OperandKind};

/// What the text says about edges, before all blocks are known.
#[derive(Default)]
struct Edges {
    /// From a block's number to its position.
    positions: FxHashMap<u32, u32>,
    /// For each block that has a `successors:` line, its part of `targets`.
    stated: Vec<Option<Span>>,
    targets: Vec<(u32, Span)>,
}

impl Reader<'_> {
    pub(super) fn blocks(&mut self) -> Result<()> {
        let mut edges = Edges::default();
        let mut open_bundle: Option<Cursor<'_>> = None;
        let unclosed = |bundle: Cursor<'_>| Err(bundle.here("this bundle is not closed"));
        loop {
            self.cursor.skip_blanks();
            let start = self.cursor;
            match start.peek() {
                b'\n' if start.at_end() => break,
                b'\n' => self.cursor.pos += 1,
                b'#' => self.cursor.skip_line(),
                b'b' if start.rest().starts_with(b"bb.") => {
                    open_bundle.map_or(Ok(()), unclosed)?;
                    self.label(&mut edges)?;
                }
                _ if self.body.blocks.is_empty() => {
                    return Err(start.expected("a block, such as `bb.0:`"));
                }
                b's' if self.cursor.eat("successors:") => self.successors(&mut edges)?,
                b'l' if self.cursor.eat("liveins:") => self.cursor.skip_line(),
                b'{' if open_bundle.is_none() => {
                    open_bundle = Some(start);
                    self.cursor.pos += 1;
                }
                b'}' if open_bundle.take().is_some() => self.cursor.pos += 1,
                _ => self.instruction()?,
            }
            if let Some(block) = self.body.blocks.last_mut() {
                block.insts.end = self.body.insts.len() as u32;
            }
        }
        open_bundle.map_or(Ok(()), unclosed)?;
        self.connect(&edges)
    }

    /// Such as `bb.1.loop (align 4):` or `bb.2 (%ir-block."a b"):`.
    fn label(&mut self, edges: &mut Edges) -> Result<()> {
        let cursor = &mut self.cursor;
        let start = cursor.pos;
        cursor.eat("bb.");
        let number = cursor.number()?;
        let mut ir_name = Span::default();
        if cursor.eat(".") {
            ir_name = cursor.dotted_name();
        }
        let label = cursor.since(start);
        cursor.skip_blanks();
        if cursor.peek() == b'(' {
            let mut inside = *cursor;
            cursor.skip_bracketed()?;
            if inside.eat("(%ir-block.") {
                ir_name = inside.ir_block_name()?;
            }
            cursor.skip_blanks();
        }
        if !cursor.eat(":") {
            return Err(cursor.expected("`:`"));
        }
        let blocks = &mut self.body.blocks;
        let earlier = edges.positions.insert(number, blocks.len() as u32);
        if earlier.is_some() {
            return Err(label.complaint(cursor.text, "has the number of an earlier block"));
        }
        edges.stated.push(None);
        blocks.push(BlockData {
            label,
            ir_name,
            insts: Span::new(self.body.insts.len(), self.body.insts.len()),
            successors: Span::default(),
        });
        Ok(())
    }

    /// Such as `%bb.1(0x40000000), %bb.2`. A block may have several such lists.
    fn successors(&mut self, edges: &mut Edges) -> Result<()> {
        let cursor = &mut self.cursor;
        let first = edges.targets.len();
        cursor.skip_blanks();
        while cursor.peek() != b'\n' {
            let start = cursor.pos;
            if !cursor.eat("%bb.") {
                return Err(cursor.expected("a block, such as `%bb.1`"));
            }
            let number = cursor.block_number()?;
            edges.targets.push((number, cursor.since(start)));
            if cursor.peek() == b'(' {
                cursor.skip_bracketed()?;
            }
            cursor.skip_blanks();
            if !cursor.eat(",") && cursor.peek() != b'\n' {
                return Err(cursor.expected("`,`"));
            }
            cursor.skip_blanks();
        }
        if let Some(stated) = edges.stated.last_mut() {
            stated.get_or_insert(Span::new(first, first)).end = edges.targets.len() as u32;
        }
        Ok(())
    }

    /// Resolves the references to blocks. A block that states no successors has those that its
    /// instructions name, and the next block if control can fall through.
    fn connect(&mut self, edges: &Edges) -> Result<()> {
        let body = &mut self.body;
        let text = body.text;
        let position = |number, span: Span| {
            let found = edges.positions.get(&number).copied();
            found.ok_or_else(|| span.complaint(text, "is not defined"))
        };
        for operand in &mut body.operands {
            if let OperandKind::Block(number) = &mut operand.kind {
                *number = position(*number, operand.text)?;
            }
        }
        // For each block, the last one that was given an edge to it.
        let mut last_source = vec![usize::MAX; body.blocks.len()];
        for (source, stated) in edges.stated.iter().enumerate() {
            let first = body.successors.len();
            let mut is_new = |target: Block| {
                std::mem::replace(&mut last_source[target.index()], source) != source
            };
            for &(number, span) in stated.unwrap_or_default().of(&edges.targets) {
                let target = Block::new(position(number, span)? as usize);
                body.successors.extend(is_new(target).then_some(target));
            }
            let insts = body.blocks[source].insts.of(&body.insts);
            let may_branch = |role| role != Role::Phi && (stated.is_none() || role != Role::Plain);
            for inst in insts.iter().filter(|inst| may_branch(inst.opcode.role)) {
                let operands = inst.operands.of(&body.operands).iter();
                for (target, span) in operands.filter_map(|it| Some((Operand::block(it)?, it.text)))
                {
                    match (is_new(target), stated) {
                        (false, _) => {}
                        (true, None) => body.successors.push(target),
                        (true, Some(_)) => {
                            return Err(
                                span.complaint(text, "is not among this block's successors")
                            );
                        }
                    }
                }
            }
            let mut roles = insts.iter().map(|inst| inst.opcode.role);
            let falls_through = roles.rfind(|&role| role != Role::Note) != Some(Role::Barrier);
            let next = Block::new(source + 1);
            if stated.is_none() && falls_through && next.index() < body.blocks.len() && is_new(next)
            {
                body.successors.push(next);
            }
            body.blocks[source].successors = Span::new(first, body.successors.len());
        }
        Ok(())
    }
}

impl Cursor<'_> {
    /// Reads what follows `%bb.`.
    pub(super) fn block_number(&mut self) -> Result<u32> {
        let number = self.number()?;
        if self.peek() == b'.' {
            self.dotted_name();
        }
        Ok(number)
    }

    /// Reads what follows `%ir-block.`.
    fn ir_block_name(&mut self) -> Result<Span> {
        let start = self.pos;
        if self.peek() == b'"' {
            self.skip_quoted()?;
            return Ok(Span::new(start + 1, self.pos - 1));
        }
        Ok(self.dotted_name())
    }
}
