//! One function as the page stores it. `page/script/data.js` describes each field.

use std::collections::HashMap;
use std::hash::Hash;

use serde::Serialize;
use wavelens_core::{Block, Inst, InstKind, Listing, Place, Scope, Scopes, Topic, Uniformity};

use super::chains::Chains;
use crate::Sources;
use crate::counts::{Counts, blocks, is_branch};
use crate::drawing::{Drawing, Layout};
use crate::visible::{joined, visible};

/// Stands for no index.
pub(super) const NONE: i64 = -1;

/// A list without repeats.
#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct Numbered<T> {
    pub items: Vec<T>,
    #[serde(skip)]
    numbers: HashMap<T, usize>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            numbers: HashMap::new(),
        }
    }
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    pub fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

/// What the list of functions needs.
#[derive(Default, Serialize)]
pub(super) struct Summary {
    name: String,
    symbol: String,
    pub entry: bool,
    values: usize,
    branches: usize,
    loops: usize,
    /// For each scope: branches, loops and values.
    divergent: Vec<[usize; 3]>,
    pub files: Vec<usize>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Body {
    text: Vec<String>,
    place: Vec<i64>,
    operands: Vec<Vec<usize>>,
    blocks: Vec<(usize, u8)>,
    topics: Vec<(&'static str, usize, String, u8)>,
    variables: Vec<(usize, String)>,
    places: Numbered<(usize, u32, i64)>,
    own_place: i64,
    drawings: Vec<Drawing>,
    layout: Option<Layout>,
    #[serde(flatten)]
    pub chains: Chains,
    #[serde(skip)]
    pub summary: Summary,
    /// A place in each file that `places` counts.
    #[serde(skip)]
    pub files: Vec<Place>,
    /// What each of `topics` stands for.
    #[serde(skip)]
    pub subjects: Numbered<Topic>,
    /// For each instruction, its row. One that is not listed gets a neighbour's.
    #[serde(skip)]
    rows: Vec<usize>,
}

struct Builder<'a, F> {
    function: &'a F,
    /// For each scope that the page offers.
    verdicts: Vec<&'a Uniformity<'a>>,
    sources: &'a Sources<'a>,
    /// For each file as places spell it, its number.
    spellings: HashMap<Place, usize>,
    paths: Numbered<std::sync::Arc<str>>,
    body: Body,
}

impl Body {
    pub fn new(
        function: &impl Listing,
        all: &Scopes<'_>,
        scopes: &[Scope],
        sources: &Sources<'_>,
    ) -> Self {
        let mut builder = Builder {
            function,
            verdicts: scopes.iter().map(|&scope| all.within(scope)).collect(),
            sources,
            spellings: HashMap::new(),
            paths: Numbered::default(),
            body: Self::default(),
        };
        builder.body.rows = vec![0; function.num_insts()];
        builder.add_arguments();
        for block in blocks(function) {
            let is_partial = scopes.iter().map(|&scope| all.block(block) < Some(scope));
            builder.add_block(block, bits(is_partial));
        }
        builder.link_values();
        builder.draw();
        builder.body
    }

    /// Whether `topic` is a value of the IR that no variable of the source holds.
    pub fn is_temporary(&self, topic: Topic) -> bool {
        let number = self.subjects.numbers.get(&topic);
        let has_variable = |it| self.variables.binary_search_by_key(it, |it| it.0).is_ok();
        matches!(topic, Topic::Value(_)) && number.is_some_and(|it| !has_variable(it))
    }

    /// Where to point for an instruction, or else for a topic, or else for the function.
    pub fn locate(&self, inst: Option<Inst>, topic: Option<Topic>) -> (usize, i64) {
        let topic = topic.and_then(|topic| self.subjects.numbers.get(&topic));
        let own_row = topic.map(|&topic| self.topics[topic].1);
        let row = inst.map(|inst| self.rows[inst.index()]).or(own_row);
        let topic = topic.filter(|_| row == own_row);
        (row.unwrap_or(0), topic.map_or(NONE, |&it| it as i64))
    }
}

fn bits(flags: impl DoubleEndedIterator<Item = bool>) -> u8 {
    flags.rfold(0, |bits, flag| bits << 1 | u8::from(flag))
}

impl<F: Listing> Builder<'_, F> {
    fn add_row(&mut self, text: String, place: i64) {
        self.body.text.push(text);
        self.body.place.push(place);
        self.body.operands.push(Vec::new());
    }

