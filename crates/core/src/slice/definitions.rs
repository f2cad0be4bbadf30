//! The values of a slice, each with the operation that computes it.

use rustc_hash::FxHashMap;

use crate::body::{BodyRef, Op};
use crate::domains::scalars::Form;
use crate::memory::sroa::Part;
use crate::scopes::Prepared;
use crate::{
    Access, Address, BuiltIn, Inst, InstKind, LaneOperation, Operator, Origin, Regions, Role, Rule,
    Scope, Source, Value,
};

/// A place among the definitions, and among the registers of a simulation.
pub(crate) type Id = usize;

/// An [`Index`](crate::Index) of a slice.
#[derive(Clone, Copy)]
pub(crate) struct Subscript {
    pub id: Id,
    pub step: i64,
    pub width: u32,
    pub length: Option<u32>,
}

/// What a load reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Memory {
    /// What the host passes, and no thread writes.
    Passed,
    /// Global or shared memory.
    Writable,
    /// The thread's own memory or its inputs, or perhaps any other.
    Other,
}

pub(crate) enum Operation {
    Constant(i64),
    Undefined,
    /// A number or a pointer that the host passes.
    Argument,
    /// Any other value that no instruction computes, with its bits unless the host sets others.
    Input(Option<u64>),
    /// The address of the global variable with this id.
    Variable(u32),
    /// An address in the thread's own memory.
    Slot,
    BuiltIn(BuiltIn),
    Move(Id),
    Arithmetic(Operator, u32, [Id; 3]),
    /// Runs of the bits of other values.
    Composition(Vec<(Id, Part)>),
    /// A base, a constant and subscripts.
    Address(Id, i64, Vec<Subscript>),
    /// Each live entry with its block.
    Phi(Vec<(Id, u32)>),
    /// A plain load from this address.
    Load(Id, Memory),
    /// With its data, its mask, and a shuffle's operand and clamp. What it lacks is undefined.
    Lanes(LaneOperation, [Id; 4]),
    /// Any other instruction, with its operands. It has a key if it is a function of those alone.
    Other(Option<u64>, Vec<Id>),
}

impl Operation {
    pub fn operands(&self) -> Vec<Id> {
        match self {
            Self::Move(operand) | Self::Load(operand, _) => vec![*operand],
            Self::Arithmetic(_, _, operands) => operands.to_vec(),
            Self::Composition(parts) => parts.iter().map(|it| it.0).collect(),
            Self::Address(base, _, subscripts) => {
                subscripts.iter().map(|it| it.id).chain([*base]).collect()
            }
            Self::Phi(entries) => entries.iter().map(|it| it.0).collect(),
            Self::Lanes(_, operands) => operands.to_vec(),
            Self::Other(_, operands) => operands.clone(),
            _ => Vec::new(),
        }
    }
}

pub(crate) struct Definition {
    pub operation: Operation,
    pub value: Option<Value>,
    pub inst: Option<Inst>,
    /// Where it leads, if it is known to be a pointer out of the thread's own memory.
    pub regions: Option<Regions>,
    /// Whether it comes from memory or from an input of the thread, by any instruction.
    pub is_read: bool,
}

pub(crate) struct Definitions<'a> {
    unit: &'a Prepared,
    body: BodyRef<'a>,
    /// The widest one that the body has rules for.
    scope: Scope,
    list: Vec<Definition>,
    ids: FxHashMap<Value, Id>,
    constants: FxHashMap<Source, Id>,
    defining: FxHashMap<Value, Inst>,
    /// Those that have a place and no operation yet.
    pending: Vec<(Id, Value)>,
}

impl<'a> Definitions<'a> {
    pub(super) fn new(unit: &'a Prepared, body: BodyRef<'a>, scope: Scope) -> Self {
        let outputs = |inst| body.body.outputs(inst).iter().map(move |&it| (it, inst));
        let defining = body.all_insts().flat_map(outputs);
        Self {
            unit,
            body,
            scope,
            list: Vec::new(),
            ids: FxHashMap::default(),
            constants: FxHashMap::default(),
            defining: defining.filter(|it| unit.defines(it.1, it.0)).collect(),
            pending: Vec::new(),
        }
    }

