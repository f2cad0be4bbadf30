//! What the instructions of an [`Editable`] may mean: something for each refinement.

use std::ops::Range;

use wavelens_core::{
    Access, Arithmetic, Assertion, BarrierFamily, Block, BuiltIn, Copying, Exchange, Facts,
    Function, Geometry, Inst, InstKind, LaneAction, LaneOperation, LooseBarrier, Meanings,
    MemoryEvent, Operator, Piece, Role, Rule, Scope, Shuffle, ShuffleMode, Source, Value,
};

use super::Editable;

/// How many lanes a subgroup has. A group is one row of four subgroups.
pub const LANES: u64 = 4;
/// The bits of an integer. A slot and a vector hold two.
const WORD: u32 = 32;

/// What an instruction does with its operands. An address comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Meaning {
    /// Gives the thread's id.
    Id,
    /// Reserves two words.
    Slot,
    /// Gives the address of the next word, or with a second operand of any.
    Offset,
    /// Reads a word of the thread's own memory.
    Load,
    /// Reads one that the threads share.
    SharedLoad,
    /// Writes one.
    Store,
    /// Copies two.
    Copy,
    /// Computes with its operands, and then the constant.
    Compute(Operator, u64),
    /// Makes a vector of two words.
    Pair,
    /// Takes this word from one.
    Extract(u32),
    /// Makes its operand defined.
    Freeze,
    /// Its operand holds.
    Assume,
    /// No thread passes it.
    Fail,
    /// Reads its operand in the lane whose number differs in these bits.
    Shuffle(u64, Copying),
    /// Is uniform if its operand, a convergence token, is.
    Controlled,
    /// Has this event, and no other meaning.
    Event(MemoryEvent),
}

/// What holds of a function with meanings as a whole.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Setting {
    /// See [`Meanings::starts_threads`].
    pub starts_threads: bool,
    /// See [`Meanings::has_independent_lanes`].
    pub has_independent_lanes: bool,
}

impl Meaning {
    /// One of each sort of event besides loads.
    pub(super) fn events() -> [Self; 5] {
        let mut loose = LooseBarrier::new(BarrierFamily::Lanes, 0);
        loose.waits_for = Some(Scope::Subgroup);
        [
            MemoryEvent::Acquire,
            MemoryEvent::RacyRead,
            MemoryEvent::Barrier(Scope::Workgroup),
            MemoryEvent::LooseBarrier(loose),
            MemoryEvent::PairedResult(BarrierFamily::Lanes),
        ]
        .map(Self::Event)
    }

    /// Its instruction's kind, and the rule of its output if it has one.
    fn shape(self) -> (InstKind, Option<Rule>) {
        use InstKind::{Opaque, Pure};
        match self {
            Self::Id => (Pure, Some(Rule::NeverUniform)),
            Self::Slot | Self::Load | Self::Shuffle(..) | Self::Event(MemoryEvent::RacyRead) => {
                (Opaque, Some(Rule::NeverUniform))
            }
            Self::Offset | Self::Compute(..) | Self::Pair | Self::Extract(_) => {
                (Pure, Some(Rule::Operands))
            }
            Self::SharedLoad | Self::Freeze => (Opaque, Some(Rule::Operands)),
            Self::Controlled | Self::Event(MemoryEvent::PairedResult(_)) => {
                (Opaque, Some(Rule::AlwaysUniform))
            }
            _ => (Opaque, None),
        }
    }
}

impl Editable {
    /// Adds an instruction with a `meaning`, at a position of a block.
    pub fn add_meant(
        &mut self,
        place: (Block, usize),
        meaning: Meaning,
        operands: &[Value],
    ) -> Inst {
        let (kind, rule) = meaning.shape();
        let inst = self.add_inst(place, kind, operands, rule.as_slice());
        self.op(inst).meaning = Some(meaning);
        inst
    }

    fn meaning(&self, inst: Inst) -> Option<Meaning> {
        self.ops[inst.index()].meaning
    }

    fn meant(&self) -> impl Iterator<Item = (Inst, Meaning)> {
        let ops = self.ops.iter().take_while(|_| self.setting.is_some());
        (ops.zip((0..).map(Inst::new))).filter_map(|(op, inst)| Some((inst, op.meaning?)))
    }

    /// Makes the lists of freezes and of tokens true again.
    pub(super) fn relist(&mut self) {
        let those = |wanted| self.meant().filter(move |it| it.1 == wanted).map(|it| it.0);
        let with_token = |it: Inst| (it, self.ops[it.index()].operands[0]);
        (self.freezes, self.tokens) = (
            those(Meaning::Freeze).collect(),
            those(Meaning::Controlled).map(with_token).collect(),
        );
    }

    pub(super) fn shuffles(&self) -> impl Iterator<Item = (Inst, Exchange)> {
        self.meant().filter_map(|(inst, meaning)| {
            let Meaning::Shuffle(_, copying) = meaning else {
                return None;
            };
            let mut exchange = Exchange::default();
            (exchange.data, exchange.copying) = (Some(0), copying);
            Some((inst, exchange))
        })
    }
}

