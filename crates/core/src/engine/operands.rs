//! The verdicts so far, and their spread from operands to outputs.

use std::collections::BTreeMap;

use crate::graph::Cfg;
use crate::support::{Lists, Table};
use crate::{Block, Function, Inst, InstKind, Precision, Rule, Value};

/// What is known to be divergent. Marks are only ever added.
#[derive(Clone, Debug)]
pub(super) struct Marks {
    pub values: Table<bool>,
    pub branches: Table<bool>,
    /// Uses that can see different instances of a value, each with the header of a cycle to blame.
    pub temporal_uses: BTreeMap<(Inst, Value), u32>,
    /// Marked, but their consequences not yet drawn.
    pub(super) new_values: Vec<Value>,
    pub(super) new_branches: Table<u32>,
}

/// The [`Marks`] of a run that has ended. A result is moved often, so it keeps no work lists.
#[derive(Clone, Debug)]
pub(crate) struct FinalMarks {
    pub values: Table<bool>,
    pub branches: Table<bool>,
    pub temporal_uses: BTreeMap<(Inst, Value), u32>,
}

impl FinalMarks {
    /// Nothing is marked in a function with so many values and blocks.
    pub fn blank(num_values: u32, num_blocks: u32) -> Self {
        Self {
            values: Table::filled(num_values, false),
            branches: Table::filled(num_blocks, false),
            temporal_uses: BTreeMap::new(),
        }
    }
}

impl Marks {
    #[inline]
    pub(super) fn mark(&mut self, value: Value) {
        if !std::mem::replace(&mut self.values[value.0], true) {
            self.new_values.push(value);
        }
    }

    /// Once all consequences are drawn.
    #[inline]
    pub(super) fn finish(self) -> FinalMarks {
        FinalMarks {
            values: self.values,
            branches: self.branches,
            temporal_uses: self.temporal_uses,
        }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        for (own, others) in [
            (&mut self.values, other.values),
            (&mut self.branches, other.branches),
        ] {
            let pairs = own.iter_mut().zip(others.iter());
            pairs.for_each(|(own, other)| *own |= other);
        }
        self.temporal_uses.extend(other.temporal_uses);
    }
}

pub(super) struct Operands<'f, F> {
    function: &'f F,
    cfg: &'f Cfg,
    precision: Precision,
    /// The instructions that the first sweep left undecided, with their blocks.
    undecided: Table<(Inst, u32)>,
    /// For each value, those of them that use it.
    users: Lists,
}

impl<'f, F: Function> Operands<'f, F> {
    /// Spreads divergence from the sources through operands alone.
    ///
    /// One sweep decides most instructions, so only the rest need lists of users.
    pub fn new(function: &'f F, cfg: &'f Cfg, precision: Precision) -> (Self, Marks) {
        let is_source = |value| function.rule(Value::new(value)) == Rule::NeverUniform;
        let mut marks = Marks {
            values: (0..function.num_values()).map(is_source).collect(),
            branches: Table::filled(cfg.num_blocks(), false),
            temporal_uses: BTreeMap::new(),
            new_values: Vec::new(),
            new_branches: Table(Vec::new()),
        };
        let mut this = Self {
            function,
            cfg,
            precision,
            undecided: Table(Vec::new()),
            users: Lists::EMPTY,
        };
        // Without edges, every definition comes before its uses and the sweep decides all.
        let has_edges = cfg.num_blocks() > 1 || !cfg.successors[0].is_empty();
        let mut list = match has_edges {
            true => Table::with_capacity(function.num_insts() / 2),
            false => Table(Vec::new()),
        };
        let counts_all = !this.skips_dead_entries();
        for block in 0..cfg.num_blocks() {
            let mut insts = function.insts(Block(block));
            let mut undecided = |inst| {
                if has_edges {
                    list.push((inst, block));
                }
            };
            while let Some(inst) = match counts_all {
                true => sweep(function, &mut marks.values, &mut insts, &mut undecided),
                false => insts.next(),
            } {
                let is_tainted = this.has_divergent_operand(&marks, inst);
                let set = |marks: &mut Marks, value: Value| marks.values[value.0] = true;
                if !this.evaluate(&mut marks, inst, block, is_tainted, set) {
                    undecided(inst);
                }
            }
        }
        this.undecided = list;
        if !has_edges {
            return (this, marks);
        }

        let mut uses = Vec::with_capacity(this.undecided.len() * 2);
        let mut late = Vec::new();
        for (&(inst, _), user) in this.undecided.iter().zip(0..) {
            this.for_each_operand(inst, |value| {
                if marks.values[value.0] {
                    late.push(user)
                } else {
                    uses.push((value.0, user))
                }
            });
        }
        this.users = Lists::group(marks.values.count(), uses.iter().copied());
        for user in late {
            let (inst, block) = this.undecided[user];
            this.taint(&mut marks, inst, block);
        }
        this.spread(&mut marks);
        (this, marks)
    }

    #[inline]
    fn has_divergent_operand(&self, marks: &Marks, inst: Inst) -> bool {
        let mut found = false;
        self.for_each_operand(inst, |value| found |= marks.values[value.0]);
        found
    }

