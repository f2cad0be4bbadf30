//! Types, taken apart on demand.

use bstr::BStr;

use crate::name::decimal;
use crate::read::Cursor;

/// The text of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type<'t>(&'t BStr);

/// The outermost level of a type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape<'t> {
    /// `void`.
    Void,
    /// An integer of so many bits.
    Integer(u32),
    /// A floating-point number of so many bits.
    Float(u32),
    /// A pointer, opaque or typed, with its address space unless that is given by a name.
    Pointer(Option<u32>),
    /// A vector of a fixed length.
    Vector(u64, Type<'t>),
    /// An array.
    Array(u64, Type<'t>),
    /// A structure.
    Struct {
        /// Whether it has no padding.
        packed: bool,
        /// The types of its fields.
        fields: Vec<Type<'t>>,
    },
    /// A name, to look up with [`Module::named_type`](crate::Module::named_type).
    Named,
    /// A function, with the type of its result.
    Function(Type<'t>),
    /// A token, a label, metadata, a scalable vector or a target's own type.
    Other,
}

impl<'t> Type<'t> {
    #[inline]
    pub(crate) fn new(text: &'t [u8]) -> Self {
        Self(BStr::new(text))
    }

    /// The type as it was written.
    pub fn text(self) -> &'t BStr {
        self.0
    }

    /// Takes the type apart, by one level.
    pub fn shape(self) -> Shape<'t> {
        match &**self.0 {
            b"void" => Shape::Void,
            b"ptr" => Shape::Pointer(Some(0)),
            [start @ .., digit @ b'0'..=b'9', b')'] if start == b"ptr addrspace(" => {
                Shape::Pointer(Some((digit - b'0').into()))
            }
            b"half" | b"bfloat" => Shape::Float(16),
            b"float" => Shape::Float(32),
            b"double" => Shape::Float(64),
            b"x86_fp80" => Shape::Float(80),
            b"fp128" | b"ppc_fp128" => Shape::Float(128),
            [.., b'*' | b')'] => self.suffixed_shape().unwrap_or(Shape::Other),
            [b'%', ..] => Shape::Named,
            [b'i', digits @ ..] => {
                decimal(digits).map_or(Shape::Other, |bits| Shape::Integer(bits as u32))
            }
            _ => self.aggregate_shape().unwrap_or(Shape::Other),
        }
    }

    /// Whether this is `void`, or a function that returns it.
    pub(crate) fn returns_void(self) -> bool {
        match self.shape() {
            Shape::Function(result) => result.0 == "void",
            shape => shape == Shape::Void,
        }
    }

    /// The shape of a type that ends in `*`, `addrspace(N)`, `addrspace(N)*` or parameters.
    fn suffixed_shape(self) -> Option<Shape<'t>> {
        let text: &'t [u8] = self.0;
        let mut cursor = Cursor::new(text, 0);
        let mut shape = Shape::Other;
        let mut address_space = Some(0);
        let mut previous: &[u8] = b"";
        while !cursor.at_end() {
            let (start, end_of_previous) = (cursor.pos, cursor.end);
            if cursor.peek() == b'(' {
                cursor.skip_bracketed().ok()?;
                shape = match previous {
                    b"addrspace" => {
                        let number = Cursor::new(text, start + 1).number().ok();
                        address_space = number.and_then(|number| u32::try_from(number).ok());
                        Shape::Pointer(address_space)
                    }
                    b"target" => Shape::Other,
                    _ => Shape::Function(Type::new(&text[..end_of_previous])),
                };
                if previous == b"addrspace" {
                    previous = b"(address space)";
                    continue;
                }
            } else if &text[cursor.token().ok()?.range()] == b"*" {
                let is_qualified = previous == b"(address space)";
                shape = Shape::Pointer(if is_qualified { address_space } else { Some(0) });
            }
            previous = &text[start..cursor.end];
        }
        Some(shape)
    }

    fn aggregate_shape(self) -> Option<Shape<'t>> {
        let text: &'t [u8] = self.0;
        let mut cursor = Cursor::new(text, 0);
        let angled = cursor.eat(b'<');
        if cursor.eat(b'{') {
            let mut fields = Vec::new();
            while cursor.peek() != b'}' {
                fields.push(Type::new(&text[cursor.ty().ok()?.range()]));
                cursor.eat(b',');
            }
            return Some(Shape::Struct {
                packed: angled,
                fields,
            });
        }
        if !angled && !cursor.eat(b'[') {
            return None;
        }
        let length = cursor.number().ok()?;
        cursor.expect_keyword("x").ok()?;
        let element = Type::new(&text[cursor.ty().ok()?.range()]);
        Some(if angled {
            Shape::Vector(length, element)
        } else {
            Shape::Array(length, element)
        })
    }
}
