//! Which client's function each part of a body comes from.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::op::map_source;
use crate::support::{Ancestry, Table};
use crate::{Block, Cause, Func, Inst, Source, Topic, Value};

/// The body's own function, or one inlined call of another. The client's blocks, instructions and
/// values lie in these ranges, in their order.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    pub function: Func,
    /// The inlined call, and the client's block that holds it.
    pub call: Option<(Inst, Block)>,
    pub entry: Block,
    pub blocks: Range<u32>,
    pub insts: Range<u32>,
    pub values: Range<u32>,
}

impl Frame {
    /// The client's number for one of the frame's instructions.
    pub fn client_inst(&self, inst: Inst) -> Inst {
        Inst(inst.0 - self.insts.start)
    }

    pub fn client_value(&self, value: Value) -> Option<Value> {
        (self.values.contains(&value.0)).then(|| Value(value.0 - self.values.start))
    }

    /// The body's number for one of the client's instructions.
    pub fn inst(&self, client: Inst) -> Inst {
        Inst(self.insts.start + client.0)
    }

    pub fn source(&self, client: Source) -> Source {
        map_source(client, |it| self.value(it))
    }

    pub fn value(&self, client: Value) -> Value {
        Value(self.values.start + client.0)
    }
}

/// A caller comes before its callees, and all the ranges ascend.
#[derive(Clone, Debug)]
pub(crate) struct Frames {
    pub list: Vec<Frame>,
    /// The place in that list for each inlined call.
    by_call: FxHashMap<Inst, usize>,
    /// The tree of the calls. Empty if nothing is inlined.
    callers: Ancestry,
    /// Inlining cuts a block after each call. For each block, the client's that it is a piece of.
    /// Empty if nothing is inlined.
    pub(super) heads: Table<u32>,
    /// For each of the clients' blocks, the piece with its terminator. Likewise.
    pub(super) tails: Table<u32>,
}

impl Frames {
    pub(super) fn new(own: Frame) -> Self {
        Self {
            list: vec![own],
            by_call: FxHashMap::default(),
            callers: Ancestry::default(),
            heads: Table(Vec::new()),
            tails: Table(Vec::new()),
        }
    }

    /// Adds the frame that `call` enters.
    pub(super) fn add(&mut self, call: Inst, frame: Frame) {
        if self.callers.is_empty() {
            self.callers.add(None);
        }
        self.callers.add(Some(self.number_of(call)));
        self.by_call.insert(call, self.list.len());
        self.list.push(frame);
    }

    pub fn own(&self) -> &Frame {
        &self.list[0]
    }

    /// The number of the frame that `call` enters, if it is inlined.
    pub fn entered_by(&self, call: Inst) -> Option<usize> {
        self.by_call.get(&call).copied()
    }

    /// The frame of a client's instruction.
    #[inline]
    pub fn of_inst(&self, inst: Inst) -> &Frame {
        &self.list[self.number_of(inst)]
    }

    #[inline]
    pub fn number_of(&self, inst: Inst) -> usize {
        self.list.partition_point(|it| it.insts.start <= inst.0) - 1
    }

    /// Nothing for a value that the core has added.
    #[inline]
    pub fn of_value(&self, value: Value) -> Option<&Frame> {
        let frame = &self.list[self.list.partition_point(|it| it.values.start <= value.0) - 1];
        frame.values.contains(&value.0).then_some(frame)
    }

    pub fn of_block(&self, block: Block) -> &Frame {
        let head = self.head(block).0;
        &self.list[self.list.partition_point(|it| it.blocks.start <= head) - 1]
    }

    /// The first piece of the client's block that `block` is a piece of.
    pub fn head(&self, block: Block) -> Block {
        self.heads.get(block.index()).map_or(block, |&it| Block(it))
    }

    /// The piece that ends one of the client's blocks in `frame`.
    pub fn tail(&self, frame: &Frame, client: Block) -> Block {
        let head = frame.blocks.start + client.0;
        Block(self.tails.get(head as usize).map_or(head, |&it| it))
    }

    /// `inst`, which is a client's, and then each inlined call that leads to it.
    pub fn stack(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        std::iter::successors(Some(inst), |&it| Some(self.of_inst(it).call?.0))
    }

