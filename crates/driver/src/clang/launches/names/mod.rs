//! Finds the variable that each name stands for, and whether anything may change it.
//!
//! C++ cannot be parsed without its headers. So whatever looks like a declaration hides the outer
//! variables of its name, and whatever looks like a change counts for all that are in scope.

mod changes;
mod types;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use self::types::INTEGERS;
pub use self::types::Type;
use super::code::{Code, is_name};
use super::preprocess::Unit;

/// How many words a declaration may have before its name, and how many parentheses a use.
const MAX_LOOK: usize = 32;
/// The keywords that a use of a name can follow.
const BEFORE_USES: &str =
    "return else do case goto new delete throw sizeof and or not xor co_return";

pub fn is_among(list: &str, word: &str) -> bool {
    (list.as_bytes().split(|&it| it == b' ')).any(|it| it == word.as_bytes())
}

#[derive(Clone)]
pub enum Initialiser {
    Unknown,
    Expression(Range<usize>),
    /// The arguments of a constructor.
    List(Range<usize>),
    /// An enumerator without a value of its own, and the one before it.
    Successor(Option<usize>),
}

pub struct Variable<'c> {
    name: &'c str,
    /// The word that declares it.
    pub at: usize,
    pub ty: Type,
    pub initialiser: Initialiser,
    /// For each axis, whether it may change. Those of an integer all do or none does.
    pub changes: [bool; 3],
    /// No word after this one changes it. `None` if it is static, or if something may keep a reference to it.
    pub last_change: Option<usize>,
    is_constant: bool,
    /// The class, enumeration or namespace that it is a member of.
    owner: &'c str,
    /// The local variable that it hides.
    hides: Option<usize>,
}

/// What holds of every function of one name.
#[derive(Clone, Copy)]
pub struct Signature {
    takes_values: bool,
    pub returns_integer: bool,
    /// The bracket of its parameters, if there is just one such function, with a body and no result.
    procedure: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Namespace,
    Class,
    Enumeration,
    Block,
    /// Parentheses or square brackets.
    List,
}

/// What the words before a declared name say.
#[derive(Clone, Copy)]
struct Specifiers {
    ty: Type,
    is_constant: bool,
    is_static: bool,
}

/// A bracket that is open.
#[derive(Default)]
struct Frame<'c> {
    kind: Kind,
    name: &'c str,
    /// The variables that end with it, and those that end with its current statement.
    locals: Vec<usize>,
    parameters: Vec<usize>,
    /// Where that statement starts, after any `template <…>`.
    start: usize,
    /// What the statement declares, if anything.
    declares: Option<Specifiers>,
    last_enumerator: Option<usize>,
}

#[derive(Default)]
pub struct Names<'c> {
    /// In the order of the text.
    pub variables: Vec<Variable<'c>>,
    /// The local variable that each word names.
    bindings: HashMap<usize, usize>,
    /// The other variables. `None` if several have the name.
    members: HashMap<&'c str, Option<usize>>,
    pub functions: HashMap<&'c str, Signature>,
    /// The braces that hold statements.
    pub blocks: HashSet<usize>,
}

struct Resolver<'c> {
    code: &'c Code,
    names: Names<'c>,
    visible: HashMap<&'c str, usize>,
    frame: Frame<'c>,
    outer: Vec<Frame<'c>>,
    /// The latest bracket that may be a lambda's capture by reference.
    last_capture: usize,
}

impl<'c> Names<'c> {
    pub fn new(unit: &'c Unit) -> Self {
        let mut resolver = Resolver {
            code: &unit.code,
            names: Self::default(),
            visible: HashMap::new(),
            frame: Frame::default(),
            outer: Vec::new(),
            last_capture: 0,
        };
        (0..unit.code.words.len()).for_each(|at| resolver.read(at));
        let mut names = resolver.names;
        for variable in &mut names.variables {
            if unit.unexpanded.contains(variable.name) {
                (variable.ty, variable.initialiser) = (Type::Other, Initialiser::Unknown);
                variable.last_change = None;
            } else if variable.is_constant || unit.hidden.contains(variable.name) {
                variable.changes = [!variable.is_constant; 3];
                variable.last_change = variable.last_change.filter(|_| variable.is_constant);
            }
        }
        names
    }

