//! What the author knows and the analysis cannot: uniform values, shapes and guarantees.

mod names;
mod required;
mod syntax;

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use wavelens_core::{
    Func, GroupShape, Guarantee, Listing, Procedure, Program, RayonPool, Scope, SyntaxError, Value,
    Workers,
};

use self::names::{Names, function_names, inlined_values};
use self::required::Flag;
pub use self::required::RequiredAssumptions;
use self::syntax::Subject;
pub use self::syntax::{Assumption, StatedGuarantee, StatedShape};
use crate::clang::launches::{SourceLaunches, plain_name};
use crate::selection::is_called;
use crate::{AnyProgram, Settings, Source};

/// What is known of one function.
#[derive(Default)]
pub(crate) struct Known {
    pub uniform: Vec<(Value, Scope)>,
    pub guarantees: Vec<(Value, Guarantee)>,
    pub shapes: Vec<GroupShape>,
}

/// What is stated about one file.
#[derive(Clone, Copy)]
struct Resolver<'a> {
    settings: &'a Settings,
    required: &'a RequiredAssumptions,
}

/// An entry point.
struct Kernel {
    id: Func,
    names: Vec<String>,
    source_name: String,
    /// The file and line of its definition, which the instances of a template share.
    place: Option<(String, u32)>,
}

fn is_named(wanted: &str, own: &[String]) -> bool {
    own.iter().any(|it| is_called(wanted, it.as_bytes()))
}

impl Resolver<'_> {
    /// For each function, what is known of it. Empty if nothing is.
    fn resolve(
        &self,
        program: &AnyProgram<'_>,
        source: &Source,
    ) -> Result<Vec<Known>, SyntaxError> {
        let settings = self.settings;
        let all = || Vec::from_iter((0..program.num_functions()).map(Func::new));
        let mut known = Vec::new();
        if !settings.assumptions.is_empty() || !settings.guarantees.is_empty() {
            known = self.resolve_values(program, &all())?;
        }
        let launches = source.compilation().map(|it| &it.launches);
        let launches = launches.filter(|it| !it.is_empty());
        if launches.is_some() || !settings.group_shapes.is_empty() {
            known.resize_with(program.num_functions(), Known::default);
            self.resolve_launches(program, &kernels(program, all())?, launches, &mut known)?;
        }
        Ok(known)
    }

    fn resolve_values(
        &self,
        program: &AnyProgram<'_>,
        all: &[Func],
    ) -> Result<Vec<Known>, SyntaxError> {
        let load = |id| program.declaration(id).has_body.then(|| program.load(id));
        let names = RayonPool.map(all, |id| match load(id) {
            Some(function) => function.map(|it| function_names(&it)),
            None => Ok(Vec::new()),
        });
        let names = Names(names.into_iter().collect::<Result<_, _>>()?);
        let known = RayonPool.map(all, |id| match load(id) {
            Some(function) => Ok(self.resolve_in(&function?, &names.0[id.index()], &names)),
            None => Ok(Known::default()),
        });
        known.into_iter().collect()
    }

    fn resolve_in(
        &self,
        function: &(impl Listing + Procedure),
        own: &[String],
        names: &Names,
    ) -> Known {
        let Settings {
            assumptions,
            guarantees,
            ..
        } = self.settings;
        let inlined = LazyCell::new(|| inlined_values(function));
        let lies_in = &|value, wanted: &str| {
            let is_inlined_from = |it: &Arc<str>| is_called(wanted, it.as_bytes());
            is_named(wanted, own) || inlined.get(&value).is_some_and(is_inlined_from)
        };
        let mut known = Known::default();
        if !assumptions.is_empty() {
            let values = names.of_values(function);
            for it in assumptions {
                let named = self.find(Flag::AssumeUniform, &it.subject, (own, lies_in), &values);
                known
                    .uniform
                    .extend(named.iter().map(|&value| (value, it.scope)));
            }
        }
        if !guarantees.is_empty() {
            let values = names.of_integers(function);
            for it in guarantees {
                let named = self.find(Flag::Assume, &it.subject, (own, lies_in), &values);
                known
                    .guarantees
                    .extend(named.iter().map(|&value| (value, it.guarantee)));
            }
        }
        known
    }

    /// Those of `values` that `subject` names, in the function that is called `own`.
    fn find(
        &self,
        flag: Flag,
        subject: &Subject,
        (own, lies_in): (&[String], &impl Fn(Value, &str) -> bool),
        values: &[(Value, String)],
    ) -> Vec<Value> {
        let is_here = |value| subject.function.iter().all(|it| lies_in(value, it));
        let named = (values.iter()).filter(|it| it.1 == subject.name && is_here(it.0));
        let named: Vec<_> = named.map(|it| it.0).collect();
        let prefixes = match subject.function {
            Some(_) => own.iter().map(|name| format!("{name}:")).collect(),
            None => vec![String::new()],
        };
        let others = (prefixes.iter())
            .flat_map(|prefix| values.iter().map(move |it| format!("{prefix}{}", it.1)));
        (self.required).note(flag, &subject.spelling(), !named.is_empty(), others);
        named
    }

    fn resolve_launches(
        &self,
        program: &AnyProgram<'_>,
        kernels: &[Kernel],
        launches: Option<&SourceLaunches>,
        known: &mut [Known],
    ) -> Result<(), SyntaxError> {
        let mut places: HashMap<_, BTreeSet<_>> = HashMap::new();
        for it in kernels {
            places
                .entry(plain_name(&it.source_name))
                .or_default()
                .insert(&it.place);
        }
        for kernel in kernels {
            let (name, known) = (&kernel.source_name, &mut known[kernel.id.index()]);
            known.shapes = self.stated_shapes(kernel);
            let Some(launches) = launches.filter(|_| known.shapes.is_empty()) else {
                continue;
            };
            let is_overloaded = places[plain_name(name)].len() > 1;
            known.shapes = launches.shapes(name, is_overloaded);
            let bounds = launches.bounds(name);
            if !is_overloaded && !bounds.is_empty() {
                let function = program.load(kernel.id)?;
                // In optimised code, debug information also gives an argument the names of its copies.
                let bound = |value| {
                    let name = function.value_name(value)?;
                    let name = str::from_utf8(name.strip_prefix(b"%")?).ok()?;
                    Some((value, Guarantee::AtLeast(*bounds.get(name)?)))
                };
                known
                    .guarantees
                    .extend(function.arguments().filter_map(bound));
            }
        }
        Ok(())
    }

    fn stated_shapes(&self, kernel: &Kernel) -> Vec<GroupShape> {
        let applies = |it: &&StatedShape| {
            it.kernel.as_ref().is_none_or(|wanted| {
                let is_match = is_named(wanted, &kernel.names);
                let template = kernel.source_name.split('<').take(1).map(str::to_owned);
                let others = template.chain([kernel.source_name.clone()]);
                self.required
                    .note(Flag::GroupShape, wanted, is_match, others);
                is_match
            })
        };
        let stated: Vec<_> = self.settings.group_shapes.iter().filter(applies).collect();
        let rank = |it: &&StatedShape| (it.kernel.is_none(), it.age);
        let best = stated.iter().map(rank).min();
        let stated = stated.into_iter().filter(|it| Some(rank(it)) == best);
        let shapes = stated.map(|it| it.of_instance(&kernel.source_name));
        Vec::from_iter(BTreeSet::from_iter(shapes))
    }
}

