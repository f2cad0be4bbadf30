//! Puts generated kernels before several analyses and the oracle, on every core.

use std::ops::Range;

use rayon::prelude::*;
use wavelens_llvm::Module;

use crate::kernel::{module_text, reduce};
use crate::{Analysis, Effort, Error, Finding, Hierarchies, Kernel, Subjects, Truth, mix};

/// Kernels in one module. Starting `opt` costs as much as a few dozen of them, but its printing
/// takes time that is quadratic in the module's size.
const BATCH: usize = 48;

/// One generated kernel, with the truth about it and what was claimed.
#[non_exhaustive]
pub struct Trial<'a> {
    /// The kernel.
    pub kernel: &'a Kernel,
    /// What the executor and the exact reference say.
    pub truth: &'a Truth<'a>,
    /// What each of the campaign's analyses calls uniform.
    pub claims: &'a [Subjects],
}

/// A seeded sequence of kernels, and the analyses to try on them.
#[derive(Clone, Copy)]
pub struct Campaign<'a> {
    analyses: &'a [&'a dyn Analysis],
    effort: Effort,
}

impl<'a> Campaign<'a> {
    /// The seed of `effort` also picks the kernels.
    pub fn new(analyses: &'a [&'a dyn Analysis], effort: Effort) -> Self {
        Self { analyses, effort }
    }

    /// Tries the kernels with these indices. `record` adds one to a tally, and `merge` joins the
    /// tallies of neighbouring ranges, the earlier first.
    pub fn run<T: Default + Send>(
        &self,
        indices: Range<u64>,
        record: impl Fn(&mut T, u64, &Trial) + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<T, Error> {
        let batches = indices
            .end
            .saturating_sub(indices.start)
            .div_ceil(BATCH as u64);
        let tally_batch = |batch: u64| {
            let start = indices.start + batch * BATCH as u64;
            let indices = start..indices.end.min(start.saturating_add(BATCH as u64));
            let kernels: Vec<_> = indices.map(|index| self.kernel(index)).collect();
            let mut tally = T::default();
            self.find(
                &kernels,
                |place| start + place as u64,
                |place, trial| {
                    record(&mut tally, start + place as u64, trial);
                    false
                },
            )?;
            Ok(tally)
        };
        let tallies = (0..batches).into_par_iter().map(tally_batch);
        tallies.try_reduce(T::default, |earlier, later| Ok(merge(earlier, later)))
    }

    /// Shrinks kernel number `index` as far as `describe` still has something to say about it.
    /// Gives the kernel and the last description, or `None` if there was none to begin with.
    pub fn reduce<T>(
        &self,
        index: u64,
        describe: impl Fn(&Trial) -> Option<T>,
    ) -> Result<Option<(Kernel, T)>, Error> {
        self.reduce_from(&self.kernel(index), index, describe)
    }

    fn reduce_from<T>(
        &self,
        kernel: &Kernel,
        index: u64,
        describe: impl Fn(&Trial) -> Option<T>,
    ) -> Result<Option<(Kernel, T)>, Error> {
        let mut last = None;
        let mut first_interesting = |kernels: &[Kernel]| {
            for (batch, kernels) in kernels.chunks(BATCH).enumerate() {
                let keep = |_, trial: &Trial| describe(trial).map(|d| last = Some(d)).is_some();
                if let Some(place) = self.find(kernels, |_| index, keep)? {
                    return Ok(Some(batch * BATCH + place));
                }
            }
            Ok::<_, Error>(None)
        };
        let starts = [kernel.clone(), kernel.without_flags()];
        let Some(start) = first_interesting(&starts)? else {
            return Ok(None);
        };
        let kernel = reduce(starts[start].clone(), first_interesting)?;
        Ok(last.map(|description| (kernel, description)))
    }

    /// Shrinks kernel number `index` while it refutes analysis number `analysis`, with a witness
    /// if one can be had. Fails if it does not refute it.
    pub fn reduce_failure(
        &self,
        index: u64,
        analysis: usize,
        hierarchies: Hierarchies,
    ) -> Result<(Kernel, Finding), Error> {
        let findings = |trial: &Trial| trial.truth.refute(&trial.claims[analysis], hierarchies);
        let any = |trial: &Trial| findings(trial).into_iter().next();
        let witnessed = |trial: &Trial| findings(trial).into_iter().find(|f| f.witness.is_some());
        if let Some(reduced) = self.reduce(index, witnessed)? {
            return Ok(reduced);
        }
        let Some(reduced) = self.reduce(index, any)? else {
            let problem = format!("the verdicts on kernel {index} changed on a second try");
            return Err(Error::Analysis(problem));
        };
        // Paths that no run took in the whole kernel are often easy to take in the small one.
        Ok(self
            .reduce_from(&reduced.0, index, witnessed)?
            .unwrap_or(reduced))
    }

    fn kernel(&self, index: u64) -> Kernel {
        Kernel::generate(self.effort.seed, index)
    }

    /// The place of the first kernel that `accept` takes. A kernel's index decides its inputs.
    fn find(
        &self,
        kernels: &[Kernel],
        index: impl Fn(usize) -> u64,
        mut accept: impl FnMut(usize, &Trial) -> bool,
    ) -> Result<Option<usize>, Error> {
        let text = module_text(kernels);
        let unreadable = |error| Error::Internal(format!("a kernel cannot be read: {error}"));
        let module = Module::parse(&text).map_err(unreadable)?;
        let definitions = module.functions().filter(|f| f.is_definition());
        let bodies: Result<Vec<_>, _> = definitions.map(|function| function.body()).collect();
        let bodies = bodies.map_err(unreadable)?;
        let mut by_analysis = Vec::new();
        for analysis in self.analyses {
            by_analysis.push(analysis.claims(&module, &bodies)?.into_iter());
        }

        for (place, (kernel, body)) in kernels.iter().zip(&bodies).enumerate() {
            let seed = mix(self.effort.seed, index(place));
            let truth = &Truth::new(
                body,
                Effort {
                    seed,
                    ..self.effort
                },
            );
            if !truth.is_consistent() {
                let text = module_text(std::slice::from_ref(kernel));
                let message = format!("a run contradicts the exact reference in\n{text}");
                return Err(Error::Internal(message));
            }
            let claims: Option<Vec<_>> = by_analysis.iter_mut().map(Iterator::next).collect();
            let skipped = || Error::Analysis("an analysis skipped a function".into());
            let claims = &claims.ok_or_else(skipped)?;
            if accept(
                place,
                &Trial {
                    kernel,
                    truth,
                    claims,
                },
            ) {
                return Ok(Some(place));
            }
        }
        Ok(None)
    }
}
