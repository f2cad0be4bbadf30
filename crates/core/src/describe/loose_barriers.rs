//! Barriers at which threads may meet though each is at another instruction.
//!
//! Such barriers pair up by count, so converged threads lie between the same two only if they have
//! passed the same sequence. That sequence is treated as an SSA value which each barrier redefines.
//! It is divergent where a phi of it would be, and after a cycle that threads leave apart.

use rustc_hash::FxHashMap;

use super::locks::{Events, MemoryEvent};
use crate::graph::Cfg;
use crate::{Block, Cycles, Func, Graph, Inst, Scope, Uniformity, Value};

/// Loose barriers of different families never pair up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierFamily {
    /// Those among the lanes of a subgroup.
    Lanes,
    /// Those among subgroups.
    Subgroups,
}

impl BarrierFamily {
    /// Every family.
    pub const ALL: [Self; 2] = [Self::Lanes, Self::Subgroups];

    /// The scopes within which it matters whether threads have passed the same barriers.
    pub fn scopes(self) -> &'static [Scope] {
        match self {
            Self::Lanes => &[Scope::Subgroup],
            Self::Subgroups => &[Scope::Workgroup, Scope::Subgroup],
        }
    }
}

/// A barrier, or a half of one, that pairs up with others of its family at any instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LooseBarrier {
    /// See [`BarrierFamily`].
    pub family: BarrierFamily,
    /// Two with one key do the same.
    pub key: u64,
    /// The scope whose threads all wait there.
    pub waits_for: Option<Scope>,
    /// The instruction and its operand that say which barrier it is, unless a constant does.
    pub selector: Option<(Inst, Value)>,
}

/// The verdicts on a function within some scopes. In any other, every branch may be divergent.
pub type Verdicts<'a> = [(Scope, Uniformity<'a>)];

/// `events`, with a [`MemoryEvent::OutOfStep`] wherever converged threads can come to differ in the
/// loose barriers that they have passed. `passes` says whether a callee may hold one of a family.
pub(super) fn with_out_of_step(
    graph: &impl Graph,
    events: &Events,
    verdicts: &Verdicts<'_>,
    passes: impl Fn(Func, BarrierFamily) -> bool,
) -> Vec<(Block, MemoryEvent)> {
    let within = |scope| verdicts.iter().find(|it| it.0 == scope).map(|it| &it.1);
    let out_of_step = |family, scope| {
        let limit = (scope > Scope::Subgroup).then_some(Scope::Subgroup);
        MemoryEvent::OutOfStep(family, limit)
    };
    let (mut all, mut at_returns) = (Vec::new(), Vec::new());
    for family in BarrierFamily::ALL {
        let steps = events.iter().filter_map(|&(block, event)| match event {
            MemoryEvent::LooseBarrier(it) if it.family == family => Some((block, it.key)),
            MemoryEvent::Call(callee) if passes(callee, family) => Some((block, callee.0.into())),
            _ => None,
        });
        let steps: Vec<_> = steps.collect();
        if steps.is_empty() {
            continue;
        }
        let sequences = Sequences::new(graph, &steps);
        for &scope in family.scopes() {
            let blocks = sequences.divergent_blocks(graph, within(scope));
            all.extend(blocks.iter().map(|&it| (it, out_of_step(family, scope))));
        }
        let returns = events.iter().filter(|it| it.1 == MemoryEvent::Return);
        let mut ends = returns.filter_map(|it| sequences.at_end[it.0.index()]);
        if ends.next().is_some_and(|first| ends.any(|it| it != first)) {
            at_returns.push(out_of_step(family, Scope::Subgroup));
        }
    }
    for &(block, event) in events {
        match event {
            MemoryEvent::Return => all.extend(at_returns.iter().map(|&it| (block, it))),
            MemoryEvent::LooseBarrier(LooseBarrier {
                family,
                selector: Some((inst, value)),
                ..
            }) => {
                let differs = |&&scope: &&Scope| {
                    within(scope).is_none_or(|it| it.is_divergent_use(inst, value))
                };
                let scopes = family.scopes().iter().filter(differs);
                all.extend(scopes.map(|&it| (block, out_of_step(family, it))));
            }
            _ => {}
        }
        all.push((block, event));
    }
    all.sort_by_key(|it| it.0);
    all
}

