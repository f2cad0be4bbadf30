//! Joins the modules that glslang makes of a file's entry points, one of each.

use std::collections::{HashMap, HashSet};

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use spirv::Op;

use super::module::{Module, ids};

/// The place of an instruction in SPIR-V's logical layout.
fn section(op: Op) -> u8 {
    match op {
        Op::Capability => 0,
        Op::Extension => 1,
        Op::ExtInstImport => 2,
        Op::MemoryModel => 3,
        Op::EntryPoint => 4,
        Op::ExecutionMode | Op::ExecutionModeId => 5,
        Op::String | Op::Source | Op::SourceExtension => 6,
        Op::Name | Op::MemberName => 7,
        _ if op.is_annotation() => ANNOTATIONS,
        _ => 9,
    }
}
const ANNOTATIONS: u8 = 8;

/// The result of each global instruction, by its [`identity`].
type Known = HashMap<Vec<u32>, Option<u32>>;

fn remember(globals: &[Instruction], marked: &HashSet<u32>, known: &mut Known) {
    known.extend((globals.iter()).filter_map(|it| Some((identity(it, marked)?, it.result_id))));
}

impl Module {
    /// Adds the entry points of the `others`, each with its own variables and functions.
    pub fn link(&mut self, others: Vec<Self>) {
        if others.is_empty() {
            return;
        }
        let mut known = Known::new();
        remember(&self.globals, &self.marked_ids(), &mut known);
        (others.into_iter()).for_each(|other| self.add(other, &mut known));
        self.globals.sort_by_key(|it| section(it.class.opcode));
    }

    fn add(&mut self, mut other: Self, known: &mut Known) {
        let (offset, first) = (self.header.bound, self.globals.len());
        self.header.bound += other.header.bound;
        let marked = HashSet::from_iter(other.marked_ids().into_iter().map(|id| id + offset));
        let mut merged = HashMap::new();
        for mut instruction in std::mem::take(&mut other.globals) {
            renumber(&mut instruction, offset, &merged);
            match identity(&instruction, &marked).and_then(|it| known.get(&it)) {
                Some(&same) => merged.extend(instruction.result_id.zip(same)),
                None => self.globals.push(instruction),
            }
        }
        // An execution mode can name a constant that comes after it.
        (self.globals[first..].iter_mut()).for_each(|it| renumber(it, 0, &merged));
        remember(&self.globals[first..], &marked, known);
        for function in &mut other.functions {
            function.blocks.iter_mut().for_each(|it| it.label += offset);
            let body = (function.blocks.iter_mut()).flat_map(|it| &mut it.instructions);
            for instruction in function.head.iter_mut().chain(body) {
                renumber(instruction, offset, &merged);
            }
        }
        self.functions.append(&mut other.functions);
    }

    /// The ids that have a name or a decoration.
    fn marked_ids(&self) -> HashSet<u32> {
        let marks = (self.globals.iter())
            .filter(|it| it.class.opcode == Op::Name || section(it.class.opcode) == ANNOTATIONS);
        marks.filter_map(|it| ids(it).next()).collect()
    }
}

/// What an instruction has in common with another that says the same, if one of the two will do.
fn identity(instruction: &Instruction, marked: &HashSet<u32>) -> Option<Vec<u32>> {
    let op = instruction.class.opcode;
    let is_plain = !instruction.result_id.is_some_and(|it| marked.contains(&it));
    let is_shared = section(op) <= 3 || section(op) == 6 || op.is_type() || op.is_constant();
    let mut anonymous = instruction.clone();
    anonymous.result_id = None;
    (is_shared && is_plain).then(|| anonymous.assemble())
}

fn renumber(instruction: &mut Instruction, offset: u32, merged: &HashMap<u32, u32>) {
    let operands = (instruction.operands.iter_mut()).filter_map(Operand::id_ref_any_mut);
    let results = [&mut instruction.result_type, &mut instruction.result_id];
    for id in operands.chain(results.into_iter().flatten()) {
        *id = merged.get(&(*id + offset)).copied().unwrap_or(*id + offset);
    }
}
