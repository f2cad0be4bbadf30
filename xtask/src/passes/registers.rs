//! How many vector registers `llc-22` gives each function, before and after `wavelens-scalarize`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use wavelens_oracle::transforms::kernels;

use super::{SCALARIZE, temporary, transform};
use crate::product::Wavelens;
use crate::{corpus, files, tools};

/// What the kernels of `sparse-rows.cl` may still need, in per cent.
pub const SPARSE_ROWS_LIMIT: u32 = 65;
pub const SPARSE_ROWS_KERNELS: [&str; 2] = ["by_global_id", "by_two_axes"];

const GENERATED_KERNELS: u64 = 300;

/// darktable requires no shapes. With rows of whole waves, the pass finds much more to do there.
const RUNS: [(&str, &[&str]); 3] = [
    ("darktable-O2", &[SCALARIZE]),
    ("darktable-O2", &[SCALARIZE, "--group-shape=64,4"]),
    (corpus::HASHCAT, &[SCALARIZE]),
];

/// For each function, the registers before and after. Empty if the pass changed nothing.
type Counts = BTreeMap<String, [u32; 2]>;

pub fn run(seed: u64, wavelens: &Wavelens) -> Result<Vec<String>> {
    let mut failures = sparse_rows(wavelens)?;
    compile_generated(seed, wavelens)?;
    println!(
        "\n| Corpus | Flags | Modules | Changed | Functions with fewer registers | With more |"
    );
    println!("|---|---|---:|---:|---:|---:|");
    for (name, flags) in RUNS {
        let modules = files::find(&corpus::built(name)?, "ll")?;
        let counts = modules.par_iter().map(|it| measure(wavelens, it, flags));
        let counts = counts.collect::<Result<Vec<_>>>()?;
        let changed = counts.iter().filter(|it| !it.is_empty()).count();
        let all = || counts.iter().flatten();
        let fewer = all().filter(|(_, [old, new])| new < old).count();
        let more: Vec<_> = all().filter(|(_, [old, new])| new > old).collect();
        let flags = flags[1..].join(" ");
        println!(
            "| {name} | {flags} | {} | {changed} | {fewer} | {} |",
            modules.len(),
            more.len()
        );
        failures.extend(more.iter().map(|(function, [old, new])| {
            format!("{name} {flags}: {function} needs {new} vector registers instead of {old}")
        }));
    }
    Ok(failures)
}

fn sparse_rows(wavelens: &Wavelens) -> Result<Vec<String>> {
    let mut clang = tools::CLANG.command()?;
    clang
        .args(["-x", "cl", "-cl-std=CL1.2", "-target", "amdgcn-amd-amdhsa"])
        .args([
            "-mcpu=gfx900",
            "-nogpulib",
            "-O2",
            "-S",
            "-emit-llvm",
            "-o",
            "-",
        ])
        .arg(files::workspace_root().join("tests/passes/sparse-rows.cl"));
    let module = temporary(&tools::run(&mut clang)?.stdout)?;
    let counts = measure(wavelens, module.path(), &[SCALARIZE])?;
    let mut failures = Vec::new();
    for kernel in SPARSE_ROWS_KERNELS {
        let [old, new] = *(counts.get(kernel)).context("the pass did not change sparse-rows.cl")?;
        let line = format!("sparse-rows.cl: {kernel} goes from {old} vector registers to {new}");
        println!("{line}.");
        failures.extend((new * 100 > old * SPARSE_ROWS_LIMIT).then_some(line));
    }
    Ok(failures)
}

/// The back end fails on some valid modules, such as one with a divergent `inreg` argument.
fn compile_generated(seed: u64, wavelens: &Wavelens) -> Result<()> {
    // All are to be for gfx900, which has no `permlane64` and no ballot of 32 bits.
    let text = kernels(seed, 0..GENERATED_KERNELS)
        .replace("gfx1030", "gfx900")
        .replace("permlane64", "readfirstlane")
        .replace("llvm.amdgcn.ballot.i32", "ballot");
    let file = temporary((text + "declare i32 @ballot(i1)\n").as_bytes())?;
    registers(temporary(&transform(wavelens, file.path(), &[SCALARIZE])?)?.path())?;
    println!("llc-22 compiles {GENERATED_KERNELS} generated kernels after {SCALARIZE}.");
    Ok(())
}

fn measure(wavelens: &Wavelens, module: &Path, flags: &[&str]) -> Result<Counts> {
    let after = transform(wavelens, module, flags)?;
    if after == wavelens_llvm::without_comments(&std::fs::read(module)?) {
        return Ok(Counts::new());
    }
    let (old, new) = (registers(module)?, registers(temporary(&after)?.path())?);
    ensure!(
        !old.is_empty() && old.keys().eq(new.keys()),
        "{}: llc-22 lists other functions after the pass, or none",
        module.display()
    );
    let pairs = old.into_iter().zip(new.into_values());
    Ok(pairs.map(|((name, old), new)| (name, [old, new])).collect())
}

fn registers(module: &Path) -> Result<BTreeMap<String, u32>> {
    let flags = ["-mcpu=gfx900", "-o", "-"];
    let assembly = tools::run(tools::LLC.command()?.args(flags).arg(module))?.stdout;
    Ok(of_assembly(&assembly))
}

/// What each function needs for its own code. A kernel gets the most of those that it calls, so it
/// needs more only if one of these does.
pub fn of_assembly(assembly: &[u8]) -> BTreeMap<String, u32> {
    let count = |line: &str| {
        let (name, count) = line
            .trim()
            .strip_prefix(".set ")?
            .split_once(".num_vgpr, ")?;
        let own = count.trim_start_matches("max(").split(',').next()?;
        Some((name.to_owned(), own.parse().ok()?))
    };
    let assembly = String::from_utf8_lossy(assembly);
    assembly.lines().filter_map(count).collect()
}