impl Meanings for Editable {
    fn role(&self, inst: Inst) -> Role {
        match self.meaning(inst) {
            Some(Meaning::Id) => Role::ThreadId,
            Some(Meaning::Slot) => Role::Slot,
            Some(Meaning::Pair) => Role::Shuffle,
            Some(Meaning::Extract(_)) => Role::Extract,
            _ => Role::Other,
        }
    }

    fn access(&self, inst: Inst) -> Option<Access> {
        let (operands, size) = (&self.ops[inst.index()].operands[..], WORD);
        Some(match (self.meaning(inst)?, operands) {
            (Meaning::Slot, _) => Access::Reserve { size: 2 * WORD },
            (Meaning::Offset, &[base, ref index @ ..]) => Access::Offset {
                base,
                offset: if index.is_empty() { WORD.into() } else { 0 },
                stride: if index.is_empty() { 0 } else { WORD },
            },
            (Meaning::Load | Meaning::SharedLoad, &[address]) => Access::Load { address, size },
            (Meaning::Store, &[address, value]) => Access::Store {
                address,
                value: Source::Value(value),
                size,
            },
            (Meaning::Copy, &[to, from]) => Access::Copy {
                to: Some(to),
                from: Some(from),
                size: Some(2 * WORD),
                shared_in: None,
            },
            _ => return None,
        })
    }

    fn pieces(&self, inst: Inst, pieces: &mut Vec<Piece>) -> bool {
        let operands = self.operands(inst).map(Source::Value).zip(0..);
        match self.meaning(inst) {
            Some(Meaning::Pair) => {
                pieces.extend(operands.map(|(it, at)| Piece::new(it, WORD, 0..WORD, at * WORD)));
            }
            Some(Meaning::Extract(at)) => {
                let bits = || at * WORD..(at + 1) * WORD;
                pieces.extend(operands.map(|it| Piece::new(it.0, 2 * WORD, bits(), 0)));
            }
            _ => return false,
        }
        true
    }

    fn components(&self, inst: Inst, limit: usize, components: &mut Vec<Range<u32>>) -> bool {
        let are_known = self.meaning(inst) == Some(Meaning::Slot) && limit >= 2;
        components.extend([0..WORD, WORD..2 * WORD].into_iter().filter(|_| are_known));
        are_known
    }

    fn arithmetic(&self, inst: Inst) -> Option<Arithmetic> {
        let Meaning::Compute(operator, constant) = self.meaning(inst)? else {
            return None;
        };
        let own = self.operands(inst).map(Source::Value);
        let operands: Vec<_> = own.chain([Source::Bits(constant)]).collect();
        Some(Arithmetic::new(operator, WORD, &operands))
    }

    fn integer(&self, input: Value) -> Option<u64> {
        let constant = self.constants.iter().find(|it| it.0 == input);
        constant
            .filter(|_| self.rule(input) == Rule::Operands)
            .map(|it| it.1)
    }

    fn built_in(&self, value: Value) -> Option<BuiltIn> {
        let definition = self.ops.get(self.definitions.get(value.index())?.index())?;
        (definition.meaning == Some(Meaning::Id) && definition.outputs == [value])
            .then_some(BuiltIn::LocalId(0))
    }

    fn geometry(&self) -> Geometry {
        let mut geometry = Geometry::default();
        geometry.lanes = Some(LANES as u32);
        geometry.required = [4 * LANES as u32, 1, 1].into();
        geometry
    }

    fn lane_operations(&self) -> Vec<(Inst, LaneOperation)> {
        let operation = |(inst, meaning): (Inst, Meaning)| {
            let Meaning::Shuffle(bits, _) = meaning else {
                return None;
            };
            let action = LaneAction::Shuffle(Shuffle::new(ShuffleMode::Xor, Source::Bits(bits)));
            let data = Source::Value(self.operands(inst).next()?);
            Some((inst, LaneOperation::new(action, data)))
        };
        self.meant().filter_map(operation).collect()
    }

    fn assertion(&self, inst: Inst) -> Option<Assertion> {
        match self.meaning(inst)? {
            Meaning::Assume => self.operands(inst).next().map(Assertion::Holds),
            Meaning::Fail => Some(Assertion::Fails),
            _ => None,
        }
    }

    fn edge_taken(&self, terminator: Inst, bits: u64) -> Option<usize> {
        let block = &self.blocks[self.ops[terminator.index()].block?.index()];
        (block.successors.len() == 2).then_some(usize::from(bits == 0))
    }

    fn starts_threads(&self) -> bool {
        self.setting.is_some_and(|it| it.starts_threads)
    }

    fn memory_events(&self, _: &dyn Facts) -> Vec<(Inst, MemoryEvent)> {
        let event = |(inst, meaning)| match meaning {
            Meaning::SharedLoad => Some((inst, MemoryEvent::Load)),
            Meaning::Event(event) => Some((inst, event)),
            _ => None,
        };
        self.meant().filter_map(event).collect()
    }

    fn may_order_threads(&self, inst: Inst) -> bool {
        matches!(self.meaning(inst), Some(Meaning::Event(_)))
    }

    fn has_independent_lanes(&self) -> bool {
        self.setting.is_some_and(|it| it.has_independent_lanes)
    }

    fn freezes(&self) -> &[Inst] {
        &self.freezes
    }
}