    pub fn is_local(&self, at: usize) -> bool {
        self.bindings.contains_key(&at)
    }

    /// The variable that the word `at` names.
    pub fn variable(&self, code: &Code, at: usize) -> Option<usize> {
        let member = || {
            let member = (*self.members.get(code.text(at))?)?;
            let is_elsewhere =
                code.before(at, 1) == "::" && code.before(at, 2) != self.variables[member].owner;
            (!is_elsewhere).then_some(member)
        };
        self.bindings.get(&at).copied().or_else(member)
    }
}

impl<'c> Resolver<'c> {
    fn read(&mut self, at: usize) {
        let code = self.code;
        match code.text(at) {
            "template" if at == self.frame.start => {
                self.frame.start = code.template_end(at + 1).unwrap_or(at) + 1;
            }
            "(" | "[" => {
                self.note_capture(at);
                self.open(Kind::List, "", at);
            }
            "{" => {
                let (kind, name) = self.kind_of_braces(at);
                self.names
                    .blocks
                    .extend((kind == Kind::Block).then_some(at));
                self.open(kind, name, at);
            }
            close @ (")" | "]" | "}") => {
                let outer = self.outer.pop().unwrap_or_default();
                let mut closed = std::mem::replace(&mut self.frame, outer);
                if closed.kind == Kind::List {
                    self.frame.parameters.append(&mut closed.parameters);
                }
                self.forget([closed.locals, closed.parameters].concat());
                if close == "}" && !is_among(", { ; ( ) . : ?", code.text(at + 1)) {
                    self.end_statement(at);
                }
            }
            ";" => self.end_statement(at),
            name if is_name(name) => self.read_name(at),
            _ => {}
        }
    }

    fn open(&mut self, kind: Kind, name: &'c str, at: usize) {
        let frame = Frame {
            kind,
            name,
            start: at + 1,
            ..Frame::default()
        };
        self.outer.push(std::mem::replace(&mut self.frame, frame));
    }

    fn kind_of_braces(&self, at: usize) -> (Kind, &'c str) {
        let code = self.code;
        let head = code.outermost(self.frame.start..at).take(MAX_LOOK);
        let head: Vec<_> = head.map(|it| code.text(it)).collect();
        let is_body =
            is_among(") const noexcept override", code.before(at, 1)) || head.contains(&"=");
        let keyword =
            (head.iter()).position(|it| is_among("namespace enum struct class union", it));
        let Some(keyword) = keyword.filter(|_| !is_body) else {
            let is_linkage = head == ["extern"];
            return (
                if is_linkage {
                    Kind::Namespace
                } else {
                    Kind::Block
                },
                "",
            );
        };
        let kind = match head[keyword] {
            "namespace" => Kind::Namespace,
            "enum" => Kind::Enumeration,
            _ => Kind::Class,
        };
        let name = head[keyword + 1..]
            .iter()
            .take_while(|it| **it != ":")
            .last();
        (kind, name.copied().unwrap_or(self.frame.name))
    }

    fn end_statement(&mut self, at: usize) {
        (self.frame.start, self.frame.declares) = (at + 1, None);
        if self.frame.kind != Kind::List && !is_among("else catch", self.code.text(at + 1)) {
            let parameters = std::mem::take(&mut self.frame.parameters);
            self.forget(parameters);
        }
    }

    fn forget(&mut self, mut ended: Vec<usize>) {
        ended.sort_unstable();
        for id in ended.into_iter().rev() {
            let variable = &self.names.variables[id];
            match variable.hides {
                // A later variable of its name outlasts it.
                _ if self.visible.get(variable.name) != Some(&id) => continue,
                Some(hidden) => self.visible.insert(variable.name, hidden),
                None => self.visible.remove(variable.name),
            };
        }
    }

