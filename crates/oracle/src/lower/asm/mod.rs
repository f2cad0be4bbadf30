//! Lowers inline asm that has no branch, one instruction after another.
//!
//! The targets' crate parses the template, and names the intrinsic behind an instruction that
//! involves other threads. What the instructions compute is written down here.

mod amdgpu;
mod ptx;

use wavelens_llvm::Instruction;
use wavelens_targets::Arch;
use wavelens_targets::asm::{Asm, Binding, Operand, Statement, Term, bindings};

use super::calls::synchronization;
use super::layout::Scalar;
use super::{Lowering, region, result_type, width};
use crate::execute::arithmetic::truncate;
use crate::program::{Access, Binary, Content, Flags, Maths, Op, Register};

struct Template<'l, 'a> {
    lowering: &'l mut Lowering<'a>,
    call: Instruction<'l>,
    bindings: &'l [Binding],
    /// What the placeholders hold now, and then the registers that the template declares.
    registers: Vec<Register>,
    carry: Register,
    /// That of the current instruction.
    predicate: Option<Register>,
}

impl Lowering<'_> {
    /// Adds nothing unless it knows every instruction.
    pub(super) fn inline_asm(&mut self, call: Instruction, constraints: &str) -> Option<()> {
        let start = self.insts.len();
        let lowered = self.template(call, constraints);
        if lowered.is_none() {
            self.insts.truncate(start);
        }
        lowered
    }

    fn template(&mut self, call: Instruction, constraints: &str) -> Option<()> {
        let arch = self.links.device.arch?;
        let code = call.operand(0)?.asm_template()?;
        let (asm, bindings) = (
            Asm::parse(arch, str::from_utf8(&code).ok()?),
            bindings(constraints),
        );
        let classes: Vec<_> = constraints
            .split(',')
            .filter(|it| !it.starts_with('~'))
            .collect();
        let is_scalar = |binding: &Binding| {
            let class = classes
                .get(binding.register)
                .map(|it| it.trim_start_matches(['=', '&']));
            arch == Arch::Amdgcn && class != Some("v")
        };
        let mut registers = vec![self.unknown; bindings.len() + asm.num_locals];
        for (register, binding) in registers.iter_mut().zip(&bindings) {
            (!binding.is_memory).then_some(())?;
            let argument = binding.argument.and_then(|it| call.arguments().nth(it));
            if let Some(argument) = argument.filter(|it| width(it.ty()).is_some()) {
                *register = self.register(argument);
                if is_scalar(binding) && argument.value().is_some() {
                    *register = self.scalar(*register);
                }
            }
        }
        let mut template = Template {
            carry: self.unknown,
            lowering: self,
            call,
            bindings: &bindings,
            registers,
            predicate: None,
        };
        for statement in &asm.statements {
            template.predicate = match &statement.predicate {
                Some(predicate) => Some(template.read(predicate, 1)?),
                None => None,
            };
            match (statement.intrinsic(arch), arch) {
                (Some(call), _) => template.intrinsic(statement, &call.name, &call.arguments),
                (None, Arch::Nvptx) => template.ptx(statement),
                (None, _) => template.amdgpu(statement),
            }?;
        }
        template.finish()
    }
}

impl Template<'_, '_> {
    fn finish(self) -> Option<()> {
        if !self.call.has_result() {
            return Some(());
        }
        let ty = result_type(self.call);
        let scalars = self.lowering.scalars(ty)?;
        let outputs: Vec<_> = self
            .bindings
            .iter()
            .filter(|it| it.result.is_some())
            .collect();
        (outputs.len() == scalars.len()).then_some(())?;
        let result = |(output, Scalar { space, width, .. }): (&&Binding, _)| {
            let bits = self.registers[output.register];
            match space.filter(|_| width < 64) {
                Some(space) => Some(
                    self.lowering
                        .temporary(64, Op::Aperture(bits, region(space)?)),
                ),
                None => Some(
                    self.lowering
                        .with_constant(Binary::And, bits, truncate(!0, width)),
                ),
            }
        };
        let parts: Option<Vec<_>> = outputs.iter().zip(scalars).map(result).collect();
        self.lowering
            .define(self.call, width(ty).is_some(), &parts?);
        Some(())
    }

