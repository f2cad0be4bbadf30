//! From a client's function to a [`Body`].

use super::{Body, Call, Frame, Frames, InstData, Interface, Op, Rules, ScopeSet, ThreadLayout};
use crate::graph::ControlFlow;
use crate::support::{Lists, NONE, Table};
use crate::verify::unfounded_results;
use crate::{
    Access, Block, BuiltIn, Declaration, Func, Function, Inst, InstKind, Launches, Meanings,
    Precision, Procedure, Regions, Role, Rule, Scope, Source, Value,
};

/// How much of a function is lowered.
#[derive(Clone, Copy)]
pub(crate) struct Lowering<'a> {
    pub precision: Precision,
    /// Those whose rules are read.
    pub scopes: &'a [Scope],
    /// Whether to describe the instructions even if the function alone gains nothing by that.
    pub describes_all: bool,
    /// The values that are taken to be uniform, each with its widest scope.
    pub assumed: &'a [(Value, Scope)],
    /// The pointers that are taken to lead to a workgroup's memory.
    pub shared: &'a [Value],
}

impl<'a> Lowering<'a> {
    pub fn new(precision: Precision, scopes: &'a [Scope]) -> Self {
        Self {
            precision,
            scopes,
            describes_all: false,
            assumed: &[],
            shared: &[],
        }
    }

    pub fn function(self, id: Func, function: &impl Function) -> Body {
        log::debug!("lowering {id:?}");
        let mut body = self.structure(id, function);
        body.rules = Table::filled(function.num_values() as u32, Rules::NEVER);
        for &scope in self.scopes {
            for (rules, value) in body.rules.iter_mut().zip(0..) {
                rules.0[scope as usize] = function.rule_within(Value(value), scope);
            }
        }
        for &(value, widest) in self.assumed {
            body.rules[value.0].0[..=widest as usize].fill(Rule::AlwaysUniform);
            body.assumed.push(value);
        }
        body.assumed.sort_unstable();
        body.tokens.extend(function.convergence_tokens());
        if self.precision == Precision::Full {
            body.exchanges.extend(function.exchanges());
            body.exchanges.sort_by_key(|it| it.0);
            if let Some(meanings) = function.meanings() {
                describe(&mut body, meanings, self.describes_all);
                if !body.ops.is_empty() {
                    body.layout =
                        ThreadLayout::new(meanings.geometry(), &Launches::default(), [true; 3]);
                }
                for value in self.shared {
                    body.stated[value.index()].get_or_insert(Source::Pointer(Regions::SHARED));
                }
            }
        }
        body
    }

    pub fn procedure(self, id: Func, function: &impl Procedure, declaration: Declaration) -> Body {
        let mut body = self.function(id, function);
        if !function.is_verified() {
            for (_, result) in unfounded_results(function) {
                body.rules[result.0] = body.rules[result.0].replace_operands(Rule::NeverUniform);
            }
        }
        let meanings = function.meanings().filter(|_| self.describes_all);
        let source = |inst, position, value: Option<Value>| {
            let constant = || Some(meanings?.constant_operand(inst, position));
            (value.map(Source::Value).or_else(constant)).unwrap_or(Source::Constant)
        };
        let call = |(inst, callee)| Call {
            inst,
            callee,
            may_name_globals: true,
            arguments: (function.call_arguments(inst).enumerate())
                .map(|(position, value)| source(inst, position, value))
                .collect(),
        };
        let ends = (0..body.num_blocks()).filter(|&it| body.flow.cfg.successors[it].is_empty());
        let ends = ends.filter_map(|block| body.terminator(block));
        let returns = ends.filter(|&inst| function.is_return(inst));
        let returns = returns.map(|it| (it, source(it, 0, body.operands(it).first().copied())));
        body.interface = Interface {
            parameters: function.parameters().collect(),
            returns: returns.collect(),
            num_results: usize::from(declaration.has_result) * function.num_results().max(1),

            calls: function.calls().map(call).collect(),
        };
        body.interface.calls.sort_by_key(|it| it.inst);
        body
    }

