//! The cycles that a depth-first search defines, in near-linear time also on irreducible graphs.
//!
//! Headers are taken from the inside out, and each gathers its cycle backwards from its latches
//! (Havlak). An edge joins the graph only when the header in hand is an ancestor of both its ends,
//! so none is looked at twice (Ramalingam, "Identifying loops in almost linear time").

use super::hierarchy::{Draft, ROOT};
use super::{Cfg, Tree};
use crate::support::{Lists, NONE, Table};

/// `None` if there are no cycles.
pub(super) fn find_cycles(cfg: &Cfg) -> Option<Draft> {
    let search = &cfg.search;
    let count = search.preorder.count();
    let edges = || {
        let reachable = cfg.predecessors.pairs();
        reachable.map(|(target, source)| (search.number[source], search.number[target]))
    };
    if !edges().any(|(source, target)| search.is_ancestor(target, source)) {
        return None;
    }

    let mut tree = Tree::new();
    for number in 1..count {
        tree.add_leaf(search.parent[number]);
    }
    let edges: Table<(u32, u32)> = edges().collect();
    let apex = |&(source, target): &(u32, u32)| match search.is_ancestor(source, target) {
        true => source,
        false if search.is_ancestor(target, source) => target,
        false => tree.parent(tree.highest(target, |above| !search.is_ancestor(above, source))),
    };
    let apexes: Vec<u32> = edges.iter().map(apex).collect();
    let edges_by_apex = Lists::group(count, apexes.iter().copied().zip(0..));

    // The header of the innermost cycle around each number, other than its own.
    let mut enclosing = Table::filled(count, NONE);
    let mut is_header = Table::filled(count, false);
    let mut outermost: Table<u32> = (0..count).collect();
    // Linked lists of the edges that lead into each block or collapsed cycle.
    let mut first_edge = Table::filled(count, NONE);
    let mut next_edge = Table::filled(edges.count(), NONE);
    let mut pending = Vec::new();
    for header in (0..count).rev() {
        for &edge in &edges_by_apex[header] {
            let (source, target) = edges[edge];
            if target == header {
                is_header[header] = true;
                pending.push(source);
            } else {
                let target = find(&mut outermost, target);
                next_edge[edge] = std::mem::replace(&mut first_edge[target], edge);
            }
        }
        while let Some(number) = pending.pop() {
            let member = find(&mut outermost, number);
            if member == header {
                continue;
            }
            outermost[member] = header;
            enclosing[member] = header;
            let mut edge = first_edge[member];
            while edge != NONE {
                pending.push(edges[edge].0);
                edge = next_edge[edge];
            }
        }
    }

    let mut draft = Draft::new(cfg.num_blocks());
    for number in 0..count {
        let block = search.preorder[number];
        let around = match enclosing[number] {
            NONE => ROOT,
            header => draft.innermost[search.preorder[header]],
        };
        draft.innermost[block] = around;
        if is_header[number] {
            draft.add_cycle(around, &[block]);
        }
    }
    Some(draft)
}

fn find(outermost: &mut Table<u32>, mut number: u32) -> u32 {
    while outermost[number] != number {
        outermost[number] = outermost[outermost[number]];
        number = outermost[number];
    }
    number
}