    fn push(&mut self, operation: Operation, inst: Option<Inst>) -> Id {
        self.list.push(Definition {
            operation,
            value: None,
            inst,
            regions: None,
            is_read: false,
        });
        self.list.len() - 1
    }

    /// The instruction that computes `value`, unless it is an input or a constant.
    pub fn inst_of(&self, value: Value) -> Option<Inst> {
        self.defining.get(&value).copied()
    }

    /// Adds `value`, and in the end all that it is computed from.
    pub fn add(&mut self, value: Value) -> Id {
        let value = self.unit.scalars.original(value);
        if let Some(bits) = self.unit.scalars.constant(Source::Value(value)) {
            return self.add_source(Source::Bits(bits));
        }
        if let Some(&id) = self.ids.get(&value) {
            return id;
        }
        let id = self.push(Operation::Undefined, None);
        self.ids.insert(value, id);
        self.pending.push((id, value));
        id
    }

    pub fn add_source(&mut self, mut source: Source) -> Id {
        // A variable is one definition, by whatever kind of pointer it is reached.
        if let Source::Variable { is_flat, .. } = &mut source {
            *is_flat = true;
        }
        if let Some(&id) = self.constants.get(&source) {
            return id;
        }
        let operation = match source {
            Source::Value(value) => return self.add(value),
            Source::Bits(bits) => Operation::Constant(bits as i64),
            Source::Undefined => Operation::Undefined,
            Source::Variable { id, offset: 0, .. } => Operation::Variable(id),
            Source::Variable {
                id,
                offset,
                regions,
                is_flat,
            } => {
                let start = self.add_source(Source::Variable {
                    id,
                    offset: 0,
                    regions,
                    is_flat,
                });
                Operation::Address(start, offset.into(), Vec::new())
            }
            _ => return self.push(Operation::Input(None), None),
        };
        let id = self.push(operation, None);
        self.list[id].regions = self.regions(source);
        self.constants.insert(source, id);
        id
    }

    /// The same for a `source` in the numbers of the client that has `inst`.
    pub fn add_clients(&mut self, inst: Inst, source: Source) -> Id {
        self.add_source(self.body.frames.of_inst(inst).source(source))
    }

    /// Adds the `address` that `inst` accesses, which is in the numbers of its client.
    pub(super) fn add_address(&mut self, inst: Inst, address: &Address) -> Id {
        let operation = self.address(inst, address);
        self.push(operation, Some(inst))
    }

    fn address(&mut self, inst: Inst, address: &Address) -> Operation {
        let base = self.add_clients(inst, address.base);
        let subscripts = address.indices.iter().map(|it| Subscript {
            id: self.add_clients(inst, Source::Value(it.value)),
            step: it.step,
            width: it.width,
            length: it.length,
        });
        Operation::Address(base, address.offset, subscripts.collect())
    }

    pub(super) fn complete(mut self) -> Vec<Definition> {
        while let Some((id, value)) = self.pending.pop() {
            let inst = self.defining.get(&value).copied();
            let is_load =
                inst.is_some_and(|it| matches!(self.body.op(it), Op::Access(Access::Load { .. })));
            let origin = inst.and_then(|_| self.body.origin(value));
            use Origin::{Atomic, IndependentLanes, Load, ThreadInput};
            self.list[id] = Definition {
                operation: match inst {
                    Some(inst) => self.operation(inst, value),
                    None => self.input(value),
                },
                value: Some(value),
                inst,
                regions: self.regions(Source::Value(value)),
                is_read: is_load
                    || matches!(origin, Some(Atomic | IndependentLanes | Load | ThreadInput)),
            };
        }
        self.list
    }

    pub(super) fn regions(&self, pointer: Source) -> Option<Regions> {
        match self.unit.points_to.known(pointer)? {
            Source::Pointer(regions) => Some(regions),
            _ => None,
        }
    }

