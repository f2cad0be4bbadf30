//! How the findings are printed, and the baseline that hides the known ones.

use std::fmt::Display;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::ValueEnum;
use wavelens_report::findings::{Baseline, BaselineError, Format, Report};

use crate::failure;

// The options that say how findings are printed.
#[derive(clap::Args)]
pub struct OutputArgs {
    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    format: FormatArg,

    /// Report only the findings that this baseline does not have
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Store all findings in this file, as a new baseline
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,

    /// The baseline that is read, or the one that is about to be replaced.
    #[arg(skip)]
    stored: Option<Baseline>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FormatArg {
    /// Diagnostics for people
    Text,
    /// One line for each finding, for editors
    Short,
    /// One JSON object
    Json,
    /// A log in SARIF 2.1.0
    Sarif,
}

impl OutputArgs {
    pub fn is_for_people(&self) -> bool {
        self.format == FormatArg::Text
    }

    pub fn writes_baseline(&self) -> bool {
        self.write_baseline.is_some()
    }

    /// Reads the baseline, so that a bad one ends the run before it has begun. `default` is the
    /// project's, and counts unless a flag names one.
    pub fn prepare(&mut self, default: Option<&Path>) -> Result<()> {
        if let Some(path) = &self.write_baseline {
            ensure!(
                path != Path::new("-"),
                "`--write-baseline` needs the name of a file"
            );
            let old = path.is_file().then(|| fs::read(path)).transpose();
            let old = old.with_context(|| format!("cannot read {}", path.display()))?;
            let old = old.unwrap_or_default();
            let name = path.display();
            self.stored = match Baseline::parse(&old) {
                _ if old.is_empty() => None,
                Ok(baseline) => Some(baseline),
                Err(error @ BaselineError::Newer(_)) => bail!("{name} is not overwritten: {error}"),
                Err(_) => {
                    let Some(salvaged) = Baseline::salvage(&old) else {
                        bail!(
                            "{name} is no baseline, so it is not overwritten. Name another file with `--write-baseline`"
                        );
                    };
                    failure::warn(format_args!(
                        "{name} is damaged, so only its whole entries are read"
                    ));
                    Some(salvaged)
                }
            };
            return Ok(());
        }
        self.baseline = self.baseline.take().or(default.map(Path::to_owned));
        if let Some(path) = &self.baseline {
            let name = path.display();
            let unreadable = |cause: &dyn Display, can_be_written| {
                let help = format!("\nhelp: `--write-baseline {name}` writes it anew");
                let help = if can_be_written { &help } else { "" };
                anyhow!("cannot read the baseline {name}: {cause}{help}")
            };
            let text = fs::read(path).map_err(|it| unreadable(&it, !path.exists()))?;
            let is_ours = || text.is_empty() || Baseline::salvage(&text).is_some();
            self.stored = Some(Baseline::parse(&text).map_err(|it| unreadable(&it, is_ours()))?);
        }
        Ok(())
    }

    /// Writes or applies the baseline, and prints `report` to standard output.
    pub fn write(&self, report: &mut Report, color: bool) -> Result<()> {
        let mut saved = Ok(());
        if let Some(path) = &self.write_baseline {
            saved = self.save_baseline(report, path);
        } else if let Some((baseline, path)) = self.stored.as_ref().zip(self.baseline.as_ref()) {
            report.apply_baseline(baseline, path);
        }
        let format = match self.format {
            FormatArg::Text => Format::Text,
            FormatArg::Short => Format::Short,
            FormatArg::Json => Format::Json,
            FormatArg::Sarif => Format::Sarif,
        };
        match report.write(BufWriter::new(io::stdout().lock()), format, color) {
            // A closed pipe is no error, but it must not hide a finding.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            written => written?,
        }
        if matches!(self.format, FormatArg::Short | FormatArg::Sarif) {
            let _ = write!(io::stderr(), "{}", report.summary());
        }
        saved
    }

    /// The new baseline then hides every finding, so the run passes.
    fn save_baseline(&self, report: &mut Report, path: &Path) -> Result<()> {
        ensure!(
            !report.has_failures(),
            "{} was not written, since it would lack the findings of the files that have errors",
            path.display()
        );
        let baseline = match &self.stored {
            Some(old) => report.baseline_replacing(old, path),
            None => report.baseline(path),
        };
        crate::output::write(path, baseline.to_string().as_bytes())?;
        let left_out = self
            .stored
            .iter()
            .flat_map(|old| report.files_left_out(old, path));
        for file in left_out {
            let file = file.to_string_lossy().replace(char::is_control, "\u{FFFD}");
            let _ = writeln!(
                io::stderr(),
                "warning: the new baseline drops the entries of {file}, which this run did not check"
            );
        }
        report.apply_baseline(&baseline, path);
        Ok(())
    }
}
