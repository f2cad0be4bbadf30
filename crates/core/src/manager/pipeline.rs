//! A list of passes, and one function's way through it.

use super::cache::{Cache, Journal};
use super::editor::Followed;
use super::{Analyses, AnalysisId, Context, Fault, Ir, Outcome, Pass, PassError, Refusal, Unit};
use crate::{Function, Options, verify};

/// How a pipeline runs.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The settings of the uniformity analysis.
    pub options: Options,
    /// Check the IR and the pass's claims after each pass.
    pub verifies_each: bool,
    /// Print what runs, what is reused and what is dropped.
    pub logs: bool,
}

/// Passes in order. Threads can share it, each with a function of its own.
pub struct Pipeline<I: Ir> {
    settings: Settings,
    steps: Vec<Step<I>>,
}

struct Step<I: Ir> {
    name: String,
    preserved: Vec<AnalysisId<I>>,
    action: Action<I>,
}

enum Action<I: Ir> {
    Run(Box<dyn Pass<I>>),
    Require(AnalysisId<I>),
    Invalidate(Option<AnalysisId<I>>),
}

/// One function's progress through a pipeline, with the results that are still valid.
pub struct Run<I: Ir> {
    next_step: usize,
    cache: Cache<I>,
    followed: Followed,
    journal: Journal,
    /// What the last pass must have preserved, until that has been checked.
    claims: Option<Cache<I>>,
    has_changed: bool,
    is_finished: bool,
}

impl<I: Ir> Run<I> {
    /// A run that has not begun.
    pub fn new() -> Self {
        Self {
            next_step: 0,
            cache: Cache::new(),
            followed: Followed::default(),
            journal: Journal::default(),
            claims: None,
            has_changed: false,
            is_finished: false,
        }
    }

    /// Whether every pass has run and has been checked.
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// Whether a pass has reported a change.
    pub fn has_changed(&self) -> bool {
        self.has_changed
    }

    /// Drops `analysis` and all that depends on it. This is for a change outside the function that
    /// its results rest on, such as one to a callee.
    pub fn invalidate(&mut self, analysis: AnalysisId<I>) {
        self.drop_where(|id| id.rests_on(analysis));
    }

    fn drop_where(&mut self, is_stale: impl Fn(AnalysisId<I>) -> bool) {
        let uniformity = AnalysisId::uniformity();
        let is_kept = self.cache.find(uniformity).is_some();
        self.cache.drop_where(&self.journal, &is_stale);
        if !self.followed.is_empty() && is_stale(uniformity) {
            match is_kept {
                true => self.followed = Followed::default(),
                false => self.followed.invalidate(&self.journal),
            }
        }
    }

    /// What the passes printed, with the manager's log in between.
    pub fn into_printed(self) -> Vec<u8> {
        self.journal.printed.into_inner()
    }
}

impl<I: Ir> Default for Run<I> {
    fn default() -> Self {
        Self::new()
    }
}

impl<I: Ir> Pipeline<I> {
    /// An empty pipeline.
    pub fn new(settings: Settings) -> Self {
        let steps = Vec::new();
        Self { settings, steps }
    }

    /// How it runs.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// Appends `pass`, unless it preserves an analysis without all that the analysis depends on.
    pub fn add(&mut self, pass: impl Pass<I> + 'static) -> Result<(), Refusal> {
        let (name, preserved) = (pass.name().to_owned(), pass.preserves());
        let chains = (preserved.iter()).filter_map(|id| id.chain_to(|it| !preserved.contains(&it)));
        // The longest shows the most of what is at stake.
        if let Some(chain) = chains.max_by_key(Vec::len) {
            let chain = chain.into_iter().map(AnalysisId::name).collect();
            return Err(Refusal { pass: name, chain });
        }
        self.push(name, preserved, Action::Run(Box::new(pass)));
        Ok(())
    }

    /// Appends a step that computes `analysis`.
    pub fn require(&mut self, analysis: AnalysisId<I>) {
        let name = format!("require<{}>", analysis.name());
        self.push(name, Vec::new(), Action::Require(analysis));
    }

    /// Appends a step that drops `analysis` and all that depends on it, or with `None` every result.
    pub fn invalidate(&mut self, analysis: Option<AnalysisId<I>>) {
        let name = format!("invalidate<{}>", analysis.map_or("all", AnalysisId::name));
        self.push(name, Vec::new(), Action::Invalidate(analysis));
    }

    fn push(&mut self, name: String, preserved: Vec<AnalysisId<I>>, action: Action<I>) {
        self.steps.push(Step {
            name,
            preserved,
            action,
        });
    }

    /// Runs every pass on a function that is edited in place.
    pub fn run(&self, function: &mut I::Function<'_>) -> Result<Run<I>, PassError> {
        let mut run = Run::new();
        self.advance(&mut run, function)?;
        match function.has_pending_edit() {
            true => Err(self.blame(&run, function.name(), Fault::PendingEdit)),
            false => Ok(run),
        }
    }

    /// Runs passes until the end, or until one leaves [an edit pending](Unit::has_pending_edit).
    ///
    /// Apply that edit and, unless the run is finished, call this again with the edited function.
    /// Applying it counts as part of the pass, so it must keep what the pass preserves.
    pub fn advance(
        &self,
        run: &mut Run<I>,
        function: &mut I::Function<'_>,
    ) -> Result<(), PassError> {
        self.advance_to(self.steps.len(), run, function)
    }

