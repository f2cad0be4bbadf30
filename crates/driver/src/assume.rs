//! Assumptions: what the author knows and the analysis cannot.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail, ensure};
use wavelens_core::text::unmangled;
use wavelens_core::{
    Block, Declaration, Func, Listing, Options, Precision, Procedure, Program, RayonPool, Scope,
    SyntaxError, Value, Workers,
};

use crate::suggest::did_you_mean;
use crate::{Source, Task};

/// The assumptions that must name something, as those on a command line must. One that names
/// nothing is probably misspelt.
#[derive(Debug, Default)]
pub struct RequiredAssumptions {
    assumptions: Vec<Assumption>,
    found: Mutex<Found>,
    /// Whether a name that one file lacks may still be found in another. If so,
    /// [`Driver::check_found`](crate::Driver::check_found) must follow the last file.
    pub is_checked_later: bool,
}

#[derive(Debug, Default)]
struct Found {
    /// The positions of the assumptions that named something.
    matched: BTreeSet<usize>,
    /// What the others could have named.
    candidates: BTreeSet<String>,
}

/// That a variable, a parameter, a value or a function's result is uniform.
#[derive(Clone, Debug, PartialEq)]
pub struct Assumption {
    function: Option<String>,
    /// As [`Names::of_values`] spells it.
    name: String,
    scope: Scope,
}

impl Assumption {
    /// Reads `[FUNCTION:]NAME[=SCOPE]`, where a name is like `n`, `%7` or `f()`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (text, scope) = match text
            .rsplit_once('=')
            .filter(|it| !it.1.contains(['"', ')']))
        {
            None => (text, Scope::Dispatch),
            Some((text, scope)) => {
                let known = Scope::ALL.iter().find(|it| it.name() == scope);
                let unknown = "the scopes are quad, subgroup, workgroup and dispatch";
                (text, *known.ok_or(unknown)?)
            }
        };
        // C++ has `::` in its names, and LLVM anything between quotes.
        let plain = text.split('"').next().unwrap_or(text);
        let is_single = |&at: &usize| !plain[..at].ends_with(':') && !plain[at..].starts_with("::");
        let (function, name) = match plain.match_indices(':').map(|it| it.0).find(is_single) {
            Some(at) => (Some(text[..at].trim_start_matches('@')), &text[at + 1..]),
            None => (None, text),
        };
        if name.is_empty() || function == Some("") {
            return Err("expected [FUNCTION:]NAME[=SCOPE]".to_owned());
        }
        Ok(Self {
            function: function.map(str::to_owned),
            name: match name.strip_prefix('@') {
                Some(callee) => format!("{}()", callee.trim_end_matches("()")),
                None => name.to_owned(),
            },
            scope,
        })
    }

    fn spelling(&self) -> String {
        match &self.function {
            Some(function) => format!("{function}:{}", self.name),
            None => self.name.clone(),
        }
    }
}

impl RequiredAssumptions {
    /// Requires each of `assumptions`. They are made only where [`Settings`](crate::Settings) has them.
    pub fn new(assumptions: Vec<Assumption>) -> Self {
        Self {
            assumptions,
            ..Self::default()
        }
    }

    /// Fails if an assumption has named nothing in any program so far.
    pub(crate) fn check_found(&self) -> Result<()> {
        let found = self.found();
        let mut all = self.assumptions.iter().enumerate();
        let Some((_, missing)) = all.find(|(position, _)| !found.matched.contains(position)) else {
            return Ok(());
        };
        let name = missing.spelling();
        let hint = did_you_mean(&name, found.candidates.iter().map(String::as_str));
        bail!("`--assume-uniform {name}` names no variable, value or call{hint}")
    }

