//! The results that are the same by all of a function's returns, because they are read from a part
//! of a slot that nothing writes once the ways to those returns have parted.
//!
//! Each such load is as uniform as the contents were before the threads parted. A slot that is
//! written in a way that [`Access`] does not show has escaped, and its loads are divergent.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::graph::{Cfg, DominatorTree};
use crate::table::Table;
use crate::{Access, Block, Function, Inst, Meanings, Procedure, Value};

const ALL_BITS: Range<i64> = i64::MIN..i64::MAX;
/// A slot with more later writes than this counts as written all over.
const MAX_WRITES: usize = 64;

/// For each result, whether it does not matter which of `returns` a thread takes.
pub(crate) fn settled_results(function: &impl Procedure, returns: &[(Block, Inst)]) -> Vec<bool> {
    find(function, returns).unwrap_or_else(|| vec![false; function.num_results().max(1)])
}

fn find(function: &impl Procedure, returns: &[(Block, Inst)]) -> Option<Vec<bool>> {
    let count = function.num_results();
    let has_all = |it: &(Block, Inst)| function.operands(it.1).count() == count;
    let meanings = (function.meanings()).filter(|_| count > 0 && returns.iter().all(has_all))?;
    let cfg = Cfg::new(function);
    let mut returns = returns.to_vec();
    returns.retain(|it| cfg.is_reachable(it.0.0));
    let scan = Scan::new(
        function,
        meanings,
        &cfg,
        &blocks_after_fork(&cfg, &returns)?,
    )?;

    let mut reads = returns
        .iter()
        .map(|it| function.operands(it.1).map(|it| scan.reads.get(&it)));
    let mut common: Vec<_> = reads.next()?.collect();
    for (own, other) in reads.flat_map(Iterator::enumerate) {
        common[own] = common[own].filter(|&it| Some(it) == other);
    }
    let is_unwritten = |(slot, bits): &(Value, Range<i64>)| {
        let mut writes = scan.writes.get(slot).into_iter().flatten();
        writes.all(|it| it.end <= bits.start || bits.end <= it.start)
    };
    Some(
        common
            .iter()
            .map(|it| it.is_some_and(is_unwritten))
            .collect(),
    )
}

/// The blocks that can follow the last one which lies on every way to a return.
fn blocks_after_fork(cfg: &Cfg, returns: &[(Block, Inst)]) -> Option<Table<bool>> {
    let dominators = DominatorTree::new(cfg);
    let mut fork = returns.first()?.0.0;
    for &(block, _) in returns {
        while !dominators.dominates(fork, block.0) {
            fork = dominators.immediate(fork);
        }
    }
    let (mut is_after, mut pending) = (Table::filled(cfg.num_blocks(), false), vec![fork]);
    while let Some(block) = pending.pop() {
        let successors = cfg.successors[block].iter().copied();
        pending.extend(successors.filter(|&it| !std::mem::replace(&mut is_after[it], true)));
    }
    Some(is_after)
}

/// Where an address leads.
#[derive(Clone, Copy)]
enum Target {
    /// So many bits into a slot, if that is fixed.
    Slot(Value, Option<i64>),
    /// Any slot: it was read from one, or is reserved only after the fork.
    Held,
}

/// What happens to slots after the fork.
#[derive(Default)]
struct Scan {
    targets: FxHashMap<Value, Target>,
    reads: FxHashMap<Value, (Value, Range<i64>)>,
    writes: FxHashMap<Value, Vec<Range<i64>>>,
}

impl Scan {
    /// `None` if a write there may be to any slot.
    fn new(
        function: &impl Function,
        meanings: &dyn Meanings,
        cfg: &Cfg,
        is_after: &Table<bool>,
    ) -> Option<Self> {
        let mut scan = Self::default();
        // The search meets a definition before its uses.
        for &block in cfg.search.preorder.iter() {
            for inst in function.insts(Block(block)) {
                let output = function.outputs(inst).next();
                match (meanings.access(inst), output) {
                    (Some(Access::Reserve { .. }), Some(slot)) => {
                        let target = match is_after[block] {
                            true => Target::Held,
                            false => Target::Slot(slot, Some(0)),
                        };
                        scan.targets.insert(slot, target);
                    }
                    (
                        Some(Access::Offset {
                            base,
                            offset,
                            stride,
                        }),
                        Some(address),
                    ) => {
                        scan.follow(address, base, (stride == 0).then_some(offset));
                    }
                    (Some(Access::Load { address, size }), Some(loaded)) => {
                        scan.read(loaded, address, size, is_after[block]);
                    }
                    _ if !is_after[block] => {}
                    (Some(Access::Store { address, size, .. }), _) => {
                        scan.write(address, Some(size))?
                    }
                    (Some(Access::Fill { address, size, .. }), _) => scan.write(address, size)?,
                    (Some(Access::Copy { to, size, .. }), _) => {
                        to.map_or(Some(()), |address| scan.write(address, size))?;
                    }
                    (Some(_), _) => {
                        (function.operands(inst)).try_for_each(|it| scan.write(it, None))?
                    }
                    (None, _) => {}
                }
            }
        }
        Some(scan)
    }

    fn follow(&mut self, address: Value, base: Value, step: Option<i64>) {
        let target = self.targets.get(&base).map(|&target| match target {
            Target::Slot(slot, at) => Target::Slot(slot, at.and_then(|it| it.checked_add(step?))),
            Target::Held => Target::Held,
        });
        self.targets.extend(target.map(|it| (address, it)));
    }

    fn read(&mut self, loaded: Value, address: Value, size: u32, is_after: bool) {
        let Some(&target) = self.targets.get(&address) else {
            return;
        };
        self.targets.insert(loaded, Target::Held);
        if is_after && let Target::Slot(slot, Some(at)) = target {
            self.reads
                .insert(loaded, (slot, at..at.saturating_add(size.into())));
        }
    }

    fn write(&mut self, address: Value, size: Option<u32>) -> Option<()> {
        match self.targets.get(&address) {
            Some(&Target::Slot(slot, at)) => {
                let writes = self.writes.entry(slot).or_default();
                let bits = at
                    .zip(size)
                    .map(|(at, size)| at..at.saturating_add(size.into()));
                match bits.filter(|_| writes.len() < MAX_WRITES) {
                    Some(bits) => writes.push(bits),
                    None => *writes = vec![ALL_BITS],
                }
                Some(())
            }
            Some(Target::Held) => None,
            None => Some(()),
        }
    }
}
