//! Runs of the engine on one function, each for one scope.

use super::{Copying, Exchange, PartialBlocks, View};
use crate::refine::Refinement;
use crate::sabotage::{Excess, allows};
use crate::{Block, Function, Inst, Options, Precision, Rule, Scope, Uniformity, Value};

/// A uniform shuffle can make a branch uniform, and that another shuffle. Each round is sound, so
/// stopping early only loses precision.
const MAX_ROUNDS: usize = 4;

/// What all the runs on a function share.
pub(crate) struct Prepared<'f, F> {
    pub function: &'f F,
    pub excess: Option<Excess>,
    /// The values that are taken to be uniform, each with its widest scope.
    pub assumed: Vec<(Value, Scope)>,
    pub precision: Precision,
    refinement: Refinement,
    exchanges: Vec<(Inst, Exchange)>,
}

impl<'f, F: Function> Prepared<'f, F> {
    pub fn new(function: &'f F, precision: Precision, excess: Option<Excess>) -> Self {
        Self::assuming(function, precision, excess, Vec::new())
    }

    pub fn assuming(
        function: &'f F,
        precision: Precision,
        excess: Option<Excess>,
        assumed: Vec<(Value, Scope)>,
    ) -> Self {
        require_rules(function, precision);
        let exchanges = function.exchanges();
        Self {
            function,
            excess,
            precision,
            refinement: Refinement::assuming(function, precision, excess, &assumed),
            assumed,
            exchanges: exchanges.filter(|_| precision == Precision::Full).collect(),
        }
    }

    /// Notes that a caller may have left some lanes of the subgroup out.
    pub fn expect_missing_lanes(&mut self) {
        for (_, exchange) in &mut self.exchanges {
            if exchange.copying == Copying::WhenTogether {
                exchange.copying = Copying::Never;
            }
        }
    }

    /// The verdicts that the function's own rules give.
    pub fn analyze(&self, scope: Scope) -> Uniformity<'f> {
        self.run(self.own_view(scope), scope)
    }

    pub fn own_view(&self, scope: Scope) -> View<'f, F> {
        let mut view = self.view(scope);
        if scope == Scope::Quad && !self.exchanges.is_empty() {
            self.inherit(&mut view, &self.analyze(Scope::Subgroup), []);
        }
        view
    }

    pub fn view(&self, scope: Scope) -> View<'f, F> {
        let too_generous = |excess| allows(self.excess, excess);
        let mut view = View::new(
            self.function,
            match scope {
                _ if too_generous(Excess::SubgroupRulesBeyond) => scope.min(Scope::Subgroup),
                _ if too_generous(Excess::WorkgroupRulesBeyond) => scope.min(Scope::Workgroup),
                Scope::Subgroup if too_generous(Excess::QuadRulesBeyond) => Scope::Quad,
                _ => scope,
            },
        );
        for &(inst, exchange) in &self.exchanges {
            if Some(scope) <= exchange.one_source_within || too_generous(Excess::AnyIndex) {
                let others = self.function.operands(inst).enumerate();
                let others = others.filter(|&(position, _)| Some(position) != exchange.data);
                view.add_reason(inst, others.map(|(_, operand)| operand));
            }
            if exchange.copying == Copying::Always || too_generous(Excess::InactiveLanes) {
                self.follow_data(&mut view, scope, inst, exchange);
            }
        }
        view
    }

    /// The source lane may lie in another quad, so there the data's verdict says nothing.
    fn follow_data(&self, view: &mut View<'f, F>, scope: Scope, inst: Inst, exchange: Exchange) {
        if scope >= Scope::Subgroup || allows(self.excess, Excess::DataOfOtherQuads) {
            let data = exchange.data.map(|at| self.function.operands(inst).nth(at));
            view.add_reason(inst, data.flatten().into_iter());
        }
    }

    /// Keeps the results of exchanges and `calls` uniform that are so within a `wider` scope.
    pub fn inherit(
        &self,
        view: &mut View<'f, F>,
        wider: &Uniformity<'_>,
        calls: impl IntoIterator<Item = Inst>,
    ) {
        let insts = self.exchanges.iter().map(|&(inst, _)| inst).chain(calls);
        for output in insts.flat_map(|inst| self.function.outputs(inst)) {
            if !wider.is_divergent(output) {
                view.set_rule(output, Rule::AlwaysUniform);
            }
        }
    }

    pub fn run(&self, mut view: View<'f, F>, scope: Scope) -> Uniformity<'f> {
        self.run_on(&mut view, scope)
    }

    /// Leaves `view` with the rules of the last round.
    pub fn run_on(&self, view: &mut View<'f, F>, scope: Scope) -> Uniformity<'f> {
        let options = Options {
            scope,
            ..self.precision.into()
        };
        for &(value, _) in self.assumed.iter().filter(|it| scope <= it.1) {
            view.set_rule(value, Rule::AlwaysUniform);
        }
        let mut waiting = self.exchanges_that_need_all_lanes(scope);
        let mut round = 1;
        loop {
            let verdicts = self.refinement.analyze(view.finish(), options);
            let verdicts = verdicts.of_same_structure(self.function);
            waiting.retain(|&(_, inst, _)| {
                let mut outputs = self.function.outputs(inst);
                outputs.any(|output| verdicts.is_divergent(output))
            });
            if waiting.is_empty() || round == MAX_ROUNDS {
                return verdicts;
            }
            let partial = PartialBlocks::new(self.function, &verdicts, self.excess);
            let before = waiting.len();
            waiting.retain(|&(block, inst, exchange)| {
                let stays = partial.contains(block);
                if !stays {
                    self.follow_data(view, scope, inst, exchange);
                }
                stays
            });
            if waiting.len() == before {
                return verdicts;
            }
            round += 1;
        }
    }

    fn exchanges_that_need_all_lanes(&self, scope: Scope) -> Vec<(Block, Inst, Exchange)> {
        let mut found = Vec::new();
        let mut wanted = self.exchanges.clone();
        wanted.retain(|(_, exchange)| exchange.copying == Copying::WhenTogether);
        if wanted.is_empty() || scope < Scope::Subgroup {
            return found;
        }
        wanted.sort_by_key(|&(inst, _)| inst);
        for block in (0..self.function.num_blocks()).map(Block::new) {
            for inst in self.function.insts(block) {
                if let Ok(at) = wanted.binary_search_by_key(&inst, |&(inst, _)| inst) {
                    found.push((block, inst, wanted[at].1));
                }
            }
        }
        found
    }
}

pub(crate) fn require_rules(function: &impl Function, precision: Precision) {
    assert!(
        function.has_rules_for(precision),
        "the function's rules were not made for `Precision::{precision:?}`"
    );
}