    /// Adds a topic to the last row.
    fn add_topic(&mut self, topic: Topic) {
        let function = self.function;
        let (kind, name) = match topic {
            Topic::Value(value) => ("value", function.value_name(value)),
            Topic::Use(_, value) => ("use", function.value_name(value)),
            Topic::Branch(block) => ("branch", Some(function.block_name(block))),
            _ => return,
        };
        let is_divergent = |verdicts: &&Uniformity<'_>| match topic {
            Topic::Value(value) => verdicts.is_divergent(value),
            Topic::Use(inst, value) => verdicts.is_divergent_use(inst, value),
            Topic::Branch(block) => verdicts.is_divergent_branch(block),
            _ => false,
        };
        let (scopes, body) = (bits(self.verdicts.iter().map(is_divergent)), &mut self.body);
        if let Some(name) = name
            && body.subjects.number(topic) == body.topics.len()
        {
            body.topics
                .push((kind, body.text.len() - 1, visible(&name), scopes));
        }
    }

    /// Numbers a place together with the inlined calls that lead there.
    fn add_place(&mut self, mut frames: Vec<Place>) -> i64 {
        // A compiler may wrap a function in one of the same name, whose one line would get all its code.
        frames
            .dedup_by(|outer, inner| outer.function.is_some() && outer.function == inner.function);
        frames.into_iter().rfold(NONE, |inlined_at, mut place| {
            let line = std::mem::take(&mut place.line);
            (place.column, place.function) = (0, None);
            let file = *self.spellings.entry(place).or_insert_with_key(|place| {
                let file = self.paths.number(self.sources.path(place));
                if file == self.body.files.len() {
                    self.body.files.push(place.clone());
                }
                file
            });
            self.body.places.number((file, line, inlined_at)) as i64
        })
    }

    fn add_arguments(&mut self) {
        let function = self.function;
        self.body.own_place = self.add_place(function.own_place().into_iter().collect());
        for argument in function.arguments() {
            let mut text = Vec::new();
            function.write_argument(argument, &mut text);
            self.add_row(joined(&text), self.body.own_place);
            self.add_topic(Topic::Value(argument));
        }
    }

    fn add_block(&mut self, block: Block, partial: u8) {
        let function = self.function;
        self.body.blocks.push((self.body.text.len(), partial));
        self.add_row(visible(&function.block_name(block)), NONE);
        let mut listed = function.insts(block).filter(|&it| function.is_listed(it));

        // Of several terminators, the first chooses.
        let chooser = listed.find(|&it| function.kind(it) == InstKind::Terminator);
        let mut text = Vec::new();
        for inst in function.insts(block) {
            if function.is_listed(inst) {
                text.clear();
                function.write_inst(inst, &mut text);
                let place = self.add_place(function.places(inst));
                self.add_row(joined(&text), place);
                self.add_topics_of(inst);
            }
            self.body.rows[inst.index()] = self.body.text.len() - 1;
            if Some(inst) == chooser && is_branch(function, block) {
                self.add_topic(Topic::Branch(block));
            }
        }
        if chooser.is_none() && is_branch(function, block) {
            self.add_topic(Topic::Branch(block));
        }
    }

    fn add_topics_of(&mut self, inst: Inst) {
        let function = self.function;
        for output in function.outputs(inst) {
            self.add_topic(Topic::Value(output));
        }
        for value in function.operands(inst) {
            let is_temporal =
                |it: &&Uniformity<'_>| it.is_divergent_use(inst, value) && !it.is_divergent(value);
            if self.verdicts.iter().any(is_temporal) {
                self.add_topic(Topic::Use(inst, value));
            }
        }
    }

    /// Ties operands and variables to the topics of their values.
    fn link_values(&mut self) {
        let (function, body) = (self.function, &mut self.body);
        let topic_of = |topic| body.subjects.numbers.get(&topic).copied();
        let insts = blocks(function).flat_map(|block| function.insts(block));
        for inst in insts.filter(|&inst| function.is_listed(inst)) {
            let topic = |value| topic_of(Topic::Use(inst, value)).or(topic_of(Topic::Value(value)));
            let operands = &mut body.operands[body.rows[inst.index()]];
            operands.extend(function.operands(inst).filter_map(topic));
            operands.sort_unstable();
            operands.dedup();
        }
        for (value, name) in function.variables() {
            let topic = topic_of(Topic::Value(value));
            body.variables
                .extend(topic.map(|topic| (topic, visible(name.as_bytes()))));
        }
        body.variables.sort_by_key(|&(topic, _)| topic);
        body.variables.dedup_by_key(|&mut (topic, _)| topic);
    }

    fn draw(&mut self) {
        let (function, body) = (self.function, &mut self.body);
        let summary = &mut body.summary;
        summary.symbol = visible(&function.name());
        let in_source = function.source_name().map(|name| visible(name.as_bytes()));
        summary.name = in_source.unwrap_or_else(|| summary.symbol.clone());
        for verdicts in &self.verdicts {
            let (counts, drawing) = (
                Counts::new(function, verdicts),
                Drawing::new(function, verdicts),
            );
            let loops = drawing.cycles.iter().filter(|it| it.divergent).count();
            (summary.values, summary.branches) = (counts.values, counts.branches);
            summary.loops = drawing.cycles.len();
            (summary.divergent).push([counts.divergent_branches, loops, counts.divergent_values]);
            body.drawings.push(drawing);
        }
        body.layout = Layout::new(function);
    }
}
