//! The paths of calls that a search has taken, and the parts of one that a finding lists.
//!
//! Many findings can lie along one long path, so none of them walks all of it.

use std::iter::successors;

use super::{Gap, Point};
use crate::support::Ancestry;

/// How many calls are kept on each side of a place that matters.
const KEPT_CALLS: usize = 16;

/// A path is a start, or a call that follows another path. They are numbered in the order in which
/// they are added.
#[derive(Default)]
pub(super) struct CallTree {
    callers: Ancestry,
    last_calls: Vec<Option<Point>>,
    /// For each path, its longest prefix that ends in an [annotated](super::Context::is_annotated) call.
    annotated: Vec<Option<usize>>,
}

/// A path as a [`Finding`](super::Finding) has it.
pub(super) struct Excerpt {
    pub calls: Vec<Point>,
    pub gaps: Vec<Gap>,
    /// How many of the calls come before the threads part.
    pub parting: usize,
}

impl CallTree {
    pub fn add_start(&mut self) {
        self.callers.add(None);
        self.last_calls.push(None);
        self.annotated.push(None);
    }

    pub fn add_call(&mut self, caller: usize, call: Point, is_annotated: bool) {
        let own = is_annotated.then_some(self.annotated.len());
        self.callers.add(Some(caller));
        self.last_calls.push(Some(call));
        self.annotated.push(own.or(self.annotated[caller]));
    }

    /// How many calls `path` has.
    pub fn depth(&self, path: usize) -> usize {
        self.callers.depth(path)
    }

    pub fn start(&self, path: usize) -> usize {
        self.callers.ancestor(path, 0)
    }

    pub fn last_call(&self, path: usize) -> Option<Point> {
        self.last_calls[path]
    }

    /// The annotated calls of `path`, innermost first, each with the depth that it leads to.
    pub fn annotated_calls(&self, path: usize) -> impl Iterator<Item = (usize, Point)> {
        let outer = |&it: &usize| self.annotated[self.callers.parent(it)?];
        successors(self.annotated[path], outer)
            .filter_map(|it| Some((self.depth(it), self.last_call(it)?)))
    }

    /// The calls of `path` that are near its ends, the depth `parting` or the `other` one, and the
    /// annotated ones if it `keeps_annotated`.
    pub fn excerpt(
        &self,
        path: usize,
        (parting, other): (usize, Option<usize>),
        keeps_annotated: bool,
    ) -> Excerpt {
        let annotated = self.annotated_calls(path).take_while(|_| keeps_annotated);
        let mut kept = Vec::from_iter(annotated);
        for depth in [0, parting, self.depth(path)].into_iter().chain(other) {
            let last = self.callers.ancestor(path, depth + KEPT_CALLS);
            let outwards = successors(Some(last), |&it| self.callers.parent(it));
            let calls = outwards.filter_map(|it| Some((self.depth(it), self.last_call(it)?)));
            kept.extend(calls.take_while(|it| it.0 + KEPT_CALLS > depth));
        }
        kept.sort_unstable();
        kept.dedup();
        let gap = |(position, pair): (usize, &[(usize, Point)])| {
            let count = pair[1].0 - pair[0].0 - 1;
            (count > 0).then_some(Gap { position, count })
        };
        Excerpt {
            gaps: kept.windows(2).enumerate().filter_map(gap).collect(),
            parting: kept.partition_point(|it| it.0 <= parting),
            calls: kept.into_iter().map(|it| it.1).collect(),
        }
    }
}

#[test]
fn a_long_path_keeps_its_ends_its_fault_and_its_annotated_calls() {
    use crate::{Func, Inst};

    let mut tree = CallTree::default();
    tree.add_start();
    for number in 0..1000 {
        let (function, inst) = (Func(0), Inst(number));
        tree.add_call(number as usize, Point { function, inst }, number == 700);
    }
    let numbers = |it: &Excerpt| Vec::from_iter(it.calls.iter().map(|it| it.inst.0));
    let long = tree.excerpt(1000, (300, None), true);
    let kept = (0..16).chain(284..316).chain([700]).chain(984..1000);
    assert_eq!(numbers(&long), Vec::from_iter(kept));
    assert_eq!(long.calls[long.parting].inst.0, 300);
    let gaps = Vec::from_iter(long.gaps.iter().map(|it| (it.position, it.count)));
    assert_eq!(gaps, [(15, 268), (47, 384), (48, 283)]);
    let short = tree.excerpt(32, (0, None), true);
    assert_eq!(
        (numbers(&short), short.gaps),
        (Vec::from_iter(0..32), vec![])
    );
}
