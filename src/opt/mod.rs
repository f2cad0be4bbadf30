//! `wavelens opt`: a stand-in for LLVM's `opt`.

mod pipeline;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use pipeline::Pass;
use wavelens_core::{Cycles, Dominators, PostDominators, Precision, analyze};
use wavelens_llvm::{Module, Rules, Subject};
use wavelens_report::llvm::{write_cycles, write_uniformity};

use crate::llvm_flags::{Args, Flag};
use crate::llvm_input::map_definitions;
use crate::source::Source;

const HELP: &str = "\
Usage: wavelens opt [FLAGS] [FILE]

Stands in for LLVM's opt. Printer passes write to standard error.

  -passes=PIPELINE, -p   print<uniformity>, print<cycles>, verify<cycles>, verify,
                         and require<> or invalidate<> of uniformity, cycles,
                         domtree or postdomtree
  -mtriple, -march, -mcpu, -mattr
  -disable-output        Write no module
  -S, -o FILE            Write the module as text
  -disable-verify        Do not check that definitions dominate their uses
  --precision llvm|full  Default: llvm
  --jobs N, --color
";

#[derive(Default)]
struct Flags {
    passes: Vec<Pass>,
    writes_text: bool,
    has_no_output: bool,
    skips_verifier: bool,
}

impl Flags {
    fn take(&mut self, flag: &mut Flag<'_>) -> Result<()> {
        match flag.name {
            "passes" | "p" => self.passes = pipeline::parse(&flag.value()?)?,
            "S" => self.writes_text = flag.is_on()?,
            "disable-output" => self.has_no_output = flag.is_on()?,
            "disable-verify" => self.skips_verifier = flag.is_on()?,
            // These change neither a verdict nor the text.
            "f" | "verify-each" | "opaque-pointers" => {}
            _ => return Err(flag.refuse()),
        }
        Ok(())
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut flags = Flags::default();
    let Some(common) = args.parse(HELP, |flag| flags.take(flag))? else {
        return Ok(ExitCode::SUCCESS);
    };
    let has_output = !flags.has_no_output && common.output.as_os_str() != "/dev/null";
    if has_output && !flags.writes_text {
        bail!("wavelens cannot write bitcode. Pass `-S` for text, or `-disable-output`");
    }
    common.process.start()?;
    let source = Source::open(&common.input)?;
    let module = Module::parse(source.text()).map_err(|error| source.locate(error))?;
    let rules = Rules::new(
        &module,
        common.target(module.triple()).as_ref(),
        common.precision.into(),
    );
    let printed = map_definitions(&module, |function| {
        let body = if flags.skips_verifier {
            function.unverified_body()
        } else {
            function.body()
        }?;
        Ok(run_passes(
            &flags.passes,
            &rules.apply(body),
            common.precision,
        ))
    });
    let printed = printed.map_err(|error| source.locate(error))?;
    let mut stderr = io::BufWriter::with_capacity(1 << 16, io::stderr().lock());
    printed.iter().try_for_each(|text| stderr.write_all(text))?;
    stderr.flush()?;
    if has_output {
        let mut text = Vec::with_capacity(source.text().len());
        module.write(&mut text);
        crate::output::write(&common.output, &text)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns what the passes print.
fn run_passes(passes: &[Pass], function: &Subject<'_>, precision: Precision) -> Vec<u8> {
    let mut printed = Vec::new();
    for pass in passes {
        match pass {
            Pass::PrintUniformity => {
                write_uniformity(function, &analyze(function, precision), &mut printed)
            }
            Pass::PrintCycles => write_cycles(function, &Cycles::new(function), &mut printed),
            Pass::RequireUniformity => drop(analyze(function, precision)),
            Pass::RequireCycles => drop(Cycles::new(function)),
            Pass::RequireDominators => drop(Dominators::new(function)),
            Pass::RequirePostDominators => drop(PostDominators::new(function)),
            Pass::Nothing => {}
        }
    }
    printed
}
