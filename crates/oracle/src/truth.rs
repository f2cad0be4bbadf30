//! All that the executor and the exact reference can say about one function.

use wavelens_core::{Block, Value};
use wavelens_llvm::{Body, Function};

use crate::execute::{Difference, Launch};
use crate::hierarchy::Hierarchy;
use crate::reference::Model;
use crate::witness::{Finding, Witness};
use crate::{Program, Subject, Subjects, mix};

/// How many more runs look for a witness of what only the exact reference has shown.
const EXTRA_RUNS: usize = 256;

/// The cycle hierarchies under which a claim must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// Threads in a run.
    pub threads: usize,
    /// Blocks that a run executes before it gives up threads.
    pub max_steps: usize,
    /// The most hierarchies to try.
    pub max_hierarchies: usize,
}

impl Effort {
    /// Suits generated kernels, where the exact reference says when more runs are worthwhile.
    pub const GENERATED: Self = Self {
        seed: 0,
        runs: 2,
        threads: 4,
        max_steps: 64,
        max_hierarchies: 32,
    };

    /// Suits real functions. 32 threads fit in a subgroup on every target.
    pub const REAL: Self = Self {
        seed: 0,
        runs: 32,
        threads: 32,
        max_steps: 2048,
        max_hierarchies: 16,
    };
}

/// What the executor saw of a value or a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observation {
    /// Two converged threads differed.
    Differed,
    /// Converged threads had known results, and always the same.
    Agreed,
    /// No two converged threads both had a known result.
    NotExecuted,
}

/// What is known under one hierarchy.
struct Evidence {
    hierarchy: Hierarchy,
    compared: Subjects,
    differed: Subjects,
    /// The exact reference's answer, where it has one.
    can_differ: Option<Subjects>,
}

/// The ground truth about one function.
pub struct Truth<'b> {
    body: &'b Body<'b>,
    program: Program,
    effort: Effort,
    /// LLVM's hierarchy comes first.
    evidence: Vec<Evidence>,
}

impl<'b> Truth<'b> {
    /// Runs `body` and searches its paths.
    pub fn new(body: &'b Body<'b>, effort: Effort) -> Self {
        let mut truth = Self {
            body,
            program: Program::new(body),
            effort,
            evidence: Vec::new(),
        };
        let main = truth.program.main();
        let model = Model::new(main);
        for hierarchy in Hierarchy::several(&main.graph, effort.max_hierarchies) {
            let (mut compared, mut differed) = (Subjects::default(), Subjects::default());
            for number in 0..effort.runs {
                let run = truth.program.run_under(&hierarchy, &truth.launch(number));
                compared.extend(run.compared.iter());
                differed.extend(run.differences.iter().map(|d| d.subject));
            }
            truth.evidence.push(Evidence {
                can_differ: model.as_ref().and_then(|m| m.can_differ(&hierarchy)),
                hierarchy,
                compared,
                differed,
            });
        }
        truth
    }

    fn launch(&self, number: usize) -> Launch {
        let seed = mix(self.effort.seed, number as u64);
        let mut launch = Launch::new(seed, self.effort.threads, self.effort.max_steps);
        let function = self.body.function();
        if let Some(shape) = required_shape(function) {
            launch.shape = shape;
        } else if number % 8 == 7 {
            launch.shape = [2, 2, 16];
        }
        let size = (launch.shape.iter()).fold(1_usize, |size, &side| size.saturating_mul(side));
        let size = size.min(max_group_size(function).unwrap_or(size));
        launch.threads = launch.threads.min(size).max(1);
        launch
    }

    fn under(&self, hierarchies: Hierarchies) -> &[Evidence] {
        match hierarchies {
            Hierarchies::Llvm => &self.evidence[..1],
            Hierarchies::All => &self.evidence,
        }
    }

