//! The numbering of a flow graph's nodes: topological, with cycles and dominated regions unbroken.

use super::flow::{Flow, Node};
use crate::graph::{Hierarchy, ROOT, Tree, preorder};
use crate::support::{Lists, NONE, Table};

pub(super) struct Layout {
    /// For each node, its new number.
    pub number: Table<u32>,
    /// For each node, how many it dominates, itself included.
    pub dominated: Table<u32>,
    /// For each cycle, how many nodes it has.
    pub cycle_size: Table<u32>,
}

impl Layout {
    pub fn new(flow: &Flow, hierarchy: &Hierarchy) -> Self {
        let inner_edges = flow.edges.iter().filter(|edge| edge.leaves == NONE);
        let pairs = inner_edges.map(|edge| (edge.source, edge.target));
        let targets = Lists::group(flow.nodes.count(), pairs);
        let order = topological_order(flow, &targets);
        let (order, cycle_size) = group_by_cycle(flow, hierarchy, &order);
        let (tree, tree_node) = dominator_tree(flow, &targets, hierarchy, &order);
        // An edge leads into a later sibling's subtree or stays in its own, so the preorder is
        // topological too. What a node of a cycle dominates outside it follows the next node.
        let (place, size) = preorder(tree.count(), |node| tree.parent(node));
        Self {
            number: tree_node.iter().map(|&node| place[node] - 1).collect(),
            dominated: tree_node.iter().map(|&node| size[node]).collect(),
            cycle_size,
        }
    }
}

fn topological_order(flow: &Flow, targets: &Lists) -> Table<u32> {
    let mut waiting_for = Table::filled(flow.nodes.count(), 0_u32);
    (targets.pool().iter()).for_each(|&target| waiting_for[target] += 1);
    // Taking the newest first keeps the nodes of one region close in memory. Every node but a
    // block's own has an edge into it.
    let sources = flow.bodies().iter().rev().copied();
    let mut ready: Table<u32> = sources.filter(|&node| waiting_for[node] == 0).collect();
    let mut order = Table::with_capacity(flow.nodes.len());
    while let Some(node) = ready.pop() {
        order.push(node);
        for &target in targets[node].iter().rev() {
            waiting_for[target] -= 1;
            if waiting_for[target] == 0 {
                ready.push(target);
            }
        }
    }
    order
}

/// Gathers each cycle at the place of its next node. Whatever enters the cycle comes before that
/// node and every exit after it, so the order stays topological. Also returns the cycles' sizes.
fn group_by_cycle(
    flow: &Flow,
    hierarchy: &Hierarchy,
    order: &Table<u32>,
) -> (Table<u32>, Table<u32>) {
    let mut size = Table::filled(hierarchy.count(), 0);
    let mut start = Table::filled(hierarchy.count(), 0);
    let mut offset = Table::filled(order.count(), 0);
    for &node in order.iter() {
        let cycle = flow.nodes[node].cycle;
        offset[node] = size[cycle];
        size[cycle] += 1;
        if flow.is_next(node) {
            let parent = hierarchy.tree.parent(cycle);
            start[cycle] = size[parent];
            size[parent] += size[cycle];
        }
    }
    for cycle in 1..hierarchy.count() {
        start[cycle] += start[hierarchy.tree.parent(cycle)];
    }
    let mut grouped = Table::filled(order.count(), 0);
    for &node in order.iter() {
        grouped[start[flow.nodes[node].cycle] + offset[node]] = node;
    }
    (grouped, size)
}

/// The dominator tree under a root of its own, and each flow node's place in it.
///
/// No edge leads to the body of an irreducible cycle's head. It hangs where it would if every edge
/// into the cycle led there too, which keeps the cycle together.
fn dominator_tree(
    flow: &Flow,
    targets: &Lists,
    hierarchy: &Hierarchy,
    order: &Table<u32>,
) -> (Tree, Table<u32>) {
    let mut tree = Tree::new();
    let mut tree_node = Table::filled(order.count(), NONE);
    let mut dominator = Table::filled(order.count(), NONE);
    let mut above_cycle = Table::filled(hierarchy.count(), NONE);
    let meet = |tree: &Tree, known: &mut u32, other: u32| {
        *known = match *known {
            NONE => other,
            known => tree.common(known, other),
        };
    };
    for &node in order.iter() {
        let Node { block, cycle, .. } = flow.nodes[node];
        let is_body_of_head = || flow.is_body(node) && hierarchy.blocks[block].is_head;
        if hierarchy.is_irreducible(cycle) && is_body_of_head() {
            let parent = hierarchy.tree.parent(cycle);
            let from = hierarchy.blocks[block].entered_from;
            if from.min(hierarchy.cycles[cycle].side_entered_from) < parent {
                let above_parent = above_cycle[parent];
                meet(&tree, &mut above_cycle[cycle], above_parent);
            }
            dominator[node] = above_cycle[cycle];
        }
        let own = tree.add_leaf(if dominator[node] == NONE {
            0
        } else {
            dominator[node]
        });
        tree_node[node] = own;
        for &target in &targets[node] {
            meet(&tree, &mut dominator[target], own);
            let target_cycle = flow.nodes[target].cycle;
            if target_cycle != ROOT
                && let Some(entered) = hierarchy.outermost_without(target_cycle, cycle)
            {
                meet(&tree, &mut above_cycle[entered], own);
            }
        }
    }
    (tree, tree_node)
}
