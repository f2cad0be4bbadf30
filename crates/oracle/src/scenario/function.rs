//! Writes the body of one generated function.

use super::call_recipes;
use super::kinds::type_of;
use super::recipes;
use super::theme::Theme;
use super::writer::{Name, Writer};
use crate::bits;
use crate::kernel::shape::{Family, dominators, predecessors, random_graph};

/// Every block has a predecessor with a lower number, as in a random graph.
const SMALL_GRAPHS: &[&[&[usize]]] = &[
    &[&[]],
    &[&[]],
    &[&[1, 2], &[2], &[]],
    &[&[1, 2], &[3], &[3], &[]],
    &[&[1, 2], &[], &[]],
    &[&[1], &[1, 2], &[]],
    &[&[1], &[2, 3], &[1], &[]],
    &[&[1], &[2, 3], &[1, 3], &[]],
    &[&[1], &[2, 3], &[3], &[1, 4], &[]],
    &[&[1], &[1, 2], &[1, 3], &[]],
    &[&[1], &[2, 3], &[1, 4], &[1], &[]],
    &[&[1, 2], &[2, 3], &[1], &[]],
];

/// A recursive call stands in the middle block.
const GUARD: &[&[usize]] = &[&[1, 2], &[2], &[]];

/// What goes into a function.
pub(super) struct Plan<'a> {
    pub theme: &'a Theme,
    pub is_kernel: bool,
    /// Recipes that are each followed once.
    pub calls: Vec<String>,
    /// A recipe that is followed only while the given parameter's low bits are not zero.
    pub recursion: Option<(Name, String)>,
    pub result: Option<u8>,
    /// About how many recipes to follow.
    pub size: usize,
}

impl Writer {
    /// The parameters must be on offer already.
    pub fn body(&mut self, plan: &Plan) {
        let graph = self.graph(plan);
        let (dominators, predecessors) = (dominators(&graph), predecessors(&graph));
        let first_label = self.names;
        self.names += graph.len();
        let label = |block: usize| first_label + 1 + block;
        let homes: Vec<_> = (plan.calls.iter())
            .map(|_| self.rng.usize(..graph.len()))
            .collect();

        let header = std::mem::take(&mut self.out);
        let (mut phis, mut code) = (Vec::new(), Vec::new());
        for (block, targets) in graph.iter().enumerate() {
            (self.block, self.dominators) = (block, dominators[block]);
            if block == 0 {
                self.prologue(plan);
            }
            phis.push(self.declare_phis(plan, predecessors[block]));
            let mut recipes = self.rng.usize(..=2 * plan.size / graph.len() + 1);
            let calls = plan
                .calls
                .iter()
                .zip(&homes)
                .filter(|call| *call.1 == block);
            let recursion = plan.recursion.iter().filter(|_| block == 1);
            for call in calls
                .map(|call| call.0)
                .chain(recursion.map(|call| &call.1))
            {
                let before = self.rng.usize(..=recipes);
                self.follow_topics(plan, before);
                self.follow(call);
                recipes -= before;
            }
            self.follow_topics(plan, recipes);
            let in_cycle = graph[block..].iter().flatten().any(|&to| to <= block);
            let labels: Vec<_> = targets.iter().map(|&to| label(to)).collect();
            self.terminator(plan, &labels, in_cycle);
            code.push(std::mem::take(&mut self.out));
        }

        self.out = header;
        for (block, code) in code.iter().enumerate() {
            self.out += &format!("b{}:\n", label(block));
            for &(phi, next) in &phis[block] {
                self.expand(&format!("  {phi} = phi {}", type_of(phi.kind)), &[]);
                for (place, from) in bits(predecessors[block]).enumerate() {
                    self.dominators = dominators[from];
                    self.out += if place == 0 { " [ " } else { ", [ " };
                    let operand = match next {
                        Some(_) if dominators[from] >> block & 1 == 1 => "$0",
                        Some(_) if phi.kind == b'p' => "$a",
                        Some(_) if phi.kind == b't' => "$t",
                        Some(_) if from < block => "0",
                        _ if phi.kind == b'i' => "{$i|$i|$i|$i|$i|$K|$K|$K|undef}",
                        _ => &format!("${}", phi.kind as char),
                    };
                    self.expand(operand, &[next]);
                    self.out += &format!(", %b{} ]", label(from));
                }
                self.out.push('\n');
            }
            self.out += code;
        }
    }

    /// Without unreachable blocks and repeated edges.
    fn graph(&mut self, plan: &Plan) -> Vec<Vec<usize>> {
        let small = match plan.recursion {
            Some(_) => GUARD,
            None if self.rng.usize(..32) >= plan.size => self.one_of(SMALL_GRAPHS),
            None => {
                let family = self.one_of(&Family::ALL);
                let mut graph = random_graph(&mut self.rng, family);
                if dominators(&graph).last() == Some(&0) {
                    graph.pop();
                }
                for targets in &mut graph {
                    targets.sort_unstable();
                    targets.dedup();
                    self.rng.shuffle(targets);
                }
                return graph;
            }
        };
        small.iter().map(|targets| targets.to_vec()).collect()
    }

