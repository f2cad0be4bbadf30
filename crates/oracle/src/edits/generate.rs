//! The function that a sequence of edits starts from, and its renumbering.

use wavelens_core::{Block, Function, Graph, Inst, InstKind, Rule, Value};

use super::editor::Editor;
use super::function::BasicBlock;

impl Editor {
    /// Grows `if`s and loops inside one another, and adds some `break`s or wilder jumps.
    pub fn generate(&mut self) {
        for rule in [Rule::Operands, Rule::Operands, Rule::Undefined] {
            self.function.add_input(rule);
        }
        if self.chance(50) {
            self.function.add_input(Rule::NeverUniform);
        }
        let first = self.function.split_block(self.function.entry, 0);
        if self.chance(30) {
            self.add_outer_loops(first);
        }
        for _ in 0..self.rng.usize(1..10) {
            self.add_construct();
        }
        let (jumps, wildness) = [(0, 0), (3, 0), (4, 30), (6, 70)][self.rng.usize(..4)];
        for _ in 0..self.rng.usize(..=jumps) {
            let (from, is_wild) = (self.any_block(), self.chance(wildness));
            let to = if is_wild {
                self.any_block()
            } else {
                self.block_near(from, true)
            };
            if to != self.function.entry || self.is_exotic {
                self.link(from, to);
            }
        }
        let has_early_returns = self.chance(30);
        for _ in 0..self.rng.usize(1..4) * usize::from(has_early_returns) {
            let from = self.any_block();
            self.any_end().inspect(|&end| self.link(from, end));
        }
        self.shuffle_blocks();
        self.find_dominators();
        if self.has_meanings() {
            self.add_prologue();
        }
        for _ in 0..self.function.num_blocks() * self.rng.usize(1..4) {
            let block = self.any_block();
            if has_early_returns && self.function.successors(block).next().is_none() {
                continue;
            }
            let edges = self.function.blocks.iter().flat_map(|it| &it.successors);
            let is_merge = edges.filter(|&&it| it == block).count() > 1;
            match self.chance(if is_merge { 60 } else { 8 }) {
                true => self.add_phi(block),
                false => self.add_inst(block),
            }
        }
        for block in self.function.all_blocks() {
            if self.function.successors(block).count() > 1 {
                self.give_condition(block);
            }
            // Now there are values in the loops for the back edges to bring.
            for phi in self.function.phis(block) {
                (0..self.function.operands(phi).count())
                    .for_each(|it| self.choose_operand(phi, it));
            }
        }
        self.function.edits.clear();
        self.function.relist();
    }

    /// Makes `first` the header of one or two loops with so many blocks that most constructs go there.
    fn add_outer_loops(&mut self, mut first: Block) {
        for _ in 0..self.rng.usize(1..3) {
            self.function.split_block(first, 0);
            let latch = self.function.split_block(first, 0);
            self.link(latch, first);
            first = self.function.split_block(first, 0);
        }
        for _ in 0..4 {
            self.function.split_block(first, 0);
        }
    }

    fn link(&mut self, from: Block, to: Block) {
        let position = self.rng.usize(..=self.function.successors(from).count());
        self.function.add_edge((from, position), to, &[]);
    }

    fn add_construct(&mut self) {
        let mut first = self.any_block();
        if first == self.function.entry {
            first = self.function.split_block(first, 0);
        }
        let last = self.function.split_block(first, 0);
        match self.rng.u8(..12) {
            0..3 => {
                self.function.split_edge(first, 0);
                self.link(first, last);
            }
            3..7 => {
                self.link(first, last);
                self.function.split_edge(first, 0);
                self.function.split_edge(first, 1);
            }
            7..9 => {
                let body = self.function.split_edge(first, 0);
                let header = if self.chance(25) { body } else { first };
                self.link(body, header);
            }
            9..11 => {
                let body = self.function.add_block();
                self.link(first, body);
                self.link(body, first);
                if self.chance(30) {
                    self.link(body, last);
                }
            }
            _ => {
                let end = self.function.add_block();
                self.link(first, end);
            }
        }
    }

    /// There are no phis yet.
    fn shuffle_blocks(&mut self) {
        let function = &mut self.function;
        let mut numbers: Vec<_> = function.all_blocks().collect();
        self.rng.shuffle(&mut numbers);
        let mut blocks = vec![BasicBlock::default(); numbers.len()];
        for (mut data, &new) in function.blocks.drain(..).zip(&numbers) {
            (data.successors.iter_mut()).for_each(|it| *it = numbers[it.index()]);
            (data.insts.iter()).for_each(|it| function.ops[it.index()].block = Some(new));
            blocks[new.index()] = data;
        }
        (function.blocks, function.entry) = (blocks, numbers[function.entry.index()]);
    }

    /// Numbers the instructions and values afresh, as a reader of text would. Returns the old
    /// number of each instruction, or a wrong one.
    pub fn renumber(&mut self) -> Vec<Option<Inst>> {
        let function = &mut self.function;
        let (mut origins, mut ops) = (Vec::new(), Vec::new());
        for inst in function.blocks.iter_mut().flat_map(|it| &mut it.insts) {
            ops.push(function.ops[inst.index()].clone());
            origins.push(Some(std::mem::replace(inst, Inst::new(origins.len()))));
        }
        let (mut numbers, mut rules) = (vec![Value::new(0); function.rules.len()], Vec::new());
        let outputs = ops.iter_mut().flat_map(|it| &mut it.outputs);
        for value in outputs.chain(&mut function.inputs) {
            numbers[value.index()] = Value::new(rules.len());
            rules.push(function.rules[value.index()]);
            *value = numbers[value.index()];
        }
        (ops.iter_mut().flat_map(|it| &mut it.operands)).for_each(|it| *it = numbers[it.index()]);
        let is_phi = |it: usize| ops[it].kind == InstKind::Phi;
        let [a, b] = [(); 2].map(|()| self.rng.usize(..origins.len()));
        if self.rng.u8(..4) == 0 || (is_phi(a) && is_phi(b)) {
            origins.swap(a, b);
        }
        (function.ops, function.rules) = (ops, rules);
        function.free_insts.clear();
        function.free_values.clear();
        (function.constants.iter_mut()).for_each(|it| it.0 = numbers[it.0.index()]);
        (0..function.ops.len()).for_each(|it| function.note_outputs(Inst::new(it)));
        function.relist();
        origins
    }
}
