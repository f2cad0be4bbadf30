//! Constants, and the addresses and initialisers of globals.

use wavelens_llvm::{Constant, ConstantKind, Function, Module, Opcode, Shape, Type, Variable};

use super::{Links, format, width};
use crate::execute::arithmetic::{signed, truncate};
use crate::execute::memory::{GLOBALS, LOCAL, ROUTINES, SMALL_SPACING, SPACING, VARIABLES};
use crate::program::{Format, Global};

/// The contents of a larger global are unknown.
const MAX_IMAGE: u64 = 1 << 20;

/// What a scalar holds, or each scalar of a stretch.
#[derive(Clone, Copy)]
pub(super) enum Literal {
    Bits(u64),
    Undefined,
}

/// A stretch of a constant, in bits. What lies in no stretch is unknown.
pub(super) struct Piece {
    pub offset: u64,
    pub length: u64,
    pub literal: Literal,
}

/// Initialisers that have yet to be read, each with the number of its global.
type Pending<'m> = Vec<(usize, Constant<'m>)>;

impl Links {
    /// Also gives addresses and contents to the globals that `constant` leads to.
    pub fn pieces<'m>(&mut self, module: &'m Module<'m>, constant: Constant<'m>) -> Vec<Piece> {
        let mut pending = Pending::new();
        let pieces = self.flatten(module, constant, &mut pending);
        while let Some((number, initialiser)) = pending.pop() {
            let size = self.layouts.of(module, initialiser.ty()).map(|it| it.size);
            if let Some(size @ ..=MAX_IMAGE) = size {
                let pieces = self.flatten(module, initialiser, &mut pending);
                self.globals[number].image = Some(image(&pieces, size));
            }
        }
        pieces
    }

    fn flatten<'m>(
        &mut self,
        module: &'m Module<'m>,
        whole: Constant<'m>,
        pending: &mut Pending<'m>,
    ) -> Vec<Piece> {
        let (mut pieces, mut open) = (Vec::new(), vec![(0_u64, whole)]);
        while let Some((offset, constant)) = open.pop() {
            let (ty, kind) = (constant.ty(), constant.kind(module));
            let Some(layout) = self.layouts.of(module, ty) else {
                continue;
            };
            let mut add = |start: u64, length, literal| {
                pieces.push(Piece {
                    offset: offset.saturating_add(start),
                    length,
                    literal,
                });
            };
            let length = match layout.scalars.as_deref() {
                Some([scalar]) => scalar.width.into(),
                _ => layout.size.saturating_mul(8),
            };
            let elements = match (kind, ty.shape()) {
                (ConstantKind::Elements(elements), _) => elements,
                (ConstantKind::Splat(element), Shape::Vector(count @ ..=1024, _)) => {
                    vec![element; count as usize]
                }
                (kind, _) => {
                    match kind {
                        ConstantKind::Undefined => add(0, length, Literal::Undefined),
                        ConstantKind::Zero => add(0, length, Literal::Bits(0)),
                        ConstantKind::String(bytes) => (0..)
                            .zip(bytes.iter())
                            .for_each(|(at, &byte)| add(at * 8, 8, Literal::Bits(byte.into()))),
                        _ => (self.scalar(module, constant, pending).into_iter())
                            .for_each(|bits| add(0, length, Literal::Bits(bits))),
                    }
                    continue;
                }
            };
            for (index, element) in elements.into_iter().enumerate() {
                if let Some(start) = layout.start_of(index as u64) {
                    open.push((offset.saturating_add(start), element));
                }
            }
        }
        pieces
    }

    /// A number or an address, through any casts and constant offsets.
    fn scalar<'m>(
        &mut self,
        module: &'m Module<'m>,
        mut constant: Constant<'m>,
        pending: &mut Pending<'m>,
    ) -> Option<u64> {
        let mut offset = 0_u64;
        let base = loop {
            let bits = width(constant.ty())?;
            match constant.kind(module) {
                ConstantKind::Zero => break 0,
                ConstantKind::Integer(integer) => break integer as u64,
                ConstantKind::Function(function) => break self.function_address(function),
                ConstantKind::Variable(variable) => break self.variable_address(variable, pending),
                ConstantKind::Cast(
                    Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::PtrToInt | Opcode::IntToPtr,
                    operand,
                ) if width(operand.ty()) == Some(bits) => constant = operand,
                ConstantKind::Address(indexed, operands) => {
                    let (&pointer, indices) = operands.split_first()?;
                    offset = offset.wrapping_add(self.offset(module, indexed, indices)?);
                    constant = pointer;
                }
                _ => {
                    break float(
                        format(constant.ty())?,
                        str::from_utf8(constant.text()).ok()?,
                    )?;
                }
            }
        };
        Some(base.wrapping_add(offset))
    }

    fn offset<'m>(
        &mut self,
        module: &'m Module<'m>,
        mut ty: Type<'m>,
        indices: &[Constant<'m>],
    ) -> Option<u64> {
        let (mut shape, mut offset) = (Shape::Array(0, ty), 0_u64);
        for index in indices {
            let ConstantKind::Integer(bits) = index.kind(module) else {
                return None;
            };
            let index = signed(bits as u64, width(index.ty())?) as u64;
            let step;
            (step, ty) = match shape {
                Shape::Array(_, element) | Shape::Vector(_, element) => {
                    let stride = self.layouts.of(module, element)?.size;
                    (stride.wrapping_mul(index), element)
                }
                Shape::Struct { fields, .. } => (
                    self.layouts.of(module, ty)?.start_of(index)? / 8,
                    *fields.get(index as usize)?,
                ),
                _ => return None,
            };
            offset = offset.wrapping_add(step);
            shape = module.named_type(ty).unwrap_or(ty).shape();
        }
        Some(offset)
    }

    pub fn function_address(&mut self, function: Function) -> u64 {
        if !function.is_definition() {
            return self.opaque_address(&[b"@", &*function.name()].concat());
        }
        let number = *self
            .routine_numbers
            .entry(function.index())
            .or_insert_with(|| {
                self.functions.push(function.index());
                self.functions.len() - 1
            });
        ROUTINES + number as u64
    }

    /// The address of a global whose contents are unknown.
    pub fn opaque_address(&mut self, name: &[u8]) -> u64 {
        GLOBALS + self.number(name) as u64 * SPACING
    }

    fn number(&mut self, name: &[u8]) -> usize {
        *self.numbers.entry(name.to_vec()).or_insert_with(|| {
            self.globals.push(Global {
                is_constant: false,
                image: Some(Vec::new()),
            });
            self.globals.len() - 1
        })
    }

    fn variable_address<'m>(&mut self, variable: Variable<'m>, pending: &mut Pending<'m>) -> u64 {
        let next = self.globals.len();
        let number = self.number(variable.name);
        if variable.space == 3 {
            return LOCAL + VARIABLES + number as u64 * SMALL_SPACING;
        }
        if number == next {
            self.globals[number].is_constant = variable.is_constant;
            match variable.initialiser {
                Some(initialiser) => pending.push((number, initialiser)),
                None => self.globals[number].image = None,
            }
        }
        GLOBALS + number as u64 * SPACING
    }
}

fn image(pieces: &[Piece], size: u64) -> Vec<Option<u8>> {
    let mut image = vec![None; size as usize];
    for piece in pieces.iter().filter(|piece| piece.offset % 8 == 0) {
        // The elements of a vector of `i1` share a byte.
        if let (Literal::Bits(bits), 0) = (piece.literal, piece.length % 8) {
            let bytes = bits.to_le_bytes().into_iter().chain(std::iter::repeat(0));
            let places = image.iter_mut().skip((piece.offset / 8) as usize);
            for (place, byte) in places.take((piece.length / 8) as usize).zip(bytes) {
                *place = Some(byte);
            }
        }
    }
    image
}

/// LLVM spells a number in decimal, as the bits of a `double` after `0x`, or as its own bits after
/// `0xH`, `0xR` or `f0x`.
fn float(format: Format, text: &str) -> Option<u64> {
    let hex = |prefix| u64::from_str_radix(text.strip_prefix(prefix)?, 16).ok();
    if let Some(bits) = ["0xH", "0xR", "f0x"].into_iter().find_map(hex) {
        return Some(truncate(bits, format.width()));
    }
    let number = hex("0x").map(f64::from_bits);
    Some(format.encode(number.or_else(|| text.parse().ok())?))
}
