//! Whether a use of a variable may change it.

use super::super::is_launcher;
use super::{Kind, MAX_LOOK, Resolver, Type, is_among};

/// What is known to take its arguments by value.
const BY_VALUE: &str = "dim3 min max printf fprintf sprintf snprintf assert static_assert sizeof if while switch static_cast ceil floor sqrt log2 float double malloc";
const CHANGES: &str = "= += -= *= /= %= &= |= ^= <<= >>= ++ --";

impl Resolver<'_> {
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
