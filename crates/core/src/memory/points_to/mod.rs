//! Points-to and escape analysis: which slots or other memory each pointer leads to, and which
//! values are constants, also after they have been through slots.
//!
//! It is field-sensitive and flow-insensitive: a load may give whatever any store puts in its bits.
//! `docs/internals/values.md` gives the rules with their reasons.

mod fact;
mod transfer;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::fact::Address;
use self::fact::{ANYWHERE, Fact, Object};
use crate::body::{Body, BodyRef, Frame, Op};
use crate::support::{Lists, Table};
use crate::{Access, Facts, Func, Inst, Regions, Role, Rule, Source, Storage, Value};

/// A function that has not settled by then has nothing known of it. A usual one takes three.
const MAX_SWEEPS: usize = 32;
/// How many of the calls that lead to a frame give it their context.
const MAX_CONTEXT_DEPTH: usize = 16;

/// A thread's own memory that may be followed.
#[derive(Debug)]
pub(crate) struct Slot {
    /// Its first address.
    pub address: Value,
    /// The instruction that reserves it, unless it is a [`Variable`](crate::Variable).
    pub inst: Option<Inst>,
    pub size: u32,
    /// What it starts with. `None` if that may differ between threads.
    pub initial: Option<Source>,
    pub scalars: Vec<Range<u32>>,
    /// It may be reserved again while an older instance lives, so its address must not outlast
    /// that by way of a phi or of memory.
    is_repeated: bool,
}

/// The bits that one access touches in each of some slots.
#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub slots: u32,
    /// Less than the stride, if there is one.
    pub offset: u32,
    pub stride: u32,
    pub size: u32,
    /// Whether operands decide where it lies, or in which slot.
    pub is_dynamic: bool,
}

/// The default knows nothing.
#[derive(Debug)]
pub(crate) struct PointsTo {
    pub slots: Vec<Slot>,
    values: Vec<Fact>,
    /// One for each slot, and then those of aggregate values.
    objects: Table<Object>,
    object_of: FxHashMap<Value, u32>,
    sets: Lists,
    set_numbers: FxHashMap<Vec<u32>, u32>,
    /// Those whose address was stored, passed or merged where it is not followed.
    escaped_functions: FxHashSet<Func>,
    /// Whether any value is the address of a function.
    pub has_functions: bool,
    has_changed: bool,
    /// The first sweeps skip an access through null or an undefined address, which may yet turn out
    /// to be a slot's. If one is left at the fixed point, further sweeps take it to lead anywhere.
    is_pessimistic: bool,
    has_skipped_access: bool,
}

impl Default for PointsTo {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            values: Vec::new(),
            objects: Table(Vec::new()),
            object_of: FxHashMap::default(),
            sets: Lists::EMPTY,
            set_numbers: FxHashMap::default(),
            escaped_functions: FxHashSet::default(),
            has_functions: false,
            has_changed: false,
            is_pessimistic: false,
            has_skipped_access: false,
        }
    }
}

impl PointsTo {
    pub fn new(body: BodyRef<'_>) -> Self {
        let mut this = Self::default();
        if body.ops.is_empty() {
            return this;
        }
        let own = body.meanings_of(body.frames.own());
        this.start(&body, own.is_some_and(|it| it.starts_threads()));
        let order = body.flow.forward_order(false);
        let mut open = Vec::with_capacity(body.insts.len());
        (order.iter()).for_each(|&block| open.extend(body.body.insts(block)));
        let mut pieces = Vec::new();
        for _ in 0..MAX_SWEEPS {
            this.has_changed = false;
            open.retain(|&inst| {
                let is_last = this.has_only_settled_operands(&body, inst);
                this.visit(body, inst, &mut pieces);
                !is_last
            });
            if this.has_changed {
                continue;
            }
            if this.is_pessimistic || !this.has_skipped_access {
                this.has_functions = this.values.iter().any(|it| matches!(it, Fact::Function(_)));
                return this;
            }
            this.is_pessimistic = true;
        }
        Self::default()
    }

