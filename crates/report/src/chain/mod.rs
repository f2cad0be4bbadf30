//! Chains from a source of divergence, for people and as JSON. `docs/kernels/explain.md` describes
//! both.

mod json;
mod text;
mod topics;
mod wording;

use std::collections::BTreeMap;

pub use topics::{SourceTopics, SourceVariable};
use wavelens_core::{Cause, Func, Inst, InstKind, Listing, Options, Program, Step, Topic};
pub(crate) use wording::NAMELESS;
pub use wording::{Wording, cause_name};

use crate::{Site, Sources};

/// A step, with all that a report says of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShownStep {
    /// The analysis's own record.
    pub step: Step,
    /// Where to point. `None` for an instruction that has no place in a source, though its
    /// function has.
    pub site: Option<Site>,
    /// See [`Wording::step`].
    pub message: String,
    function: String,
    instruction: Option<String>,
    /// The IR's names for the topic's value, the branch's block and the cycle's header.
    value: Option<String>,
    branch: Option<String>,
    header: Option<String>,
    /// Whether it tells more than that one nameless value follows from another.
    is_telling: bool,
}

impl ShownStep {
    /// Shows the steps of `chain`, whose functions it loads from `program`. With `in_ir` the
    /// messages use the IR's names even where the source's are known.
    pub fn of_chain<P: Program<Function: Listing>>(
        program: &P,
        sources: &Sources<'_>,
        chain: &[Step],
        in_ir: bool,
    ) -> Result<Vec<Self>, P::Error> {
        let mut places = BTreeMap::<Func, Vec<usize>>::new();
        for (place, step) in chain.iter().enumerate() {
            places.entry(step.function).or_default().push(place);
        }
        let mut shown = vec![None; chain.len()];
        for (id, places) in places {
            let function = program.load(id)?;
            let wording = match in_ir {
                true => Wording::for_ir(&function),
                false => Wording::new(&function),
            };
            for place in places {
                shown[place] = Some(Self::new(&function, &wording, sources, chain[place]));
            }
        }
        Ok(shown.into_iter().flatten().collect())
    }

    fn new<F: Listing>(
        function: &F,
        wording: &Wording<'_, F>,
        sources: &Sources<'_>,
        step: Step,
    ) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let instruction = |inst: Inst| {
            let mut bytes = Vec::new();
            function.write_inst(inst, &mut bytes);
            text(&bytes)
        };
        let (value, block) = match step.topic {
            Topic::Value(value) | Topic::Use(_, value) | Topic::Contents(value) => {
                (Some(value), None)
            }
            Topic::Branch(block) => (None, Some(block)),
            _ => (None, None),
        };
        let block_name = |block| text(&function.block_name(block));
        Self {
            step,
            site: match step.inst {
                Some(inst) if is_placeless(function, inst) => None,
                Some(inst) => Some(sources.site(function, inst)),
                None => Some(sources.own_site(function)),
            },
            message: wording.step(&step),
            function: text(&function.name()),
            instruction: step.inst.map(instruction),
            value: value.and_then(|it| Some(text(&function.value_name(it)?))),
            branch: block.or(step.cause.branch()).map(block_name),
            header: step.cause.header().map(block_name),
            is_telling: wording.is_telling(&step),
        }
    }

    /// The site to show: the innermost with a text, since a built-in's header has none.
    pub fn visible_site(&self) -> Option<&Site> {
        let site = self.site.as_ref()?;
        let mut sites = std::iter::once(site).chain(&site.inlined_at);
        Some(sites.find(|it| it.text().is_some()).unwrap_or(site))
    }

    /// Groups the steps that follow each other on one line of a source, and leaves out those that
    /// only compute one nameless value from another. Each line keeps at least one. The page does the
    /// same in `page/script/chain.js`.
    pub fn fold(steps: &[Self]) -> Vec<Vec<&Self>> {
        let line = |step: &Self| {
            let site = step.visible_site().filter(|site| site.is_in_source)?;
            Some((step.step.function, site.path.clone(), site.line()))
        };
        let is_last = |step: &Self| steps.last().is_some_and(|it| it.step.id == step.step.id);
        let is_shown =
            |step: &&Self| step.site.is_some() || !is_data_flow(&step.step) || is_last(step);
        // A parameter's spill to its slot is not in the source.
        let is_spill = |pair: &[Self]| {
            pair[0].step.inst.is_none()
                && pair[1].step.cause == Cause::Store
                && line(&pair[0]).is_some()
        };
        let later = steps
            .windows(2)
            .filter(|pair| !is_spill(pair))
            .map(|pair| &pair[1]);
        let shown: Vec<_> = steps
            .first()
            .into_iter()
            .chain(later)
            .filter(is_shown)
            .collect();
        let lines = shown.chunk_by(|a, b| line(a).is_some() && line(a) == line(b));
        lines
            .map(|line| {
                let telling: Vec<_> = line.iter().copied().filter(|it| it.is_telling).collect();
                match telling.is_empty() {
                    true => line[line.len() - 1..].to_vec(),
                    false => telling,
                }
            })
            .collect()
    }
}

/// Whether `inst` has no place in a source, though its function has. A phi's is only a neighbour's.
fn is_placeless(function: &impl Listing, inst: Inst) -> bool {
    function.own_place().is_some()
        && (function.places(inst).is_empty() || function.kind(inst) == InstKind::Phi)
}

/// Whether `step` only passes a value on.
pub(crate) fn is_data_flow(step: &Step) -> bool {
    matches!(step.cause, Cause::Operand | Cause::Store | Cause::Load)
        && !matches!(step.topic, Topic::Branch(_))
}

/// What `wavelens explain` says of one thing in one function.
#[derive(Clone, Debug)]
pub struct Answer {
    function: String,
    subject: String,
    /// Empty if the subject is uniform.
    steps: Vec<ShownStep>,
}

impl Answer {
    /// `subject` is a phrase such as "line 7". Without `steps` it is uniform.
    pub fn new(function: &str, subject: &str, steps: Vec<ShownStep>) -> Self {
        Self {
            function: function.to_owned(),
            subject: subject.to_owned(),
            steps,
        }
    }

    /// The answer in rustc's manner. With `every_step` none is [folded](ShownStep::fold) or left out of a
    /// long chain, and each shows its instruction.
    pub fn to_text(&self, options: Options, every_step: bool, color: bool) -> String {
        text::render(self, options.scope, every_step, color)
    }

    /// One JSON object with all the `answers` about the file at `path`, and every step of each.
    pub fn to_json(answers: &[Self], path: &str, options: Options) -> String {
        json::render(answers, path, options)
    }
}
