//! `wavelens-scalarize`: tells AMDGPU's back end what only full precision knows to be uniform.
//!
//! [`plan`] decides and edits nothing, so that a compiler can carry the decisions out on its own IR.
//! [`Plan::apply`] does that on the text. The pass looks at the whole module, and so stands between
//! pipelines rather than in one.
//!
//! ```
//! use wavelens_core::{Inst, ThisThread};
//! use wavelens_llvm::{Module, Target};
//! use wavelens_passes::llvm::scalarize::{Site, plan};
//!
//! let module = Module::parse(
//!     "define amdgpu_kernel void @kernel(ptr addrspace(4) %table, ptr addrspace(1) %out) {
//!        %id = call i32 @llvm.amdgcn.workitem.id.x()
//!        %wave = lshr i32 %id, 6
//!        %from = getelementptr i32, ptr addrspace(4) %table, i32 %wave
//!        %entry = load i32, ptr addrspace(4) %from
//!        %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
//!        store i32 %entry, ptr addrspace(1) %to
//!        ret void
//!      }",
//! )?;
//! let target = Target::from_triple("amdgcn-amd-amdhsa").unwrap();
//! let plan = plan(&module, &target, |_| vec![[256, 1, 1].into()], &ThisThread)?;
//! assert_eq!(plan.functions[0].reads, [Site::Instruction(Inst::new(1))]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod apply;
mod choice;
mod cost;
mod exits;
mod survey;

use bstr::ByteSlice;
use wavelens_core::{Func, GroupShape, Inst, Precision, SyntaxError, Workers};
use wavelens_llvm::{Arch, Function, Module, Rules, Target};

use self::survey::Survey;

/// The pass's name in a pipeline.
pub const NAME: &str = "wavelens-scalarize";

/// The edits to a module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The functions that change, in the order of the text.
    pub functions: Vec<FunctionPlan>,
}

/// The edits to one function. They are right only together with those to the others.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionPlan {
    /// Its position among the module's definitions. Declarations do not count.
    pub definition: usize,
    /// Its name, with no `@` and no quotes.
    pub name: Vec<u8>,
    /// The values to pass through `llvm.amdgcn.readfirstlane`, whose result takes all their uses.
    /// Each is a number or a pointer of 32 or 64 bits.
    pub reads: Vec<Site>,
    /// The positions of the parameters that get `inreg`, in the function and in each call of it.
    /// Only direct calls in this module name the function.
    ///
    /// Right before each call, such an argument goes through `llvm.amdgcn.readfirstlane` unless it
    /// is a constant. LLVM 22 cannot compile a call whose `inreg` argument it takes for divergent.
    ///
    /// If there are any, the entry block gets `call void @llvm.sideeffect() convergent` before its
    /// terminator. That emits no code, and keeps LLVM from finding that the function need not be
    /// `convergent`.
    pub inreg: Vec<usize>,
    /// Whether the function gets the attribute `convergent`, since it or a callee has edits.
    /// Otherwise a later pass could merge two calls whose arguments are uniform only apart.
    pub becomes_convergent: bool,
}

/// Where a value is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// The parameter at this position. It is read at the start of the entry block.
    Parameter(usize),
    /// The instruction with this number in the order of the function's text, counted from 0. It is
    /// no phi and no terminator, and it is read right behind.
    Instruction(Inst),
}

/// Decides what to change in `module`. The plan is empty unless `target` is AMDGCN.
///
/// `shapes` gives every shape of the workgroup that a kernel is launched with, or none if they are
/// not known. The edits are wrong for a launch with another one.
pub fn plan(
    module: &Module<'_>,
    target: &Target,
    shapes: impl Fn(Function<'_>) -> Vec<GroupShape> + Sync,
    workers: &impl Workers,
) -> Result<Plan, SyntaxError> {
    // A convergent call without a token may not stand beside one that has a token.
    let has_tokens = (module.text()).contains_str("@llvm.experimental.convergence.");
    if target.arch() != Arch::Amdgcn || module.is_excerpt() || has_tokens {
        return Ok(Plan::default());
    }
    let survey = Survey::new(module, target, &shapes, workers)?;
    let rules = Rules::new(module, target, Precision::Llvm);
    let functions: Vec<_> = module.functions().collect();
    let definitions = functions.iter().filter(|it| it.is_definition());
    let definitions: Vec<_> = definitions.map(|it| Func::new(it.index())).collect();
    let choices = workers.map(&definitions, |id| match survey.facts(id) {
        Some(facts) => choice::choose(functions[id.index()], &rules, facts),
        None => Ok(Default::default()),
    });
    let choices = choices.into_iter().collect::<Result<Vec<_>, _>>()?;
    let edited = (definitions.iter().zip(&choices)).filter(|it| !it.1.is_empty());
    let leads_to_edit = survey.with_callers(edited.map(|it| *it.0).collect());
    let mut plan = Plan::default();
    for (definition, (id, choice)) in definitions.into_iter().zip(choices).enumerate() {
        let function = functions[id.index()];
        let becomes_convergent =
            leads_to_edit[id.index()] && !function.attributes().has("convergent");
        if becomes_convergent || !choice.is_empty() {
            plan.functions.push(FunctionPlan {
                definition,
                name: function.name().into_owned(),
                reads: choice.reads,
                inreg: choice.inreg,
                becomes_convergent,
            });
        }
    }
    Ok(plan)
}
