//! The hierarchies that other search orders give an irreducible graph.

use super::hierarchy::Draft;
use super::{Cfg, DominatorTree, Hierarchy, ROOT};
use crate::support::Table;

/// What all hierarchies have in common: an irreducible cycle gets as its heads all the blocks
/// that can, in some hierarchy, head it or a cycle that takes its place one level down.
///
/// Those are its blocks that share the header's immediate dominator. Whatever one of them strictly
/// dominates is found after it by every search, so the cycles there do not depend on the choice.
pub(crate) fn common_hierarchy(
    cfg: &Cfg,
    dominators: &DominatorTree,
    found: &Hierarchy,
) -> Hierarchy {
    let mut draft = Draft::new(cfg.num_blocks());
    let is_beside_header = |block, cycle| {
        found.is_irreducible(cycle)
            && dominators.immediate(block) == dominators.immediate(found.cycles[cycle].header)
    };
    // For each found cycle, the outermost one that it is merged into, and that one's new number.
    let mut merged = Table(vec![(ROOT, ROOT)]);
    for cycle in 1..found.count() {
        let header = found.cycles[cycle].header;
        let around = merged[found.tree.parent(cycle)];
        merged.push(if is_beside_header(header, around.0) {
            around
        } else {
            (cycle, draft.add_cycle(around.1, &[header]))
        });
    }
    for block in 0..cfg.num_blocks() {
        let (outermost, cycle) = merged[found.cycle_of(block)];
        draft.innermost[block] = cycle;
        if is_beside_header(block, outermost) {
            draft.add_head(cycle, block);
        }
    }
    Hierarchy::finish(draft, cfg)
}

/// Every way to give the cycles of `common` that are `open`, and those inside them, a single
/// header each. `None` if there are more than `limit`, or finding them visits more than `budget`
/// blocks.
pub(crate) fn every_hierarchy(
    cfg: &Cfg,
    common: &Hierarchy,
    open: &Table<bool>,
    limit: usize,
    budget: usize,
) -> Option<Vec<Hierarchy>> {
    let mut splitter = Splitter {
        cfg,
        common,
        open,
        budget,
        choices: Vec::new(),
        marks: Table::filled(cfg.num_blocks(), 0),
        last_mark: 0,
    };
    let mut hierarchies = Vec::new();
    while hierarchies.len() < limit {
        hierarchies.push(Hierarchy::finish(splitter.draft()?, cfg));
        // Count on like an odometer. The choices after the one that changes are made afresh.
        let choices = &mut splitter.choices;
        while choices.pop_if(|it| it.taken + 1 == it.options).is_some() {}
        match splitter.choices.last_mut() {
            Some(choice) => choice.taken += 1,
            None => return Some(hierarchies),
        }
    }
    None
}

struct Choice {
    taken: usize,
    options: usize,
}

struct Splitter<'a> {
    cfg: &'a Cfg,
    common: &'a Hierarchy,
    open: &'a Table<bool>,
    budget: usize,
    choices: Vec<Choice>,
    marks: Table<u32>,
    last_mark: u32,
}

impl Splitter<'_> {
    /// Builds a hierarchy by its definition: find the components, remove their heads, repeat.
    fn draft(&mut self) -> Option<Draft> {
        let mut draft = Draft::new(self.cfg.num_blocks());
        let mut regions = vec![(ROOT, self.cfg.search.preorder.0.clone())];
        let mut choices_made = 0;
        while let Some((parent, blocks)) = regions.pop() {
            self.budget = self.budget.checked_sub(blocks.len())?;
            for mut component in self.cyclic_components(&blocks) {
                let mut heads = self.entries(&component, parent, &draft);
                let cycle = self.common.cycle_of(heads[0]);
                if self.open[cycle] {
                    if self.choices.len() == choices_made {
                        self.choices.push(Choice {
                            taken: 0,
                            options: heads.len(),
                        });
                    }
                    heads = vec![heads[self.choices[choices_made].taken]];
                    choices_made += 1;
                } else {
                    let is_head = |&&block: &&u32| {
                        self.common.blocks[block].is_head && self.common.cycle_of(block) == cycle
                    };
                    heads = component.iter().filter(is_head).copied().collect();
                }
                let cycle = draft.add_cycle(parent, &heads);
                let removed = self.mark(&heads);
                component.retain(|&block| self.marks[block] != removed);
                component
                    .iter()
                    .for_each(|&block| draft.innermost[block] = cycle);
                regions.push((cycle, component));
            }
        }
        Some(draft)
    }

    /// The blocks of `component` that a search can reach first. It gets there from the parent's
    /// header, so an edge from outside the parent does not count.
    fn entries(&mut self, component: &[u32], parent: u32, draft: &Draft) -> Vec<u32> {
        let inside = self.mark(component);
        let is_outer =
            |&source: &u32| self.marks[source] != inside && draft.is_within(source, parent);
        let is_entry = |&&block: &&u32| {
            block == self.cfg.entry() || self.cfg.predecessors[block].iter().any(is_outer)
        };
        component.iter().filter(is_entry).copied().collect()
    }

    fn mark(&mut self, blocks: &[u32]) -> u32 {
        self.last_mark += 1;
        blocks
            .iter()
            .for_each(|&block| self.marks[block] = self.last_mark);
        self.last_mark
    }

    /// The strongly connected components of `blocks` that have an edge, by Kosaraju's two passes.
    fn cyclic_components(&mut self, blocks: &[u32]) -> Vec<Vec<u32>> {
        let unseen = self.mark(blocks);
        let seen = self.mark(&[]);
        let mut finished = Vec::new();
        let mut stack: Vec<(u32, bool)> = blocks.iter().map(|&block| (block, false)).collect();
        while let Some((block, is_finished)) = stack.pop() {
            if is_finished {
                finished.push(block);
            } else if self.marks[block] == unseen {
                self.marks[block] = seen;
                stack.push((block, true));
                let successors = self.cfg.successors[block].iter();
                stack.extend(successors.map(|&successor| (successor, false)));
            }
        }
        let mut components = Vec::new();
        for &start in finished.iter().rev() {
            let mut component = Vec::new();
            let mut pending = vec![start];
            while let Some(block) = pending.pop() {
                if self.marks[block] == seen {
                    self.marks[block] = unseen;
                    component.push(block);
                    pending.extend(&self.cfg.predecessors[block]);
                }
            }
            if component.len() > 1
                || (component.len() == 1 && self.cfg.successors[start].contains(&start))
            {
                components.push(component);
            }
        }
        components
    }
}
