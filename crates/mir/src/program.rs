//! A file as a program. Calls are not followed: each keeps its own rule.

use wavelens_core::{Declaration, Func, Inst, Procedure, Program, SyntaxError, Value};

use crate::{Function, Module, Rules, Spelling, Subject};

/// A file with its target's rules, ready for [`analyze_program`](wavelens_core::analyze_program).
///
/// ```
/// use wavelens_core::{Precision, ThisThread, analyze_program};
/// use wavelens_mir::{Module, ModuleProgram, Rules, Target};
///
/// let module = Module::parse("---\nname: f\nbody: |\n  bb.0:\n    %0:_(s32) = COPY $vgpr0\n")?;
/// let rules = Rules::new(&module, &Target::from_triple("amdgcn").unwrap(), Precision::Full);
/// let program = ModuleProgram::new(&module, &rules);
/// let divergent = analyze_program(&program, Precision::Full, &ThisThread, |_, _, verdicts| {
///     verdicts.has_divergence()
/// })?;
/// assert_eq!(divergent, [true]);
/// # Ok::<(), wavelens_core::SyntaxError>(())
/// ```
pub struct ModuleProgram<'m> {
    functions: Vec<Function<'m>>,
    rules: &'m Rules,
    spelling: Spelling,
}

impl<'m> ModuleProgram<'m> {
    /// `rules` must have been made for `module`.
    pub fn new(module: &'m Module<'m>, rules: &'m Rules) -> Self {
        let functions = module.functions().collect();
        let spelling = Spelling::AsWritten;
        Self {
            functions,
            rules,
            spelling,
        }
    }

    /// How listings spell its instructions. By default they are as written.
    #[must_use]
    pub fn spelt(mut self, spelling: Spelling) -> Self {
        self.spelling = spelling;
        self
    }
}

impl<'m> Program for ModuleProgram<'m> {
    type Function = Subject<'m>;
    type Error = SyntaxError;

    fn num_functions(&self) -> usize {
        self.functions.len()
    }

    fn declaration(&self, _: Func) -> Declaration {
        let mut declaration = Declaration::default();
        declaration.has_body = true;
        declaration
    }

    fn references(&self, _: Func) -> impl Iterator<Item = Func> {
        std::iter::empty()
    }

    fn load(&self, function: Func) -> Result<Subject<'m>, SyntaxError> {
        let body = self.functions[function.index()].body()?;
        self.rules.require_fit(&body)?;
        Ok(self.rules.apply(body, self.spelling))
    }
}

impl Procedure for Subject<'_> {
    fn parameters(&self) -> impl Iterator<Item = Option<Value>> {
        std::iter::empty()
    }

    fn calls(&self) -> impl Iterator<Item = (Inst, Func)> {
        std::iter::empty()
    }

    fn call_arguments(&self, _: Inst) -> impl Iterator<Item = Option<Value>> {
        std::iter::empty()
    }

    fn is_return(&self, _: Inst) -> bool {
        false
    }
}
