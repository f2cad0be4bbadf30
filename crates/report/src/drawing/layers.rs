//! Puts an acyclic graph into layers, and orders each layer from left to right.
//!
//! A link that skips layers runs down a *lane*, a thin item that stands in each of those layers.
//! All links with one goal share a lane, so a hundred early returns draw one line.

use std::collections::HashMap;

/// A box to place.
#[derive(Clone, Copy)]
pub(super) struct Item {
    pub width: i32,
    pub height: i32,
    pub role: Role,
}

/// Ports at the bottom have the last layer to themselves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Inner,
    WayOut,
    /// A way out for back edges. It stands aside where an exit could run straight down instead.
    WayBack,
}

/// A point on the top or bottom side of an item.
#[derive(Clone, Copy)]
pub(super) struct Anchor {
    pub item: usize,
    /// From the item's middle.
    pub offset: i32,
}

impl Anchor {
    pub fn middle(item: usize) -> Self {
        Self { item, offset: 0 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Link {
    pub from: Anchor,
    pub to: Anchor,
}

pub(super) struct Layers {
    /// The given items, then the lanes.
    pub items: Vec<Item>,
    /// For each item, its first layer and its last.
    pub spans: Vec<(usize, usize)>,
    /// For each layer, its items from left to right.
    pub rows: Vec<Vec<usize>>,
    /// For each layer, the stretches of links that lead from it into the next.
    pub hops: Vec<Vec<Link>>,
    /// For each given link, its lane.
    pub lanes: Vec<Option<usize>>,
}

impl Layers {
    /// `None` if the layers would have more than `budget` places. Those they have are deducted.
    pub fn new(items: Vec<Item>, links: &[Link], budget: &mut usize) -> Option<Self> {
        let ranks = ranks(&items, links);
        let count = ranks.iter().max().map_or(0, |last| last + 1);
        let mut layers = Self {
            items,
            spans: ranks.iter().map(|&rank| (rank, rank)).collect(),
            rows: Vec::with_capacity(count),
            hops: vec![Vec::new(); count],
            lanes: Vec::with_capacity(links.len()),
        };
        let mut goals: Vec<_> = (0..ranks.len()).collect();
        let mut lane_to = HashMap::new();
        for &Link { from, to } in links {
            let (top, bottom) = (ranks[from.item], ranks[to.item]);
            let lane = (bottom > top + 1).then(|| {
                *lane_to.entry((to.item, to.offset)).or_insert_with(|| {
                    goals.push(to.item);
                    layers.add_lane(to, bottom - 1)
                })
            });
            if let Some(lane) = lane {
                layers.spans[lane].0 = layers.spans[lane].0.min(top + 1);
            }
            let to = lane.map_or(to, Anchor::middle);
            layers.hops[top].push(Link { from, to });
            layers.lanes.push(lane);
        }
        for (first, last) in &layers.spans {
            *budget = budget.checked_sub(last - first + 1)?;
        }
        layers.order(&goals);
        Some(layers)
    }

    fn add_lane(&mut self, to: Anchor, last: usize) -> usize {
        let lane = self.items.len();
        self.items.push(Item {
            width: 0,
            height: 0,
            role: Role::Inner,
        });
        self.spans.push((last, last));
        let from = Anchor::middle(lane);
        self.hops[last].push(Link { from, to });
        lane
    }

    /// Puts each item under the mean of what leads to it. Lanes never cross each other.
    ///
    /// Of two items under one place, the one with the farther goal goes to the right. Nested
    /// conditionals then get nested lanes, without a crossing.
    fn order(&mut self, goals: &[usize]) {
        let mut starting = vec![Vec::new(); self.hops.len()];
        for (item, &(first, _)) in self.spans.iter().enumerate() {
            starting[first].push(item);
        }
        let mut places = vec![0.0; self.items.len()];
        let mut pulls = vec![(0.0, 0.0); self.items.len()];
        for (layer, starting) in starting.into_iter().enumerate() {
            for hop in layer.checked_sub(1).map_or(&[][..], |it| &self.hops[it]) {
                let width = self.items[hop.from.item].width + 1;
                let place = places[hop.from.item] + f64::from(hop.from.offset) / f64::from(width);
                let (sum, count) = &mut pulls[hop.to.item];
                (*sum, *count) = (*sum + place, *count + 1.0);
            }
            for &item in &starting {
                let (sum, count) = pulls[item];
                places[item] = if count > 0.0 { sum / count } else { f64::MAX };
            }
            let above = self.rows.last().into_iter().flatten().copied();
            let passing = above.filter(|&item| self.spans[item].1 >= layer);
            let mut row: Vec<_> = passing.chain(starting).collect();
            let goal = |item: usize| (self.spans[goals[item]].0, goals[item]);
            row.sort_by(|&a, &b| places[a].total_cmp(&places[b]).then(goal(a).cmp(&goal(b))));
            for (place, &item) in row.iter().enumerate() {
                places[item] = place as f64;
            }
            self.rows.push(row);
        }
    }
}

/// For each item, the length of the longest path to it.
fn ranks(items: &[Item], links: &[Link]) -> Vec<usize> {
    let mut below = vec![Vec::new(); items.len()];
    for link in links {
        below[link.from.item].push(link.to.item);
    }
    let mut ranks = vec![0; items.len()];
    for item in topological_order(&below, |&item| item) {
        for &next in &below[item] {
            ranks[next] = ranks[next].max(ranks[item] + 1);
        }
    }
    let others = items
        .iter()
        .zip(&ranks)
        .filter(|(item, _)| item.role == Role::Inner);
    let last = others.map(|(_, rank)| rank + 1).max().unwrap_or(0);
    let settle = |(item, rank): (&Item, usize)| if item.role == Role::Inner { rank } else { last };
    items.iter().zip(ranks).map(settle).collect()
}

/// The nodes of an acyclic graph, each before the `target`s of its edges.
pub(super) fn topological_order<E>(edges: &[Vec<E>], target: impl Fn(&E) -> usize) -> Vec<usize> {
    let mut waiting = vec![0_usize; edges.len()];
    for edge in edges.iter().flatten() {
        waiting[target(edge)] += 1;
    }
    let mut order: Vec<_> = (0..edges.len()).filter(|&it| waiting[it] == 0).collect();
    let mut done = 0;
    while let Some(&node) = order.get(done) {
        done += 1;
        for next in edges[node].iter().map(&target) {
            waiting[next] -= 1;
            if waiting[next] == 0 {
                order.push(next);
            }
        }
    }
    debug_assert_eq!(order.len(), edges.len(), "the graph has a cycle");
    order
}
