//! Phis that only copy another value.

use super::index::Index;
use crate::graph::{Cfg, DominatorTree};
use crate::support::{Lists, NONE, Table};
use crate::{Function, Value};

/// If every chain of phis that feeds a phi passes one value, the phi holds that value on every
/// path. That is dominance in the graph of values that flow into phis.
///
/// An undefined entry counts as a value here: only a join may assume something about it.
pub(super) struct Copies {
    /// For each value in that graph, its node. Node 0 is a root above all that are no copies.
    node: Table<u32>,
    originals: Table<Value>,
}

impl Copies {
    pub fn new(index: &Index<'_, impl Function>) -> Self {
        let mut node = Table::default();
        let mut values = Table(vec![Value(0)]);
        let mut is_candidate = Table::filled(1, false);
        let mut edges = Vec::new();
        let blocks = (0..index.cfg.num_blocks()).filter(|&block| index.cfg.is_reachable(block));
        for (phi, output) in blocks.flat_map(|block| index.phis(block)) {
            // The first time that the entry block runs, none of its phis' entries applies.
            if index.block_of(phi) == index.cfg.entry() {
                continue;
            }
            let entries = || index.live_entries(phi).map(|(_, value)| value);
            let not_phis = entries().filter(|&value| index.defining_phi(value).is_none());
            let mut not_phis = not_phis.peekable();
            if index.defining_phi(output).is_none()
                || (not_phis.peek().is_some() && only_item(not_phis).is_none())
            {
                continue;
            }
            node.resize(index.function.num_values(), NONE);
            let mut node_of = |value: Value| {
                if node[value.0] == NONE {
                    node[value.0] = values.add(value);
                    is_candidate.push(false);
                }
                node[value.0]
            };
            let target = node_of(output);
            edges.extend(entries().map(|value| (node_of(value), target)));
            is_candidate[target] = true;
        }
        if !edges.is_empty() {
            let others = (1..values.count()).filter(|&node| !is_candidate[node]);
            edges.extend(others.map(|node| (0, node)));
            let graph =
                Cfg::from_successors(Lists::group(values.count(), edges.iter().copied()), 0);
            let dominators = DominatorTree::new(&graph);
            for &node in &graph.search.preorder.0[1..] {
                if dominators.immediate(node) != 0 {
                    values[node] = values[dominators.immediate(node)];
                }
            }
        }
        Self {
            node,
            originals: values,
        }
    }

    /// The value that `value` copies, or itself.
    #[inline]
    pub fn original(&self, value: Value) -> Value {
        let node = self.node.get(value.index()).copied().unwrap_or(NONE);
        match node {
            NONE => value,
            _ => self.originals[node],
        }
    }
}

/// The one item that all of `items` equal, if there are any.
pub(super) fn only_item<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}
