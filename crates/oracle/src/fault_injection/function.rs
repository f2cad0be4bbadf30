//! A function whose description is false in places.

// A provided method that is not passed on here would hide the front end's.
#![deny(clippy::missing_trait_methods)]

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use wavelens_core::{
    Access, Address, Algebra, Arithmetic, Assertion, Block, BuiltIn, Cost, Demand, Exchange, Facts,
    Func, Function, Geometry, Graph, IdBits, Inst, InstKind, LaneOperation, Meanings, MemoryEvent,
    MemoryOperation, MemorySystem, Needs, Origin, Piece, Precision, Procedure, Refined, Regions,
    Role, Rule, Scope, Source, Synchronization, Value, Variable,
};

/// The answers that replace those of the front end.
#[derive(Default)]
pub(super) struct Faults {
    pub search_budget: Option<u64>,
    pub operands: FxHashMap<Inst, Vec<Value>>,
    pub rules: FxHashMap<(Value, Scope), Rule>,
    pub branch_rules: FxHashMap<(Inst, Scope), Rule>,
    /// The position of the one operand that decides an instruction's [`Rule::Custom`].
    pub deciding_operands: FxHashMap<Inst, usize>,
    pub exchanges: FxHashMap<Inst, Exchange>,
    /// Calls that pass for instructions of some other sort.
    pub hidden_calls: FxHashSet<Inst>,
    /// Each call with the position of an argument that passes for a constant.
    pub constant_arguments: FxHashSet<(Inst, usize)>,
    /// Returns that pass for dead ends.
    pub hidden_returns: FxHashSet<Inst>,
    pub accesses: FxHashMap<Inst, Access>,
    pub pieces: FxHashMap<Inst, Vec<Piece>>,
    pub arithmetic: FxHashMap<Inst, Arithmetic>,
    pub id_bits: FxHashMap<(Inst, Scope), Option<IdBits>>,
    /// These pass for operations that the core does not compute.
    pub algebra: FxHashMap<Inst, Algebra>,
    pub geometry: Option<Geometry>,
    pub lane_operations: Option<Vec<(Inst, LaneOperation)>>,
    pub doubles_elements: bool,
}

pub(super) struct Misdescribed<F> {
    pub original: F,
    pub faults: Faults,
}

