//! The contents of the slots, followed down the dominator tree.

use super::Input;
use super::addresses::Addresses;
use super::parts::{Part, Parts, append_slice, mix};
use super::placement::{Fate, Placement};
use super::rewrite::{Cursor, Rewrite};
use super::slots::{Slots, Use};
use crate::body::{Op, Rules, ends};
use crate::memory::points_to::Location;
use crate::support::Table;
use crate::{Access, Cause, Inst, InstKind, Origin, Piece, Source, Storage, Topic, Value};

pub(super) struct Contents<'a> {
    input: &'a Input<'a>,
    slots: &'a Slots<'a>,
    addresses: Addresses,
    placement: Placement,
    /// For each of the placement's phis, its value and where its entries start.
    phis: Table<(Value, u32)>,
    /// For each block, how many entries its phis have so far.
    filled: Table<u32>,
    /// What each cell holds.
    cells: Table<Part>,
    /// The earlier contents of cells, and how long this list was at each dominator of the block.
    undo: Vec<(u32, Part)>,
    path: Vec<(u32, usize)>,
    /// What undefined memory is taken to hold: the same in every thread. It is not taken to equal
    /// what other threads have written, since a thread that did not write does not get that.
    blank: Value,
    next_use: usize,
    moved: Vec<Part>,
    slice: Vec<Part>,
}

impl<'a> Contents<'a> {
    pub fn new(
        input: &'a Input<'a>,
        slots: &'a Slots<'a>,
        rewrite: &mut Rewrite,
        parts: &mut Parts,
    ) -> Self {
        let (body, flow) = (input.body, &input.body.body.flow);
        let placement = Placement::new(slots, &flow.cfg, flow.dominators(), body.insts.len());
        rewrite.additions.has_lost_cells = placement.fates.contains(&Fate::Lost);
        let blank = rewrite.undefined();
        let lost = rewrite.source(Rules::NEVER, Origin::Limit);
        let mut cells = Table::filled(slots.num_cells(), Part::whole(blank, 0..0));
        let mut owners = Table::filled(slots.num_cells(), blank);
        for (cell, slot) in slots.all_cells() {
            let (slot, bits) = (&input.points_to.slots[slot as usize], slots.bits(cell));
            let carrier = match slot.initial {
                _ if placement.fates[cell] == Fate::Lost => lost,
                Some(Source::Undefined) => blank,
                Some(Source::PartlyUndefined) => rewrite.undefined(),
                Some(Source::Bits(all)) => rewrite.slice_of_constant(all, bits.start, bits.len()),
                Some(_) => {
                    let constant = rewrite.input(Rules::OPERANDS);
                    let mut variables = body.variables.iter();
                    if variables
                        .any(|it| it.address == slot.address && it.storage == Storage::HostArgument)
                    {
                        rewrite.additions.arguments.push(constant);
                    }
                    constant
                }
                // What a caller passes may be undefined too.
                None => {
                    let passed = rewrite.source(Rules::NEVER, Origin::Load);
                    rewrite.additions.undefined.push(passed);
                    passed
                }
            };
            (cells[cell], owners[cell]) = (Part::whole(carrier, bits), slot.address);
        }
        let phis = placement.phis.pairs().map(|(block, cell)| {
            let first = body.insts(block).find(|&it| body.kind(it) != InstKind::Phi);
            let (origin, count) = (first.unwrap_or(Inst(0)), flow.cfg.predecessors[block].len());
            let phi = rewrite.phi(block, origin, Rules::OPERANDS, count);
            if let Some(trail) = rewrite.trail() {
                trail.slot_phis.insert(phi.0, owners[cell]);
            }
            phi
        });
        Self {
            input,
            slots,
            phis: phis.collect(),
            addresses: Addresses::new(input, rewrite, parts),
            placement,
            filled: Table::filled(body.num_blocks(), 0),
            cells,
            undo: Vec::new(),
            path: Vec::new(),
            blank,
            next_use: 0,
            moved: Vec::new(),
            slice: Vec::new(),
        }
    }

