//! A body under the rules of one scope, and with what is known of its callers and callees.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::events::Event;
use super::{LockState, Locks, Prepared};
use crate::body::{BodyRef, Clients, Rules, ScopeSet};
use crate::domains::patterns::Lemma;
use crate::graph::PartialBlocks;
use crate::{
    Block, Copying, Exchange, Function, Graph, Inst, InstKind, Origin, Rule, Scope, Uniformity,
    Value, engine,
};

/// A uniform shuffle can make a branch uniform, and that another shuffle. Each round is sound, so
/// stopping early only loses precision.
const MAX_ROUNDS: usize = 4;
/// A divergent load can make a branch divergent, and that put the threads out of step elsewhere.
/// After so many rounds of that, every branch counts as divergent there.
const MAX_STEP_ROUNDS: usize = 4;
/// The engine asks a custom rule again for each operand that turns divergent, so an instruction
/// with more operands than this simply follows them all.
const MAX_CUSTOM_OPERANDS: usize = 64;

/// What the engine runs on, for every IR.
pub(crate) struct View<'a> {
    pub prepared: &'a Prepared,
    pub body: BodyRef<'a>,
    pub scope: Scope,
    pub locks: Locks<'a>,
    /// The values that locks have made sources.
    pub narrowed: Vec<(Value, Origin)>,
    /// The votes and shuffles that converged threads may run with different partners.
    unpaired: FxHashSet<Inst>,
    rules: Vec<Rule>,
    /// Ordered by instruction once [`Self::run`] has run.
    reasons: Vec<Reason>,
    /// Whether to keep each run as [`Self::earlier`].
    pub keeps_runs: bool,
    /// A run on the same body, perhaps within another scope, whose verdicts may serve again.
    pub earlier: Option<Box<EarlierRun>>,
}

/// A run of the engine, with the rules that it had.
pub(crate) struct EarlierRun {
    scope: Scope,
    rules: Vec<Rule>,
    reasons: Vec<Reason>,
    verdicts: Uniformity<'static>,
}

/// The outputs of `inst` are uniform if all of `operands` are.
#[derive(Clone, PartialEq)]
struct Reason {
    inst: Inst,
    /// The only output that this speaks of, if not of all.
    output: Option<Value>,
    /// In ascending order.
    operands: Operands,
}

/// A library has a reason for nearly every call, and few operands in each.
type Operands = SmallVec<[Value; 4]>;

impl<'a> View<'a> {
    pub fn new(prepared: &'a Prepared, clients: &'a dyn Clients, scope: Scope) -> Self {
        let body = &prepared.body;
        let mut view = Self {
            prepared,
            body: body.with_clients(clients),
            scope,
            locks: Locks::new(prepared, scope, std::iter::empty()),
            narrowed: Vec::new(),
            unpaired: FxHashSet::default(),
            rules: body.rules.iter().map(|it| it.within(scope)).collect(),
            reasons: Vec::new(),
            keeps_runs: false,
            earlier: None,
        };
        for &(inst, _) in &body.tokens {
            for &output in body.outputs(inst) {
                if view.rule(output) == Rule::AlwaysUniform {
                    view.set_rule(output, Rule::NeverUniform);
                    view.add_reason(inst, Some(output), std::iter::empty());
                }
            }
        }
        for &(inst, exchange) in &body.exchanges {
            if Some(scope) <= exchange.one_source_within {
                let others = body.operands(inst).iter().enumerate();
                let others = others.filter(|it| Some(it.0) != exchange.data);
                view.add_reason(inst, None, others.map(|it| *it.1));
            }
            if exchange.copying == Copying::Always {
                view.follow_data(inst, exchange);
            }
        }
        view
    }

    /// The source lane may lie in another quad, so there the data's verdict says nothing.
    fn follow_data(&mut self, inst: Inst, exchange: Exchange) {
        if self.scope >= Scope::Subgroup {
            let operands = self.body.operands(inst);
            let data = exchange.data.and_then(|at| operands.get(at).copied());
            self.add_reason(inst, None, data.into_iter());
        }
    }

