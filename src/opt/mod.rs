//! `wavelens opt`: a stand-in for LLVM's `opt`.

mod pipeline;
mod stages;

use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use pipeline::TRANSFORMS;
use stages::{Runner, UNREADABLE};
use wavelens_llvm::Module;
use wavelens_llvm::edit::Retargeting;
use wavelens_passes::llvm::{ConditionalDiscard, scalarize};
use wavelens_passes::{Pass, Settings};

use crate::llvm_flags::{Args, Flag};
use wavelens_driver::llvm_ir::parse_whole;
use wavelens_driver::{Source, StatedShape};

pub const HELP: &str = "\
Printer passes write to standard error. Flags:
  -passes=PIPELINE, -p   The passes to run
  -mtriple, -march, -mcpu, -mattr
  -disable-output        Write no module
  -S, -o FILE            Write the module as text
  -disable-verify        Do not check that definitions dominate their uses
  -verify-each           After each pass, check the IR and what the pass claims
  -filter-print-funcs=NAMES
                         Print only these functions
  -debug-pass-manager    Print what runs, is reused and is dropped
  -amdgpu-conditional-discard-transformations
                         Let amdgpu-conditional-discard change every pixel shader
  -amdgpu-transform-discard-to-demote
                         Let it demote threads instead of killing them
  --group-shape [KERNEL:]X[,Y[,Z]]
                         For wavelens-scalarize, a shape that kernels are launched with
  --precision llvm|full  Default: llvm. wavelens-scalarize always works at full
  --jobs N, --color

Passes that can also be given as flags, such as -verify:
  amdgpu-conditional-discard, amdgpu-rewrite-undef-for-phi,
  amdgpu-uniform-intrinsic-combine, amdgpu-unify-divergent-exit-nodes,
  wavelens-scalarize, verify

Other passes:
  print<uniformity>, print<cycles>, verify<cycles>, invalidate<all>, and
  require<> or invalidate<> of uniformity, cycles, domtree or postdomtree

Examples:
  wavelens opt -passes='print<uniformity>' -disable-output module.ll
  wavelens opt -passes=amdgpu-unify-divergent-exit-nodes -S module.ll -o unified.ll
  wavelens opt -passes=wavelens-scalarize --group-shape 256 -S module.ll -o scalar.ll
";

#[derive(Default)]
struct Flags {
    passes: Option<Vec<String>>,
    passes_as_flags: Vec<String>,
    settings: Settings,
    skips_verifier: bool,
    discard: ConditionalDiscard,
    shapes: Vec<StatedShape>,
    writes_text: bool,
    has_no_output: bool,
}

impl Flags {
    fn take(&mut self, flag: &mut Flag<'_>) -> Result<()> {
        match flag.name {
            "passes" | "p" => self.passes = Some(pipeline::parse(&flag.value()?)?),
            "S" => self.writes_text = flag.is_on()?,
            "disable-output" => self.has_no_output = flag.is_on()?,
            "disable-verify" => self.skips_verifier = flag.is_on()?,
            "verify-each" => self.settings.verifies_each = flag.is_on()?,
            "debug-pass-manager" => self.settings.logs = flag.is_on()?,
            "group-shape" => {
                let shape = StatedShape::parse(&flag.value()?);
                (self.shapes).push(shape.map_err(|it| anyhow!("`--group-shape`: {it}"))?);
            }
            ConditionalDiscard::ENABLE => self.discard.is_enabled = flag.is_on()?,
            ConditionalDiscard::DEMOTE => self.discard.demotes = flag.is_on()?,
            name if name == "verify" || TRANSFORMS.contains(&name) => {
                (self.passes_as_flags).extend(flag.is_on()?.then(|| name.to_owned()));
            }
            // In `opt` too, these change neither a verdict nor the text.
            "f" | "opaque-pointers" | "simplifycfg-require-and-preserve-domtree" => {}
            "stop-after" | "stop-before" => drop(flag.value()?),
            _ => return Err(flag.refuse()),
        }
        Ok(())
    }

    fn pass_names(&self) -> Result<&[String]> {
        match (&self.passes, self.passes_as_flags.first()) {
            (Some(_), Some(name)) => {
                bail!("`-{name}` cannot go with `-passes`. Name the pass there")
            }
            (passes, _) => Ok(passes.as_ref().unwrap_or(&self.passes_as_flags)),
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut flags = Flags::default();
    let help = format!("Usage: wavelens opt [FLAGS] [FILE]\n\n{HELP}");
    let Some(common) = args.parse(&help, |flag| flags.take(flag))? else {
        return Ok(ExitCode::SUCCESS);
    };
    flags.settings.options = common.precision.into();
    let names = flags.pass_names()?;
    let stages = stages::named(names, flags.settings, flags.discard, &common.print_filter)?;
    let has_pass = |wanted: &str| names.iter().any(|name| name == wanted);
    if !flags.shapes.is_empty() && !has_pass(scalarize::NAME) {
        bail!(
            "here `--group-shape` serves only the pass `{}`",
            scalarize::NAME
        );
    }
    let has_output = !flags.has_no_output && common.output.as_os_str() != "/dev/null";
    if has_output && !flags.writes_text {
        bail!("wavelens cannot write bitcode. Pass `-S` for text, or `-disable-output`");
    }
    common.process.start()?;
    let source = Source::open(&common.input)?;
    let module = parse_whole(&source, "opt")?;
    let target = common.target(module.triple());
    let transform = names
        .iter()
        .find(|name| TRANSFORMS.contains(&name.as_str()));
    if let Some(name) = transform.filter(|_| target.is_none()) {
        bail!("the pass `{name}` needs a GPU target. Name one with `-mtriple=amdgcn--`");
    }
    if has_pass(flags.discard.name()) && flags.discard.lacks_flag_for(&module) {
        crate::failure::warn(format_args!(
            "`{}` does nothing without the flag `-{}`, or the function attribute of that name",
            flags.discard.name(),
            ConditionalDiscard::ENABLE
        ));
    }
    (common.print_filter)
        .warn_of_unknown(|name| module.function(name).is_some_and(|it| it.is_definition()));
    let runner = Runner {
        source: &source,
        target,
        shapes: &flags.shapes,
        skips_verifier: flags.skips_verifier,
        logs: flags.settings.logs,
    };
    let revised = runner.run(&stages, &module)?;
    if has_output {
        let text = module_text(&module, revised, &common.retargeting())?;
        crate::output::write_ir(&common.output, &text)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The text to write: the revised one if there is one, with the flags' target and no comments.
fn module_text(
    module: &Module<'_>,
    mut text: Option<Vec<u8>>,
    target: &Retargeting,
) -> Result<Vec<u8>> {
    if *target != Retargeting::default() {
        text = Some(match &text {
            Some(text) => (Module::parse(text).context(UNREADABLE)?).retargeted(target),
            None => module.retargeted(target),
        });
    }
    Ok(wavelens_llvm::without_comments(
        text.as_deref().unwrap_or(module.text()),
    ))
}
