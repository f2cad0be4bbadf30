//! Carries a plan out on the text of a module.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use wavelens_core::{Block, SyntaxError, Value};
use wavelens_llvm::edit::{Draft, Revision};
use wavelens_llvm::{Function, Module, OperandKind, Type};

use super::choice::types_of_used;
use super::{FunctionPlan, Plan, Site};
use crate::llvm::{instructions, overload_suffix};

impl Plan {
    /// The text of `module` with the edits, or `None` if there are none.
    ///
    /// # Panics
    ///
    /// It may if the plan was made for another module.
    pub fn apply(&self, module: &Module<'_>) -> Result<Option<Vec<u8>>, SyntaxError> {
        if self.functions.is_empty() {
            return Ok(None);
        }
        let definitions: Vec<_> = module.functions().filter(|it| it.is_definition()).collect();
        let plans = self.functions.iter();
        let plans: FxHashMap<_, _> =
            (plans.map(|it| (definitions[it.definition].index(), it))).collect();
        let has_inreg = self.functions.iter().any(|it| !it.inreg.is_empty());
        let affected = definitions.into_par_iter();
        let affected = affected.filter(|it| has_inreg || plans.contains_key(&it.index()));
        let revisions: Vec<_> = affected.map(|it| revise(it, &plans)).collect();
        let revisions = revisions.into_iter().filter_map(Result::transpose);
        Ok(Some(
            module.revised(&revisions.collect::<Result<Vec<_>, _>>()?),
        ))
    }
}

fn read_first_lane(ty: Type<'_>) -> Option<String> {
    overload_suffix(ty).map(|it| format!("@llvm.amdgcn.readfirstlane.{it}"))
}

/// `plans` go by the functions' indices.
fn revise(
    function: Function<'_>,
    plans: &FxHashMap<usize, &FunctionPlan>,
) -> Result<Option<Revision>, SyntaxError> {
    let body = function.unverified_body()?;
    let mut arguments = Vec::new();
    for call in instructions(&body).filter(|it| it.opcode().is_call()) {
        if let Some(OperandKind::Function(callee)) = call.operand(0).map(|it| it.kind())
            && let Some(plan) = plans.get(&callee.index())
        {
            let positions = plan.inreg.iter();
            arguments.extend(positions.map(|&position| (call.id(), position)));
        }
    }
    let plan = plans.get(&function.index());
    if plan.is_none() && arguments.is_empty() {
        return Ok(None);
    }
    let mut draft = Draft::new(&body);
    for (call, position) in arguments {
        draft.add_argument_attribute(call, position, "inreg");
        let argument = body.instruction(call).arguments().nth(position);
        let variable = argument.filter(|it| it.value().is_some());
        if let Some(callee) = variable.and_then(|it| read_first_lane(it.ty())) {
            draft.pass_argument_through(call, position, &callee);
        }
    }
    if let Some(plan) = plan {
        let types = types_of_used(&body);
        for &site in &plan.reads {
            let value = match site {
                Site::Parameter(position) => Value::new(position),
                Site::Instruction(inst) => body.instruction(inst).value(),
            };
            if let Some(ty) = types[value.index()]
                && let Some(callee) = read_first_lane(ty)
            {
                draft.pass_through(value, ty, &callee);
            }
        }
        (plan.inreg.iter()).for_each(|&it| draft.add_parameter_attribute(it, "inreg"));
        if !plan.inreg.is_empty() {
            draft.add_convergent_call(Block::new(0), "@llvm.sideeffect");
        }
        if plan.becomes_convergent {
            draft.add_function_attribute("convergent");
        }
    }
    Ok(Some(draft.finish()))
}
