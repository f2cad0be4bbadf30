//! A function of any front end.

// A provided method that is not passed on here would hide the front end's.
#![deny(clippy::missing_trait_methods)]

use std::borrow::Cow;

use either::Either::{Left, Right};
use wavelens_core::{
    Block, Demand, Exchange, Facts, Func, Function, Graph, Inst, InstKind, Listing, Meanings,
    Needs, Origin, Place, Precision, Procedure, Rule, Scope, ShaderDetails, Value,
};

/// A function of an [`AnyProgram`](super::AnyProgram).
#[non_exhaustive]
#[expect(
    clippy::large_enum_variant,
    reason = "a box would cost the largest an allocation"
)]
pub enum AnyFunction<'m> {
    /// Of LLVM IR.
    Llvm(wavelens_llvm::Subject<'m>),
    /// Of Machine IR.
    MachineIr(Box<wavelens_mir::Subject<'m>>),
    /// Of SPIR-V.
    Spirv(Box<wavelens_spirv::Body<'m>>),
}

/// Implements a trait by passing each method on. An iterator is given by the type of its items.
macro_rules! forward {
    (
        $trait:ident { $(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)* }
        iterators { $(fn $list:ident($($key:ident: $key_type:ty),*) -> $item:ty;)* }
    ) => {
        impl $trait for AnyFunction<'_> {
            $(
                #[inline(always)]
                fn $name(&self, $($argument: $type),*) $(-> $result)? {
                    match self {
                        Self::Llvm(it) => $trait::$name(it, $($argument),*),
                        Self::MachineIr(it) => $trait::$name(&**it, $($argument),*),
                        Self::Spirv(it) => $trait::$name(&**it, $($argument),*),
                    }
                }
            )*
            $(
                #[inline(always)]
                fn $list(&self, $($key: $key_type),*) -> impl Iterator<Item = $item> {
                    match self {
                        Self::Llvm(it) => Left($trait::$list(it, $($key),*)),
                        Self::MachineIr(it) => Right(Left($trait::$list(&**it, $($key),*))),
                        Self::Spirv(it) => Right(Right($trait::$list(&**it, $($key),*))),
                    }
                }
            )*
        }
    };
}

forward!(Graph {
    fn num_blocks() -> usize;
    fn entry() -> Block;
    fn loop_merge(header: Block) -> Option<Block>;
} iterators {
    fn successors(block: Block) -> Block;
});

forward!(Function {
    fn num_insts() -> usize;
    fn num_values() -> usize;
    fn kind(inst: Inst) -> InstKind;
    fn rule(value: Value) -> Rule;
    fn branch_rule(terminator: Inst) -> Rule;
    fn rule_within(value: Value, scope: Scope) -> Rule;
    fn branch_rule_within(terminator: Inst, scope: Scope) -> Rule;
    fn is_verified() -> bool;
    fn keeps_numbers() -> bool;
    fn has_rules_for(precision: Precision) -> bool;
    fn search_budget() -> Option<u64>;
    fn convergence_tokens() -> &[(Inst, Value)];
    fn meanings() -> Option<&dyn Meanings>;
    fn origin(value: Value) -> Option<Origin>;
    fn is_custom_divergent(inst: Inst, output: Option<Value>, divergent_operands: &[bool]) -> bool;
} iterators {
    fn insts(block: Block) -> Inst;
    fn operands(inst: Inst) -> Value;
    fn incoming_blocks(phi: Inst) -> Block;
    fn outputs(inst: Inst) -> Value;
    fn exchanges() -> (Inst, Exchange);
});

forward!(Procedure {
    fn is_return(terminator: Inst) -> bool;
    fn num_results() -> usize;
    fn is_discard(terminator: Inst) -> bool;
    fn needs(facts: &dyn Facts) -> Needs;
    fn encloses(branch: Inst, inst: Inst) -> Option<bool>;
} iterators {
    fn parameters() -> Option<Value>;
    fn calls() -> (Inst, Func);
    fn call_arguments(call: Inst) -> Option<Value>;
    fn demands() -> (Inst, Demand);
});

forward!(Listing {
    fn name() -> Cow<'_, [u8]>;
    fn block_name(block: Block) -> Cow<'_, [u8]>;
    fn value_name(value: Value) -> Option<Cow<'_, [u8]>>;
    fn write_argument(argument: Value, out: &mut Vec<u8>);
    fn write_inst(inst: Inst, out: &mut Vec<u8>);
    fn callee_name(inst: Inst) -> Option<Cow<'_, [u8]>>;
    fn is_named(value: Value) -> bool;
    fn is_listed(inst: Inst) -> bool;
    fn input_offset(inst: Inst) -> Option<usize>;
    fn own_input_offset() -> Option<usize>;
    fn places(inst: Inst) -> Vec<Place>;
    fn own_place() -> Option<Place>;
    fn source_name() -> Option<String>;
    fn variables() -> Vec<(Value, String)>;
    fn source_reads() -> Vec<(Value, String)>;
    fn variable_name(id: u32) -> Option<String>;
    fn is_integer(value: Value) -> bool;
    fn source_spelling(inst: Inst) -> Option<String>;
    fn shader_details(inst: Inst) -> Option<ShaderDetails>;
} iterators {
    fn arguments() -> Value;
});
