//! What every layout must keep to, on graphs of any shape.

use proptest::collection::vec;
use proptest::prelude::*;
use wavelens_core::{Block, Cycles, Graph};

use super::layout::Edge;
use super::{BLOCK_SIZE, Layout};

type Point = (i32, i32);

struct Edges(Vec<Vec<usize>>);

impl Graph for Edges {
    fn num_blocks(&self) -> usize {
        self.0.len()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.0[block.index()].iter().copied().map(Block::new)
    }
}

/// Whether two rectangles, each given by its corner and size, share more than their sides.
fn overlap((a, a_size): (Point, Point), (b, b_size): (Point, Point)) -> bool {
    a.0 < b.0 + b_size.0 && b.0 < a.0 + a_size.0 && a.1 < b.1 + b_size.1 && b.1 < a.1 + a_size.1
}

fn check(graph: &Edges) {
    let layout = Layout::new(graph).unwrap();
    let (width, height) = BLOCK_SIZE;
    let boxes: Vec<_> = layout.blocks.iter().map(|&it| (it, BLOCK_SIZE)).collect();
    for (number, &own) in boxes.iter().enumerate() {
        let (x, y) = own.0;
        assert!(x >= 0 && y >= 0 && x + width <= layout.size.0 && y + height <= layout.size.1);
        assert!(!boxes[..number].iter().any(|&other| overlap(own, other)));
    }
    let cycles = Cycles::new(graph);
    for cycle in cycles.iter() {
        let header = cycles.header(cycle).index();
        let &(_, corner, size) = layout.frames.iter().find(|it| it.0 == header).unwrap();
        for (block, &own) in boxes.iter().enumerate() {
            let is_inside = cycles.contains(cycle, Block::new(block));
            assert_eq!(overlap(own, (corner, size)), is_inside);
        }
    }
    for (source, targets) in graph.0.iter().enumerate() {
        for &target in targets {
            let mut same = (layout.edges.iter()).filter(|it| (it.0, it.1) == (source, target));
            let Edge(_, _, is_back, route) = same.next().unwrap();
            assert!(same.next().is_none());
            let (from, to) = (layout.blocks[source], layout.blocks[target]);
            assert_eq!(route[0], (from.0 + width / 2, from.1 + height));
            let end = match is_back {
                true => (to.0, to.1 + height / 2),
                false => (to.0 + width / 2, to.1),
            };
            assert_eq!(route.last(), Some(&end));
            for pair in route.windows(2) {
                let (a, b) = (pair[0], pair[1]);
                assert!(*is_back || a.1 < b.1, "a forward edge runs down");
                let size = ((a.0 - b.0).abs(), (a.1 - b.1).abs());
                let bounds = ((a.0.min(b.0), a.1.min(b.1)), size);
                assert!(!boxes.iter().any(|&block| overlap(block, bounds)));
            }
        }
    }
}

fn any_graph() -> impl Strategy<Value = Edges> {
    let of_size = |blocks| vec(vec(0..blocks, 0..4), blocks);
    (1..24_usize).prop_flat_map(of_size).prop_map(Edges)
}

impl std::fmt::Debug for Edges {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

proptest! {
    #[test]
    fn nothing_overlaps_and_frames_hold_their_cycles(graph in any_graph()) {
        check(&graph);
    }

    #[test]
    fn nothing_overlaps_without_cycles(mut graph in any_graph()) {
        for (block, targets) in graph.0.iter_mut().enumerate() {
            targets.retain(|&target| target > block);
        }
        check(&graph);
    }
}

#[test]
fn a_join_stands_under_its_branch() {
    let layout = Layout::new(&Edges(vec![vec![1, 2], vec![3], vec![3], vec![]])).unwrap();
    let x: Vec<_> = layout.blocks.iter().map(|corner| corner.0).collect();
    assert_eq!(x[0], x[3]);
    assert_eq!(x[0] - x[1], x[2] - x[0]);
    assert!(x[1] < x[2]);
}

#[test]
fn early_returns_share_one_lane() {
    let count = 5000;
    let guards = (1..count).map(|next| vec![next, count]);
    let layout = Layout::new(&Edges(guards.chain([vec![count], vec![]]).collect())).unwrap();
    assert!(layout.size.0 < 2 * BLOCK_SIZE.0);
}

#[test]
fn lays_out_deep_nests() {
    let depth = 5000;
    let headers = (0..depth).map(|level| vec![level + 1]);
    let latches = (0..depth).map(|level| vec![depth - 1 - level, depth + level + 1]);
    let graph = Edges(headers.chain(latches).chain([vec![]]).collect());
    assert_eq!(Layout::new(&graph).unwrap().frames.len(), depth);
}

#[test]
fn gives_up_where_the_drawing_would_be_quadratic() {
    let count = 10_000;
    let cases = (1..count).map(|case| vec![case + 1]);
    let switch = std::iter::once((1..=count).collect());
    assert!(Layout::new(&Edges(switch.chain(cases).chain([vec![]]).collect())).is_none());
}
