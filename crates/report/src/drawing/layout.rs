//! Where the page draws each block, cycle and edge.
//!
//! A *region* is the whole graph or a cycle. With each cycle inside it shrunk to one box, and
//! without the edges back to its header, a region is acyclic and can be put into layers. Edges pass
//! the frame of a cycle through *ports*, one for each target: on top for the way in, and at the
//! bottom for the way out. Back edges run to a port at the bottom too, and from there up the left
//! side. So a frame holds exactly the blocks of its cycle, and no edge passes through a block.

use std::collections::HashMap;

use serde::Serialize;
use wavelens_core::{Block, Cycle, Cycles, Graph};

use super::layers::{Anchor, Item, Layers, Link, Role};
use super::{columns, gone_round, targets};
use crate::counts::blocks;

/// The width and height of every block, in pixels.
pub(crate) const BLOCK_SIZE: (i32, i32) = (168, 40);
/// The room inside a frame: at the left, where back edges run, and at the right and bottom.
const LEFT_MARGIN: i32 = 28;
const MARGIN: i32 = 14;
/// The least and the most room between two layers.
const LAYER_GAPS: (i32, i32) = (24, 72);
/// Lanes and nested frames can make a layout quadratic in the size of the graph. These keep the
/// time within seconds and the coordinates in range.
const MOST_PLACES: usize = 20_000_000;
const MOST_LINKS: usize = 400_000;

type Point = (i32, i32);

#[derive(Serialize)]
pub(crate) struct Layout {
    pub size: Point,
    /// The top left corner of each block.
    pub blocks: Vec<Point>,
    /// For each cycle: its header, then the corner and size of its frame.
    pub frames: Vec<(usize, Point, Point)>,
    pub edges: Vec<Edge>,
}

/// Source, target, whether it is a back edge, and the points that it passes.
#[derive(Serialize)]
pub(crate) struct Edge(pub usize, pub usize, pub bool, pub Vec<Point>);

/// One end of an edge's stretch within a region.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum End {
    Block(Block),
    /// The port for this target, in the frame of this region.
    WayIn(usize, Block),
    WayOut(usize, Block),
}

/// Region 0 is the whole graph, and region `i + 1` is cycle `i`.
#[derive(Default)]
struct Region {
    items: Vec<Item>,
    /// The region around it, and its item there.
    within: (usize, usize),
    stretches: Vec<(End, End)>,
    /// The rest is relative to the region's corner, which is set last.
    size: Point,
    /// The middle of each item's top side.
    tops: Vec<Point>,
    /// For each stretch.
    routes: Vec<Vec<Point>>,
    corner: Point,
}

struct Builder<'a> {
    cycles: &'a Cycles<'a>,
    regions: Vec<Region>,
    /// For each end, its region and its item there.
    homes: HashMap<End, (usize, usize)>,
}

impl Layout {
    /// `None` if the graph is too large to draw.
    pub fn new(graph: &impl Graph) -> Option<Self> {
        let rooted = Rooted::new(graph);
        let cycles = Cycles::new(&rooted);
        let mut builder = Builder::new(graph, &cycles)?;
        let (mut edges, mut links) = (Vec::new(), 0);
        for source in blocks(graph) {
            for target in targets(graph, source) {
                let stretches = builder.add_edge(source, target);
                links += stretches.len();
                (links <= MOST_LINKS).then_some(())?;
                edges.push((source, target, stretches));
            }
        }
        let mut budget = MOST_PLACES;
        for region in (0..builder.regions.len()).rev() {
            builder.arrange(region, &mut budget)?;
        }
        builder.set_corners();
        let frame = |cycle: Cycle| {
            let region = &builder.regions[cycle.index() + 1];
            (cycles.header(cycle).index(), region.corner, region.size)
        };
        let edge = |(source, target, stretches)| builder.edge(source, target, stretches);
        Some(Self {
            size: builder.regions[0].size,
            blocks: blocks(graph).map(|block| builder.corner(block)).collect(),
            frames: cycles.iter().map(frame).collect(),
            edges: edges.into_iter().map(edge).collect(),
        })
    }
}

fn region_of(cycle: Option<Cycle>) -> usize {
    cycle.map_or(0, |cycle| cycle.index() + 1)
}

