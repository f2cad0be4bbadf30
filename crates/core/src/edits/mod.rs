//! Verdicts that follow edits. `docs/internals/edits.md` gives each rule with its argument.

mod analysis;
mod caution;
mod excerpt;
mod mirror;
mod mismatch;
mod phis;
mod reading;
mod regions;
mod renumbering;
mod rewritten;
mod scoped;
mod search;
mod snapshot;
mod spans;
mod splits;
mod suspects;
mod update;

pub(crate) use analysis::analyze_in_detail;
use mirror::Mirror;
pub use mismatch::Mismatch;
use scoped::Scoped;
use update::{NotLocal, Queues, Update};

use crate::engine::Details;
use crate::support::NONE;
use crate::verify::require_valid;
use crate::{Block, Edit, Function, Inst, Options, Uniformity, Value};

/// See [`Verdicts::set_effort`].
const DEFAULT_EFFORT: usize = 200;

/// The verdicts on one function, and its cycles, which outlast changes to it.
///
/// Edit the function, and then tell [`Self::update`] what you did. The verdicts are never less
/// divergent than those of [`analyze`](crate::analyze), and [`Self::is_exact`] says whether they
/// are the same. A value or a block that they have neither seen nor been told of is divergent, and so
/// is a value that was erased. A number that is unused at the start counts as an input.
///
/// An update takes time for what it changes, and for the smallest region with one entry and one
/// exit around any branch or phi that it bears on. It analyses the whole function again only where
/// that is no cheaper, or if the function has a [budget](Function::search_budget) or does not
/// [keep its numbers](Function::keeps_numbers).
///
/// What only [meanings](Function::meanings), [exchanges](Function::exchanges) or
/// [tokens](Function::convergence_tokens) make uniform is divergent after an update in place, until
/// [`Self::refresh`].
///
/// `examples/edits.rs` in this crate shows their use.
#[derive(Clone)]
pub struct Verdicts {
    mirror: Mirror,
    queues: Queues,
    options: Options,
    effort: usize,
    num_analyses: u64,
}

crate::opaque_debug!(Verdicts);

impl Verdicts {
    /// Analyses `function`, like [`analyze`](crate::analyze), and panics where that does.
    pub fn new(function: &impl Function, options: impl Into<Options>) -> Self {
        let options = options.into();
        Self::with_mirror(Mirror::analyze(&Scoped::new(function, options)), options)
    }

    /// Goes on from what [`analyze_in_detail`] has found.
    pub(crate) fn of(
        function: &impl Function,
        options: Options,
        verdicts: &Uniformity<'_>,
        details: &Details,
    ) -> Self {
        let mirror = Mirror::new(&Scoped::new(function, options), verdicts, Some(details));
        Self::with_mirror(mirror, options)
    }

    fn with_mirror(mirror: Mirror, options: Options) -> Self {
        Self {
            mirror,
            queues: Queues::default(),
            options,
            effort: DEFAULT_EFFORT,
            num_analyses: 1,
        }
    }

    /// Follows `edits`, which are all that has happened to `function` since the last update, in
    /// their order. It must be in SSA form again, though it need not have been in between.
    ///
    /// # Panics
    ///
    /// If it finds a mistake that [`verify`](crate::verify()) would name. It looks at the entries of
    /// the phis that it reads, but not at whether a new use is dominated: [`Self::check`] does.
    pub fn update(&mut self, function: &impl Function, edits: &[Edit]) {
        if !edits.is_empty() {
            self.follow(function, Some(edits), |update| update.read(edits));
        }
    }

    /// Follows a rewrite that has numbered the instructions and values afresh. For each instruction,
    /// `origins` has the number that it had, unless it is new.
    ///
    /// This reads the whole function to find what has changed, so a wrong origin only costs time.
    pub fn update_rewritten(&mut self, function: &impl Function, origins: &[Option<Inst>]) {
        require_valid(function, self.options.precision);
        self.follow(function, None, |update| update.read_rewritten(origins));
    }

