//! Edits to blocks and edges.

use wavelens_core::{Block, Inst};

use super::draft::{Draft, DraftBlock, Source};

impl Draft<'_> {
    /// Appends a block, which needs a terminator. A name that is taken gets a number.
    pub fn add_block(&mut self, name: &str) -> Block {
        self.add_block_after(self.last_block, name)
    }

    fn add_block_after(&mut self, previous: Block, name: &str) -> Block {
        let block = Block::new(self.blocks.len());
        let next = self.blocks[previous.index()].next.replace(block);
        self.blocks
            .push(DraftBlock::new(self.names.fresh(name), next));
        if next.is_none() {
            self.last_block = block;
        }
        block
    }

    /// Moves the terminator of `block` into a new block right after it, and ends `block` with a
    /// branch to that.
    pub fn split_off_terminator(&mut self, block: Block, name: &str) -> Block {
        let new = self.add_block_after(block, name);
        let origin = (self.terminator(block)).and_then(|inst| self.insts[inst.index()].origin);
        self.move_terminator(block, new);
        self.set_branch(block, new);
        if let Some(branch) = self.terminator(block) {
            self.insts[branch.index()].origin = origin;
        }
        new
    }

    /// Appends the contents of `block` to `predecessor`, which must be its only one and have no
    /// other successor. Its phis become their one value.
    pub fn merge_into(&mut self, block: Block, predecessor: Block) {
        for phi in std::mem::take(&mut self.blocks[block.index()].phis) {
            if !self.insts[phi.index()].is_removed {
                let entry = self.incoming(phi, predecessor);
                self.replace(phi, entry.unwrap_or(Source::POISON));
            }
        }
        let branch = self.remove_terminator(predecessor);
        let moved = std::mem::take(&mut self.blocks[block.index()].others);
        (moved.iter()).for_each(|inst| self.insts[inst.index()].block = predecessor);
        (self.blocks[predecessor.index()].others).extend(branch.into_iter().chain(moved));
        self.move_terminator(block, predecessor);
        self.remove_block(block);
    }

    /// Removes `block` and its instructions. No edge may lead to it in the end.
    pub fn remove_block(&mut self, block: Block) {
        self.remove_terminator(block);
        let data = &mut self.blocks[block.index()];
        data.is_removed = true;
        for inst in data.phis.iter().chain(&data.others) {
            self.insts[inst.index()].is_removed = true;
        }
    }

    /// Makes each edge to `old` lead to `new`, whose phis need values for those edges' sources.
    pub fn redirect(&mut self, old: Block, new: Block) {
        for (terminator, position) in std::mem::take(&mut self.blocks[old.index()].incoming) {
            let data = &mut self.insts[terminator.index()];
            if !data.is_removed {
                data.targets[position] = new;
                let source = data.block;
                self.forget_edge(source, old);
                self.count_edge(source, new);
                let incoming = &mut self.blocks[new.index()].incoming;
                incoming.push((terminator, position));
            }
        }
    }

    /// Lets the phis of `block` take from `new`, in the same place, what they took from `old`.
    pub fn move_incoming(&mut self, block: Block, old: Block, new: Block) {
        let data = &mut self.blocks[block.index()];
        data.has_new_entries = true;
        for &phi in &data.phis {
            if let Some(place) = self.entry_places.remove(&(phi, old)) {
                self.insts[phi.index()].entries[place].1 = new;
                self.entry_places.insert((phi, new), place);
            }
        }
    }

    fn move_terminator(&mut self, old: Block, new: Block) {
        let Some(terminator) = self.blocks[old.index()].terminator.take() else {
            return;
        };
        self.blocks[new.index()].terminator = Some(terminator);
        self.insts[terminator.index()].block = new;
        for target in self.insts[terminator.index()].targets.clone() {
            if self.num_edges(new, target) == 0 {
                self.move_incoming(target, old, new);
            }
            self.forget_edge(old, target);
            self.count_edge(new, target);
        }
    }

    pub(super) fn remove_terminator(&mut self, block: Block) -> Option<Inst> {
        let terminator = self.blocks[block.index()].terminator.take()?;
        self.insts[terminator.index()].is_removed = true;
        for target in std::mem::take(&mut self.insts[terminator.index()].targets) {
            self.forget_edge(block, target);
        }
        Some(terminator)
    }

    pub(super) fn count_edge(&mut self, source: Block, target: Block) {
        *self.edge_counts.entry((source, target)).or_default() += 1;
        let data = &mut self.blocks[target.index()];
        data.num_incoming += 1;
        data.has_new_entries = true;
    }

    fn forget_edge(&mut self, source: Block, target: Block) {
        *self.edge_counts.entry((source, target)).or_default() -= 1;
        let data = &mut self.blocks[target.index()];
        data.num_incoming -= 1;
        data.has_new_entries = true;
    }
}
