//! Lowers addresses, loads and stores.

use wavelens_llvm::{Instruction, Opcode, Operand, Shape, Type};

use super::layout::Scalar;
use super::{Lowering, region, width};
use crate::program::{Access, Binary, Content, Flags, Inst, Op, Register};

impl Lowering<'_> {
    pub(super) fn address(&mut self, inst: Instruction) -> Option<Op> {
        width(inst.operand(0)?.ty())?;
        let mut address = self.operand(inst, 0)?;
        let mut ty = inst.stated_type();
        let mut shape = Shape::Array(0, ty);
        let mut offset = 0_u64;
        for index in inst.operands().skip(1) {
            ty = match shape {
                Shape::Array(_, element) | Shape::Vector(_, element) => {
                    let widen = Op::Resize {
                        from: width(index.ty())?,
                        operand: self.register(index),
                        signed: true,
                        flags: Flags::default(),
                    };
                    let stride = self.layout(element)?.size;
                    let index = self.temporary(64, widen);
                    let step = self.with_constant(Binary::Mul, index, stride);
                    address = self.arithmetic(Binary::Add, address, step);
                    element
                }
                Shape::Struct { fields, .. } => {
                    let field = usize::try_from(index.integer()?).ok()?;
                    offset = offset.wrapping_add(*self.layout(ty)?.fields.get(field)?);
                    *fields.get(field)?
                }
                _ => return None,
            };
            shape = self.module.named_type(ty).unwrap_or(ty).shape();
        }
        let offset = self.constant(offset);
        let sum = Op::Binary(Binary::Add, Flags::default(), [address, offset]);
        let pointer = *self
            .layout(inst.operand(0)?.ty())?
            .scalars
            .as_ref()?
            .first()?;
        Some(match pointer.space.and_then(region) {
            // A short pointer wraps around.
            Some(region) if pointer.width == 32 => Op::Aperture(self.temporary(64, sum), region),
            _ => sum,
        })
    }

    pub(super) fn load(&mut self, inst: Instruction) -> Option<()> {
        let (base, access) = (self.operand(inst, 0)?, self.access(inst));
        self.load_at(inst, base, inst.stated_type(), access)
    }

    /// Defines the result of `inst`, which has the type `ty`.
    pub(super) fn load_at(
        &mut self,
        inst: Instruction,
        base: Register,
        ty: Type,
        access: Access,
    ) -> Option<()> {
        let scalars = self.addressable_scalars(ty)?;
        let results = self.registers_of(inst.value().index(), ty);
        for (result, scalar) in results.zip(scalars) {
            let (width, address) = (scalar.width, self.offset(base, scalar));
            let content = match scalar.format {
                _ if access.is_atomic => Content::Lock,
                format => format.map_or(Content::Integer, Content::Float),
            };
            let op = Op::Load {
                address,
                access,
                content,
            };
            match scalar.space.filter(|_| width < 64).map(region) {
                None => self.insts.push(Inst { result, width, op }),
                Some(Some(region)) => {
                    let op = Op::Aperture(self.temporary(width, op), region);
                    self.insts.push(Inst { result, width, op });
                }
                // The executor's other addresses do not fit in a short pointer.
                Some(None) => self.has_gaps = true,
            }
        }
        Some(())
    }

    pub(super) fn store(&mut self, inst: Instruction) -> Option<()> {
        let (base, access) = (self.operand(inst, 1)?, self.access(inst));
        self.store_at(base, inst.operand(0)?, access)
    }

    pub(super) fn store_at(&mut self, base: Register, data: Operand, access: Access) -> Option<()> {
        let ty = data.ty();
        let scalars = self.addressable_scalars(ty)?;
        let stored: u64 = scalars.iter().map(|s| u64::from(s.width.div_ceil(8))).sum();
        let is_padded = !ty.text().starts_with(b"<") && width(ty).is_none();
        let size = self.layout(ty)?.size;
        if is_padded && stored < size {
            let padding = Op::Fill([base, self.unknown, self.constant(size)]);
            self.temporary(64, padding);
        }
        for (value, scalar) in self.parts(data).into_iter().zip(scalars) {
            let address = self.offset(base, scalar);
            self.temporary(
                scalar.width,
                Op::Store {
                    address,
                    value,
                    access,
                },
            );
        }
        Some(())
    }

    /// The scalars that a load or a store moves, if each starts a byte.
    fn addressable_scalars(&mut self, ty: Type) -> Option<Vec<Scalar>> {
        let scalars = self.scalars(ty)?;
        (scalars.iter().all(|scalar| scalar.offset % 8 == 0)).then_some(scalars)
    }

    fn offset(&mut self, base: Register, scalar: Scalar) -> Register {
        match scalar.offset / 8 {
            0 => base,
            bytes => self.with_constant(Binary::Add, base, bytes),
        }
    }

    /// Makes unknown the memory that an instruction beyond the executor may write.
    pub(super) fn forget_what_is_written(&mut self, inst: Instruction) {
        let (address, value) = match inst.opcode() {
            Opcode::Store => (1, 0),
            Opcode::AtomicRmw | Opcode::CmpXchg => (0, 1),
            Opcode::VaArg => {
                self.temporary(64, Op::Clobber);
                return;
            }
            _ => return,
        };
        let layout = inst.operand(value).and_then(|v| self.layout(v.ty()));
        let op = match (self.operand(inst, address), layout) {
            (Some(address), Some(layout)) => {
                Op::Fill([address, self.unknown, self.constant(layout.size)])
            }
            _ => Op::Clobber,
        };
        self.temporary(64, op);
    }
}
