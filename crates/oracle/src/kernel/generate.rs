//! Fills a random graph with values and conditions.
//!
//! Values come in two styles. *Variables* are assigned here and there and get the phis that SSA
//! construction would give them, as in compiled code; each cycle's trip counter is one. *Loose*
//! phis and operations pick any operands that dominate them.

use fastrand::Rng;

use super::shape::{dominators, predecessors, random_graph};
use super::{Block, Condition, Family, Inst, Kernel, Op, Operand};
use crate::hierarchy::Hierarchy;
use crate::{bits, mix};

impl Kernel {
    /// Kernel number `index` of the endless sequence that `seed` names. The families take turns.
    pub fn generate(seed: u64, index: u64) -> Self {
        let mut rng = Rng::with_seed(mix(seed, index));
        let graph = random_graph(&mut rng, Family::ALL[(index % 3) as usize]);
        Builder::new(rng, graph).build()
    }

    /// The kind of control flow that the kernel has.
    pub fn family(&self) -> Family {
        Family::of(&self.graph())
    }
}

struct Variable {
    /// The blocks in which it exists.
    region: u64,
    assigned_in: u64,
    is_counter: bool,
    /// What it holds at the end of each block. Outside `region`, that is its initial value.
    at_end: Vec<Operand>,
}

struct Builder {
    rng: Rng,
    kernel: Kernel,
    dominators: Vec<u64>,
    predecessors: Vec<u64>,
    /// The blocks of each cycle in LLVM's hierarchy.
    cycles: Vec<u64>,
    variables: Vec<Variable>,
    /// The values that loose operands may pick, with their blocks.
    pool: Vec<(usize, Operand)>,
    /// Each phi's block, place in it, and variable.
    phis: Vec<(usize, usize, Option<usize>)>,
    next_id: usize,
    /// Out of 8 conditions that are not computed from the pool, how many are divergent.
    divergent_share: u8,
    uses_undef: bool,
}

impl Builder {
    fn new(mut rng: Rng, graph: Vec<Vec<usize>>) -> Self {
        let hierarchy = Hierarchy::llvm(&graph);
        let mut builder = Self {
            kernel: Kernel { blocks: Vec::new() },
            dominators: dominators(&graph),
            predecessors: predecessors(&graph),
            cycles: Vec::new(),
            variables: Vec::new(),
            pool: Vec::new(),
            phis: Vec::new(),
            next_id: 0,
            divergent_share: rng.u8(1..=5),
            uses_undef: rng.u8(..4) == 0,
            rng,
        };
        let block = |targets| Block {
            insts: Vec::new(),
            targets,
            condition: Condition::Flag,
        };
        builder.kernel.blocks = graph.into_iter().map(block).collect();

        let set = |blocks: &[usize]| blocks.iter().fold(0_u64, |set, block| set | 1 << block);
        for cycle in &hierarchy.cycles {
            builder.cycles.push(set(&cycle.blocks));
            if builder.rng.u8(..5) > 0 {
                let (region, header) = (set(&cycle.blocks), 1 << cycle.header);
                builder.add_variable(region, header, true, Operand::Constant(0));
            }
        }
        for _ in 0..builder.rng.u8(..=2) {
            let assigned_in = builder.rng.u64(..) & builder.rng.u64(..);
            let initial = builder.phi_input();
            builder.add_variable(set(&hierarchy.order), assigned_in, false, initial);
        }
        builder
    }

    fn add_variable(&mut self, region: u64, assigned_in: u64, is_counter: bool, initial: Operand) {
        self.variables.push(Variable {
            region,
            assigned_in,
            is_counter,
            at_end: vec![initial; self.kernel.blocks.len()],
        });
    }

