//! Puts barriers into generated programs, and sees whether a checker reports the divergent ones.

use std::ops::Range;

use fastrand::Rng;
use rayon::prelude::*;
use wavelens_core::{Func, Inst, Scope};
use wavelens_llvm::Module;

use crate::scenario::general_program_text;
use crate::{Effort, Entries, Error, Hierarchies, Observation, Subject, Truth, mix};

/// Each with the threads that it waits for, and the start of the triples that have it.
const BARRIERS: [(&str, Scope, &str); 5] = [
    ("@_Z7barrierj(i32 1)", Scope::Workgroup, ""),
    ("@_Z17sub_group_barrierj(i32 1)", Scope::Subgroup, ""),
    ("@llvm.amdgcn.s.barrier()", Scope::Workgroup, "amdgcn"),
    ("@llvm.nvvm.barrier0()", Scope::Workgroup, "nvptx"),
    ("@llvm.nvvm.bar.warp.sync(i32 -1)", Scope::Subgroup, "nvptx"),
];

/// The instructions that a checker reports in a module.
pub type Reported = Vec<(Func, Inst)>;

/// What came of some programs with barriers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BarrierTally {
    /// The programs with a divergent barrier that was not reported.
    pub failures: Vec<u64>,
    /// The barriers that some threads of their scope were seen to reach without the others.
    pub divergent: u64,
    /// Those of them that lie outside a kernel.
    pub divergent_in_callees: u64,
    /// The barriers that several threads were seen to reach, and always together.
    pub together: u64,
    /// Those of them that were reported all the same.
    pub reported_needlessly: u64,
}

impl BarrierTally {
    fn merge(mut self, later: Self) -> Self {
        self.failures.extend(later.failures);
        self.divergent += later.divergent;
        self.divergent_in_callees += later.divergent_in_callees;
        self.together += later.together;
        self.reported_needlessly += later.reported_needlessly;
        self
    }
}

/// A generated program with a barrier at the end of some blocks, wherever the threads may be. It is
/// none of those about ids, since the checks take it that no counter wraps around.
pub fn program_with_barriers(seed: u64, index: u64) -> String {
    let plain = general_program_text(seed, index);
    let mut rng = Rng::with_seed(mix(!seed, index));
    let is_there = |triple: &str| plain.contains(&format!("triple = \"{triple}"));
    let choices: Vec<_> = BARRIERS.iter().filter(|it| is_there(it.2)).collect();
    // With few barriers, many ways lead past them all.
    let rarity = rng.u8(1..=4);
    let mut text = String::with_capacity(plain.len() * 2);
    for line in plain.split_inclusive('\n') {
        let opcode = line.split_whitespace().next();
        if matches!(opcode, Some("br" | "switch" | "ret")) && rng.u8(..rarity) == 0 {
            text += &format!("  call void {}\n", choices[rng.usize(..choices.len())].0);
        }
        text += line;
    }
    text + "declare void @_Z7barrierj(i32)\ndeclare void @_Z17sub_group_barrierj(i32)\n"
}

/// Runs the kernels of the programs with these indices, and compares with what `checker` reports.
pub fn survey_barriers(
    checker: &(dyn Fn(&Module) -> Result<Reported, Error> + Sync),
    effort: Effort,
    indices: Range<u64>,
) -> Result<BarrierTally, Error> {
    let tallies = indices.into_par_iter().map(|index| {
        let text = program_with_barriers(effort.seed, index);
        let module = Module::parse(&text)?;
        judge(&module, &checker(&module)?, effort, index)
    });
    tallies.try_reduce(BarrierTally::default, |earlier, later| {
        Ok(earlier.merge(later))
    })
}

fn judge(
    module: &Module,
    reported: &Reported,
    mut effort: Effort,
    index: u64,
) -> Result<BarrierTally, Error> {
    let definitions = module.functions().filter(|f| f.is_definition());
    let bodies = definitions.map(|function| function.body());
    let bodies = bodies.collect::<Result<Vec<_>, _>>()?;
    effort.seed = mix(effort.seed, index);
    // The checks assume that there is none.
    effort.has_global_offset = false;
    let kernels = bodies
        .iter()
        .filter(|b| Entries::Kernels.contains(b.function()));
    let truths: Vec<_> = kernels.map(|body| Truth::new(body, effort)).collect();

    let mut tally = BarrierTally::default();
    for body in &bodies {
        let function = body.function();
        let insts = body
            .blocks()
            .flat_map(|b| body.instructions(b).map(move |inst| (b, inst)));
        for (block, inst) in insts {
            let mut barriers = BARRIERS.iter();
            let Some(barrier) = barriers.find(|it| inst.text().ends_with(it.0.as_bytes())) else {
                continue;
            };
            let arrival = Subject::BlockInLaunch(block.index());
            let seen = |truth: &Truth| {
                truth.observation_in(function.index(), barrier.1, arrival, Hierarchies::All)
            };
            let is_reported = reported.contains(&(Func::new(function.index()), inst.id()));
            // A barrier lies at the end of its block, where a call that never returns keeps all threads from it.
            let has_run = |truth: &&Truth| truth.has_left(function.index(), block.index());
            match truths.iter().filter(has_run).map(seen).min() {
                Some(Observation::Differed) => {
                    tally.divergent += 1;
                    tally.divergent_in_callees += u64::from(!Entries::Kernels.contains(function));
                    if !is_reported {
                        tally.failures = vec![index];
                    }
                }
                Some(Observation::Agreed) => {
                    tally.together += 1;
                    tally.reported_needlessly += u64::from(is_reported);
                }
                _ => {}
            }
        }
    }
    Ok(tally)
}
