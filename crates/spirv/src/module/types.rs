//! Types, laid out as OpenCL C does. Elsewhere no program can tell how a variable is laid out.

use std::ops::Range;

use rspirv::spirv::{Dim, Op, StorageClass};

use super::annotations::MemberNotes;
use super::{Decorations, Flags, Kind, Module};
use crate::NONE;
use crate::words::Raw;

/// Larger and deeper types have no layout.
const MAX_BITS: u32 = 1 << 30;
pub(super) const MAX_DEPTH: u8 = 32;

#[derive(Clone, Copy)]
pub(crate) struct Type {
    pub shape: Shape,
    /// Without the padding that follows a vector of three.
    pub bits: Option<u32>,
    alignment: u32,
    depth: u8,
    scalars: u32,
    /// Its own, and those that any member makes true of the whole.
    pub flags: Flags,
    /// It is a descriptor, or an array of them.
    pub is_descriptor: bool,
    /// It is declared as an array, which a matrix is not.
    pub is_array: bool,
}

/// Types are named by their places in `Module::types`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Void,
    Bool,
    Integer,
    Float,
    Vector {
        element: u32,
        count: u32,
    },
    /// Or a matrix, whose elements are its columns.
    Array {
        element: u32,
        count: Option<u32>,
    },
    Structure {
        first: u32,
        count: u32,
    },
    /// It may come before its target, which is therefore named by its id.
    Pointer {
        class: Option<StorageClass>,
        target: u32,
    },
    /// An image, a sampler or an acceleration structure. An attachment is read where the thread is.
    Handle {
        is_attachment: bool,
    },
    /// Each thread of the scope with the id `scope` holds some of its elements. It is laid out as an array
    /// of two, whose indices are never known.
    CooperativeMatrix {
        element: u32,
        scope: u32,
    },
    /// A value whose parts cannot be seen, such as the layout of a tensor.
    Opaque,
    Unknown,
}

#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub ty: u32,
    pub offset: u32,
    pub decorations: Decorations,
    /// The offset of its `OpMemberName`.
    pub name: Option<u32>,
}

impl Type {
    const UNKNOWN: &Self = &Self {
        shape: Shape::Unknown,
        bits: None,
        alignment: 8,
        depth: 0,
        scalars: 1,
        flags: Flags::EMPTY,
        is_descriptor: false,
        is_array: false,
    };

    fn new(shape: Shape, bits: Option<u32>) -> Self {
        let bits = bits.filter(|bits| (1..=MAX_BITS).contains(bits));
        Self {
            shape,
            bits,
            alignment: bits.unwrap_or(8).next_power_of_two().max(8),
            is_descriptor: matches!(shape, Shape::Handle { .. }),
            ..*Self::UNKNOWN
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.shape, Shape::Bool | Shape::Integer | Shape::Float)
    }

    pub fn is_composite(&self) -> bool {
        self.depth > 0
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.shape, Shape::Pointer { .. })
    }

    /// Whether it is an image, a sampler or an acceleration structure, or an array of those.
    pub fn holds_handles(&self) -> bool {
        self.is_descriptor && !self.flags.has(Flags::BLOCK | Flags::BUFFER_BLOCK)
    }

    /// For a cooperative matrix, the id of its scope.
    pub fn matrix_scope(&self) -> Option<u32> {
        match self.shape {
            Shape::CooperativeMatrix { scope, .. } => Some(scope),
            _ => None,
        }
    }

    pub fn class(&self) -> Option<StorageClass> {
        match self.shape {
            Shape::Pointer { class, .. } => class,
            _ => None,
        }
    }

    /// The distance between two of them in an array.
    pub fn stride(&self) -> Option<u32> {
        self.bits?.checked_next_multiple_of(self.alignment)
    }
}

impl Module {
    #[inline]
    pub(crate) fn ty(&self, index: u32) -> &Type {
        self.types.get(index as usize).unwrap_or(Type::UNKNOWN)
    }

    /// The type of a value, or the type that `id` is.
    #[inline]
    pub(crate) fn type_of(&self, id: u32) -> &Type {
        self.ty(self.def(id).map_or(NONE, |def| def.ty))
    }

