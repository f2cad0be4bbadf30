//! The verdicts on a refined function, as the solution of plain rules.
//!
//! Each output starts from its [cautious rule](Scoped::cautious_rule). Where that does not give the
//! verdict of the refined analysis, a *pin* takes its place: a rule that states the verdict.

use super::Scoped;
use super::mirror::Mirror;
use super::support::{Support, may_hold_lock};
use crate::body::Single;
use crate::engine;
use crate::scopes::{Purpose, prepare, run_alone};
use crate::support::Table;
use crate::{Block, Function, Graph, Inst, InstKind, Rule, Uniformity, Value};

/// A pin on a phi can change what a later join sees, so finding them all may take several runs.
const MAX_RUNS: usize = 6;

/// For each value and for each instruction.
pub(super) struct RuleTable {
    pub values: Table<Rule>,
    pub branches: Table<Rule>,
}

struct Pinning<'a, F> {
    function: &'a Scoped<'a, F>,
    refined: &'a Uniformity<'a>,
    /// All of them, each with its block.
    insts: Vec<(Block, Inst)>,
    rules: RuleTable,
    /// For each instruction, whether an output or its branch has a pin.
    is_pinned: Table<bool>,
}

impl Mirror {
    /// Analyses a refined function.
    pub fn with_pins<F: Function>(function: &Scoped<'_, F>) -> Self {
        let (options, clients) = (function.options, Single(function.client));
        let prepared = prepare(function.client, Purpose::of(options, false));
        let (body, (_, refined)) = (
            &prepared.body,
            run_alone(&prepared, &clients, options.scope),
        );
        let refined = refined.of_own_function(body);
        let facts = (prepared.points_to).within(body.with_clients(&clients), body.frames.own());
        let meanings = function.refining().filter(|_| function.heeds_locks());
        let events = meanings.map_or_else(Vec::new, |it| it.memory_events(&facts));
        let may_hold_lock = may_hold_lock(function, &events);

        let mut pinning = Pinning::new(function, &refined, may_hold_lock);
        for run in 0..MAX_RUNS {
            let pinned = Scoped {
                rules: Some(&pinning.rules),
                ..*function
            };
            let (plain, details) = engine::run_in_detail(&pinned, &body.flow, options.precision);
            if !pinning.insts.iter().any(|&it| pinning.differs(&plain, it)) {
                let mut this = Self::new(&pinned, &plain, Some(&details));
                let spared = this.take_uses(&refined);
                let roots = (pinning.is_pinned, spared);
                let support = Support::new(function, &prepared, (&refined, &events), roots);
                this.adopt(support);
                return this;
            }
            pinning.pin_differences(&plain, run);
        }
        Self::new(function, &refined, None)
    }

    /// Takes over the uses that only `refined` calls divergent in time, and returns those that only the
    /// mirror does.
    fn take_uses(&mut self, refined: &Uniformity<'_>) -> Vec<(Inst, Value)> {
        let mut spared = Vec::new();
        for operand in self.uses.iter_mut() {
            let (user, value) = (Inst(operand.user), Value(operand.value));
            match (operand.is_temporal, refined.is_divergent_use(user, value)) {
                (Some(true), false) => spared.push((user, value)),
                (Some(false), true) => operand.is_temporal = Some(true),
                _ => {}
            }
        }
        spared
    }
}

fn pin(is_divergent: bool) -> Rule {
    match is_divergent {
        true => Rule::NeverUniform,
        false => Rule::AlwaysUniform,
    }
}

impl<'a, F: Function> Pinning<'a, F> {
    /// Pins what is uniform though its rule and the verdicts on its operands say otherwise.
    fn new(function: &'a Scoped<'a, F>, refined: &'a Uniformity<'a>, may_hold_lock: bool) -> Self {
        let blocks = (0..function.num_blocks()).map(Block::new);
        let insts = blocks.flat_map(|block| function.insts(block).map(move |it| (block, it)));
        let insts: Vec<_> = insts.collect();
        let values = (0..function.num_values()).map(Value::new);
        let mut rules = RuleTable {
            values: values.map(|it| function.rule(it)).collect(),
            branches: Table::filled(function.num_insts() as u32, Rule::AlwaysUniform),
        };
        let mut is_pinned = Table::filled(function.num_insts() as u32, false);
        for &(block, inst) in &insts {
            let mut settle = |rule, is_divergent: bool| {
                let needs_pin = !is_divergent
                    && match rule {
                        Rule::Operands => {
                            function.operands(inst).any(|it| refined.is_divergent(it))
                        }
                        _ => rule == Rule::NeverUniform,
                    };
                is_pinned[inst.0] |= needs_pin;
                if needs_pin { pin(false) } else { rule }
            };
            for output in function.outputs(inst) {
                let rule = function.cautious_rule(inst, rules.values[output.0], may_hold_lock);
                rules.values[output.0] = settle(rule, refined.is_divergent(output));
            }
            if function.kind(inst) == InstKind::Terminator {
                let rule = function.branch_rule(inst);
                rules.branches[inst.0] = settle(rule, refined.is_divergent_branch(block));
            }
        }
        Self {
            function,
            refined,
            insts,
            rules,
            is_pinned,
        }
    }

    fn differs(&self, plain: &Uniformity<'_>, (block, inst): (Block, Inst)) -> bool {
        let differs = |it| plain.is_divergent(it) != self.refined.is_divergent(it);
        self.function.outputs(inst).any(differs)
            || (self.function.kind(inst) == InstKind::Terminator
                && plain.is_divergent_branch(block) != self.refined.is_divergent_branch(block))
    }

    /// Pins where `plain` differs. The first runs leave out what may only follow an operand that does.
    fn pin_differences(&mut self, plain: &Uniformity<'_>, run: usize) {
        let (function, refined) = (self.function, self.refined);
        for &(block, inst) in &self.insts {
            let kind = function.kind(inst);
            let follows = || {
                let differs = |it| plain.is_divergent(it) != refined.is_divergent(it);
                function.operands(inst).any(differs)
            };
            let waits = run == 0 || (run == 1 && kind != InstKind::Phi);
            if !self.differs(plain, (block, inst)) || (waits && follows()) {
                continue;
            }
            self.is_pinned[inst.0] = true;
            for output in function.outputs(inst) {
                if plain.is_divergent(output) != refined.is_divergent(output) {
                    self.rules.values[output.0] = pin(refined.is_divergent(output));
                }
            }
            let is_divergent = refined.is_divergent_branch(block);
            if kind == InstKind::Terminator && plain.is_divergent_branch(block) != is_divergent {
                self.rules.branches[inst.0] = pin(is_divergent);
            }
        }
    }
}
