//! The analysis of the whole function, from which updates go on.

use super::Scoped;
use super::mirror::{BlockData, CycleData, InstData, Mirror, ValueData};
use crate::engine::{self, Details, Leaving};
use crate::graph::{ControlFlow, Hierarchy};
use crate::support::{NONE, Table};
use crate::verify::require_valid;
use crate::{
    Block, Edit, Function, Graph, Inst, InstKind, Options, Rule, Uniformity, Value, analyze,
};

/// The step in rank from one block to the next. It leaves room for the blocks that splits add.
pub(super) const RANK_STEP: u64 = 1 << 16;

/// What [`analyze`] gives, with the details unless the function is refined.
#[inline]
pub(crate) fn analyze_in_detail(
    client: &impl Function,
    options: Options,
) -> (Uniformity<'static>, Option<Details>) {
    let function = Scoped::new(client, options);
    if function.is_refined() {
        return (analyze(client, options).detach(), None);
    }
    require_valid(client, options.precision);
    let flow = ControlFlow::new(client);
    let (verdicts, details) = match function.is_in_place {
        true => engine::run_in_detail(client, &flow, options.precision),
        false => engine::run_in_detail(&function, &flow, options.precision),
    };
    (verdicts, Some(details))
}

impl Mirror {
    pub fn analyze<F: Function>(function: &Scoped<'_, F>) -> Self {
        let (verdicts, details) = analyze_in_detail(function.client, function.options);
        match function.is_refined() && function.can_follow_edits() {
            true => Self::cautious(function, verdicts),
            false => Self::new(function, &verdicts, details.as_ref()),
        }
    }

    pub fn new<F: Function>(
        function: &Scoped<'_, F>,
        verdicts: &Uniformity<'_>,
        details: Option<&Details>,
    ) -> Self {
        Self::with_flow((function, &ControlFlow::new(function)), verdicts, details)
    }

