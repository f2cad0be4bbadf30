//! What clang's code for OpenMP leaves to the device runtime.

use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;
use wavelens_core::Value;

use crate::body::Instruction;
use crate::initialiser::{Constant, ConstantKind};
use crate::module::{Function, Module};

/// The bit of a kernel's execution mode by which all its threads run the user's code.
const SPMD: u128 = 2;

/// A region's first parameters point to the thread's own numbers. The captured variables follow.
const NUM_THREAD_PARAMETERS: usize = 2;

impl Function<'_> {
    /// Whether the runtime has a whole team call it: a region, or the step of a reduction that
    /// passes values between warps.
    pub(crate) fn is_run_by_team(self) -> bool {
        self.is_region() || (self.name()).starts_with(b"_omp_reduction_inter_warp_copy_func")
    }

    fn is_region(self) -> bool {
        static MARK: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("_omp_outlined"));
        MARK.find(&self.name()).is_some()
    }

    /// The parameters of a region that point to the variables which it captures.
    pub(crate) fn captures(self) -> impl Iterator<Item = Value> {
        let is_region = self.is_region();
        let captures = NUM_THREAD_PARAMETERS..self.parameters().len();
        captures.filter(move |_| is_region).map(Value::new)
    }

    /// Whether it holds the loop in which workers wait for a region. The barriers there pair up with
    /// those that the main thread passes in the runtime.
    pub(crate) fn has_worker_loop(self) -> bool {
        self.module.text[self.bytes()].contains_str("@__kmpc_kernel_parallel(")
    }
}

/// Whether `call` starts a kernel in SPMD mode. It then waits for all threads, and gives each -1.
pub(crate) fn starts_spmd_kernel<'a>(module: &'a Module<'a>, call: Instruction<'a>) -> bool {
    let element = |constant: Constant<'a>, index: usize| match constant.kind(module) {
        ConstantKind::Elements(elements) => elements.get(index).copied(),
        _ => None,
    };
    let mode = || {
        (call.operand(0)?.text() == "@__kmpc_target_init").then_some(())?;
        call.declared_callee()?;
        let environment = match Constant::from(call.arguments().next()?).kind(module) {
            ConstantKind::Cast(_, inner) => inner.kind(module),
            kind => kind,
        };
        let ConstantKind::Variable(environment) = environment else {
            return None;
        };
        let initialiser = environment.initialiser?;
        let configuration = element(environment.is_constant.then_some(initialiser)?, 0)?;
        match element(configuration, 2)?.kind(module) {
            ConstantKind::Integer(mode) => Some(mode),
            _ => None,
        }
    };
    mode().is_some_and(|mode| mode & SPMD != 0)
}
