//! Checks a cycle hierarchy against its definition, by other means than those that found it.
//!
//! Each edge belongs to the innermost cycle that holds both its ends, or to the function. There it
//! joins two *parts*, each a block or a whole child cycle. If the parts form no cycle without the
//! edges to the header, no cycle is missing or too small. If besides each part has an edge in and
//! an edge out, all lie on a round trip from the header, so no cycle is too large.

use wavelens_core::{Block, Cycle, Cycles, Graph};

use crate::{Context, Ir, Outcome, Pass, Unit};

/// `verify<cycles>`: fails unless the cycles that the manager holds are those of the function.
#[derive(Clone, Copy, Debug)]
pub struct VerifyCycles;

impl<I: Ir> Pass<I> for VerifyCycles {
    fn name(&self) -> &str {
        "verify<cycles>"
    }

    fn run(&self, context: Context<'_, '_, I>) -> Result<Outcome, String> {
        check(&context.function().subject(), context.analyses().cycles())?;
        Ok(Outcome::Unchanged)
    }
}

/// The nesting, as a tree whose nodes are the blocks, then the cycles, and last the function.
struct Nesting {
    depth: Vec<usize>,
    /// `ancestors[k][node]` lies `2^k` levels up, or is the function.
    ancestors: Vec<Vec<usize>>,
}

impl Nesting {
    fn new(num_blocks: usize, cycles: &Cycles<'_>) -> Self {
        let top = num_blocks + cycles.iter().len();
        let innermost = (0..num_blocks).map(|block| cycles.innermost(Block::new(block)));
        let around = innermost.chain(cycles.iter().map(|cycle| cycles.parent(cycle)));
        let node = |cycle: Option<Cycle>| cycle.map_or(top, |it| num_blocks + it.index());
        let parents: Vec<_> = around.map(node).chain([top]).collect();
        let mut depth = vec![0_usize; top + 1];
        for node in (num_blocks..top).chain(0..num_blocks) {
            depth[node] = depth[parents[node]] + 1;
        }
        let deepest = depth.iter().copied().max().unwrap_or(1);
        let doubled = |half: &Vec<usize>| Some(half.iter().map(|&node| half[node]).collect());
        let levels = std::iter::successors(Some(parents), doubled);
        let ancestors = levels.take(deepest.ilog2() as usize + 1).collect();
        Self { depth, ancestors }
    }

    fn parent(&self, node: usize) -> usize {
        self.ancestors[0][node]
    }

    /// The parts that hold two blocks, in the innermost cycle around both.
    fn parts(&self, blocks: [usize; 2]) -> [usize; 2] {
        let common = self.depth[blocks[0]].min(self.depth[blocks[1]]);
        let mut parts = blocks.map(|block| {
            let excess = self.depth[block] - common;
            let jumps = (self.ancestors.iter().enumerate()).filter(|(k, _)| excess >> k & 1 == 1);
            jumps.fold(block, |node, (_, level)| level[node])
        });
        for level in self.ancestors.iter().rev() {
            if level[parts[0]] != level[parts[1]] {
                parts = parts.map(|part| level[part]);
            }
        }
        parts
    }
}

