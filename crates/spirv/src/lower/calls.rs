//! Calls, and the copies of variables that go in and out with them.

use rspirv::spirv::Op;
use wavelens_core::describe::MemoryEvent;
use wavelens_core::{Access, Func, InstKind, Value};

use super::Lowering;
use crate::Result;
use crate::body::{Detail, Name, ValueData};
use crate::module::{Function, Kind, Module, Part, Shape, Shared, Stages};
use crate::rules::Reach;

impl Module {
    fn returns_value(&self, function: &Function) -> bool {
        self.ty(self.defs[function.defs.start as usize].ty).shape != Shape::Void
    }

    /// Its own result, and then the parts of the variables that it writes.
    pub(crate) fn num_results(&self, function: &Function) -> usize {
        let parts = written(function).map(|(_, shared)| shared.parts.len());
        usize::from(self.returns_value(function)) + parts.sum::<usize>()
    }
}

/// The variables that `function` hands back, each with its place among all that it shares.
fn written(function: &Function) -> impl Iterator<Item = (usize, &Shared)> {
    let has_caller = function.entry_point.is_none();
    let shared = function.shared.iter().enumerate();
    shared.filter(move |(_, it)| has_caller && it.is_written)
}

/// The parameters that are passed as they are. The shared ones come first in their list, in order.
fn plain_parameters(function: &Function) -> impl Iterator<Item = u32> {
    let mut shared = function.shared.iter().peekable();
    (function.parameters()).filter(move |&def| shared.next_if(|it| it.def == def).is_none())
}

impl Lowering<'_, '_> {
    /// Describes the parameters, and makes a slot for each shared variable.
    pub(super) fn enter(&mut self) -> Result<()> {
        let (module, function) = (self.module, self.function);
        let is_entry = function.entry_point.is_some();
        // The host gives every thread of a kernel the same arguments.
        let from_outside = match is_entry && function.stages.include(Stages::KERNEL) {
            true => Reach::OPERANDS,
            false => Reach::DIVERGENT,
        };
        for index in function.parameters() {
            let is_own_copy = self.address_reach(index) == Reach::DIVERGENT;
            let value = self.body.local(index);
            self.body.values[value.index()] = ValueData {
                reach: if is_own_copy {
                    Reach::DIVERGENT
                } else {
                    from_outside
                },
                name: Name::Id(module.defs[index as usize].id),
            };
        }
        self.body.parameters = plain_parameters(function)
            .map(|it| self.body.local(it))
            .collect();
        for shared in &function.shared {
            let def = &module.defs[shared.def as usize];
            let is_global = def.kind == Kind::Global;
            let reach = match is_global || shared.is_fixed {
                true => self.address_reach(shared.def),
                false => Reach::DIVERGENT,
            };
            let slot = self.extra_output(reach);
            self.emit(InstKind::Opaque, Detail::Slot(shared.def), false);
            self.body.inputs.insert(shared.def, slot);
            if is_global {
                self.body.values[slot.index()].name = Name::Id(def.id);
            } else {
                let parameter = self.body.local(shared.def);
                self.body.values[parameter.index()].reach = reach;
            }
            if is_global && is_entry {
                if let Some(initial) = module.index(module.raw(def.at).word(4)) {
                    let initial = self.value_at(initial)?;
                    self.store(
                        slot,
                        initial,
                        module.own_target(shared.def).and_then(|it| it.bits),
                    );
                }
                continue;
            }
            for &part in &shared.parts {
                let contents = self.new_value(from_outside);
                self.body.values[contents.index()].name = Name::Contents(def.id, part.name);
                self.body.parameters.push(contents);
                self.store_part(slot, part, contents);
            }
        }
        Ok(())
    }

    /// Adds the operands of a return.
    pub(super) fn leave(&mut self) -> Result<()> {
        let has_value = self.raw.is(Op::ReturnValue);
        if has_value != self.module.returns_value(self.function) {
            return Err(self
                .raw
                .error("does not suit the type that its function returns"));
        }
        let mut results = Vec::new();
        if has_value {
            results.push(self.value(1)?);
        }
        for (_, shared) in written(self.function) {
            let slot = self.value_at(shared.def)?;
            for &part in &shared.parts {
                results.push(self.load_part(slot, part, Reach::DIVERGENT));
            }
        }
        if self.function.is_unsure {
            self.note(MemoryEvent::Acquire);
        }
        self.note(MemoryEvent::Return);
        self.body.operands.append(&mut results);
        Ok(())
    }

    pub(super) fn call(&mut self) -> Result<()> {
        let module = self.module;
        let number = module.callee(self.raw)? as usize;
        let callee = &module.functions[number];
        let position = |parameter: u32| 4 + module.defs[parameter as usize].number as usize;
        let mut arguments = Vec::with_capacity(callee.num_parameters as usize);
        for parameter in plain_parameters(callee) {
            arguments.push(self.value(position(parameter))?);
        }
        let mut addresses = Vec::with_capacity(callee.shared.len());
        for shared in &callee.shared {
            let (address, reach) = match module.defs[shared.def as usize].kind {
                Kind::Global => (self.value_at(shared.def)?, Reach::DIVERGENT),
                _ => {
                    let position = position(shared.def);
                    (
                        self.value(position)?,
                        Reach::up_to(self.read(position).scope),
                    )
                }
            };
            addresses.push(address);
            for &part in &shared.parts {
                arguments.push(self.load_part(address, part, reach));
            }
        }
        self.body.operands.append(&mut arguments);
        let num_extra = module.num_results(callee) - usize::from(module.returns_value(callee));
        let mut results = vec![Value::new(0); num_extra];
        let call = if callee.is_tangled {
            self.tangled(Reach::DIVERGENT, &mut results)
        } else {
            self.output(Reach::DIVERGENT);
            results.fill_with(|| self.extra_output(Reach::DIVERGENT));
            self.emit(InstKind::Opaque, Detail::None, true)
        };
        self.body.calls.push((call, Func::new(number)));
        self.note(MemoryEvent::Call(Func::new(number)));
        let parts =
            written(callee).flat_map(|(at, it)| it.parts.iter().map(move |part| (at, part)));
        for ((at, &part), result) in parts.zip(results) {
            self.store_part(addresses[at], part, result);
        }
        Ok(())
    }

    fn address_of_part(&mut self, base: Value, part: Part) -> Value {
        if part.offset == 0 {
            return base;
        }
        self.body.operands.push(base);
        let address = self.extra_output(Reach::OPERANDS);
        let detail = self.describe(Access::Offset {
            base,
            offset: part.offset.into(),
            stride: 0,
        });
        self.emit(InstKind::Pure, detail, false);
        address
    }

    fn load_part(&mut self, base: Value, part: Part, reach: Reach) -> Value {
        let (address, size) = (self.address_of_part(base, part), part.size);
        self.body.operands.push(address);
        let contents = self.extra_output(reach);
        let detail = self.describe(Access::Load { address, size });
        self.emit(InstKind::Opaque, detail, false);
        contents
    }

    fn store_part(&mut self, base: Value, part: Part, contents: Value) {
        let address = self.address_of_part(base, part);
        self.store(address, contents, Some(part.size));
    }
}
