//! How many values each analysis flags in vain, and where ours and LLVM's part ways.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use wavelens_core::Precision;
use wavelens_llvm::{Body, Module};
use wavelens_oracle::{
    Analysis, Campaign, Effort, Error, Family, Hierarchies, Observation, Printed, Subject,
    Subjects, Trial, module_text,
};

use super::{Options, Ours};
use crate::tools::{self, OPT};

/// All that is known about one value. The flags say "divergent".
struct Facts {
    opt: bool,
    llvm: bool,
    full: bool,
    exact: bool,
    exact_under_llvm: bool,
    seen: bool,
    kernel_has_undef: bool,
}

/// A kind of value to count.
struct Row {
    title: &'static str,
    test: fn(&Facts) -> bool,
    has_examples: bool,
}

const fn row(title: &'static str, test: fn(&Facts) -> bool) -> Row {
    Row {
        title,
        test,
        has_examples: false,
    }
}

const fn gap(title: &'static str, test: fn(&Facts) -> bool) -> Row {
    Row {
        has_examples: true,
        ..row(title, test)
    }
}

const LOST: usize = ROWS.len() - 1;
const ROWS: [Row; 16] = [
    row("Values", |_| true),
    row("Seen to differ", |f| f.seen),
    row("Flagged, never seen to differ: LLVM 22", |f| {
        f.opt && !f.seen
    }),
    row("Flagged, never seen to differ: `llvm`", |f| {
        f.llvm && !f.seen
    }),
    row("Flagged, never seen to differ: `full`", |f| {
        f.full && !f.seen
    }),
    row("Flagged, never seen to differ: the reference", |f| {
        f.exact && !f.seen
    }),
    row("Flagged, uniform in the reference: LLVM 22", |f| {
        f.opt && !f.exact
    }),
    row("Flagged, uniform in the reference: `llvm`", |f| {
        f.llvm && !f.exact
    }),
    row("Flagged, uniform in the reference: `full`", |f| {
        f.full && !f.exact
    }),
    gap("Of those at `full`, in kernels without undef", |f| {
        f.full && !f.exact && !f.kernel_has_undef
    }),
    row("Missed under LLVM's hierarchy: LLVM 22", |f| {
        !f.opt && f.exact_under_llvm
    }),
    row("Missed under some hierarchy: LLVM 22", |f| {
        !f.opt && f.exact
    }),
    row("Missed under some hierarchy: `full`", |f| {
        !f.full && f.exact
    }),
    gap("Flagged needlessly at `full`, yet not at `llvm`", |f| {
        f.full && !f.llvm && !f.exact
    }),
    gap("Flagged needlessly at `llvm`, yet not by LLVM 22", |f| {
        f.llvm && !f.opt && !f.exact_under_llvm
    }),
    gap("Flagged by LLVM 22, yet not at `llvm`", |f| {
        f.opt && !f.llvm
    }),
];

#[derive(Clone, Default)]
struct Cell {
    values: usize,
    /// The first kernels that have such a value.
    kernels: Vec<u64>,
}

type Table = [[Cell; Family::ALL.len()]; ROWS.len()];

/// LLVM's analysis, through the `opt` at this path.
struct Opt(PathBuf);

impl Analysis for Opt {
    fn claims(&self, module: &Module, bodies: &[Body]) -> Result<Vec<Subjects>, Error> {
        let print = || -> Result<_> {
            let folder = tempfile::tempdir()?;
            let (input, log) = (folder.path().join("module.ll"), folder.path().join("log"));
            std::fs::write(&input, module.text())?;
            let mut opt = Command::new(&self.0);
            opt.args(["-passes=print<uniformity>", "-disable-output"]);
            // A file, since `opt` writes a few bytes at a time and a pipe would wake us for each.
            tools::run(opt.arg(input).stderr(std::fs::File::create(&log)?))?;
            Ok(std::fs::read_to_string(log)?)
        };
        let text = print().map_err(|error| Error::Analysis(format!("{error:#}")))?;
        Printed::new("opt", &text).claims(module, bodies)
    }
}