fn check(graph: &impl Graph, cycles: &Cycles<'_>) -> Result<(), String> {
    let num_blocks = graph.num_blocks();
    let nesting = Nesting::new(num_blocks, cycles);
    let count = nesting.depth.len();
    let mut is_header = vec![false; count];
    (cycles.iter()).for_each(|cycle| is_header[cycles.header(cycle).index()] = true);

    let found_at = search_order(graph);
    let mut onward = vec![Vec::new(); count];
    let [mut has_way_in, mut has_way_out] = [(); 2].map(|()| vec![false; count]);
    // For each node, the depth of the outermost cycle from which an edge enters it.
    let mut entered_from = vec![usize::MAX; count];
    for source in (0..num_blocks).filter(|&block| found_at[block] != usize::MAX) {
        for target in graph.successors(Block::new(source)).map(Block::index) {
            let [from, to] = nesting.parts([source, target]);
            (has_way_out[from], has_way_in[to]) = (true, true);
            entered_from[target] = entered_from[target].min(nesting.depth[to] - 1);
            if !is_header[to] {
                onward[from].push(to);
            }
        }
    }
    if !is_acyclic(&onward) {
        return Err("a closed path passes no header of a cycle around it".into());
    }

    let mut first_found = found_at.clone();
    first_found.resize(count, usize::MAX);
    let mut side_entered_from = vec![usize::MAX; count];
    let mut size = vec![0; count];
    size[..num_blocks].fill(1);
    // Children come before their parents.
    for node in (0..num_blocks).chain((num_blocks..count - 1).rev()) {
        let parent = nesting.parent(node);
        if parent != count - 1 && !(has_way_in[node] && has_way_out[node]) {
            let cycle = parent - num_blocks;
            return Err(format!("cycle {cycle} is not strongly connected"));
        }
        size[parent] += size[node];
        first_found[parent] = first_found[parent].min(first_found[node]);
        entered_from[parent] = entered_from[parent].min(entered_from[node]);
        if !is_header[node] {
            side_entered_from[parent] = side_entered_from[parent].min(entered_from[node]);
        }
    }
    for cycle in cycles.iter() {
        let (node, header) = (num_blocks + cycle.index(), cycles.header(cycle).index());
        let depth = nesting.depth[node];
        let problem = if nesting.parent(header) != node || first_found[node] != found_at[header] {
            "header"
        } else if cycles.is_reducible(cycle) != (side_entered_from[node] >= depth) {
            "entries"
        } else if cycles.depth(cycle) != depth || cycles.blocks(cycle).len() != size[node] {
            "depth or size"
        } else {
            continue;
        };
        return Err(format!("cycle {} has the wrong {problem}", cycle.index()));
    }
    Ok(())
}

/// When a search that follows the last successor first finds each block.
fn search_order(graph: &impl Graph) -> Vec<usize> {
    let mut found_at = vec![usize::MAX; graph.num_blocks()];
    let (mut stack, mut time) = (vec![graph.entry()], 0);
    while let Some(block) = stack.pop() {
        if found_at[block.index()] == usize::MAX {
            found_at[block.index()] = time;
            time += 1;
            stack.extend(graph.successors(block));
        }
    }
    found_at
}

fn is_acyclic(edges: &[Vec<usize>]) -> bool {
    let mut waiting = vec![0_usize; edges.len()];
    edges.iter().flatten().for_each(|&to| waiting[to] += 1);
    let mut ready: Vec<_> = (0..edges.len()).filter(|&it| waiting[it] == 0).collect();
    while let Some(node) = ready.pop() {
        for &to in &edges[node] {
            waiting[to] -= 1;
            ready.extend((waiting[to] == 0).then_some(to));
        }
    }
    waiting.iter().all(|&count| count == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Bit `4 * source + target - 1` is an edge to one of the blocks 1 to 4.
    struct Edges(u32);

    impl Graph for Edges {
        fn num_blocks(&self) -> usize {
            5
        }

        fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
            let own = self.0 >> (4 * block.index());
            (1..5)
                .filter(move |to| own >> (to - 1) & 1 == 1)
                .map(Block::new)
        }
    }

    fn description(cycles: &Cycles<'_>) -> Vec<(Block, bool, Vec<Block>)> {
        let describe = |cycle| {
            let mut blocks: Vec<_> = cycles.blocks(cycle).collect();
            blocks.sort();
            (cycles.header(cycle), cycles.is_reducible(cycle), blocks)
        };
        let mut all: Vec<_> = cycles.iter().map(describe).collect();
        all.sort();
        all
    }

    #[test]
    fn the_cycles_of_a_similar_graph_pass_only_if_they_are_the_same() {
        let mut verdicts = [0, 0];
        for bits in (0..1 << 20).step_by(101) {
            let (graph, other) = (Edges(bits), Edges(bits ^ 1 << (bits % 20)));
            let (own, borrowed) = (Cycles::new(&graph), Cycles::new(&other));
            assert_eq!(check(&graph, &own), Ok(()), "{bits:#x}");
            let are_same = description(&own) == description(&borrowed);
            assert_eq!(check(&graph, &borrowed).is_ok(), are_same, "{bits:#x}");
            verdicts[usize::from(are_same)] += 1;
        }
        assert!(verdicts.iter().all(|&count| count > 1000), "{verdicts:?}");
    }
}
