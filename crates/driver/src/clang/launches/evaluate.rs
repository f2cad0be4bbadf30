//! The values of the expressions that give a block's size.

use std::ops::Range;

use wavelens_core::GroupShape;

use super::code::{Code, is_name};
use super::names::{Initialiser, Names, Type, is_among};

/// An expression that nests deeper, or has more words or values, is not known.
const MAX_DEPTH: usize = 32;
const MAX_WORDS: usize = 1024;
const MAX_VALUES: usize = 8;
/// The binary operators, from those that bind least.
const LEVELS: [&str; 10] = [
    "||",
    "&&",
    "|",
    "^",
    "&",
    "== !=",
    "< > <= >=",
    "<< >>",
    "+ -",
    "* / %",
];

/// A value. Only numbers from 0 to `i32::MAX` are known, on which signed and unsigned types agree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Term {
    Integer(Option<u32>),
    Dim3([Option<u32>; 3]),
    /// Not even the type is known.
    Opaque,
}

/// Every value that an expression may have. There is at least one.
type Terms = Vec<Term>;

impl Term {
    fn number(self) -> Option<u32> {
        match self {
            Self::Integer(number) => number,
            _ => None,
        }
    }

    pub fn sizes(self) -> [Option<u32>; 3] {
        match self {
            Self::Integer(number) => [number, Some(1), Some(1)],
            Self::Dim3(sizes) => sizes,
            Self::Opaque => [None; 3],
        }
    }

    fn converted(self, ty: Type) -> Self {
        match ty {
            Type::Integer(max) => Self::Integer(self.number().filter(|&it| it <= max)),
            Type::Dim3 => Self::Dim3(self.sizes()),
            Type::Auto => self,
            Type::Other => Self::Opaque,
        }
    }

    /// What both have in common.
    fn joined(self, other: Self) -> Self {
        let common = |a, b| if a == b { a } else { None };
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Self::Integer(common(a, b)),
            (Self::Dim3(a), Self::Dim3(b)) => {
                Self::Dim3(std::array::from_fn(|it| common(a[it], b[it])))
            }
            _ => Self::Opaque,
        }
    }
}

fn joined(terms: &[Term]) -> Term {
    (terms.iter().copied().reduce(Term::joined)).unwrap_or(Term::Opaque)
}

fn map(terms: Terms, change: impl Fn(Term) -> Term) -> Terms {
    terms.into_iter().map(change).collect()
}

/// Applies `operation` to each choice of `operands`. If several have a choice, these may well depend
/// on each other, so none is made.
fn combine(operands: &[Terms], operation: impl Fn(&[Term]) -> Term) -> Terms {
    let mut chosen: Vec<_> = operands.iter().map(|it| joined(it)).collect();
    let open = (0..operands.len()).filter(|&it| operands[it].len() > 1);
    let [open] = Vec::from_iter(open)[..] else {
        return vec![operation(&chosen)];
    };
    let choose = |&term: &Term| {
        chosen[open] = term;
        operation(&chosen)
    };
    operands[open].iter().map(choose).collect()
}

fn binary(operator: &str, a: Term, b: Term) -> Term {
    // Libraries define operators for vectors.
    if matches!(
        (a, b),
        (Term::Dim3(_), _) | (_, Term::Dim3(_)) | (Term::Opaque, Term::Opaque)
    ) {
        return Term::Opaque;
    }
    let (a, b) = (a.number(), b.number());
    let exact = || {
        let (a, b) = (a?, b?);
        match operator {
            "+" => a.checked_add(b),
            "-" => a.checked_sub(b),
            "*" => a.checked_mul(b),
            "/" => a.checked_div(b),
            "%" => a.checked_rem(b),
            "<<" => a.checked_mul(1_u32.checked_shl(b)?),
            ">>" => a.checked_shr(b),
            "&" => Some(a & b),
            "|" => Some(a | b),
            "^" => Some(a ^ b),
            "min" => Some(a.min(b)),
            "max" => Some(a.max(b)),
            "==" => Some((a == b).into()),
            "!=" => Some((a != b).into()),
            "<" => Some((a < b).into()),
            ">" => Some((a > b).into()),
            "<=" => Some((a <= b).into()),
            ">=" => Some((a >= b).into()),
            "&&" => Some(1),
            _ => Some(0),
        }
    };
    Term::Integer(match operator {
        "&&" if a == Some(0) || b == Some(0) => Some(0),
        "||" if a > Some(0) || b > Some(0) => Some(1),
        _ => exact().filter(|&it| i32::try_from(it).is_ok()),
    })
}