    fn input(&mut self, value: Value) -> Operation {
        let (body, additions) = (self.body, &self.unit.additions);
        let frame = body.frames.of_value(value);
        let asked = frame.and_then(|it| body.meanings_of(it).zip(it.client_value(value)));
        let stated = additions
            .addresses
            .get(&value)
            .copied()
            .or(body.stated(value));
        if body.variables.iter().any(|it| it.address == value) {
            return Operation::Slot;
        }
        if let Some(built_in) = asked.and_then(|it| it.0.built_in(it.1)) {
            return Operation::BuiltIn(built_in);
        }
        match asked.and_then(|it| it.0.input(it.1)).or(stated) {
            Some(it @ Source::Variable { .. }) => Operation::Move(self.add_source(it)),
            Some(Source::Bits(bits)) => Operation::Input(Some(bits)),
            _ if body.rules[value.0].0.contains(&Rule::Undefined) => Operation::Undefined,
            _ if additions.undefined.contains(&value) => Operation::Undefined,
            _ if self.unit.is_argument(value) => Operation::Argument,
            _ => Operation::Input(None),
        }
    }

    fn operation(&mut self, inst: Inst, value: Value) -> Operation {
        let (unit, body) = (self.unit, self.body);
        let operands = body.body.operands(inst);
        let asked = body.ask(inst).filter(|_| body.is_original(inst));
        let is_copy =
            || body.role(inst) == Role::Reinterpret || body.freezes.binary_search(&inst).is_ok();
        let follows = body.rules[value.0].within(self.scope) != Rule::NeverUniform;
        let is_pure = follows && body.kind(inst) == InstKind::Pure;
        match unit.scalars.form(value) {
            Some(&Form::Id(Some(built_in), _)) => return Operation::BuiltIn(built_in),
            Some(&Form::Move(operand)) => return Operation::Move(self.add(operand)),
            Some(Form::Operation(it)) => {
                return Operation::Arithmetic(
                    it.operator,
                    it.width,
                    it.operands.map(|it| self.add_source(it)),
                );
            }
            Some(Form::Composition(parts)) => {
                return Operation::Composition(
                    parts.iter().map(|&it| (self.add(it.carrier), it)).collect(),
                );
            }
            _ => {}
        }
        if body.role(inst) == Role::Slot || unit.points_to.address(value).is_some() {
            Operation::Slot
        } else if body.kind(inst) == InstKind::Phi {
            let entries = operands.iter().zip(body.body.incoming(inst));
            let live = entries.filter(|it| unit.live.contains(*it.1, body.block_of(inst)));
            Operation::Phi(live.map(|(&it, &from)| (self.add(it), from)).collect())
        } else if let Some(address) = asked.and_then(|it| it.0.address(it.1)) {
            self.address(inst, &address)
        } else if operands.len() == 1 && is_copy() {
            Operation::Move(self.add(operands[0]))
        } else if let Some(&operation) = body.lane_operation(inst) {
            Operation::Lanes(
                operation,
                operation.operands().map(|it| self.add_source(it)),
            )
        } else if let Op::Access(Access::Load { address, .. }) = *body.op(inst) {
            let operations = asked
                .map(|it| it.0.memory_operations(it.1))
                .unwrap_or_default();
            let regions = operations
                .first()
                .map(|it| it.regions.or(self.regions(Source::Value(address))));
            let memory = match regions {
                Some(Some(Regions::CONSTANT)) => Memory::Passed,
                Some(Some(_)) => Memory::Writable,
                None if follows && unit.points_to.address(address).is_none() => Memory::Passed,
                _ => Memory::Other,
            };
            Operation::Load(self.add(address), memory)
        } else {
            let key = asked
                .filter(|_| is_pure)
                .and_then(|it| it.0.operation_key(it.1));
            Operation::Other(key, operands.iter().map(|&it| self.add(it)).collect())
        }
    }
}