    fn read_name(&mut self, at: usize) {
        let code = self.code;
        let (name, before) = (code.text(at), code.before(at, 1));
        let is_member = matches!(self.frame.kind, Kind::Namespace | Kind::Class);
        if is_member && code.text(at + 1) == "(" {
            self.note_function(at);
        }
        if is_among(". -> ::", before) {
            return;
        }
        if self.frame.kind == Kind::Enumeration && is_among("{ ,", before) {
            return self.declare_enumerator(at);
        }
        let specifiers = self.specifiers(at);
        // After `&` and a comma it may be a use as well.
        if let Some(&variable) = self.visible.get(name)
            && (specifiers.is_none() || !is_name(before))
        {
            self.names.bindings.insert(at, variable);
            let (changes, mut next) = (self.changes(at), Some(variable));
            if changes.contains(&true) {
                self.note_change(variable, at);
            }
            while let Some(variable) = next.map(|it| &mut self.names.variables[it]) {
                let old = variable.changes;
                variable.changes = std::array::from_fn(|it| old[it] || changes[it]);
                next = variable.hides.filter(|_| variable.changes != old);
            }
        }
        if let Some(specifiers) = specifiers {
            self.declare(at, specifiers);
        }
    }

    /// What is said of the name `at`, if this may be its declaration.
    fn specifiers(&mut self, at: usize) -> Option<Specifiers> {
        let code = self.code;
        let (before, after) = (code.before(at, 1), code.text(at + 1));
        is_among("= ( { ; , ) [ ] : > >>", after).then_some(())?;
        let is_type = |at: usize| {
            (is_name(code.text(at)) && !is_among(BEFORE_USES, code.text(at)))
                || code.template_start(at).is_some()
        };
        let other = Specifiers {
            ty: Type::Other,
            is_constant: false,
            is_static: false,
        };
        let in_brackets = code.parent(at).filter(|&it| code.text(it) == "[");
        match before {
            // A structured binding, or a lambda's own copy.
            "[" | "," if in_brackets.is_some() => {
                let is_binding = is_among("auto & &&", code.before(in_brackets?, 1));
                (is_binding || after == "=").then_some(other)
            }
            "," => self
                .frame
                .declares
                .filter(|_| is_among("= ( { ; , [", after)),
            "&" | "&&" | "..." => is_type(at.wrapping_sub(2)).then_some(other),
            // A pointer is no size, but what follows its comma may be.
            "*" => {
                let mut head = (self.frame.start..at)
                    .take(MAX_LOOK)
                    .map(|it| code.text(it));
                let is_plain =
                    |it| (is_name(it) && !is_among(BEFORE_USES, it)) || is_among("* ::", it);
                if self.frame.kind != Kind::List && head.all(is_plain) {
                    self.frame.declares = Some(other);
                }
                None
            }
            _ if is_type(at.wrapping_sub(1)) => {
                let words = (1..MAX_LOOK).map(|it| code.before(at, it));
                let words = words.take_while(|it| is_name(it) || is_among(":: * >", it));
                let has = |list| words.clone().any(|it| is_among(list, it));
                let specifiers = Specifiers {
                    // Such as `__device__`.
                    ty: Type::of(words.clone().filter(|it| !it.starts_with("__"))),
                    is_constant: has("const constexpr") && !has("volatile"),
                    is_static: has("static constexpr"),
                };
                let is_listed = self.frame.kind != Kind::List || after == "=";
                self.frame.declares =
                    Some(specifiers).filter(|_| is_listed && at >= self.frame.start);
                Some(specifiers)
            }
            _ => None,
        }
    }

    /// What follows the `=` after the name `at`.
    fn assigned(&self, at: usize) -> Range<usize> {
        let code = self.code;
        let mut rest = code.outermost(at + 2..code.words.len()).take(1024);
        let end = rest.find(|&it| is_among(", ; } )", code.text(it)));
        at + 2..end.unwrap_or(at + 2)
    }