/// A value numbering of the sequences of barriers that lead to each block.
struct Sequences<'g> {
    cycles: Cycles<'g>,
    /// For each cycle.
    has_barrier: Vec<bool>,
    /// For each block, whether it can be reached with different sequences.
    has_phi: Vec<bool>,
    /// For each reachable block.
    at_end: Vec<Option<usize>>,
}

impl<'g> Sequences<'g> {
    /// `steps` has the block and the key of each barrier, ordered as events are.
    fn new(graph: &'g impl Graph, steps: &[(Block, u64)]) -> Self {
        let (cfg, cycles, count) = (Cfg::new(graph), Cycles::new(graph), graph.num_blocks());
        let mut has_barrier = vec![false; cycles.iter().len()];
        for &(block, _) in steps {
            let mut around = cycles.innermost(block);
            while let Some(cycle) = around.filter(|it| !has_barrier[it.index()]) {
                has_barrier[cycle.index()] = true;
                around = cycles.parent(cycle);
            }
        }
        // In reverse postorder only the header of a cycle comes before a predecessor.
        let search = &cfg.search;
        let mut order: Vec<_> = (0..search.preorder.count()).collect();
        order.sort_by_key(|&number| (std::cmp::Reverse(search.end[number]), number));
        let (mut has_phi, mut at_end) = (vec![false; count], vec![None; count]);
        // A sequence that starts at a block has that block's number.
        let mut extensions = FxHashMap::default();
        for block in order.into_iter().map(|it| Block(search.preorder[it])) {
            let headed = (cycles.innermost(block)).filter(|&it| cycles.header(it) == block);
            let predecessors = cfg.predecessors[block.0].iter();
            let mut incoming = predecessors.filter_map(|&it| at_end[it as usize]);
            let first = incoming.next();
            has_phi[block.index()] = incoming.any(|it| Some(it) != first)
                || headed.is_some_and(|it| has_barrier[it.index()] || !cycles.is_reducible(it));
            let mut sequence = (first.filter(|_| !has_phi[block.index()])).unwrap_or(block.index());
            let from = steps[steps.partition_point(|it| it.0 < block)..].iter();
            for &(_, key) in from.take_while(|it| it.0 == block) {
                let new = count + extensions.len();
                sequence = *extensions.entry((sequence, key)).or_insert(new);
            }
            at_end[block.index()] = Some(sequence);
        }
        Self {
            cycles,
            has_barrier,
            has_phi,
            at_end,
        }
    }

    /// The blocks from which on converged threads may have passed different sequences.
    fn divergent_blocks(
        &self,
        graph: &impl Graph,
        verdicts: Option<&Uniformity<'_>>,
    ) -> Vec<Block> {
        let blocks = (0..graph.num_blocks()).map(Block::new);
        let has_phi = |block: &Block| self.has_phi[block.index()];
        let Some(verdicts) = verdicts.filter(|_| self.has_phi.contains(&true)) else {
            return blocks.filter(has_phi).collect();
        };
        let mut found: Vec<_> = verdicts.joins(graph).iter().map(|it| it.block).collect();
        found.extend((verdicts.entangled_cycles()).flat_map(|it| self.cycles.blocks(it)));
        found.retain(has_phi);
        let left_apart = verdicts.cycles_with_divergent_exit();
        for cycle in left_apart.filter(|it| self.has_barrier[it.index()]) {
            let targets = self
                .cycles
                .blocks(cycle)
                .flat_map(|it| graph.successors(it));
            found.extend(targets.filter(|&it| !self.cycles.contains(cycle, it)));
        }
        found
    }
}
