//! Command lines in the style of LLVM's tools: one dash or two, and a value after `=` or a space.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use clap::{ColorChoice, ValueEnum};
use wavelens_core::Precision;
use wavelens_llvm::Target;
use wavelens_llvm::edit::Retargeting;

use crate::common::{PrecisionArg, Process};

// The words after the subcommand, untouched.
#[derive(clap::Args)]
pub struct Args {
    #[arg(
        allow_hyphen_values = true,
        trailing_var_arg = true,
        value_name = "FLAG"
    )]
    words: Vec<OsString>,
}

/// One flag, and the words that its value may come from.
pub struct Flag<'a> {
    pub name: &'a str,
    attached: Option<&'a str>,
    following: &'a mut dyn Iterator<Item = OsString>,
}

impl Flag<'_> {
    pub fn path(&mut self) -> Result<PathBuf> {
        let value = self
            .attached
            .map(OsString::from)
            .or_else(|| self.following.next());
        value
            .map(PathBuf::from)
            .with_context(|| format!("`-{}` needs a value", self.name))
    }

    pub fn value(&mut self) -> Result<String> {
        self.path()?
            .into_os_string()
            .into_string()
            .map_err(|_| anyhow!("the value of `-{}` is not UTF-8", self.name))
    }

    /// The setting of a flag that needs no value.
    pub fn is_on(&self) -> Result<bool> {
        match self.attached {
            None | Some("1" | "true" | "True" | "TRUE") => Ok(true),
            Some("0" | "false" | "False" | "FALSE") => Ok(false),
            Some(other) => bail!("`-{}` is true or false, not {other:?}", self.name),
        }
    }

    /// The error for a flag that the tool lacks.
    pub fn refuse(&self) -> anyhow::Error {
        anyhow!(
            "wavelens does not support the flag `-{}`. `-help` lists those that it does",
            self.name
        )
    }
}

/// The functions that `-filter-print-funcs` names. Without any, all are printed.
#[derive(Clone, Default)]
pub struct PrintFilter(Vec<String>);

impl PrintFilter {
    pub fn admits(&self, function: &[u8]) -> bool {
        self.0.is_empty() || self.0.iter().any(|it| it.as_bytes() == function)
    }

    /// Warns of each name that `is_defined` denies, since it is probably misspelt.
    pub fn warn_of_unknown(&self, is_defined: impl Fn(&[u8]) -> bool) {
        for name in self.0.iter().filter(|it| !is_defined(it.as_bytes())) {
            crate::failure::warn(format_args!(
                "`-filter-print-funcs` names {name:?}, which the file does not define"
            ));
        }
    }
}

/// What all the stand-ins take.
pub struct CommonFlags {
    pub input: PathBuf,
    pub output: PathBuf,
    pub precision: Precision,
    pub process: Process,
    pub triple: Option<String>,
    pub print_filter: PrintFilter,
    arch: Option<String>,
    cpu: Option<String>,
    features: Vec<String>,
}

impl Args {
    /// Reads the common flags, and hands the others to `own`. Returns `None` after answering
    /// `-help` with `help`, or `-version`.
    pub fn parse(
        self,
        help: &str,
        mut own: impl FnMut(&mut Flag<'_>) -> Result<()>,
    ) -> Result<Option<CommonFlags>> {
        let mut common = CommonFlags {
            input: "-".into(),
            output: "-".into(),
            precision: Precision::Llvm,
            process: Process {
                jobs: None,
                color: ColorChoice::Auto,
            },
            triple: None,
            print_filter: PrintFilter::default(),
            arch: None,
            cpu: None,
            features: Vec::new(),
        };
        let mut inputs = Vec::new();
        let mut words = self.words.into_iter();
        while let Some(word) = words.next() {
            let Some(text) = word
                .to_str()
                .and_then(|text| text.strip_prefix('-'))
                .filter(|text| !text.is_empty())
            else {
                inputs.push(word);
                continue;
            };
            let text = text.strip_prefix('-').unwrap_or(text);
            let (name, attached) = text
                .split_once('=')
                .map_or((text, None), |(name, value)| (name, Some(value)));
            let mut flag = Flag {
                name,
                attached,
                following: &mut words,
            };
            match name {
                "" => inputs.extend(words.by_ref()),
                "help" | "h" => return answer(help),
                "version" => {
                    return answer(concat!(
                        "wavelens ",
                        env!("CARGO_PKG_VERSION"),
                        ", standing in for LLVM 22\n"
                    ));
                }
                _ if common.take(&mut flag)? => {}
                _ => own(&mut flag)?,
            }
        }
        if inputs.len() > 1 {
            bail!(
                "there can be only one input file, but {:?} is a second",
                inputs[1]
            );
        }
        common.input = inputs.pop().map_or(common.input, PathBuf::from);
        Ok(Some(common))
    }
}

fn answer(text: &str) -> Result<Option<CommonFlags>> {
    crate::output::write("-".as_ref(), text.as_bytes()).map(|()| None)
}

impl CommonFlags {
    /// Returns whether `flag` is one of these.
    fn take(&mut self, flag: &mut Flag<'_>) -> Result<bool> {
        match flag.name {
            "o" => self.output = flag.path()?,
            "mtriple" => self.triple = Some(flag.value()?),
            "march" => self.arch = Some(flag.value()?),
            "mcpu" => self.cpu = Some(flag.value()?),
            "mattr" => self.features.push(flag.value()?),
            "filter-print-funcs" => {
                let names = flag.value()?;
                let names = names.split(',').filter(|it| !it.is_empty());
                self.print_filter.0.extend(names.map(str::to_owned));
            }
            "precision" => {
                let precision = PrecisionArg::from_str(&flag.value()?, false);
                self.precision = precision
                    .map_err(|_| anyhow!("`--precision` is `llvm` or `full`"))?
                    .into();
            }
            "jobs" => {
                self.process.jobs = Some(
                    flag.value()?
                        .parse()
                        .context("`--jobs` is a number above 0")?,
                )
            }
            "color" => {
                let choice = flag
                    .attached
                    .and_then(|when| ColorChoice::from_str(when, false).ok());
                let by_truth = || {
                    flag.is_on().map(|is_on| {
                        if is_on {
                            ColorChoice::Always
                        } else {
                            ColorChoice::Never
                        }
                    })
                };
                self.process.color = choice.map_or_else(by_truth, Ok)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// What `opt` writes into its output. `-march` leaves no trace there.
    pub fn retargeting(&self) -> Retargeting {
        let given = |value: Option<String>| value.filter(|value| !value.is_empty());
        let mut target = Retargeting::default();
        target.triple = given(self.triple.clone());
        target.cpu = given(self.cpu.clone());
        target.features = given(Some(self.features.join(",")));
        target
    }

    /// The GPU target of a file that states `stated_triple`, if it has one.
    pub fn target(&self, stated_triple: Option<String>) -> Option<Target> {
        let triple = self.triple.clone().or(stated_triple);
        // `-march` replaces the architecture, but LLVM ignores it for a module that has none.
        let mut target = Target::from_triple(
            self.arch
                .as_deref()
                .filter(|_| triple.is_some())
                .or(triple.as_deref())?,
        )?;
        if let Some(cpu) = &self.cpu {
            target = target.with_cpu(cpu);
        }
        Some(if self.features.is_empty() {
            target
        } else {
            target.with_features(&self.features.join(","))
        })
    }
}
