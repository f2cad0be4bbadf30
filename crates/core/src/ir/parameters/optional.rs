//! The optional traits, which [`WithPhis`] has if its function does.

// A provided method that is not passed on here would hide the front end's.
#![deny(clippy::missing_trait_methods)]

use std::borrow::Cow;
use std::ops::Range;

use super::WithPhis;
use crate::{
    Access, Arithmetic, Block, Demand, Facts, Func, Function, IdBits, Inst, Listing, Meanings,
    MemoryEvent, Needs, Piece, Place, Procedure, Refined, Regions, Role, Scope, Source, Value,
    Variable,
};

impl<F: Function> Meanings for WithPhis<F> {
    fn role(&self, inst: Inst) -> Role {
        (self.meanings_of(inst)).map_or(Role::Other, |it| it.role(inst))
    }

    fn access(&self, inst: Inst) -> Option<Access> {
        self.meanings_of(inst)?.access(inst)
    }

    fn pieces(&self, inst: Inst, pieces: &mut Vec<Piece>) -> bool {
        (self.meanings_of(inst)).is_some_and(|it| it.pieces(inst, pieces))
    }

    fn components(&self, inst: Inst, limit: usize, components: &mut Vec<Range<u32>>) -> bool {
        (self.meanings_of(inst)).is_some_and(|it| it.components(inst, limit, components))
    }

    fn arithmetic(&self, inst: Inst) -> Option<Arithmetic> {
        self.meanings_of(inst)?.arithmetic(inst)
    }

    fn integer(&self, input: Value) -> Option<u64> {
        self.function.meanings()?.integer(input)
    }

    fn id_bits(&self, inst: Inst, scope: Scope) -> Option<IdBits> {
        self.meanings_of(inst)?.id_bits(inst, scope)
    }

    fn id_axis(&self, inst: Inst) -> Option<usize> {
        self.meanings_of(inst)?.id_axis(inst)
    }

    fn size_axis(&self, value: Value) -> Option<usize> {
        self.function.meanings()?.size_axis(value)
    }

    fn axis_bits(&self, axis: usize, scope: Scope) -> Option<IdBits> {
        self.function.meanings()?.axis_bits(axis, scope)
    }

    fn edge_taken(&self, terminator: Inst, bits: u64) -> Option<usize> {
        self.meanings_of(terminator)?.edge_taken(terminator, bits)
    }

    fn variables_at_entry(&self) -> Vec<Variable> {
        (self.function.meanings()).map_or_else(Vec::new, |it| it.variables_at_entry())
    }

    fn starts_threads(&self) -> bool {
        self.function
            .meanings()
            .is_some_and(|it| it.starts_threads())
    }

    fn regions(&self, value: Value) -> Option<Regions> {
        self.function.meanings()?.regions(value)
    }

    fn constant_operand(&self, inst: Inst, position: usize) -> Source {
        (self.meanings_of(inst)).map_or(Source::Constant, |it| it.constant_operand(inst, position))
    }

    fn call_context(&self, call: Inst) -> u32 {
        self.meanings_of(call).map_or(0, |it| it.call_context(call))
    }

    fn refinable(&self) -> &[Inst] {
        self.function.meanings().map_or(&[], |it| it.refinable())
    }

    fn refine(&self, inst: Inst, facts: &dyn Facts) -> Refined {
        (self.meanings_of(inst)).map_or_else(Refined::default, |it| it.refine(inst, facts))
    }

    fn memory_events(&self, facts: &dyn Facts) -> Vec<(Inst, MemoryEvent)> {
        (self.function.meanings()).map_or_else(Vec::new, |it| it.memory_events(facts))
    }

    fn has_independent_lanes(&self) -> bool {
        self.function
            .meanings()
            .is_some_and(|it| it.has_independent_lanes())
    }

    fn freezes(&self) -> &[Inst] {
        self.function.meanings().map_or(&[], |it| it.freezes())
    }

    fn may_make_poison(&self, inst: Inst) -> bool {
        self.meanings_of(inst)
            .is_some_and(|it| it.may_make_poison(inst))
    }

    fn undefined_values(&self) -> Vec<Value> {
        (self.function.meanings()).map_or_else(Vec::new, |it| it.undefined_values())
    }
}

impl<F: Procedure> Procedure for WithPhis<F> {
    fn parameters(&self) -> impl Iterator<Item = Option<Value>> {
        self.function.parameters()
    }

    fn calls(&self) -> impl Iterator<Item = (Inst, Func)> {
        self.function.calls()
    }

    fn call_arguments(&self, call: Inst) -> impl Iterator<Item = Option<Value>> {
        self.function.call_arguments(call)
    }

    fn is_return(&self, terminator: Inst) -> bool {
        self.function.is_return(terminator)
    }

    fn num_results(&self) -> usize {
        self.function.num_results()
    }

    fn is_discard(&self, terminator: Inst) -> bool {
        self.function.is_discard(terminator)
    }

    fn demands(&self) -> impl Iterator<Item = (Inst, Demand)> {
        self.function.demands()
    }

    fn needs(&self, facts: &dyn Facts) -> Needs {
        self.function.needs(facts)
    }

    fn encloses(&self, branch: Inst, inst: Inst) -> Option<bool> {
        (self.is_own(branch) && self.is_own(inst)).then(|| self.function.encloses(branch, inst))?
    }
}

impl<F: Listing> Listing for WithPhis<F> {
    fn name(&self) -> Cow<'_, [u8]> {
        self.function.name()
    }

    fn arguments(&self) -> impl Iterator<Item = Value> {
        self.function.arguments()
    }

    fn block_name(&self, block: Block) -> Cow<'_, [u8]> {
        match block.index().checked_sub(self.function.num_blocks()) {
            Some(number) => format!("edge.{number}").into_bytes().into(),
            None => self.function.block_name(block),
        }
    }

    fn value_name(&self, value: Value) -> Option<Cow<'_, [u8]>> {
        self.function.value_name(value)
    }

    fn write_argument(&self, argument: Value, out: &mut Vec<u8>) {
        self.function.write_argument(argument, out);
    }

    fn write_inst(&self, inst: Inst, out: &mut Vec<u8>) {
        match self.phi_number(inst) {
            Some(phi) => self.function.write_argument(self.outputs[phi].0, out),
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

    fn is_named(&self, value: Value) -> bool {
        self.function.is_named(value)
    }

    fn is_listed(&self, inst: Inst) -> bool {
        !self.is_own(inst) || self.function.is_listed(inst)
    }

    fn input_offset(&self, inst: Inst) -> Option<usize> {
        self.is_own(inst)
            .then(|| self.function.input_offset(inst))?
    }

    fn own_input_offset(&self) -> Option<usize> {
        self.function.own_input_offset()
    }

    fn places(&self, inst: Inst) -> Vec<Place> {
        match self.is_own(inst) {
            true => self.function.places(inst),
            false => Vec::new(),
        }
    }

    fn own_place(&self) -> Option<Place> {
        self.function.own_place()
    }

    fn source_name(&self) -> Option<String> {
        self.function.source_name()
    }

    fn variables(&self) -> Vec<(Value, String)> {
        self.function.variables()
    }
}