    /// The arguments, and the results and the choices in reachable blocks.
    pub fn subjects(&self) -> impl Iterator<Item = Subject> {
        let body = self.body;
        let hierarchy = &self.program.main().hierarchy;
        let blocks = body
            .blocks()
            .filter(|block| hierarchy.reaches(block.index()));
        let in_blocks = blocks.flat_map(move |block| {
            let results = body.instructions(block).filter(|inst| inst.has_result());
            let chooses = body.terminator(block).labels().len() > 1;
            let values = results.map(|inst| Subject::Value(inst.value().index()));
            values.chain(chooses.then_some(Subject::Branch(block.index())))
        });
        let arguments = 0..body.function().parameters().len();
        arguments.map(Subject::Value).chain(in_blocks)
    }

    /// `%name`, or `the branch in %name`.
    pub fn name(&self, subject: Subject) -> String {
        match subject {
            Subject::Value(value) => {
                let name = self.body.value_name(Value::new(value));
                name.unwrap_or_default().to_string()
            }
            Subject::Branch(block) => {
                format!("the branch in %{}", self.body.block_name(Block::new(block)))
            }
        }
    }

    /// What the executor saw of `subject`.
    pub fn observation(&self, subject: Subject, hierarchies: Hierarchies) -> Observation {
        let evidence = self.under(hierarchies);
        if evidence.iter().any(|e| e.differed.contains(subject)) {
            Observation::Differed
        } else if evidence.iter().any(|e| e.compared.contains(subject)) {
            Observation::Agreed
        } else {
            Observation::NotExecuted
        }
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
        self.evidence.iter().all(|evidence| {
            let allows = |set: &Subjects| evidence.differed.iter().all(|s| set.contains(s));
            evidence.can_differ.as_ref().is_none_or(allows)
        })
    }

    /// The members of `uniform` that differed, or that can differ in the exact reference.
    pub fn refute(&self, uniform: &Subjects, hierarchies: Hierarchies) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        for (number, evidence) in self.under(hierarchies).iter().enumerate() {
            let possible = evidence.can_differ.iter().flat_map(Subjects::iter);
            let suspects = evidence.differed.iter().chain(possible);
            let mut open = Vec::new();
            for subject in suspects.filter(|&subject| uniform.contains(subject)) {
                let known = findings.iter().position(|found| found.subject == subject);
                let place = known.unwrap_or_else(|| {
                    findings.push(Finding::new(subject, self.name(subject)));
                    findings.len() - 1
                });
                if findings[place].witness.is_none() && !open.contains(&place) {
                    open.push(place);
                }
            }
            for run in 0..self.effort.runs + EXTRA_RUNS {
                if open.is_empty() {
                    break;
                }
                let launch = self.launch(run);
                let run = self.program.run_under(&evidence.hierarchy, &launch);
                open.retain(|&place| {
                    let finding = &mut findings[place];
                    let shows = |difference: &&Difference| difference.subject == finding.subject;
                    finding.witness = run.differences.iter().find(shows).map(|difference| {
                        let other = (number > 0).then_some(&evidence.hierarchy);
                        Witness::new(self.body, &self.program, &launch, other, &run, difference)
                    });
                    finding.witness.is_none()
                });
            }
        }
        findings.sort_by_key(|finding| finding.subject);
        findings
    }
}

fn required_shape(function: Function) -> Option<[usize; 3]> {
    let node = function.attachment("reqd_work_group_size")?;
    let sides = function.module().metadata_tuple(node)?;
    let side = |axis: usize| last_number(sides.get(axis)?).filter(|side| (1..=4096).contains(side));
    Some([side(0)?, side(1)?, side(2)?])
}

fn max_group_size(function: Function) -> Option<usize> {
    last_number(
        &function
            .attributes()
            .string("amdgpu-flat-work-group-size")?,
    )
}

fn last_number(text: &[u8]) -> Option<usize> {
    let digits = text.rsplit(|byte| !byte.is_ascii_digit()).next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}