    /// An instruction that does what the intrinsic `name` does with the operands at `positions`.
    fn intrinsic(&mut self, statement: &Statement, name: &str, positions: &[usize]) -> Option<()> {
        let operands = positions
            .iter()
            .filter_map(|&it| statement.operands.get(it));
        let is_whole_warp = matches!(
            statement.operands[..],
            [Operand::Plain(Term::Integer(-1 | 0xffff_ffff))]
        );
        if let Some(barrier) = synchronization(name, is_whole_warp) {
            let op = if self.predicate.is_none() {
                barrier
            } else {
                Op::MayWait
            };
            self.lowering.temporary(64, op);
            return Some(());
        }
        if let "llvm.nvvm.exit" | "llvm.amdgcn.endpgm" = name {
            let never = self.lowering.constant(0);
            self.run(64, Op::Kill(never));
            return Some(());
        }
        let arguments: Option<Vec<_>> = operands.map(|it| self.read(it, 32)).collect();
        let mut words = [""; 4];
        let given = name.strip_prefix("llvm.nvvm.")?.split('.');
        words
            .iter_mut()
            .zip(given)
            .for_each(|(word, text)| *word = text);
        (!statement.opcode.ends_with(".f32")).then_some(())?;
        let op = self.lowering.nvptx(&arguments?, words)?;
        let result = self.run(32, op);
        match *statement.operands.first()? {
            Operand::Pair(value, flag) => {
                self.write_term(value, result)?;
                self.write_term(flag, self.lowering.unknown)
            }
            ref target => self.write(target, result),
        }
    }

    /// Adds a step for the threads whose predicate holds.
    fn run(&mut self, width: u32, op: Op) -> Register {
        let result = self.lowering.temporary(width, op);
        if let Some(predicate) = self.predicate
            && let Some(inst) = self.lowering.insts.pop()
        {
            self.lowering
                .temporary(64, Op::When(predicate, Box::new(inst)));
        }
        result
    }

    fn binary(&mut self, op: Binary, width: u32, a: Register, b: Register) -> Register {
        self.lowering
            .temporary(width, Op::Binary(op, Flags::default(), [a, b]))
    }

    fn apply(&mut self, maths: Maths, width: u32, given: &[Register]) -> Option<Register> {
        let mut operands = [self.lowering.constant(0); 3];
        operands.get_mut(..given.len())?.copy_from_slice(given);
        Some(self.lowering.temporary(width, Op::Apply(maths, operands)))
    }

    fn slot(&mut self, term: Term) -> Option<&mut Register> {
        let place = match term {
            Term::Placeholder(number) => self.bindings.get(number)?.register,
            Term::Local(number) => self.bindings.len() + number,
            _ => return None,
        };
        self.registers.get_mut(place)
    }

    fn read_term(&mut self, term: Term, width: u32) -> Option<Register> {
        let bits = match term {
            Term::Integer(value) => {
                return Some(self.lowering.constant(truncate(value as u64, width)));
            }
            Term::Float(value) if width == 32 => {
                return Some(self.lowering.constant((value as f32).to_bits().into()));
            }
            Term::Name(name) => {
                let name = name.strip_prefix('%')?;
                let (register, axis) = name.split_once('.').unwrap_or((name, ""));
                let op = self.lowering.special_register(register, axis)?;
                self.lowering.temporary(32, op)
            }
            _ => *self.slot(term)?,
        };
        Some(
            self.lowering
                .with_constant(Binary::And, bits, truncate(!0, width)),
        )
    }

    fn read(&mut self, operand: &Operand, width: u32) -> Option<Register> {
        match *operand {
            Operand::Plain(term) => self.read_term(term, width),
            Operand::Not(term) => {
                let truth = self.read_term(term, 1)?;
                Some(self.lowering.equals(truth, 0))
            }
            _ => None,
        }
    }

    fn read_all(&mut self, operands: &[Operand], width: u32) -> Option<Vec<Register>> {
        operands.iter().map(|it| self.read(it, width)).collect()
    }

    /// Where the predicate is false, the register keeps what it held.
    fn write_term(&mut self, term: Term, mut value: Register) -> Option<()> {
        if term == Term::Name("_") {
            return Some(());
        }
        if let Some(predicate) = self.predicate {
            let old = *self.slot(term)?;
            value = self
                .lowering
                .temporary(64, Op::Select([predicate, value, old]));
        }
        *self.slot(term)? = value;
        Some(())
    }

    fn write(&mut self, operand: &Operand, value: Register) -> Option<()> {
        match *operand {
            Operand::Plain(term) => self.write_term(term, value),
            _ => None,
        }
    }

    /// `base` plus `offset`, in the address space `space`.
    fn address(&mut self, base: Term, offset: i64, space: u32) -> Option<Register> {
        let base = self.read_term(base, 64)?;
        let sum = self
            .lowering
            .with_constant(Binary::Add, base, offset as u64);
        Some(match region(space) {
            Some(region) => self.lowering.temporary(64, Op::Aperture(sum, region)),
            None => sum,
        })
    }

    /// Loads consecutive elements of `width` bits into the terms of `target`.
    fn load(
        &mut self,
        target: &Operand,
        base: Register,
        width: u32,
        access: Access,
        content: Content,
    ) -> Option<()> {
        for (place, term) in (0..).zip(target.terms()) {
            let address =
                self.lowering
                    .with_constant(Binary::Add, base, place * u64::from(width / 8));
            let value = self.run(
                width,
                Op::Load {
                    address,
                    access,
                    content,
                },
            );
            self.write_term(term, value)?;
        }
        Some(())
    }
}
