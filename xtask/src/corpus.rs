//! `cargo xtask corpus`: real GPU modules, built from Debian's packages.
//!
//! Each corpus is one folder. A file is rebuilt when its command or one of its inputs changes.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use crate::files;
use crate::tools::{self, Tool};

pub const LIBCLC: &str = "libclc";
pub const ROCM: &str = "rocm";
/// One of hashcat's kernels, with the library that it includes: few functions, and large ones.
pub const HASHCAT: &str = "hashcat";
/// What hashcat's host defines, besides the folder of the includes.
const HASHCAT_MACROS: &str = "KERNEL_STATIC XM2S(x)=#x M2S(x)=XM2S(x) LOCAL_MEM_TYPE=1 VENDOR_ID=64 VECT_SIZE=1 \
    DEVICE_TYPE=4 DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 ATTACK_KERN=0 \
    ATTACK_MODE=0 FIXED_LOCAL_SIZE=8";
/// Text that LLVM 14 to 19 wrote.
pub const OLDER: &str = "older";
/// The corpora of darktable's kernels, and how each is compiled.
const DARKTABLE: [(&str, &[&str]); 3] = [
    ("darktable-O2", &["-O2"]),
    ("darktable-O2-g", &["-O2", "-g"]),
    ("darktable-O0", &["-O0", "-Xclang", "-disable-O0-optnone"]),
];

const OLDER_DISASSEMBLERS: [(u32, Tool); 3] = [
    (15, Tool::new("llvm-dis-15", "llvm-15")),
    (16, Tool::new("llvm-dis-16", "llvm-16")),
    (19, Tool::new("llvm-dis-19", "llvm-19")),
];
/// The last release whose pointers are typed by default.
const CLANG_14: Tool = Tool::new("clang-14", "clang-14");
const KERNELS_FOR_CLANG_14: [&str; 4] = ["basic", "bilateral", "demosaic_vng", "nlmeans"];

/// The folder that holds all corpora.
pub fn root() -> Result<PathBuf> {
    let root = env::var_os("WAVELENS_CORPUS")
        .map_or_else(|| files::workspace_root().join("corpus"), PathBuf::from);
    Ok(std::path::absolute(root)?)
}

/// The names of the corpora that hold LLVM IR.
pub fn llvm_corpora() -> Vec<&'static str> {
    let mut names = vec![LIBCLC, ROCM, HASHCAT];
    names.extend(DARKTABLE.map(|(name, _)| name));
    names.push(OLDER);
    names
}

/// A file or folder of the corpora, which must have been built.
pub fn built(relative: impl AsRef<Path>) -> Result<PathBuf> {
    let path = root()?.join(relative);
    ensure!(
        path.exists(),
        "{} is missing: run `cargo xtask corpus`",
        path.display()
    );
    Ok(path)
}

#[derive(clap::Args)]
pub struct Options {
    /// Of piglit's shaders that neither sample, differentiate nor wait at a barrier, take one in N.
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    shader_sample: u64,
    /// Build no corpus but the shaders.
    #[arg(long)]
    shaders_only: bool,
}

pub fn run(options: &Options) -> Result<()> {
    if !options.shaders_only {
        build_kernels()?;
    }
    crate::shaders::corpus::build(options.shader_sample)
}

fn build_kernels() -> Result<()> {
    let root = root()?;
    let kernels = darktable_kernels(&root)?;
    let mut recipes = current_recipes(&root, &kernels)?;
    recipes.extend(older_recipes(&root.join(OLDER), &kernels)?);

    let mut built: Vec<bool> = recipes
        .into_iter()
        .par_bridge()
        .map(Recipe::build)
        .collect::<Result<_>>()?;
    built.extend(crate::mir::build_corpora()?);
    let total = built.len();
    let built = built.iter().filter(|&&built| built).count();
    println!(
        "{}: built {built} files, {} were up to date",
        root.display(),
        total - built
    );
    Ok(())
}

fn current_recipes(root: &Path, kernels: &[PathBuf]) -> Result<Vec<Recipe>> {
    let mut recipes = Vec::new();
    for name in ["amdgcn-amd-amdhsa", "nvptx64--nvidiacl"] {
        let output = root.join(LIBCLC).join(format!("{name}.ll"));
        recipes.push(Recipe::disassemble(tools::LLVM_DIS, libclc(name)?, output)?);
    }
    for name in ["opencl", "ockl", "ocml"] {
        let output = root.join(ROCM).join(format!("{name}.ll"));
        recipes.push(Recipe::disassemble(tools::LLVM_DIS, rocm(name)?, output)?);
    }
    let builtins = libclc("amdgcn-amd-amdhsa")?;
    for (corpus, flags) in DARKTABLE {
        for kernel in kernels {
            let output = root.join(corpus).join(format!("{}.ll", stem(kernel)));
            recipes.push(Recipe::compile(tools::CLANG, kernel, flags, output)?.linking(&builtins));
        }
    }
    let kernel =
        unpacked(root, "hashcat-data", "usr/share/hashcat/OpenCL")?.join("m00000_a0-pure.cl");
    let output = root.join(HASHCAT).join(format!("{}.ll", stem(&kernel)));
    let mut recipe = Recipe::compile(tools::CLANG, &kernel, &["-O2", "-DINCLUDE_PATH=."], output)?;
    (recipe.command).args(
        HASHCAT_MACROS
            .split_whitespace()
            .map(|it| format!("-D{it}")),
    );
    recipes.push(recipe.linking(&builtins));
    Ok(recipes)
}