impl StatedShape {
    /// For each function of `program`, the shapes that `stated` gives it. Fails if one of those
    /// names no kernel. `locate` makes the error for a body that cannot be read.
    pub fn of_functions<P: Program<Function: Listing>>(
        stated: &[Self],
        program: &P,
        locate: impl FnOnce(P::Error) -> anyhow::Error,
    ) -> Result<Vec<Vec<GroupShape>>> {
        let settings = &Settings {
            group_shapes: stated.to_vec(),
            ..Settings::default()
        };
        let required = &RequiredAssumptions::default().with_shapes(stated);
        let all = (0..program.num_functions()).map(Func::new);
        let mut shapes = vec![Vec::new(); program.num_functions()];
        for kernel in kernels(program, all.collect()).map_err(locate)? {
            shapes[kernel.id.index()] = Resolver { settings, required }.stated_shapes(&kernel);
        }
        required.check_found().map(|()| shapes)
    }
}

fn kernels<P: Program<Function: Listing>>(
    program: &P,
    mut all: Vec<Func>,
) -> Result<Vec<Kernel>, P::Error> {
    all.retain(|&id| {
        let declaration = program.declaration(id);
        declaration.has_body && declaration.is_entry_point
    });
    let kernels = RayonPool.map(&all, |id| {
        let function = program.load(id)?;
        let names = function_names(&function);
        Ok(Kernel {
            id,
            source_name: function.source_name().unwrap_or_else(|| names[0].clone()),
            names,
            place: function
                .own_place()
                .map(|it| (it.file.to_string(), it.line)),
        })
    });
    kernels.into_iter().collect()
}

impl AnyProgram<'_> {
    /// Takes in what `settings` and the launches in `source` state. Only full precision assumes anything.
    pub(crate) fn assume(
        &mut self,
        source: &Source,
        settings: &Settings,
        required: &RequiredAssumptions,
    ) -> Result<()> {
        let known = Resolver { settings, required }.resolve(self, source);
        self.known = known.map_err(|it| source.locate(it))?;
        // A compiler may act on the verdicts for its IR.
        self.follows_conventions = (source.is_compiled() || settings.is_for_checks)
            && settings.any_group_shape != Some(true);
        match required.is_checked_later {
            true => Ok(()),
            false => required.check_found(),
        }
    }
}