    /// What the user has declared uniform stays so.
    pub fn set_rule(&mut self, value: Value, rule: Rule) {
        let own = &mut self.rules[value.index()];
        if *own != Rule::AlwaysUniform || self.body.assumed.binary_search(&value).is_err() {
            *own = rule;
        }
    }

    /// Keeps the results of exchanges, lemmas and calls uniform that are so within a `wider` scope.
    pub fn inherit(&mut self, wider: &Uniformity<'_>) {
        let body = self.body.body;
        let calls = body.interface.calls.iter().map(|it| it.inst);
        let outputs =
            (body.exchanges.iter().map(|it| it.0).chain(calls)).flat_map(|it| body.outputs(it));
        for &output in outputs.chain(self.prepared.lemmas.iter().map(|it| &it.output)) {
            if !wider.is_divergent(output) {
                self.set_rule(output, Rule::AlwaysUniform);
            }
        }
    }

    /// Makes the outputs of `inst`, or `only` one of them, uniform whenever `operands` and its
    /// convergence token are. Their own rules still hold too.
    pub fn add_reason(
        &mut self,
        inst: Inst,
        only: Option<Value>,
        operands: impl Iterator<Item = Value>,
    ) {
        let body = self.body.body;
        let mut operands: Operands = operands.chain(body.token(inst)).collect();
        operands.sort_unstable();
        let is_listed = |it| operands.binary_search(it).is_ok();
        let all = body.operands(inst);
        let takes_all = all.iter().all(is_listed) || all.len() > MAX_CUSTOM_OPERANDS;
        for output in (body.outputs(inst).iter()).filter(|&&it| only.is_none_or(|only| only == it))
        {
            let rule = &mut self.rules[output.index()];
            *rule = match *rule {
                Rule::AlwaysUniform | Rule::Undefined => *rule,
                _ if operands.is_empty() => Rule::AlwaysUniform,
                Rule::Operands | Rule::NeverUniform if takes_all => Rule::Operands,
                _ => Rule::Custom,
            };
        }
        self.reasons.push(Reason {
            inst,
            output: only,
            operands,
        });
    }

