//! Lists that share their tails, and whose ends are found without a walk through the middle.
//!
//! Many findings can lie along one long chain, so walking all of it for each would take time that
//! grows with the square of the text.

use std::collections::HashMap;
use std::hash::Hash;
use std::iter::successors;

/// How many items are kept at each end of a long list.
const KEPT_AT_EACH_END: usize = 49;

/// The number of the first cell, or nothing for the empty list.
type List = Option<usize>;

struct Cell<T> {
    item: T,
    rest: List,
    length: usize,
    /// The longest tail that has at most [`KEPT_AT_EACH_END`] items.
    end: usize,
    /// The first and the last item that are marked.
    marked: Option<[T; 2]>,
}

/// The lists along the paths of a forest, whose nodes are `K`s.
pub(super) struct Lists<K, T> {
    cells: Vec<Cell<T>>,
    known: HashMap<K, List>,
}

/// What is kept of a list.
pub(super) struct Ends<T> {
    /// Each with its position.
    pub items: Vec<(usize, T)>,
    pub length: usize,
    /// The first and the last item that are marked, wherever they lie.
    pub marked: Option<[T; 2]>,
}

impl<K: Copy + Eq + Hash, T: Copy> Lists<K, T> {
    pub fn new() -> Self {
        let (cells, known) = Default::default();
        Self { cells, known }
    }

    /// The ends of the list along `path`. `item` gives a node's item, if it has one, and whether that is
    /// marked. Both the item and the rest of the path must depend on the node alone.
    pub fn ends(
        &mut self,
        path: impl Iterator<Item = K>,
        item: impl Fn(K) -> Option<(T, bool)>,
    ) -> Ends<T> {
        let (mut new, mut list) = (Vec::new(), None);
        for node in path {
            if let Some(&known) = self.known.get(&node) {
                list = known;
                break;
            }
            new.push(node);
        }
        for node in new.into_iter().rev() {
            list = item(node).map(|it| self.prepend(it, list)).or(list);
            self.known.insert(node, list);
        }
        let first = list.map(|it| &self.cells[it]);
        let length = first.map_or(0, |it| it.length);
        let from = |cell| successors(cell, |it: &&Cell<T>| Some(&self.cells[it.rest?]));
        let early = from(first).take(KEPT_AT_EACH_END);
        let early = early.take_while(|it| it.length > KEPT_AT_EACH_END);
        let cells = early.chain(from(first.map(|it| &self.cells[it.end])));
        Ends {
            items: cells.map(|it| (length - it.length, it.item)).collect(),
            length,
            marked: first.and_then(|it| it.marked),
        }
    }

    fn prepend(&mut self, (item, is_marked): (T, bool), rest: List) -> usize {
        let (number, next) = (self.cells.len(), rest.map(|it| &self.cells[it]));
        let (length, marked) = next.map_or((1, None), |it| (it.length + 1, it.marked));
        let end = next.filter(|_| length > KEPT_AT_EACH_END);
        self.cells.push(Cell {
            item,
            rest,
            length,
            end: end.map_or(number, |it| it.end),
            marked: match is_marked {
                true => Some([item, marked.map_or(item, |it| it[1])]),
                false => marked,
            },
        });
        number
    }
}

impl<T> Ends<T> {
    /// Those of this list backwards, followed by `other`.
    pub fn reversed_before(self, other: Self) -> Self {
        let (middle, length) = (self.length, self.length + other.length);
        let own = self.items.into_iter().rev();
        let own = own.map(|(position, it)| (middle - 1 - position, it));
        let all = own.chain(other.items.into_iter().map(|it| (middle + it.0, it.1)));
        let is_kept = |it: &(usize, T)| it.0.min(length - 1 - it.0) < KEPT_AT_EACH_END;
        Self {
            items: all.filter(is_kept).collect(),
            length,
            marked: match (self.marked, other.marked) {
                (Some([_, first]), Some([_, last])) | (Some([last, first]), None) => {
                    Some([first, last])
                }
                (None, marked) => marked,
            },
        }
    }
}

#[test]
fn the_ends_are_those_of_the_whole_list() {
    let mut lists = Lists::new();
    let item = |it: usize| (!it.is_multiple_of(5)).then_some((it, it.is_multiple_of(7)));
    for (left, right) in [(0, 0), (3, 200), (200, 3), (70, 60), (130, 0), (300, 300)] {
        let [first, second] = [left, right].map(|it| lists.ends((0..it).rev(), item));
        let ends = first.reversed_before(second);
        let whole = Vec::from_iter((0..left).chain((0..right).rev()).filter(|it| it % 5 > 0));
        let mut kept = Vec::from_iter(whole.iter().copied().enumerate());
        kept.retain(|it| it.0 < KEPT_AT_EACH_END || it.0 + KEPT_AT_EACH_END >= whole.len());
        let marked = Vec::from_iter(whole.iter().copied().filter(|it| it.is_multiple_of(7)));
        let marked = marked.first().map(|&it| [it, marked[marked.len() - 1]]);
        assert_eq!((ends.items, ends.marked), (kept, marked));
    }
}
