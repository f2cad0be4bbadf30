//! Scalar registers that are read as lane masks.
//!
//! Such a register is uniform, since the wave has only one, and yet each lane reads another bit of
//! it. So it gets a second value, *its bits*, computed by an added instruction from the bits or the
//! values of its operands. Whoever reads the mask reads that too, and the analysis does the rest.

use rustc_hash::FxHashMap;
use wavelens_core::text::Span;
use wavelens_core::{InstKind, Rule, Value};
use wavelens_targets::machine::{
    Effect, ExecChange, MaskInput, MaskOutput, PhysicalRegister, RegisterFile, Role,
};

use super::Classifier;
use crate::body::{Body, InstData, Operand, OperandKind, Register};
use crate::subject::ModelInst;

#[derive(Default)]
pub(super) struct Masks {
    /// Whether the set of active lanes changes in ways that the edges do not show.
    pub sets_exec_by_hand: bool,
    /// The runs of instructions that precede an `SI_END_CF` in their block, in order.
    before_rejoins: Vec<Span>,
    /// For the registers whose bits have a value of their own.
    bits: FxHashMap<u32, Value>,
    /// The bits that still lack their instruction, each with its origin.
    pending: Vec<(u32, Value)>,
    /// An input that stands for all bits about which nothing is known.
    unknown: Option<Value>,
}

impl Masks {
    pub fn new(body: &Body<'_>) -> Self {
        use PhysicalRegister::{Exec, ExecHigh};
        let is_exec = |it: &Operand| matches!(it.kind, OperandKind::Physical(Exec | ExecHigh));
        let mut masks = Self::default();
        for block in &body.blocks {
            let mut before_rejoin = None;
            for (inst, end) in block.insts.of(&body.insts).iter().zip(block.insts.start..) {
                match inst.opcode.exec_change {
                    ExecChange::Branches => {}
                    ExecChange::Rejoins => before_rejoin = Some(Span { end, ..block.insts }),
                    _ => masks.sets_exec_by_hand |= body.defs(inst).any(is_exec),
                }
            }
            masks.before_rejoins.extend(before_rejoin);
        }
        masks
    }

    /// Whether every lane that uses a result of the instruction at `index` was active for it.
    fn runs_for_all_users(&self, index: usize) -> bool {
        let runs = &self.before_rejoins;
        let run = runs.get(runs.partition_point(|run| run.range().end <= index));
        !self.sets_exec_by_hand && run.is_none_or(|run| !run.range().contains(&index))
    }
}