    fn set(&mut self, cell: u32, part: Part) {
        let earlier = std::mem::replace(&mut self.cells[cell], part);
        self.undo.push((cell, earlier));
    }

    pub fn enter(&mut self, block: u32) {
        let dominators = self.input.body.body.flow.dominators();
        while let Some(&(above, length)) = self.path.last()
            && !dominators.dominates(above, block)
        {
            self.path.pop();
            for (cell, part) in self.undo.drain(length..).rev() {
                self.cells[cell] = part;
            }
        }
        self.path.push((block, self.undo.len()));
        for phi in self.placement.phis.range(block) {
            let cell = self.placement.phis.pool()[phi];
            self.set(cell, Part::whole(self.phis[phi].0, self.slots.bits(cell)));
        }
    }

    pub fn leave(&mut self, block: u32, rewrite: &mut Rewrite, parts: &mut Parts) {
        let flow = &self.input.body.body.flow;
        for &successor in &flow.cfg.successors[block] {
            for phi in self.placement.phis.range(successor) {
                let part = self.cells[self.placement.phis.pool()[phi]];
                let value = parts.exactly(rewrite, part);
                let entry = self.phis[phi].1 + self.filled[successor];
                rewrite.operands[entry] = (value, block);
                if let Some(trail) = rewrite.trail() {
                    let is_avoidable =
                        |from| !flow.dominators().strictly_dominates(from, successor);
                    trail.enter_phi(self.phis[phi].0, value, part, is_avoidable);
                }
            }
            self.filled[successor] += 1;
        }
    }

    pub fn finish(self, rewrite: &mut Rewrite, parts: &Parts) {
        self.addresses.finish(self.input, rewrite, parts);
    }

    /// Follows `inst`, which `at` is the place after.
    pub fn visit(&mut self, inst: Inst, at: &mut Cursor, rewrite: &mut Rewrite, parts: &mut Parts) {
        let next = self.slots.uses.get(self.next_use);
        let Some(it) = next.filter(|it| it.inst == inst) else {
            return (self.addresses).visit(self.input, inst, at, (rewrite, parts));
        };
        self.next_use += 1;
        self.moved.clear();
        self.read(it, at, rewrite, parts);
        match (it.access, self.input.body.output(inst), it.written) {
            (Access::Load { .. }, Some(output), _) => {
                parts.redefine(self.input, (rewrite, at), output, &self.moved);
                if let Some(trail) = rewrite.trail() {
                    trail.pass(&mut self.moved, inst, Topic::Value(output), Cause::Load);
                }
                parts.set(output, &self.moved);
                parts.name_address(self.input, (rewrite, at), output);
            }
            (access, _, Some(place)) => {
                match access {
                    Access::Store { value, size, .. } => {
                        let piece = Piece::new(value, size, 0..size, 0);
                        parts.append(rewrite, &mut self.moved, piece);
                    }
                    Access::Copy { .. } if it.read.is_some() => {}
                    _ => {
                        let carrier = self.foreign_contents(it, at, rewrite, parts);
                        self.moved.push(Part::whole(carrier, 0..place.size));
                    }
                }
                self.write(it, at, rewrite, parts);
            }
            _ => {}
        }
    }

    /// What a fill writes, or a copy from memory that is not followed.
    fn foreign_contents(
        &self,
        it: &Use,
        at: &mut Cursor,
        rewrite: &mut Rewrite,
        parts: &Parts,
    ) -> Value {
        let operands = parts.logical_values(self.input.body.operands(it.inst));
        match it.access {
            Access::Fill {
                pattern: Source::Bits(0),
                ..
            } => rewrite.constant(0),
            Access::Fill {
                pattern: Source::Undefined,
                size: Some(_),
                ..
            } => self.blank,
            Access::Copy { shared_in, .. } => rewrite.load(at, shared_in, &operands),
            _ => rewrite.compute(at, Rules::OPERANDS, &operands),
        }
    }