    /// Whether all that `inst` reads is unknown or stated. Neither ever changes, and neither leads into a
    /// slot, so further visits would repeat the first.
    fn has_only_settled_operands(&self, body: &Body, inst: Inst) -> bool {
        let is_settled = |&value: &Value| match self.fact(value) {
            Fact::Unknown => true,
            Fact::Integer(1..) | Fact::Outside(_) => body.stated(value).is_some(),
            _ => false,
        };
        // An access may name values that are not among its operands.
        let named = match *body.op(inst) {
            Op::Access(Access::Reserve { .. }) => return false,
            Op::Access(Access::Offset { base: address, .. } | Access::Load { address, .. }) => {
                [Some(address), None]
            }
            Op::Access(
                Access::Store { address, value, .. }
                | Access::Fill {
                    address,
                    pattern: value,
                    ..
                },
            ) => [Some(address), value.as_value()],
            Op::Access(Access::Copy { to, from, .. }) => [to, from],
            _ => [None; 2],
        };
        body.operands(inst).iter().all(is_settled) && named.iter().flatten().all(is_settled)
    }

    fn start(&mut self, body: &Body, starts_threads: bool) {
        let of_input = |value| match body.stated(value) {
            Some(source) => self.fact_of(source),
            None if body.rules[value.0].0.contains(&Rule::Undefined) => Fact::Nothing,
            None => Fact::Unknown,
        };
        self.values = (0..body.num_values()).map(Value).map(of_input).collect();
        for inst in body.all_insts() {
            (body.outputs(inst).iter()).for_each(|it| self.values[it.index()] = Fact::Nothing);
            if let (&Op::Access(Access::Reserve { size }), Role::Slot, Some(address)) =
                (body.op(inst), body.role(inst), body.output(inst))
            {
                let block = body.frames.head(crate::Block(body.block_of(inst)));
                self.add_slot(Slot {
                    address,
                    inst: Some(inst),
                    size,
                    initial: Some(Source::Undefined),
                    scalars: Vec::new(),
                    is_repeated: block != body.frames.of_inst(inst).entry,
                });
            }
        }
        self.add_variables(body, starts_threads);
        // A phi in the entry block would have no entry for a slot's first contents.
        if !body.flow.cfg.predecessors[body.flow.cfg.entry()].is_empty() {
            (self.objects.iter_mut()).for_each(|it| it.has_escaped = true);
        }
    }

    fn add_variables(&mut self, body: &Body, starts_threads: bool) {
        // A function that is not inlined may name a global variable too, and so may a caller.
        let owns_globals =
            starts_threads && !body.interface.calls.iter().any(|it| it.may_name_globals);
        let mut globals = FxHashMap::default();
        for variable in &body.variables {
            let address = variable.address;
            let is_own = body.frames.own().values.contains(&address.0);
            let (initial, contents) = match variable.storage {
                Storage::HostArgument if is_own => {
                    (Some(Source::Constant), Fact::Outside(Regions::GLOBAL))
                }
                Storage::Argument(_) if is_own => (None, Fact::Unknown),
                Storage::Argument(_) => (Some(Source::Undefined), Fact::Nothing),
                Storage::Global { id, initial } if owns_globals => {
                    let first = *globals.entry(id).or_insert(address);
                    if first != address {
                        self.values[address.index()] = self.values[first.index()];
                        continue;
                    }
                    let contents = self.fact_of(initial);
                    (Some(initial), self.blur(contents))
                }
                _ => continue,
            };
            let slot = self.add_slot(Slot {
                address,
                inst: None,
                size: variable.size,
                initial,
                scalars: variable.scalars.clone(),
                is_repeated: false,
            });
            self.write(slot, &ANYWHERE, &[(ANYWHERE, contents)]);
        }
    }

    fn add_slot(&mut self, slot: Slot) -> u32 {
        let number = self.objects.add(Object::default());
        self.values[slot.address.index()] = Fact::Address(Address::of_slot(number));
        self.sets.push(std::iter::once(number));
        self.slots.push(slot);
        number
    }

    fn fact(&self, value: Value) -> Fact {
        (self.values.get(value.index()).copied()).unwrap_or(Fact::Unknown)
    }

    fn fact_of(&self, source: Source) -> Fact {
        match source {
            Source::Value(value) => self.fact(value),
            Source::Bits(bits) => Fact::Integer(bits),
            Source::Undefined => Fact::Nothing,
            Source::Pointer(regions)
            | Source::Variable {
                regions,
                is_flat: true,
                ..
            } => Fact::Outside(regions),
            Source::Function(function) => Fact::Function(function),
            Source::GroupSize(axes) => Fact::GroupSize(axes),
            Source::Constant | Source::PartlyUndefined | Source::Variable { .. } => Fact::Unknown,
        }
    }

