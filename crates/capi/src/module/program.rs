//! From the bytes of a module to a program for the core.

use std::borrow::Cow;
use std::sync::OnceLock;

use wavelens_core::{Declaration, Func, Launches, Listing, Precision, Program, SyntaxError};
use wavelens_llvm::{Rules, Target};

use super::settings::Settings;
use crate::WavelensStatus;
use crate::boundary::{Error, Result};

/// How LLVM's bitcode starts, plain and in a wrapper.
const BITCODE: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];

pub(super) enum Ir<'b> {
    Llvm(Box<Llvm<'b>>),
    Spirv(Box<wavelens_spirv::Module>),
}

pub(super) struct Llvm<'b> {
    pub module: wavelens_llvm::Module<'b>,
    pub target: Target,
    /// Those for LLVM's precision, and for full precision.
    rules: [OnceLock<Rules>; 2],
}

/// A front end's program, with the shapes that the client has stated.
pub(super) struct Launched<'a, P> {
    pub program: P,
    pub settings: &'a Settings,
    pub follows_conventions: bool,
}

impl<'b> Ir<'b> {
    pub fn parse(bytes: &'b [u8], settings: &Settings) -> Result<Self> {
        let located = |error| locate(&error, bytes, settings);
        let unsupported =
            |fault: &str| WavelensStatus::Unsupported.because(format!("{} {fault}", settings.name));
        if wavelens_spirv::is_spirv(bytes) {
            let module = wavelens_spirv::Module::parse(bytes).map_err(located)?;
            return Ok(Self::Spirv(Box::new(module)));
        }
        if BITCODE.iter().any(|it| bytes.starts_with(it)) {
            return Err(unsupported("is bitcode. Pass LLVM IR as text"));
        }
        let module = wavelens_llvm::Module::parse(bytes).map_err(located)?;
        let triple = settings.triple.clone().or_else(|| module.triple());
        let triple = triple.ok_or_else(|| unsupported("has no target. Set `triple`"))?;
        let target = Target::from_triple(&triple).ok_or_else(|| {
            unsupported(&format!("is for {triple:?}, and not for AMDGPU or NVPTX"))
        })?;
        Ok(Self::Llvm(Box::new(Llvm {
            module,
            target: (target.with_cpu(&settings.cpu)).with_features(&settings.features),
            rules: Default::default(),
        })))
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> Vec<Func> {
        match self {
            Self::Llvm(llvm) => {
                let definitions = llvm.module.functions().filter(|it| it.is_definition());
                definitions.map(|it| Func::new(it.index())).collect()
            }
            Self::Spirv(module) => {
                let program = wavelens_spirv::ModuleProgram::new(module);
                let all = (0..program.num_functions()).map(Func::new);
                all.filter(|&it| program.declaration(it).has_body).collect()
            }
        }
    }
}

impl Llvm<'_> {
    pub fn rules(&self, precision: Precision) -> &Rules {
        let rules = &self.rules[usize::from(precision == Precision::Full)];
        rules.get_or_init(|| Rules::new(&self.module, &self.target, precision))
    }
}

/// `error` with its place in `bytes`.
pub(super) fn locate(error: &SyntaxError, bytes: &[u8], settings: &Settings) -> Error {
    let name = &settings.name;
    WavelensStatus::InvalidModule.because(if wavelens_spirv::is_spirv(bytes) {
        format!("{name}, byte {}: {error}", error.bytes().start)
    } else {
        let (line, column) = error.line_and_column(bytes);
        format!("{name}:{line}:{column}: {error}")
    })
}

/// Runs `$job` on the module's threads, with `$program` as the [`Launched`] of either front end.
/// A closure could not take both types.
macro_rules! with_program {
    ($module:expr, $precision:expr, |$program:pat_param| $job:expr) => {{
        use $crate::module::program::{Ir, Launched};
        let module: &$crate::module::Shared = $module;
        let settings = &module.settings;
        settings.on_threads(|| {
            let result = module.parsed.with_dependent(|_, ir| match ir {
                Ir::Llvm(llvm) => {
                    let own =
                        wavelens_llvm::ModuleProgram::new(&llvm.module, llvm.rules($precision));
                    let $program = Launched::new(own.whole(settings.is_whole), settings);
                    $job
                }
                Ir::Spirv(spirv) => {
                    let own = wavelens_spirv::ModuleProgram::new(spirv);
                    let $program = Launched::new(own.whole(settings.is_whole), settings);
                    $job
                }
            });
            result.map_err(|error| module.locate(&error))
        })
    }};
}
pub(super) use with_program;

impl<'a, P> Launched<'a, P> {
    pub fn new(program: P, settings: &'a Settings) -> Self {
        Self {
            program,
            settings,
            // A compiler may act on the verdicts.
            follows_conventions: false,
        }
    }
}

// A provided method that is not passed on here would hide the front end's.
#[deny(clippy::missing_trait_methods)]
impl<P: Program<Function: Listing>> Program for Launched<'_, P> {
    type Function = P::Function;
    type Error = P::Error;

    fn num_functions(&self) -> usize {
        self.program.num_functions()
    }

    fn declaration(&self, id: Func) -> Declaration {
        self.program.declaration(id)
    }

    fn references(&self, id: Func) -> impl Iterator<Item = Func> {
        self.program.references(id)
    }

    fn assumptions(
        &self,
        id: Func,
        function: &Self::Function,
    ) -> Vec<(wavelens_core::Value, wavelens_core::Scope)> {
        self.program.assumptions(id, function)
    }

    fn launches(&self, id: Func, function: &Self::Function) -> Launches {
        let mut launches = self.program.launches(id, function);
        launches.follows_conventions = self.follows_conventions;
        if self.declaration(id).is_entry_point {
            launches.shapes = self.settings.shapes_of(&function.name());
        }
        launches
    }

    fn load(&self, id: Func) -> std::result::Result<Self::Function, Self::Error> {
        self.program.load(id)
    }

    fn embedded_source(&self, file: &str) -> Option<Cow<'_, [u8]>> {
        self.program.embedded_source(file)
    }
}
