//! Who calls whom, and facts that travel along the calls.

use crate::Func;
use crate::graph::Levels;
use crate::support::{Lists, Table};

/// The direct calls of a program.
#[derive(Debug)]
pub struct CallGraph {
    callees: Lists,
    order: Vec<Func>,
    leads_to_recursion: Table<bool>,
}

impl CallGraph {
    /// `callees` has a list for each function, with an entry for each call.
    pub fn new(callees: impl Iterator<Item = impl Iterator<Item = Func>>) -> Self {
        let mut lists = Lists::default();
        callees.for_each(|own| lists.push(own.map(|callee| callee.0)));
        let (count, levels) = (lists.num_keys(), Levels::new(&lists));
        let mut graph = Self {
            callees: lists,
            order: levels.group((0..count).map(Func)).concat(),
            leads_to_recursion: Table::filled(count, false),
        };
        for &function in &graph.order {
            for &callee in &graph.callees[function.0] {
                graph.leads_to_recursion[function.0] |=
                    graph.leads_to_recursion[callee] || levels.is_recursive(function, Func(callee));
            }
        }
        graph
    }

    /// Whether `function` is recursive, or can call one that is.
    pub fn leads_to_recursion(&self, function: Func) -> bool {
        self.leads_to_recursion[function.0]
    }

    /// Every function. One that leads to no recursion comes after its callees.
    pub fn callees_first(&self) -> impl DoubleEndedIterator<Item = Func> {
        self.order.iter().copied()
    }

    /// Has `add` give each function the facts of all that can call it. A function that leads to a
    /// recursion must start with facts to which nothing can be added.
    pub fn inherit_from_callers<T: Copy>(&self, facts: &mut [T], add: impl Fn(&mut T, T)) {
        for function in self.callees_first().rev() {
            let own = facts[function.index()];
            for &callee in &self.callees[function.0] {
                add(&mut facts[callee as usize], own);
            }
        }
    }
}

#[test]
fn facts_travel_through_any_depth_of_calls_and_no_further() {
    let callees: [&[u32]; 6] = [&[1], &[2], &[], &[2], &[5], &[5, 2]];
    let calls = CallGraph::new(callees.iter().map(|own| own.iter().copied().map(Func)));
    let mut downward = [1, 0, 0, 2, 4, 4];
    calls.inherit_from_callers(&mut downward, |own, other| *own |= other);
    assert_eq!(downward, [1, 1, 7, 2, 4, 4]);
}