    pub fn prologue(&mut self, plan: &Plan) {
        let (theme, parameters) = (plan.theme, self.values.clone());
        // A callee that reads no id diverges only as its calls make it.
        if plan.is_kernel || !theme.is_about_calls || self.rng.u8(..3) == 0 {
            self.follow(theme.ids[0]);
            if self.rng.bool() {
                self.follow_one(theme.ids);
            }
        }
        for &(kind, recipes) in &theme.fixtures {
            let is_wanted = plan.is_kernel || !theme.is_about_calls || self.rng.u8(..6) == 0;
            if is_wanted || self.pick(kind).is_none() {
                self.follow_one(recipes);
            }
        }
        if theme.is_about_calls && !plan.is_kernel {
            // Recent values are picked most, and a callee should work on what it was given.
            self.values.extend(parameters);
        }
    }

    /// What a slot holds at the end sums up what happened to it.
    pub fn epilogue(&mut self, plan: &Plan) {
        if plan.theme.is_about_calls && plan.is_kernel {
            let at_entry = self.values.iter().filter(|it| it.1 == 0);
            for name in Vec::from_iter(at_entry.map(|it| it.0)) {
                let offset = match name.kind {
                    b'p' => "0",
                    b'a' => "{0|1|2|4|7}",
                    _ => continue,
                };
                self.follow(&format!(
                    "~p = getelementptr i32, $P {name}, i32 {offset}; i = load i32, $P $0, align 1"
                ));
            }
        } else if !plan.theme.fixtures.is_empty() {
            self.follow("i = load i32, $P $p, align 1; i = load i32, $P $p, align 1");
        }
    }

    /// Each phi, and for a trip counter, an index that starts at an id or a walking pointer its next value.
    fn declare_phis(&mut self, plan: &Plan, predecessors: u64) -> Vec<(Name, Option<Name>)> {
        let count = match predecessors.count_ones() {
            0 => 0,
            1 => usize::from(self.rng.u8(..8) == 0),
            _ => self.rng.usize(..=2),
        };
        let mut phis = Vec::new();
        for _ in 0..count {
            let kind = self.one_of(&plan.theme.phi_kinds);
            let phi = self.fresh(kind);
            self.offer(phi);
            phis.push((phi, None));
        }
        if predecessors >> self.block != 0 {
            let counter = self.fresh(b'n');
            let next = self.follow(&format!("n = add i32 {counter}, 1"));
            phis.push((counter, next));
            if plan.theme.is_about_ids {
                let index = self.fresh(b't');
                self.offer(index);
                let step = format!("t = add {{||nsw |nuw }}i32 {index}, {{32|64|96|$K|$i}}");
                phis.push((index, self.follow(&step)));
            }
            if plan.theme.has_walks && self.rng.u8(..4) > 0 {
                let cursor = self.fresh(b'p');
                let step = format!("p = getelementptr i8, $P {cursor}, i32 {{4|4|4|8|2|6}}");
                phis.push((cursor, self.follow(&step)));
                self.offer(cursor);
                self.follow_one(call_recipes::REFERENCES);
            }
        }
        phis
    }

    pub fn follow_topics(&mut self, plan: &Plan, count: usize) {
        for _ in 0..count {
            let topic = self.one_of(&plan.theme.topics);
            self.follow_one(topic);
        }
    }

    fn terminator(&mut self, plan: &Plan, labels: &[usize], in_cycle: bool) {
        let recipe = match (labels, &plan.recursion) {
            ([], _) => {
                self.epilogue(plan);
                match plan.result {
                    Some(b'p') => "ret $P $O".to_owned(),
                    Some(b'i') => "ret i32 {$i|$i|$i|$K}".to_owned(),
                    Some(kind) => format!("ret {} ${}", type_of(kind), kind as char),
                    None => "ret void".to_owned(),
                }
            }
            ([only], _) => format!("br label %b{only}"),
            ([deeper, done], Some((depth, _))) => format!(
                "~i = and i32 {depth}, 3; ~c = icmp ne i32 $0, 0; \
                 br i1 $1, label %b{deeper}, label %b{done}"
            ),
            // A constant argument can decide these.
            ([yes, no], _) if plan.theme.is_about_calls && !in_cycle && self.rng.bool() => {
                let test = self.follow_one(call_recipes::TESTS);
                let test = test.expect("a test has a result");
                match test.kind {
                    b'c' => format!("br i1 {test}, label %b{yes}, label %b{no}"),
                    _ => format!("switch i32 {test}, label %b{no} [ i32 $K, label %b{yes} ]"),
                }
            }
            ([default, cases @ ..], _) => {
                let choices = match self.pick(b'n') {
                    _ if !in_cycle => recipes::CHOICES,
                    Some(_) if self.rng.u8(..8) > 0 => recipes::COUNTED_CHOICES,
                    _ => recipes::UNCOUNTED_CHOICES,
                };
                let hash = self.follow_one(choices).expect("a choice has a result");
                if let [other] = cases {
                    let test = format!("~c = icmp slt i32 {hash}, 0");
                    format!("{test}; br i1 $0, label %b{default}, label %b{other}")
                } else {
                    let case = |(to, case)| format!(" i32 {case}, label %b{to}");
                    let cases: String = cases.iter().zip(0..).map(case).collect();
                    format!("~i = lshr i32 {hash}, 30; switch i32 $0, label %b{default} [{cases} ]")
                }
            }
        };
        self.follow(&recipe);
    }
}