impl Classifier<'_> {
    /// Adds to the operands of the instruction at `index`, which lie from `start` on, the bits that
    /// its results depend on. Returns whether that changed anything.
    #[inline]
    pub(super) fn push_bits_read(&mut self, index: usize, start: usize) -> bool {
        let body = self.body;
        let inst = &body.insts[index];
        let opcode = inst.opcode;
        if opcode.is_generic || opcode.effect == Effect::Undefined || opcode.role == Role::Note {
            return false;
        }
        let mut results = body.defs(inst).filter_map(|it| body.register(it));
        let end = self.model.values.len();
        if results.any(|it| it.file != RegisterFile::Scalar && self.is_boolean(it)) {
            // Each lane's bit is the result's value, so the two share one instruction.
            self.push_bit_sources(index, true);
            let values = &mut self.model.values;
            let is_same = values[start..end] == values[end..];
            if is_same || opcode.role == Role::Phi {
                values.drain(start..end);
            }
            return !is_same;
        }
        self.push_mask_input(inst);
        self.model.values.len() > end
    }

    /// Gives an instruction to all the bits that were asked for, and to those that they need.
    pub(super) fn add_bit_insts(&mut self) {
        while let Some((origin, bits)) = self.masks.pending.pop() {
            let start = self.model.values.len();
            self.push_bit_sources(origin as usize, false);
            let end = self.model.values.len();
            self.model.values.push(bits);
            self.model.insts.push(ModelInst {
                origin,
                kind: match self.model.insts[origin as usize].kind {
                    InstKind::Phi => InstKind::Phi,
                    _ => InstKind::Opaque,
                },
                branch_rule: Rule::Operands,
                operands: Span::new(start, end),
                outputs: Span::new(end, end + 1),
            });
        }
    }

    /// Whether the value of `register` in each lane is one bit, so that its bits are itself.
    fn is_boolean(&self, register: &Register) -> bool {
        register.file == RegisterFile::LaneMask || register.is_one_bit(self.body.text)
    }

    /// Pushes what each lane's bit of a result of the instruction at `index` depends on. A phi gets
    /// one value for each entry.
    fn push_bit_sources(&mut self, index: usize, is_boolean: bool) {
        let body = self.body;
        let inst = &body.insts[index];
        let is_exec_full = self.masks.runs_for_all_users(index);
        match inst.opcode.mask_output {
            MaskOutput::Bitwise if inst.opcode.role == Role::Phi => {
                let entries = body.uses(inst).filter(|it| body.register(it).is_some());
                entries.for_each(|entry| self.push_bits_of(entry));
            }
            MaskOutput::Bitwise => {
                let explicit = body.uses(inst).filter(|it| !it.flags.is_implicit);
                for operand in explicit.filter(|it| !is_debug_info(it.text.of(body.text))) {
                    match operand.kind {
                        OperandKind::Physical(PhysicalRegister::Exec) if is_exec_full => {}
                        OperandKind::Physical(PhysicalRegister::Scc) if is_boolean => {}
                        _ => self.push_bits_of(operand),
                    }
                }
            }
            MaskOutput::Lanewise if is_exec_full => {
                for operand in body.uses(inst) {
                    match operand.kind {
                        OperandKind::Virtual(it) => self.model.values.push(Value::new(it as usize)),
                        OperandKind::Physical(PhysicalRegister::Vector) => self.push_unknown(),
                        _ => {}
                    }
                }
                self.push_mask_input(inst);
            }
            _ => self.push_unknown(),
        }
    }

    #[inline]
    fn push_mask_input(&mut self, inst: &InstData) {
        let operand = match inst.opcode.mask_input {
            None => return,
            Some(MaskInput::Vcc) => None,
            Some(MaskInput::Operand(position)) => self.body.uses(inst).nth(position.into()),
        };
        match operand {
            Some(mask) => self.push_bits_of(mask),
            None => self.push_unknown(),
        }
    }

    /// Pushes one value, or none for a constant whose bits are all equal.
    fn push_bits_of(&mut self, operand: &Operand) {
        let body = self.body;
        let index = match operand.kind {
            OperandKind::Other if matches!(operand.text.of(body.text), b"0" | b"-1") => return,
            OperandKind::Virtual(index) if !operand.flags.has_subregister => index,
            _ => return self.push_unknown(),
        };
        let (register, itself) = (&body.registers[index as usize], Value::new(index as usize));
        let Some(origin) = register.definition.filter(|_| !self.is_boolean(register)) else {
            return self.model.values.push(itself);
        };
        let opcode = body.insts[origin as usize].opcode;
        if opcode.effect == Effect::Undefined {
            return self.model.values.push(itself);
        }
        if register.file != RegisterFile::Scalar || opcode.mask_output == MaskOutput::Unknown {
            return self.push_unknown();
        }
        let bits = *self.masks.bits.entry(index).or_insert_with(|| {
            let bits = self.model.add_value(Rule::Operands, Span::default());
            self.masks.pending.push((origin, bits));
            bits
        });
        self.model.values.push(bits);
    }

    fn push_unknown(&mut self) {
        let add = || self.model.add_value(Rule::NeverUniform, Span::default());
        let unknown = *self.masks.unknown.get_or_insert_with(add);
        self.model.values.push(unknown);
    }
}

/// Such as `debug-location !7`, which stands among the operands.
fn is_debug_info(operand: &[u8]) -> bool {
    operand.starts_with(b"debug-")
}
