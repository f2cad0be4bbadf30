//! A preprocessor for the user's files alone.
//!
//! The system's headers are not read, and host code sees other macros than the device's does. So a
//! condition may be unknown. Then every arm is kept, and what it defines is in doubt.

use std::collections::{HashMap, HashSet};
use std::path::{Component, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;

use super::code::{Code, Word, is_adjacent, is_name, words};
use super::evaluate::Evaluator;
use crate::tokens::{Token, tokens};

/// How many words may be read and made in all. Macros can double a text in each round.
const MAX_WORDS: usize = 1 << 22;
/// How deep includes and macros may nest.
const MAX_DEPTH: usize = 200;
/// How the macros start that a compiler or a vendor's header may define.
const FOREIGN_PREFIXES: [&str; 9] = [
    "_", "CU", "HIP", "ROC", "NV", "NCCL", "THRUST", "linux", "unix",
];

#[derive(Clone)]
struct Macro {
    parameters: Option<Vec<Rc<str>>>,
    is_variadic: bool,
    body: Vec<Word>,
}

/// What a name may be defined as.
#[derive(Default)]
struct Definitions {
    all: Vec<Rc<Macro>>,
    is_doubtful: bool,
}

/// An `#if` that is open. `None` stands for unknown.
struct Condition {
    /// Whether the code around it is kept, and whether this arm's is.
    outer: Option<bool>,
    is_kept: Option<bool>,
    /// Whether this arm or an earlier one was taken.
    was_taken: Option<bool>,
}

/// The preprocessed text.
pub struct Unit {
    pub code: Code,
    /// The macros that the code uses and that could not be expanded.
    pub unexpanded: HashSet<Rc<str>>,
    /// The words in their bodies, which the code may do anything with.
    pub hidden: HashSet<Rc<str>>,
}

#[derive(Default)]
struct Preprocessor {
    macros: HashMap<Rc<str>, Definitions>,
    conditions: Vec<Condition>,
    /// Each use of a macro, with the use that it came from.
    expansions: Vec<(Rc<str>, usize)>,
    unexpanded: HashSet<Rc<str>>,
    spent: usize,
}

fn both(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    match (a, b) {
        (Some(false), _) | (_, Some(false)) => Some(false),
        _ => a.and(b),
    }
}

fn not(it: Option<bool>) -> Option<bool> {
    it.map(|it| !it)
}

/// The lines of `text` that have tokens, with continued ones joined.
fn lines(text: &[u8]) -> Vec<Vec<Token<'_>>> {
    let all: Vec<_> = tokens(text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text)).collect();
    let lines = all.chunk_by(|a, b| b.line <= a.line + u32::from(a.is("\\")));
    let lines = lines.map(|line| line.iter().copied().filter(|it| !it.is("\\")).collect());
    lines.collect()
}

/// The file that `keyword`, the `include` of a directive in the file `from`, names.
fn included(files: &[(PathBuf, Vec<u8>)], from: usize, keyword: &Token<'_>) -> Option<usize> {
    let (path, text) = &files[from];
    let rest = &text[keyword.text.as_ptr().addr() - text.as_ptr().addr()..];
    let name = rest
        .lines()
        .next()?
        .split(|it| b"\"<>".contains(it))
        .nth(1)?;
    let name = name.to_path().ok()?;
    let beside = path.with_file_name("").join(name);
    let tail = name.components();
    let tail: PathBuf = tail.filter(|it| *it != Component::CurDir).collect();
    (files.iter().position(|it| it.0 == beside))
        .or_else(|| files.iter().position(|it| it.0.ends_with(&tail)))
}