    fn build(mut self) -> Kernel {
        for block in 0..self.kernel.blocks.len() {
            if self.dominators[block] != 0 {
                self.add_phis(block);
                self.add_assignments(block);
            }
            for _ in 0..self.rng.u8(..4).saturating_sub(1) {
                self.add_operation(block);
            }
            if self.kernel.blocks[block].targets.len() > 1 {
                self.kernel.blocks[block].condition = self.condition(block);
            }
        }
        let mut prunable = Vec::new();
        for (block, place, variable) in std::mem::take(&mut self.phis) {
            let id = self.kernel.blocks[block].insts[place].id;
            let incoming = match variable {
                Some(variable) => {
                    let at_end = &self.variables[variable].at_end;
                    if self.rng.u8(..8) > 0 {
                        prunable.push(id);
                    }
                    let edges = bits(self.predecessors[block]);
                    edges.map(|from| (from, at_end[from])).collect()
                }
                None => self.loose_incoming(block, id),
            };
            self.kernel.blocks[block].insts[place].op = Op::Phi(incoming);
        }
        self.prune(&prunable);
        self.kernel
    }

    fn push(&mut self, block: usize, op: Op) -> Operand {
        let id = self.next_id;
        self.next_id += 1;
        self.kernel.blocks[block].insts.push(Inst { id, op });
        Operand::Value(id)
    }

    fn push_phi(&mut self, block: usize, variable: Option<usize>) -> Operand {
        let place = self.kernel.blocks[block].insts.len();
        self.phis.push((block, place, variable));
        let phi = self.push(block, Op::Phi(Vec::new()));
        self.pool.push((block, phi));
        phi
    }

    fn add_phis(&mut self, block: usize) {
        let predecessors = self.predecessors[block];
        let Some(first) = bits(predecessors).next() else {
            return;
        };
        let is_join = predecessors.count_ones() > 1;
        for index in 0..self.variables.len() {
            let variable = &self.variables[index];
            if variable.region >> block & 1 == 1 {
                self.variables[index].at_end[block] = match is_join {
                    true => self.push_phi(block, Some(index)),
                    false => variable.at_end[first],
                };
            }
        }
        // A phi at a loop's only exit edge is how LCSSA form carries a value out.
        let is_exit = |cycle: &u64| cycle & predecessors != 0 && cycle >> block & 1 == 0;
        let loose = match (is_join, self.cycles.iter().any(is_exit)) {
            (true, _) => self.rng.u8(1..=4) / 2,
            (false, true) => self.rng.u8(..2),
            (false, false) => u8::from(self.rng.u8(..12) == 0),
        };
        for _ in 0..loose {
            self.push_phi(block, None);
        }
    }

    fn add_assignments(&mut self, block: usize) {
        for index in 0..self.variables.len() {
            let variable = &self.variables[index];
            if (variable.region & variable.assigned_in) >> block & 1 == 0 {
                continue;
            }
            let old = variable.at_end[block];
            let step = match (variable.is_counter, self.rng.u8(..4)) {
                (true, _) => Some(1),
                (false, 0) => Some(self.rng.i32(2..1000)),
                (false, _) => None,
            };
            self.variables[index].at_end[block] = match step {
                Some(step) => {
                    let new = self.push(block, Op::Binary("add", [old, Operand::Constant(step)]));
                    self.pool.push((block, new));
                    new
                }
                None if self.rng.bool() => self.input(),
                None => self.operand(block),
            };
        }
    }

    fn add_operation(&mut self, block: usize) {
        let first = self.operand(block);
        let constant = Operand::Constant(self.rng.i32(1..500) * 2 + 1);
        let op = match self.rng.u8(..16) {
            0 => Op::Poll,
            1 => Op::FirstLane(Operand::ThreadId),
            2 => Op::FirstLane(first),
            3..=4 => Op::Binary("mul", [Operand::Argument(self.rng.usize(..2)), constant]),
            5..=8 => Op::Binary("add", [first, self.operand(block)]),
            9..=11 => Op::Binary("xor", [first, constant]),
            _ => Op::Binary("add", [first, constant]),
        };
        let value = self.push(block, op);
        self.pool.push((block, value));
    }

