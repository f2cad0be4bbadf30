//! Decides which of the user's lines a finding is the fault of: the operation's, or a call's.
//!
//! Inlined calls and real ones are treated alike, as the frames of one stack.

use std::collections::BTreeMap;
use std::rc::Rc;

use wavelens_core::check::{Finding, Gap, Point, Reason};
use wavelens_core::{Func, Listing};

use super::reader::Frame;
use super::{Location, Reader};

/// A frame, with the instruction that it is one of.
#[derive(Clone)]
pub(super) struct Entry {
    pub frame: Rc<Frame>,
    pub point: Point,
    /// How many calls between this one and the next inner frame are left out.
    pub omitted: usize,
}

impl Entry {
    pub fn location(&self) -> Location {
        Location::new(&self.frame.site, Some(self.point))
    }
}

/// The frames of the instructions of a program.
pub(super) struct Stacks<'a, F> {
    reader: &'a Reader<'a>,
    bodies: &'a BTreeMap<Func, F>,
    known: BTreeMap<Point, Vec<Entry>>,
}

/// A finding's stack, innermost first, and the positions in it that matter.
pub(super) struct Blame {
    pub stack: Vec<Entry>,
    /// The innermost frame in the user's code.
    pub operation: usize,
    /// The frame in the function where the threads part: a faulty call, or the operation.
    pub fault: usize,
    /// The call of that function, if it passes what they part on.
    pub argument: Option<usize>,
    /// The branch's stack, from its innermost frame in the user's code. Empty without a branch.
    pub guard: Vec<Entry>,
}

impl<'a, F: Listing> Stacks<'a, F> {
    pub fn new(reader: &'a Reader<'a>, bodies: &'a BTreeMap<Func, F>) -> Self {
        let known = BTreeMap::new();
        Self {
            reader,
            bodies,
            known,
        }
    }

    pub fn frames(&mut self, point: Point) -> &[Entry] {
        self.known.entry(point).or_insert_with(|| {
            let frames = self
                .reader
                .frames(&self.bodies[&point.function], Some(point.inst));
            let frames = frames.into_iter().map(Rc::new);
            frames
                .map(|frame| Entry {
                    frame,
                    point,
                    omitted: 0,
                })
                .collect()
        })
    }

    /// The frames of `point`, and then of the `calls` that lead there, which come outermost first.
    fn stack(&mut self, point: Point, calls: &[Point], gaps: &[Gap]) -> Vec<Entry> {
        let (mut stack, mut gaps) = (self.frames(point).to_vec(), gaps.iter().rev().peekable());
        for (position, &call) in calls.iter().enumerate().rev() {
            let (first, gap) = (stack.len(), gaps.next_if(|it| it.position == position));
            stack.extend_from_slice(self.frames(call));
            stack[first].omitted = gap.map_or(0, |it| it.count);
        }
        stack
    }

    /// The same, from the innermost frame in the user's code on.
    pub fn users_stack(&mut self, point: Point, calls: &[Point], gap: Option<Gap>) -> Vec<Entry> {
        let mut stack = self.stack(point, calls, gap.as_slice());
        stack.drain(..users_frame(&stack, 0).unwrap_or(0));
        stack
    }

    pub fn blame(&mut self, finding: &Finding) -> Blame {
        let stack = self.stack(finding.at, &finding.calls, &finding.gaps);
        let operation = users_frame(&stack, 0).unwrap_or(0);
        let mut blame = Blame {
            stack,
            operation,
            fault: operation,
            argument: None,
            guard: Vec::new(),
        };
        let outer_calls = &finding.calls[..finding.depth];
        // In the function where the threads part, the branch or the call that leads to it.
        let mut parting = finding.at;
        if let Some(guard) = finding.reason.guard() {
            let inner_calls = match &finding.reason {
                Reason::Discard { calls, .. } | Reason::Apart { calls, .. } => &calls[..],
                _ => &[],
            };
            blame.guard = self.users_stack(guard.at, &[outer_calls, inner_calls].concat(), None);
            parting = inner_calls.first().copied().unwrap_or(guard.at);
        }
        if finding.is_merged || finding.reason == Reason::AddressTaken {
            return blame;
        }
        let outer: usize = outer_calls.iter().map(|&it| self.frames(it).len()).sum();
        let inlined = self.shared_calls(finding.faulty_point(), parting);
        let stack = &blame.stack;
        let fault = stack.len() - outer - inlined - 1;
        // Where no frame is the user's, as in plain IR, each counts.
        let shown =
            |from| users_frame(stack, from).or((!stack[operation].frame.is_users).then_some(from));
        blame.fault = shown(fault).unwrap_or(operation);

        let real = finding.is_due_to_argument.then_some(stack.len() - outer);
        let is_passed_in = inlined > 0 && self.starts_outside(finding, inlined);
        let calls = real.into_iter().chain(is_passed_in.then_some(fault + 1));
        let mut calls =
            calls.filter(|&it| it > blame.fault && !is_wrapper(&stack[it - 1], &stack[it]));
        blame.argument = calls.find_map(shown);
        blame
    }

    /// How many inlined calls lead to both `a` and `b`.
    fn shared_calls(&mut self, a: Point, b: Point) -> usize {
        let mut calls = |point| {
            let calls = self.frames(point)[1..].iter().rev();
            Vec::from_iter(calls.map(Entry::location))
        };
        let pairs = calls(a).into_iter().zip(calls(b));
        pairs
            .take_while(|it| a.function == b.function && it.0 == it.1)
            .count()
    }

    /// Whether the chain starts outside the function that the outermost `inlined` calls of the
    /// faulty point lead to.
    fn starts_outside(&mut self, finding: &Finding, inlined: usize) -> bool {
        let at = finding.faulty_point();
        let mut steps = finding.chain.iter().filter(|it| it.function == at.function);
        let first = steps.next().map(|it| it.point());
        first.is_some_and(|first| first.is_none_or(|it| self.shared_calls(at, it) < inlined))
    }
}

fn users_frame(stack: &[Entry], from: usize) -> Option<usize> {
    (from..stack.len()).find(|&it| stack[it].frame.is_users)
}

/// Clang wraps an OpenCL kernel, and glslang an HLSL shader, in a function of the same name. That
/// call stands in no source.
pub(super) fn is_wrapper(callee: &Entry, caller: &Entry) -> bool {
    let (inner, outer) = (&callee.frame.site, &caller.frame.site);
    let is_recursive =
        callee.point.function == caller.point.function && callee.point != caller.point;
    inner.function.is_some()
        && inner.function == outer.function
        && !is_recursive
        && caller.omitted == 0
}