/// Preprocesses the first of `files`, after the directives of `prelude`. `None` if the result is too
/// long, or if its brackets do not match.
pub fn preprocess(prelude: &str, files: &[(PathBuf, Vec<u8>)]) -> Option<Unit> {
    let mut state = Preprocessor::default();
    let mut all: Vec<_> = files.iter().map(|it| lines(&it.1)).collect();
    // A file that no directive names came by `-include` or through a macro, and is read first.
    let mut is_named = vec![false; files.len()];
    for (file, lines) in all.iter().enumerate() {
        let is_include = |it: &&Vec<Token<'_>>| it.len() > 1 && it[1].is("include");
        let named = lines.iter().filter(is_include);
        (named.filter_map(|it| included(files, file, &it[1]))).for_each(|it| is_named[it] = true);
    }
    let roots = (0..files.len()).filter(|&it| it == 0 || !is_named[it]);
    let mut stack: Vec<_> = roots.chain([files.len()]).map(|it| (it, 0)).collect();
    all.push(lines(prelude.as_bytes()));
    let max_open = stack.len() + MAX_DEPTH;
    let (mut once, mut pending, mut output) = (HashSet::new(), Vec::new(), Vec::new());
    while let Some((file, number)) = stack.pop() {
        let with_origin = |word| Word {
            is_in_header: file != 0,
            ..word
        };
        let mut flush = |state: &mut Preprocessor, pending: &mut Vec<_>| {
            let expanded = state.expand(words(&std::mem::take(pending)))?;
            output.extend(expanded.into_iter().map(with_origin));
            Some(())
        };
        let Some(line) = all[file].get(number) else {
            flush(&mut state, &mut pending)?;
            continue;
        };
        stack.push((file, number + 1));
        state.spend(line.len())?;
        let is_kept = state.is_kept();
        let [hash, keyword, rest @ ..] = &line[..] else {
            let code = line
                .iter()
                .filter(|it| is_kept != Some(false) && !it.is("#"));
            pending.extend(code.copied());
            continue;
        };
        if !hash.is("#") {
            pending.extend(line.iter().filter(|_| is_kept != Some(false)));
            continue;
        }
        flush(&mut state, &mut pending)?;
        let defines = |it: &Vec<Token<'_>>| {
            let name = rest.first().map(|it| it.text);
            it.len() > 2 && it[1].is("define") && Some(it[2].text) == name
        };
        let is_guard = number <= 1 && all[file].get(number + 1).is_some_and(defines);
        match keyword.text {
            b"if" | b"ifdef" | b"ifndef" | b"elif" | b"elifdef" | b"elifndef" | b"else" => {
                state.enter_arm(keyword.text, words(rest), is_guard)?;
            }
            b"endif" => drop(state.conditions.pop()),
            _ if is_kept == Some(false) => {}
            b"define" => state.define(rest),
            b"undef" => state.undefine(rest),
            b"pragma" if rest.first().is_some_and(|it| it.is("once")) => drop(once.insert(file)),
            b"include" if file < files.len() => {
                let header = included(files, file, keyword).filter(|it| !once.contains(it));
                stack.extend(header.map(|it| (it, 0)));
                (stack.len() <= max_open).then_some(())?;
            }
            _ => {}
        }
    }
    Some(Unit {
        code: Code::new(output)?,
        hidden: state.hidden(),
        unexpanded: state.unexpanded,
    })
}

impl Preprocessor {
    fn spend(&mut self, words: usize) -> Option<()> {
        self.spent += words + 1;
        (self.spent <= MAX_WORDS).then_some(())
    }

    fn is_kept(&self) -> Option<bool> {
        self.conditions.last().map_or(Some(true), |it| it.is_kept)
    }

    fn is_defined(&self, name: &str) -> Option<bool> {
        match self.macros.get(name) {
            Some(it) => (!it.is_doubtful).then_some(!it.all.is_empty()),
            None => (!FOREIGN_PREFIXES.iter().any(|it| name.starts_with(it))).then_some(false),
        }
    }