/// The value of an integer literal, `true` or `false`.
pub fn literal(text: &str) -> Option<u32> {
    let text = text.replace('\'', "").to_ascii_lowercase();
    let digits = text.trim_end_matches(['u', 'l', 'z']);
    let (digits, radix) = match digits.split_at_checked(2) {
        _ if digits == "true" || digits == "false" => return Some((digits == "true").into()),
        Some(("0x", rest)) => (rest, 16),
        Some(("0b", rest)) => (rest, 2),
        _ if digits.starts_with('0') => (digits, 8),
        _ => (digits, 10),
    };
    i32::from_str_radix(digits, radix).ok()?.try_into().ok()
}

pub struct Evaluator<'a> {
    code: &'a Code,
    names: Option<&'a Names<'a>>,
    /// Those of the variables.
    values: Vec<Terms>,
}

impl<'a> Evaluator<'a> {
    pub fn without_names(code: &'a Code) -> Self {
        let (names, values) = (None, Vec::new());
        Self {
            code,
            names,
            values,
        }
    }

    pub fn new(code: &'a Code, names: &'a Names<'a>) -> Self {
        let mut this = Self::without_names(code);
        this.names = Some(names);
        for variable in &names.variables {
            let terms = match variable.initialiser.clone() {
                _ if variable.ty == Type::Other => vec![Term::Opaque],
                Initialiser::Unknown => vec![Term::Opaque],
                Initialiser::Expression(range) => this.terms(range, 0),
                Initialiser::List(range) => this.construct(variable.ty, range, 0),
                Initialiser::Successor(None) => vec![Term::Integer(Some(0))],
                Initialiser::Successor(Some(last)) => {
                    vec![binary(
                        "+",
                        joined(&this.values[last]),
                        Term::Integer(Some(1)),
                    )]
                }
            };
            let changes = variable.changes;
            this.values
                .push(map(terms, |it| match it.converted(variable.ty) {
                    Term::Integer(_) if changes.contains(&true) => Term::Integer(None),
                    Term::Dim3(sizes) => {
                        Term::Dim3(std::array::from_fn(|it| sizes[it].filter(|_| !changes[it])))
                    }
                    term => term,
                }));
        }
        this
    }

    pub fn number(&self, range: Range<usize>) -> Option<u32> {
        joined(&self.terms(range, 0)).number()
    }

    /// Every shape that a block may have which this expression gives.
    pub fn shapes(&self, range: Range<usize>) -> Vec<GroupShape> {
        let possible = |size: Option<u32>| size.filter(|it| (1..=1024).contains(it));
        let terms = self.terms(range, 0).into_iter();
        terms
            .map(|it| GroupShape(it.sizes().map(possible)))
            .collect()
    }

    fn terms(&self, range: Range<usize>, depth: usize) -> Terms {
        let is_readable = depth < MAX_DEPTH && (1..MAX_WORDS).contains(&range.len());
        let terms = is_readable.then(|| self.expression(range, depth + 1));
        let mut distinct = Vec::new();
        for term in terms.flatten().unwrap_or(vec![Term::Opaque]) {
            if !distinct.contains(&term) {
                distinct.push(term);
            }
        }
        match distinct.len() > MAX_VALUES {
            true => vec![joined(&distinct)],
            false => distinct,
        }
    }

    fn expression(&self, range: Range<usize>, depth: usize) -> Option<Terms> {
        let code = self.code;
        let parts: Vec<_> = code.outermost(range.clone()).collect();
        let has_effect = |it: &str| it.ends_with('=') && !is_among("== != <= >=", it);
        if (parts.iter().map(|&it| code.text(it))).any(|it| it == "," || has_effect(it)) {
            return None;
        }
        if let Some(question) = parts.iter().position(|&it| code.text(it) == "?") {
            let mut open = 0;
            let colon = *parts[question..].iter().find(|&&it| {
                open += i32::from(code.text(it) == "?") - i32::from(code.text(it) == ":");
                open == 0
            })?;
            let arms = [parts[question] + 1..colon, colon + 1..range.end];
            let [yes, no] = arms.map(|it| self.terms(it, depth));
            return Some(
                match joined(&self.terms(range.start..parts[question], depth)).number() {
                    Some(0) => no,
                    Some(_) => yes,
                    None => [yes, no].concat(),
                },
            );
        }
        let ends_operand = |at: usize| match code.text(at) {
            "(" => self.cast(at).is_none() || !code.callee(at).is_empty(),
            word => {
                is_among("[ {", word)
                    || word.starts_with(|it: char| it.is_alphanumeric() || it == '_')
            }
        };
        for level in LEVELS {
            let is_operator =
                |it: &&[usize]| is_among(level, code.text(it[1])) && ends_operand(it[0]);
            if let Some(&[_, at]) = parts.windows(2).rfind(is_operator) {
                let operands = [range.start..at, at + 1..range.end].map(|it| self.terms(it, depth));
                return Some(combine(&operands, |it| binary(code.text(at), it[0], it[1])));
            }
        }
        let rest = || self.terms(parts.get(1).map_or(0..0, |&it| it..range.end), depth);
        match code.text(range.start) {
            "!" => Some(map(rest(), |it| {
                Term::Integer(it.number().map(|it| (it == 0).into()))
            })),
            "sizeof" => Some(vec![Term::Integer(None)]),
            "(" if parts.len() > 1 && code.text(parts[1]) != "." => {
                let ty = self.cast(range.start)?;
                Some(map(rest(), |it| it.converted(ty)))
            }
            _ => self.postfix(&parts, depth),
        }
    }