/// Older tools are optional: those that are missing are named and left out.
fn older_recipes(folder: &Path, kernels: &[PathBuf]) -> Result<Vec<Recipe>> {
    let installed = |tool: Tool| {
        tool.path()
            .inspect_err(|error| println!("left out of the corpus \"{OLDER}\": {error}"))
            .is_ok()
    };
    let mut recipes = Vec::new();
    for (version, tool) in OLDER_DISASSEMBLERS {
        if installed(tool) {
            for name in ["ockl", "ocml"] {
                let output = folder.join(format!("{name}-llvm{version}.ll"));
                recipes.push(Recipe::disassemble(tool, rocm(name)?, output)?);
            }
        }
    }
    if installed(CLANG_14) {
        for kernel in kernels {
            let name = stem(kernel);
            if KERNELS_FOR_CLANG_14.contains(&name.as_str()) {
                for (variant, flags) in [("", &["-O2"][..]), ("-g", &["-O2", "-g"])] {
                    let output = folder.join(format!("{name}{variant}-llvm14.ll"));
                    recipes.push(Recipe::compile(CLANG_14, kernel, flags, output)?);
                }
            }
        }
    }
    Ok(recipes)
}

/// A command whose standard output is one file of a corpus.
struct Recipe {
    command: Command,
    inputs: Vec<PathBuf>,
    output: PathBuf,
}

impl Recipe {
    fn disassemble(tool: Tool, bitcode: PathBuf, output: PathBuf) -> Result<Self> {
        let mut command = tool.command()?;
        command.arg(&bitcode).args(["-o", "-"]);
        Ok(Self {
            command,
            inputs: vec![tool.path()?, bitcode],
            output,
        })
    }

    fn compile(clang: Tool, kernel: &Path, flags: &[&str], output: PathBuf) -> Result<Self> {
        let mut command = opencl_command(clang, kernel)?;
        command
            .args(flags)
            .args(["-S", "-emit-llvm", "-o", "-"])
            .arg(kernel.file_name().context("a kernel has a name")?);
        Ok(Self {
            command,
            inputs: vec![clang.path()?, kernel.to_owned()],
            output,
        })
    }

    fn linking(mut self, builtins: &Path) -> Self {
        self.command
            .args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"])
            .arg(builtins);
        self.inputs.push(builtins.to_owned());
        self
    }

    /// Builds the file unless it is up to date, and says whether it did.
    fn build(mut self) -> Result<bool> {
        let recipe = format!("{:?}", self.command);
        files::refresh(&self.output, &recipe, &self.inputs, || {
            Ok(tools::run(&mut self.command)?.stdout)
        })
    }
}

/// The start of a command that compiles `kernel` for gfx900, in its own folder.
pub fn opencl_command(clang: Tool, kernel: &Path) -> Result<Command> {
    let mut command = clang.command()?;
    command
        .current_dir(kernel.parent().context("a kernel lies in a folder")?)
        .args(["-x", "cl", "-cl-std=CL1.2", "-target", "amdgcn-amd-amdhsa"])
        .args(["-mcpu=gfx900", "-nogpulib", "-w", "-I."])
        // Keeps the folder's name out of the output.
        .arg("-fdebug-compilation-dir=.");
    Ok(command)
}

pub fn libclc(name: &str) -> Result<PathBuf> {
    packaged(format!("/usr/lib/clc/{name}.bc"), "libclc-22")
}

fn rocm(name: &str) -> Result<PathBuf> {
    let architecture = env::consts::ARCH;
    packaged(
        format!("/usr/lib/{architecture}-linux-gnu/amdgcn/bitcode/{name}.bc"),
        "rocm-device-libs",
    )
}

pub fn packaged(path: String, package: &str) -> Result<PathBuf> {
    ensure!(
        Path::new(&path).is_file(),
        "{path} is missing: install the Debian package {package}"
    );
    Ok(path.into())
}

/// darktable's OpenCL sources. The package is only unpacked, since installing it brings a desktop.
fn darktable_kernels(root: &Path) -> Result<Vec<PathBuf>> {
    files::find(
        &unpacked(root, "darktable", "usr/share/darktable/kernels")?,
        "cl",
    )
}

/// The folder `inner` of a Debian package, which is downloaded unless it is there.
pub fn unpacked(root: &Path, name: &str, inner: &str) -> Result<PathBuf> {
    let sources = root.join("sources");
    let folder = sources.join(name);
    if !folder.exists() {
        fs::create_dir_all(&sources)
            .with_context(|| format!("cannot create {}", sources.display()))?;
        let staging = tempfile::tempdir_in(&sources)?;
        let mut download = Tool::new("apt-get", "apt").command()?;
        download.args(["download", name]);
        tools::run(download.current_dir(&staging)).with_context(|| {
            format!("cannot download the Debian package {name}: try `apt-get update`")
        })?;
        let package = files::find(staging.path(), "deb")?
            .pop()
            .context("apt-get downloaded no package")?;
        let mut unpack = Tool::new("dpkg", "dpkg").command()?;
        tools::run(unpack.arg("-x").arg(package).arg(staging.path()))?;
        fs::rename(staging.path().join(inner), &folder)
            .with_context(|| format!("the package {name} has no {inner}"))?;
    }
    Ok(folder)
}

fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
