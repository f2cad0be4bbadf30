//! A program on its way through the analysis: the functions that are kept, and the way to the rest.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layouts::{layout, prepare_launched};
use super::{Expansion, References};
use crate::body::{Body, Clients, Lowering, Single};
use crate::scopes::{Prepared, Purpose};
use crate::verify::load_verified;
use crate::{Func, Launches, Precision, Program, Scope, Storage, Value, Workers};

/// A body that the engine takes as one: that of `id`, with any callees inlined.
#[derive(Clone, Copy)]
pub(crate) struct UnitRef<'a> {
    pub id: Func,
    pub prepared: &'a Prepared,
    pub clients: &'a dyn Clients,
}

impl<'a> UnitRef<'a> {
    fn new(id: Func, prepared: &'a Prepared, clients: &'a dyn Clients) -> Self {
        Self {
            id,
            prepared,
            clients,
        }
    }
}

/// See [`Lowering`].
pub(crate) struct Assumptions {
    pub uniform: Vec<(Value, Scope)>,
    pub shared: Vec<Value>,
    /// Whether what it gets by value counts as passed by the host.
    pub is_launched: bool,
    pub launches: Launches,
}

pub(crate) struct Analysis<'a, P: Program> {
    program: &'a P,
    pub purpose: Purpose<'a>,
    /// Those that the expansion keeps.
    pub functions: FxHashMap<Func, P::Function>,
    pub expansion: Expansion,
}

impl<'a, P: Program> Analysis<'a, P> {
    /// Keeps what the entry points call. A library has no caller to give it a context, and its
    /// functions pass through memory one at a time.
    pub fn new(program: &'a P, purpose: Purpose<'a>, workers: &impl Workers) -> Self {
        let references = References::new(program, purpose.precision, workers);
        let is_root = |id: &Func| {
            references.declarations[id.0].is_entry_point && !references.named[id.0].is_empty()
        };
        let roots: FxHashSet<_> = references.definitions().filter(is_root).collect();
        let is_kept = references.named.reached_from(roots.iter().map(|it| it.0));
        let defined = references.definitions();
        let kept: Vec<_> = defined.filter(|it| is_kept[it.0]).collect();
        // If one cannot be loaded, none is kept, and the first error comes up in its turn.
        let load = |id| load_verified(program, id, purpose.precision);
        let loaded = workers.map(&kept, |id| Some((id, load(id).ok()?)));
        let functions = Option::from_iter(loaded).unwrap_or_default();
        let assumptions = |id, function: &_| Assumptions {
            uniform: program.assumptions(id, function),
            shared: Vec::new(),
            is_launched: false,
            launches: program.launches(id, function),
        };
        let loaded = (functions, roots);
        Self::of_loaded((program, purpose), references, loaded, assumptions, workers)
    }

    /// `functions` has all that `roots` lead to.
    pub fn of_loaded(
        (program, purpose): (&'a P, Purpose<'a>),
        references: References,
        (functions, roots): (FxHashMap<Func, P::Function>, FxHashSet<Func>),
        assumptions: impl Fn(Func, &P::Function) -> Assumptions + Sync,
        workers: &impl Workers,
    ) -> Self {
        let kept: Vec<_> = functions.keys().copied().collect();
        let bodies = workers.map(&kept, |id| {
            let function = &functions[&id];
            let assumed = assumptions(id, function);
            let lowering = Lowering {
                describes_all: true,
                assumed: &assumed.uniform,
                shared: &assumed.shared,
                ..purpose.lowering()
            };
            let mut body = lowering.procedure(id, function, references.declarations[id.0]);
            for variable in body.variables.iter_mut().filter(|_| assumed.is_launched) {
                if let Storage::Argument(_) = variable.storage {
                    variable.storage = Storage::HostArgument;
                }
            }
            body.guarantees.clone_from(&assumed.launches.guarantees);
            ((id, body), (id, assumed.launches))
        });
        let (bodies, launches) = bodies.into_iter().unzip();
        Self {
            expansion: Expansion::new(
                references,
                (bodies, launches),
                roots,
                (&functions, purpose),
                workers,
            ),
            program,
            purpose,
            functions,
        }
    }

    /// Starts over with other `launches` of some of the roots, without reading a function again.
    /// `references` has only what those lead to, and `spare` keeps the other bodies for the next time.
    pub fn relaunch(
        &mut self,
        references: References,
        launches: FxHashMap<Func, Launches>,
        spare: &mut FxHashMap<Func, Body>,
        workers: &impl Workers,
    ) {
        self.expansion.units.clear();
        spare.extend(self.expansion.bodies.drain());
        let bodies = references
            .definitions()
            .filter_map(|it| spare.remove_entry(&it))
            .collect();
        let (roots, input) = (
            launches.keys().copied().collect(),
            (&self.functions as _, self.purpose),
        );
        self.expansion = Expansion::new(references, (bodies, launches), roots, input, workers);
    }

    pub fn has_unit(&self, id: Func) -> bool {
        self.expansion.units.contains_key(&id) || !self.functions.contains_key(&id)
    }

    /// Runs `job` on the unit of `id`, which is loaded for that unless it is kept.
    pub fn with_unit<T>(
        &self,
        id: Func,
        job: impl FnOnce(&P::Function, UnitRef<'_>) -> T,
    ) -> Result<T, P::Error> {
        let (references, purpose) = (&self.expansion.references, self.purpose);
        if let Some(prepared) = self.expansion.units.get(&id) {
            let unit = UnitRef::new(id, prepared, &self.functions);
            return Ok(job(&self.functions[&id], unit));
        }
        let function = load_verified(self.program, id, purpose.precision)?;
        let assumed =
            (purpose.precision == Precision::Full).then(|| self.program.assumptions(id, &function));
        let lowering = Lowering {
            assumed: &assumed.unwrap_or_default(),
            ..purpose.lowering()
        };
        let mut body = lowering.procedure(id, &function, references.declarations[id.0]);
        let (clients, is_called) = (&Single(&function), references.is_referenced[id.0]);
        let prepare = |body| Prepared::alone(body, clients, purpose, is_called);
        let launches = match body.ops.is_empty() {
            true => Launches::default(),
            false => self.program.launches(id, &function),
        };
        body.guarantees.clone_from(&launches.guarantees);
        let prepared = &if references.declarations[id.0].is_entry_point && !is_called {
            let axes = body.axes_read();
            prepare_launched((body, &launches, axes), prepare, |_| [false; 3])
        } else {
            body.layout = layout(&body, &launches, None);
            prepare(body)
        };
        Ok(job(&function, UnitRef::new(id, prepared, clients)))
    }
}
