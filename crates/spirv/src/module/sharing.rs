//! Which of a thread's own variables are handed across calls by value.
//!
//! The analysis follows memory only inside one function. So a pointer parameter, or a `Private` or
//! `Output` variable, is described as copied in at each call and out again afterwards. That is
//! exact if the callee has no second way to the same memory. Variables and the parameters that they
//! are passed to form classes, and where that may fail, a whole class is left undescribed.

use rspirv::spirv::StorageClass;

use super::usage::Uses;
use super::{Flags, Kind, Module, Stages, Type};
use crate::NONE;

/// The most values that a call hands over, its own arguments included. The analysis tells no more
/// apart.
const MAX_OPERANDS: usize = 64;
/// The most variables. Beyond [`MAX_OPERANDS`] they are still followed, but less precisely.
const MAX_VARIABLES: usize = 256;
/// All calls and returns together hand over this many values, and one for each word of the module.
const FREE_PARTS: usize = 1 << 16;

/// A variable that a function has a copy of.
pub(crate) struct Shared {
    /// The definition of a parameter or of a global variable.
    pub def: u32,
    pub is_written: bool,
    /// Whether all threads surely get one address.
    pub is_fixed: bool,
    pub parts: Vec<Part>,
}

/// Bits of a variable that get one verdict as they cross a call.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub offset: u32,
    pub size: u32,
    /// The offset of the `OpMemberName`, if it is a member.
    pub name: Option<u32>,
}

/// A union-find over the definitions.
struct Classes {
    parents: Vec<u32>,
    /// Valid for the representatives.
    is_lost: Vec<bool>,
    has_moving_address: Vec<bool>,
}

impl Classes {
    fn find(&mut self, mut def: u32) -> usize {
        while self.parents[def as usize] != def {
            let above = self.parents[self.parents[def as usize] as usize];
            self.parents[def as usize] = above;
            def = above;
        }
        def as usize
    }

    fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find(a), self.find(b));
        self.parents[a] = b as u32;
        self.is_lost[b] |= self.is_lost[a];
        self.has_moving_address[b] |= self.has_moving_address[a];
    }

    fn lose(&mut self, def: u32) {
        let class = self.find(def);
        self.is_lost[class] = true;
    }

    fn is_lost(&mut self, def: u32) -> bool {
        let class = self.find(def);
        self.is_lost[class]
    }
}

impl Module {
    fn flags(&self, def: u32) -> Flags {
        self.defs[def as usize].decorations.flags
    }

    /// What a pointer into a thread's own memory points to, if that has a layout.
    pub(crate) fn own_target(&self, def: u32) -> Option<&Type> {
        use StorageClass::{Function, Output, Private};
        let ty = self.ty(self.defs[def as usize].ty);
        let is_own = matches!(ty.class(), Some(Function | Private | Output));
        Some(self.target(ty)).filter(|target| is_own && target.bits.is_some())
    }