    fn found(&self) -> MutexGuard<'_, Found> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes whether `assumption` named one of `values`, in the function that is called `own`.
    fn note(
        &self,
        assumption: &Assumption,
        is_match: bool,
        own: &[String],
        values: &[(Value, String)],
    ) {
        let all = self.assumptions.iter().enumerate();
        for (position, _) in all.filter(|it| it.1 == assumption) {
            let mut found = self.found();
            if is_match {
                found.matched.insert(position);
            } else if !found.matched.contains(&position) {
                let prefixes = match assumption.function {
                    Some(_) => own.iter().map(|name| format!("{name}:")).collect(),
                    None => vec![String::new()],
                };
                let wanted = assumption.spelling();
                let spellings = (prefixes.iter())
                    .flat_map(|prefix| values.iter().map(move |it| format!("{prefix}{}", it.1)));
                let near = spellings.filter(|it| crate::suggest::is_near(&wanted, it));
                found.candidates.extend(near);
            }
        }
    }
}

/// The assumptions about one file.
#[derive(Clone, Copy)]
struct Resolver<'a> {
    assumptions: &'a [Assumption],
    required: &'a RequiredAssumptions,
}

impl Resolver<'_> {
    /// For each function, the values that are assumed uniform.
    fn resolve<P>(&self, program: &P) -> Result<Vec<Vec<(Value, Scope)>>, SyntaxError>
    where
        P: Program<Error = SyntaxError, Function: Listing>,
    {
        let all: Vec<_> = (0..program.num_functions()).map(Func::new).collect();
        let load = |id| program.declaration(id).has_body.then(|| program.load(id));
        let names = RayonPool.map(&all, |id| match load(id) {
            Some(function) => function.map(|it| function_names(&it)),
            None => Ok(Vec::new()),
        });
        let names = Names(names.into_iter().collect::<Result<_, _>>()?);
        let assumed = RayonPool.map(&all, |id| match load(id) {
            Some(function) => {
                Ok(self.resolve_in(&names.0[id.index()], names.of_values(&function?)))
            }
            None => Ok(Vec::new()),
        });
        assumed.into_iter().collect()
    }

    fn resolve_in(&self, own: &[String], values: Vec<(Value, String)>) -> Vec<(Value, Scope)> {
        let mut assumed = Vec::new();
        for assumption in self.assumptions {
            let is_here = assumption.function.iter().all(|it| own.contains(it));
            let count = assumed.len();
            let named = values
                .iter()
                .filter(|it| is_here && it.1 == assumption.name);
            assumed.extend(named.map(|it| (it.0, assumption.scope)));
            (self.required).note(assumption, assumed.len() > count, own, &values);
        }
        assumed
    }
}

/// For each function, what it can be called.
struct Names(Vec<Vec<String>>);

impl Names {
    /// Every way to name a value of `function`. The result of a call is `callee()`.
    fn of_values(&self, function: &(impl Listing + Procedure)) -> Vec<(Value, String)> {
        let mut names = function.variables();
        // The IR's names stand in for the source's only where those are missing. Optimisation
        // leaves them on values that are not the variable's.
        let lacks_variables = names.is_empty();
        for value in (0..function.num_values()).map(Value::new) {
            if let Some(name) = function.value_name(value) {
                let name = String::from_utf8_lossy(&name);
                let bare = name.strip_prefix('%').filter(|_| lacks_variables);
                names.extend(bare.map(|bare| (value, bare.to_owned())));
                names.push((value, name.into_owned()));
            }
        }
        let mut add_call = |call, callee: &str| {
            names.extend(function.outputs(call).map(|it| (it, format!("{callee}()"))));
        };
        for (call, callee) in function.calls() {
            (self.0[callee.index()].iter()).for_each(|name| add_call(call, name));
        }
        let blocks = (0..function.num_blocks()).map(Block::new);
        for inst in blocks.flat_map(|block| function.insts(block)) {
            let callee = function.callee_name(inst);
            (callee.iter().flat_map(|it| spellings(it))).for_each(|name| add_call(inst, &name));
        }
        names
    }
}