    /// The type in the parentheses `at`, if it is one that a size can have.
    fn cast(&self, at: usize) -> Option<Type> {
        let ty = Type::of(self.code.inside(at).map(|it| self.code.text(it)));
        (ty != Type::Other).then_some(ty)
    }

    fn postfix(&self, parts: &[usize], depth: usize) -> Option<Terms> {
        let code = self.code;
        let (&last, before) = parts.split_last()?;
        if let [ref object @ .., dot] = *before
            && code.text(dot) == "."
        {
            let axis = ["x", "y", "z"]
                .iter()
                .position(|it| *it == code.text(last))?;
            return Some(map(
                self.terms(*object.first()?..dot, depth),
                |it| match it {
                    Term::Dim3(sizes) => Term::Integer(sizes[axis]),
                    _ => Term::Opaque,
                },
            ));
        }
        let is_path = |it: &usize| is_name(code.text(*it)) || code.text(*it) == "::";
        before.iter().all(is_path).then_some(())?;
        let arguments = code.inside(last);
        match (code.text(last), before) {
            ("(", []) => Some(self.terms(arguments, depth)),
            ("{", []) => Some(self.construct(Type::Dim3, arguments, depth)),
            ("(" | "{", &[.., callee]) => self.call(callee, last, depth),
            (_, &[.., it]) if code.text(it) != "::" => None,
            (word, _) if is_name(word) && !is_among("true false", word) => {
                code.template_end(last + 1).is_none().then_some(())?;
                self.values.get(self.names?.variable(code, last)?).cloned()
            }
            (word, _) => Some(vec![Term::Integer(Some(literal(word)?))]),
        }
    }

    fn call(&self, callee: usize, open: usize, depth: usize) -> Option<Terms> {
        let (code, names) = (self.code, self.names?);
        let (name, arguments) = (code.text(callee), code.inside(open));
        let spelling = match name {
            "static_cast" => callee + 2..open - 1,
            _ => callee..callee + 1,
        };
        let ty = Type::of(spelling.map(|it| code.text(it)));
        if ty != Type::Other {
            return Some(map(self.construct(ty, arguments, depth), |it| {
                it.converted(ty)
            }));
        }
        (!names.is_local(callee)).then_some(())?;
        match (names.functions.get(name), &code.items(arguments)[..]) {
            (None, [a, b]) if is_among("min max", name) => {
                let operands = [a, b].map(|it| self.terms(it.clone(), depth));
                Some(combine(&operands, |it| binary(name, it[0], it[1])))
            }
            (signature, _) => signature?
                .returns_integer
                .then(|| vec![Term::Integer(None)]),
        }
    }

    /// What a constructor of `ty` makes of the arguments in `list`.
    fn construct(&self, ty: Type, list: Range<usize>, depth: usize) -> Terms {
        let items = self.code.items(list.clone());
        // A pack stands for any number of arguments.
        let has_pack = list.into_iter().any(|it| self.code.text(it) == "...");
        match &items[..] {
            [only] if !has_pack => self.terms(only.clone(), depth),
            [] | [_, _] | [_, _, _] if ty == Type::Dim3 && !has_pack => {
                let sizes: Vec<_> = items.into_iter().map(|it| self.terms(it, depth)).collect();
                let size =
                    |all: &[Term], axis: usize| all.get(axis).map_or(Some(1), |it| it.number());
                combine(&sizes, |all| {
                    Term::Dim3(std::array::from_fn(|it| size(all, it)))
                })
            }
            _ => vec![Term::Opaque],
        }
    }
}
