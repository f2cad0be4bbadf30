//! The backward slice of a unit's accesses and branches, as a small program of its own. The advice and the
//! search for data races run it, and the proofs of race freedom read it.

mod definitions;

use std::cell::OnceCell;

pub(crate) use definitions::{Definition, Definitions, Id, Memory, Operation, Subscript};
use rustc_hash::FxHashMap;

use crate::body::BodyRef;
use crate::scopes::Prepared;
use crate::support::Lists;
use crate::{Func, Guarantee, Inst, MemoryOperation, Regions, Scope, Value};

/// How many of the copies of a value are offered to name it.
const MAX_NAMES: usize = 4;
/// A longer copy is taken to have an unknown length.
pub(crate) const MAX_BYTES: u32 = 1 << 16;

/// A read or a write that may reach global or shared memory.
pub(crate) struct Site {
    pub inst: Inst,
    pub address: Id,
    /// One of those two, if it is known.
    pub regions: Option<Regions>,
    /// As the client describes it, so its values are not the unit's.
    pub operation: MemoryOperation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Step {
    Define(Id),
    /// A place among the sites. It comes before the definition of its result.
    Access(usize),
    /// A place among the instructions that the slice's user has marked.
    Marked(usize),
}

#[derive(Default)]
pub(crate) struct BlockCode {
    pub phis: Vec<Id>,
    pub steps: Vec<Step>,
    /// The first operand of a terminator with several targets.
    pub condition: Option<Id>,
}

impl BlockCode {
    pub fn definitions(&self) -> impl Iterator<Item = Id> {
        let defined = self.steps.iter().filter_map(|step| match *step {
            Step::Define(id) => Some(id),
            _ => None,
        });
        defined.chain(self.phis.iter().copied())
    }
}

pub(crate) struct Slice<'a> {
    pub unit: &'a Prepared,
    pub body: BodyRef<'a>,
    pub definitions: Vec<Definition>,
    pub blocks: Vec<BlockCode>,
    pub sites: Vec<Site>,
    /// For each value, the reads of variables that give it.
    copies: OnceCell<FxHashMap<Value, Vec<Value>>>,
}