    pub(super) fn plan_sharing(&mut self, order: &[u32], mut uses: Uses) {
        let count = self.functions.len();
        let mut is_ordered = vec![false; count];
        order.iter().for_each(|&it| is_ordered[it as usize] = true);
        let unordered = (0..count as u32).filter(|&it| !is_ordered[it as usize]);
        let order: Vec<_> = order.iter().copied().chain(unordered).collect();
        let mut callers = vec![0; count];
        let calls = self.functions.iter().flat_map(|function| &function.calls);
        calls.for_each(|&(_, callee)| callers[callee as usize] += 1);

        let mut classes = self.first_classes();
        let mut is_open = vec![false; count];
        for &number in &order {
            let at = number as usize;
            let takes_no_copies = self.functions[at].entry_point.is_some() || !is_ordered[at];
            is_open[at] = (takes_no_copies && callers[at] > 0) || self.is_open(number);
            is_open[at] |= self.functions[at].is_unsure || self.functions[at].num_blocks == 0;
            self.follow_calls(at, &is_ordered, &mut classes, &mut uses[at]);
        }
        let mut budget = FREE_PARTS + self.words.len();
        let mut lists = vec![Vec::new(); count];
        for &number in &order {
            let at = number as usize;
            let function = &self.functions[at];
            let mut list = self.variables_of(at, &lists, &mut classes, &uses[at]);
            let sites = match (callers[at], function.entry_point) {
                (0, Some(_)) => 0,
                (calls, _) => calls + function.num_returns as usize + 1,
            };
            let room = match budget.checked_div(sites) {
                _ if is_open[at] => 0,
                Some(room) => room.min(MAX_VARIABLES),
                None => list.len(),
            };
            if is_open[at] {
                function.parameters().for_each(|def| classes.lose(def));
            }
            (list.drain(room.min(list.len())..)).for_each(|(def, _)| classes.lose(def));
            budget -= list.len() * sites;
            lists[at] = list;
        }
        for (at, mut list) in lists.into_iter().enumerate() {
            list.retain(|&(def, _)| !classes.is_lost(def));
            let sites = callers[at] + self.functions[at].num_returns as usize + 1;
            self.functions[at].shared = self.divide(at, &list, sites, &mut budget, &mut classes);
        }
        for def in 0..self.defs.len() as u32 {
            if self.defs[def as usize].root == def && classes.is_lost(def) {
                self.defs[def as usize]
                    .decorations
                    .flags
                    .add(Flags::ESCAPES);
            }
        }
    }

    fn first_classes(&self) -> Classes {
        let shares_outputs = (self.functions.iter())
            .any(|it| it.entry_point.is_some() && it.stages.include(Stages::SHARED_OUTPUTS));
        let is_lost = |index: u32| {
            let def = &self.defs[index as usize];
            let is_output = || self.ty(def.ty).class() == Some(StorageClass::Output);
            def.root == index
                && (self.flags(index).has(Flags::ESCAPES | Flags::VOLATILE)
                    || self.own_target(index).is_none()
                    || (shares_outputs && is_output()))
        };
        let all = 0..self.defs.len() as u32;
        Classes {
            parents: all.clone().collect(),
            is_lost: all.map(is_lost).collect(),
            has_moving_address: vec![self.pointer_bits.is_some(); self.defs.len()],
        }
    }

    /// Adds what the callees of a function do to what it does itself.
    fn follow_calls(
        &mut self,
        number: usize,
        is_ordered: &[bool],
        classes: &mut Classes,
        globals: &mut Vec<(u32, bool)>,
    ) {
        for call in 0..self.functions[number].calls.len() {
            let (at, callee) = self.functions[number].calls[call];
            let is_unknown = !is_ordered[callee as usize];
            let callee = &self.functions[callee as usize];
            let is_tangled = callee.is_tangled;
            for (parameter, position) in callee.parameters().zip(4..) {
                let Some(&argument) = self.def(self.raw(at).word(position)) else {
                    continue;
                };
                // The callee's own copy of a `ByVal` argument is not written back.
                if argument.root == NONE
                    || argument.ty != self.defs[parameter as usize].ty
                    || self.flags(parameter).has(Flags::BY_VALUE)
                {
                    classes.lose(parameter);
                }
                if argument.root == NONE || !self.ty(argument.ty).is_pointer() {
                    continue;
                }
                classes.join(parameter, argument.root);
                let flags = self.flags(parameter).only(Flags::READ | Flags::WRITTEN);
                let root = &mut self.defs[argument.root as usize];
                root.decorations.flags.add(flags);
                if root.id != argument.id {
                    let class = classes.find(parameter);
                    classes.has_moving_address[class] = true;
                }
                if root.kind == Kind::Global && flags != Flags::EMPTY {
                    globals.push((argument.root, flags.has(Flags::WRITTEN)));
                }
            }
            self.functions[number].is_tangled |= is_tangled || is_unknown;
        }
    }