    /// The verdicts, in the body's numbers. This keeps the rules of the last round.
    pub fn run(&mut self) -> Uniformity<'static> {
        let body = self.body.body;
        let needs_all_lanes = |it: &&(Inst, Exchange)| {
            it.1.copying == Copying::WhenTogether && self.scope >= Scope::Subgroup
        };
        let mut waiting: Vec<_> = body.exchanges.iter().filter(needs_all_lanes).collect();
        let (mut verdicts, mut round) = (self.run_under_lemmas(), 1);
        loop {
            let is_open = |inst| (body.outputs(inst).iter()).any(|&it| verdicts.is_divergent(it));
            waiting.retain(|it| !self.unpaired.contains(&it.0) && is_open(it.0));
            if waiting.is_empty() || round == MAX_ROUNDS {
                return verdicts;
            }
            let partial = PartialBlocks::new(&body.flow, &verdicts.marks.branches);
            let together =
                |it: &mut &(Inst, Exchange)| !partial.contains(Block(body.block_of(it.0)));
            let ready: Vec<_> = waiting.extract_if(.., together).collect();
            if ready.is_empty() {
                return verdicts;
            }
            ready.iter().for_each(|it| self.follow_data(it.0, it.1));
            (verdicts, round) = (self.run_engine(), round + 1);
        }
    }

    /// Starts from all the lemmas, and drops those that the verdicts do not bear out. The rest are true:
    /// if one failed first in some execution, its conditions would have held up to there.
    fn run_under_lemmas(&mut self) -> Uniformity<'static> {
        let lemmas = self
            .prepared
            .lemmas
            .iter()
            .filter(|it| it.scope == self.scope);
        let mut held: Vec<_> = lemmas.map(|it| (it, self.rule(it.output))).collect();
        held.iter()
            .for_each(|it| self.set_rule(it.0.output, Rule::AlwaysUniform));
        let mut round = 1;
        loop {
            let verdicts = self.run_under_locks();
            if held.is_empty() {
                return verdicts;
            }
            let partial = PartialBlocks::new(&self.body.flow, &verdicts.marks.branches);
            let holds = |lemma: &Lemma| {
                let is_together = |it| {
                    !self.unpaired.contains(it) && !partial.contains(Block(self.body.block_of(*it)))
                };
                lemma.exchanges.iter().all(is_together)
                    && lemma
                        .uses
                        .iter()
                        .all(|it| !verdicts.is_divergent_use(it.0, it.1))
                    && lemma
                        .followers
                        .iter()
                        .all(|&it| self.rule(it) == Rule::Operands)
            };
            if held.iter().all(|it| holds(it.0)) {
                return verdicts;
            }
            let broken: Vec<_> = held
                .extract_if(.., |it| round >= MAX_ROUNDS || !holds(it.0))
                .collect();
            for (lemma, rule) in broken {
                if self.rule(lemma.output) == Rule::AlwaysUniform {
                    self.set_rule(lemma.output, rule);
                }
            }
            round += 1;
        }
    }

    /// Starts from threads that are in step, and narrows loads until the verdicts bear that out.
    fn run_under_locks(&mut self) -> Uniformity<'static> {
        self.narrow_loads();
        let mut verdicts = self.run_engine();
        for round in 0..=MAX_STEP_ROUNDS {
            let trusted = Some(&verdicts).filter(|_| round < MAX_STEP_ROUNDS);
            if !(self.locks.learn(trusted) && self.narrow_loads()) {
                break;
            }
            verdicts = self.run_engine();
        }
        verdicts
    }

    /// Says whether any rule has changed.
    fn narrow_loads(&mut self) -> bool {
        let (body, scope, before) = (self.body.body, self.scope, self.narrowed.len());
        if !self.locks.can_narrow() {
            return false;
        }
        let is_unpaired = |it: &(Inst, Event, LockState)| {
            it.2.unpairs(it.1) || self.locks.is_unpaired_call(it.0, it.1, it.2)
        };
        let states = self.locks.states().map(|it| (it, is_unpaired(&it)));
        let states = states.filter(|it| it.1 || it.0.2.limit < Some(scope));
        let states: Vec<_> = states.collect();
        for ((inst, event, state), is_unpaired) in states {
            if is_unpaired && self.unpaired.insert(inst) {
                for &value in body.outputs(inst) {
                    self.set_rule(value, Rule::NeverUniform);
                    self.narrowed.push((value, Origin::IndependentLanes));
                }
            }
            if self.unpaired.contains(&inst) {
                continue;
            }
            let origin = state.limit.map_or(Origin::IndependentLanes, Origin::Scope);
            let is_call = self.locks.is_loading_call(inst, event);
            let loaded = match &event {
                Event::Load(value) => std::slice::from_ref(value),
                _ if is_call => body.outputs(inst),
                _ => &[],
            };
            for &value in loaded {
                // The summary of a call speaks of one that is made with no lock held.
                let (old, own) = (self.rule(value), body.rules[value.0].within(scope));
                match is_call {
                    true => self.set_rule(value, own),
                    false if own == Rule::Operands => self.set_rule(value, Rule::NeverUniform),
                    false => {}
                }
                self.narrowed
                    .extend((self.rule(value) != old).then_some((value, origin)));
            }
        }
        self.narrowed.len() > before
    }

    fn run_engine(&mut self) -> Uniformity<'static> {
        self.reasons.sort_by_key(|reason| reason.inst);
        let (function, scope) = (self.body.function(), self.scope.name());
        log::debug!("analysing {function:?} within a {scope}");
        if let Some(earlier) = self.earlier.as_ref().filter(|it| self.has_outcome_of(it)) {
            return earlier.verdicts.clone();
        }
        let verdicts = engine::run(self, &self.body.flow, self.prepared.precision);
        self.earlier = self.keeps_runs.then(|| {
            Box::new(EarlierRun {
                scope: self.scope,
                rules: self.rules.clone(),
                reasons: self.reasons.clone(),
                verdicts: verdicts.clone(),
            })
        });
        verdicts
    }

    /// Whether the engine would repeat an `earlier` run. It would if the definitions and the rules are the
    /// same, but for new sources that were divergent anyway: those mark nothing more.
    fn has_outcome_of(&self, earlier: &EarlierRun) -> bool {
        let (body, scopes) = (self.body.body, [earlier.scope, self.scope]);
        let is_alike = |rules: &Rules| rules.within(scopes[0]) == rules.within(scopes[1]);
        let has_both = |set: &ScopeSet| set.contains(scopes[0]) == set.contains(scopes[1]);
        let olds = earlier
            .rules
            .iter()
            .zip(earlier.verdicts.marks.values.iter());
        let mut values = self.rules.iter().zip(body.rules.iter()).zip(olds);
        values.all(|((&new, own), (&old, &was_divergent))| match new {
            Rule::NeverUniform => was_divergent,
            Rule::Custom => old == new && is_alike(own),
            _ => old == new,
        }) && self.reasons == earlier.reasons
            && self.prepared.additions.redefined.iter().all(has_both)
            && (body.insts.iter()).all(|it| is_alike(&it.branch_rules) && has_both(&it.scopes))
    }
}