    pub fn with_flow<F: Function>(
        (function, flow): (&Scoped<'_, F>, &ControlFlow),
        verdicts: &Uniformity<'_>,
        details: Option<&Details>,
    ) -> Self {
        let details = details.filter(|it| !it.depends_on_limits);
        let mut this = Self {
            entry: flow.cfg.entry(),
            is_exact: true,
            is_local: details.is_some(),
            is_union: details.is_some_and(|it| it.is_union),
            ..Self::default()
        };
        this.copy_graph(flow, verdicts);
        this.copy_insts(function, verdicts);
        if let Some(details) = details {
            this.note_spans(flow.hierarchy());
            this.note_cycles(function, flow, verdicts, details);
            this.note_phis(function.is_full());
        }
        // So that the first edits need not move the tables.
        this.blocks.reserve(function.num_blocks() / 8);
        this.insts.reserve(function.num_insts() / 8);
        this.values.reserve(function.num_values() / 8);
        this
    }

    /// A number that is not in use looks like an input. It is none unless it was one in the `old`
    /// mirror, or `edits` say so.
    pub fn forget_unused_numbers(&mut self, old: &Self, edits: &[Edit]) {
        let is_input = |it: &ValueData| it.is_known && it.definition == NONE;
        let mut are_inputs: Table<bool> = old.values.iter().map(is_input).collect();
        are_inputs.resize(self.values.len(), false);
        for edit in edits {
            if let Edit::InputAdded(value) = edit {
                (are_inputs.get_mut(value.index()).into_iter()).for_each(|it| *it = true);
            }
        }
        for (data, is_input) in self.values.iter_mut().zip(are_inputs.iter()) {
            if !is_input && data.definition == NONE && data.first_use == NONE {
                *data = ValueData::UNKNOWN;
            }
        }
    }

    fn copy_graph(&mut self, flow: &ControlFlow, verdicts: &Uniformity<'_>) {
        let (cfg, hierarchy) = (&flow.cfg, flow.hierarchy());
        let block = |block| BlockData {
            successors: cfg.successors[block].to_vec(),
            is_known: true,
            is_live: cfg.is_reachable(block),
            cycle: hierarchy.cycles[hierarchy.cycle_of(block)].header,
            parts_threads: verdicts.is_divergent_branch(Block(block)),
            ..BlockData::default()
        };
        self.blocks = (0..cfg.num_blocks()).map(block).collect();
        for (source, target) in cfg.successors.pairs() {
            self.blocks[target].predecessors.push(source);
        }
        self.num_edges = cfg.successors.pool().len();
        // A rank is the length of the longest path to the block, so a short dead end ranks low.
        for block in flow.forward_order(false) {
            let ranks = cfg.predecessors[block]
                .iter()
                .map(|&it| self.blocks[it].rank);
            self.blocks[block].rank = ranks.max().unwrap_or(0) + RANK_STEP;
        }
        self.copy_cycles(hierarchy, NONE, Leaving::Together, |it| it);
    }

    /// Takes over the cycles of a part of the function that lies directly in the cycle `level`.
    /// `block_of` gives the function's number for a block of that part.
    pub fn copy_cycles(
        &mut self,
        hierarchy: &Hierarchy,
        level: u32,
        leaving: Leaving,
        block_of: impl Fn(u32) -> u32,
    ) {
        for cycle in 1..hierarchy.count() {
            let header = block_of(hierarchy.cycles[cycle].header);
            let parent = match hierarchy.cycles[hierarchy.tree.parent(cycle)].header {
                NONE => level,
                header => block_of(header),
            };
            let around = *self.cycle(parent);
            self.blocks[header].headed = CycleData {
                parent,
                outermost: if parent == NONE {
                    header
                } else {
                    around.outermost
                },
                span: around.span,
                depth: around.depth + 1,
                is_irreducible: hierarchy.is_irreducible(cycle),
                within_irreducible: hierarchy.cycles[cycle].within_irreducible,
                is_entangled: false,
                leaving,
                divergent_exit: None,
            };
            self.has_irreducible_cycle |= hierarchy.is_irreducible(cycle);
        }
    }

    fn copy_insts<F: Function>(&mut self, function: &Scoped<'_, F>, verdicts: &Uniformity<'_>) {
        let value = |value| ValueData {
            is_known: true,
            is_divergent: verdicts.is_divergent(value),
            rule: function.rule(value),
            ..ValueData::UNKNOWN
        };
        self.values = (0..function.num_values())
            .map(Value::new)
            .map(value)
            .collect();
        self.has_custom_rule = self.values.iter().any(|it| it.rule == Rule::Custom);
        self.insts = Table::filled(function.num_insts() as u32, InstData::UNKNOWN);
        self.uses.reserve(2 * function.num_insts());
        for block in 0..self.blocks.count() {
            for inst in function.insts(Block(block)) {
                self.copy_inst(function, verdicts, inst, block);
            }
        }
    }

    fn copy_inst<F: Function>(
        &mut self,
        function: &Scoped<'_, F>,
        verdicts: &Uniformity<'_>,
        inst: Inst,
        block: u32,
    ) {
        let mut data = InstData {
            block,
            kind: function.kind(inst),
            ..InstData::UNKNOWN
        };
        data.uses.start = self.uses.count();
        for mut operand in function.uses(inst, data.kind) {
            let value = Value(operand.value);
            let is_uniform = !verdicts.is_divergent(value);
            operand.is_temporal = is_uniform.then(|| verdicts.is_divergent_use(inst, value));
            self.link(self.uses.count(), operand);
        }
        data.uses.end = self.uses.count();
        let mut last = NONE;
        for output in function.outputs(inst) {
            self.values[output.0].definition = inst.0;
            match std::mem::replace(&mut last, output.0) {
                NONE => data.first_output = output.0,
                before => self.values[before].next_output = output.0,
            }
        }
        let is_terminator = data.kind == InstKind::Terminator;
        if is_terminator {
            data.branch_rule = function.branch_rule(inst);
            self.has_custom_rule |= data.branch_rule == Rule::Custom;
        }
        self.insts[inst.0] = data;
        self.blocks[block].num_insts += 1;
        self.num_insts += 1;
        // The engine gives one verdict for all the terminators of a block.
        if is_terminator && self.blocks[block].parts_threads {
            let rule = self.insts[inst.0].branch_rule;
            let is_divergent = !self.is_local || self.follows_rule(function, inst.0, rule, None);
            self.set_branch(inst.0, is_divergent);
        }
    }

    fn note_cycles<F: Function>(
        &mut self,
        function: &Scoped<'_, F>,
        flow: &ControlFlow,
        verdicts: &Uniformity<'_>,
        details: &Details,
    ) {
        let hierarchy = flow.hierarchy();
        if hierarchy.count() == 1 {
            return;
        }
        let variance = engine::variance(function, flow);
        for (data, value) in self.values.iter_mut().zip(0..) {
            data.variance = hierarchy.cycles[variance(Value(value))].header;
        }
        for &(header, leaving) in &details.leaving {
            self.blocks[header].headed.leaving = leaving;
        }
        for block in 0..self.blocks.count() {
            if self.is_divergent_exit(block) {
                let outermost = self.around(block).outermost;
                self.blocks[outermost].headed.divergent_exit = Some(block);
            }
        }
        let entangled = &verdicts.affected.entangled;
        if entangled.is_empty() {
            return;
        }
        // Whatever happens in a part of an irreducible cycle can bear on all of it.
        for &header in entangled {
            let outermost = hierarchy.outermost_irreducible(hierarchy.cycle_of(header));
            self.blocks[hierarchy.cycles[outermost].header]
                .headed
                .is_entangled = true;
        }
        for cycle in &hierarchy.cycles.0[1..] {
            let inherited = self.cycle(self.cycle(cycle.header).parent).is_entangled;
            self.blocks[cycle.header].headed.is_entangled |= inherited;
        }
        if function.is_full() {
            let size = function.num_insts() + self.num_edges;
            self.hierarchy_limit = Some(engine::hierarchy_limit(size));
        } else {
            // LLVM's rules mark such a use only if they come to the exit before the entanglement.
            self.is_local = !self.uses.iter().any(|it| {
                let cycle = self.cycle_of_value(it.value);
                self.cycle(cycle).is_entangled
                    && !self.values[it.value].is_divergent
                    && cycle != self.cycle_of_inst(it.user)
            });
        }
    }

    fn note_phis(&mut self, is_full: bool) {
        let is_phi =
            |&it: &u32| self.insts[it].block != NONE && self.insts[it].kind == InstKind::Phi;
        let phis: Table<u32> = (0..self.insts.count()).filter(is_phi).collect();
        phis.iter().for_each(|&phi| self.describe_phi(phi, is_full));
        for &phi in phis.iter() {
            let (block, output) = (self.insts[phi].block, self.insts[phi].first_output);
            if self.blocks[block].is_join.is_none()
                && !self
                    .operands(phi)
                    .iter()
                    .any(|it| self.is_divergent_use(it))
                && self.tells_of_join(phi) == Ok(true)
            {
                self.blocks[block].is_join = Some(self.values[output].is_divergent);
            }
        }
    }
}