/// Methods that pass the question on to what `self.$source()` returns.
macro_rules! pass_on {
    ($source:ident: $(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        $(fn $name(&self, $($argument: $type),*) -> $result {
            self.$source().$name($($argument),*)
        })*
    };
}

impl<F: Function> Misdescribed<F> {
    fn original(&self) -> &F {
        &self.original
    }

    fn original_meanings(&self) -> &dyn Meanings {
        let meanings = self.original.meanings();
        meanings.expect("only a function with meanings offers its own")
    }
}

impl<F: Function> Graph for Misdescribed<F> {
    pass_on! { original:
        fn num_blocks() -> usize;
        fn entry() -> Block;
        fn successors(block: Block) -> impl Iterator<Item = Block>;
        fn loop_merge(header: Block) -> Option<Block>;
    }
}

impl<F: Function> Function for Misdescribed<F> {
    pass_on! { original:
        fn num_insts() -> usize;
        fn num_values() -> usize;
        fn insts(block: Block) -> impl Iterator<Item = Inst>;
        fn kind(inst: Inst) -> InstKind;
        fn incoming_blocks(phi: Inst) -> impl Iterator<Item = Block>;
        fn outputs(inst: Inst) -> impl Iterator<Item = Value>;
        fn is_verified() -> bool;
        fn keeps_numbers() -> bool;
        fn has_rules_for(precision: Precision) -> bool;
        fn convergence_tokens() -> &[(Inst, Value)];
        fn origin(value: Value) -> Option<Origin>;
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let replaced = self.faults.operands.get(&inst);
        let kept = replaced.is_none().then(|| self.original.operands(inst));
        (kept.into_iter().flatten()).chain(replaced.into_iter().flatten().copied())
    }

    fn rule(&self, value: Value) -> Rule {
        let fault = self.faults.rules.get(&(value, Scope::Subgroup));
        fault.copied().unwrap_or_else(|| self.original.rule(value))
    }

    fn rule_within(&self, value: Value, scope: Scope) -> Rule {
        let fault = self.faults.rules.get(&(value, scope)).copied();
        fault.unwrap_or_else(|| self.original.rule_within(value, scope))
    }

    fn branch_rule(&self, terminator: Inst) -> Rule {
        let fault = self.faults.branch_rules.get(&(terminator, Scope::Subgroup));
        (fault.copied()).unwrap_or_else(|| self.original.branch_rule(terminator))
    }

    fn branch_rule_within(&self, terminator: Inst, scope: Scope) -> Rule {
        let fault = self.faults.branch_rules.get(&(terminator, scope)).copied();
        fault.unwrap_or_else(|| self.original.branch_rule_within(terminator, scope))
    }

    fn search_budget(&self) -> Option<u64> {
        self.faults.search_budget
    }

    fn exchanges(&self) -> impl Iterator<Item = (Inst, Exchange)> {
        self.original
            .exchanges()
            .map(|(inst, exchange)| (inst, *self.faults.exchanges.get(&inst).unwrap_or(&exchange)))
    }

    fn meanings(&self) -> Option<&dyn Meanings> {
        self.original.meanings().and(Some(self))
    }

    fn is_custom_divergent(&self, inst: Inst, output: Option<Value>, divergent: &[bool]) -> bool {
        match self.faults.deciding_operands.get(&inst) {
            Some(&position) => divergent.get(position) == Some(&true),
            None => self.original.is_custom_divergent(inst, output, divergent),
        }
    }
}

impl<F: Procedure> Procedure for Misdescribed<F> {
    pass_on! { original:
        fn parameters() -> impl Iterator<Item = Option<Value>>;

        fn num_results() -> usize;
        fn is_discard(terminator: Inst) -> bool;
        fn demands() -> impl Iterator<Item = (Inst, Demand)>;
        fn needs(facts: &dyn Facts) -> Needs;
        fn encloses(branch: Inst, inst: Inst) -> Option<bool>;
    }

    fn calls(&self) -> impl Iterator<Item = (Inst, Func)> {
        let calls = self.original.calls();
        calls.filter(|(call, _)| !self.faults.hidden_calls.contains(call))
    }

    fn call_arguments(&self, call: Inst) -> impl Iterator<Item = Option<Value>> {
        let constants = &self.faults.constant_arguments;
        let arguments = self.original.call_arguments(call).enumerate();
        arguments.map(move |(position, it)| it.filter(|_| !constants.contains(&(call, position))))
    }

    fn is_return(&self, terminator: Inst) -> bool {
        self.original.is_return(terminator) && !self.faults.hidden_returns.contains(&terminator)
    }
}

impl<F: Function> Meanings for Misdescribed<F> {
    pass_on! { original_meanings:
        fn role(inst: Inst) -> Role;
        fn address(inst: Inst) -> Option<Address>;
        fn memory_operations(inst: Inst) -> Vec<MemoryOperation>;
        fn memory_system() -> MemorySystem;
        fn cost(inst: Inst) -> Cost;
        fn input(input: Value) -> Option<Source>;
        fn synchronization(inst: Inst, facts: &dyn Facts) -> Vec<Synchronization>;
        fn components(inst: Inst, limit: usize, components: &mut Vec<Range<u32>>) -> bool;
        fn integer(input: Value) -> Option<u64>;
        fn freezes() -> &[Inst];
        fn may_make_poison(inst: Inst) -> bool;
        fn undefined_values() -> Vec<Value>;
        fn may_end_threads() -> bool;
        fn edge_taken(terminator: Inst, bits: u64) -> Option<usize>;
        fn variables_at_entry() -> Vec<Variable>;

        fn built_in(value: Value) -> Option<BuiltIn>;
        fn unsigned_parameters() -> Vec<Value>;
        fn operation_key(inst: Inst) -> Option<u64>;
        fn assertion(inst: Inst) -> Option<Assertion>;
        fn starts_threads() -> bool;
        fn regions(value: Value) -> Option<Regions>;
        fn call_context(call: Inst) -> u32;
        fn refinable() -> &[Inst];
        fn refine(inst: Inst, facts: &dyn Facts) -> Refined;
        fn memory_events(facts: &dyn Facts) -> Vec<(Inst, MemoryEvent)>;
        fn has_independent_lanes() -> bool;
        fn may_order_threads(inst: Inst) -> bool;
    }

    fn constant_operand(&self, inst: Inst, position: usize) -> Source {
        match self.original_meanings().constant_operand(inst, position) {
            // A fault has hidden this operand.
            Source::Value(_) => Source::Constant,
            constant => constant,
        }
    }

    fn access(&self, inst: Inst) -> Option<Access> {
        let fault = self.faults.accesses.get(&inst).copied();
        fault.or_else(|| self.original_meanings().access(inst))
    }

    fn pieces(&self, inst: Inst, pieces: &mut Vec<Piece>) -> bool {
        let fault = self.faults.pieces.get(&inst);
        pieces.extend(fault.into_iter().flatten());
        fault.is_some() || self.original_meanings().pieces(inst, pieces)
    }

    fn arithmetic(&self, inst: Inst) -> Option<Arithmetic> {
        let fault = self.faults.arithmetic.get(&inst).copied();
        let arithmetic = fault.or_else(|| self.original_meanings().arithmetic(inst));
        arithmetic.filter(|_| !self.faults.algebra.contains_key(&inst))
    }

    fn algebra(&self, inst: Inst) -> Algebra {
        let fault = self.faults.algebra.get(&inst).copied();
        fault.unwrap_or_else(|| self.original_meanings().algebra(inst))
    }

    fn geometry(&self) -> Geometry {
        (self.faults.geometry).unwrap_or_else(|| self.original_meanings().geometry())
    }

    fn lane_operations(&self) -> Vec<(Inst, LaneOperation)> {
        let fault = self.faults.lane_operations.clone();
        fault.unwrap_or_else(|| self.original_meanings().lane_operations())
    }

    fn indices(&self, inst: Inst, indices: &mut Vec<(Value, i64, u32)>) -> Option<u32> {
        let (first, width) = (
            indices.len(),
            self.original_meanings().indices(inst, indices),
        );
        for index in &mut indices[first..] {
            index.1 <<= u8::from(self.faults.doubles_elements);
        }
        width
    }

    fn id_bits(&self, inst: Inst, scope: Scope) -> Option<IdBits> {
        let fault = self.faults.id_bits.get(&(inst, scope)).copied();
        fault.unwrap_or_else(|| self.original_meanings().id_bits(inst, scope))
    }
}