    fn declare(&mut self, at: usize, specifiers: Specifiers) {
        let code = self.code;
        let is_parameter = self.frame.kind == Kind::List || at < self.frame.start;
        let is_fixed = match self.frame.kind {
            _ if is_parameter => false,
            Kind::Block => true,
            // A constructor can give any other member another value.
            Kind::Class => specifiers.is_constant && specifiers.is_static,
            _ => specifiers.is_constant,
        };
        let initialiser = match (code.text(at + 1), code.text(at + 2)) {
            _ if !is_fixed => Initialiser::Unknown,
            ("=", "{") => Initialiser::List(code.inside(at + 2)),
            ("=", _) => Initialiser::Expression(self.assigned(at)),
            ("(" | "{", _) => Initialiser::List(code.inside(at + 1)),
            (";" | ",", _) if self.frame.kind == Kind::Block && code.before(at, 1) == "dim3" => {
                Initialiser::List(at..at)
            }
            _ => Initialiser::Unknown,
        };
        let ty = if code.text(at + 1) == "[" {
            Type::Other
        } else {
            specifiers.ty
        };
        let is_local = is_parameter || self.frame.kind == Kind::Block;
        let id = self.add(at, ty, initialiser, is_local);
        let variable = &mut self.names.variables[id];
        variable.is_constant = specifiers.is_constant;
        variable.last_change = (is_local && !specifiers.is_static).then_some(at);
        let is_binding = (code.parent(at))
            .is_some_and(|it| is_among("auto & &&", code.before(it, 1)) && code.text(it) == "[");
        match is_parameter {
            true if is_binding => {
                (self.outer.last_mut().into_iter()).for_each(|it| it.locals.push(id))
            }
            true => self.frame.parameters.push(id),
            false => self.frame.locals.extend(is_local.then_some(id)),
        }
    }

    fn declare_enumerator(&mut self, at: usize) {
        let initialiser = match self.code.text(at + 1) {
            "=" => Initialiser::Expression(self.assigned(at)),
            _ if self.code.words[at].is_doubtful => Initialiser::Unknown,
            _ => Initialiser::Successor(self.frame.last_enumerator),
        };
        let is_local = self.outer.last().is_some_and(|it| it.kind == Kind::Block);
        // The name of a scoped enumerator does not hide a variable, so neither can be told.
        let hides = is_local && self.visible.contains_key(self.code.text(at));
        let initialiser = if hides {
            Initialiser::Unknown
        } else {
            initialiser
        };
        let id = self.add(at, Type::Integer(i32::MAX as u32), initialiser, is_local);
        self.names.variables[id].is_constant = true;
        self.frame.last_enumerator = Some(id);
        if let Some(block) = self.outer.last_mut().filter(|_| is_local) {
            block.locals.push(id);
        }
    }

    fn add(
        &mut self,
        at: usize,
        mut ty: Type,
        mut initialiser: Initialiser,
        is_local: bool,
    ) -> usize {
        let (name, id) = (self.code.text(at), self.names.variables.len());
        let hides = is_local.then(|| self.visible.insert(name, id)).flatten();
        if !is_local {
            (self.names.members.entry(name).and_modify(|it| *it = None)).or_insert(Some(id));
        } else if self.code.words[at].is_doubtful {
            // If the preprocessor drops this declaration, the name stands for the other.
            let member = self.names.members.get(name).copied();
            if let Some(other) = hides.map(Some).or(member) {
                let is_alike = other.is_some_and(|it| self.names.variables[it].ty == ty);
                (ty, initialiser) = (
                    if is_alike { ty } else { Type::Other },
                    Initialiser::Unknown,
                );
            }
        }
        if let Some(hidden) = hides {
            // What looks like a declaration may be a use.
            self.names.variables[hidden].last_change = None;
        }
        self.names.variables.push(Variable {
            name,
            at,
            last_change: None,
            ty,
            initialiser,
            changes: [false; 3],
            is_constant: false,
            owner: self.frame.name,
            hides,
        });
        id
    }
}
