//! `wavelens llc`: a stand-in for LLVM's `llc`, as far as that analyses Machine IR.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use wavelens_core::analyze;
use wavelens_mir::{Module, Rules, Spelling, is_machine_ir};
use wavelens_report::llvm::Dialect;

use crate::llvm_flags::{Args, Flag};
use wavelens_driver::Source;
use wavelens_driver::machine_ir::{amdgpu_only, map_bodies, triple_of};

pub const HELP: &str = "\
Reads AMDGPU's Machine IR. Printer passes write to standard error. Flags:
  -run-pass=PASSES       print-machine-uniformity, machine-uniformity, none
  -passes=PIPELINE       print<machine-uniformity>, require<machine-uniformity>
  -filter-print-funcs=NAMES
                         Print only these functions
  -mtriple, -march, -mcpu, -mattr
  -o FILE                Write the input there, without its comments
  -filetype=null         Write it nowhere
  --precision llvm|full  Default: llvm
  --jobs N, --color

Example:
  wavelens llc -mtriple=amdgcn -run-pass=print-machine-uniformity -filetype=null module.mir
";

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Print,
    Require,
    Nothing,
}

#[derive(Default)]
struct Flags {
    passes: Vec<Pass>,
    has_no_output: bool,
}

impl Flags {
    fn take(&mut self, flag: &mut Flag<'_>) -> Result<()> {
        match flag.name {
            "run-pass" | "passes" | "p" => {
                let list = flag.value()?;
                for name in unwrapped(&list).split(',') {
                    self.passes.push(pass_named(name.trim())?);
                }
            }
            "filetype" => {
                self.has_no_output = match flag.value()?.as_str() {
                    "null" => true,
                    "asm" | "obj" => false,
                    other => bail!("`-filetype` is `asm`, `obj` or `null`, not {other:?}"),
                }
            }
            "x" => ensure!(flag.value()? == "mir", "`wavelens llc` reads only `-x mir`"),
            // These change no verdict.
            "verify-machineinstrs"
            | "disable-verify"
            | "simplify-mir"
            | "global-isel"
            | "O0"
            | "O1"
            | "O2"
            | "O3" => {}
            _ => return Err(flag.refuse()),
        }
        Ok(())
    }
}

/// A pipeline without the pass managers around it.
fn unwrapped(mut pipeline: &str) -> &str {
    while let Some(("module" | "function" | "machine-function", rest)) = pipeline.split_once('(')
        && let Some(inside) = rest.strip_suffix(')')
    {
        pipeline = inside;
    }
    pipeline
}

fn pass_named(name: &str) -> Result<Pass> {
    Ok(match name {
        "print-machine-uniformity" | "print<machine-uniformity>" => Pass::Print,
        "machine-uniformity" | "require<machine-uniformity>" => Pass::Require,
        "none" | "no-op-machine-function" => Pass::Nothing,
        _ => bail!("wavelens does not support the pass `{name}`. `-help` lists those that it does"),
    })
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut flags = Flags::default();
    let help = format!("Usage: wavelens llc [FLAGS] [FILE]\n\n{HELP}");
    let Some(common) = args.parse(&help, |flag| flags.take(flag))? else {
        return Ok(ExitCode::SUCCESS);
    };
    ensure!(
        !flags.passes.is_empty(),
        "wavelens generates no code. Pass `-run-pass=print-machine-uniformity`"
    );
    common.process.start()?;
    let source = Source::open(&common.input)?;
    ensure!(
        is_machine_ir(source.text()),
        "{} is not Machine IR, which starts with `---`. For LLVM IR, use `wavelens opt`",
        source.name()
    );
    let module = Module::parse(source.text()).map_err(|error| source.locate(error))?;
    let target = amdgpu_only(&source, common.target(Some(triple_of(&module))))?;
    let rules = Rules::new(&module, &target, common.precision);
    let mut printed = map_bodies(&source, &module, |body| {
        let position = body.module_position();
        let (name, mut printed) = (body.name().to_vec(), Vec::new());
        if !common.print_filter.admits(&name) {
            return (position, name, printed);
        }
        let function = rules.apply(body, Spelling::Debug);
        for &pass in flags.passes.iter().filter(|&&pass| pass != Pass::Nothing) {
            let verdicts = analyze(&function, common.precision);
            if pass == Pass::Print {
                Dialect::MachineIr.write_uniformity(&function, &verdicts, &mut printed);
            }
        }
        (position, name, printed)
    })?;
    printed.sort_by_key(|&(position, ..)| position);
    (common.print_filter).warn_of_unknown(|name| printed.iter().any(|it| it.1 == name));
    let mut stderr = io::BufWriter::with_capacity(1 << 16, io::stderr().lock());
    printed
        .iter()
        .try_for_each(|(.., text)| stderr.write_all(text))?;
    stderr.flush()?;
    if !flags.has_no_output {
        let mut text = Vec::with_capacity(source.text().len());
        module.write(&mut text);
        crate::output::write_ir(&common.output, &text)?;
    }
    Ok(ExitCode::SUCCESS)
}
