//! From a file or a project to a program that wavelens can analyse: formats, compilers, SDKs and
//! settings.
//!
//! A [`Driver`] opens a file under some [`Settings`], compiles it if it is a source, and hands its
//! program to a [`Task`], which is written once for every IR. For folders, a project file or a
//! build, [`Request::plan`] lists the files with their settings, and [`Driver::run_plan`] reads them all.
//!
//! ```
//! use wavelens_core::{Listing, Options, Program, SyntaxError};
//! use wavelens_driver::{Driver, Settings, Source, Task};
//!
//! struct CountFunctions;
//!
//! impl Task for CountFunctions {
//!     type Output = usize;
//!
//!     fn run<P>(self, _: &Source, program: &P) -> anyhow::Result<usize>
//!     where
//!         P: Program<Error = SyntaxError, Function: Listing>,
//!     {
//!         Ok(program.num_functions())
//!     }
//! }
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("kernel.ll");
//! std::fs::write(&path, "define amdgpu_kernel void @kernel() {\n  ret void\n}")?;
//!
//! let (driver, settings) = (Driver::default(), Settings::default());
//! let source = driver.open(&path, &settings)?;
//! assert_eq!(driver.run(&source, &settings, Options::default(), CountFunctions)?, 1);
//! # anyhow::Ok(())
//! ```

mod assume;
mod batch;
mod bitcode;
mod clang;
mod compiled;
mod error;
mod foreign;
mod glslang;
mod language;
mod left_out;
pub mod llvm_ir;
pub mod machine_ir;
pub mod process;
mod project;
mod recognise;
mod sdk;
mod selection;
mod settings;
mod source;
mod spirv;
pub mod suggest;
mod text;
mod tokens;
mod tools;
mod wgsl;
mod words;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use wavelens_core::{Listing, Options, Program, SyntaxError};

pub use self::assume::{Assumption, RequiredAssumptions, StatedGuarantee, StatedShape};
pub use self::batch::Batch;
pub use self::error::Located;
pub use self::glslang::STAGES;
pub use self::language::Language;
pub use self::left_out::LeftOut;
pub use self::project::{Plan, ProjectFile, Request, Unit};
pub use self::selection::Selection;
pub use self::settings::Settings;
pub use self::source::{Source, is_ir_file, is_source_file};

/// What a command does with a program, in any IR.
pub trait Task {
    /// What comes of it.
    type Output;

    /// Does it with `program`, which was read from `source`.
    fn run<P>(self, source: &Source, program: &P) -> Result<Self::Output>
    where
        P: Program<Error = SyntaxError, Function: Listing>;
}

/// Reads files, and keeps what holds for all the files of one run. Threads can share it.
#[derive(Default)]
pub struct Driver {
    /// The functions that are wanted.
    pub selection: Selection,
    /// The assumptions that must name something in some file.
    pub required: RequiredAssumptions,
    /// Whether the device functions of a source get code even if nothing calls them. In a source
    /// without a kernel they always do.
    pub keeps_unused: bool,
    /// Whether sources are searched for the kernels and device functions that get no code.
    pub surveys: bool,
    /// Is told what the user should know, though it is no error.
    pub on_warning: Option<fn(&str)>,
    warnings: Mutex<BTreeSet<String>>,
}

impl Driver {
    /// Reads the file at `path`, and compiles it if it is a source. `-` is standard input.
    pub fn open(&self, path: &Path, settings: &Settings) -> Result<Source> {
        let mut source = Source::open(path)?;
        source.project_root.clone_from(&settings.project_root);
        let shader = glslang::Compilation {
            settings,
            path,
            source: &source,
        };
        let failed = || format!("cannot compile {}", source.name());
        let compiled = match Language::of_text(path, source.text(), settings.language) {
            None => return Ok(source),
            Some(Language::Wgsl) => compiled::Compiled {
                module: wgsl::compile(&source)?,
                ..Default::default()
            },
            Some(Language::Glsl) => shader.glsl().with_context(failed)?,
            Some(Language::Hlsl) => shader.hlsl().with_context(failed)?,
            Some(language) => {
                clang::compile(self, path, &source, language, settings).with_context(failed)?
            }
        };
        Ok(source.compiled(compiled))
    }

    /// Hands the program in `source` to `task`, which is to analyse it with `options`.
    pub fn run<T: Task>(
        &self,
        source: &Source,
        settings: &Settings,
        options: Options,
        task: T,
    ) -> Result<T::Output> {
        let task = assume::Assume::new(settings, &self.required, options, task)?;
        if wavelens_spirv::is_spirv(source.text()) {
            spirv::run(source, settings, task)
        } else if source.is_machine_ir() {
            machine_ir::run(source, settings, options, task)
        } else {
            llvm_ir::run(self, source, settings, options, task)
        }
    }

    /// Fails if a wanted function or a required assumption was in none of the files so far.
    pub fn check_found(&self) -> Result<()> {
        self.selection.check_found()?;
        self.required.check_found()
    }

    /// Each message is given once.
    fn warn(&self, message: &str) {
        let mut given = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if given.insert(message.to_owned()) {
            self.on_warning.inspect(|warn| warn(message));
        }
    }
}
