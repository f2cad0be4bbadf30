//! Sizes of types, with natural alignment and 64-bit pointers whatever the data layout says.

use wavelens_llvm::{Module, Shape, Type};

/// A type with more parts than this, or one that contains itself, has no layout.
const MAX_PARTS: usize = 512;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub size: u64,
    align: u64,
}

impl Layout {
    pub fn of<'m>(module: &Module<'m>, ty: Type<'m>) -> Option<Self> {
        let mut fuel = MAX_PARTS;
        Self::measure(module, ty, &mut fuel)
    }

    /// Where the last of `fields` starts.
    pub fn offset<'m>(module: &Module<'m>, fields: &[Type<'m>], packed: bool) -> Option<u64> {
        let mut fuel = MAX_PARTS;
        Some(Self::place(module, fields, packed, &mut fuel)?.0)
    }

    fn measure<'m>(module: &Module<'m>, ty: Type<'m>, fuel: &mut usize) -> Option<Self> {
        *fuel = fuel.checked_sub(1)?;
        let natural = |size: u64| {
            let size = size.checked_next_power_of_two()?;
            Some(Self { size, align: size })
        };
        match ty.shape() {
            Shape::Integer(bits) | Shape::Float(bits) => natural(bits.div_ceil(8).into()),
            Shape::Pointer(_) => natural(8),
            Shape::Vector(length, element) => natural(
                Self::measure(module, element, fuel)?
                    .size
                    .checked_mul(length)?,
            ),
            Shape::Array(length, element) => {
                let element = Self::measure(module, element, fuel)?;
                let size = element.size.checked_mul(length)?;
                Some(Self { size, ..element })
            }
            Shape::Struct { packed, fields } => Some(Self::place(module, &fields, packed, fuel)?.1),
            Shape::Named => Self::measure(module, module.named_type(ty)?, fuel),
            _ => None,
        }
    }

    /// Where the last field starts, and the layout of the whole.
    fn place<'m>(
        module: &Module<'m>,
        fields: &[Type<'m>],
        packed: bool,
        fuel: &mut usize,
    ) -> Option<(u64, Self)> {
        let (mut start, mut end, mut align) = (0, 0_u64, 1);
        for &field in fields {
            let field = Self::measure(module, field, fuel)?;
            let field_align = if packed { 1 } else { field.align };
            start = end.checked_next_multiple_of(field_align)?;
            end = start.checked_add(field.size)?;
            align = align.max(field_align);
        }
        let size = end.checked_next_multiple_of(align)?;
        Some((start, Self { size, align }))
    }
}
