//! All that the executor and the exact reference can say about one function.

use wavelens_core::Scope;
use wavelens_llvm::Body;

use crate::execute::Visit;
use crate::execute::{Crew, Difference, Launch, Run, Seen};
use crate::hierarchy::Hierarchy;
use crate::reference::Model;
use crate::witness::{Finding, Witness};
use crate::{Coverage, Program, Subject, Subjects, mix};

/// How many more runs look for a witness of what only the exact reference has shown.
const EXTRA_RUNS: usize = 256;

/// Enough blocks for a dozen threads to take a lock in turn, while the others spin.
const STEPS_UNDER_LOCKS: usize = 600;

/// The cycle hierarchies under which a claim must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hierarchies {
    /// The one that LLVM's search order gives.
    Llvm,
    /// All that were tried.
    All,
}

/// How hard to look.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Effort {
    /// Decides the inputs of every run.
    pub seed: u64,
    /// Runs under each hierarchy.
    pub runs: usize,
    /// The most threads in a run.
    pub threads: usize,
    /// Blocks that a run executes before it gives up threads.
    pub max_steps: usize,
    /// The most hierarchies to try.
    pub max_hierarchies: usize,
    /// Whether `"uniform-work-group-size"="false"` lets a group fall short of its required shape.
    /// LLVM assumes that it does not.
    pub cuts_required_shapes: bool,
    /// Whether each thread draws bits of its own for each undefined value, which `freeze` keeps.
    pub draws_undefs: bool,
    /// Whether a function with an atomic write gets half as many runs again, in which threads
    /// overtake each other.
    pub overtakes: bool,
    /// Whether global ids may start above 0, as OpenCL allows.
    pub(crate) has_global_offset: bool,
    /// Whether most runs get inputs that suit what the function does with them.
    pub(crate) guides_inputs: bool,
    /// Which threads run, in turn.
    pub(crate) crews: &'static [Crew],
    pub(crate) asks_reference: bool,
}

impl Effort {
    /// Suits generated kernels, where the exact reference says when more runs are worthwhile.
    pub const GENERATED: Self = Self {
        seed: 0,
        runs: 2,
        threads: 4,
        max_steps: 64,
        max_hierarchies: 32,
        cuts_required_shapes: true,
        draws_undefs: false,
        overtakes: false,
        guides_inputs: false,
        crews: &[Crew::First],
        asks_reference: true,
        has_global_offset: true,
    };

    /// Suits generated programs. Whole subgroups run only if there is a cross-lane operation.
    pub const PROGRAMS: Self = Self {
        seed: 0,
        runs: 2,
        threads: 64,
        max_steps: 40,
        max_hierarchies: 2,
        cuts_required_shapes: true,
        draws_undefs: true,
        overtakes: true,
        guides_inputs: false,
        crews: &[Crew::Borders, Crew::Subgroups],
        asks_reference: false,
        has_global_offset: true,
    };

    /// Suits real functions.
    pub const REAL: Self = Self {
        seed: 0,
        runs: 32,
        threads: 64,
        max_steps: 2048,
        max_hierarchies: 16,
        cuts_required_shapes: true,
        draws_undefs: true,
        overtakes: true,
        guides_inputs: true,
        crews: &[Crew::Subgroups, Crew::Borders],
        asks_reference: true,
        has_global_offset: true,
    };
}

/// What the executor saw of a subject, from the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Observation {
    /// Two converged threads differed.
    Differed,
    /// Converged threads had known results, and always the same.
    Agreed,
    /// No two converged threads both had a known result.
    NotExecuted,
}

/// What is known under one hierarchy of each function.
struct Evidence {
    seen: Seen,
    /// The exact reference's answer for the entry and the subgroup, where it has one.
    can_differ: Option<Subjects>,
}

/// The ground truth about one function, the *entry*, and about those that it calls.
//
// Methods that take no function and no scope are about the entry and the subgroup. The others
// name a function by its place in the module.
pub struct Truth<'b> {
    body: &'b Body<'b>,
    program: Program,
    effort: Effort,
    /// For each routine. LLVM's comes first.
    hierarchies: Vec<Vec<Hierarchy>>,
    /// Number `n` has each routine's hierarchy `n`, and starts over where a routine has fewer.
    evidence: Vec<Evidence>,
}

impl<'b> Truth<'b> {
    /// Runs `body` and searches its paths.
    pub fn new(body: &'b Body<'b>, effort: Effort) -> Self {
        Self::of_program(body, Program::new(body), effort)
    }

