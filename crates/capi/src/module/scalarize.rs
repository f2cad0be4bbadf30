//! The plan of `wavelens-scalarize`, for a compiler to carry out on its own IR.

use std::mem::MaybeUninit;

use wavelens_core::RayonPool;
use wavelens_llvm::Function;
use wavelens_passes::llvm::scalarize::{FunctionPlan, Site, plan};

use super::program::{Ir, Llvm};
use super::{Shared, WavelensModule};
use crate::boundary::{Result, hand_over, required};
use crate::{WAVELENS_NONE, WavelensStatus, WavelensStorage};

/// What an edit does.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WavelensAction {
    /// Pass `value` through `llvm.amdgcn.readfirstlane`, and give all its uses to the result. The call
    /// goes right behind an instruction, or for a parameter at the start of the entry block.
    ReadFirstLane,
    /// Give the parameter `value` the attribute `inreg`, in the function and in each call of it.
    /// Right before each call, pass its argument through `llvm.amdgcn.readfirstlane` unless that is a
    /// constant. LLVM 22 cannot compile the call otherwise. Put `call void @llvm.sideeffect() convergent`
    /// into the function's entry block, once, so that LLVM leaves the function `convergent`.
    MakeInreg,
    /// Give the function the attribute `convergent`.
    MakeConvergent,
}

/// One change to a module. Its numbers are those of the module before any change.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WavelensEdit {
    /// What to do.
    pub action: WavelensAction,
    /// The function's number, as for `wavelens_module_verdicts`.
    pub function: u32,
    /// The value's number in that function, or `WAVELENS_NONE`.
    pub value: u32,
}

/// The changes to a module. They are right only all together.
#[repr(C)]
pub struct WavelensPlan {
    /// Ordered by function.
    pub edits: *const WavelensEdit,
    /// The length of `edits`.
    pub num_edits: usize,
    /// Private.
    storage: Box<WavelensStorage>,
}

/// What the pass `wavelens-scalarize` would change in a module of LLVM IR, under the options'
/// `group_shapes`. The plan is empty unless the target is AMDGCN. Free it with `wavelens_plan_free`.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_module_plan_scalarization(
    module: Option<&WavelensModule>,
    plan: Option<&mut MaybeUninit<Option<Box<WavelensPlan>>>>,
) -> WavelensStatus {
    hand_over(plan, || {
        let module = &required(module, "module")?.0;
        let edits = module.parsed.with_dependent(|_, ir| match ir {
            Ir::Llvm(llvm) => module.settings.on_threads(|| module.edits(llvm)),
            Ir::Spirv(_) => Err(WavelensStatus::Unsupported.because("only LLVM IR is scalarized")),
        })?;
        let mut storage = Box::<WavelensStorage>::default();
        Ok(WavelensPlan {
            num_edits: edits.len(),
            edits: storage.array(edits),
            storage,
        })
    })
}

/// Frees a plan, with its edits.
#[unsafe(no_mangle)]
pub extern "C" fn wavelens_plan_free(plan: Option<Box<WavelensPlan>>) {
    drop(plan);
}

impl Shared {
    fn edits(&self, llvm: &Llvm<'_>) -> Result<Vec<WavelensEdit>> {
        let shapes = |kernel: Function<'_>| self.settings.shapes_of(&kernel.name());
        let plan = plan(&llvm.module, &llvm.target, shapes, &RayonPool);
        let plan = plan.map_err(|error| self.locate(&error))?;
        let definitions = llvm.module.functions().filter(|it| it.is_definition());
        let num_parameters: Vec<_> = definitions.map(|it| it.parameters().len()).collect();
        let functions = plan.functions.iter();
        let edits = functions.flat_map(|it| edits_of(it, num_parameters[it.definition]));
        Ok(edits.collect())
    }
}

fn edits_of(plan: &FunctionPlan, num_parameters: usize) -> Vec<WavelensEdit> {
    let edit = |action, value| WavelensEdit {
        action,
        function: plan.definition as u32,
        value,
    };
    let read = plan.reads.iter().map(|&site| match site {
        Site::Parameter(position) => position,
        Site::Instruction(inst) => num_parameters + inst.index(),
    });
    let mut edits = Vec::from_iter(read.map(|it| edit(WavelensAction::ReadFirstLane, it as u32)));
    edits.extend((plan.inreg.iter()).map(|&it| edit(WavelensAction::MakeInreg, it as u32)));
    if plan.becomes_convergent {
        edits.push(edit(WavelensAction::MakeConvergent, WAVELENS_NONE));
    }
    edits
}
