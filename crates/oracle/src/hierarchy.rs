//! Cycle hierarchies, straight from the definition, and the block order that each one implies.

use fastrand::Rng;

/// Each block's successors. Block 0 is the entry.
pub(crate) type Successors = [Vec<usize>];

const UNSEEN: usize = usize::MAX;

/// How many search orders are tried in turn before the rest are sampled, and how many samples.
const SEARCHES: usize = 512;

/// A maximal strongly connected region, and the block of it that the search reached first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Cycle {
    pub header: usize,
    pub blocks: Vec<usize>,
}

/// The cycles that one depth-first search finds.
///
/// `order` lists the reachable blocks so that each cycle is contiguous, with its header *last*,
/// and every edge that does not leave a header points forward. Always running the threads at the
/// earliest block then gives maximal convergence: threads wait at a header until all others have
/// finished the iteration or left, and those that entered elsewhere have passed it zero times.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hierarchy {
    /// Outer cycles come before their children.
    pub cycles: Vec<Cycle>,
    pub order: Vec<usize>,
    /// Each reachable block's place in `order`.
    pub rank: Vec<usize>,
}

impl Hierarchy {
    /// The hierarchy of a search that follows the last successor first, as LLVM's does.
    pub fn llvm(graph: &Successors) -> Self {
        Self::from_preorder(graph, &preorder(graph, |_| 0))
    }

    /// Up to `limit` different hierarchies that some search order produces, LLVM's first.
    pub fn several(graph: &Successors, limit: usize) -> Vec<Self> {
        let mut found = vec![Self::llvm(graph)];
        if limit <= 1 || found[0].is_reducible(graph) {
            return found;
        }
        let mut has_room_after = |preorder: Vec<usize>| {
            if !found.iter().any(|known| known.fits(&preorder)) {
                found.push(Self::from_preorder(graph, &preorder));
            }
            found.len() < limit
        };

        // An odometer over the search's choices: the one taken, and how many there were.
        let mut choices: Vec<(usize, usize)> = Vec::new();
        for _ in 0..SEARCHES {
            let mut depth = 0;
            let numbers = preorder(graph, |options| {
                if depth == choices.len() {
                    choices.push((0, options));
                }
                depth += 1;
                choices[depth - 1].0
            });
            while choices.pop_if(|(taken, of)| *taken + 1 == *of).is_some() {}
            match (has_room_after(numbers), choices.last_mut()) {
                (true, Some((taken, _))) => *taken += 1,
                _ => return found,
            }
        }
        let mut rng = Rng::with_seed(0);
        for _ in 0..SEARCHES {
            if !has_room_after(preorder(graph, |options| rng.usize(..options))) {
                break;
            }
        }
        found
    }

    /// Whether every cycle is entered only at its header.
    pub fn is_reducible(&self, graph: &Successors) -> bool {
        self.cycles.iter().all(|cycle| {
            let end = self.rank[cycle.header];
            let start = end + 1 - cycle.blocks.len();
            let mut outside = self.order[..start].iter().chain(&self.order[end + 1..]);
            outside.all(|&from| {
                let enters = |&to: &usize| (start..end).contains(&self.rank[to]);
                !graph[from].iter().any(enters)
            })
        })
    }

    /// Whether a search with these preorder numbers gives this hierarchy.
    fn fits(&self, preorder: &[usize]) -> bool {
        self.cycles.iter().all(|cycle| {
            let first = preorder[cycle.header];
            cycle.blocks.iter().all(|&block| first <= preorder[block])
        })
    }

    fn from_preorder(graph: &Successors, preorder: &[usize]) -> Self {
        enum Task {
            Place(usize),
            Open(Vec<usize>),
        }
        let mut finder = ComponentFinder::new(graph.len());
        let mut tasks = Vec::new();
        let mut split = |region: &[usize], tasks: &mut Vec<Task>| {
            finder.sinks_first(graph, region, |component| {
                tasks.push(match *component {
                    [block] if !graph[block].contains(&block) => Task::Place(block),
                    _ => Task::Open(component.to_vec()),
                });
            });
        };
        let reachable: Vec<_> = (0..graph.len())
            .filter(|&block| preorder[block] != UNSEEN)
            .collect();
        split(&reachable, &mut tasks);

        let mut hierarchy = Self {
            cycles: Vec::new(),
            order: Vec::with_capacity(reachable.len()),
            rank: vec![UNSEEN; graph.len()],
        };
        while let Some(task) = tasks.pop() {
            match task {
                Task::Place(block) => {
                    hierarchy.rank[block] = hierarchy.order.len();
                    hierarchy.order.push(block);
                }
                Task::Open(mut blocks) => {
                    blocks.sort_unstable_by_key(|&block| preorder[block]);
                    let header = blocks[0];
                    tasks.push(Task::Place(header));
                    split(&blocks[1..], &mut tasks);
                    hierarchy.cycles.push(Cycle { header, blocks });
                }
            }
        }
        hierarchy
    }
}

