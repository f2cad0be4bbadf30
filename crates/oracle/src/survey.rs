//! Puts generated programs before an analysis of whole modules and the oracle, on every core.

use std::ops::Range;

use rayon::prelude::*;
use wavelens_core::Scope;
use wavelens_llvm::{Body, Module};

use crate::scenario::{program_text, reduce};
use crate::{
    Claim, Effort, Entries, Error, Finding, Hierarchies, Observation, Program, Subject, Truth, mix,
};

/// Gives its claims about a module, whose definitions' bodies it gets too.
type Claimant<'a> = &'a (dyn Fn(&Module, &[Body]) -> Result<Vec<Claim>, Error> + Sync);

/// A seeded sequence of programs, and an analysis to try on them.
#[derive(Clone, Copy)]
pub struct Survey<'a> {
    claimant: Claimant<'a>,
    entries: Entries,
    effort: Effort,
}

/// What came of some programs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Tally {
    /// The programs that refute a claim.
    pub failures: Vec<u64>,
    /// For each scope from the quad up, how many claims were made.
    pub claimed: [u64; 4],
    /// How many of those were put to the test by two converged threads, and held.
    pub agreed: [u64; 4],
    /// How many strides were claimed, and how many of them were put to the test and held.
    pub strides: [u64; 2],
    /// The same for the claims that no other lanes come to a block.
    pub lane_sets: [u64; 2],
    /// The same for the claims that all of them come.
    pub exact_lane_sets: [u64; 2],
}

impl Tally {
    /// Adds the tally of later programs.
    #[must_use]
    pub fn merge(mut self, later: Self) -> Self {
        self.failures.extend(later.failures);
        for scope in 0..4 {
            self.claimed[scope] += later.claimed[scope];
            self.agreed[scope] += later.agreed[scope];
        }
        for at in 0..2 {
            self.strides[at] += later.strides[at];
            self.lane_sets[at] += later.lane_sets[at];
            self.exact_lane_sets[at] += later.exact_lane_sets[at];
        }
        self
    }

    fn count(&mut self, scope: Scope, subject: Subject, has_agreed: bool) {
        let place = Scope::ALL.iter().position(|&s| s == scope).unwrap_or(0);
        let [claimed, agreed] = match subject {
            // Its value has been counted.
            Subject::Bits(_) => return,
            Subject::Stride(_) => self.strides.each_mut(),
            Subject::OnlyLanes(_) => self.lane_sets.each_mut(),
            Subject::AllLanes(_) => self.exact_lane_sets.each_mut(),
            _ => [&mut self.claimed[place], &mut self.agreed[place]],
        };
        *claimed += 1;
        *agreed += u64::from(has_agreed);
    }
}

impl<'a> Survey<'a> {
    /// The seed of `effort` also picks the programs.
    pub fn new(claimant: Claimant<'a>, entries: Entries, effort: Effort) -> Self {
        Self {
            claimant,
            entries,
            effort,
        }
    }

    /// Tries the programs with these indices.
    pub fn run(&self, indices: Range<u64>) -> Result<Tally, Error> {
        let tallies = indices.into_par_iter().map(|index| {
            let (text, mut tally) = (program_text(self.effort.seed, index), Tally::default());
            let finding = self
                .judge(&text, index, &mut tally)
                .map_err(|error| match error {
                    Error::Syntax(error) => Error::Internal(format!("{error} in\n{text}")),
                    error => error,
                })?;
            tally.failures.extend(finding.map(|_| index));
            Ok(tally)
        });
        tallies.try_reduce(Tally::default, |earlier, later| Ok(earlier.merge(later)))
    }

    /// Shrinks program number `index` while it refutes a claim. Fails if it refutes none.
    pub fn reduce_failure(&self, index: u64) -> Result<(String, Finding), Error> {
        // An edit changes what the threads meet, so one lucky run is easily lost.
        let mut patient = *self;
        patient.effort.runs *= 4;
        let judge = |text: &str| match patient.judge(text, index, &mut Tally::default()) {
            Err(Error::Syntax(_)) => Ok(None),
            outcome => outcome,
        };
        let text = program_text(self.effort.seed, index);
        let text = reduce(&text, |text| judge(text).map(|found| found.is_some()))?;
        let changed = || format!("the verdicts on program {index} changed on a second try");
        let finding = judge(&text)?.ok_or_else(|| Error::Analysis(changed()))?;
        Ok((text, finding))
    }

    /// The first refuted claim. A program's index decides its inputs.
    fn judge(&self, text: &str, index: u64, tally: &mut Tally) -> Result<Option<Finding>, Error> {
        let module = Module::parse(text)?;
        let definitions = module.functions().filter(|f| f.is_definition());
        let bodies = definitions.map(|function| function.body());
        let bodies = bodies.collect::<Result<Vec<_>, _>>()?;
        let claims = (self.claimant)(&module, &bodies)?;

        let mut effort = self.effort;
        effort.seed = mix(effort.seed, index);
        let entries = bodies
            .iter()
            .filter(|b| self.entries.contains(b.function()));
        let truth = |body| {
            let mut program = Program::new(body);
            program.expect(&claims);
            Truth::of_program(body, program, effort)
        };
        let truths: Vec<_> = entries.map(truth).collect();
        for claim in &claims {
            let Claim {
                function, scope, ..
            } = *claim;
            for subject in claim.uniform.iter() {
                let seen = |t: &Truth| t.observation_in(function, scope, subject, Hierarchies::All);
                let seen = truths.iter().map(seen).min();
                tally.count(scope, subject, seen == Some(Observation::Agreed));
                if seen == Some(Observation::Differed) {
                    let body = bodies.iter().filter(|b| b.function().index() == function);
                    let pairs = body.flat_map(|body| truths.iter().map(move |t| (body, t)));
                    let refute = |(body, truth): (&Body, &Truth)| {
                        truth.refute_in(body, scope, &claim.uniform, Hierarchies::All)
                    };
                    return Ok(pairs.flat_map(refute).next());
                }
            }
        }
        Ok(None)
    }
}