    fn enter_arm(&mut self, keyword: &[u8], rest: Vec<Word>, is_guard: bool) -> Option<()> {
        let (outer, was_taken) = match keyword.starts_with(b"if") {
            true => (self.is_kept(), Some(false)),
            false => self.conditions.pop().map(|it| (it.outer, it.was_taken))?,
        };
        let name = rest.first().map_or("", |it| &it.text);
        let holds = match keyword {
            b"else" => Some(true),
            b"ifndef" if is_guard => Some(self.macros.get(name).is_none_or(|it| it.all.is_empty())),
            b"ifdef" | b"elifdef" => self.is_defined(name),
            b"ifndef" | b"elifndef" => not(self.is_defined(name)),
            _ => self.holds(&rest),
        };
        self.conditions.push(Condition {
            outer,
            is_kept: both(outer, both(not(was_taken), holds)),
            was_taken: not(both(not(was_taken), not(holds))),
        });
        Some(())
    }

    fn holds(&mut self, mut rest: &[Word]) -> Option<bool> {
        let spelt =
            |it: Option<bool>| Word::new(it.map_or("__unknown", |it| ["0", "1"][it as usize]));
        let mut replaced = Vec::new();
        while let [first, after @ ..] = rest {
            let (word, after) = match (&*first.text, after) {
                ("defined", [open, name, _, after @ ..]) if &*open.text == "(" => {
                    (spelt(self.is_defined(&name.text)), after)
                }
                ("defined", [name, after @ ..]) => (spelt(self.is_defined(&name.text)), after),
                _ => (first.clone(), after),
            };
            replaced.push(word);
            rest = after;
        }
        let mut expanded = self.expand(replaced)?;
        for word in &mut expanded {
            if is_name(&word.text) && &*word.text != "true" {
                *word = spelt(self.is_defined(&word.text).filter(|it| !it));
            }
        }
        let code = Code::new(expanded)?;
        let number = Evaluator::without_names(&code).number(0..code.words.len());
        number.map(|it| it != 0)
    }