    fn condition(&mut self, block: usize) -> Condition {
        let divergent = self.rng.u8(..8) < self.divergent_share;
        let seed = Operand::Argument(self.rng.usize(..2));
        let mut ingredients = Vec::new();
        match (self.rng.u8(..16), divergent) {
            (0..=2, _) => ingredients.push(self.operand(block)),
            (3, false) => return Condition::Flag,
            (3..=9, false) => return Condition::SharedCoin,
            (3..=9, true) => return Condition::OwnCoin,
            _ => {
                let around = |v: &&Variable| v.is_counter && v.region >> block & 1 == 1;
                let counters = self.variables.iter().filter(around);
                ingredients.extend(counters.map(|counter| counter.at_end[block]));
                ingredients.extend(divergent.then_some(Operand::ThreadId));
            }
        }
        if ingredients.is_empty() {
            ingredients.push(Operand::Constant(self.rng.i32(1..1000)));
        }
        let hash = ingredients.into_iter().fold(seed, |hash, ingredient| {
            let mixed = self.push(block, Op::Binary("xor", [hash, ingredient]));
            let odd = Operand::Constant(self.rng.i32(..) | 1);
            self.push(block, Op::Binary("mul", [mixed, odd]))
        });
        Condition::TopBits(hash)
    }

    fn input(&mut self) -> Operand {
        match self.rng.u8(..12) {
            0 => Operand::ThreadId,
            1..=4 => Operand::Argument(self.rng.usize(..2)),
            _ => Operand::Constant(self.rng.i32(0..4)),
        }
    }

    fn phi_input(&mut self) -> Operand {
        match (self.uses_undef, self.rng.u8(..6)) {
            (true, 0..=1) => Operand::Undef,
            (true, 2) => Operand::Poison,
            _ => self.input(),
        }
    }

    /// Mostly a value that is available at the end of `block`, with a taste for recent ones.
    fn operand(&mut self, block: usize) -> Operand {
        let above = self.dominators[block];
        let mut available = self.pool.iter().filter(|(at, _)| above >> at & 1 == 1);
        let count = available.clone().count();
        if count == 0 || self.rng.u8(..8) == 0 {
            return self.input();
        }
        let choice = self.rng.usize(..count).max(self.rng.usize(..count));
        available.nth(choice).expect("it was counted").1
    }

    fn loose_incoming(&mut self, block: usize, id: usize) -> Vec<(usize, Operand)> {
        let mut incoming: Vec<(usize, Operand)> = Vec::new();
        for from in bits(self.predecessors[block]) {
            let above = self.dominators[from];
            let is_available = |operand| match operand {
                Operand::Value(_) => {
                    (self.pool.iter()).any(|&(at, value)| value == operand && above >> at & 1 == 1)
                }
                _ => true,
            };
            let operand = match (self.rng.u8(..8), incoming.last()) {
                (0..=2, Some(&(_, repeat))) if is_available(repeat) => repeat,
                (3, _) if above >> block & 1 == 1 => Operand::Value(id),
                (0 | 4 | 5, _) => self.phi_input(),
                _ => self.operand(from),
            };
            incoming.push((from, operand));
        }
        incoming
    }

    /// Removes those of `phis` that merge only one value, as SSA construction does.
    fn prune(&mut self, phis: &[usize]) {
        let only_input = |inst: &Inst| {
            let mut others = inst.op.operands().filter(|&o| o != Operand::Value(inst.id));
            let first = others.next()?;
            others.all(|o| o == first).then_some((inst.id, first))
        };
        loop {
            let insts = self.kernel.blocks.iter().flat_map(|block| &block.insts);
            let mut candidates = insts.filter(|inst| phis.contains(&inst.id));
            match candidates.find_map(only_input) {
                Some((id, input)) => self.kernel.replace(id, input),
                None => return,
            }
        }
    }
}
