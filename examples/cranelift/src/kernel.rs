//! Cranelift's `Function`, as wavelens sees it.
//!
//! Cranelift has no GPU target, so this makes one up: the first parameter is the thread's id, the
//! others are the same for all threads, and so is all memory but the stack.

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::{self, BlockArg, Opcode, ValueDef};
use wavelens_core::{Block, BlockParameters, Function, Graph, Inst, InstKind, Rule, Value};

/// Blocks, instructions and values have Cranelift's own numbers.
pub struct Kernel<'f> {
    function: &'f ir::Function,
    entry: ir::Block,
    /// Whether a pointer can lead to the stack, where each thread has its own contents.
    leaks_stack: bool,
}

impl<'f> Kernel<'f> {
    /// `None` for a function without blocks. It must have passed Cranelift's verifier.
    pub fn new(function: &'f ir::Function) -> Option<Self> {
        let layout = &function.layout;
        let mut insts = layout.blocks().flat_map(|it| layout.block_insts(it));
        let leaks_stack = insts.any(|inst| {
            let opcode = function.dfg.insts[inst].opcode();
            let gives_stack_address = matches!(
                opcode,
                Opcode::StackAddr
                    | Opcode::DynamicStackAddr
                    | Opcode::GetStackPointer
                    | Opcode::GetFramePointer
            );
            gives_stack_address || opcode.is_call()
        });
        Some(Self {
            function,
            entry: layout.entry_block()?,
            leaks_stack,
        })
    }

    /// An alias stands for its original.
    pub fn value(&self, value: ir::Value) -> Value {
        Value::new(self.function.dfg.resolve_aliases(value).index())
    }

    /// One more value than Cranelift has: whatever a `try_call` returns or throws.
    fn outcome_of_call(&self) -> Value {
        Value::new(self.function.dfg.num_values())
    }

    fn opcode(&self, inst: Inst) -> Opcode {
        self.function.dfg.insts[ir::Inst::new(inst.index())].opcode()
    }

    fn edges(&self, block: Block) -> &[ir::BlockCall] {
        let (dfg, layout) = (&self.function.dfg, &self.function.layout);
        let last = layout.last_inst(ir::Block::new(block.index()));
        last.map_or(&[], |last| {
            dfg.insts[last].branch_destination(&dfg.jump_tables, &dfg.exception_tables)
        })
    }

    fn rule_of_result(&self, opcode: Opcode) -> Rule {
        match opcode {
            // Threads that load from one address at one time get one value.
            Opcode::Load if !self.leaks_stack => Rule::Operands,
            _ if is_pure(opcode) => Rule::Operands,
            // When in doubt, divergent: atomics, calls, the stack, special registers.
            _ => Rule::NeverUniform,
        }
    }
}

/// Whether the results depend on nothing but the operands and immediates.
fn is_pure(opcode: Opcode) -> bool {
    let reads_thread_state = matches!(
        opcode,
        Opcode::StackAddr
            | Opcode::DynamicStackAddr
            | Opcode::GetStackPointer
            | Opcode::GetFramePointer
            | Opcode::GetReturnAddress
            | Opcode::GetExceptionHandlerAddress
            | Opcode::GetPinnedReg
            | Opcode::GlobalValue
            | Opcode::TlsValue
    );
    let has_effect = opcode.can_load() || opcode.can_store() || opcode.other_side_effects();
    !(reads_thread_state || has_effect || opcode.is_call())
}

impl Graph for Kernel<'_> {
    fn num_blocks(&self) -> usize {
        self.function.dfg.num_blocks()
    }

    fn entry(&self) -> Block {
        Block::new(self.entry.index())
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let lists = &self.function.dfg.value_lists;
        let edges = self.edges(block).iter();
        edges.map(|edge| Block::new(edge.block(lists).index()))
    }
}

impl Function for Kernel<'_> {
    fn num_insts(&self) -> usize {
        self.function.dfg.num_insts()
    }

    fn num_values(&self) -> usize {
        self.outcome_of_call().index() + 1
    }

    fn insts(&self, block: Block) -> impl Iterator<Item = Inst> {
        let block = ir::Block::new(block.index());
        let insts = self.function.layout.block_insts(block);
        insts.map(|inst| Inst::new(inst.index()))
    }

    fn kind(&self, inst: Inst) -> InstKind {
        match self.opcode(inst) {
            opcode if opcode.is_terminator() => InstKind::Terminator,
            opcode if is_pure(opcode) => InstKind::Pure,
            _ => InstKind::Opaque,
        }
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let operands = self.function.dfg.inst_args(ir::Inst::new(inst.index()));
        operands.iter().map(|&operand| self.value(operand))
    }

    fn incoming_blocks(&self, _: Inst) -> impl Iterator<Item = Block> {
        std::iter::empty()
    }

    fn outputs(&self, inst: Inst) -> impl Iterator<Item = Value> {
        let results = self.function.dfg.inst_results(ir::Inst::new(inst.index()));
        results.iter().map(|&result| self.value(result))
    }

    fn rule(&self, value: Value) -> Rule {
        let dfg = &self.function.dfg;
        let value = ir::Value::new(value.index());
        // Numbers may go unused, and the outcome of a call has none of Cranelift's.
        if !dfg.value_is_real(value) {
            return Rule::NeverUniform;
        }
        match dfg.value_def(value) {
            ValueDef::Param(block, 0) if block == self.entry => Rule::NeverUniform,
            ValueDef::Param(..) => Rule::Operands,
            ValueDef::Result(inst, _) => self.rule_of_result(dfg.insts[inst].opcode()),
            ValueDef::Union(..) => Rule::NeverUniform,
        }
    }

    /// Some threads may throw where others return.
    fn branch_rule(&self, terminator: Inst) -> Rule {
        match self.opcode(terminator).is_call() {
            true => Rule::NeverUniform,
            false => Rule::Operands,
        }
    }
}

impl BlockParameters for Kernel<'_> {
    fn block_parameters(&self, block: Block) -> impl Iterator<Item = Value> {
        let block = ir::Block::new(block.index());
        let parameters = self.function.dfg.block_params(block);
        parameters.iter().map(|&parameter| self.value(parameter))
    }

    fn edge_arguments(&self, block: Block, edge: usize) -> impl Iterator<Item = Value> {
        let arguments = self.edges(block)[edge].args(&self.function.dfg.value_lists);
        arguments.map(|argument| match argument {
            BlockArg::Value(value) => self.value(value),
            BlockArg::TryCallRet(_) | BlockArg::TryCallExn(_) => self.outcome_of_call(),
        })
    }
}
