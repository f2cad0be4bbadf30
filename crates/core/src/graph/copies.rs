//! Phis that only copy another value.

use super::{Cfg, DominatorTree};
use crate::Value;
use crate::support::{Lists, NONE, Table};

/// If every chain of phis that feeds a phi passes one value, the phi holds that value on every
/// path. That is dominance in the graph of values that flow into phis.
///
/// An undefined entry counts as a value here: only a join may assume something about it.
pub(crate) struct Copies {
    /// For each value in that graph, its node. Node 0 is a root above all that are no copies.
    node: Table<u32>,
    originals: Table<Value>,
}

impl Copies {
    /// `phis` gives the output and the entries of each that may be a copy.
    pub fn new<E: Iterator<Item = Value>>(
        num_values: usize,
        phis: impl Iterator<Item = (Value, E)>,
    ) -> Self {
        let mut node = Table::default();
        let mut values = Table(vec![Value(0)]);
        let mut is_candidate = Table::filled(1, false);
        let mut edges = Vec::new();
        for (output, entries) in phis {
            node.resize(num_values, NONE);
            let mut node_of = |value: Value| {
                if node[value.0] == NONE {
                    node[value.0] = values.add(value);
                    is_candidate.push(false);
                }
                node[value.0]
            };
            let target = node_of(output);
            edges.extend(entries.map(|value| (node_of(value), target)));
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