    /// The parameters and then the global variables that a function or its callees use, each with
    /// whether they write it. `lists` has those of the callees.
    fn variables_of(
        &self,
        number: usize,
        lists: &[Vec<(u32, bool)>],
        classes: &mut Classes,
        own_globals: &[(u32, bool)],
    ) -> Vec<(u32, bool)> {
        let function = &self.functions[number];
        let mut callees: Vec<_> = function.calls.iter().map(|call| call.1).collect();
        callees.sort_unstable();
        callees.dedup();
        let theirs = callees.iter().flat_map(|&callee| &lists[callee as usize]);
        let mut globals: Vec<_> = own_globals.iter().chain(theirs).copied().collect();
        // One that nothing writes is a constant, and one that nothing reads does not matter.
        globals.retain(|&(def, _)| {
            let flags = self.flags(def);
            let matters = flags.has(Flags::READ) && flags.has(Flags::WRITTEN);
            self.defs[def as usize].kind == Kind::Global && matters && !classes.is_lost(def)
        });
        globals.sort_unstable_by_key(|&(def, is_written)| (def, !is_written));
        globals.dedup_by_key(|it| it.0);
        for &(at, callee) in &function.calls {
            self.lose_aliases(at, &lists[callee as usize], classes);
        }
        let parameters = function.parameters().filter(|&def| !classes.is_lost(def));
        let parameters = parameters.map(|def| (def, self.flags(def).has(Flags::WRITTEN)));
        parameters.chain(globals).collect()
    }

    /// A call must not give its callee two ways to one variable, unless both only read.
    fn lose_aliases(&self, call: u32, list: &[(u32, bool)], classes: &mut Classes) {
        let is_parameter = |def: u32| self.defs[def as usize].kind == Kind::Parameter;
        if !list.first().is_some_and(|it| is_parameter(it.0)) {
            return;
        }
        let root = |def: u32| {
            let position = 4 + self.defs[def as usize].number as usize;
            match is_parameter(def) {
                true => (self.def(self.raw(call).word(position))).map_or(NONE, |it| it.root),
                false => def,
            }
        };
        let mut ways: Vec<_> = list.iter().map(|it| (root(it.0), it.1)).collect();
        ways.sort_unstable();
        for same in ways.chunk_by(|a, b| a.0 == b.0) {
            if same.len() > 1 && same[0].0 != NONE && same.iter().any(|it| it.1) {
                classes.lose(same[0].0);
            }
        }
    }

    /// Cuts structures into their members while there is room.
    fn divide(
        &self,
        number: usize,
        list: &[(u32, bool)],
        sites: usize,
        budget: &mut usize,
        classes: &mut Classes,
    ) -> Vec<Shared> {
        let taken = self.functions[number].num_parameters as usize + list.len();
        let mut room = MAX_OPERANDS.saturating_sub(taken).min(*budget / sites);
        let mut shared = Vec::with_capacity(list.len());
        for &(def, is_written) in list {
            let Some(ty) = self.own_target(def) else {
                continue;
            };
            let whole = Part {
                offset: 0,
                size: ty.bits.unwrap_or(0),
                name: None,
            };
            let mut parts = vec![(whole, ty)];
            let mut next = 0;
            while let Some(&(part, ty)) = parts.get(next) {
                let members = self.members(ty);
                if members.is_empty() || members.len() - 1 > room {
                    next += 1;
                    continue;
                }
                room -= members.len() - 1;
                *budget -= (members.len() - 1) * sites;
                let inner = members.iter().map(|member| {
                    let ty = self.ty(member.ty);
                    let part = Part {
                        offset: part.offset + member.offset,
                        size: ty.bits.unwrap_or(0),
                        name: member.name,
                    };
                    (part, ty)
                });
                parts.splice(next..=next, inner);
            }
            let class = classes.find(def);
            shared.push(Shared {
                def,
                is_written,
                is_fixed: !classes.has_moving_address[class],
                parts: parts.into_iter().map(|it| it.0).collect(),
            });
        }
        shared
    }
}
