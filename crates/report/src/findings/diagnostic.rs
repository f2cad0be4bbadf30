//! A finding in words.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use wavelens_core::check::{Lint, Point};
use wavelens_core::{Func, Scope};

use super::Level;
use super::advice::Weight;
use crate::{Position, Site};

/// One operation, or one faulty call, under one branch.
#[derive(Clone, Debug)]
pub(super) struct Diagnostic {
    pub lint: Lint,
    pub level: Level,
    pub scope: Option<Scope>,
    pub message: String,
    /// Where it is shown. Only a finding about a whole file has none.
    pub site: Option<Site>,
    pub label: String,
    /// The function that the threads started in.
    pub kernel: Option<String>,
    /// That function, and the instruction at the site.
    pub start_and_point: Option<(Func, Point)>,
    pub notes: Vec<Note>,
    /// The further operations and calls that it stands for.
    pub others: Vec<Note>,
    /// All the operations that it stands for.
    pub operations: Vec<Site>,
    /// From the source of divergence to the branch or the index.
    pub chain: Vec<Note>,
    pub help: Vec<String>,
    /// The faulty call, or else the operation. With the guard, it tells one finding from another.
    pub fault: Option<Site>,
    pub guard: Option<Site>,
    /// Whether the fault is a call whose argument makes the guard divergent.
    pub is_due_to_argument: bool,
    /// The labels of the configurations that have it.
    pub configurations: Vec<String>,
    pub is_in_baseline: bool,
    /// Only advice has one.
    pub weight: Option<Weight>,
    /// Those of the site, of the operation and of the others, once there may be others.
    mentioned: HashSet<Location>,
}

#[derive(Clone, Debug)]
pub(super) struct Note {
    /// A stable name, such as `call`.
    pub kind: &'static str,
    pub message: String,
    pub site: Site,
    pub point: Option<Point>,
}

/// A place, as a key.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub path: Arc<str>,
    pub position: Position,
    /// Only where the position is unknown.
    pub point: Option<Point>,
}

impl Location {
    pub fn new(site: &Site, point: Option<Point>) -> Self {
        Self {
            path: site.path.clone(),
            position: site.position,
            point: point.filter(|_| site.position == Position::Unknown),
        }
    }
}

impl Diagnostic {
    /// One about a whole file.
    pub fn new(lint: Lint, level: Level, message: String) -> Self {
        Self {
            lint,
            level,
            scope: None,
            message,
            site: None,
            label: String::new(),
            kernel: None,
            start_and_point: None,
            notes: Vec::new(),
            others: Vec::new(),
            operations: Vec::new(),
            chain: Vec::new(),
            help: Vec::new(),
            fault: None,
            guard: None,
            is_due_to_argument: false,
            configurations: Vec::new(),
            is_in_baseline: false,
            weight: None,
            mentioned: HashSet::new(),
        }
    }

    /// Advice that matters more has a greater one.
    pub fn rank(&self) -> f64 {
        self.weight.map_or(0.0, |it| it.rank)
    }

    pub fn point(&self) -> Option<Point> {
        self.start_and_point.map(|it| it.1)
    }

    /// Makes it stand for `other` too, which has the same guard or depends on the same shape.
    pub fn absorb(&mut self, other: &Self) {
        if self.mentioned.is_empty() {
            self.mentioned = self
                .subjects()
                .map(|(site, at)| Location::new(site, at))
                .collect();
        }
        let place = |it| Location::new(it, None);
        let mut operations = HashMap::<_, Vec<_>>::new();
        for site in &other.operations {
            operations.entry(place(site)).or_default().push(site);
        }
        for (site, point) in other.subjects() {
            if self.mentioned.insert(Location::new(site, point)) {
                let is_operation = operations
                    .get(&place(site))
                    .is_some_and(|it| it.contains(&site));
                self.operations.extend(is_operation.then(|| site.clone()));
                self.others.push(Note {
                    kind: "also",
                    message: match self.lint {
                        Lint::ShapeDependent => "this depends on the shape too",
                        lint if lint.is_advice() => "this has the same cause",
                        _ => "the same branch decides who gets here",
                    }
                    .to_owned(),
                    site: site.clone(),
                    point,
                });
            }
        }
    }

    /// The calls and the operations that it is about.
    fn subjects(&self) -> impl Iterator<Item = (&Site, Option<Point>)> {
        let operation = self.notes.iter().filter(|it| it.kind == "operation");
        let noted = operation.chain(&self.others).map(|it| (&it.site, it.point));
        self.site.iter().map(|it| (it, self.point())).chain(noted)
    }
}
