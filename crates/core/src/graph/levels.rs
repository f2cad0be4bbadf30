//! An order in which to visit functions that refer to each other.

use crate::Func;
use crate::support::{Lists, NONE, Table};

/// Each function refers only to those of lower levels, and to those that lead back to it, which
/// share its level.
#[derive(Clone, Default)]
pub(crate) struct Levels(Table<u32>);

impl Levels {
    pub fn new(references: &Lists) -> Self {
        Self(Search::new(references).run())
    }

    /// Whether `to`, which `from` refers to, leads back to `from`.
    pub fn is_recursive(&self, from: Func, to: Func) -> bool {
        self.0[to.0] >= self.0[from.0]
    }

    /// Those of `functions` on each level, from the lowest up.
    pub fn group(&self, functions: impl Iterator<Item = Func>) -> Vec<Vec<Func>> {
        let mut groups = Vec::new();
        for function in functions {
            let level = self.0[function.0] as usize;
            if groups.len() <= level {
                groups.resize_with(level + 1, Vec::new);
            }
            groups[level].push(function);
        }
        groups
    }
}

/// Tarjan's search for strongly connected components.
struct Search<'a> {
    references: &'a Lists,
    /// The lowest position on `open` that each function is known to lead to.
    lowest: Table<u32>,
    level: Table<u32>,
    /// The functions whose component is not complete.
    open: Table<u32>,
    /// Each function being searched, its position on `open` and its next reference.
    path: Vec<(u32, u32, usize)>,
}

impl<'a> Search<'a> {
    fn new(references: &'a Lists) -> Self {
        Self {
            references,
            lowest: Table::filled(references.num_keys(), NONE),
            level: Table::filled(references.num_keys(), NONE),
            open: Table::default(),
            path: Vec::new(),
        }
    }

    fn run(mut self) -> Table<u32> {
        for root in 0..self.references.num_keys() {
            if self.lowest[root] == NONE {
                self.enter(root);
            }
            while let Some((function, position, next)) = self.path.last_mut() {
                let (function, position) = (*function, *position);
                match self.references[function].get(*next) {
                    Some(&target) if self.lowest[target] == NONE => self.enter(target),
                    Some(&target) => {
                        *next += 1;
                        if self.level[target] == NONE {
                            self.lowest[function] = self.lowest[function].min(self.lowest[target]);
                        }
                    }
                    None => {
                        self.path.pop();
                        if self.lowest[function] == position {
                            self.close_component(position);
                        }
                    }
                }
            }
        }
        self.level
    }

    fn enter(&mut self, function: u32) {
        let position = self.open.add(function);
        self.lowest[function] = position;
        self.path.push((function, position, 0));
    }

    fn close_component(&mut self, start: u32) {
        let members = self.open.split_off(start as usize);
        let targets = members.iter().flat_map(|&member| &self.references[member]);
        let below = targets.map(|&it| self.level[it]).filter(|&it| it != NONE);
        let level = below.max().map_or(0, |highest| highest + 1);
        for member in members {
            self.level[member] = level;
        }
    }
}