    /// Like [`Self::advance`], but runs only the next pass. That keeps functions in step whose
    /// results depend on each other.
    pub fn advance_once(
        &self,
        run: &mut Run<I>,
        function: &mut I::Function<'_>,
    ) -> Result<(), PassError> {
        self.advance_to(run.next_step + 1, run, function)
    }

    fn advance_to(
        &self,
        end: usize,
        run: &mut Run<I>,
        function: &mut I::Function<'_>,
    ) -> Result<(), PassError> {
        let result = self.take_steps(end, run, function);
        run.is_finished =
            result.is_ok() && run.next_step >= self.steps.len() && run.claims.is_none();
        if result.is_err() || run.is_finished {
            (run.cache, run.followed) = (Cache::new(), Followed::default());
        }
        result.map_err(|fault| self.blame(run, function.name(), fault))
    }

    /// Lays `fault` at the door of the pass that ran last.
    pub fn blame(&self, run: &Run<I>, function: String, fault: Fault) -> PassError {
        let step = self.steps.get(run.next_step.wrapping_sub(1));
        PassError {
            pass: step.map_or_else(String::new, |step| step.name.clone()),
            function,
            fault,
        }
    }

    fn take_steps(
        &self,
        end: usize,
        run: &mut Run<I>,
        function: &mut I::Function<'_>,
    ) -> Result<(), Fault> {
        if function.has_pending_edit() {
            return Err(Fault::PendingEdit);
        }
        run.journal.logged_name = self.settings.logs.then(|| function.name());
        while !function.has_pending_edit() {
            self.check_claims(run, function)?;
            (run.followed).conclude(function, self.settings.verifies_each, &run.journal)?;
            let step = self.steps.get(run.next_step);
            let Some(step) = step.filter(|_| run.next_step < end) else {
                break;
            };
            run.next_step += 1;
            run.journal.note("Running pass", &step.name);
            match step.action {
                Action::Run(ref pass) => self.run_pass(&**pass, &step.preserved, run, function)?,
                Action::Require(id) => {
                    self.analyses(function, (&run.cache, &run.followed), &run.journal)
                        .result(id);
                }
                Action::Invalidate(stale) => {
                    run.drop_where(|id| stale.is_none_or(|it| id.rests_on(it)));
                }
            }
            run.journal.fault.take().map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    fn run_pass(
        &self,
        pass: &dyn Pass<I>,
        preserved: &[AnalysisId<I>],
        run: &mut Run<I>,
        function: &mut I::Function<'_>,
    ) -> Result<(), Fault> {
        // A claim is checked even where nobody has asked for the result.
        let before = self.settings.verifies_each.then(|| {
            let (claims, journal) = (Cache::new(), Journal::default());
            for &id in preserved {
                self.analyses(function, (&claims, &Followed::default()), &journal)
                    .result(id);
            }
            (function.fingerprint(), claims)
        });
        let mut was_lent = false;
        let context = Context {
            function: &mut *function,
            options: self.settings.options,
            cache: &run.cache,
            followed: &mut run.followed,
            journal: &run.journal,
            has_successor: self.settings.verifies_each || run.next_step < self.steps.len(),
            was_lent: &mut was_lent,
        };
        let outcome = pass.run(context).map_err(Fault::Failed)?;
        run.has_changed |= outcome == Outcome::Changed;
        if was_lent || outcome == Outcome::Changed {
            let is_stale = |id| !preserved.contains(&id);
            if run.followed.follows_pass(function) {
                run.cache.remove(AnalysisId::uniformity());
                run.cache.drop_where(&run.journal, is_stale);
                run.followed.details.take();
            } else {
                run.drop_where(is_stale);
                run.followed = Followed::default();
            }
        }
        if let Some((fingerprint, claims)) = before {
            if outcome == Outcome::Unchanged && fingerprint != function.fingerprint() {
                return Err(Fault::HiddenChange);
            }
            run.claims = Some(claims);
        }
        Ok(())
    }

    fn check_claims(&self, run: &mut Run<I>, function: &I::Function<'_>) -> Result<(), Fault> {
        let step = self.steps.get(run.next_step.wrapping_sub(1));
        let Some((claims, step)) = run.claims.take().zip(step) else {
            return Ok(());
        };
        function.verify().map_err(Fault::InvalidIr)?;
        let subject = function.subject();
        if !subject.is_verified() {
            verify(&subject).map_err(|error| Fault::InvalidIr(error.to_string()))?;
        }
        let (fresh, followed, journal) = (Cache::new(), Followed::default(), Journal::default());
        for &id in &step.preserved {
            let now = self
                .analyses(function, (&fresh, &followed), &journal)
                .result(id);
            if !claims.find(id).is_some_and(|old| (id.are_equal)(old, now)) {
                return Err(Fault::NotPreserved(id.name()));
            }
        }
        Ok(())
    }

    fn analyses<'a, 'f>(
        &self,
        function: &'a I::Function<'f>,
        (cache, followed): (&'a Cache<I>, &'a Followed),
        journal: &'a Journal,
    ) -> Analyses<'a, 'f, I> {
        Analyses {
            function,
            options: self.settings.options,
            cache,
            followed,
            journal,
            asker: None,
        }
    }
}
