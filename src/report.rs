//! `wavelens report`: a page to browse.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use wavelens_core::{Options, RayonPool, Scope};
use wavelens_driver::Source;
use wavelens_report::Page;
use wavelens_report::findings::{Annotations, Reader};

use crate::common::{PrecisionArg, Process, ScopeArg};
use crate::input::InputArgs;
use crate::{failure, output};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavelens report kernel.cl -o kernel.html
  wavelens report --scope workgroup --function reduce module.ll -o reduce.html")]
pub struct Args {
    /// A kernel, a shader or IR, as for `analyze`; `-` is standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,

    /// The page to write; `-` is standard output
    #[arg(short, long, value_name = "OUT.html")]
    output: PathBuf,

    /// The scope that the page opens with
    #[arg(long, value_enum, default_value = "subgroup")]
    scope: ScopeArg,

    #[command(flatten)]
    input: InputArgs,

    #[command(flatten)]
    process: Process,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let options = self.scope.options(PrecisionArg::Full)?;
        self.process.start()?;
        let (driver, source, unit) = self.input.open_for(&self.output, &self.file)?;
        let mut findings = None;
        if !source.is_machine_ir() {
            // The findings and the advice get the assumptions that `check` makes, and the verdicts do not.
            let settings = unit.settings.for_checks();
            findings = Some(
                driver.run(&source, &settings, Options::default(), |program| {
                    let sources = source.sources(program);
                    let reader = Reader::new(&sources).with_system_folders(source.system_folders());
                    let findings =
                        Annotations::with_reader(program, &reader, &unit.levels, &RayonPool)
                            .and_then(|it| {
                                it.with_advice(program, &reader, &unit.levels, &RayonPool)
                            });
                    findings.map_err(|error| source.locate(error))
                })?,
            );
        }
        let name = Source::name_of(&self.file);
        let mut page = Page::new(&name);
        page.scope = options.scope;
        page.findings = findings.as_ref();
        if source.is_machine_ir() {
            page.scopes = &[Scope::Subgroup];
        }
        let (page, quoted) = driver.run(&source, &unit.settings, options, |program| {
            let is_wanted = |function: &_| driver.selection.includes(function);
            let sources = source.sources(program);
            let page = page.render(program, &sources, is_wanted, &RayonPool);
            Ok((
                page.map_err(|error| source.locate(error))?,
                sources.quoted(),
            ))
        })?;
        driver.selection.check_found()?;
        for source in &quoted {
            output::spare_input(&self.output, Path::new(&**source))?;
        }
        output::write(&self.output, &page)?;
        // The page is made to be shared, so its author must know what is in it.
        let embedded: Vec<_> = quoted
            .iter()
            .map(|it| it.escape_debug().to_string())
            .collect();
        failure::note(match embedded.is_empty() {
            true => "the page embeds the IR, and no source".to_owned(),
            false => format!(
                "the page embeds the IR and these sources: {}",
                embedded.join(", ")
            ),
        });
        Ok(ExitCode::SUCCESS)
    }
}