fn function_names(function: &impl Listing) -> Vec<String> {
    let name = function.name();
    spellings(&name).chain(function.source_name()).collect()
}

/// A function's name, and that name without its mangling if it lies in no namespace.
fn spellings(name: &[u8]) -> impl Iterator<Item = String> + use<> {
    let name = String::from_utf8_lossy(name).into_owned();
    let plain = unmangled(&name).map(str::to_owned);
    plain.into_iter().chain([name])
}

/// A task that does another under assumptions.
pub struct Assume<'a, T> {
    resolver: Resolver<'a>,
    task: T,
}

impl<'a, T> Assume<'a, T> {
    pub fn new(
        assumptions: &'a [Assumption],
        required: &'a RequiredAssumptions,
        options: Options,
        task: T,
    ) -> Result<Self> {
        let is_full = options.precision == Precision::Full;
        ensure!(
            is_full || required.assumptions.is_empty(),
            "`--assume-uniform` needs `--precision full`"
        );
        let resolver = Resolver {
            assumptions: if is_full { assumptions } else { &[] },
            required,
        };
        Ok(Self { resolver, task })
    }
}

impl<T: Task> Task for Assume<'_, T> {
    type Output = T::Output;

    fn run<P>(self, source: &Source, program: &P) -> Result<T::Output>
    where
        P: Program<Error = SyntaxError, Function: Listing>,
    {
        let Self { resolver, task } = self;
        let mut assumed = Vec::new();
        if !resolver.assumptions.is_empty() {
            assumed = resolver.resolve(program).map_err(|it| source.locate(it))?;
            if !resolver.required.is_checked_later {
                resolver.required.check_found()?;
            }
        }
        task.run(source, &Assuming { program, assumed })
    }
}

struct Assuming<'a, P> {
    program: &'a P,
    /// For each function, or empty.
    assumed: Vec<Vec<(Value, Scope)>>,
}

// A provided method that is not passed on here would hide the front end's.
#[deny(clippy::missing_trait_methods)]
impl<P: Program> Program for Assuming<'_, P> {
    type Function = P::Function;
    type Error = P::Error;

    fn num_functions(&self) -> usize {
        self.program.num_functions()
    }

    fn declaration(&self, function: Func) -> Declaration {
        self.program.declaration(function)
    }

    fn references(&self, function: Func) -> impl Iterator<Item = Func> {
        self.program.references(function)
    }

    fn assumptions(&self, id: Func, function: &P::Function) -> Vec<(Value, Scope)> {
        let mut all = self.program.assumptions(id, function);
        all.extend(self.assumed.get(id.index()).into_iter().flatten());
        all
    }

    fn load(&self, function: Func) -> Result<P::Function, P::Error> {
        self.program.load(function)
    }

    fn embedded_source(&self, file: &str) -> Option<Cow<'_, [u8]>> {
        self.program.embedded_source(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_assumption_has_a_function_a_name_and_a_scope() {
        let parts = |text| Assumption::parse(text).map(|it| (it.function, it.name, it.scope));
        let of = |function: Option<&str>, name: &str, scope| {
            Ok((function.map(str::to_owned), name.to_owned(), scope))
        };
        assert_eq!(parts("n"), of(None, "n", Scope::Dispatch));
        assert_eq!(parts("@k:%7=quad"), of(Some("k"), "%7", Scope::Quad));
        assert_eq!(
            parts("a::k:b::f()"),
            of(Some("a::k"), "b::f()", Scope::Dispatch)
        );
        assert_eq!(parts("@f"), of(None, "f()", Scope::Dispatch));
        assert_eq!(parts("%\"a:b=c\""), of(None, "%\"a:b=c\"", Scope::Dispatch));
        for bad in ["", "k:", ":n", "n=warp", "=quad"] {
            assert!(parts(bad).is_err(), "{bad}");
        }
    }
}
