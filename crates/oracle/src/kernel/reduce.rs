//! Shrinks a kernel while it keeps a property.

use rustc_hash::FxHashMap;

use super::shape::{dominators, predecessors};
use super::{Condition, Kernel, Op, Operand};
use crate::bits;

const ZERO: Operand = Operand::Constant(0);

/// Shrinks `kernel` until no single edit leaves it interesting.
///
/// `first_interesting` gets valid, smaller kernels, smallest first, and returns the place of one
/// that is still interesting. They come in batches so that one process can judge them all.
///
/// ```
/// use wavelens_oracle::{Kernel, module_text, reduce};
///
/// let has_phi = |kernel: &Kernel| module_text(std::slice::from_ref(kernel)).contains(" phi ");
/// let large = |kernel: &Kernel| has_phi(kernel) && kernel.num_blocks() > 6;
/// let kernel = (0..).map(|index| Kernel::generate(1, index)).find(large).unwrap();
/// let Ok(small) = reduce(kernel, |candidates| {
///     Ok::<_, std::convert::Infallible>(candidates.iter().position(has_phi))
/// });
/// assert!(has_phi(&small) && small.num_blocks() < 6);
/// ```
pub fn reduce<E>(
    mut kernel: Kernel,
    mut first_interesting: impl FnMut(&[Kernel]) -> Result<Option<usize>, E>,
) -> Result<Kernel, E> {
    loop {
        let size = kernel.size();
        let mut candidates = kernel.edits();
        candidates.iter_mut().for_each(Kernel::repair);
        candidates.retain(|candidate| candidate.size() < size);
        candidates.sort_by_cached_key(Kernel::size);
        candidates.dedup();
        match first_interesting(&candidates)? {
            Some(place) => kernel = candidates.swap_remove(place),
            None => return Ok(kernel),
        }
    }
}

impl Kernel {
    /// Blocks, then edges, then instructions, then how hard operands are to read.
    fn size(&self) -> [usize; 4] {
        let weight = |operand| match operand {
            Operand::Constant(0..=1) => 0,
            Operand::Constant(_) => 1,
            _ => 2,
        };
        let mut size = [self.blocks.len(), 0, 0, 0];
        for block in &self.blocks {
            size[1] += block.targets.len();
            size[2] += block.insts.len();
            let operands = block.insts.iter().flat_map(|inst| inst.op.operands());
            size[3] += operands.map(weight).sum::<usize>();
            size[3] += match block.condition {
                Condition::Flag => 0,
                Condition::SharedCoin => 1,
                Condition::OwnCoin => 2,
                Condition::TopBits(operand) => 3 + weight(operand),
            };
        }
        size
    }

    /// Every kernel that is one edit away. They may need repair.
    fn edits(&self) -> Vec<Kernel> {
        let mut edits = Vec::new();
        let mut edit = |change: &dyn Fn(&mut Kernel)| {
            let mut kernel = self.clone();
            change(&mut kernel);
            edits.push(kernel);
        };
        edit(&Kernel::remove_unreachable);
        for (number, block) in self.blocks.iter().enumerate() {
            for (place, &target) in block.targets.iter().enumerate() {
                edit(&|kernel| {
                    kernel.blocks[number].targets.remove(place);
                    kernel.repair();
                    kernel.remove_unreachable();
                });
                if target != number {
                    edit(&|kernel| kernel.contract(number, target));
                    if number != 0 {
                        edit(&|kernel| kernel.bypass(number, target));
                    }
                }
            }
            for condition in [Condition::Flag, Condition::SharedCoin, Condition::OwnCoin] {
                edit(&|kernel| kernel.blocks[number].condition = condition);
            }
            for (place, inst) in block.insts.iter().enumerate() {
                edit(&|kernel| kernel.keep_only(inst.id));
                for replacement in inst.op.operands().chain([ZERO, Operand::ThreadId]) {
                    edit(&|kernel| kernel.replace(inst.id, replacement));
                }
                for position in 0..inst.op.operands().count() {
                    for constant in [0, 1] {
                        edit(&|kernel| {
                            let mut positions = 0..;
                            let op = &mut kernel.blocks[number].insts[place].op;
                            op.for_each_operand(|operand| {
                                if positions.next() == Some(position) {
                                    *operand = Operand::Constant(constant);
                                }
                            });
                        });
                    }
                }
            }
        }
        edits
    }

    /// Deletes what neither the value `id` nor any branch depends on.
    fn keep_only(&mut self, id: usize) {
        let mut needed = vec![Operand::Value(id)];
        for block in &self.blocks {
            if let Condition::TopBits(operand) = block.condition {
                needed.push(operand);
            }
        }
        let mut next = 0;
        while let Some(&value) = needed.get(next) {
            let insts = self.blocks.iter().flat_map(|block| &block.insts);
            let definition = insts.filter(|inst| Operand::Value(inst.id) == value);
            for operand in definition.flat_map(|inst| inst.op.operands()) {
                if !needed.contains(&operand) {
                    needed.push(operand);
                }
            }
            next += 1;
        }
        for block in &mut self.blocks {
            (block.insts).retain(|inst| needed.contains(&Operand::Value(inst.id)));
        }
    }