    /// What a pointer of type `pointer` points to.
    #[inline]
    pub(crate) fn target(&self, pointer: &Type) -> &Type {
        match pointer.shape {
            Shape::Pointer { target, .. } => self.type_of(target),
            _ => Type::UNKNOWN,
        }
    }

    pub(crate) fn members(&self, ty: &Type) -> &[Member] {
        match ty.shape {
            Shape::Structure { first, count } => &self.members[first as usize..][..count as usize],
            _ => &[],
        }
    }

    /// The type of the elements of a vector or an array.
    pub(crate) fn element(&self, ty: &Type) -> Option<&Type> {
        match ty.shape {
            Shape::Vector { element, .. } | Shape::Array { element, .. } => Some(self.ty(element)),
            _ => None,
        }
    }

    /// Where a component of a type with a layout starts, and its type.
    pub(crate) fn component(&self, ty: &Type, index: u32) -> Option<(u32, &Type)> {
        ty.bits?;
        match ty.shape {
            Shape::Vector { element, count }
            | Shape::Array {
                element,
                count: Some(count),
            } if index < count => Some((index * self.ty(element).stride()?, self.ty(element))),
            _ => (self.members(ty).get(index as usize)).map(|it| (it.offset, self.ty(it.ty))),
        }
    }

    /// Appends where the scalars of `ty` lie, if it has a layout and at most `limit` of them.
    pub(crate) fn scalars(&self, ty: &Type, limit: usize, out: &mut Vec<Range<u32>>) -> bool {
        let fits = ty.bits.is_some() && ty.scalars as usize <= limit;
        if fits {
            self.append_scalars(ty, 0, out);
        }
        fits
    }

    /// A type with a layout is no deeper than [`MAX_DEPTH`].
    fn append_scalars(&self, ty: &Type, start: u32, out: &mut Vec<Range<u32>>) {
        if !ty.is_composite() {
            return out.extend(ty.bits.map(|bits| start..start + bits));
        }
        for (offset, component) in (0..).map_while(|index| self.component(ty, index)) {
            self.append_scalars(component, start + offset, out);
        }
    }

    /// Gives every definition its type. A type that is used before it is declared is unknown, so
    /// none can contain itself.
    pub(super) fn declare_types(&mut self, notes: &MemberNotes) {
        let mut members = Vec::new();
        for index in 0..self.defs.len() {
            let def = self.defs[index];
            let raw = self.raw(def.at);
            self.defs[index].ty = match def.kind {
                Kind::Type => {
                    let mut ty = self.read_type(raw, notes, &mut members);
                    let decorations = &def.decorations;
                    let own = decorations.flags.only(Flags::BLOCK | Flags::BUFFER_BLOCK);
                    ty.flags.add(own);
                    ty.is_descriptor |= own != Flags::EMPTY;
                    self.members.append(&mut members);
                    self.types.push(ty);
                    self.types.len() as u32 - 1
                }
                Kind::Label | Kind::Set | Kind::Other => NONE,
                _ => self.declared_type(raw.word(1)),
            };
        }
        let is_volatile =
            |it: Decorations| it.flags.has(Flags::VOLATILE) && !it.flags.has(Flags::BUILT_IN);
        self.has_volatile_memory = self.members.iter().any(|it| is_volatile(it.decorations))
            || self.defs.iter().any(|it| is_volatile(it.decorations));
    }

    fn declared_type(&self, id: u32) -> u32 {
        let def = self.def(id).filter(|def| def.kind == Kind::Type);
        def.map_or(NONE, |def| def.ty)
    }