    /// How many inlined calls lead to a client's instruction.
    pub fn depth(&self, inst: Inst) -> usize {
        match self.number_of(inst) {
            0 => 0,
            number => self.callers.depth(number),
        }
    }

    /// The part of the [stack](Self::stack) of `inst` that has at most this [depth](Self::depth).
    pub fn stack_from(&self, inst: Inst, depth: usize) -> impl Iterator<Item = Inst> {
        self.stack(
            self.call_at(self.number_of(inst), depth)
                .map_or(inst, |it| it.0),
        )
    }

    /// The call at `depth` that leads to the frame of this `number`, if that lies deeper.
    fn call_at(&self, number: usize, depth: usize) -> Option<(Inst, Block)> {
        let is_deeper = number > 0 && self.callers.depth(number) > depth;
        self.list[is_deeper.then(|| self.callers.ancestor(number, depth + 1))?].call
    }

    /// The client's number for `inst` if that lies in `frame`, or else for the call there that
    /// leads to it.
    pub fn lift_inst(&self, frame: &Frame, inst: Inst) -> Option<Inst> {
        let mut own = inst;
        if !frame.insts.contains(&own.0) {
            (own, _) = self.call_at(self.number_of(inst), self.depth(Inst(frame.insts.start)))?;
        }
        frame.insts.contains(&own.0).then(|| frame.client_inst(own))
    }

    /// The same for a block.
    pub fn lift_block(&self, frame: &Frame, block: Block) -> Option<Block> {
        let mut own = self.head(block);
        if !frame.blocks.contains(&own.0) {
            let number = self.list.partition_point(|it| it.blocks.start <= own.0) - 1;
            (_, own) = self.call_at(number, self.depth(Inst(frame.insts.start)))?;
        }
        (frame.blocks.contains(&own.0)).then(|| Block(own.0 - frame.blocks.start))
    }

    /// `topic` in the client's numbers, if it lies in `frame`.
    pub fn client_topic(&self, frame: &Frame, topic: Topic) -> Option<Topic> {
        let inst = |it: Inst| frame.insts.contains(&it.0).then(|| frame.client_inst(it));
        Some(match topic {
            Topic::Value(value) => Topic::Value(frame.client_value(value)?),
            Topic::Contents(slot) => Topic::Contents(frame.client_value(slot)?),
            Topic::Branch(block) => Topic::Branch(self.lift_block(frame, block)?),
            Topic::Use(user, value) => Topic::Use(inst(user)?, frame.client_value(value)?),
            Topic::Return(it) => Topic::Return(inst(it)?),
            Topic::ForeignContents => topic,
        })
    }

    /// The other way round, for what can have a verdict. Nothing if the client has no such thing.
    pub fn body_topic(&self, frame: &Frame, topic: Topic) -> Option<Topic> {
        let value = |it: Value| (it.index() < frame.values.len()).then(|| frame.value(it));
        Some(match topic {
            Topic::Value(it) => Topic::Value(value(it)?),
            Topic::Branch(it) if it.index() < frame.blocks.len() => {
                Topic::Branch(self.tail(frame, it))
            }
            Topic::Use(user, it) if user.index() < frame.insts.len() => {
                Topic::Use(frame.inst(user), value(it)?)
            }
            _ => return None,
        })
    }

    /// `cause` in the client's numbers, if its blocks lie in `frame` or behind its calls.
    pub fn client_cause(&self, frame: &Frame, mut cause: Cause) -> Option<Cause> {
        let (branch, header) = match &mut cause {
            Cause::Join { branch }
            | Cause::HeaderJoin { branch }
            | Cause::ReturnChoice { branch } => (Some(branch), None),
            Cause::ExitJoin { branch, header }
            | Cause::Temporal { branch, header }
            | Cause::Irreducible { branch, header } => (Some(branch), Some(header)),
            _ => (None, None),
        };
        let Some(branch) = branch else {
            return Some(cause);
        };
        *branch = self.lift_block(frame, *branch)?;
        if let Some(header) = header {
            // A branch leaves a caller's loop only by keeping some threads from every return.
            let Some(own) = self.lift_block(frame, *header) else {
                return Some(Cause::ReturnChoice { branch: *branch });
            };
            *header = own;
        }
        Some(cause)
    }
}
