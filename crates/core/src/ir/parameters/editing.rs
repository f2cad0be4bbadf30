//! How the wrapper reads its function: all of it at first, and then the parts that edits name.

use std::collections::{BTreeMap, BTreeSet};

use super::numbers::Numbered;
use super::{BlockData, BlockParameters, EdgeBlock, Entry, Phi, WithPhis};
use crate::support::NONE;
use crate::{Block, Edit, Inst, InstKind, Value};

/// The edits that a reading has made. Those that free numbers must be told before the client's.
#[derive(Default)]
struct Log {
    before: Vec<Edit>,
    after: Vec<Edit>,
    /// The blocks that may need other phis.
    targets: Vec<u32>,
    /// Those whose parameters the client has told of.
    told: BTreeSet<u32>,
}

impl<F: BlockParameters> WithPhis<F> {
    /// # Panics
    ///
    /// If an edge has more or fewer arguments than its target has parameters.
    pub fn new(function: F) -> Self {
        let count = function.num_blocks();
        let mut this = Self {
            blocks: vec![BlockData::default(); count],
            phis: Numbered::new(function.num_insts()),
            edge_blocks: Numbered::new(count),
            homes: vec![NONE; function.num_insts()],
            passers: BTreeSet::new(),
            is_edited: false,
            function,
        };
        let mut log = Log::default();
        (0..count as u32).for_each(|block| this.read_edges(block, &mut log));
        (0..count as u32).for_each(|block| this.read_parameters(block, &mut log));
        this
    }

    /// Runs `change`, which edits the function and adds to the list what it has done, in its own numbers.
    /// Then reads the parts that those edits name. Returns the edits of the wrapper, for
    /// [`Verdicts::update`](crate::Verdicts::update).
    ///
    /// The arguments of an edge count as its terminator's for [`Edit::InstChanged`], and as uses for
    /// [`Edit::UsesReplaced`]. [`Edit::ParametersChanged`] tells of parameters that have come or gone, or
    /// have another rule. The function must [keep its numbers](crate::Function::keeps_numbers).
    ///
    /// # Panics
    ///
    /// Like [`Self::new`], and if an edit names a block that the function does not have.
    pub fn edit(&mut self, change: impl FnOnce(&mut F, &mut Vec<Edit>)) -> Vec<Edit> {
        let (mut edits, mut log) = (Vec::new(), Log::default());
        change(&mut self.function, &mut edits);
        self.is_edited = true;
        let mut unread: Vec<_> =
            (self.blocks.len() as u32..self.function.num_blocks() as u32).collect();
        self.make_room(&mut log);
        let mut placed = Vec::new();
        for &edit in &edits {
            self.note(edit, &mut unread, &mut placed, &mut log);
        }
        for inst in placed {
            let home = self.homes[inst.index()];
            if home != NONE && self.function.kind(inst) == InstKind::Terminator {
                unread.push(home);
            }
        }
        let mut seen = BTreeSet::new();
        while let Some(block) = unread.pop() {
            if seen.insert(block) {
                // A block that has had no edge may have been filled without an edit.
                let targets = self.function.successors(Block(block)).map(|it| it.0);
                unread.extend(targets.filter(|&it| self.blocks[it as usize].entries.is_empty()));
                self.read_edges(block, &mut log);
            }
        }
        let mut targets = std::mem::take(&mut log.targets);
        targets.sort_unstable();
        targets.dedup();
        for block in targets {
            self.read_parameters(block, &mut log);
            let phis = self.blocks[block as usize].phis.iter();
            // This has them compared with what they were, without saying that they mean something else.
            log.after
                .extend(phis.take(1).map(|_| Edit::ParametersChanged(Block(block))));
        }
        [log.before, edits, log.after].concat()
    }

    /// Gives other numbers to the phis and the empty blocks whose numbers the function has taken.
    fn make_room(&mut self, log: &mut Log) {
        let (num_blocks, num_insts) = (self.function.num_blocks(), self.function.num_insts());
        (self.blocks).resize_with(num_blocks.max(self.blocks.len()), BlockData::default);
        self.homes.resize(num_insts.max(self.homes.len()), NONE);
        for (old, new) in self.phis.start_at(num_insts) {
            let phi = *self.phis.get(new).expect("it has just moved there");
            self.blocks[phi.block as usize].phis[phi.position as usize] = new;
            let (old, new) = (Inst(old), Inst(new));
            log.before.push(Edit::InstRenumbered { old, new });
        }
        for (old, new) in self.edge_blocks.start_at(num_blocks) {
            let edge = *self.edge_blocks.get(new).expect("it has just moved there");
            let successors = self.blocks[edge.from as usize].successors.iter_mut();
            successors.filter(|it| **it == old).for_each(|it| *it = new);
            let entries = self.blocks[edge.to as usize].entries.iter_mut();
            (entries.filter(|it| it.source == old)).for_each(|it| it.source = new);
            let (old, new) = (Block(old), Block(new));
            log.before.push(Edit::BlockRenumbered { old, new });
        }
    }