    fn read_type(&self, raw: Raw<'_>, notes: &MemberNotes, members: &mut Vec<Member>) -> Type {
        let pointer_bits = Some(self.pointer_bits.unwrap_or(64));
        let element = self.declared_type(raw.word(2));
        let handle = |is_attachment| Type::new(Shape::Handle { is_attachment }, pointer_bits);
        let array = |count| Type {
            is_array: !raw.is(Op::TypeMatrix),
            ..self.sequence(Shape::Array { element, count }, element, count)
        };
        let pointer = |target| {
            let class = StorageClass::from_u32(raw.word(2));
            Type::new(Shape::Pointer { class, target }, pointer_bits)
        };
        match raw.op() {
            Some(Op::TypeVoid) => Type::new(Shape::Void, None),
            Some(Op::TypeBool) => Type::new(Shape::Bool, Some(8)),
            Some(Op::TypeInt) => Type::new(Shape::Integer, Some(raw.word(2))),
            Some(Op::TypeFloat) => Type::new(Shape::Float, Some(raw.word(2))),
            Some(Op::TypeVector) => {
                let count = raw.word(3);
                let mut ty = self.sequence(Shape::Vector { element, count }, element, Some(count));
                ty.alignment = ty.bits.unwrap_or(8).next_power_of_two().max(8);
                ty
            }
            Some(Op::TypeMatrix) => array(Some(raw.word(3))),
            Some(Op::TypeArray) => {
                array(self.constant(raw.word(3)).and_then(|it| it.try_into().ok()))
            }
            Some(Op::TypeRuntimeArray) => array(None),
            Some(Op::TypeStruct) => self.structure(raw, notes, members),
            Some(Op::TypePointer) => pointer(raw.word(3)),
            Some(Op::TypeUntypedPointerKHR) => pointer(0),
            Some(Op::TypeImage) => handle(matches!(
                Dim::from_u32(raw.word(3)),
                Some(Dim::DimSubpassData | Dim::DimTileImageDataEXT) | None
            )),
            Some(
                Op::TypeSampler
                | Op::TypeSampledImage
                | Op::TypeAccelerationStructureKHR
                | Op::TypePipe
                | Op::TypeReserveId,
            ) => handle(false),
            Some(Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV) => {
                let (scope, bits) = (raw.word(3), self.ty(element).stride());
                let bits = bits.and_then(|it| it.checked_mul(2));
                Type::new(Shape::CooperativeMatrix { element, scope }, bits)
            }
            Some(Op::TypeTensorLayoutNV | Op::TypeTensorViewNV) => {
                Type::new(Shape::Opaque, Some(64))
            }
            _ => *Type::UNKNOWN,
        }
    }

    fn sequence(&self, shape: Shape, element: u32, count: Option<u32>) -> Type {
        let element = self.ty(element);
        let bits = (element.stride().zip(count)).and_then(|(it, count)| it.checked_mul(count));
        Type {
            alignment: element.alignment,
            depth: element.depth.saturating_add(1),
            scalars: element.scalars.saturating_mul(count.unwrap_or(u32::MAX)),
            flags: element.flags,
            is_descriptor: element.is_descriptor,
            ..Type::new(shape, bits.filter(|_| element.depth < MAX_DEPTH))
        }
    }

    fn structure(&self, raw: Raw<'_>, notes: &MemberNotes, members: &mut Vec<Member>) -> Type {
        let id = raw.word(1);
        let is_packed = (self.def(id)).is_some_and(|it| it.decorations.flags.has(Flags::PACKED));
        let (mut end, mut alignment, mut depth, mut scalars) = (Some(0u32), 8, 0, 0u32);
        let mut flags = Flags::EMPTY;
        for (&member, number) in raw.words_from(2).iter().zip(0..) {
            let index = self.declared_type(member);
            let ty = self.ty(index);
            let own_alignment = if is_packed { 8 } else { ty.alignment };
            let offset = end.and_then(|end| end.checked_next_multiple_of(own_alignment));
            end = (offset.zip(ty.stride())).and_then(|(offset, size)| offset.checked_add(size));
            (alignment, depth) = (alignment.max(own_alignment), depth.max(ty.depth));
            scalars = scalars.saturating_add(ty.scalars);
            let (decorations, name) = notes.get(&(id, number)).copied().unwrap_or_default();
            flags.add((decorations.flags | ty.flags).only(Flags::VOLATILE | Flags::BUILT_IN));
            members.push(Member {
                ty: index,
                offset: offset.unwrap_or(0),
                decorations,
                name,
            });
        }
        let shape = Shape::Structure {
            first: self.members.len() as u32,
            count: members.len() as u32,
        };
        let bits = end.and_then(|end| end.checked_next_multiple_of(alignment));
        Type {
            alignment,
            depth: depth.saturating_add(1),
            scalars,
            flags,
            ..Type::new(shape, bits.filter(|_| depth < MAX_DEPTH))
        }
    }
}
