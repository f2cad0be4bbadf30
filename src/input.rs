//! The options that say how files are read.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use wavelens_driver::{
    Assumption, Discard, Driver, Language, ProjectFile, Request, RequiredAssumptions, STAGES,
    Selection, Settings, Source, StatedGuarantee, StatedShape, Unit,
};

use crate::{failure, output};

// The options that pick a module's target and functions.
#[derive(clap::Args)]
pub struct SelectionArgs {
    /// The GPU target, in place of the module's own: amdgcn, nvptx64 or a whole triple
    #[arg(long, value_name = "TRIPLE", value_parser = Settings::parse_target)]
    target: Option<String>,

    /// The processor to compile for, and that of functions that name none, such as gfx1100
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,

    /// Only the function of this name (may be repeated)
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
}

impl SelectionArgs {
    pub fn selection(&self) -> Selection {
        Selection::new(self.functions.clone())
    }

    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        (settings.target, settings.cpu) = (self.target.clone(), self.cpu.clone());
        settings
    }
}

// The options of every command that takes sources as well as IR.
#[derive(clap::Args)]
pub struct InputArgs {
    #[command(flatten)]
    selection: SelectionArgs,

    /// Take a variable (`n`, `args.n`), a built-in (`threadIdx.y`), a value (`%7`) or a function's
    /// result (`f()`) to be uniform.
    /// `kernel:n` names one function's, `n=subgroup` a scope (may be repeated)
    #[arg(long = "assume-uniform", value_name = "NAME", value_parser = Assumption::parse)]
    assumptions: Vec<Assumption>,

    /// What the host guarantees of an integer: 'n % 64 == 0', 'n % blockDim.x == 0', 'n >= 1' or
    /// 'kernel:args.n <= 32' (may be repeated)
    #[arg(long = "assume", value_name = "FACT", value_parser = StatedGuarantee::parse)]
    guarantees: Vec<StatedGuarantee>,

    /// A shape of the workgroups of this kernel, or of all. A size is 1 if it is missing, and `?` if
    /// it is not known (may be repeated)
    #[arg(long = "group-shape", value_name = "[KERNEL:]X[,Y[,Z]]", value_parser = StatedShape::parse)]
    group_shapes: Vec<StatedShape>,

    /// Assume neither that an axis which a kernel never reads has size 1, nor that a workgroup is a
    /// whole number of subgroups
    #[arg(long)]
    any_group_shape: bool,

    /// Assume that only kernels and shaders are called from outside each file
    #[arg(long)]
    whole_program: bool,

    /// The stage of shaders whose names and texts give none
    #[arg(long, value_parser = PossibleValuesParser::new(STAGES))]
    stage: Option<String>,

    /// The one entry point to take from HLSL and Slang files [default: all]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,

    /// What your compiler makes of `discard` [default: terminate in GLSL and Slang, either in HLSL]
    #[arg(long, value_name = "EFFECT", value_parser = discard_parser())]
    discard: Option<Discard>,

    /// A texture that has one mip level, so that sampling it needs no derivatives (may be repeated)
    #[arg(long, value_name = "TEXTURE", value_parser = Settings::parse_texture)]
    one_mip_level: Vec<String>,

    /// The language of the files, whatever their extensions
    #[arg(long, value_parser = language_parser())]
    language: Option<Language>,

    /// Look for included files in this folder too (may be repeated)
    #[arg(short = 'I', value_name = "FOLDER")]
    includes: Vec<PathBuf>,