impl<'a> Builder<'a> {
    fn new(graph: &impl Graph, cycles: &'a Cycles<'a>) -> Option<Self> {
        (graph.num_blocks() <= MOST_LINKS).then_some(())?;
        let regions = (0..=cycles.iter().len()).map(|_| Region::default());
        let mut builder = Self {
            cycles,
            regions: regions.collect(),
            homes: HashMap::new(),
        };
        for block in blocks(graph) {
            let cycle = cycles.innermost(block);
            if let Some(cycle) = cycle.filter(|&cycle| cycles.header(cycle) == block) {
                let (inner, outer) = (cycle.index() + 1, region_of(cycles.parent(cycle)));
                builder.regions[inner].within = builder.add_item(outer, (0, 0), Role::Inner);
                // As the first port at the bottom, it gets the leftmost place.
                let way_back = builder.add_item(inner, (0, 0), Role::WayBack);
                builder.homes.insert(End::WayOut(inner, block), way_back);
            }
            let home = builder.add_item(region_of(cycle), BLOCK_SIZE, Role::Inner);
            builder.homes.insert(End::Block(block), home);
        }
        Some(builder)
    }

    fn add_item(&mut self, region: usize, (width, height): Point, role: Role) -> (usize, usize) {
        let items = &mut self.regions[region].items;
        items.push(Item {
            width,
            height,
            role,
        });
        (region, items.len() - 1)
    }

    fn port(&mut self, end: End) -> End {
        let (region, role) = match end {
            End::WayIn(region, _) => (region, Role::Inner),
            End::WayOut(region, _) => (region, Role::WayOut),
            End::Block(_) => return end,
        };
        if !self.homes.contains_key(&end) {
            let home = self.add_item(region, (0, 0), role);
            self.homes.insert(end, home);
        }
        end
    }

    /// Cuts an edge at each frame that it passes. Returns the region and number of each stretch.
    fn add_edge(&mut self, source: Block, target: Block) -> Vec<(usize, usize)> {
        let cycles = self.cycles;
        let around =
            |block| std::iter::successors(cycles.innermost(block), |&it| cycles.parent(it));
        let left = around(source).take_while(|&cycle| !cycles.contains(cycle, target));
        let entered = around(target).take_while(|&cycle| !cycles.contains(cycle, source));
        let entered: Vec<_> = entered.collect();
        let mut region = region_of(cycles.innermost(source));
        // Each end that the edge runs to, with the region that it is in after that.
        let mut ends = Vec::new();
        for cycle in left {
            let way_out = End::WayOut(cycle.index() + 1, target);
            ends.push((way_out, region_of(cycles.parent(cycle))));
        }
        for cycle in entered.iter().rev() {
            ends.push((End::WayIn(cycle.index() + 1, target), cycle.index() + 1));
        }
        ends.push(match self.gone_round(source, target) {
            Some(region) => (End::WayOut(region, target), region),
            None => (End::Block(target), region),
        });
        let mut from = End::Block(source);
        let add = |(end, next_region)| {
            let to = self.port(end);
            let stretches = &mut self.regions[region].stretches;
            stretches.push((std::mem::replace(&mut from, to), to));
            (
                std::mem::replace(&mut region, next_region),
                stretches.len() - 1,
            )
        };
        ends.into_iter().map(add).collect()
    }

    /// The region whose back edge this is, if it is one.
    fn gone_round(&self, source: Block, target: Block) -> Option<usize> {
        gone_round(self.cycles, source, target).map(|cycle| cycle.index() + 1)
    }

    /// Where `end` lies among the items of `region`: on one of its own, or on the frame of one.
    fn anchor(&self, region: usize, end: End) -> Anchor {
        let (home, item) = self.homes[&end];
        let inner = &self.regions[home];
        match home == region {
            true => Anchor::middle(item),
            false => Anchor {
                item: inner.within.1,
                offset: inner.tops[item].0 - inner.size.0 / 2,
            },
        }
    }