    /// Sends the edges into `block` to `target` instead.
    fn bypass(&mut self, block: usize, target: usize) {
        for from in bits(predecessors(&self.graph())[block]) {
            for to in &mut self.blocks[from].targets {
                if *to == block {
                    *to = target;
                }
            }
            self.copy_phi_inputs(target, block, from);
        }
        // Its values move along, where their operands allow.
        let moved = std::mem::take(&mut self.blocks[block].insts);
        self.blocks[target].insts.splice(..0, moved);
        let insts = &mut self.blocks[target].insts;
        insts.sort_by_key(|inst| !matches!(inst.op, Op::Phi(_)));
        self.repair();
        self.remove_unreachable();
    }

    /// Makes one block of `block` and `target`, if that is its only predecessor.
    fn contract(&mut self, block: usize, target: usize) {
        let kept = &self.blocks[block].targets;
        let merged = self.blocks[target].clone();
        if predecessors(&self.graph())[target] != 1 << block
            || kept.len() + merged.targets.len() > super::MAX_TARGETS + 1
        {
            return;
        }
        self.blocks[target].insts.clear();
        for &next in &merged.targets {
            self.copy_phi_inputs(next, target, block);
        }
        let into = &mut self.blocks[block];
        into.insts.extend(merged.insts.iter().cloned());
        into.targets.retain(|&to| to != target);
        if into.targets.is_empty() {
            into.condition = merged.condition;
        }
        into.targets.extend(merged.targets);
        for id in merged.insts.iter().map(|inst| inst.id) {
            let inst = self.blocks[block].insts.iter().find(|inst| inst.id == id);
            if let Some(Op::Phi(incoming)) = inst.map(|inst| &inst.op) {
                self.replace(id, incoming[0].1);
            }
        }
        self.repair();
        self.remove_unreachable();
    }

    /// Lets the phis of `block` take from `new` what they take from `old`.
    fn copy_phi_inputs(&mut self, block: usize, old: usize, new: usize) {
        for inst in &mut self.blocks[block].insts {
            if let Op::Phi(incoming) = &mut inst.op
                && let Some(&(_, operand)) = incoming.iter().find(|(from, _)| *from == old)
            {
                incoming.push((new, operand));
            }
        }
    }

    fn remove_unreachable(&mut self) {
        let dominators = dominators(&self.graph());
        let is_kept = |block: usize| dominators[block] != 0;
        let renumber = |block: usize| (0..block).filter(|&before| is_kept(before)).count();
        let mut numbers = 0..;
        self.blocks.retain(|_| numbers.next().is_some_and(is_kept));
        for block in &mut self.blocks {
            block.targets.iter_mut().for_each(|to| *to = renumber(*to));
            for inst in &mut block.insts {
                if let Op::Phi(incoming) = &mut inst.op {
                    incoming.retain(|&(from, _)| is_kept(from));
                    for (from, _) in incoming {
                        *from = renumber(*from);
                    }
                }
            }
        }
    }

    /// Makes the kernel valid SSA again, and numbers its values in order. Phis get one operand
    /// for each predecessor, and a use that its definition does not dominate becomes zero.
    fn repair(&mut self) {
        let graph = self.graph();
        let (dominators, predecessors) = (dominators(&graph), predecessors(&graph));
        let mut definitions = FxHashMap::default();
        for (number, block) in self.blocks.iter_mut().enumerate() {
            if predecessors[number] == 0 {
                block.insts.retain(|inst| !matches!(inst.op, Op::Phi(_)));
            }
            for inst in &mut block.insts {
                let id = definitions.len();
                definitions.insert(std::mem::replace(&mut inst.id, id), (number, id));
            }
        }
        let repaired = |operand, block: usize, before: usize| match operand {
            Operand::Value(old) => match definitions.get(&old) {
                Some(&(at, id)) if at == block && id < before => Operand::Value(id),
                Some(&(at, id)) if at != block && dominators[block] >> at & 1 == 1 => {
                    Operand::Value(id)
                }
                _ => ZERO,
            },
            input => input,
        };
        for (number, block) in self.blocks.iter_mut().enumerate() {
            for inst in &mut block.insts {
                if let Op::Phi(incoming) = &mut inst.op {
                    let input = |from| {
                        let old = incoming.iter().find(|&&(known, _)| known == from);
                        (
                            from,
                            old.map_or(ZERO, |old| repaired(old.1, from, usize::MAX)),
                        )
                    };
                    *incoming = bits(predecessors[number]).map(input).collect();
                } else {
                    (inst.op).for_each_operand(|o| *o = repaired(*o, number, inst.id));
                }
            }
            if block.targets.len() < 2 {
                block.condition = Condition::Flag;
            } else if let Condition::TopBits(operand) = &mut block.condition {
                *operand = repaired(*operand, number, usize::MAX);
            }
        }
    }
}
