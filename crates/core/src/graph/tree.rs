//! A tree that grows at its leaves and finds ancestors in logarithmic time.

use crate::support::Table;

/// Node 0 is the root. Besides its parent, each node knows one farther ancestor, chosen so that
/// the distances form skew-binary numbers (Myers, "An applicative random-access stack").
#[derive(Clone, Debug)]
pub(crate) struct Tree(Table<Node>);

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: u32,
    jump: u32,
    depth: u32,
}

impl Tree {
    pub fn new() -> Self {
        Self(Table(vec![Node {
            parent: 0,
            jump: 0,
            depth: 0,
        }]))
    }

    pub fn count(&self) -> u32 {
        self.0.count()
    }

    pub fn add_leaf(&mut self, parent: u32) -> u32 {
        let above = self.0[parent];
        let farther = self.0[above.jump];
        let skips = above.depth - farther.depth == farther.depth - self.0[farther.jump].depth;
        let jump = if skips { farther.jump } else { parent };
        self.0.add(Node {
            parent,
            jump,
            depth: above.depth + 1,
        })
    }

    /// The root is its own parent.
    #[inline]
    pub fn parent(&self, node: u32) -> u32 {
        self.0[node].parent
    }

    #[inline]
    pub fn depth(&self, node: u32) -> u32 {
        self.0[node].depth
    }

    /// Climbs from `node` for as long as `holds` does, which must never resume once it has failed.
    #[inline]
    pub fn highest(&self, mut node: u32, holds: impl Fn(u32) -> bool) -> u32 {
        while node != 0 {
            let Node { parent, jump, .. } = self.0[node];
            node = match (holds(jump), holds(parent)) {
                (true, _) => jump,
                (false, true) => parent,
                (false, false) => break,
            };
        }
        node
    }

    /// The lowest common ancestor.
    pub fn common(&self, a: u32, b: u32) -> u32 {
        let depth = self.depth(a).min(self.depth(b));
        let [mut a, mut b] =
            [a, b].map(|node| self.highest(node, |above| self.depth(above) >= depth));
        while a != b {
            let (left, right) = (self.0[a], self.0[b]);
            (a, b) = if left.jump == right.jump {
                (left.parent, right.parent)
            } else {
                (left.jump, right.jump)
            };
        }
        a
    }
}

/// Lays a tree out in preorder. Its root is node 0, and each other node has a lower-numbered
/// parent. Siblings keep their order. Returns each node's place, and the size of its subtree.
pub(crate) fn preorder(count: u32, parent: impl Fn(u32) -> u32) -> (Table<u32>, Table<u32>) {
    let mut size = Table::filled(count, 1);
    for node in (1..count).rev() {
        size[parent(node)] += size[node];
    }
    let mut place = Table::filled(count, 0);
    let mut free = Table::filled(count, 1);
    for node in 1..count {
        place[node] = free[parent(node)];
        free[parent(node)] += size[node];
        free[node] = place[node] + 1;
    }
    (place, size)
}