    /// The same with a `program` that was made from `body`.
    pub fn of_program(body: &'b Body<'b>, mut program: Program, mut effort: Effort) -> Self {
        effort.overtakes &= program.writes_atomically();
        if effort.overtakes {
            effort.runs = effort.runs.saturating_add(effort.runs.div_ceil(2));
        }
        let device = &mut program.device;
        device.allows_partial_groups &=
            effort.cuts_required_shapes || device.required_shape.is_none();
        let graphs = program.routines.iter().map(|routine| &routine.graph);
        let hierarchies = graphs.map(|graph| Hierarchy::several(graph, effort.max_hierarchies));
        let mut truth = Self {
            body,
            hierarchies: hierarchies.collect(),
            program,
            effort,
            evidence: Vec::new(),
        };
        let model = (effort.asks_reference).then(|| Model::new(truth.program.main()));
        let model = model.flatten();
        for number in 0..truth.hierarchies.iter().map(Vec::len).max().unwrap_or(1) {
            let mut seen = Seen::new(&truth.program);
            for run in 0..effort.runs {
                truth.run(number, run, &mut seen);
            }
            let hierarchy = truth.hierarchy(0, number);
            let can_differ = model.as_ref().and_then(|m| m.can_differ(hierarchy));
            truth.evidence.push(Evidence { seen, can_differ });
        }
        truth
    }

    fn hierarchy(&self, routine: usize, number: usize) -> &Hierarchy {
        let own = &self.hierarchies[routine];
        &own[number % own.len()]
    }

    fn run(&self, number: usize, run: usize, seen: &mut Seen) -> (Launch, Run) {
        let routines = 0..self.hierarchies.len();
        let chosen: Vec<_> = routines.map(|r| self.hierarchy(r, number)).collect();
        let launch = self.launch(run);
        (launch, self.program.run_under(&chosen, &launch, seen))
    }

    fn launch(&self, mut number: usize) -> Launch {
        let seed = mix(self.effort.seed, number as u64);
        let mut launch = Launch::new(seed, self.effort.threads, self.effort.max_steps);
        launch.has_global_offset = self.effort.has_global_offset;
        if self.effort.overtakes {
            if number % 3 == 2 {
                launch.overtakes = true;
                launch.is_guided = self.effort.guides_inputs;
                launch.max_steps = launch.max_steps.max(STEPS_UNDER_LOCKS);
                return launch.of_grid(Crew::Borders, &self.program.device);
            }
            number -= number / 3;
        }
        launch.draws_undefs = self.effort.draws_undefs;
        launch.is_guided = self.effort.guides_inputs && number % 8 < 6;
        let crew = match self.effort.crews[number % self.effort.crews.len()] {
            Crew::First => {
                if number % 8 == 7 {
                    launch.shape = [2, 2, 16];
                }
                return launch;
            }
            Crew::Subgroups if self.effort.asks_reference || self.program.crosses_lanes() => {
                Crew::Subgroups
            }
            _ => Crew::Borders,
        };
        launch.of_grid(crew, &self.program.device)
    }

    /// The entry, and the functions that it can reach.
    pub fn functions(&self) -> impl Iterator<Item = usize> {
        self.program.functions()
    }

    fn under(&self, hierarchies: Hierarchies) -> &[Evidence] {
        match hierarchies {
            Hierarchies::Llvm => &self.evidence[..1],
            Hierarchies::All => &self.evidence,
        }
    }

    /// The arguments, and the results and the choices in reachable blocks.
    pub fn subjects(&self) -> impl Iterator<Item = Subject> {
        Subject::all(self.body)
    }

    /// `%name`, or `the branch in %name`.
    pub fn name(&self, subject: Subject) -> String {
        subject.name(self.body)
    }

    /// What the executor saw of `subject`.
    pub fn observation(&self, subject: Subject, hierarchies: Hierarchies) -> Observation {
        let entry = self.body.function().index();
        self.observation_in(entry, Scope::Subgroup, subject, hierarchies)
    }

    /// What the executor saw of `subject` of `function`, among the threads of one `scope`.
    pub fn observation_in(
        &self,
        function: usize,
        scope: Scope,
        subject: Subject,
        hierarchies: Hierarchies,
    ) -> Observation {
        let routine = self.program.routine_of(function);
        let evidence = self.under(hierarchies).iter();
        let each = evidence.filter_map(|e| Some(e.seen.observation(routine?, scope, subject)));
        each.min().unwrap_or(Observation::NotExecuted)
    }

