//! From a path to a program, whatever its format.

mod bitcode;
mod clang;
mod folders;
mod foreign;
mod glslang;
mod language;
pub mod llvm_ir;
pub mod machine_ir;
mod recognise;
mod selection;
mod source;
mod spirv;
mod text;
mod tools;
mod wgsl;
mod words;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
pub use selection::Selection;
pub use source::Source;
use wavelens_core::{Listing, Options, Program, SyntaxError};

use self::clang::CompileArgs;
use self::glslang::ShaderArgs;
use self::language::Language;
use crate::assume::AssumeArgs;

/// What a command does with a program, in any IR.
pub trait Task {
    type Output;

    fn run<P>(self, source: &Source, program: &P) -> Result<Self::Output>
    where
        P: Program<Error = SyntaxError, Function: Listing>;
}

// The options that say how files are read.
#[derive(clap::Args)]
pub struct InputArgs {
    #[command(flatten)]
    pub selection: Selection,

    #[command(flatten)]
    pub assume: AssumeArgs,

    /// Assume that only kernels and shaders are called from outside each file
    #[arg(long)]
    whole_program: bool,

    #[command(flatten)]
    shader: ShaderArgs,

    #[command(flatten)]
    compile: CompileArgs,

    /// See [`Rules::with_whole_rows`](wavelens_llvm::Rules::with_whole_rows).
    #[arg(skip)]
    pub assumes_whole_rows: bool,

    /// Whether Machine IR is shown as `llc` prints it, and not as it is written.
    #[arg(skip)]
    pub spells_as_llc: bool,
}

impl InputArgs {
    /// The files that `paths` stand for.
    pub fn files(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        folders::expand(paths, |path| self.is_input(path))
    }

    /// Whether a file in a folder is a program of its own, and not a header or something else.
    fn is_input(&self, path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        let is = |name: &str| extension.eq_ignore_ascii_case(name);
        match Language::of(path) {
            Some(Language::Glsl | Language::Hlsl) => self.shader.stage_of(path).is_some(),
            Some(_) => !is("cuh"),
            None => {
                self.compile.language.is_none() && ["ll", "bc", "mir", "spv"].into_iter().any(is)
            }
        }
    }

    /// Reads the file at `path`, and compiles it if it is a source.
    pub fn open(&self, path: &Path) -> Result<Source> {
        let source = Source::open(path)?;
        let shader = glslang::Compilation {
            args: &self.compile,
            shader: &self.shader,
            path,
            source: &source,
        };
        let failed = || format!("cannot compile {}", source.name());
        let module = match self.language(path, source.text()) {
            None => return Ok(source),
            Some(Language::Wgsl) => wgsl::compile(&source)?,
            Some(Language::Glsl) => shader.glsl().with_context(failed)?,
            Some(Language::Hlsl) => shader.hlsl().with_context(failed)?,
            Some(language) => {
                return (self.compile).compile(
                    path,
                    &source,
                    language,
                    &self.selection,
                    &self.assume,
                );
            }
        };
        Ok(Source::compiled(path, module, Some(source.text().to_vec())))
    }

    /// The language of a file that is no IR: by the flag, its extension or its content.
    fn language(&self, path: &Path, text: &[u8]) -> Option<Language> {
        let by_content = || Language::from_str(recognise::language(text)?, true).ok();
        let language =
            || (self.compile.language.or_else(|| Language::of(path))).or_else(by_content);
        (!recognise::is_ir(text)).then(language)?
    }

    /// Hands the program in `source` to `task`, which is to analyse it with `options`.
    pub fn run<T: Task>(&self, source: &Source, options: Options, task: T) -> Result<T::Output> {
        let task = self.assume.before(task, options)?;
        if wavelens_spirv::is_spirv(source.text()) {
            spirv::run(source, self, task)
        } else if source.is_machine_ir() {
            machine_ir::run(source, self, options, task)
        } else {
            llvm_ir::run(source, self, options, task)
        }
    }
}