    /// Whether any slot has not escaped.
    pub fn has_slots(&self) -> bool {
        (0..self.slots.len() as u32).any(|slot| !self.objects[slot].has_escaped)
    }

    /// Where `value` points, if that is into slots that have not escaped.
    #[inline]
    pub fn address(&self, value: Value) -> Option<Address> {
        match self.fact(value) {
            Fact::Address(it) => (!self.objects[self.sets[it.slots][0]].has_escaped).then_some(it),
            _ => None,
        }
    }

    pub fn slots_in(&self, set: u32) -> &[u32] {
        &self.sets[set]
    }

    /// The slots that `value` or any of its fields may point into. Some may have escaped.
    pub fn slots_behind(&self, value: Value) -> impl Iterator<Item = u32> {
        let own = self.fact(value);
        let fields = match own {
            Fact::Aggregate(object) => &self.objects[object].fields[..],
            _ => &[],
        };
        let facts = fields.iter().map(|it| it.1).chain([own]);
        let sets = facts.filter_map(|fact| match fact {
            Fact::Address(address) => Some(address.slots),
            _ => None,
        });
        sets.flat_map(|set| self.sets[set].iter().copied())
    }

    /// Nothing for an access that is known to reach outside a slot. Without a `size` it may reach
    /// all of them.
    pub fn locate(&self, address: Address, size: Option<u32>) -> Option<Location> {
        let slots = &self.sets[address.slots];
        let room = slots.iter().map(|&it| self.slots[it as usize].size).min()?;
        let (stride, size) = size.map_or((1, room), |size| (address.stride, size));
        let offset = match stride {
            0 => u32::try_from(address.offset).ok()?,
            _ => address.offset.rem_euclid(stride.into()) as u32,
        };
        let end = size.checked_add(if stride == 0 { offset } else { 0 })?;
        (end <= room).then_some(Location {
            slots: address.slots,
            offset,
            stride,
            size,
            is_dynamic: stride != 0 || slots.len() > 1,
        })
    }

    /// The integer that `source` is, or the regions that it leads to.
    pub fn known(&self, source: Source) -> Option<Source> {
        match self.fact_of(source) {
            Fact::Integer(bits) => Some(Source::Bits(bits)),
            Fact::Outside(regions) => Some(Source::Pointer(regions)),

            _ => None,
        }
    }

    /// Whether the address of `function` may be used for anything but the calls that are followed.
    pub fn has_escaped(&self, function: Func) -> bool {
        self.values.is_empty() || self.escaped_functions.contains(&function)
    }

    /// The facts in the numbers of the client of `frame`.
    pub fn within<'a>(&'a self, body: BodyRef<'a>, frame: &'a Frame) -> impl Facts + 'a {
        FrameFacts(self, frame, body)
    }
}

struct FrameFacts<'a>(&'a PointsTo, &'a Frame, BodyRef<'a>);

impl Facts for FrameFacts<'_> {
    fn context(&self) -> u32 {
        let Self(_, frame, body) = self;
        let calls = frame.call.iter().flat_map(|it| body.frames.stack(it.0));
        let asked = calls.take(MAX_CONTEXT_DEPTH).filter_map(|it| body.ask(it));
        asked.fold(0, |all, (it, call, _)| all | it.call_context(call))
    }

    fn integer(&self, value: Value) -> Option<u64> {
        match self.0.fact(self.1.value(value)) {
            Fact::Integer(bits) => Some(bits),
            _ => None,
        }
    }

    fn group_size(&self, value: Value) -> Option<[bool; 3]> {
        match self.0.fact(self.1.value(value)) {
            Fact::GroupSize(axes) => Some(axes),
            _ => None,
        }
    }

    fn regions(&self, pointer: Value) -> Option<Regions> {
        match self.0.fact(self.1.value(pointer)) {
            Fact::Outside(regions) => Some(regions),
            _ => None,
        }
    }

    fn function(&self, pointer: Value) -> Option<Func> {
        match self.0.fact(self.1.value(pointer)) {
            Fact::Function(function) => Some(function),
            _ => None,
        }
    }
}
