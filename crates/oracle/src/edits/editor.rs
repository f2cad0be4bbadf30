//! Random edits that leave a function in SSA form.

use fastrand::Rng;
use wavelens_core::{Block, Edit, Function, Graph, Inst, InstKind, Rule, Value};

use super::{Editable, Kind, Meaning};
use crate::bits;

/// A set of blocks is one word.
pub(super) const MAX_BLOCKS: usize = 64;

pub(super) struct Editor {
    pub function: Editable,
    pub rng: Rng,
    /// Whether it uses what few front ends do: custom rules, several outputs or terminators, and
    /// dead code that breaks dominance.
    pub is_exotic: bool,
    /// Of a hundred instructions, how many are sources.
    pub sources: u8,
    /// Where the last edit was. An edit is most likely to upset what one nearby has left.
    focus: Option<Block>,
    /// For each block, those that dominate it. A dead one has none.
    dominators: Vec<u64>,
}

impl Editor {
    pub fn new(mut rng: Rng) -> Self {
        Self {
            function: Editable::default(),
            is_exotic: rng.u8(..4) == 0,
            sources: [2, 5, 10, 20][rng.usize(..4)],
            rng,
            focus: None,
            dominators: vec![1],
        }
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    pub fn has_meanings(&self) -> bool {
        self.function.setting.is_some()
    }

    pub fn any_block(&mut self) -> Block {
        Block::new(self.rng.usize(..self.function.num_blocks()))
    }

    /// A block without successors.
    pub fn any_end(&mut self) -> Option<Block> {
        let is_end = |&block: &Block| self.function.successors(block).next().is_none();
        let ends: Vec<_> = self.function.all_blocks().filter(is_end).collect();
        self.rng.choice(ends)
    }

    fn is_live(&self, block: Block) -> bool {
        self.dominators[block.index()] != 0
    }

    /// By iteration over sets, which shares nothing with the core.
    pub fn find_dominators(&mut self) {
        let (function, sets) = (&self.function, &mut self.dominators);
        sets.clear();
        sets.resize(function.num_blocks(), 0);
        sets[function.entry.index()] = 1 << function.entry.index();
        let mut pending = vec![function.entry];
        while let Some(block) = pending.pop() {
            for target in function.successors(block) {
                let (offered, old) = (
                    sets[block.index()] | 1 << target.index(),
                    sets[target.index()],
                );
                sets[target.index()] = if old == 0 { offered } else { old & offered };
                pending.extend((sets[target.index()] != old).then_some(target));
            }
        }
    }

    /// The place of an instruction that is no phi and no terminator.
    fn any_place(&mut self, block: Block) -> (Block, usize) {
        let kinds = || self.function.insts(block).map(|it| self.function.kind(it));
        let first = kinds().filter(|&it| it == InstKind::Phi).count();
        let last = kinds().filter(|&it| it != InstKind::Terminator).count();
        (block, self.rng.usize(first..=last))
    }

    fn place_of(&self, inst: Inst) -> (Block, usize) {
        let block = self.function.ops[inst.index()].block.expect("it is listed");
        let position = self.function.insts(block).position(|it| it == inst);
        (block, position.expect("its block lists it"))
    }

    /// Where `user` reads its operand at `position`.
    fn place_of_use(&self, user: Inst, position: usize) -> (Block, usize) {
        match self.function.ops[user.index()].sources.get(position) {
            Some(&source) => (source, usize::MAX),
            None => self.place_of(user),
        }
    }

    fn dominates(&self, (home, own): (Block, usize), (block, position): (Block, usize)) -> bool {
        let set = self.dominators[block.index()];
        set == 0 || (set >> home.index() & 1 == 1 && (home != block || own < position))
    }

    /// A value that may be read at a place, most likely from nearby.
    pub fn any_value(&mut self, (block, position): (Block, usize)) -> Value {
        let mut set = self.dominators[block.index()];
        if set == 0 && self.is_exotic {
            set = 1 << self.any_block().index();
        }
        for _ in 0..4 * usize::from(self.chance(85)) {
            let home = match self.rng.choice(0..set.count_ones()) {
                Some(number) if self.chance(60) => bits(set).nth(number as usize),
                _ => None,
            };
            let home = home.unwrap_or(block.index());
            let insts = &self.function.blocks[home].insts;
            let end = if home == block.index() {
                position
            } else {
                usize::MAX
            };
            // The first is a phi if there is any, and chains of phis are hard to follow.
            let end = if self.rng.u8(..4) == 0 {
                end.min(1)
            } else {
                end
            };
            let inst = self.rng.choice(&insts[..end.min(insts.len())]);
            let outputs = inst.map(|it| &self.function.ops[it.index()].outputs);
            // Most uses of a slot's address would let it escape.
            let is_slot =
                inst.is_some_and(|it| self.function.ops[it.index()].meaning == Some(Meaning::Slot));
            if let Some(&value) = outputs.and_then(|it| self.rng.choice(it))
                && (!is_slot || self.rng.u8(..10) == 0)
            {
                return value;
            }
        }
        *self.rng.choice(&self.function.inputs).expect("it has some")
    }

    fn any_inst(&mut self, is_wanted: impl Fn(InstKind) -> bool) -> Option<Inst> {
        (0..8).find_map(|_| {
            let near = self.focus.map(|it| &self.function.blocks[it.index()].insts);
            let near = near
                .and_then(|it| self.rng.choice(it))
                .filter(|_| self.rng.bool());
            let inst = near.map_or(self.rng.usize(..self.function.ops.len()), |it| it.index());
            let op = &self.function.ops[inst];
            (op.block.is_some() && is_wanted(op.kind)).then(|| Inst::new(inst))
        })
    }

    fn any_rule(&mut self) -> Rule {
        match self.rng.u8(..100) {
            number if number < self.sources => Rule::NeverUniform,
            90..=94 => Rule::AlwaysUniform,
            95..=98 if self.is_exotic && !self.function.has_parameters => Rule::Custom,
            99 if self.is_exotic => Rule::Undefined,
            _ => Rule::Operands,
        }
    }

    fn any_rule_of_input(&mut self) -> Rule {
        [Rule::Operands, Rule::NeverUniform, Rule::Undefined][self.rng.usize(..3)]
    }

    pub fn add_inst(&mut self, block: Block) {
        let place = self.any_place(block);
        if self.has_meanings() && self.chance(80) {
            return self.add_recipe(place);
        }
        let count = [0, 1, 1, 1, 2, 2][self.rng.usize(..6)];
        let operands: Vec<_> = (0..count).map(|_| self.any_value(place)).collect();
        let outputs = if self.is_exotic {
            self.rng.usize(..3)
        } else {
            1
        };
        let rules: Vec<_> = (0..outputs).map(|_| self.any_rule()).collect();
        let kind = [InstKind::Opaque, InstKind::Pure][usize::from(self.chance(70))];
        self.function.add_inst(place, kind, &operands, &rules);
    }

    pub fn add_phi(&mut self, block: Block) {
        let function = &self.function;
        let edges = function
            .all_blocks()
            .flat_map(|it| function.successors(it).map(move |to| (it, to)));
        let first = function.inputs[0];
        let entries: Vec<_> = edges
            .filter(|it| it.1 == block)
            .map(|it| (it.0, first))
            .collect();
        if !entries.is_empty() {
            let phi = self.function.add_phi(block, &entries);
            (0..entries.len()).for_each(|position| self.choose_operand(phi, position));
            if self.is_exotic && !self.has_meanings() && self.chance(20) {
                let output = self.function.op(phi).outputs[0];
                self.function.rules[output.index()] = self.any_rule();
            }
        }
    }

    /// Gives `inst` any other operand at `position`, without telling of it.
    pub fn choose_operand(&mut self, inst: Inst, position: usize) {
        let value = self.any_value(self.place_of_use(inst, position));
        self.set_operand(inst, position, value);
    }

    fn set_operand(&mut self, inst: Inst, position: usize, value: Value) {
        let op = self.function.op(inst);
        op.operands[position] = value;
        for (twin, source) in op.sources.iter().enumerate() {
            if *source == op.sources[position] {
                op.operands[twin] = value;
            }
        }
    }

    /// Each use of `value`, as a user and a position.
    fn uses(&self, value: Value) -> Vec<(Inst, usize)> {
        let ops = self.function.ops.iter().enumerate();
        let uses = ops.flat_map(|(inst, op)| {
            let positions = (0..op.operands.len()).filter(move |&it| op.operands[it] == value);
            positions.map(move |it| (Inst::new(inst), it))
        });
        uses.collect()
    }

    /// Replaces all the uses of the outputs of `inst`, or some, by a value from before it.
    fn replace_outputs(&mut self, inst: Inst, percent: u8) {
        let (block, position) = self.place_of(inst);
        for old in self.function.op(inst).outputs.clone() {
            let new = self.any_value((block, position));
            let is_own = self.function.op(inst).outputs.contains(&new);
            let new = if is_own { self.function.inputs[0] } else { new };
            for (user, position) in self.uses(old) {
                if self.chance(percent) {
                    self.set_operand(user, position, new);
                }
            }
            self.function.edits.push(Edit::UsesReplaced(old));
        }
    }

    /// Gives another operand to each use that its definition does not dominate.
    fn repair(&mut self) {
        self.find_dominators();
        let mut homes = vec![None; self.function.num_values()];
        for block in self.function.all_blocks() {
            for (position, inst) in self.function.insts(block).enumerate() {
                (self.function.outputs(inst))
                    .for_each(|it| homes[it.index()] = Some((block, position)));
            }
        }
        for block in self.function.all_blocks() {
            for position in 0..self.function.blocks[block.index()].insts.len() {
                let user = self.function.blocks[block.index()].insts[position];
                for number in 0..self.function.op(user).operands.len() {
                    let op = &self.function.ops[user.index()];
                    let place = op
                        .sources
                        .get(number)
                        .map_or((block, position), |&it| (it, usize::MAX));
                    if homes[op.operands[number].index()]
                        .is_some_and(|it| !self.dominates(it, place))
                    {
                        self.choose_operand(user, number);
                        self.function.tell_operands(user);
                    }
                }
            }
        }
    }

    /// A block a few steps after `block`, or before it.
    pub fn block_near(&mut self, mut block: Block, is_forward: bool) -> Block {
        for _ in 0..self.rng.usize(usize::from(is_forward)..5) {
            let function = &self.function;
            let sources = || {
                function
                    .all_blocks()
                    .filter(|&it| function.successors(it).any(|to| to == block))
            };
            block = match is_forward {
                true => self
                    .rng
                    .choice(&function.blocks[block.index()].successors)
                    .copied(),
                false => self.rng.choice(sources().collect::<Vec<_>>()),
            }
            .unwrap_or(block);
        }
        block
    }

    pub fn give_condition(&mut self, block: Block) {
        let branch = self.function.terminator(block);
        let mut condition = self.any_value(self.place_of(branch));
        if self.has_meanings() && self.chance(25) {
            let mut place = self.any_place(block);
            condition = self.add_test(&mut place);
        }
        self.function.op(branch).operands = vec![condition];
    }

    fn add_edge(&mut self, from: Block) {
        let to = match self.rng.u8(..100) {
            0..55 => self.block_near(from, true),
            55..72 => self.block_near(from, false),
            72..78 => self.any_block(),
            78..92 => self.any_end().unwrap_or(from),
            _ => {
                let new = self.function.add_block();
                self.dominators.push(0);
                if self.chance(60) {
                    let onward = self.block_near(from, true);
                    let values = vec![self.function.inputs[0]; self.function.phis(onward).len()];
                    self.function.add_edge((new, 0), onward, &values);
                    // The edge to it says enough.
                    self.function.edits.pop();
                }
                new
            }
        };
        let phis = self.function.phis(to);
        let values: Vec<_> = phis
            .iter()
            .map(|_| self.any_value((from, usize::MAX)))
            .collect();
        let position = self.rng.usize(..=self.function.successors(from).count());
        self.function.add_edge((from, position), to, &values);
        self.give_condition(from);
        if self.chance(50) {
            self.focus = Some(to);
        }
    }

    fn remove_edge(&mut self, from: Block) {
        let count = self.function.successors(from).count();
        if count > 1 || (count == 1 && self.chance(10)) {
            self.function.remove_edge(from, self.rng.usize(..count));
            self.find_dominators();
            for block in self.function.all_blocks() {
                let is_cleared = !self.is_live(block) && self.chance(50);
                while is_cleared && self.function.successors(block).next().is_some() {
                    self.function.remove_edge(block, 0);
                }
            }
        }
    }

    fn change(&mut self, inst: Inst) {
        let (op, rule) = (self.function.op(inst).clone(), self.any_rule());
        // A rule that is drawn at random would not be sound for a meaning.
        let is_plain = matches!(op.kind, InstKind::Pure | InstKind::Opaque) && op.meaning.is_none();
        let is_exotic = self.is_exotic && !self.has_meanings();
        match (self.rng.u8(..10), self.rng.choice(&op.outputs)) {
            (0..3, _) if matches!(op.meaning, Some(Meaning::Compute(..))) => {
                self.function.op(inst).meaning = Some(self.any_computation());
            }
            (0..2, Some(output)) if is_plain || is_exotic => {
                self.function.rules[output.index()] = rule;
            }
            (2, _) if is_plain => {
                self.function.op(inst).kind =
                    [InstKind::Pure, InstKind::Opaque][self.rng.usize(..2)];
            }
            (2, _) if op.kind == InstKind::Terminator => self.function.op(inst).branch_rule = rule,
            (3, None) if is_exotic => {
                let output = self.function.new_value(rule);
                self.function.op(inst).outputs.push(output);
            }
            _ if op.operands.is_empty() => {}
            (4, _) => {
                let rule = self.any_rule_of_input();
                let (input, position) = (
                    self.function.add_input(rule),
                    self.rng.usize(..op.operands.len()),
                );
                self.set_operand(inst, position, input);
            }
            _ => {
                let position = self.rng.usize(..op.operands.len());
                self.choose_operand(inst, position);
            }
        }
        self.function.tell(inst, Edit::InstChanged(inst));
    }

    fn move_inst(&mut self, inst: Inst) {
        let ((old, position), is_forward) = (self.place_of(inst), self.rng.bool());
        self.function.blocks[old.index()].insts.remove(position);
        let block = self.block_near(old, is_forward);
        let (block, position) = self.any_place(block);
        self.function.blocks[block.index()]
            .insts
            .insert(position, inst);
        self.function.op(inst).block = Some(block);
        self.function.edits.push(Edit::InstMoved { inst, block });
    }

    /// Makes an edit of this kind, with whatever others it takes, if there is a place for one.
    pub fn edit(&mut self, kind: Kind) {
        let block = match self.focus.filter(|_| self.chance(70)) {
            Some(focus) if self.chance(30) => focus,
            Some(focus) => {
                let is_forward = self.chance(70);
                self.block_near(focus, is_forward)
            }
            None => self.any_block(),
        };
        self.focus = Some(block);
        let has_room = self.function.num_blocks() < MAX_BLOCKS;
        let is_no_terminator = |it| it != InstKind::Terminator;
        match kind {
            Kind::AddInst if self.chance(25) => self.add_phi(block),
            Kind::AddInst if self.is_exotic && self.chance(10) => {
                let place = (block, self.function.insts(block).count() - 1);
                let condition = [self.any_value(place)];
                (self.function).add_inst(place, InstKind::Terminator, &condition, &[]);
            }
            Kind::AddInst => self.add_inst(block),
            Kind::EraseInst => {
                if let Some(inst) = self.any_inst(is_no_terminator) {
                    self.replace_outputs(inst, 100);
                    self.function.erase(inst);
                }
            }
            Kind::ReplaceUses => {
                let percent = [50, 100][self.rng.usize(..2)];
                (self.any_inst(|_| true)).inspect(|&inst| self.replace_outputs(inst, percent));
            }
            Kind::ChangeInst if self.chance(10) => {
                let input = self.function.inputs[self.rng.usize(..self.function.inputs.len())];
                self.function.rules[input.index()] = self.any_rule_of_input();
                let constant = self.function.constants.iter_mut().find(|it| it.0 == input);
                (constant.into_iter()).for_each(|it| it.1 = self.rng.u64(..3));
                self.function.edits.push(Edit::InputAdded(input));
            }
            Kind::ChangeInst => {
                self.any_inst(|_| true).inspect(|&it| self.change(it));
            }
            Kind::MoveInst => {
                let inst = self.any_inst(|it| is_no_terminator(it) && it != InstKind::Phi);
                inst.inspect(|&inst| self.move_inst(inst));
            }
            Kind::SplitBlock if has_room => {
                let (block, position) = self.any_place(block);
                self.function.split_block(block, position);
            }
            Kind::SplitEdge if has_room => {
                let position = self.rng.choice(0..self.function.successors(block).count());
                position.map(|it| self.function.split_edge(block, it));
            }
            Kind::AddEdge if has_room => self.add_edge(block),
            Kind::RemoveEdge => {
                let forks = self.function.all_blocks();
                let forks = forks.filter(|&it| self.function.successors(it).count() > 1);
                let fork = self.rng.choice(forks.collect::<Vec<_>>());
                let from = fork.filter(|_| self.chance(90)).unwrap_or(block);
                self.remove_edge(from);
            }
            _ => {}
        }
        match kind {
            Kind::MoveInst | Kind::AddEdge => self.repair(),
            Kind::SplitBlock | Kind::SplitEdge | Kind::RemoveEdge => self.find_dominators(),
            _ => {}
        }
        self.function.relist();
    }
}
