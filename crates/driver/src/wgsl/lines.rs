//! naga finds the line of each statement by counting from the start of the text. So it gets a stand-in for
//! the text, which has one line and one byte for each place.

use std::collections::HashMap;

use naga::{Module, Span};
use spirv::Op;

use super::adapt::{for_each_block, functions};
use super::text::Text;
use crate::words::{Instruction, Words};

/// For each byte of the stand-in, its offset in the text.
pub struct Places(Vec<usize>);

impl Places {
    /// Makes the spans of all statements point into the stand-in.
    pub fn number(module: &mut Module) -> Self {
        let (mut offsets, mut numbers) = (Vec::new(), HashMap::new());
        for function in functions(module) {
            for_each_block(&mut function.body, |block| {
                for span in block.span_iter_mut().filter_map(|it| it.1) {
                    let offset = span.to_range().map_or(0, |it| it.start);
                    let number = *numbers.entry(offset).or_insert_with(|| {
                        offsets.push(offset);
                        offsets.len() as u32 - 1
                    });
                    *span = Span::new(number, number + 1);
                }
            });
        }
        Self(offsets)
    }

    pub fn stand_in(&self) -> String {
        " ".repeat(self.0.len())
    }

    /// Gives each `OpLine` its line and column in `text`.
    pub fn restore(&self, words: &mut Words, text: &Text) {
        for instruction in &mut words.instructions {
            if let (Op::Line, &[file, _, column]) = instruction.parts() {
                let [line, column] = text.position(self.0[column as usize - 1]);
                *instruction = Instruction::new(Op::Line, &[file, line, column]);
            }
        }
    }
}