impl Graph for View<'_> {
    fn num_blocks(&self) -> usize {
        self.body.num_blocks() as usize
    }

    fn entry(&self) -> Block {
        Block(self.body.flow.cfg.entry())
    }

    #[inline]
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let successors = self.body.flow.cfg.successors[block.0].iter();
        successors.copied().map(Block)
    }
}

impl Function for View<'_> {
    fn num_insts(&self) -> usize {
        self.body.insts.len()
    }

    fn num_values(&self) -> usize {
        self.rules.len()
    }

    #[inline]
    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.body.body.insts(block.0)
    }

    #[inline]
    fn kind(&self, inst: Inst) -> InstKind {
        self.body.kind(inst)
    }

    #[inline]
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        self.body.operands(inst).iter().copied()
    }

    #[inline]
    fn incoming_blocks(&self, phi: Inst) -> impl Iterator<Item = Block> {
        self.body.incoming(phi).iter().copied().map(Block)
    }

    /// An instruction whose output is redefined stays as a user, so that its uses get verdicts.
    #[inline]
    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let additions = &self.prepared.additions;
        let is_added = inst.0 >= additions.first_inst;
        let outputs = self.body.outputs(inst).iter();
        outputs.copied().filter(move |output| {
            (additions.redefined.get(output.index())).is_none_or(|it| match is_added {
                true => self.body.insts[inst.0].scopes.contains(self.scope),
                false => !it.contains(self.scope),
            })
        })
    }

    #[inline]
    fn rule(&self, value: Value) -> Rule {
        self.rules[value.index()]
    }

    #[inline]
    fn branch_rule(&self, terminator: Inst) -> Rule {
        let rules = self.body.insts[terminator.0].branch_rules;
        rules.within(self.scope)
    }

    fn search_budget(&self) -> Option<u64> {
        self.body.search_budget
    }

    fn is_custom_divergent(&self, inst: Inst, output: Option<Value>, divergent: &[bool]) -> bool {
        let Some(value) = output else {
            return self.body.is_custom_divergent(inst, None, divergent);
        };
        let by_own_rule = match self.body.rules[value.0].within(self.scope) {
            Rule::Custom => self.body.is_custom_divergent(inst, output, divergent),
            Rule::Operands => divergent.contains(&true),
            _ => true,
        };
        let fails = |reason: &Reason| {
            let mut operands = self.body.operands(inst).iter().zip(divergent);
            operands.any(|(operand, &is_divergent)| {
                is_divergent && reason.operands.binary_search(operand).is_ok()
            })
        };
        let first = self.reasons.partition_point(|reason| reason.inst < inst);
        let later = self.reasons[first..].iter();
        let reasons = later.take_while(|it| it.inst == inst);
        let mut reasons = reasons.filter(|it| it.output.is_none() || it.output == output);
        by_own_rule && reasons.all(fails)
    }
}