    /// Whether any thread got to the end of this `block` of `function`.
    pub(crate) fn has_left(&self, function: usize, block: usize) -> bool {
        let routine = self.program.routine_of(function);
        routine.is_some_and(|routine| {
            self.evidence
                .iter()
                .any(|it| it.seen.has(routine, block, Visit::Left))
        })
    }

    /// How far the runs came in `body`, among the threads of one `scope`. `None` if the entry cannot
    /// call it.
    pub fn coverage(&self, body: &Body, scope: Scope) -> Option<Coverage> {
        let routine = self.program.routine_of(body.function().index())?;
        let seen: Vec<_> = self.evidence.iter().map(|e| &e.seen).collect();
        Some(Coverage::new(body, &self.program, routine, &seen, scope))
    }

    /// Whether the function is within the exact reference's model and limits.
    pub fn has_reference(&self) -> bool {
        self.evidence.iter().all(|e| e.can_differ.is_some())
    }

    /// Whether the exact reference says that `subject` can differ. `None` beyond its limits.
    pub fn can_differ(&self, subject: Subject, hierarchies: Hierarchies) -> Option<bool> {
        (self.under(hierarchies).iter()).try_fold(false, |can_differ, evidence| {
            Some(can_differ | evidence.can_differ.as_ref()?.contains(subject))
        })
    }

    /// Whether the exact reference allows all that the executor saw. If not, one of them is wrong.
    pub fn is_consistent(&self) -> bool {
        let main = self.program.main();
        let values = (0..main.num_values).map(Subject::Value);
        let subjects = values.chain((0..main.blocks.len()).map(Subject::Branch));
        self.evidence.iter().all(|Evidence { seen, can_differ }| {
            let differed = |s| seen.observation(0, Scope::Subgroup, s) == Observation::Differed;
            let allows = |set: &Subjects| subjects.clone().all(|s| !differed(s) || set.contains(s));
            can_differ.as_ref().is_none_or(allows)
        })
    }

    /// The members of `uniform` that differed, or that can differ in the exact reference.
    pub fn refute(&self, uniform: &Subjects, hierarchies: Hierarchies) -> Vec<Finding> {
        self.refute_in(self.body, Scope::Subgroup, uniform, hierarchies)
    }

    /// The members of `uniform`, which are subjects of `body`, that differed within one `scope`.
    pub fn refute_in(
        &self,
        body: &Body,
        scope: Scope,
        uniform: &Subjects,
        hierarchies: Hierarchies,
    ) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        let Some(routine) = self.program.routine_of(body.function().index()) else {
            return findings;
        };
        for (number, evidence) in self.under(hierarchies).iter().enumerate() {
            let is_modelled = routine == 0 && scope >= Scope::Subgroup;
            let possible = evidence.can_differ.as_ref().filter(|_| is_modelled);
            let is_suspect = |&subject: &Subject| {
                evidence.seen.observation(routine, scope, subject) == Observation::Differed
                    || possible.is_some_and(|possible| possible.contains(subject))
            };
            let mut open = Vec::new();
            for subject in uniform.iter().filter(is_suspect) {
                let known = findings.iter().position(|found| found.subject == subject);
                let place = known.unwrap_or_else(|| {
                    findings.push(Finding::new(body, subject, scope));
                    findings.len() - 1
                });
                if findings[place].witness.is_none() {
                    open.push(place);
                }
            }
            for run in 0..self.effort.runs + EXTRA_RUNS {
                if open.is_empty() {
                    break;
                }
                let (launch, run) = self.run(number, run, &mut Seen::new(&self.program));
                open.retain(|&place| {
                    let finding = &mut findings[place];
                    let shows = |d: &&Difference| {
                        (d.routine, d.subject) == (routine, finding.subject) && d.lies_within(scope)
                    };
                    finding.witness = run.differences.iter().find(shows).map(|difference| {
                        let routines = 0..self.hierarchies.len();
                        let others = routines.filter(|&r| number % self.hierarchies[r].len() > 0);
                        let others: Vec<_> =
                            others.map(|r| (r, self.hierarchy(r, number))).collect();
                        Witness::new(self.body, &self.program, &launch, &others, &run, difference)
                    });
                    finding.witness.is_none()
                });
            }
        }
        findings.sort_by_key(|finding| finding.subject);
        findings
    }
}
