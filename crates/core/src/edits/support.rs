//! What the pins of a refined function rest on: a graph in which an edge leads from each thing to
//! all that a refinement may have concluded from it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Scoped;
use crate::body::{BodyRef, Op, Single, ends};
use crate::scopes::Prepared;
use crate::support::{Lists, NONE, Table};
use crate::{
    Access, Assertion, Block, Copying, Function, Inst, InstKind, MemoryEvent, Role, Scope, Source,
    Uniformity, Value,
};

/// The nodes that stand for something of the whole function.
#[derive(Clone, Copy)]
pub(super) enum Global {
    /// That no edit has been made.
    Unedited,
    /// That the function has something for whose sake the refinements run at all.
    Worthwhile,
    /// Which edges constants rule out.
    DeadEdges,
    /// All the slots.
    Slots,
    /// Where a lock may be held, or threads be out of step.
    Locks,
    /// The patterns of lane operations.
    Lemmas,
}

const NUM_GLOBALS: u32 = Global::Lemmas as u32 + 1;

/// Its nodes are the instructions by the numbers that they had, then the globals, then the facts of
/// each block, then the slots.
#[derive(Clone)]
pub(super) struct Support {
    pub dependents: Lists,
    /// For each node, whether a pin rests on it and no edit has touched it.
    pub is_intact: Table<bool>,
    /// For each node of an instruction, its present number and whether it has a pin.
    pub insts: Table<(u32, bool)>,
    /// For each value, the nodes that a new use of it touches.
    pub upset_by_use: Lists,
    /// For some addresses in slots, how many bits a new load can read without touching any.
    pub free_to_load: FxHashMap<Value, u32>,
    /// The uses that only the mirror calls divergent in time, each by its user's node.
    pub spared: FxHashSet<(u32, Value)>,
    /// The instructions that no thread passes, by their blocks.
    pub failures: FxHashMap<u32, Vec<u32>>,
    /// Otherwise every load follows its own rule.
    pub may_hold_lock: bool,
}

/// `events` are those of `function`.
pub(super) fn may_hold_lock<F: Function>(
    function: &Scoped<'_, F>,
    events: &[(Inst, MemoryEvent)],
) -> bool {
    let is_harmless = |it| matches!(it, MemoryEvent::Load | MemoryEvent::Barrier(_));
    let starts_free = function.refining().is_some_and(|it| it.starts_threads());
    function.heeds_locks() && !(starts_free && events.iter().all(|it| is_harmless(it.1)))
}

impl Support {
    /// `is_pinned` has one for each instruction, and `spared` are uses.
    pub fn new<F: Function>(
        function: &Scoped<'_, F>,
        prepared: &Prepared,
        (refined, events): (&Uniformity<'_>, &[(Inst, MemoryEvent)]),
        (is_pinned, spared): (Table<bool>, Vec<(Inst, Value)>),
    ) -> Self {
        let clients = Single(function.client);
        let mut graph = Builder::new(function, prepared, prepared.body.with_clients(&clients));
        graph.add_operands_and_slots();
        let failures = graph.add_facts();
        graph.add_dead_edges();
        graph.add_exchanges(refined);
        graph.add_reasons_to_refine();
        graph.add_locks(events);

        let (count, edges) = (graph.num_nodes(), graph.edges.iter().copied());
        let pinned = (0..is_pinned.count()).filter(|&it| is_pinned[it]);
        let roots = pinned.chain(spared.iter().map(|it| it.0.0));
        let is_intact =
            Lists::group(count, edges.clone().map(|it| (it.1, it.0))).reached_from(roots);
        let upset = (graph.upset_by_use.iter().copied()).filter(|it| is_intact[it.1]);
        Self {
            dependents: Lists::group(count, edges.filter(|it| is_intact[it.1])),
            upset_by_use: Lists::group(function.num_values() as u32, upset),
            is_intact,
            insts: (0..).zip(is_pinned.iter().copied()).collect(),
            free_to_load: graph.free_to_load,
            spared: spared.iter().map(|it| (it.0.0, it.1)).collect(),
            failures,
            may_hold_lock: may_hold_lock(function, events),
        }
    }

    pub fn node(&self, global: Global) -> u32 {
        self.insts.count() + global as u32
    }

    /// The instruction with this `node`, if it has one, now has the number `inst`.
    pub fn renumber(&mut self, node: u32, inst: u32) {
        if node != NONE {
            self.insts[node].0 = inst;
        }
    }
}

struct Builder<'a, F> {
    function: &'a Scoped<'a, F>,
    prepared: &'a Prepared,
    body: BodyRef<'a>,
    /// The client's, block by block.
    insts: Vec<Inst>,
    /// For each value, its instruction or [`NONE`].
    definitions: Table<u32>,
    edges: Vec<(u32, u32)>,
    upset_by_use: Vec<(u32, u32)>,
    free_to_load: FxHashMap<Value, u32>,
}

