//! The control flow of a generated shader.

use fastrand::Rng;

use crate::bits;

#[derive(Clone, Default)]
pub(super) struct Node {
    pub targets: Vec<usize>,
    /// Whether the first of two targets closes a loop, which a thread may take only a few times.
    pub is_latch: bool,
    /// Whether it starts with a kill.
    pub kills: bool,
    /// Whether it holds no computation.
    pub is_bare: bool,
}

/// The entry comes first. A thread either ends soon or gets into a loop that has no way out.
pub(super) fn random_shape(rng: &mut Rng) -> Vec<Node> {
    let count = rng.usize(3..=9);
    let mut nodes = vec![Node::default(); count];
    for block in 1..count {
        // One block in twenty stays dead.
        for _ in 0..[0, 1, 1, 2][rng.usize(..20).div_ceil(7)] {
            let source = &mut nodes[rng.usize(..block).max(rng.usize(..block))];
            let has_room = source.targets.len() < 2 || rng.u8(..4) == 0;
            if has_room && source.targets.len() < 4 {
                source.targets.push(block);
            }
        }
    }
    for block in 0..count {
        rng.shuffle(&mut nodes[block].targets);
        match nodes[block].targets.len() {
            0 if block > 0 && rng.u8(..6) == 0 => add_infinite_loop(rng, &mut nodes, block),
            1 if block > 0 && rng.u8(..4) == 0 => {
                nodes[block].targets.insert(0, rng.usize(1..=block));
                nodes[block].is_latch = true;
            }
            1 if rng.bool() => nodes[block].targets.push(rng.usize(block + 1..count)),
            _ => {}
        }
        nodes[block].is_bare = rng.u8(..3) == 0;
        nodes[block].kills = block > 0 && rng.u8(..10) == 0;
        for side in 0..2 {
            if nodes[block].targets.len() == 2 && rng.u8(..6) == 0 {
                let new = nodes.len();
                let target = std::mem::replace(&mut nodes[block].targets[side], new);
                nodes.push(Node {
                    targets: vec![target],
                    is_latch: false,
                    kills: true,
                    is_bare: rng.u8(..4) > 0,
                });
            }
        }
    }
    nodes
}

fn add_infinite_loop(rng: &mut Rng, nodes: &mut Vec<Node>, first: usize) {
    let mut members = vec![first];
    members.extend((nodes.len()..).take(rng.usize(..3)));
    nodes.resize(nodes.len() + members.len() - 1, Node::default());
    for (place, &member) in members.iter().enumerate() {
        let mut targets = vec![members[(place + 1) % members.len()]];
        targets.extend((0..rng.u8(..3)).map(|_| members[rng.usize(..members.len())]));
        rng.shuffle(&mut targets);
        nodes[member].targets = targets;
    }
}

/// For each block, the set of its dominators. An unreachable block has only itself.
pub(super) fn dominators(nodes: &[Node]) -> Vec<u64> {
    let reached_without = |left_out: u64| {
        let (mut reached, mut new) = (0_u64, 1 & !left_out);
        while new != 0 {
            reached |= new;
            let targets = bits(new).flat_map(|block| &nodes[block].targets);
            new = targets.fold(0, |set, target| set | 1 << target) & !reached & !left_out;
        }
        reached
    };
    let mut sets: Vec<u64> = (0..nodes.len()).map(|block| 1 << block).collect();
    let reachable = reached_without(0);
    for dominator in bits(reachable) {
        for block in bits(reachable & !reached_without(1 << dominator)) {
            sets[block] |= 1 << dominator;
        }
    }
    sets
}