    /// Adds to `unread` the blocks whose edges or arguments `edit` may have changed, and to `placed` an
    /// instruction that does so if it is a terminator.
    fn note(&mut self, edit: Edit, unread: &mut Vec<u32>, placed: &mut Vec<Inst>, log: &mut Log) {
        match edit {
            Edit::InstAdded { inst, block } | Edit::InstMoved { inst, block } => {
                self.homes[inst.index()] = block.0;
                placed.push(inst);
            }
            Edit::InstErased(inst) => self.homes[inst.index()] = NONE,
            Edit::InstChanged(inst) => placed.push(inst),
            Edit::UsesReplaced(value) => {
                let passers = self.passers.range((value, 0)..=(value, NONE));
                for (_, block) in Vec::from_iter(passers.copied()) {
                    self.passers.remove(&(value, block));
                    unread.push(block);
                }
            }
            Edit::ParametersChanged(block) => {
                let data = &self.blocks[block.index()];
                unread.extend(data.entries.iter().map(|it| it.from));
                log.targets.push(block.0);
                log.told.insert(block.0);
            }
            Edit::BlockSplit { block, new } => {
                self.split_block(block.0, new.0);
                unread.extend([block.0, new.0]);
            }
            Edit::EdgeSplit { from, to, new } => {
                self.split_edge(from.0, to.0, new.0);
                unread.extend([from.0, new.0]);
            }
            Edit::EdgeAdded { from, .. } | Edit::EdgeRemoved { from, .. } => unread.push(from.0),
            Edit::InputAdded(_) | Edit::InstRenumbered { .. } | Edit::BlockRenumbered { .. } => {}
        }
    }

    /// Hands the edges of `block` to `new`, so that the phis' entries keep their order.
    fn split_block(&mut self, block: u32, new: u32) {
        if !self.blocks[new as usize].successors.is_empty() {
            return;
        }
        let successors = std::mem::take(&mut self.blocks[block as usize].successors);
        for &successor in &successors {
            match self.edge_blocks.get_mut(successor) {
                Some(edge) => edge.from = new,
                None => self.hand_over(successor, block, new),
            }
        }
        self.blocks[new as usize].successors = successors;
    }

    /// The same for one edge, unless there are several between the two.
    fn split_edge(&mut self, from: u32, to: u32, new: u32) {
        let entries = self.blocks[to as usize].entries.iter();
        if entries.filter(|it| it.from == from).count() == 1
            && self.blocks[new as usize].successors.is_empty()
        {
            self.hand_over(to, from, new);
            self.blocks[from as usize].successors.retain(|&it| it != to);
            self.blocks[new as usize].successors.push(to);
        }
    }

    fn hand_over(&mut self, target: u32, old: u32, new: u32) {
        let entries = self.blocks[target as usize].entries.iter_mut();
        for entry in entries.filter(|it| it.from == old) {
            entry.from = new;
            if entry.source == old {
                entry.source = new;
            }
        }
    }

    /// Reads the edges of `block`, with their arguments and its terminators.
    fn read_edges(&mut self, block: u32, log: &mut Log) {
        for inst in self.function.insts(Block(block)) {
            self.homes[inst.index()] = block;
        }
        let old = std::mem::take(&mut self.blocks[block as usize].successors);
        let mut successors: Vec<_> = self
            .function
            .successors(Block(block))
            .map(|it| it.0)
            .collect();
        // Each target with the position of an edge to it, or with `NONE` if it has had one.
        let mut edges: Vec<_> = successors.iter().copied().zip(0..).collect();
        let direct = old.iter().filter(|&&it| it < self.edge_blocks.first());
        edges.extend(direct.map(|&it| (it, NONE)));
        edges.sort_unstable();
        for edges in edges.chunk_by(|a, b| a.0 == b.0) {
            let (target, count) = (edges[0].0, edges.partition_point(|it| it.1 != NONE));
            let entries = self.blocks[target as usize].entries.iter().zip(0..);
            let own = entries.take_while(|_| count < edges.len());
            let places: Vec<usize> = own.filter(|it| it.0.from == block).map(|it| it.1).collect();
            for (number, &(_, edge)) in edges[..count].iter().enumerate() {
                let place = places.get(number).copied();
                if let Some(through) = self.read_edge((block, edge, target), number > 0, place, log)
                {
                    successors[edge as usize] = through;
                }
            }
            for &place in places.iter().skip(count).rev() {
                let entry = self.blocks[target as usize].entries.remove(place);
                self.drop_edge_block(entry.source, log);
            }
            log.targets.push(target);
        }
        self.blocks[block as usize].successors = successors;
    }