/// Numbers the blocks in the order of a depth-first search. Where a block has several unvisited
/// successors, `choose` gets their number and picks one, counting from the last.
///
/// Counting those of a wide switch anew for each case would be quadratic. There `choose` picks among
/// all that it has not picked yet, and a visited one is passed over.
fn preorder(graph: &Successors, mut choose: impl FnMut(usize) -> usize) -> Vec<usize> {
    const WIDE: usize = 64;
    let mut pick = |options| if options > 1 { choose(options) } else { 0 };
    let mut numbers = vec![UNSEEN; graph.len()];
    numbers[0] = 0;
    let (mut path, mut visited) = (vec![(0, None)], 1);
    while let Some((block, left)) = path.last_mut() {
        let successors = &graph[*block];
        let next = if successors.len() > WIDE {
            let left: &mut Vec<usize> = left.get_or_insert_with(|| successors.to_vec());
            let last = left.len().checked_sub(1);
            last.map(|last| left.swap_remove(last - pick(last + 1)))
        } else {
            let mut open = successors.iter().rev().filter(|&&s| numbers[s] == UNSEEN);
            open.nth(pick(open.clone().count())).copied()
        };
        match next {
            Some(next) if numbers[next] == UNSEEN => {
                numbers[next] = visited;
                visited += 1;
                path.push((next, None));
            }
            Some(_) => {}
            None => drop(path.pop()),
        }
    }
    numbers
}

#[test]
fn a_wide_switch_is_searched_from_its_last_case() {
    // Each case falls through to the one before it, or else to the end.
    let case = |it: usize| vec![if it.is_multiple_of(2) { it - 1 } else { 201 }];
    let mut graph = vec![Vec::from_iter(1..=200)];
    graph.extend((1..=200).map(case).chain([Vec::new()]));
    let numbers = preorder(&graph, |_| 0);
    assert_eq!(
        [200, 199, 201, 198, 1].map(|it| numbers[it]),
        [1, 2, 3, 4, 201]
    );
    assert!(!preorder(&graph, |options| options / 2).contains(&UNSEEN));
}

/// Tarjan's strongly connected components, within one region at a time.
struct ComponentFinder {
    /// A block's place on `stack`, `FRESH` before it gets there, and `DONE` outside the region.
    place: Vec<usize>,
    stack: Vec<usize>,
    /// A block, its next successor, and the lowest place that it is known to reach.
    path: Vec<(usize, usize, usize)>,
}

impl ComponentFinder {
    const DONE: usize = usize::MAX;
    const FRESH: usize = usize::MAX - 1;

    fn new(blocks: usize) -> Self {
        Self {
            place: vec![Self::DONE; blocks],
            stack: Vec::new(),
            path: Vec::new(),
        }
    }

    fn sinks_first(
        &mut self,
        graph: &Successors,
        region: &[usize],
        mut emit: impl FnMut(&[usize]),
    ) {
        for &block in region {
            self.place[block] = Self::FRESH;
        }
        for &root in region {
            if self.place[root] == Self::FRESH {
                self.enter(root);
            }
            while let Some((block, next, low)) = self.path.last_mut() {
                if let Some(&successor) = graph[*block].get(*next) {
                    *next += 1;
                    match self.place[successor] {
                        Self::FRESH => self.enter(successor),
                        place => *low = place.min(*low),
                    }
                    continue;
                }
                let (place, low) = (self.place[*block], *low);
                self.path.pop();
                if low == place {
                    emit(&self.stack[place..]);
                    for block in self.stack.drain(place..) {
                        self.place[block] = Self::DONE;
                    }
                } else if let Some(parent) = self.path.last_mut() {
                    parent.2 = parent.2.min(low);
                }
            }
        }
    }

    fn enter(&mut self, block: usize) {
        self.place[block] = self.stack.len();
        self.path.push((block, 0, self.stack.len()));
        self.stack.push(block);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(hierarchy: &Hierarchy) -> Vec<usize> {
        hierarchy.cycles.iter().map(|cycle| cycle.header).collect()
    }

    #[test]
    fn nested_loops_have_one_hierarchy_with_headers_last() {
        let graph = [vec![1], vec![2], vec![3], vec![2, 1, 4], vec![], vec![3]];
        let all = Hierarchy::several(&graph, 8);
        assert_eq!(all.len(), 1);
        assert_eq!(headers(&all[0]), [1, 2]);
        assert_eq!(all[0].order, [0, 3, 2, 1, 4]);
        assert_eq!(all[0].rank[5], UNSEEN);
    }

    #[test]
    fn llvm_takes_the_last_successor_as_the_header() {
        let graph = [vec![1, 2], vec![2], vec![1, 3], vec![]];
        let all = Hierarchy::several(&graph, 8);
        assert_eq!(all.iter().map(headers).collect::<Vec<_>>(), [[2], [1]]);
    }

    #[test]
    fn an_inner_loop_can_head_the_outer_cycle() {
        let graph = [vec![2, 1], vec![2], vec![2, 1]];
        let all = Hierarchy::several(&graph, 8);
        assert_eq!(headers(&all[0]), [1, 2]);
        assert_eq!(headers(&all[1]), [2]);
    }

    #[test]
    fn a_header_is_one_that_a_search_reaches_first() {
        // Block 3 enters the cycle {2, 3} only from 1; a search that starts at 1 and goes on to 3
        // makes it a header, and one that starts at 2 cannot make {2, 3} a cycle at all.
        let graph = [vec![2, 1], vec![3], vec![3, 1], vec![2]];
        let all = Hierarchy::several(&graph, 8);
        let all: Vec<_> = all.iter().map(headers).collect();
        assert_eq!(all, [vec![1, 3], vec![2]]);
    }
}
