//! The optional traits, which [`WithPhis`] has if its function does.

// A provided method that is not passed on here would hide the front end's.
#![deny(clippy::missing_trait_methods)]

use std::borrow::Cow;
use std::ops::Range;

use super::WithPhis;
use crate::{
    Access, Address, Algebra, Arithmetic, Assertion, Block, BuiltIn, Cost, Demand, Facts, Func,
    Function, Geometry, IdBits, Inst, LaneOperation, Listing, Meanings, MemoryEvent,
    MemoryOperation, MemorySystem, Needs, Piece, Place, Procedure, Refined, Regions, Role, Scope,
    Source, Synchronization, Value, Variable,
};

/// Gives every default answer. It describes the added phis.
struct NoMeanings;

#[allow(clippy::missing_trait_methods)]
impl Meanings for NoMeanings {
    fn role(&self, _: Inst) -> Role {
        Role::Other
    }
}

impl<F: Function> WithPhis<F> {
    fn own_meanings(&self) -> &dyn Meanings {
        self.function.meanings().unwrap_or(&NoMeanings)
    }

    fn meanings_of(&self, inst: Inst) -> &dyn Meanings {
        match self.is_own(inst) {
            true => self.own_meanings(),
            false => &NoMeanings,
        }
    }
}

impl<F: Function> Meanings for WithPhis<F> {
    fn built_in(&self, value: Value) -> Option<BuiltIn> {
        (value.index() < self.function.num_values()).then(|| self.own_meanings().built_in(value))?
    }

    forward!(own_meanings() {
        fn integer(input: Value) -> Option<u64>;
        fn input(input: Value) -> Option<Source>;
        fn unsigned_parameters() -> Vec<Value>;
        fn geometry() -> Geometry;
        fn memory_system() -> MemorySystem;
        fn lane_operations() -> Vec<(Inst, LaneOperation)>;
        fn may_end_threads() -> bool;
        fn variables_at_entry() -> Vec<Variable>;
        fn starts_threads() -> bool;
        fn regions(value: Value) -> Option<Regions>;
        fn refinable() -> &[Inst];
        fn memory_events(facts: &dyn Facts) -> Vec<(Inst, MemoryEvent)>;
        fn has_independent_lanes() -> bool;
        fn freezes() -> &[Inst];
        fn undefined_values() -> Vec<Value>;
    });

    forward!(meanings_of(_) {
        fn role(inst: Inst) -> Role;
        fn address(inst: Inst) -> Option<Address>;
        fn memory_operations(inst: Inst) -> Vec<MemoryOperation>;
        fn synchronization(inst: Inst, facts: &dyn Facts) -> Vec<Synchronization>;
        fn cost(inst: Inst) -> Cost;
        fn access(inst: Inst) -> Option<Access>;
        fn pieces(inst: Inst, pieces: &mut Vec<Piece>) -> bool;
        fn components(inst: Inst, limit: usize, components: &mut Vec<Range<u32>>) -> bool;
        fn arithmetic(inst: Inst) -> Option<Arithmetic>;
        fn id_bits(inst: Inst, scope: Scope) -> Option<IdBits>;
        fn indices(inst: Inst, indices: &mut Vec<(Value, i64, u32)>) -> Option<u32>;
        fn operation_key(inst: Inst) -> Option<u64>;
        fn algebra(inst: Inst) -> Algebra;
        fn assertion(inst: Inst) -> Option<Assertion>;
        fn edge_taken(terminator: Inst, bits: u64) -> Option<usize>;
        fn constant_operand(inst: Inst, position: usize) -> Source;
        fn call_context(call: Inst) -> u32;
        fn refine(inst: Inst, facts: &dyn Facts) -> Refined;
        fn may_make_poison(inst: Inst) -> bool;
        fn may_order_threads(inst: Inst) -> bool;
    });
}

impl<F: Procedure> Procedure for WithPhis<F> {
    forward!(inner() {
        fn parameters() -> impl Iterator<Item = Option<Value>>;
        fn calls() -> impl Iterator<Item = (Inst, Func)>;
        fn call_arguments(call: Inst) -> impl Iterator<Item = Option<Value>>;
        fn is_return(terminator: Inst) -> bool;
        fn num_results() -> usize;
        fn is_discard(terminator: Inst) -> bool;
        fn demands() -> impl Iterator<Item = (Inst, Demand)>;
        fn needs(facts: &dyn Facts) -> Needs;
    });

    fn encloses(&self, branch: Inst, inst: Inst) -> Option<bool> {
        (self.is_own(branch) && self.is_own(inst)).then(|| self.function.encloses(branch, inst))?
    }
}

impl<F: Listing> Listing for WithPhis<F> {
    forward!(inner() {
        fn name() -> Cow<'_, [u8]>;
        fn arguments() -> impl Iterator<Item = Value>;
        fn value_name(value: Value) -> Option<Cow<'_, [u8]>>;
        fn write_argument(argument: Value, out: &mut Vec<u8>);
        fn is_named(value: Value) -> bool;
        fn own_input_offset() -> Option<usize>;
        fn own_place() -> Option<Place>;
        fn source_name() -> Option<String>;
        fn variables() -> Vec<(Value, String)>;
        fn source_reads() -> Vec<(Value, String)>;
    });

    fn block_name(&self, block: Block) -> Cow<'_, [u8]> {
        match block.index().checked_sub(self.function.num_blocks()) {
            Some(number) => format!("edge.{number}").into_bytes().into(),
            None => self.function.block_name(block),
        }
    }

    fn write_inst(&self, inst: Inst, out: &mut Vec<u8>) {
        match self.phi(inst) {
            Some(phi) => self.function.write_argument(phi.output, out),
            None => self.function.write_inst(inst, out),
        }
    }

    fn callee_name(&self, inst: Inst) -> Option<Cow<'_, [u8]>> {
        self.is_own(inst).then(|| self.function.callee_name(inst))?
    }

    fn source_spelling(&self, inst: Inst) -> Option<String> {
        self.is_own(inst)
            .then(|| self.function.source_spelling(inst))?
    }

    fn shader_details(&self, inst: Inst) -> Option<crate::ShaderDetails> {
        self.is_own(inst)
            .then(|| self.function.shader_details(inst))?
    }

    fn is_listed(&self, inst: Inst) -> bool {
        !self.is_own(inst) || self.function.is_listed(inst)
    }

    fn input_offset(&self, inst: Inst) -> Option<usize> {
        self.is_own(inst)
            .then(|| self.function.input_offset(inst))?
    }

    fn places(&self, inst: Inst) -> Vec<Place> {
        match self.is_own(inst) {
            true => self.function.places(inst),
            false => Vec::new(),
        }
    }

    fn variable_name(&self, id: u32) -> Option<String> {
        self.function.variable_name(id)
    }

    fn is_integer(&self, value: Value) -> bool {
        value.index() < self.function.num_values() && self.function.is_integer(value)
    }
}
