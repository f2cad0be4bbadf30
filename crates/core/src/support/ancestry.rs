//! A forest that grows at its leaves, and finds a node's ancestor at any depth in logarithmic time.

/// Nodes are numbered in the order in which they are added.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ancestry(Vec<Node>);

#[derive(Clone, Copy, Debug)]
struct Node {
    /// A root's own number.
    parent: u32,
    depth: u32,
    /// A skew-binary jump pointer: the parent, or the end of two equally long jumps from there.
    jump: u32,
}

impl Ancestry {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, parent: Option<usize>) {
        let number = parent.unwrap_or(self.0.len()) as u32;
        let mut node = Node {
            parent: number,
            depth: 0,
            jump: number,
        };
        if let Some(parent) = parent.map(|it| self.0[it]) {
            let first = self.0[parent.jump as usize];
            node.depth = parent.depth + 1;
            if parent.depth - first.depth == first.depth - self.0[first.jump as usize].depth {
                node.jump = first.jump;
            }
        }
        self.0.push(node);
    }

    /// A root has 0.
    pub fn depth(&self, node: usize) -> usize {
        self.0[node].depth as usize
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        (self.depth(node) > 0).then_some(self.0[node].parent as usize)
    }

    /// `node` itself if it lies no deeper.
    pub fn ancestor(&self, mut node: usize, depth: usize) -> usize {
        while self.depth(node) > depth {
            let Node { parent, jump, .. } = self.0[node];
            let is_short = self.depth(jump as usize) >= depth;
            node = if is_short { jump } else { parent } as usize;
        }
        node
    }
}

#[test]
fn every_ancestor_is_found() {
    let mut forest = Ancestry::default();
    for node in 0..300_usize {
        forest.add(node.checked_sub(1 + node % 3 / 2).filter(|_| node != 200));
    }
    for node in 0..300 {
        for ancestor in std::iter::successors(Some(node), |&it| forest.parent(it)) {
            assert_eq!(forest.ancestor(node, forest.depth(ancestor)), ancestor);
        }
    }
}