    /// Puts the edge at position `edge` of `from` among the entries of `to`, in `place` of an old one if
    /// there is one. Returns the empty block that it passes through, if it needs one.
    fn read_edge(
        &mut self,
        (from, edge, to): (u32, u32, u32),
        is_repeated: bool,
        place: Option<usize>,
        log: &mut Log,
    ) -> Option<u32> {
        let arguments: Vec<_> =
            (self.function.edge_arguments(Block(from), edge as usize)).collect();
        self.passers.extend(arguments.iter().map(|&it| (it, from)));
        let mut source = place.map_or(from, |it| self.blocks[to as usize].entries[it].source);
        if !is_repeated || arguments.is_empty() {
            self.drop_edge_block(std::mem::replace(&mut source, from), log);
        } else if source == from {
            source = self.edge_blocks.add(EdgeBlock { from, to });
            log.after
                .extend([(from, source), (source, to)].map(|it| Edit::EdgeAdded {
                    from: Block(it.0),
                    to: Block(it.1),
                }));
        }
        let entries = &mut self.blocks[to as usize].entries;
        let entry = Entry {
            from,
            source,
            arguments,
        };
        match place {
            Some(place) => entries[place] = entry,
            None => entries.push(entry),
        }
        (source != from).then_some(source)
    }

    /// Removes `block` if it is one of the empty ones.
    fn drop_edge_block(&mut self, block: u32, log: &mut Log) {
        if let Some(&EdgeBlock { from, to }) = self.edge_blocks.get(block) {
            self.edge_blocks.remove(block);
            log.after
                .extend([(from, block), (block, to)].map(|it| Edit::EdgeRemoved {
                    from: Block(it.0),
                    to: Block(it.1),
                }));
        }
    }

    /// Gives `block` a phi for each parameter. If no edge leads to it, its parameters are inputs.
    fn read_parameters(&mut self, block: u32, log: &mut Log) {
        let parameters: Vec<Value> = self.function.block_parameters(Block(block)).collect();
        let data = &mut self.blocks[block as usize];
        for entry in &data.entries {
            assert!(
                entry.arguments.len() >= parameters.len(),
                "too few arguments"
            );
            assert!(
                entry.arguments.len() <= parameters.len(),
                "too many arguments"
            );
        }
        let output = |number| self.phis.get(number).map(|it: &Phi| it.output);
        let is_target = !data.entries.is_empty();
        let wanted = parameters.iter().filter(|_| is_target);
        if !wanted
            .clone()
            .map(|&it| Some(it))
            .eq(data.phis.iter().map(|&it| output(it)))
        {
            let old = std::mem::take(&mut data.phis).into_iter();
            let mut old: BTreeMap<_, _> = old.filter_map(|it| Some((output(it)?, it))).collect();
            for (&output, position) in wanted.zip(0..) {
                let phi = Phi {
                    output,
                    block,
                    position,
                };
                data.phis.push(old.remove(&output).unwrap_or_else(|| {
                    let (inst, block) = (Inst(self.phis.add(phi)), Block(block));
                    log.after.push(Edit::InstAdded { inst, block });
                    inst.0
                }));
                *self
                    .phis
                    .get_mut(data.phis[position as usize])
                    .expect("it is listed") = phi;
            }
            for number in old.into_values() {
                self.phis.remove(number);
                log.before.push(Edit::InstErased(Inst(number)));
            }
        }
        let phis = data.phis.iter().filter(|_| log.told.contains(&block));
        log.after
            .extend(phis.map(|&it| Edit::InstChanged(Inst(it))));
        let inputs = parameters.into_iter().filter(|_| !is_target);
        log.after.extend(inputs.map(Edit::InputAdded));
    }
}