    fn define(&mut self, line: &[Token<'_>]) {
        let [name, rest @ ..] = line else { return };
        let has_list = (rest.first()).is_some_and(|it| it.is("(") && is_adjacent(name, it));
        let close = rest.iter().position(|it| has_list && it.is(")"));
        let list = close.map(|close| words(&rest[1..close]));
        let parameter = |it: &[Word]| match it {
            [first, ..] if is_name(&first.text) => first.text.clone(),
            _ => "__VA_ARGS__".into(),
        };
        let parameters =
            |list: &Vec<Word>| list.split(|it| &*it.text == ",").map(parameter).collect();
        let new = Macro {
            is_variadic: list.iter().flatten().any(|it| &*it.text == "..."),
            parameters: list.as_ref().map(parameters),
            body: words(&rest[close.map_or(0, |it| it + 1)..]),
        };
        self.change(name).all.push(Rc::new(new));
    }

    fn undefine(&mut self, line: &[Token<'_>]) {
        if let Some(name) = line.first() {
            self.change(name);
        }
    }

    /// The definitions of `name` that may outlast a directive about it.
    fn change(&mut self, name: &Token<'_>) -> &mut Definitions {
        let is_doubtful = self.is_kept().is_none();
        let known = self
            .macros
            .entry(name.text.to_str_lossy().into())
            .or_default();
        known.is_doubtful = is_doubtful;
        if !is_doubtful {
            known.all.clear();
        }
        known
    }

    /// The one thing that `name` can stand for. A name with arguments is not likely to be anything
    /// but the macro, even if that is in doubt.
    fn certain(&self, name: &str) -> Option<Rc<Macro>> {
        let known = self.macros.get(name)?;
        match &known.all[..] {
            [only] if !known.is_doubtful || only.parameters.is_some() => Some(only.clone()),
            _ => None,
        }
    }

    /// Whether `word` comes from the macro that it names, or from too deep a nest of others.
    fn is_recursive(&self, word: &Word) -> bool {
        let of = |number: usize| self.expansions.get(number.checked_sub(1)?);
        let mut outer = std::iter::successors(of(word.expansion), |it| of(it.1)).enumerate();
        outer.any(|(depth, it)| it.0 == word.text || depth > MAX_DEPTH)
    }

    fn expand(&mut self, mut stack: Vec<Word>) -> Option<Vec<Word>> {
        stack.reverse();
        let (mut output, is_doubtful) = (Vec::new(), self.is_kept().is_none());
        while let Some(word) = stack.pop() {
            let is_macro = (self.macros.get(&word.text)).is_some_and(|it| !it.all.is_empty());
            if is_macro && !self.is_recursive(&word) {
                if let Some(used) = self.certain(&word.text)
                    && let Some(arguments) = self.take_arguments(&used, &mut stack)
                {
                    self.expansions.push((word.text, word.expansion));
                    let body = self.substitute(&used, &arguments)?;
                    stack.extend(body.into_iter().rev());
                    continue;
                }
                self.spend(0)?;
                self.unexpanded.insert(word.text.clone());
            }
            output.push(Word {
                is_doubtful,
                ..word
            });
        }
        Some(output)
    }

    /// Takes the arguments that `used` needs off `stack`, whose last word comes first.
    fn take_arguments(&mut self, used: &Macro, stack: &mut Vec<Word>) -> Option<Vec<Vec<Word>>> {
        let Some(parameters) = &used.parameters else {
            return Some(Vec::new());
        };
        stack.last().filter(|it| &*it.text == "(")?;
        let (mut arguments, mut depth) = (vec![Vec::new()], 0_usize);
        for at in (0..stack.len() - 1).rev() {
            self.spend(0)?;
            let is_last = used.is_variadic && arguments.len() == parameters.len();
            match &*stack[at].text {
                ")" if depth == 0 => {
                    stack.truncate(at);
                    return Some(arguments);
                }
                "," if depth == 0 && !is_last => arguments.push(Vec::new()),
                text => {
                    depth = depth + usize::from(text == "(") - usize::from(text == ")");
                    arguments.last_mut()?.push(stack[at].clone());
                }
            }
        }
        None
    }

    fn substitute(&mut self, used: &Macro, arguments: &[Vec<Word>]) -> Option<Vec<Word>> {
        let text = |at: usize| used.body.get(at).map_or("", |it| &it.text);
        let (mut output, mut was_empty) = (Vec::<Word>::new(), false);
        let expansion = self.expansions.len();
        for (at, word) in used.body.iter().enumerate() {
            let before = text(at.wrapping_sub(1));
            // Strings are no words.
            if matches!(text(at), "#" | "##") || before == "#" {
                continue;
            }
            let position = (used.parameters.iter().flatten()).position(|it| *it == word.text);
            let mut part = match position {
                Some(position) => arguments.get(position).cloned().unwrap_or_default(),
                None => vec![Word {
                    expansion,
                    ..word.clone()
                }],
            };
            // Arguments are expanded late, which would show if another macro pasted this one.
            if let [only] = &mut part[..]
                && position.is_some()
                && before != "##"
                && text(at + 1) != "##"
                && let Some(alias) = self.certain(&only.text)
                && let (None, [meaning]) = (&alias.parameters, &alias.body[..])
            {
                only.text = meaning.text.clone();
            }
            self.spend(part.len())?;
            let is_empty = part.is_empty();
            if let (Some(left), Some(right)) = (output.last_mut(), part.first())
                && before == "##"
                && !was_empty
                && &*left.text != ","
            {
                self.spend(left.text.len() + right.text.len())?;
                left.text = format!("{}{}", left.text, right.text).into();
                part.remove(0);
            }
            was_empty = is_empty && (was_empty || before != "##");
            output.extend(part);
        }
        Some(output)
    }

    fn hidden(&self) -> HashSet<Rc<str>> {
        let (mut hidden, mut pending) = (HashSet::new(), Vec::from_iter(&self.unexpanded));
        while let Some(name) = pending.pop() {
            for used in self.macros.get(name).iter().flat_map(|it| &it.all) {
                let is_free =
                    |it: &&Rc<str>| !used.parameters.iter().flatten().any(|own| own == *it);
                let words = used.body.iter().map(|it| &it.text).filter(is_free);
                pending.extend(words.filter(|&it| hidden.insert(it.clone())));
            }
        }
        hidden
    }
}
