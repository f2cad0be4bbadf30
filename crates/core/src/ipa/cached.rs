//! A program that reads each body once.

use std::borrow::Cow;
use std::sync::OnceLock;

use crate::{Declaration, Func, Launches, Program, Scope, Value};

/// Keeps each body that is loaded, for a caller that goes through a program more than once: to check
/// it, say, and then to describe the findings. A reference to this is a [`Program`].
pub struct Cached<'a, P: Program> {
    program: &'a P,
    bodies: Vec<OnceLock<Box<P::Function>>>,
}

impl<'a, P: Program> Cached<'a, P> {
    /// Nothing is loaded yet.
    pub fn new(program: &'a P) -> Self {
        let bodies = (0..program.num_functions()).map(|_| OnceLock::new());
        let bodies = bodies.collect();
        Self { program, bodies }
    }
}

crate::opaque_debug!([P: Program] Cached<'_, P>);

// A provided method that is not passed on here would hide the front end's.
#[deny(clippy::missing_trait_methods)]
impl<'c, P: Program> Program for &'c Cached<'_, P> {
    type Function = &'c P::Function;
    type Error = P::Error;

    fn num_functions(&self) -> usize {
        self.bodies.len()
    }

    fn declaration(&self, function: Func) -> Declaration {
        self.program.declaration(function)
    }

    fn references(&self, function: Func) -> impl Iterator<Item = Func> {
        self.program.references(function)
    }

    fn assumptions(&self, id: Func, function: &Self::Function) -> Vec<(Value, Scope)> {
        self.program.assumptions(id, function)
    }

    fn launches(&self, id: Func, function: &Self::Function) -> Launches {
        self.program.launches(id, function)
    }

    fn load(&self, function: Func) -> Result<Self::Function, P::Error> {
        let kept = &self.bodies[function.index()];
        if let Some(body) = kept.get() {
            return Ok(body);
        }
        let body = self.program.load(function)?;
        Ok(kept.get_or_init(|| Box::new(body)))
    }

    fn embedded_source(&self, file: &str) -> Option<Cow<'_, [u8]>> {
        self.program.embedded_source(file)
    }
}