impl<'a, F: Function> Builder<'a, F> {
    fn new(function: &'a Scoped<'a, F>, prepared: &'a Prepared, body: BodyRef<'a>) -> Self {
        let insts: Vec<_> = body
            .all_insts()
            .filter(|&it| body.is_original(it))
            .collect();
        let mut definitions = Table::filled(function.num_values() as u32, NONE);
        for &inst in &insts {
            (function.outputs(inst)).for_each(|it| definitions[it.0] = inst.0);
        }
        Self {
            function,
            prepared,
            body,
            insts,
            definitions,
            edges: Vec::new(),
            upset_by_use: Vec::new(),
            free_to_load: FxHashMap::default(),
        }
    }

    fn global(&self, global: Global) -> u32 {
        self.function.num_insts() as u32 + global as u32
    }

    fn facts(&self, block: u32) -> u32 {
        self.function.num_insts() as u32 + NUM_GLOBALS + block
    }

    fn slot(&self, slot: u32) -> u32 {
        self.facts(self.body.num_blocks()) + slot
    }

    fn num_nodes(&self) -> u32 {
        self.slot(self.prepared.points_to.slots.len() as u32)
    }

    fn terminators(&self, block: u32) -> impl Iterator<Item = u32> + use<'a, F> {
        let function = self.function;
        let insts = function.insts(Block(block));
        (insts.filter(move |&it| function.kind(it) == InstKind::Terminator)).map(|it| it.0)
    }

    /// An instruction rests on its operands, and on each slot that it has an address in. The slot rests
    /// on it in turn, unless it only loads from there.
    fn add_operands_and_slots(&mut self) {
        let (function, body, points_to) = (self.function, self.body, &self.prepared.points_to);
        // What a copy keeps apart depends on the cells, which any load can cut.
        let has_copies = (body.ops.iter()).any(|it| matches!(it, Op::Access(Access::Copy { .. })));
        let mut may_hold_address = vec![has_copies; points_to.slots.len()];
        for &inst in &self.insts {
            let definitions = function.operands(inst).map(|it| self.definitions[it.0]);
            (self.edges).extend(definitions.filter(|&it| it != NONE).map(|it| (it, inst.0)));
            // Addresses are compared by their places only in a function where something is worth taking apart.
            if matches!(body.op(inst), Op::Arithmetic(_))
                && function
                    .operands(inst)
                    .any(|it| points_to.address(it).is_some())
                && function
                    .outputs(inst)
                    .all(|it| points_to.address(it).is_none())
            {
                self.edges.push((self.global(Global::Unedited), inst.0));
            }
            let loaded = match *body.op(inst) {
                Op::Access(access @ Access::Load { .. }) if !has_copies => ends(access).0,
                Op::Access(Access::Store {
                    address,
                    value: Source::Value(value),
                    ..
                }) if points_to.slots_behind(value).next().is_some() => {
                    (points_to.slots_behind(address))
                        .for_each(|it| may_hold_address[it as usize] = true);
                    None
                }
                _ => None,
            };
            for value in function.operands(inst).chain(function.outputs(inst)) {
                for slot in points_to.slots_behind(value) {
                    self.edges.push((self.slot(slot), inst.0));
                    // A load out of bounds lets the slot escape, as soon as it can be reached.
                    let is_reached = body.flow.cfg.is_reachable(body.block_of(inst));
                    if loaded != Some(value) || !is_reached || points_to.address(value).is_none() {
                        self.edges.push((inst.0, self.slot(slot)));
                    }
                }
            }
        }
        for slot in 0..points_to.slots.len() as u32 {
            (self.edges).push((self.global(Global::Slots), self.slot(slot)));
        }
        for value in (0..function.num_values()).map(Value::new) {
            for slot in points_to.slots_behind(value) {
                self.upset_by_use.push((value.0, self.slot(slot)));
            }
            if let Some(address) = points_to.address(value).filter(|it| it.stride == 0)
                && let &[slot] = points_to.slots_in(address.slots)
                && !may_hold_address[slot as usize]
                && let Ok(offset) = u32::try_from(address.offset)
            {
                let room = points_to.slots[slot as usize].size.saturating_sub(offset);
                self.free_to_load.insert(value, room);
            }
        }
    }

    /// What the affine domain has redefined rests on the facts of its block. Those rest on the facts
    /// of its immediate dominator, on the branch there if that gives any, and on its own assumptions.
    /// Returns the instructions that no thread passes.
    fn add_facts(&mut self) -> FxHashMap<u32, Vec<u32>> {
        let (body, mut failures) = (self.body, FxHashMap::<_, Vec<_>>::default());
        if self.prepared.affine.redefined.is_empty() {
            return failures;
        }
        for value in &self.prepared.affine.redefined {
            let inst = self.definitions[value.0];
            (self.edges).push((self.facts(body.block_of(Inst(inst))), inst));
        }
        for &inst in &self.insts {
            let block = body.block_of(inst);
            match body.assertion(inst) {
                Some(Assertion::Fails) => failures.entry(block).or_default().push(inst.0),
                Some(_) => self.edges.push((inst.0, self.facts(block))),
                None => {}
            }
        }
        let (cfg, dominators) = (&body.flow.cfg, body.flow.dominators());
        for &block in cfg.search.preorder.iter().filter(|&&it| it != cfg.entry()) {
            let (above, own) = (dominators.immediate(block), self.facts(block));
            self.edges.push((self.facts(above), own));
            if let arms @ [_, _] = &cfg.successors[above] {
                let fails = || arms.iter().filter_map(|it| failures.get(it)).flatten();
                if cfg.predecessors[block].len() == 1 || fails().next().is_some() {
                    let causes = self.terminators(above).chain(fails().copied());
                    self.edges.extend(causes.map(|it| (it, own)));
                }
            }
        }
        failures
    }

    /// Dead edges rest on all branches. Dead code, the phis at their ends and all slots rest on them.
    fn add_dead_edges(&mut self) {
        let (body, live, node) = (
            self.body,
            &self.prepared.live,
            self.global(Global::DeadEdges),
        );
        let cfg = &body.flow.cfg;
        let is_dead = |from: u32, to: u32| cfg.is_reachable(from) && !live.contains(from, to);
        if !cfg.successors.pairs().any(|(from, to)| is_dead(from, to)) {
            return;
        }
        for &block in cfg.search.preorder.iter() {
            let has_dead_entry = cfg.predecessors[block].iter().any(|&it| is_dead(it, block));
            let has_dead_exit = cfg.successors[block].iter().any(|&it| is_dead(block, it));
            for inst in self.function.insts(Block(block)) {
                let kind = self.function.kind(inst);
                if kind == InstKind::Terminator && (cfg.can_split(block) || !live.is_live(block)) {
                    self.edges.push((inst.0, node));
                }
                if !live.is_live(block)
                    || (kind == InstKind::Phi && has_dead_entry)
                    || (kind == InstKind::Terminator && has_dead_exit)
                {
                    self.edges.push((node, inst.0));
                }
            }
        }
        for global in [Global::Slots, Global::Locks, Global::Lemmas] {
            self.edges.push((node, self.global(global)));
        }
    }

    /// Lemmas rest on where threads are together. So does an exchange that copies only then, but the
    /// analysis does not let that follow from its own result, which any edit could bring about.
    fn add_exchanges(&mut self, refined: &Uniformity<'_>) {
        let body = self.body;
        let (lemmas, unedited) = (self.global(Global::Lemmas), self.global(Global::Unedited));
        // A quad inherits from the verdicts within a subgroup, which no update follows.
        let is_quad = self.function.options.scope == Scope::Quad;
        for &(inst, exchange) in &body.exchanges {
            let operands = self.function.operands(inst).enumerate();
            let mut others = operands.filter(|it| Some(it.0) != exchange.data);
            let has_one_source = Some(self.function.options.scope) <= exchange.one_source_within
                && others.all(|it| !refined.is_divergent_use(inst, it.1));
            let needs_all_lanes = exchange.copying == Copying::WhenTogether
                && !has_one_source
                && (self.function.outputs(inst)).any(|it| !refined.is_divergent(it));
            (self.edges).extend((is_quad || needs_all_lanes).then_some((unedited, inst.0)));
        }
        self.edges.extend(is_quad.then_some((unedited, lemmas)));
        let (cycles, mut loops) = (body.flow.cycles(), FxHashSet::default());
        for &inst in self.prepared.lemmas.iter().flat_map(|it| &it.exchanges) {
            self.edges.push((lemmas, inst.0));
            loops.extend(cycles.innermost(Block(body.block_of(inst))));
        }
        // A butterfly may be the iterations of its loop.
        for block in (0..body.num_blocks()).filter(|_| !loops.is_empty()) {
            if (cycles.innermost(Block(block))).is_some_and(|it| loops.contains(&it)) {
                let branches = self.terminators(block);
                self.edges.extend(branches.map(|it| (it, lemmas)));
            }
        }
    }

    /// Constants are followed only in a function with a thread id, a slot or the like. One id is
    /// enough to keep that up.
    fn add_reasons_to_refine(&mut self) {
        let (body, node) = (self.body, self.global(Global::Worthwhile));
        let has_role = |role| (self.insts.iter()).filter(move |&&it| body.role(it) == role);
        let id = has_role(Role::ThreadId).next();
        let mut reasons: Vec<_> = id
            .into_iter()
            .chain(has_role(Role::Slot).next())
            .map(|it| it.0)
            .collect();
        if id.is_none() {
            reasons.extend((0..self.prepared.points_to.slots.len() as u32).map(|it| self.slot(it)));
            reasons.extend(body.exchanges.iter().map(|it| it.0.0));
            reasons.extend(body.lane_operations.iter().map(|it| it.0.0));
        }
        self.edges.extend(reasons.into_iter().map(|it| (it, node)));
        self.edges.push((node, self.global(Global::DeadEdges)));
        let refinable = self
            .function
            .refining()
            .map_or(&[][..], |it| it.refinable());
        (self.edges).extend(refinable.iter().chain(&body.freezes).map(|it| (node, it.0)));
    }

    /// Loads and paired results rest on the locks, and those on all other events. A racy read whose
    /// result is not looked at becomes one of these if anything that it flows into gets a use.
    fn add_locks(&mut self, events: &[(Inst, MemoryEvent)]) {
        let (locks, mut unused) = (self.global(Global::Locks), Vec::new());
        let acquires: FxHashSet<_> = self.prepared.acquires().collect();
        let may_hold_lock = may_hold_lock(self.function, events);
        for &(inst, event) in events {
            if matches!(event, MemoryEvent::Load | MemoryEvent::PairedResult(_)) {
                self.edges.push((locks, inst.0));
            } else if may_hold_lock {
                self.edges.push((inst.0, locks));
            }
            unused.extend(
                (event == MemoryEvent::RacyRead && !acquires.contains(&inst)).then_some(inst.0),
            );
        }
        if unused.is_empty() {
            return;
        }
        let first_global = self.global(Global::Unedited);
        let is_data = |it: u32| it < first_global || it >= self.slot(0);
        let data = self
            .edges
            .iter()
            .filter(|it| is_data(it.0) && is_data(it.1));
        let is_reached = Lists::group(self.num_nodes(), data.copied()).reached_from(unused);
        let reached = (0..is_reached.count()).filter(|&it| is_reached[it]);
        self.edges.extend(reached.map(|it| (it, locks)));
        for (&inst, value) in self.definitions.iter().zip(0..) {
            if inst != NONE && is_reached[inst] {
                self.upset_by_use.push((value, locks));
                self.free_to_load.remove(&Value(value));
            }
        }
    }
}
