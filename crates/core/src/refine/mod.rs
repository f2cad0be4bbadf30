//! Sees through private memory, the components of vectors and structures, and the bits of ids.
//! `docs/internals/values.md` gives the rules.
//!
//! Each becomes a matter of plain SSA values and phis, which are added to the function. The engine
//! then treats them like any others.

mod bits;
mod components;
mod demand;
mod flatten;
mod ids;
mod meanings;
mod memory;
mod parts;
mod placement;
mod rewrite;
mod slots;
mod trail;
mod undefined;
mod view;

use std::cmp::Reverse;

use components::Components;
use demand::Need;
pub use meanings::{Access, Arithmetic, IdBits, Meanings, Operator, Piece, Role, Source};
use memory::Memory;
use parts::Parts;
use rewrite::{Additions, Cursor, Rewrite};
pub(crate) use slots::MAX_OFFSET;
use slots::Slots;
pub use undefined::UndefinedValues;
use view::View;

use crate::analysis::{Settings, analyze_with};
use crate::graph::{Cfg, DominatorTree, preorder};
use crate::sabotage::{Excess, allows};
use crate::table::Table;
use crate::{Block, Function, Options, Precision, Scope, Uniformity, Value};

/// The most parts in which a value is kept.
const MAX_PARTS: usize = 64;

/// A function's structure, rewritten so that the engine can see more. Make it once, and analyse
/// with it as often as needed.
pub(crate) struct Refinement(Option<Box<Additions>>);

impl Refinement {
    /// Reads the structure of `function`, but neither its rules nor the scope.
    pub fn new<F: Function>(function: &F, precision: Precision, excess: Option<Excess>) -> Self {
        Self::assuming(function, precision, excess, &[])
    }

    /// Does not see through the `assumed` values, so that their rules reach all their users.
    pub fn assuming<F: Function>(
        function: &F,
        precision: Precision,
        excess: Option<Excess>,
        assumed: &[(Value, Scope)],
    ) -> Self {
        let meanings = function.meanings().filter(|_| precision == Precision::Full);
        let context = meanings.and_then(|it| Context::new(function, it, Taken(excess)));
        Self(
            context
                .and_then(|it| it.rewrite(false, assumed))
                .map(Box::new),
        )
    }

    /// `function` must have the structure that this was made from. Its rules may be others.
    pub fn analyze<'f, F: Function>(&self, function: &'f F, options: Options) -> Uniformity<'f> {
        let settings = Settings {
            precision: options.precision,
            left_out: None,
        };
        let Some(additions) = &self.0 else {
            return analyze_with(function, settings);
        };
        let view = View {
            function,
            additions,
            scope: options.scope,
        };
        let mut verdicts = analyze_with(&view, settings).of_same_structure(function);
        let marks = &mut verdicts.marks;
        marks.values.truncate(function.num_values());
        (marks.temporal_uses).retain(|&(user, _), _| user.0 < additions.first_inst);
        verdicts
    }
}

/// The rule that a test has made too generous, if any.
#[derive(Clone, Copy, Default)]
struct Taken(Option<Excess>);

impl Taken {
    #[inline]
    fn is(self, excess: Excess) -> bool {
        allows(self.0, excess)
    }
}

/// What all the steps of the rewriting read.
struct Context<'a, F> {
    function: &'a F,
    meanings: &'a dyn Meanings,
    taken: Taken,
    roles: Table<Role>,
    has_slots: bool,
    has_ids: bool,
    cfg: Cfg,
    /// The reachable blocks. Each follows its dominators, and its predecessors outside cycles.
    order: Vec<u32>,
}

impl<'a, F: Function> Context<'a, F> {
    /// Nothing if the function has no instruction from which a gain could start.
    fn new(function: &'a F, meanings: &'a dyn Meanings, taken: Taken) -> Option<Self> {
        let mut roles = Table::filled(function.num_insts() as u32, Role::Other);
        let (mut has_slots, mut has_ids, mut has_parts) = (false, false, false);
        for block in (0..function.num_blocks()).map(Block::new) {
            for inst in function.insts(block) {
                let role = meanings.role(inst);
                has_slots |= role == Role::Slot;
                has_ids |= role == Role::ThreadId;
                has_parts |= matches!(role, Role::Insert { .. } | Role::Shuffle);
                roles[inst.0] = role;
            }
        }
        if !(has_slots || has_ids || has_parts) {
            return None;
        }
        let cfg = Cfg::new(function);
        let mut order: Vec<u32> = (0..cfg.search.preorder.count()).collect();
        order.sort_unstable_by_key(|&number| (Reverse(cfg.search.end[number]), number));
        (order.iter_mut()).for_each(|number| *number = cfg.search.preorder[*number]);
        Some(Self {
            function,
            meanings,
            taken,
            roles,
            // A phi in the entry block would have no entry for a slot's first contents.
            has_slots: has_slots && cfg.predecessors[cfg.entry()].is_empty(),
            has_ids,
            cfg,
            order,
        })
    }

    /// Keeps what each block dominates together, as following the slots' contents requires.
    fn order_by_dominators(&mut self, dominators: &DominatorTree) {
        let mut number = Table::filled(self.cfg.num_blocks(), 0);
        (self.order.iter().zip(0..)).for_each(|(&block, index)| number[block] = index);
        let parent = |index: u32| number[dominators.immediate(self.order[index as usize])];
        let (place, _) = preorder(self.order.len() as u32, parent);
        (self.order).sort_unstable_by_key(|&block| place[number[block]]);
    }

    fn rewrite(mut self, leaves_trail: bool, assumed: &[(Value, Scope)]) -> Option<Additions> {
        let dominators = self.has_slots.then(|| DominatorTree::new(&self.cfg));
        if let Some(dominators) = &dominators {
            self.order_by_dominators(dominators);
        }
        let slots = Slots::new(&self, dominators.as_ref());
        let needs = demand::needs(&self, &slots);
        if needs.is_none() && !self.has_ids {
            return None;
        }
        let function = self.function;
        let mut rewrite = Rewrite::new(function);
        rewrite.additions.trail = leaves_trail.then(Box::default);
        let mut parts = Parts::new(function.num_values() as u32, self.taken);
        parts.opaque.extend(assumed.iter().map(|it| it.0));
        if let Some(needs) = needs {
            let mut memory =
                (dominators.as_ref()).map(|tree| Memory::new(&self, &slots, tree, &mut rewrite));
            let mut components = Components::new(&self);
            for &block in &self.order {
                if let Some(memory) = &mut memory {
                    memory.enter(block);
                }
                for inst in function.insts(Block(block)) {
                    if let Some(memory) = &mut memory {
                        let mut at = Cursor::after(inst, block, function.kind(inst));
                        memory.visit(inst, &mut at, &mut rewrite, &mut parts);
                    }
                    if needs[inst.0] != Need::Nothing {
                        components.visit((block, inst), needs[inst.0], &mut rewrite, &mut parts);
                    }
                }
                if let Some(memory) = &mut memory {
                    memory.leave(block, &mut rewrite, &mut parts);
                }
            }
            components.finish(&mut rewrite, &mut parts);
        }
        if self.has_ids {
            ids::refine(&self, &mut rewrite, &parts);
        }
        rewrite.finish()
    }
}