    fn structure(self, id: Func, function: &impl Function) -> Body {
        let (num_blocks, num_insts) = (function.num_blocks() as u32, function.num_insts() as u32);
        let unused = |inst| InstData {
            kind: InstKind::Opaque,
            has_callers_token: false,
            scopes: ScopeSet::ALL,
            block: NONE,
            branch_rules: Rules::ALWAYS,
            operands: 0..0,
            outputs: 0..0,
            origin: Inst(inst),
        };
        let mut insts: Table<_> = (0..num_insts).map(unused).collect();
        let mut operands = Table::with_capacity(2 * insts.len());
        let mut outputs = Table::with_capacity(insts.len());
        let (mut order, mut incoming) = (Lists::default(), Table::default());
        for block in 0..num_blocks {
            order.push(function.insts(Block(block)).map(|inst| inst.0));
            for inst in order[block].iter().map(|&inst| Inst(inst)) {
                let data = &mut insts[inst.0];
                (data.kind, data.block) = (function.kind(inst), block);
                (data.operands.start, data.outputs.start) = (operands.count(), outputs.count());
                if data.kind == InstKind::Phi {
                    incoming.resize(operands.len(), NONE);
                    incoming.extend(function.incoming_blocks(inst).map(|it| it.0));
                } else if data.kind == InstKind::Terminator {
                    for &scope in self.scopes {
                        data.branch_rules.0[scope as usize] =
                            function.branch_rule_within(inst, scope);
                    }
                } else if data.kind == InstKind::Call {
                    // Only the verifier tells the two apart.
                    data.kind = InstKind::Opaque;
                }
                function.operands(inst).for_each(|it| operands.push(it));
                function.outputs(inst).for_each(|it| outputs.push(it));
                (data.operands.end, data.outputs.end) = (operands.count(), outputs.count());
            }
        }
        Body {
            flow: ControlFlow::new(function),
            order,
            insts,
            operands,
            incoming,
            outputs,
            rules: Table(Vec::new()),
            roles: Vec::new(),
            ops: Vec::new(),
            stated: Vec::new(),
            assumed: Vec::new(),
            variables: Vec::new(),
            layout: ThreadLayout::default(),
            guarantees: Vec::new(),
            lane_operations: Vec::new(),
            exchanges: Vec::new(),
            tokens: Vec::new(),
            freezes: Vec::new(),
            refinable: Vec::new(),
            search_budget: function.search_budget(),
            interface: Interface::default(),
            frames: Frames::new(Frame {
                function: id,
                call: None,
                entry: function.entry(),
                blocks: 0..num_blocks,
                insts: 0..num_insts,
                values: 0..function.num_values() as u32,
            }),
        }
    }
}

/// Asks no more than the function can gain by, unless it is to describe `everything`.
fn describe(body: &mut Body, meanings: &dyn Meanings, everything: bool) {
    body.freezes.extend(meanings.freezes());
    body.variables = meanings.variables_at_entry();
    let (mut has_slots, mut has_ids, mut has_parts) = (
        !body.variables.is_empty(),
        !body.exchanges.is_empty(),
        false,
    );
    let mut roles = vec![Role::Other; body.insts.len()];
    for inst in body.all_insts() {
        let role = meanings.role(inst);
        has_slots |= role == Role::Slot;
        has_ids |= role == Role::ThreadId;
        has_parts |= matches!(role, Role::Insert { .. } | Role::Shuffle);
        roles[inst.index()] = role;
    }
    let values = || (0..body.num_values()).map(Value);
    let has_pointers =
        || !meanings.refinable().is_empty() && values().any(|it| meanings.regions(it).is_some());
    let wants_memory = everything || has_slots || has_pointers();
    if !(wants_memory || has_ids) {
        body.roles = if has_parts { roles } else { Vec::new() };
        return;
    }
    let regions = |value| wants_memory.then(|| meanings.regions(value))?;
    let state =
        |it| (meanings.integer(it).map(Source::Bits)).or_else(|| regions(it).map(Source::Pointer));
    body.stated = values().map(state).collect();
    body.ops = vec![Op::Other; roles.len()];
    for inst in body.order.pool().clone().iter().map(|&it| Inst(it)) {
        let output = body
            .output(inst)
            .filter(|_| body.kind(inst) != InstKind::Phi);
        let built_in = output.and_then(|it| meanings.built_in(it));
        if let (Some(output), Some(BuiltIn::GroupSize(axis)), true) = (output, built_in, everything)
        {
            body.stated[output.index()] = Some(Source::GroupSize([0, 1, 2].map(|it| it == axis)));
        }
        let access = || wants_memory.then(|| meanings.access(inst))?;
        body.ops[inst.index()] = if built_in.is_some() || roles[inst.index()] == Role::ThreadId {
            Op::BuiltIn(built_in)
        } else if let Some(mut access) = access() {
            if let Access::Copy { from, .. } = &mut access {
                let source = || Some(meanings.constant_operand(inst, 1));
                from.get_or_insert_with(|| body.add_value(Rules::OPERANDS, source()));
            }
            Op::Access(access)
        } else {
            meanings.arithmetic(inst).map_or(Op::Other, Op::Arithmetic)
        };
    }
    body.roles = roles;
    body.refinable.extend(meanings.refinable());
    body.lane_operations = meanings.lane_operations();
}
