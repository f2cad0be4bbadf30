//! Where the blocks of a SPIR-V module lie, read without the product's help.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

const HEADER_WORDS: usize = 5;
const OP_LABEL: u32 = 248;

pub struct Layout {
    /// Each block's byte offset and id, in order.
    blocks: Vec<(usize, u32)>,
}

impl Layout {
    /// Reads a valid module in this machine's byte order.
    pub fn read(module: &Path) -> Result<Self> {
        let bytes =
            fs::read(module).with_context(|| format!("cannot read {}", module.display()))?;
        let words: Vec<u32> = bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(u32::from_ne_bytes)
            .collect();
        let (mut blocks, mut at) = (Vec::new(), HEADER_WORDS);
        while let Some(&first) = words.get(at) {
            if first & 0xffff == OP_LABEL {
                blocks.push((4 * at, words[at + 1]));
            }
            at += (first as usize >> 16).max(1);
        }
        Ok(Self { blocks })
    }

    pub fn block_at(&self, byte: usize) -> Option<u32> {
        let after = self.blocks.partition_point(|&(start, _)| start <= byte);
        Some(self.blocks[after.checked_sub(1)?].1)
    }

    pub fn has_block(&self, id: u32) -> bool {
        self.blocks.iter().any(|&(_, block)| block == id)
    }
}
