//! The graphs of all functions. No edge leads from one function to another.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;

use crate::code::Space;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Node(usize);

/// What a node stands for, if a reader is to be told of it.
#[derive(Clone, Copy)]
pub(super) enum Cause<'m> {
    /// An input of an entry point.
    Input {
        name: &'m str,
        has_uniform_member: bool,
    },
    /// A read of memory that threads can write, by the variable's or the pointer's name.
    Read(&'m str, Space),
    BuiltInResult(&'m str),
    Declared(&'m str),
    Assigned {
        name: &'m str,
        is_partial: bool,
    },
    /// Control flow under a condition.
    Condition,
    /// Control flow after a statement that not all threads leave at its end.
    Exit,
    /// Control flow in a later iteration.
    NextIteration,
    Returned,
    Result(&'m str),
    /// The variable, and the function that gets a pointer to it.
    Written(&'m str, &'m str),
    Parameter(&'m str),
}

pub(super) struct Label<'m> {
    pub cause: Cause<'m>,
    pub function: usize,
    pub bytes: Range<usize>,
}

#[derive(Default)]
struct NodeData<'m> {
    label: Option<Label<'m>>,
    edges: Vec<Node>,
    /// Whether it is, or reaches, the specification's "MayBeNonUniform".
    is_non_uniform: bool,
    /// The next node on a shortest path to the source. From a call it leads into the callee.
    toward_source: Option<Node>,
    /// The same toward a requirement, against the edges.
    toward_requirement: Option<Node>,
}

#[derive(Default)]
pub(super) struct Graph<'m>(Vec<NodeData<'m>>);

impl<'m> Graph<'m> {
    pub fn add(&mut self, edges: &[Node], label: Option<Label<'m>>) -> Node {
        self.0.push(NodeData {
            label,
            edges: edges.to_vec(),
            ..NodeData::default()
        });
        Node(self.0.len() - 1)
    }

    pub fn add_edge(&mut self, from: Node, to: Node) {
        self.0[from.0].edges.push(to);
    }

    /// A node that is uniform if both are.
    pub fn join(&mut self, first: Node, second: Node) -> Node {
        match first == second {
            true => first,
            false => self.add(&[first, second], None),
        }
    }

    /// `in_callee` is the node that explains why.
    pub fn make_source(&mut self, node: Node, in_callee: Option<Node>) {
        self.0[node.0].is_non_uniform = true;
        self.0[node.0].toward_source = in_callee;
    }

    pub fn is_non_uniform(&self, node: Node) -> bool {
        self.0[node.0].is_non_uniform
    }

    pub fn label(&self, node: Node) -> Option<&Label<'m>> {
        self.0[node.0].label.as_ref()
    }

    /// Marks the nodes from `first` on that reach a source.
    pub fn propagate(&mut self, first: Node) {
        let mut users = vec![Vec::new(); self.0.len() - first.0];
        for (index, node) in self.0.iter().enumerate().skip(first.0) {
            for edge in &node.edges {
                users[edge.0 - first.0].push(index);
            }
        }
        let nodes = first.0..self.0.len();
        let mut queue = VecDeque::from_iter(nodes.filter(|&it| self.0[it].is_non_uniform));
        while let Some(node) = queue.pop_front() {
            for &user in &users[node - first.0] {
                if !self.0[user].is_non_uniform {
                    self.make_source(Node(user), Some(Node(node)));
                    queue.push_back(user);
                }
            }
        }
    }

    /// For each node that the `requirements` reach, the index that comes with the nearest.
    pub fn require(&mut self, requirements: &[(Node, usize)]) -> HashMap<Node, usize> {
        let (mut reached, mut queue) = (HashMap::new(), VecDeque::new());
        for &(node, index) in requirements {
            reached.entry(node).or_insert(index);
            queue.push_back(node);
        }
        while let Some(node) = queue.pop_front() {
            for position in 0..self.0[node.0].edges.len() {
                let next = self.0[node.0].edges[position];
                if !reached.contains_key(&next) {
                    reached.insert(next, reached[&node]);
                    self.0[next.0].toward_requirement = Some(node);
                    queue.push_back(next);
                }
            }
        }
        reached
    }

    pub fn reachable(&self, start: Node) -> HashSet<Node> {
        let (mut reached, mut pending) = (HashSet::from([start]), vec![start]);
        while let Some(node) = pending.pop() {
            let edges = self.0[node.0].edges.iter().copied();
            pending.extend(edges.filter(|&it| reached.insert(it)));
        }
        reached
    }

    pub fn path_to_source(&self, start: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(start), |it| self.0[it.0].toward_source)
    }

    pub fn toward_requirement(&self, node: Node) -> Option<Node> {
        self.0[node.0].toward_requirement
    }
}