pub fn run(options: &Options) -> Result<()> {
    let opt = Opt(OPT.path()?);
    let analyses: [&dyn Analysis; 3] = [&opt, &Ours(Precision::Llvm), &Ours(Precision::Full)];
    let mut effort = Effort::GENERATED;
    (effort.seed, effort.runs, effort.threads) = (options.seed, 32, 8);

    let record = |table: &mut Table, index, trial: &Trial| {
        let family = trial.kernel.family() as usize;
        for (_, facts) in values(trial) {
            for (_, cells) in ROWS
                .iter()
                .zip(&mut *table)
                .filter(|(row, _)| (row.test)(&facts))
            {
                let cell = &mut cells[family];
                cell.values += 1;
                if cell.kernels.last() != Some(&index) {
                    cell.kernels.push(index);
                }
            }
        }
    };
    let merge = |mut all: Table, more: Table| {
        for (cell, more) in all.iter_mut().flatten().zip(more.into_iter().flatten()) {
            cell.values += more.values;
            cell.kernels.extend(more.kernels);
            cell.kernels.truncate(options.examples);
        }
        all
    };
    let table = Campaign::new(&analyses, effort).run(0..options.sample, record, merge)?;

    println!(
        "\nPrecision: {} kernels of seed {}.\n",
        options.sample, options.seed
    );
    let [acyclic, reducible, irreducible] = Family::ALL;
    println!("| | {acyclic} | {reducible} | {irreducible} |\n|---|--:|--:|--:|");
    for (row, cells) in ROWS.iter().zip(&table) {
        let [acyclic, reducible, irreducible] = cells.each_ref().map(|cell| cell.values);
        println!(
            "| {} | {acyclic} | {reducible} | {irreducible} |",
            row.title
        );
    }

    // The gaps do not depend on runs, so their reduction can do with few.
    effort.runs = 1;
    let campaign = Campaign::new(&analyses, effort);
    for (row, cells) in ROWS.iter().zip(&table).filter(|(row, _)| row.has_examples) {
        let mut shown = Vec::new();
        for &index in cells
            .iter()
            .flat_map(|c| c.kernels.iter().take(options.examples))
        {
            let example = |trial: &Trial| {
                let (value, _) = values(trial).find(|(_, facts)| (row.test)(facts))?;
                Some(trial.truth.name(value))
            };
            if let Some((kernel, value)) = campaign.reduce(index, example)?
                && !shown.contains(&kernel)
            {
                let text = module_text(std::slice::from_ref(&kernel));
                println!("\n; {}: {value}, from kernel {index}\n{text}", row.title);
                shown.push(kernel);
            }
        }
    }
    let lost = table[LOST].iter().any(|cell| cell.values > 0);
    ensure!(!lost, "`llvm` calls uniform what LLVM 22 calls divergent");
    Ok(())
}

/// The values of a kernel that is within the exact reference's limits.
fn values<'t>(trial: &'t Trial) -> impl Iterator<Item = (Subject, Facts)> + 't {
    let kernel_has_undef = trial.kernel.has_undef();
    let values = (trial.truth.subjects()).filter(|subject| matches!(subject, Subject::Value(_)));
    values.filter_map(move |value| {
        let [opt, llvm, full] = [0, 1, 2].map(|which| !trial.claims[which].contains(value));
        let facts = Facts {
            opt,
            llvm,
            full,
            exact: trial.truth.can_differ(value, Hierarchies::All)?,
            exact_under_llvm: trial.truth.can_differ(value, Hierarchies::Llvm)?,
            seen: trial.truth.observation(value, Hierarchies::All) == Observation::Differed,
            kernel_has_undef,
        };
        Some((value, facts))
    })
}
