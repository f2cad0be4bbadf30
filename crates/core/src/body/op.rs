//! What an instruction does, as far as the core sees through it.

use super::Axes;
use crate::{Access, Arithmetic, BuiltIn, LaneAction, LaneOperation, Source, Value};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    /// It may do anything with its operands.
    Other,
    Access(Access),
    Arithmetic(Arithmetic),
    /// It gives this built-in, or else some other thread id.
    BuiltIn(Option<BuiltIn>),
    /// Its output is its operand: an argument or a result of an inlined call.
    Move,
    /// An inlined call or one of its returns. It keeps its operands only so that those uses get
    /// verdicts.
    Jump,
}

impl Op {
    pub fn is_thread_id(&self) -> bool {
        matches!(self, Self::BuiltIn(it) if it.is_none_or(BuiltIn::is_thread_id))
    }

    /// The same with each value renumbered.
    pub fn map_values(mut self, map: impl Fn(Value) -> Value) -> Self {
        let source = |it: &mut Source| *it = map_source(*it, &map);
        match &mut self {
            Self::Arithmetic(it) => it.operands.iter_mut().for_each(source),
            Self::Access(Access::Offset { base: address, .. } | Access::Load { address, .. }) => {
                *address = map(*address);
            }
            Self::Access(
                Access::Store { address, value, .. }
                | Access::Fill {
                    address,
                    pattern: value,
                    ..
                },
            ) => {
                *address = map(*address);
                source(value);
            }
            Self::Access(Access::Copy { to, from, .. }) => {
                (*to, *from) = (to.map(&map), from.map(&map));
            }
            _ => {}
        }
        self
    }
}

impl LaneOperation {
    /// The same with each value renumbered.
    pub(super) fn map_values(mut self, map: impl Fn(Value) -> Value) -> Self {
        let source = |it| map_source(it, &map);
        (self.data, self.mask) = (source(self.data), self.mask.map(source));
        if let LaneAction::Shuffle(it) = &mut self.action {
            (it.operand, it.clamp) = (source(it.operand), it.clamp.map(source));
        }
        self
    }
}

impl Source {
    pub(crate) fn as_value(self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value),
            _ => None,
        }
    }
}

pub(super) fn map_source(source: Source, map: impl Fn(Value) -> Value) -> Source {
    match source {
        Source::Value(value) => Source::Value(map(value)),
        constant => constant,
    }
}

/// The address that `access` reads, the one that it writes, and how much.
pub(crate) fn ends(access: Access) -> (Option<Value>, Option<Value>, Option<u32>) {
    match access {
        Access::Load { address, size } => (Some(address), None, Some(size)),
        Access::Store { address, size, .. } => (None, Some(address), Some(size)),
        Access::Fill { address, size, .. } => (None, Some(address), size),
        Access::Copy { to, from, size, .. } => (from, to, size),
        Access::Reserve { .. } | Access::Offset { .. } | Access::Marker => (None, None, None),
    }
}

/// The axes along which `ops` read a thread's id or the size of its group.
pub(crate) fn axes_of<'a>(ops: impl IntoIterator<Item = &'a Op>) -> Axes {
    let mut axes = [false; 3];
    for op in ops {
        match op {
            Op::BuiltIn(Some(
                BuiltIn::LocalId(axis) | BuiltIn::GlobalId(axis) | BuiltIn::GroupSize(axis),
            )) => axes[*axis] = true,
            Op::BuiltIn(Some(BuiltIn::AlongAnyAxis)) => axes = [true; 3],
            _ => {}
        }
    }
    axes
}
