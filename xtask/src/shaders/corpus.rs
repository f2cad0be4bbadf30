//! Builds the shader corpus.
//!
//! glslang spends a tenth of a second on its built-in symbols in each process, and piglit has tens
//! of thousands of shaders. So glslang is run as `glslc`, which takes many files at once.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::sources::{self, Shader};
use super::{FORMS, GLSLC, SHADERS, SPIRV_OPT, SPIRV_VAL};
use crate::tools::{self, Tool};
use crate::{corpus, files};

const BATCH: usize = 250;
const GLSLC_FLAGS: [&str; 5] = [
    "-c",
    "-w",
    "--target-env=opengl",
    "-fauto-bind-uniforms",
    "-fauto-map-locations",
];
const PRLIMIT: Tool = Tool::new("prlimit", "util-linux");
/// A few of piglit's shaders are written to explode when inlined. They stay unoptimised.
const OPTIMISER_LIMITS: [&str; 2] = ["--cpu=10", "--core=0"];
/// The recipe, and then the name of every shader that it has been tried on.
const TRIED: &str = "tried.txt";

/// Builds what is missing of one in `sample_rate` shaders, and makes those the corpus.
pub fn build(sample_rate: u64) -> Result<()> {
    let folder = corpus::root()?.join(SHADERS);
    let originals = sources::all()?;
    let distinct = originals.len();
    let shaders: Vec<Shader> = originals
        .into_par_iter()
        .filter(|original| original.is_in_sample(sample_rate))
        .map(|original| original.prepare())
        .collect();

    let tried = tried_so_far(&folder)?;
    let mut missing: Vec<&Shader> = shaders
        .iter()
        .filter(|shader| !tried.contains(&shader.name))
        .collect();
    // Built-in symbols are made once for each version in a process.
    missing.sort_by_key(|shader| shader.text.lines().next());
    let log = File::options().append(true).open(folder.join(TRIED))?;
    missing
        .par_chunks(BATCH)
        .with_max_len(1)
        .try_for_each(|batch| {
            build_batch(&folder, batch)?;
            let names: String = batch
                .iter()
                .flat_map(|shader| [&shader.name, "\n"])
                .collect();
            (&log)
                .write_all(names.as_bytes())
                .context("cannot record what was built")
        })?;

    println!(
        "{}: {} of {distinct} distinct sources, {} of them new",
        folder.display(),
        shaders.len(),
        missing.len()
    );
    for form in FORMS {
        let (mut valid, mut seen, mut list) = (0, HashSet::new(), String::new());
        for shader in &shaders {
            let name = format!("{form}/{}.spv", shader.name);
            if let Ok(module) = fs::read(folder.join(&name)) {
                valid += 1;
                if seen.insert(module) {
                    list.extend([&name, "\n"]);
                }
            }
        }
        println!("  {form}: {valid} valid modules, {} distinct", seen.len());
        files::write_atomically(&folder.join(format!("{form}.txt")), list)?;
    }
    Ok(())
}

/// The modules of one form that the last build chose.
pub fn modules(form: &str) -> Result<Vec<PathBuf>> {
    let folder = corpus::built(SHADERS)?;
    let list = corpus::built(Path::new(SHADERS).join(format!("{form}.txt")))?;
    Ok(files::read_text(&list)?
        .lines()
        .map(|name| folder.join(name))
        .collect())
}

/// libclc's modules for OpenCL. The package is only unpacked, since it conflicts with libclc-22.
pub fn libclc() -> Result<Vec<PathBuf>> {
    let folder = corpus::unpacked(&corpus::root()?, "libclc-15", "usr/lib/clc")?;
    let module = |name| folder.join(format!("{name}-mesa3d-.spv"));
    Ok(["spirv", "spirv64"].map(module).into())
}

/// Starts afresh if other tools or flags made what is there.
fn tried_so_far(folder: &Path) -> Result<HashSet<String>> {
    let mut recipe = GLSLC_FLAGS.join(" ");
    for tool in [GLSLC, SPIRV_OPT] {
        let version = tools::run(tool.command()?.arg("--version"))?.stdout;
        recipe += &String::from_utf8_lossy(&version).replace('\n', " ");
    }
    recipe.push('\n');
    let log = fs::read_to_string(folder.join(TRIED)).unwrap_or_default();
    if let Some(names) = log.strip_prefix(&recipe) {
        return Ok(names.lines().map(str::to_owned).collect());
    }
    for part in FORMS.into_iter().chain(["glsl"]) {
        let part = folder.join(part);
        if part.exists() {
            fs::remove_dir_all(&part)?;
        }
        fs::create_dir_all(part)?;
    }
    files::write_atomically(&folder.join(TRIED), recipe)?;
    Ok(HashSet::new())
}

/// Keeps the modules that `spirv-val` accepts, and their sources.
fn build_batch(folder: &Path, batch: &[&Shader]) -> Result<()> {
    let scratch = tempfile::tempdir_in(folder)?;
    let scratch = scratch.path();
    for shader in batch {
        fs::write(scratch.join(&shader.name), &shader.text)?;
    }
    compile(scratch, batch)?;
    let (validator, optimiser, limiter) = (SPIRV_VAL.path()?, SPIRV_OPT.path()?, PRLIMIT.path()?);
    let succeeds =
        |command: &mut Command| tools::output(command).map(|output| output.status.success());
    let is_valid = |module: &Path| succeeds(Command::new(&validator).arg(module));
    for shader in batch {
        let name = format!("{}.spv", shader.name);
        let (plain, optimised) = (scratch.join(&name), scratch.join("optimised.spv"));
        if !plain.exists() {
            continue;
        }
        // spirv-opt starts by validating, which saves a process.
        let is_optimised = succeeds(
            Command::new(&limiter)
                .args(OPTIMISER_LIMITS)
                .arg(&optimiser)
                .arg("-O")
                .arg(&plain)
                .arg("-o")
                .arg(&optimised),
        )?;
        if is_optimised && is_valid(&optimised)? {
            fs::rename(&optimised, folder.join(FORMS[1]).join(&name))?;
        }
        if is_optimised || is_valid(&plain)? {
            fs::rename(&plain, folder.join(FORMS[0]).join(&name))?;
            fs::rename(
                scratch.join(&shader.name),
                folder.join("glsl").join(&shader.name),
            )?;
        }
    }
    Ok(())
}

/// glslc goes on after a shader with errors. A batch that makes it crash is tried in halves.
fn compile(scratch: &Path, batch: &[&Shader]) -> Result<()> {
    let mut pending = vec![batch];
    while let Some(batch) = pending.pop() {
        let mut glslc = GLSLC.command()?;
        glslc.current_dir(scratch).args(GLSLC_FLAGS);
        glslc.args(batch.iter().map(|shader| Path::new(".").join(&shader.name)));
        if tools::output(&mut glslc)?.status.code().is_none() && batch.len() > 1 {
            // Files are compiled in order, so the culprit comes after the last module written.
            let is_written =
                |shader: &&Shader| scratch.join(format!("{}.spv", shader.name)).exists();
            let rest = &batch[batch
                .iter()
                .rposition(is_written)
                .map_or(0, |last| last + 1)..];
            let (first, second) = rest.split_at(rest.len() / 2);
            pending.extend([first, second].into_iter().filter(|half| !half.is_empty()));
        }
    }
    Ok(())
}