    /// There are no `edits` if the numbers have changed.
    fn follow<F: Function>(
        &mut self,
        function: &F,
        edits: Option<&[Edit]>,
        read: impl FnOnce(&mut Update<'_, F>) -> Result<(), NotLocal>,
    ) {
        let function = Scoped::new(function, self.options);
        // If the client's code panics, what is left knows nothing, and so calls all divergent.
        let mut mirror = std::mem::take(&mut self.mirror);
        let update = Update::new(&function, &mut mirror, &mut self.queues, self.effort);
        if update.and_then(|mut it| read(&mut it).and_then(|()| it.finish())) == Err(NotLocal) {
            let old = std::mem::replace(&mut mirror, Mirror::analyze(&function));
            edits.inspect(|edits| mirror.forget_unused_numbers(&old, edits));
            self.num_analyses += 1;
        }
        self.mirror = mirror;
    }

    /// Makes the verdicts exact, by analysing `function` again unless they are.
    pub fn refresh(&mut self, function: &impl Function) {
        if !self.is_exact() {
            self.follow(function, Some(&[]), |_| Err(NotLocal));
        }
    }

    /// Whether all that they have been told of has the verdict that a fresh analysis would give.
    /// Otherwise some may be divergent that need not be. The cycles are always right.
    pub fn is_exact(&self) -> bool {
        self.mirror.is_exact
    }

    /// Sets how many instructions an update may look at to show that one thing has become uniform.
    /// Beyond that it stays divergent, and the verdicts are no longer exact. The default is 200.
    pub fn set_effort(&mut self, insts: usize) {
        self.effort = insts;
    }

    /// How often the whole function has been analysed, the first time included.
    pub fn num_analyses(&self) -> u64 {
        self.num_analyses
    }

    /// See [`Uniformity::is_divergent`](crate::Uniformity::is_divergent).
    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        let data = self.mirror.values.get(value.index());
        data.is_none_or(|it| match &self.mirror.refined {
            Some(refined) => !it.is_known || refined.is_divergent(value),
            None => it.is_divergent,
        })
    }

    /// See [`Uniformity::is_divergent_use`](crate::Uniformity::is_divergent_use). A use that they
    /// have not been told of is divergent if the value is defined in a cycle.
    pub fn is_divergent_use(&self, user: Inst, value: Value) -> bool {
        let mirror = &self.mirror;
        self.is_divergent(value)
            || (mirror.cycle_of_value(value.0) != NONE && {
                let all = (mirror.insts.get(user.index())).map_or(0..0, |it| it.uses.clone());
                let uses = mirror.uses.slice(all).iter();
                let mut own = uses.filter(|it| it.value == value.0).peekable();
                own.peek().is_none()
                    || match &mirror.refined {
                        Some(refined) => refined.is_divergent_use(user, value),
                        None => own.any(|it| it.is_temporal != Some(false)),
                    }
            })
    }

    /// See [`Uniformity::is_divergent_branch`](crate::Uniformity::is_divergent_branch).
    #[inline]
    pub fn is_divergent_branch(&self, block: Block) -> bool {
        let data = self.mirror.blocks.get(block.index());
        data.is_none_or(|it| match &self.mirror.refined {
            Some(refined) => refined.is_divergent_branch(block),
            None => !it.is_known || it.divergent_terminators > 0,
        })
    }

    /// The header of the innermost of the [cycles](crate::Cycles) around `block`. A block heads one
    /// cycle at most, so here a cycle goes by its header.
    pub fn innermost_header(&self, block: Block) -> Option<Block> {
        let header = self.mirror.blocks.get(block.index())?.cycle;
        (header != NONE).then_some(Block(header))
    }

    /// The header of the cycle directly around the innermost one around `block`.
    pub fn parent_header(&self, block: Block) -> Option<Block> {
        let header = self.mirror.cycle(self.innermost_header(block)?.0).parent;
        (header != NONE).then_some(Block(header))
    }

    /// Whether the innermost cycle around `block`, if there is one, has only one entry.
    pub fn is_reducible(&self, block: Block) -> bool {
        (self.innermost_header(block)).is_none_or(|it| !self.mirror.cycle(it.0).is_irreducible)
    }
}
