//! Values that differ only between the iterations of a loop, on the way to its `break`.
//!
//! A waterfall loop broadcasts one thread's index, and the threads that have the same use it and
//! break. That use lies outside the cycle, where the analysis lets all iterations meet. Structured
//! control flow keeps them apart until the loop's end.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ipa::UnitRef;
use crate::scopes::View;
use crate::{Block, Cycle, Function, Inst, InstKind, Rule, Scope, Uniformity, Value};

/// The most uses that one question looks at.
const MAX_USES: usize = 256;

/// For one unit, within one scope.
pub(super) struct Waterfalls<'a> {
    unit: UnitRef<'a>,
    scope: Scope,
    verdicts: &'a Uniformity<'a>,
    /// Blocks in ascending order, each with a header.
    left_loops: OnceCell<Vec<(Block, Block)>>,
    /// As SROA has left them, so that a load is defined by what it reads.
    definitions: OnceCell<FxHashMap<Value, Inst>>,
}

impl<'a> Waterfalls<'a> {
    pub fn new(unit: UnitRef<'a>, scope: Scope, verdicts: &'a Uniformity<'a>) -> Self {
        Self {
            unit,
            scope,
            verdicts,
            left_loops: OnceCell::new(),
            definitions: OnceCell::new(),
        }
    }

    fn block_of(&self, inst: Inst) -> Block {
        Block(self.unit.prepared.body.block_of(inst))
    }

    fn left_loop(&self, block: Block) -> Option<Cycle> {
        let left_loops =
            (self.left_loops).get_or_init(|| self.unit.prepared.body.flow.left_loops());
        let position = left_loops.binary_search_by_key(&block, |it| it.0);
        let cycles = self.verdicts.cycles();
        (cycles.innermost(left_loops[position.ok()?].1)).filter(|&it| cycles.is_reducible(it))
    }

    fn definition(&self, value: Value) -> Option<Inst> {
        let definitions = self.definitions.get_or_init(|| {
            let view = View::new(self.unit.prepared, self.unit.clients, self.scope);
            let insts = self.unit.prepared.body.all_insts();
            (insts.flat_map(|inst| view.outputs(inst).map(move |it| (it, inst)))).collect()
        });
        definitions.get(&value).copied()
    }

    /// Whether the threads of one iteration of `cycle` run `block` once at most, after it.
    fn is_on_the_way(&self, cycle: Cycle, block: Block) -> bool {
        let cycles = self.verdicts.cycles();
        let encloses = |other| cycles.contains(other, cycles.header(cycle));
        self.left_loop(block) == Some(cycle) && cycles.innermost(block).is_none_or(encloses)
    }

    /// Whether the threads that come to `user` together, from one iteration, agree on `value`.
    pub fn is_uniform(&self, user: Inst, value: Value) -> bool {
        let (body, cycles, start) = (&self.unit.prepared.body, self.verdicts.cycles(), user);
        let (mut pending, mut seen) = (vec![(user, value)], FxHashSet::default());
        while let Some((user, value)) = pending.pop() {
            if !seen.insert((user, value)) || !self.verdicts.is_divergent_use(user, value) {
                continue;
            }
            let cycle = self.left_loop(self.block_of(start));
            let cycle = cycle.filter(|_| seen.len() < MAX_USES);
            let Some((cycle, inst)) = cycle.and_then(|it| Some((it, self.definition(value)?)))
            else {
                return false;
            };
            // These threads ran the definition converged, in the iteration that they are still in.
            if cycles.innermost(self.block_of(inst)) == Some(cycle)
                && !self.verdicts.is_divergent(value)
            {
                continue;
            }
            let follows = body.rules[value.0].within(self.scope) == Rule::Operands;
            let is_phi = body.kind(inst) == InstKind::Phi;
            if !follows || is_phi || !self.is_on_the_way(cycle, self.block_of(inst)) {
                return false;
            }
            pending.extend(body.operands(inst).iter().map(|&operand| (inst, operand)));
        }
        true
    }
}
