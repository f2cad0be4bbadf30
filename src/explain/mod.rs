//! `wavelens explain`: why something is divergent.

mod question;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::ValueEnum;
use question::Question;
use wavelens_core::{Options, Program, RayonPool, explain_program};
use wavelens_driver::{AnyProgram, Selection, Source};
use wavelens_report::{Answer, ShownStep};

use crate::common::{Process, VerdictArgs};
use crate::input::InputArgs;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelens explain kernel.cl 42
  wavelens explain kernel.cu --function reduce --scope workgroup sum
  wavelens explain module.ll --function reduce --format json %cmp")]
pub struct Args {
    /// A source file, or IR; `-` is standard input
    file: PathBuf,

    /// A line (42, kernel.cl:42), a variable, a value (%cmp) or a block, for its branch
    what: String,

    /// How to print the chain
    #[arg(long, value_enum, default_value = "text")]
    format: FormatArg,

    /// Show every step, with its instruction and the IR's names
    #[arg(long)]
    ir: bool,

    #[command(flatten)]
    verdict: VerdictArgs,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    process: Process,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatArg {
    /// Notes on the lines of the source
    Text,
    /// One JSON object
    Json,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let options = self.verdict.options()?;
        let color = self.process.start()?;
        let (driver, source, unit) = self.input.open(&self.file)?;
        let answers = driver.run(&source, &unit.settings, options, |program| {
            self.answers(&source, program, &driver.selection, options)
        })?;
        let text = match self.format {
            FormatArg::Json => Answer::to_json(&answers, source.name(), options),
            FormatArg::Text => {
                let texts = answers.iter().map(|it| it.to_text(options, self.ir, color));
                texts.collect::<Vec<_>>().join("\n")
            }
        };
        let mut stdout = io::stdout().lock();
        stdout.write_all(text.as_bytes())?;
        stdout.flush()?;
        Ok(ExitCode::SUCCESS)
    }

    fn answers(
        &self,
        source: &Source,
        program: &AnyProgram<'_>,
        selection: &Selection,
        options: Options,
    ) -> Result<Vec<Answer>> {
        let question = Question::new(&self.what, source);
        let (searches, explanations) =
            explain_program(program, options, &RayonPool, |id, function, verdicts| {
                let search = || question.search(id, function, verdicts);
                selection.includes(function).then(search)
            })
            .map_err(|error| source.locate(error))?;
        selection.check_found()?;
        let searches = searches.into_iter().flatten().collect();
        let sources = source.sources(program);
        let is_entry_point = |id| program.declaration(id).is_entry_point;
        let mut answers = Vec::new();
        for found in question.choose(searches, is_entry_point, selection.is_partial())? {
            let step = |&topic| explanations.step(options.scope, found.id, topic);
            // Of equally short chains, that to the first topic wins.
            let nearest = (found.topics.iter().filter_map(step)).min_by_key(|step| step.length);
            let steps = std::iter::successors(nearest, |step| explanations.previous(step));
            let mut chain: Vec<_> = steps.collect();
            chain.reverse();
            let steps = ShownStep::of_chain(program, &sources, &chain, self.ir)
                .map_err(|error| source.locate(error))?;
            answers.push(Answer::new(&found.function, &found.subject, steps));
        }
        Ok(answers)
    }
}