impl<'a> Slice<'a> {
    /// What is called a function of its operands is one within `scope`.
    /// `extend` gets the sites, may add further values, and returns the instructions to [mark](Step::Marked).
    pub fn new(
        unit: &'a Prepared,
        body: BodyRef<'a>,
        scope: Scope,
        extend: impl FnOnce(&mut Definitions<'a>, &[Site]) -> Vec<Inst>,
    ) -> Self {
        let (mut definitions, mut sites) = (Definitions::new(unit, body, scope), Vec::new());
        for inst in unit.live_originals() {
            let operations = body.ask(inst).map(|it| it.0.memory_operations(it.1));
            for mut operation in operations.into_iter().flatten() {
                let base = body.frames.of_inst(inst).source(operation.address.base);
                let regions = operation.regions.or_else(|| definitions.regions(base));
                let is_private = base
                    .as_value()
                    .is_some_and(|it| unit.points_to.address(it).is_some());
                let is_writable =
                    regions.is_none_or(|it| it.overlaps(Regions::GLOBAL.union(Regions::SHARED)));
                if !is_private && is_writable {
                    operation.bytes = operation.bytes.filter(|it| (1..=MAX_BYTES).contains(it));
                    sites.push(Site {
                        inst,
                        address: definitions.add_address(inst, &operation.address),
                        regions: regions
                            .filter(|&it| it == Regions::GLOBAL || it == Regions::SHARED),
                        operation,
                    });
                }
            }
        }
        let code = |block| {
            let end = body
                .terminator(block)
                .filter(|&it| body.flow.cfg.can_split(block) && unit.is_live(it));
            BlockCode {
                condition: end
                    .and_then(|it| body.operands(it).first())
                    .map(|&it| definitions.add(it)),
                ..BlockCode::default()
            }
        };
        let blocks = (0..body.num_blocks()).map(code).collect();
        let marked = extend(&mut definitions, &sites);
        let mut this = Self {
            unit,
            body,
            definitions: definitions.complete(),
            blocks,
            sites,
            copies: OnceCell::new(),
        };
        this.order_steps(&marked);
        this
    }

    fn order_steps(&mut self, marked: &[Inst]) {
        let mut steps = FxHashMap::<_, Vec<_>>::default();
        for (number, site) in self.sites.iter().enumerate() {
            steps
                .entry(site.inst)
                .or_default()
                .extend([Step::Define(site.address), Step::Access(number)]);
        }
        for (number, &inst) in marked.iter().enumerate() {
            steps.entry(inst).or_default().push(Step::Marked(number));
        }
        for (id, definition) in self
            .definitions
            .iter()
            .enumerate()
            .filter(|it| it.1.value.is_some())
        {
            match (definition.inst, &definition.operation) {
                (Some(inst), Operation::Phi(_)) => {
                    self.blocks[self.body.block_of(inst) as usize].phis.push(id)
                }
                (Some(inst), _) => steps.entry(inst).or_default().push(Step::Define(id)),
                (None, _) => {}
            }
        }
        for (block, code) in (0..).zip(&mut self.blocks) {
            code.steps.extend(
                self.body
                    .insts(block)
                    .filter_map(|it| steps.get(&it))
                    .flatten(),
            );
        }
    }

    pub fn operation(&self, id: Id) -> &Operation {
        &self.definitions[id].operation
    }

    pub fn block_of(&self, id: Id) -> Option<u32> {
        self.definitions[id].inst.map(|it| self.body.block_of(it))
    }

    /// The definitions that no instruction computes, each after its operands.
    pub fn inputs(&self) -> impl Iterator<Item = Id> {
        let all = (0..self.definitions.len()).filter(|&it| self.definitions[it].inst.is_none());
        let is_copy = |&it: &Id| matches!(self.operation(it), Operation::Move(_));
        all.clone()
            .filter(move |it| !is_copy(it))
            .chain(all.filter(is_copy))
    }

    /// What `id` is a copy of, through calls and casts.
    pub fn source(&self, mut id: Id) -> Id {
        loop {
            id = match self.operation(id) {
                Operation::Move(operand) => *operand,
                Operation::Address(base, 0, subscripts) if subscripts.is_empty() => *base,
                _ => return id,
            };
        }
    }

    /// The bits of `id`, if it is a constant or a copy of one.
    pub fn constant(&self, id: Id) -> Option<i64> {
        match *self.operation(self.source(id)) {
            Operation::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// For each definition, those that have it for an operand.
    pub fn users(&self) -> Lists {
        let count = self.definitions.len() as u32;
        let operands = |id: u32| self.operation(id as Id).operands();
        let uses =
            (0..count).flat_map(|id| operands(id).into_iter().map(move |it| (it as u32, id)));
        Lists::group(count, uses)
    }

    /// The most definitions of which each `follows`, given which others are among them.
    pub fn greatest_fixed_point(&self, follows: impl Fn(Id, &[bool]) -> bool) -> Vec<bool> {
        let (count, users) = (self.definitions.len(), self.users());
        let (mut holds, mut pending) = (vec![true; count], Vec::from_iter(0..count));
        while let Some(id) = pending.pop() {
            if holds[id] && !follows(id, &holds) {
                holds[id] = false;
                pending.extend(users[id as u32].iter().map(|&it| it as Id));
            }
        }
        holds
    }

    /// What the host guarantees of each definition.
    pub fn guarantees(&self) -> FxHashMap<Id, Vec<Guarantee>> {
        let mut stated = FxHashMap::<_, Vec<_>>::default();
        for &(value, guarantee) in &self.body.guarantees {
            stated
                .entry(self.unit.scalars.source(value))
                .or_default()
                .push(guarantee);
        }
        let all = self.definitions.iter().enumerate();
        all.filter_map(|(id, it)| Some((id, stated.remove(&it.value?)?)))
            .collect()
    }

    /// The reads of the variables that hold `id`.
    pub fn copies(&self, id: Id) -> &[Value] {
        let copies = self.copies.get_or_init(|| {
            let mut copies = FxHashMap::<_, Vec<_>>::default();
            for value in (0..self.body.num_values()).map(Value) {
                let original = self.unit.scalars.original(value);
                if original != value {
                    copies.entry(original).or_default().push(value);
                }
            }
            copies
        });
        let own = self.definitions[id].value.and_then(|it| copies.get(&it));
        own.map_or(&[], Vec::as_slice)
    }

    /// The clients' values that may give `id` a name.
    pub fn names(&self, id: Id) -> impl Iterator<Item = (Func, Value)> {
        let copies = self.copies(id).iter().copied().take(MAX_NAMES);
        copies
            .chain(self.definitions[id].value)
            .filter_map(|value| {
                let frame = self.body.frames.of_value(value)?;
                Some((frame.function, frame.client_value(value)?))
            })
    }
}