    /// Define a macro (may be repeated)
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = Settings::parse_definition)]
    definitions: Vec<String>,

    /// Compile each file as this build does: a folder with a compile_commands.json
    #[arg(short = 'p', value_name = "BUILD")]
    build: Option<PathBuf>,

    /// The project file [default: the nearest wavelens.toml above each file]
    #[arg(long, value_name = "FILE")]
    project: Option<PathBuf>,

    /// Read no project file
    #[arg(long, conflicts_with = "project")]
    no_project: bool,

    /// The CUDA SDK: a toolkit, a conda prefix, or the folder of NVIDIA's wheels [default:
    /// $CUDA_PATH, $CUDA_HOME, that of `nvcc`]
    #[arg(long, value_name = "DIR")]
    cuda_path: Option<PathBuf>,

    /// The ROCm SDK [default: $ROCM_PATH, that of `hipcc`]
    #[arg(long, value_name = "DIR")]
    rocm_path: Option<PathBuf>,

    /// Use the built-in headers for CUDA and HIP, even if there is an SDK
    #[arg(long, conflicts_with_all = ["cuda_path", "rocm_path"])]
    no_sdk: bool,

    /// The clang to use [default: $WAVELENS_CLANG, else `clang`, else the newest `clang-N`]
    #[arg(long, value_name = "PROGRAM")]
    clang: Option<PathBuf>,

    /// More flags for the compiler
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<OsString>,
}

fn language_parser() -> impl TypedValueParser<Value = Language> {
    let short = ["cl", "cu"].map(|name| PossibleValue::new(name).hide(true));
    let names = Language::NAMES.map(PossibleValue::new);
    PossibleValuesParser::new(names.into_iter().chain(short))
        .try_map(|name| Language::named(&name).ok_or("not a language"))
}

fn discard_parser() -> impl TypedValueParser<Value = Discard> {
    PossibleValuesParser::new(Discard::NAMES)
        .try_map(|name| Discard::named(&name).ok_or("not an effect of `discard`"))
}

impl InputArgs {
    pub fn driver(&self) -> Driver {
        let mut driver = Driver::default();
        driver.selection = self.selection.selection();
        driver.required = RequiredAssumptions::new(self.assumptions.clone())
            .with_guarantees(&self.guarantees)
            .with_shapes(&self.group_shapes)
            .with_textures(&self.one_mip_level);
        driver.on_warning = Some(|message| failure::warn(message));
        driver
    }

    /// Opens the one file that a command shows, under the first of its configurations.
    pub fn open(&self, path: &Path) -> Result<(Driver, Source, Unit)> {
        self.open_with(self.driver(), path)
    }

    /// Like [`Self::open`], for a command that writes to `output`. That must be no file that it reads.
    /// The output shows all the functions that `check` looks at.
    pub fn open_for(&self, output: &Path, path: &Path) -> Result<(Driver, Source, Unit)> {
        output::spare_input(output, path)?;
        let mut driver = self.driver();
        driver.keeps_unused = true;
        let opened = self.open_with(driver, path)?;
        let read = opened.1.included().iter().chain(&self.project);
        for input in read.chain(&self.build) {
            output::spare_input(output, input)?;
        }
        Ok(opened)
    }

    fn open_with(&self, driver: Driver, path: &Path) -> Result<(Driver, Source, Unit)> {
        let unit = self.request(&[]).unit(path)?;
        let source = driver.open_unit(&unit)?;
        Ok((driver, source, unit))
    }

    pub fn request(&self, paths: &[PathBuf]) -> Request {
        let mut request = Request::default();
        request.paths = paths.to_vec();
        request.build = self.build.clone();
        request.project = match &self.project {
            Some(file) => ProjectFile::At(file.clone()),
            None if self.no_project => ProjectFile::Ignored,
            None => ProjectFile::Nearest,
        };
        request.settings = self.settings();
        request
    }

    fn settings(&self) -> Settings {
        let mut settings = self.selection.settings();
        settings.cuda_path = self.cuda_path.clone();
        settings.rocm_path = self.rocm_path.clone();
        settings.no_sdk = self.no_sdk.then_some(true);
        settings.language = self.language;
        settings.includes = self.includes.clone();
        settings.definitions = self.definitions.clone();
        settings.flags = self.flags.clone();
        settings.clang = self.clang.clone();
        settings.stage = self.stage.clone();
        settings.entry = self.entry.clone();
        settings.discard = self.discard;
        settings.one_mip_level = self.one_mip_level.clone();
        settings.whole_program = self.whole_program.then_some(true);
        settings.assumptions = self.assumptions.clone();
        settings.guarantees = self.guarantees.clone();
        settings.group_shapes = self.group_shapes.clone();
        settings.any_group_shape = self.any_group_shape.then_some(true);
        settings
    }
}