    /// No thread comes from an unreachable block, so a phi's entry for one can be left out.
    #[inline]
    fn skips_dead_entries(&self) -> bool {
        self.precision == Precision::Full
            && self.cfg.search.preorder.count() < self.cfg.num_blocks()
    }

    #[inline]
    fn for_each_operand(&self, inst: Inst, mut visit: impl FnMut(Value)) {
        let Self { function, cfg, .. } = *self;
        if self.skips_dead_entries() && function.kind(inst) == InstKind::Phi {
            let entries = function.incoming_blocks(inst).zip(function.operands(inst));
            let live = entries.filter(|(block, _)| cfg.is_reachable(block.0));
            live.for_each(|(_, value)| visit(value));
        } else {
            function.operands(inst).for_each(visit);
        }
    }

    /// Applies the rules of `inst`. Returns whether nothing can change its verdicts any more.
    #[inline(always)]
    fn evaluate(
        &self,
        marks: &mut Marks,
        inst: Inst,
        block: u32,
        is_tainted: bool,
        mark: impl Fn(&mut Marks, Value),
    ) -> bool {
        let mut is_final = true;
        let mut decide = |marks: &Marks, rule, output| {
            let is_divergent = match rule {
                Rule::AlwaysUniform | Rule::Undefined => return false,
                Rule::NeverUniform => true,
                Rule::Operands => is_tainted,
                Rule::Custom => self.ask_target(marks, inst, output),
            };
            is_final &= is_divergent;
            is_divergent
        };
        for output in self.function.outputs(inst) {
            if !marks.values[output.0] && decide(marks, self.function.rule(output), Some(output)) {
                mark(marks, output);
            }
        }
        if self.function.kind(inst) == InstKind::Terminator
            && decide(marks, self.function.branch_rule(inst), None)
            && !std::mem::replace(&mut marks.branches[block], true)
            && !self.cfg.successors[block].is_empty()
        {
            marks.new_branches.push(block);
        }
        is_final
    }

    #[cold]
    fn ask_target(&self, marks: &Marks, inst: Inst, output: Option<Value>) -> bool {
        let is_divergent = |value: Value| {
            marks.values[value.0] || marks.temporal_uses.contains_key(&(inst, value))
        };
        let operands: Vec<bool> = self.function.operands(inst).map(is_divergent).collect();
        self.function.is_custom_divergent(inst, output, &operands)
    }

    /// Whether operands alone have left a phi uniform.
    pub fn has_unmarked_phi(&self, marks: &Marks) -> bool {
        self.undecided.iter().any(|&(inst, _)| {
            let is_unmarked = |output: Value| !marks.values[output.0];
            self.function.kind(inst) == InstKind::Phi
                && self.function.outputs(inst).any(is_unmarked)
        })
    }

    /// Draws the consequences for `inst` of an operand's being divergent there.
    pub fn taint(&self, marks: &mut Marks, inst: Inst, block: u32) {
        self.evaluate(marks, inst, block, true, Marks::mark);
    }

    /// Logs why each value is marked, unless a branch is to blame. The control rules log those.
    #[cold]
    pub fn trace(&self, marks: &Marks) {
        let function = self.function;
        for value in (0..function.num_values()).map(Value::new) {
            if function.rule(value) == Rule::NeverUniform {
                log::trace!("{value:?} is a source");
            }
        }
        for inst in (0..self.cfg.num_blocks()).flat_map(|it| function.insts(Block(it))) {
            let is_marked =
                |it: &Value| marks.values[it.0] || marks.temporal_uses.contains_key(&(inst, *it));
            let follows =
                |it: &Value| marks.values[it.0] && function.rule(*it) != Rule::NeverUniform;
            if let Some(operand) = function.operands(inst).find(is_marked) {
                for output in function.outputs(inst).filter(follows) {
                    log::trace!("{output:?} follows its operand {operand:?} at {inst:?}");
                }
            }
        }
    }

    /// Passes the new marks on to their users, and so on.
    pub fn spread(&self, marks: &mut Marks) {
        while let Some(value) = marks.new_values.pop() {
            for &user in &self.users[value.0] {
                let (inst, block) = self.undecided[user];
                self.taint(marks, inst, block);
            }
        }
    }
}

/// Does what [`Operands::evaluate`] would for `insts`, up to the first terminator or custom rule,
/// and returns that instruction. Most of the analysis's time is spent in this loop.
#[inline(never)]
fn sweep<F: Function>(
    function: &F,
    is_divergent: &mut [bool],
    insts: &mut impl Iterator<Item = Inst>,
    undecided: &mut impl FnMut(Inst),
) -> Option<Inst> {
    for inst in insts {
        if function.kind(inst) == InstKind::Terminator {
            return Some(inst);
        }
        let is_tainted = function.operands(inst).any(|it| is_divergent[it.index()]);
        let mut is_open = false;
        for output in function.outputs(inst) {
            match function.rule(output) {
                Rule::Operands => {
                    is_divergent[output.index()] |= is_tainted;
                    is_open = !is_tainted;
                }
                Rule::Custom => return Some(inst),
                Rule::AlwaysUniform | Rule::NeverUniform | Rule::Undefined => {}
            }
        }
        if is_open {
            undecided(inst);
        }
    }
    None
}
