//! The blocks in which cells need phis: the iterated dominance frontiers of their writes.

use super::slots::Slots;
use crate::graph::{Cfg, DominatorTree};
use crate::support::{Lists, NONE, Table};

/// Cells times blocks can be quadratic, so this many steps are allowed for each instruction and
/// edge, beyond a fixed number.
const STEPS_PER_ITEM: usize = 4;
const FREE_STEPS: usize = 1 << 18;
/// What a phi costs, besides its entries.
const STEPS_PER_PHI: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Touch {
    Read,
    Overwrite,
    /// A write that may leave some of the old contents.
    Update,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Unread,
    Tracked,
    /// Its phis were too many.
    Lost,
}

pub(super) struct Placement {
    pub fates: Table<Fate>,
    /// For each block, the cells that have a phi there.
    pub phis: Lists,
}

struct Budget(usize);

impl Budget {
    fn spend(&mut self, steps: usize) -> Option<()> {
        let left = self.0.checked_sub(steps);
        self.0 = left.unwrap_or(0);
        left.map(drop)
    }
}

impl Placement {
    pub fn new(slots: &Slots, cfg: &Cfg, dominators: &DominatorTree, num_insts: usize) -> Self {
        let (mut cells, mut touches) = (Vec::new(), Table::default());
        for it in &slots.uses {
            for cell in it.read.into_iter().flat_map(|place| slots.cells(place)) {
                cells.push(cell);
                touches.push((it.block, Touch::Read));
            }
            let Some(place) = it.written else { continue };
            for cell in slots.cells(place) {
                cells.push(cell);
                touches.push(match place.covers(&slots.bits(cell)) {
                    true => (it.block, Touch::Overwrite),
                    false => (it.block, Touch::Update),
                });
            }
        }
        let by_cell = Lists::group(slots.num_cells(), cells.iter().copied().zip(0..));
        let steps = FREE_STEPS + STEPS_PER_ITEM * (num_insts + cfg.successors.pool().len());
        let mut search = Search {
            cfg,
            dominators,
            frontiers: frontiers(cfg, dominators, Budget(steps)),
            budget: Budget(steps),
            queued: Table::filled(cfg.num_blocks(), NONE),
            has_phi: Table::filled(cfg.num_blocks(), NONE),
            pending: Vec::new(),
            phis: Vec::new(),
        };
        let fates = (0..slots.num_cells())
            .map(|cell| search.place(cell, by_cell[cell].iter().map(|&touch| touches[touch])))
            .collect();
        Self {
            fates,
            phis: Lists::group(cfg.num_blocks(), search.phis.iter().copied()),
        }
    }
}

struct Search<'a> {
    cfg: &'a Cfg,
    dominators: &'a DominatorTree,
    frontiers: Option<Lists>,
    budget: Budget,
    /// For each block, the last cell for which this was so.
    queued: Table<u32>,
    has_phi: Table<u32>,
    pending: Vec<u32>,
    /// Pairs of a block and a cell.
    phis: Vec<(u32, u32)>,
}

impl Search<'_> {
    /// `touches` come in an order in which a block follows its dominators.
    fn place(&mut self, cell: u32, touches: impl Iterator<Item = (u32, Touch)> + Clone) -> Fate {
        if touches.clone().all(|(_, touch)| touch != Touch::Read) {
            return Fate::Unread;
        }
        // If an overwrite comes before every other touch, the cell is dead outside what that
        // dominates. Most variables are like this, and need no phis in the loops around them.
        let dominates_all = |&(first, touch): &(u32, Touch)| {
            let mut blocks = touches.clone().map(|(block, _)| block);
            touch == Touch::Overwrite && blocks.all(|it| self.dominators.dominates(first, it))
        };
        let first = touches.clone().next().filter(dominates_all);
        let top = first.map_or(self.cfg.entry(), |(block, _)| block);
        self.pending.clear();
        for (block, _) in touches.filter(|&(block, touch)| touch != Touch::Read && block != top) {
            self.enqueue(cell, block);
        }
        let before = self.phis.len();
        match self.close(cell, top) {
            Some(()) => Fate::Tracked,
            None => {
                self.phis.truncate(before);
                Fate::Lost
            }
        }
    }

    fn enqueue(&mut self, cell: u32, block: u32) {
        if std::mem::replace(&mut self.queued[block], cell) != cell {
            self.pending.push(block);
        }
    }

    fn close(&mut self, cell: u32, top: u32) -> Option<()> {
        while let Some(block) = self.pending.pop() {
            let range = self.frontiers.as_ref()?.range(block);
            self.budget.spend(range.len())?;
            for index in range {
                let join = self.frontiers.as_ref()?.pool()[index];
                if self.dominators.strictly_dominates(top, join)
                    && std::mem::replace(&mut self.has_phi[join], cell) != cell
                {
                    let entries = self.cfg.predecessors[join].len();
                    self.budget.spend(STEPS_PER_PHI + entries)?;
                    self.phis.push((join, cell));
                    self.enqueue(cell, join);
                }
            }
        }
        Some(())
    }
}

/// Each block's dominance frontier, unless they are too large in all.
fn frontiers(cfg: &Cfg, dominators: &DominatorTree, mut budget: Budget) -> Option<Lists> {
    let mut pairs = Vec::new();
    let mut last_join = Table::filled(cfg.num_blocks(), NONE);
    for (join, mut block) in cfg.predecessors.pairs() {
        while block != dominators.immediate(join)
            && std::mem::replace(&mut last_join[block], join) != join
        {
            budget.spend(1)?;
            pairs.push((block, join));
            block = dominators.immediate(block);
        }
    }
    Some(Lists::group(cfg.num_blocks(), pairs.iter().copied()))
}
