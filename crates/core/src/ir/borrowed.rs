//! A reference to a function is a function too.

// A provided method that is not passed on here would hide the front end's.
#![deny(clippy::missing_trait_methods)]

use std::borrow::Cow;

use crate::{
    Block, BlockParameters, Demand, Exchange, Facts, Func, Function, Graph, Inst, InstKind,
    Listing, Meanings, Needs, Origin, Place, Precision, Procedure, Rule, Scope, ShaderDetails,
    Value,
};

macro_rules! for_references {
    ($trait:ident { $(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)* }) => {
        impl<F: $trait> $trait for &F {
            $(
                #[inline]
                fn $name(&self, $($argument: $type),*) $(-> $result)? {
                    F::$name(self, $($argument),*)
                }
            )*
        }
    };
}

for_references!(Graph {
    fn num_blocks() -> usize;
    fn entry() -> Block;
    fn successors(block: Block) -> impl Iterator<Item = Block>;
    fn loop_merge(header: Block) -> Option<Block>;
});

for_references!(Function {
    fn num_insts() -> usize;
    fn num_values() -> usize;
    fn insts(block: Block) -> impl Iterator<Item = Inst>;
    fn kind(inst: Inst) -> InstKind;
    fn operands(inst: Inst) -> impl Iterator<Item = Value>;
    fn incoming_blocks(phi: Inst) -> impl Iterator<Item = Block>;
    fn outputs(inst: Inst) -> impl Iterator<Item = Value>;
    fn rule(value: Value) -> Rule;
    fn branch_rule(terminator: Inst) -> Rule;
    fn rule_within(value: Value, scope: Scope) -> Rule;
    fn branch_rule_within(terminator: Inst, scope: Scope) -> Rule;
    fn is_verified() -> bool;
    fn keeps_numbers() -> bool;
    fn has_rules_for(precision: Precision) -> bool;
    fn search_budget() -> Option<u64>;
    fn exchanges() -> impl Iterator<Item = (Inst, Exchange)>;
    fn convergence_tokens() -> &[(Inst, Value)];
    fn meanings() -> Option<&dyn Meanings>;
    fn origin(value: Value) -> Option<Origin>;
    fn is_custom_divergent(inst: Inst, output: Option<Value>, divergent_operands: &[bool]) -> bool;
});

for_references!(BlockParameters {
    fn block_parameters(block: Block) -> impl Iterator<Item = Value>;
    fn edge_arguments(block: Block, edge: usize) -> impl Iterator<Item = Value>;
});

for_references!(Procedure {
    fn parameters() -> impl Iterator<Item = Option<Value>>;
    fn calls() -> impl Iterator<Item = (Inst, Func)>;
    fn call_arguments(call: Inst) -> impl Iterator<Item = Option<Value>>;
    fn is_return(terminator: Inst) -> bool;
    fn num_results() -> usize;
    fn is_discard(terminator: Inst) -> bool;
    fn demands() -> impl Iterator<Item = (Inst, Demand)>;
    fn needs(facts: &dyn Facts) -> Needs;
    fn encloses(branch: Inst, inst: Inst) -> Option<bool>;
});

for_references!(Listing {
    fn name() -> Cow<'_, [u8]>;
    fn arguments() -> impl Iterator<Item = Value>;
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
});