    /// Lays out a region whose inner ones are done.
    fn arrange(&mut self, number: usize, budget: &mut usize) -> Option<()> {
        let link = |&(from, to): &(End, End)| Link {
            from: self.anchor(number, from),
            to: self.anchor(number, to),
        };
        let links: Vec<_> = self.regions[number].stretches.iter().map(link).collect();
        let region = &mut self.regions[number];
        let layers = Layers::new(std::mem::take(&mut region.items), &links, budget)?;
        let mut middles = columns::place(&layers);
        middles.iter_mut().for_each(|it| *it += LEFT_MARGIN);
        let x = |anchor: Anchor| middles[anchor.item] + anchor.offset;

        // For each layer, its top and bottom.
        let mut bands = Vec::with_capacity(layers.rows.len());
        // Ports lie on the frame. The whole graph has none, and nor has a cycle that nothing reaches.
        let has_way_in = layers.rows[0]
            .iter()
            .all(|&it| layers.items[it].height == 0);
        let mut top = if has_way_in { 0 } else { LAYER_GAPS.0 };
        for (row, hops) in layers.rows.iter().zip(&layers.hops) {
            let height = row.iter().map(|&item| layers.items[item].height).max();
            let bottom = top + height.unwrap_or(0);
            bands.push((top, bottom));
            let slant = hops.iter().map(|hop| (x(hop.from) - x(hop.to)).abs()).max();
            top = bottom + (LAYER_GAPS.0 + slant.unwrap_or(0) / 10).min(LAYER_GAPS.1);
        }
        let route = |(link, &lane): (&Link, &Option<usize>)| {
            let [upper, lower] = [link.from, link.to].map(|end| layers.spans[end.item].0);
            let start = bands[upper].0 + layers.items[link.from.item].height;
            let mut route = vec![(x(link.from), start), (x(link.from), bands[upper].1)];
            if let Some(lane) = lane {
                route.push((middles[lane], bands[upper + 1].0));
                route.push((middles[lane], bands[lower - 1].1));
            }
            route.push((x(link.to), bands[lower].0));
            route
        };
        region.routes = links.iter().zip(&layers.lanes).map(route).collect();
        let tops = layers.spans.iter().map(|&(first, _)| bands[first].0);
        region.tops = middles.iter().copied().zip(tops).collect();
        // An even width keeps the middle on a whole pixel.
        let width = (columns::extent(&layers, &middles).1 + MARGIN + 1) & !1;
        let height = bands.last().map_or(0, |band| band.1) + MARGIN;
        region.size = (width, height);
        if number != 0 {
            let (outer, item) = region.within;
            let item = &mut self.regions[outer].items[item];
            (item.width, item.height) = (width, height);
        }
        Some(())
    }

    fn set_corners(&mut self) {
        for number in 1..self.regions.len() {
            let Region { within, size, .. } = self.regions[number];
            self.regions[number].corner = self.item_corner(within, size.0);
        }
    }

    fn item_corner(&self, (region, item): (usize, usize), width: i32) -> Point {
        let (corner, top) = (self.regions[region].corner, self.regions[region].tops[item]);
        (corner.0 + top.0 - width / 2, corner.1 + top.1)
    }

    fn corner(&self, block: Block) -> Point {
        self.item_corner(self.homes[&End::Block(block)], BLOCK_SIZE.0)
    }

    fn edge(&self, source: Block, target: Block, stretches: Vec<(usize, usize)>) -> Edge {
        let mut points: Vec<Point> = Vec::new();
        for (region, stretch) in stretches {
            let Region { corner, routes, .. } = &self.regions[region];
            points.extend((routes[stretch].iter()).map(|it| (corner.0 + it.0, corner.1 + it.1)));
        }
        let gone_round = self.gone_round(source, target);
        if let (Some(region), Some(&(x, y))) = (gone_round, points.last()) {
            let (side, below) = (self.regions[region].corner.0 + 10, y + MARGIN / 2);
            let header = self.corner(target);
            let level = header.1 + BLOCK_SIZE.1 / 2;
            points.extend([(x, below), (side, below), (side, level), (header.0, level)]);
        }
        let mut route: Vec<Point> = Vec::new();
        for point in points {
            match route.as_mut_slice() {
                [.., last] if *last == point => {}
                [.., before, last] if before.0 == last.0 && last.0 == point.0 => *last = point,
                _ => route.push(point),
            }
        }
        Edge(source.index(), target.index(), gone_round.is_some(), route)
    }
}

/// A graph with one more block, which leads to the entry and to every unreachable block. The cycles
/// among those then count too, and the others keep their headers.
struct Rooted<'g, G> {
    graph: &'g G,
    starts: Vec<Block>,
}

impl<'g, G: Graph> Rooted<'g, G> {
    fn new(graph: &'g G) -> Self {
        let mut is_reached = vec![false; graph.num_blocks()];
        let mut starts = Vec::new();
        for start in std::iter::once(graph.entry()).chain(blocks(graph)) {
            starts.extend((!is_reached[start.index()]).then_some(start));
            let mut waiting = vec![start];
            while let Some(block) = waiting.pop() {
                if !std::mem::replace(&mut is_reached[block.index()], true) {
                    waiting.extend(graph.successors(block));
                }
            }
        }
        // The search for cycles follows the last successor first.
        starts.reverse();
        Self { graph, starts }
    }
}

impl<G: Graph> Graph for Rooted<'_, G> {
    fn num_blocks(&self) -> usize {
        self.graph.num_blocks() + 1
    }

    fn entry(&self) -> Block {
        Block::new(self.graph.num_blocks())
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let is_root = block == self.entry();
        let starts = is_root.then(|| self.starts.iter().copied());
        let own = (!is_root).then(|| self.graph.successors(block));
        starts
            .into_iter()
            .flatten()
            .chain(own.into_iter().flatten())
    }
}
