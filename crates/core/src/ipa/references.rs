//! Which functions name which, as far as that is known without their bodies.

use crate::body::{Body, Op};
use crate::graph::Levels;
use crate::support::{Lists, Table};
use crate::{Access, Declaration, Func, Precision, Program, Source, Workers};

#[derive(Clone)]
pub(crate) struct References {
    pub declarations: Table<Declaration>,
    /// For each function, the definitions that it names: in ascending order, once for each mention.
    pub named: Lists,
    pub is_referenced: Table<bool>,
    pub is_recursive: Table<bool>,
    pub levels: Levels,
    /// The definitions, level by level from the callees up.
    pub groups: Vec<Vec<Func>>,
}

/// The functions that a body names other than as the callee of a call.
#[derive(Default)]
pub(crate) struct Mentions {
    /// It does with their addresses what the points-to analysis does not see.
    pub hidden: Vec<Func>,
    /// It only passes their addresses as arguments, or stores them.
    pub followed: Vec<Func>,
}

impl References {
    /// At LLVM's precision no function knows of another.
    pub fn new(program: &impl Program, precision: Precision, workers: &impl Workers) -> Self {
        let all = || (0..program.num_functions()).map(Func::new);
        // Both questions go to a function at once, while its text is in the cache.
        let answers = workers.map(&Vec::from_iter(all()), |function| {
            let (declaration, mut named) = (program.declaration(function), Vec::new());
            if declaration.has_body && precision == Precision::Full {
                named.extend(program.references(function).map(|it| it.0));
                named.sort_unstable();
            }
            (declaration, named)
        });
        let mut declarations: Table<_> = answers.iter().map(|it| it.0).collect();
        let mut named = Lists::default();
        for (_, own) in &answers {
            named.push(own.iter().copied().filter(|&it| declarations[it].has_body));
        }
        (declarations.iter_mut()).for_each(|it| it.is_private &= !it.is_entry_point);
        Self::of(declarations, named)
    }

    fn of(declarations: Table<Declaration>, named: Lists) -> Self {
        let (count, levels) = (declarations.count(), Levels::new(&named));
        let [mut is_referenced, mut is_recursive] = [(); 2].map(|()| Table::filled(count, false));
        for (from, to) in named.pairs() {
            is_referenced[to] = true;
            is_recursive[to] |= levels.is_recursive(Func(from), Func(to));
        }
        let definitions = (0..count).filter(|&it| declarations[it].has_body).map(Func);
        Self {
            groups: levels.group(definitions),
            declarations,
            named,
            is_referenced,
            is_recursive,
            levels,
        }
    }

    /// The program that has only the functions which are `reached`, and that nothing outside calls.
    pub fn restricted(&self, is_reached: &[bool]) -> Self {
        let mut declarations = self.declarations.clone();
        for (declaration, is_reached) in declarations.iter_mut().zip(is_reached) {
            declaration.has_body &= is_reached;
            declaration.is_private = !declaration.is_named_elsewhere && !declaration.is_entry_point;
        }
        let pairs = self.named.pairs().filter(|it| is_reached[it.0 as usize]);
        Self::of(declarations, Lists::group(self.named.num_keys(), pairs))
    }

    pub fn definitions(&self) -> impl Iterator<Item = Func> + Clone {
        let all = 0..self.declarations.count();
        all.filter(|&it| self.declarations[it].has_body).map(Func)
    }

    /// Each level from the callees up, with `true`, and then each from the callers down.
    pub fn up_and_down(&self) -> impl Iterator<Item = (Vec<Func>, bool)> {
        let upward = self.groups.iter().map(|level| (level.clone(), true));
        upward.chain(self.groups.iter().rev().map(|level| (level.clone(), false)))
    }

    /// Whether what is known of its parameters waits for its callers.
    pub fn follows_callers(&self, function: Func) -> bool {
        let declaration = self.declarations[function.0];
        declaration.is_private || (declaration.is_entry_point && self.is_referenced[function.0])
    }

    /// `body` is as it was lowered, or has only been refined.
    pub fn mentions(&self, body: &Body) -> Mentions {
        let named = &self.named[body.function().0];
        let is_defined = |it: &Func| self.declarations[it.0].has_body;
        let calls = || body.interface.calls.iter();
        let callees = || calls().map(|it| it.callee).filter(is_defined);
        let mut mentions = Mentions::default();
        if callees().count() == named.len() {
            return mentions;
        }
        let stored = body.ops.iter().filter_map(|op| match *op {
            Op::Access(Access::Store { value, .. }) => Some(value),
            _ => None,
        });
        let arguments = calls().flat_map(|it| it.arguments.iter().copied());
        let functions = arguments.chain(stored).filter_map(function_in);
        mentions.followed.extend(functions.filter(is_defined));
        let mut seen: Vec<_> = callees().chain(mentions.followed.iter().copied()).collect();
        seen.sort_unstable();
        let count =
            |id| seen.partition_point(|it| it.0 <= id) - seen.partition_point(|it| it.0 < id);
        let groups = named.chunk_by(|a, b| a == b);
        let hidden = groups.filter(|same| same.len() != count(same[0]));
        mentions.hidden.extend(hidden.map(|same| Func(same[0])));
        mentions
    }
}

pub(super) fn function_in(source: Source) -> Option<Func> {
    match source {
        Source::Function(function) => Some(function),
        _ => None,
    }
}