    /// A value that decides where in the slots an access goes through `address`.
    fn index(
        &self,
        (it, address): (&Use, Option<Value>),
        (rewrite, at): (&mut Rewrite, &mut Cursor),
        parts: &Parts,
    ) -> Part {
        let operands = match address.filter(|_| ends(it.access).2.is_some()) {
            Some(address) => parts.logical_values(&[address]),
            None => parts.logical_values(self.input.body.operands(it.inst)),
        };
        Part::whole(rewrite.compute(at, Rules::OPERANDS, &operands), 0..0)
    }

    /// Puts what `it` reads into `moved`.
    fn read(&mut self, it: &Use, at: &mut Cursor, rewrite: &mut Rewrite, parts: &Parts) {
        let Some(place) = it.read else { return };
        let held = self.slots.cells(place).map(|cell| self.cells[cell]);
        self.slice.clear();
        self.slice.extend(held);
        if !place.is_dynamic {
            let bits = place.offset..place.offset + place.size;
            return append_slice(&mut self.moved, &self.slice, bits, 0);
        }
        let index = self.index((it, ends(it.access).0), (rewrite, at), parts);
        self.slice.push(index);
        let chosen = mix(rewrite, at, &self.slice);
        self.moved.push(Part::whole(chosen, 0..place.size));
    }

    /// Puts `moved` where `it` writes.
    fn write(&mut self, it: &Use, at: &mut Cursor, rewrite: &mut Rewrite, parts: &Parts) {
        let Some(place) = it.written else { return };
        let (slots, address) = (self.slots, ends(it.access).1);
        if place.is_dynamic {
            let index = self.index((it, address), (rewrite, at), parts);
            self.moved.push(index);
        }
        if let Some(address) = address.filter(|_| rewrite.trail().is_some())
            && let topic = Topic::Contents(self.name_of(place, address, rewrite))
            && let Some(trail) = rewrite.trail()
        {
            trail.stores.insert(it.inst, (topic, at.block));
            trail.pass(&mut self.moved, it.inst, topic, Cause::Store);
        }
        let change = (place.is_dynamic).then(|| Part::whole(mix(rewrite, at, &self.moved), 0..0));
        for cell in slots.cells(place) {
            if self.placement.fates[cell] != Fate::Tracked {
                continue;
            }
            let bits = slots.bits(cell);
            self.slice.clear();
            match change {
                Some(change) => self.slice.push(change),
                None => {
                    let start = bits.start.max(place.offset);
                    let within = start - place.offset..bits.end - place.offset;
                    append_slice(&mut self.slice, &self.moved, within, start);
                }
            }
            let is_covered = place.covers(&bits);
            if !is_covered {
                self.slice.push(self.cells[cell]);
            }
            let part = match self.slice[..] {
                [] => Part::whole(self.blank, bits),
                [only] if is_covered && only.size == bits.end - bits.start => only,
                _ => {
                    let mixed = mix(rewrite, at, &self.slice);
                    if is_covered {
                        rewrite.note_bits(mixed, &self.slice, bits.start);
                    }
                    Part::whole(mixed, bits)
                }
            };
            self.set(cell, part);
        }
    }

    /// The value by which explanations name what is written through `address`: the slot's own
    /// address if the writer's function has it, and else the pointer that leads there.
    fn name_of(&self, place: Location, mut address: Value, rewrite: &Rewrite) -> Value {
        let (body, slots) = (self.input.body, &self.input.points_to.slots);
        let frame = body.frames.of_value(address);
        let own = slots.get(place.slots as usize).map(|it| it.address);
        if let Some(own) = own.filter(|own| frame.is_some_and(|it| it.values.contains(&own.0))) {
            return own;
        }
        while let Some(at) = rewrite.definition(address)
            && let &Op::Access(Access::Offset { base, .. }) = body.op(at.origin)
        {
            address = base;
        }
        address
    }
}
