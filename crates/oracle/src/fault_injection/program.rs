//! A program whose call graph, declarations and bodies are described as a mutant sees them.

// A provided method that is not passed on here would hide the front end's.
#![deny(clippy::missing_trait_methods)]

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use wavelens_core::{
    Declaration, Func, Function, Inst, Launches, Procedure, Program, Scope, Value,
};

use super::function::{Faults, Misdescribed};
use super::{Mutant, calls, lanes, memory, pointers, scopes, values};

pub(super) struct MisdescribedProgram<'p, P> {
    original: &'p P,
    mutant: Mutant,
    /// For each function, its calls. Only the mutants of the call graph fill these lists.
    calls: Vec<Vec<Call>>,
}

struct Call {
    inst: Inst,
    callee: Func,
    is_hidden: bool,
}

impl<'p, P: Program> MisdescribedProgram<'p, P> {
    pub fn new(original: &'p P, mutant: Mutant) -> Result<Self, P::Error> {
        use Mutant::{OtherCallSites, RecursiveCalls, TakenAddresses};
        let needs_calls = matches!(mutant, OtherCallSites | RecursiveCalls | TakenAddresses);
        let mut calls = Vec::new();
        let mut called = FxHashSet::default();
        for caller in (0..original.num_functions()).map(Func::new) {
            let call = |(inst, callee)| Call {
                inst,
                callee,
                is_hidden: match mutant {
                    OtherCallSites => !called.insert(callee),
                    RecursiveCalls => reaches(original, callee, caller),
                    _ => false,
                },
            };
            calls.push(match needs_calls && original.declaration(caller).has_body {
                true => original.load(caller)?.calls().map(call).collect(),
                false => Vec::new(),
            });
        }
        Ok(Self {
            original,
            mutant,
            calls,
        })
    }

    fn hidden_calls(&self, function: Func) -> impl Iterator<Item = &Call> {
        let calls = self.calls[function.index()].iter();
        calls.filter(|call| call.is_hidden)
    }
}

/// Whether `from` is `to`, or refers to it through any number of bodies.
fn reaches(program: &impl Program, from: Func, to: Func) -> bool {
    let (mut seen, mut open) = (FxHashSet::default(), vec![from]);
    while let Some(function) = open.pop() {
        if seen.insert(function) && program.declaration(function).has_body {
            open.extend(program.references(function));
        }
    }
    seen.contains(&to)
}

impl<P: Program> Program for MisdescribedProgram<'_, P> {
    type Function = Misdescribed<P::Function>;
    type Error = P::Error;

    fn num_functions(&self) -> usize {
        self.original.num_functions()
    }

    fn declaration(&self, function: Func) -> Declaration {
        let mut declaration = self.original.declaration(function);
        declaration.is_final |= self.mutant == Mutant::ReplaceableBodies;
        declaration.is_private |= self.mutant == Mutant::OutsideCallers;
        declaration
    }

    fn references(&self, function: Func) -> impl Iterator<Item = Func> {
        let calls = self.calls[function.index()].iter();
        let mut references: Vec<_> = match self.mutant {
            Mutant::TakenAddresses => calls.map(|call| call.callee).collect(),
            _ => self.original.references(function).collect(),
        };
        // Otherwise a hidden call would count as taking its callee's address.
        for call in self.hidden_calls(function) {
            if let Some(position) = references.iter().position(|&it| it == call.callee) {
                references.swap_remove(position);
            }
        }
        references.into_iter()
    }

    fn assumptions(&self, id: Func, function: &Self::Function) -> Vec<(Value, Scope)> {
        self.original.assumptions(id, &function.original)
    }

    fn launches(&self, id: Func, function: &Self::Function) -> Launches {
        self.original.launches(id, &function.original)
    }

    fn load(&self, function: Func) -> Result<Self::Function, Self::Error> {
        let original = self.original.load(function)?;
        let mut faults = Faults {
            hidden_calls: self.hidden_calls(function).map(|it| it.inst).collect(),
            ..Faults::default()
        };
        scopes::inject(self.mutant, &original, &mut faults);
        calls::inject(self.mutant, &original, &mut faults);
        if let Some(meanings) = original.meanings() {
            memory::inject(self.mutant, &original, meanings, &mut faults);
            pointers::inject(self.mutant, self.original, &original, meanings, &mut faults);
            values::inject(self.mutant, &original, meanings, &mut faults);
            lanes::inject(self.mutant, &original, meanings, &mut faults);
        }
        Ok(Misdescribed { original, faults })
    }

    fn embedded_source(&self, file: &str) -> Option<Cow<'_, [u8]>> {
        self.original.embedded_source(file)
    }
}
