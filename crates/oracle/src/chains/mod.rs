//! Checks the chains that explain an analysis, link by link.

mod links;
mod paths;

use std::collections::{BTreeMap, HashSet};

use links::Links;
use paths::Paths;
use wavelens_core::{
    Block, Cause, Func, Function, Graph, Inst, InstKind, Options, Precision, Program, Rule, Scope,
    Step, ThisThread, Topic, Uniformity, Value, analyze_program, explain_program,
};
use wavelens_llvm::{Module, ModuleProgram, Rules, Subject};

use crate::Error;

/// How many links of each kind have been checked.
#[derive(Clone, Debug, Default)]
pub struct ChainTally(BTreeMap<String, u64>);

impl ChainTally {
    /// Adds another tally.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        for (kind, count) in other.0 {
            *self.0.entry(kind).or_default() += count;
        }
        self
    }

    /// Each variant of [`Cause`] that has occurred, with its count.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, u64)> {
        self.0.iter().map(|(kind, &count)| (kind.as_str(), count))
    }

    fn add(&mut self, cause: Cause) {
        let mut kind = format!("{cause:?}");
        kind.truncate(kind.find([' ', '(']).unwrap_or(kind.len()));
        *self.0.entry(kind).or_default() += 1;
    }
}

/// Explains the module in `text` at both precisions and within every scope. Fails unless that
/// leaves the verdicts as they are, exactly what is divergent has a chain, each chain starts at a
/// source, and each link holds. `is_whole` says that only kernels are called from outside.
///
/// It is generic so that the analysis is compiled with the caller, and not with this crate.
pub fn check_chains(text: impl AsRef<[u8]>, is_whole: bool) -> Result<ChainTally, Error> {
    let module = Module::parse(text.as_ref())?;
    let target = (module.target()).ok_or_else(|| Error::Analysis("it names no GPU".into()))?;
    let mut tally = ChainTally::default();
    for (precision, scopes) in [
        (Precision::Llvm, &[Scope::Subgroup][..]),
        (Precision::Full, Scope::ALL),
    ] {
        let mut options = Options::from(precision);
        let rules = Rules::new(&module, &target, options);
        let program = ModuleProgram::new(&module, &rules).whole(is_whole);
        let mut bodies = BTreeMap::new();
        for id in (0..program.num_functions()).map(Func::new) {
            if program.declaration(id).has_body {
                let function = program.load(id)?;
                bodies.insert(id, (Paths::new(&function), function));
            }
        }
        for &scope in scopes {
            options.scope = scope;
            let list = |id, function: &Subject<'_>, verdicts: &Uniformity<'_>| {
                (id, topics(function, verdicts))
            };
            let plain = analyze_program(&program, options, &ThisThread, list)?;
            let (verdicts, explanations) = explain_program(&program, options, &ThisThread, list)?;
            let fail = |why: String| Error::Analysis(format!("at {options:?}: {why}"));
            for ((id, plain), (_, explained)) in plain.iter().zip(&verdicts) {
                let is_changed =
                    |(topic, verdict): &(&Topic, &bool)| explained.get(*topic) != Some(*verdict);
                if let Some((topic, _)) = plain.iter().find(is_changed) {
                    return Err(fail(format!("explaining changes {topic:?} of {id:?}")));
                }
            }
            let links = Links {
                declaration: &|id| program.declaration(id),
                references: &|id| program.references(id).collect(),
                bodies: &bodies,
                verdicts: verdicts.into_iter().collect(),
                explanations: &explanations,
                options,
            };
            links.check_all(&mut tally).map_err(fail)?;
        }
    }
    Ok(tally)
}

/// Whether each value, use and branch is divergent.
fn topics(function: &Subject<'_>, verdicts: &Uniformity<'_>) -> BTreeMap<Topic, bool> {
    let values = (0..function.num_values()).map(Value::new);
    let mut topics: BTreeMap<_, _> =
        (values.map(|it| (Topic::Value(it), verdicts.is_divergent(it)))).collect();
    for block in (0..function.num_blocks()).map(Block::new) {
        topics.insert(Topic::Branch(block), verdicts.is_divergent_branch(block));
        for inst in function.insts(block) {
            for it in function.operands(inst) {
                topics.insert(Topic::Use(inst, it), verdicts.is_divergent_use(inst, it));
            }
        }
    }
    topics
}

impl Links<'_, '_> {
    fn check_all(&self, tally: &mut ChainTally) -> Result<(), String> {
        let mut checked = HashSet::new();
        for (&id, topics) in &self.verdicts {
            for (&topic, &is_divergent) in topics {
                let mut step = self.step(id, topic);
                let is_about = |step: Step| match topic {
                    Topic::Use(_, value) if step.topic == Topic::Value(value) => true,
                    _ => step.topic == topic && step.function == id,
                };
                if step.is_some() != is_divergent || !step.is_none_or(is_about) {
                    return Err(format!("{topic:?} of {id:?} has the wrong chain: {step:?}"));
                }
                while let Some(link) = step.filter(|it| checked.insert(it.id)) {
                    step = self.explanations.previous(&link);
                    (self.check(&link, step.as_ref()))
                        .map_err(|why| format!("{why}:\n{step:?}\n{link:?}"))?;
                    tally.add(link.cause);
                }
            }
            if self.options.precision == Precision::Llvm {
                self.check_shortest(id)?;
            }
        }
        Ok(())
    }

    fn step(&self, function: Func, topic: Topic) -> Option<Step> {
        self.explanations.step(self.options.scope, function, topic)
    }

    /// No operand gives a shorter chain, and without cycles no join does. That takes the rules as
    /// they stand in the function, so it holds only where nothing refines them.
    fn check_shortest(&self, id: Func) -> Result<(), String> {
        let (paths, function) = &self.bodies[&id];
        let length = |topic| self.step(id, topic).map(|step| step.length);
        let is_acyclic = paths.is_acyclic();
        let chooses = |phi: Inst| {
            let values = function.operands(phi);
            let mut values = values.filter(|&it| function.rule(it) != Rule::Undefined);
            let first = values.next();
            function.kind(phi) == InstKind::Phi && values.any(|it| Some(it) != first)
        };
        for block in paths.blocks() {
            for inst in function.insts(block) {
                let uses = function.operands(inst).map(|it| Topic::Use(inst, it));
                let branches = paths.blocks().filter(|_| is_acyclic && chooses(inst));
                let branches = branches.filter(|&it| paths.is_live(it) && paths.joins(it, block));
                let nearest = uses
                    .chain(branches.map(Topic::Branch))
                    .filter_map(length)
                    .min();
                for output in function.outputs(inst) {
                    let own = length(Topic::Value(output));
                    if function.rule(output) == Rule::Operands
                        && nearest.is_some_and(|it| own.is_none_or(|own| own > it + 1))
                    {
                        return Err(format!("{output:?} of {id:?} has a shorter chain"));
                    }
                }
            }
        }
        Ok(())
    }
}
