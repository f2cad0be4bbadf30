//! What a launch's grid says of its arguments.
//!
//! A launch with an empty grid fails. So if a grid has `n / 32` blocks along some axis and the kernel gets the
//! same `n`, that is at least 32 wherever the kernel runs.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::code::is_name;
use super::names::{Initialiser, Type, Variable, is_among};
use super::{Configuration, Reader};

/// How many variables and brackets deep a grid is followed, and how many words a list may have.
const MAX_DEPTH: usize = 4;
const MAX_WORDS: usize = 1024;

/// A local variable, with the name of an axis if it is a `dim3`.
type Place<'a> = (usize, &'a str);

/// By a parameter's name, the least that it can be.
pub type Bounds = BTreeMap<String, u32>;

impl<'a> Reader<'a> {
    /// For each name that one function is defined with, the bracket of its parameters.
    pub(super) fn definitions(&self) -> HashMap<&'a str, Option<usize>> {
        let (code, mut all) = (self.code, HashMap::new());
        for open in (0..code.words.len()).filter(|&it| code.text(it) == "(") {
            if code.text(code.partner(open) + 1) == "{" {
                all.entry(code.callee(open))
                    .and_modify(|it| *it = None)
                    .or_insert(Some(open));
            }
        }
        all
    }

    /// Those of a kernel that is defined with the `parameters` in this bracket.
    pub(super) fn bounds(&self, launch: &Configuration, parameters: usize) -> Option<Bounds> {
        let code = self.code;
        let [arguments, parameters] = [launch.arguments?, parameters].map(|it| {
            let list = Some(code.inside(it)).filter(|it| it.len() < MAX_WORDS)?;
            list.clone()
                .all(|it| code.text(it) != "...")
                .then(|| code.items(list))
        });
        let (arguments, parameters) = arguments
            .zip(parameters)
            .filter(|it| it.0.len() == it.1.len())?;
        let mut quotients = Vec::new();
        self.quotients(launch.grid.clone(), 0, &mut quotients);
        let bound = |(argument, parameter): (Range<usize>, Range<usize>)| {
            let (place, name) = (self.place(argument)?, parameter.end.checked_sub(1)?);
            let ty = Type::of((parameter.start..name).map(|it| code.text(it)));
            let least = quotients
                .iter()
                .filter(|it| it.0 == place)
                .map(|it| it.1)
                .max()?;
            (ty == Type::Integer(i32::MAX as u32)).then(|| (code.text(name).to_owned(), least))
        };
        Some(
            arguments
                .into_iter()
                .zip(parameters)
                .filter_map(bound)
                .collect(),
        )
    }

    fn local(&self, at: usize) -> Option<(usize, &'a Variable<'a>)> {
        let id = self
            .names
            .variable(self.code, at)
            .filter(|_| self.names.is_local(at))?;
        Some((id, &self.names.variables[id]))
    }

    /// What `range` names, if that keeps its value from there on.
    fn place(&self, range: Range<usize>) -> Option<Place<'a>> {
        let (code, at) = (self.code, range.start);
        let (id, variable) = self.local(at)?;
        let is_steady = variable.last_change.is_some_and(|it| it < at);
        // What a caller lends as a constant is taken not to change during the call.
        let is_lent = [3, 2, 1].map(|it| code.before(variable.at, it)) == ["const", "dim3", "&"]
            && is_among(", )", code.text(variable.at + 1));
        match (range.len(), variable.ty) {
            (1, Type::Integer(_)) => is_steady.then_some((id, "")),
            (3, ty) if code.text(at + 1) == "." && (is_lent || is_steady && ty == Type::Dim3) => {
                Some((id, code.text(at + 2)))
            }
            _ => None,
        }
    }

    /// Adds each size of the grid `range` that is a place, or one divided by a constant.
    fn quotients(
        &self,
        range: Range<usize>,
        depth: usize,
        found: &mut Vec<(Place<'a>, u32)>,
    ) -> Option<()> {
        (depth < MAX_DEPTH && range.len() < MAX_WORDS).then_some(())?;
        let (code, parts) = (
            self.code,
            Vec::from_iter(self.code.outermost(range.clone())),
        );
        found.extend(self.place(range.clone()).map(|it| (it, 1)));
        let list = match parts[..] {
            [only] if code.text(only) == "(" => {
                return self.quotients(code.inside(only), depth + 1, found);
            }
            [name, open] if code.text(name) == "dim3" => code.inside(open),
            [only] => {
                let variable = self.local(only)?.1;
                let is_size = matches!(variable.ty, Type::Integer(_) | Type::Dim3 | Type::Auto);
                (is_size && variable.last_change == Some(variable.at)).then_some(())?;
                match variable.initialiser.clone() {
                    Initialiser::Expression(list) | Initialiser::List(list) => list,
                    _ => return None,
                }
            }
            _ => {
                let sign = *parts.iter().find(|&&it| code.text(it) == "/")?;
                let divisor = Vec::from_iter(
                    parts
                        .iter()
                        .filter(|&&it| it > sign)
                        .map(|&it| code.text(it)),
                );
                let is_one_operand = matches!(divisor[..], [_] | [_, "." | "::", _])
                    && divisor.iter().skip(2).all(|it| is_name(it));
                let least = self
                    .evaluator
                    .number(sign + 1..range.end)
                    .filter(|_| is_one_operand)?;
                found.push((self.place(range.start..sign)?, least));
                return Some(());
            }
        };
        (list.len() < MAX_WORDS).then_some(())?;
        for item in code.items(list).into_iter().take(3) {
            self.quotients(item, depth + 1, found);
        }
        Some(())
    }
}
