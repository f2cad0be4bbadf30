//! Whether a use of a variable may change it.

use std::ops::Range;

use super::super::is_launcher;
use super::{INTEGERS, Kind, MAX_LOOK, Resolver, Signature, Type, is_among};

/// What is known to take its arguments by value.
const BY_VALUE: &str = "dim3 min max printf fprintf sprintf snprintf assert static_assert sizeof if while switch static_cast ceil floor sqrt log2 float double malloc";
const CHANGES: &str = "= += -= *= /= %= &= |= ^= <<= >>= ++ --";

impl Resolver<'_> {
    pub(super) fn note_function(&mut self, at: usize) {
        let code = self.code;
        let is_reference = |it: Range<usize>| {
            let has = |words| it.clone().any(|at| is_among(words, code.text(at)));
            has("& &&") && (!has("const") || has("*"))
        };
        let takes_values = !code
            .items(code.inside(at + 1))
            .into_iter()
            .any(is_reference);
        let returns_integer = is_among(INTEGERS, code.before(at, 1));
        let is_procedure = code.before(at, 1) == "void"
            && code.text(code.partner(at + 1) + 1) == "{"
            && !self.names.functions.contains_key(code.text(at));
        let known = self
            .names
            .functions
            .entry(code.text(at))
            .or_insert(Signature {
                takes_values,
                returns_integer,
                procedure: None,
            });
        known.procedure = is_procedure.then_some(at + 1);
        known.takes_values &= takes_values;
        known.returns_integer &= returns_integer;
    }

    pub(super) fn note_capture(&mut self, at: usize) {
        let (code, mut inside) = (self.code, self.code.inside(at));
        if code.text(at) == "["
            && (inside.len() > MAX_LOOK || inside.any(|it| code.text(it) == "&"))
        {
            self.last_capture = at;
        }
    }

    /// Takes in that the use `at` may change the variable `id`.
    pub(super) fn note_change(&mut self, id: usize, at: usize) {
        let (code, variable) = (self.code, &self.names.variables[id]);
        // Unless it is a whole statement, an assignment gives a reference.
        let is_assigned =
            is_among(CHANGES, code.text(at + 1)) && is_among("; { } ) else", code.before(at, 1));
        let is_over =
            self.last_capture < variable.at && (is_assigned || self.is_lent(at).is_some());
        if !variable.is_constant {
            let last = &mut self.names.variables[id].last_change;
            *last = last.and(is_over.then_some(at));
        }
    }

    /// Whether the word `at` is an argument of a function whose body keeps no reference to it.
    fn is_lent(&self, at: usize) -> Option<()> {
        let (code, variables) = (self.code, &self.names.variables);
        let open = code
            .parent(at)
            .filter(|&it| !is_among(". -> ::", code.before(it, 2)))?;
        let callee = Some(code.callee(open)).filter(|it| !self.visible.contains_key(it))?;
        let list = self.names.functions.get(callee)?.procedure?;
        let is_short = [open, list]
            .iter()
            .all(|&it| code.inside(it).len() < MAX_LOOK * MAX_LOOK);
        (is_short && code.partner(code.partner(list) + 1) < at).then_some(())?;
        let [arguments, parameters] = [open, list].map(|it| code.items(code.inside(it)));
        let parameter = parameters.get(arguments.iter().position(|it| *it == (at..at + 1))?)?;
        let id = variables
            .binary_search_by_key(&parameter.end.checked_sub(1)?, |it| it.at)
            .ok()?;
        variables[id]
            .last_change
            .filter(|_| arguments.len() == parameters.len())
            .map(drop)
    }

    /// The axes that the use `at` of a variable may change.
    pub(super) fn changes(&self, at: usize) -> [bool; 3] {
        let code = self.code;
        let axis = ["x", "y", "z"]
            .iter()
            .position(|it| *it == code.text(at + 2));
        let axis = axis.filter(|_| code.text(at + 1) == ".");
        let (mut first, mut last) = (at, at + if axis.is_some() { 2 } else { 0 });
        while code.before(first, 1) == "("
            && code.text(last + 1) == ")"
            && code.callee(first - 1).is_empty()
            && !is_among(") ]", code.before(first, 2))
        {
            (first, last) = (first - 1, last + 1);
        }
        let (before, after) = (code.before(first, 1), code.text(last + 1));
        // An arm of `?:` can be assigned to, or bound to a reference.
        let is_whole = is_among("( , { = ? :", before) && is_among(") , } ; :", after);
        let is_bound = || {
            let head = (self.frame.start.max(first.saturating_sub(MAX_LOOK))..first).rev();
            let mut signs = head.filter(|&it| code.text(it) == "=");
            signs.any(|it| is_among("& &&", code.before(it, 2)))
        };
        let is_passed = || {
            let open = code.parent(first).filter(|_| before != "=");
            let is_argument = self.frame.kind == Kind::List || !is_among("; :", after);
            open.is_some_and(|open| is_argument && !self.takes_values(open, first))
        };
        let may_change = is_among(CHANGES, after)
            || after == "."
            // `>>` may read from a stream, and a cast may be to a reference.
            || is_among("++ -- & >>", before)
            || (before == ")" && code.before(first, 2) == "&")
            || (is_whole && (is_bound() || is_passed()));
        std::array::from_fn(|it| may_change && axis.is_none_or(|axis| axis == it))
    }

    /// Whether the bracket `open` gets only the value of its item `at`.
    fn takes_values(&self, open: usize, at: usize) -> bool {
        let code = self.code;
        let (callee, before) = (code.callee(open), code.before(open, 1));
        let is_type = |word| Type::of([word].into_iter()) != Type::Other;
        let is_in_launch = || {
            let earlier = (at.saturating_sub(4 * MAX_LOOK).max(open)..at)
                .rev()
                .map(|it| code.text(it));
            (earlier.take_while(|it| !is_among("; >>>", it))).any(|it| it == "<<<")
        };
        // A kernel's arguments are copied.
        (before == ">>>" || code.text(open) == "[" || is_in_launch())
            || match callee {
                "" if code.text(open) == "{" => before == "=" && is_type(code.before(open, 3)),
                "" => self.is_operand(open),
                "static_cast" => code.before(open, 2) != "&",
                _ if is_type(callee) || is_type(code.before(open, 2)) => true,
                _ if self.visible.contains_key(callee) => false,
                _ => match self.names.functions.get(callee) {
                    Some(signature) => signature.takes_values,
                    None => is_among(BY_VALUE, callee) || is_launcher(callee),
                },
            }
    }

    /// Whether the parentheses at `open` hold an operand of arithmetic.
    fn is_operand(&self, open: usize) -> bool {
        let code = self.code;
        let arithmetic = "+ - * / % < > <= >= == !=";
        code.text(open) == "("
            && !is_among(") ]", code.before(open, 1))
            && (is_among(arithmetic, code.before(open, 1))
                || is_among(arithmetic, code.text(code.partner(open) + 1)))
    }
}
