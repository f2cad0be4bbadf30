//! `wavelens graph`: control-flow graphs as DOT.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use wavelens_core::{RayonPool, analyze_program};
use wavelens_report::render_dot;

use crate::common::{Process, VerdictArgs};
use crate::input::InputArgs;
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelens graph --function reduce kernel.cl | dot -Tsvg -o reduce.svg
  wavelens graph --scope workgroup module.ll -o module.dot")]
pub struct Args {
    /// A kernel, a shader or IR, as for `analyze`; `-` is standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,

    /// Where to write the graphs, one for each function; `-` is standard output
    #[arg(short, long, value_name = "OUT.dot", default_value = "-")]
    output: PathBuf,

    #[command(flatten)]
    verdict: VerdictArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    process: Process,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let options = self.verdict.options()?;
        self.process.start()?;
        let (driver, source, unit) = self.input.open_for(&self.output, &self.file)?;
        let selection = &driver.selection;
        let graphs = driver.run(&source, &unit.settings, options, |program| {
            let graphs = analyze_program(program, options, &RayonPool, |_, function, verdicts| {
                (selection.includes(function)).then(|| render_dot(function, verdicts))
            });
            graphs.map_err(|error| source.locate(error))
        })?;
        let graphs: String = graphs.into_iter().flatten().collect();
        selection.check_found()?;
        output::write(&self.output, graphs.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}
