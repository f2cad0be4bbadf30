//! Gives the items of ordered layers their horizontal places, after Brandes and Köpf.
//!
//! Items are chained into straight columns along links that do not cross, and the columns are
//! packed. That is done in four ways (choosing from above or below, packing left or right), and
//! each item gets the mean of its two middle places.

use super::layers::{Layers, Link, Role, topological_order};

/// Between two boxes, and between a lane and its neighbour.
const BOX_GAP: i32 = 24;
const LANE_GAP: i32 = 14;

/// A link that could be drawn straight down, with the places of its ends in their layers.
#[derive(Clone, Copy)]
struct Candidate {
    link: Link,
    upper: i32,
    lower: i32,
}

/// The middle of each item. The leftmost side is at 0.
pub(super) fn place(layers: &Layers) -> Vec<i32> {
    let (candidates, neighbours) = (candidates(layers), neighbours(layers));
    let ways = [(true, 1), (false, 1), (true, -1), (false, -1)];
    let packed = ways.map(|(from_above, sign)| {
        let columns = columns(layers, &candidates, from_above, sign);
        let middles = pack(&columns, &neighbours, sign);
        (extent(layers, &middles), sign, middles)
    });
    let extents = packed.iter().map(|&(extent, ..)| extent);
    let narrowest = extents.min_by_key(|(left, right)| right - left);
    let (left, right) = narrowest.unwrap_or_default();
    let balance = |item: usize| {
        let mut places = packed.each_ref().map(|(own, sign, middles)| {
            middles[item]
                + if *sign > 0 {
                    left - own.0
                } else {
                    right - own.1
                }
        });
        places.sort_unstable();
        (places[1] + places[2]).div_euclid(2)
    };
    let middles: Vec<_> = (0..layers.items.len()).map(balance).collect();
    let (left, _) = extent(layers, &middles);
    middles.into_iter().map(|middle| middle - left).collect()
}

/// The leftmost side and the rightmost.
pub(super) fn extent(layers: &Layers, middles: &[i32]) -> (i32, i32) {
    let sides = layers.items.iter().zip(middles);
    let sides = sides.map(|(item, middle)| (middle - item.width / 2, middle + item.width / 2));
    let both = sides.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    both.unwrap_or_default()
}

/// For each two adjacent layers, the links between them that neither cross a lane nor flow into one.
fn candidates(layers: &Layers) -> Vec<Vec<Candidate>> {
    // For each item, its place in the layer and the number of passing lanes to its left.
    let mut places = vec![(0, 0); layers.items.len()];
    let role = |link: &Link| layers.items[link.to.item].role;
    let mut leaves = vec![false; layers.items.len()];
    for link in layers.hops.iter().flatten() {
        leaves[link.from.item] |= role(link) == Role::WayOut;
    }
    let between = |(layer, rows): (usize, &[Vec<usize>])| {
        let is_passing =
            |item: usize| layers.spans[item].0 <= layer && layer < layers.spans[item].1;
        for row in rows {
            let mut lanes = 0;
            for (&item, place) in row.iter().zip(0..) {
                places[item] = (place, lanes);
                lanes += usize::from(is_passing(item));
            }
        }
        let candidate = |&link: &Link| {
            let (upper, lower) = (places[link.from.item], places[link.to.item]);
            let is_aside = role(&link) == Role::WayBack && leaves[link.from.item];
            (!is_aside && !is_passing(link.to.item) && upper.1 == lower.1).then_some(Candidate {
                link,
                upper: upper.0,
                lower: lower.0,
            })
        };
        layers.hops[layer].iter().filter_map(candidate).collect()
    };
    layers.rows.windows(2).enumerate().map(between).collect()
}

/// The items that stand side by side: the left, the right, and the least distance of their middles.
fn neighbours(layers: &Layers) -> Vec<(usize, usize, i32)> {
    let mut last_right = vec![usize::MAX; layers.items.len()];
    let mut pairs = Vec::new();
    for pair in layers.rows.iter().flat_map(|row| row.windows(2)) {
        if std::mem::replace(&mut last_right[pair[0]], pair[1]) != pair[1] {
            let (left, right) = (layers.items[pair[0]].width, layers.items[pair[1]].width);
            let gap = if left.min(right) > 0 {
                BOX_GAP
            } else {
                LANE_GAP
            };
            pairs.push((pair[0], pair[1], (left + right) / 2 + gap));
        }
    }
    pairs
}

/// For each item, the top item of its column and how far it stands to the right of that.
fn columns(
    layers: &Layers,
    candidates: &[Vec<Candidate>],
    from_above: bool,
    sign: i32,
) -> Vec<(usize, i32)> {
    let mut columns: Vec<_> = (0..layers.items.len()).map(|item| (item, 0)).collect();
    // The place of the item that chooses, and of the one that it may choose.
    let ends = |it: &Candidate| match from_above {
        true => (sign * it.upper, sign * it.lower),
        false => (sign * it.lower, sign * it.upper),
    };
    for candidates in candidates {
        let mut candidates = candidates.clone();
        candidates.sort_by_key(ends);
        let mut last_chosen = i32::MIN;
        for choices in candidates.chunk_by(|a, b| ends(a).0 == ends(b).0) {
            let medians = [choices[(choices.len() - 1) / 2], choices[choices.len() / 2]];
            if let Some(choice) = medians.iter().find(|it| ends(it).1 > last_chosen) {
                last_chosen = ends(choice).1;
                let Link { from, to } = choice.link;
                let (top, shift) = columns[from.item];
                columns[to.item] = (top, shift + from.offset - to.offset);
            }
        }
    }
    columns
}

/// The middle of each item, with the columns packed to the left, or to the right if `sign` is -1.
fn pack(columns: &[(usize, i32)], neighbours: &[(usize, usize, i32)], sign: i32) -> Vec<i32> {
    let mut beyond = vec![Vec::new(); columns.len()];
    for &(left, right, distance) in neighbours {
        let (left, right) = (columns[left], columns[right]);
        let (near, far) = if sign > 0 {
            (left, right)
        } else {
            (right, left)
        };
        beyond[near.0].push((far.0, distance + left.1 - right.1));
    }
    let order = topological_order(&beyond, |&(column, _)| column);
    let mut places: Vec<Option<i32>> = vec![None; columns.len()];
    for &column in &order {
        let place = *places[column].get_or_insert(0);
        for &(far, distance) in &beyond[column] {
            places[far] = places[far].max(Some(place + distance));
        }
    }
    let mut places: Vec<_> = places.into_iter().flatten().collect();
    // A column that nothing pushed would stay far from its neighbours.
    for &column in order.iter().rev() {
        let room = beyond[column].iter().map(|&(far, gap)| places[far] - gap);
        places[column] = room.min().unwrap_or(places[column]);
    }
    let middle = |&(top, shift): &(usize, i32)| sign * places[top] + shift;
    columns.iter().map(middle).collect()
}
