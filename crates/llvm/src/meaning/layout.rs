//! Where the scalars of a type lie in memory, in bits.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelens_targets::Arch;

use super::data_layout::{DataLayout, implied};
use crate::module::Module;
use crate::types::{Shape, Type};

/// A type that is nested more deeply has no layout here, which bounds the recursion.
const MAX_DEPTH: u32 = 32;
const MAX_SIZE: u32 = 1 << 31;

#[derive(Clone)]
pub(super) struct Layout {
    /// Without the padding that fills its last byte, or that follows it in an array.
    pub size: u32,
    alignment: u32,
    depth: u32,
    /// How many scalars it holds, or `u32::MAX` if that is more.
    num_scalars: u32,
    pub form: Form,
}

#[derive(Clone)]
pub(super) enum Form {
    Scalar,
    Vector {
        length: u32,
        lane: u32,
    },
    Array(u32, Arc<Layout>),
    /// Each field with its offset.
    Struct(Arc<[(u32, Layout)]>),
}

impl Layout {
    fn scalar(size: u32, alignment: u32) -> Self {
        Self {
            size,
            alignment,
            depth: 0,
            num_scalars: 1,
            form: Form::Scalar,
        }
    }

    /// What a load or a store touches.
    pub fn stored_size(&self) -> u32 {
        self.size.next_multiple_of(8)
    }

    /// The distance between two of them in an array.
    pub fn stride(&self) -> u32 {
        self.size.next_multiple_of(self.alignment)
    }

    /// The offset and the layout of one field or element of an aggregate.
    pub fn field(&self, index: u64) -> Option<(u32, &Layout)> {
        match &self.form {
            Form::Array(length, element) if index < u64::from(*length) => {
                Some((index as u32 * element.stride(), element))
            }
            Form::Struct(fields) => {
                let (offset, field) = fields.get(usize::try_from(index).ok()?)?;
                Some((*offset, field))
            }
            _ => None,
        }
    }

    /// Appends where its scalars lie, if they are at most `limit`.
    pub fn scalars(&self, limit: usize, out: &mut Vec<Range<u32>>) -> Option<()> {
        (self.num_scalars as usize <= limit).then(|| self.append_scalars(0, out))
    }

    fn append_scalars(&self, at: u32, out: &mut Vec<Range<u32>>) {
        match &self.form {
            Form::Scalar if self.size == 0 => {}
            Form::Scalar => out.push(at..at + self.size),
            &Form::Vector { length, lane } => {
                out.extend((0..length).map(|index| at + index * lane..at + (index + 1) * lane));
            }
            Form::Array(length, element) => (0..*length)
                .for_each(|index| element.append_scalars(at + index * element.stride(), out)),
            Form::Struct(fields) => {
                (fields.iter()).for_each(|(offset, field)| field.append_scalars(at + offset, out));
            }
        }
    }
}

/// The layouts of a module's types.
pub(crate) struct Layouts {
    data: DataLayout,
    /// By where the type's definition starts in the text.
    named: Named,
}

type Named = FxHashMap<usize, Option<Layout>>;

impl Layouts {
    pub fn new(module: &Module<'_>, arch: Arch) -> Option<Self> {
        let data = match module.data_layout() {
            Some(text) => DataLayout::parse(&text),
            // The layout that is missing may have had short pointers.
            None if module.is_excerpt && arch == Arch::Nvptx => None,
            None => DataLayout::parse(implied(arch, &module.triple().unwrap_or_default())),
        }?;
        let mut spans: Vec<_> = module.types.values().map(|span| span.range()).collect();
        spans.sort_unstable_by_key(|span| span.start);
        let mut named = Named::default();
        for span in spans.into_iter().filter(|span| !span.is_empty()) {
            define(&data, module, &mut named, Type::new(&module.text[span]), 0);
        }
        Some(Self { data, named })
    }

    /// The width of the addresses in `space`, if they are plain numbers of at most 64 bits.
    pub(super) fn address_width(&self, space: u32) -> Option<u32> {
        let pointer = self.data.pointer(space)?;
        (pointer.index_width == pointer.size && (1..=64).contains(&pointer.size))
            .then_some(pointer.size)
    }

    pub(super) fn of(&self, module: &Module<'_>, ty: Type<'_>) -> Option<Layout> {
        lay_out(&self.data, ty, 0, &mut |name, _| {
            let definition = module.named_type(name)?;
            self.named.get(&position(module, definition))?.clone()
        })
    }
}

fn position(module: &Module<'_>, definition: Type<'_>) -> usize {
    definition.text().as_ptr().addr() - module.text.as_ptr().addr()
}

fn define(
    data: &DataLayout,
    module: &Module<'_>,
    named: &mut Named,
    definition: Type<'_>,
    depth: u32,
) -> Option<Layout> {
    let key = position(module, definition);
    if let Some(known) = named.get(&key) {
        return known.clone();
    }
    // A type that contains itself finds this.
    named.insert(key, None);
    let layout = lay_out(data, definition, depth, &mut |name, depth| {
        define(data, module, named, module.named_type(name)?, depth + 1)
    });
    named.insert(key, layout.clone());
    layout
}

fn lay_out(
    data: &DataLayout,
    ty: Type<'_>,
    depth: u32,
    look_up: &mut dyn FnMut(Type<'_>, u32) -> Option<Layout>,
) -> Option<Layout> {
    let layout = match (depth < MAX_DEPTH).then(|| ty.shape())? {
        Shape::Integer(bits) => Layout::scalar(bits, data.integer_alignment(bits)?),
        Shape::Float(bits) => Layout::scalar(bits, data.float_alignment(bits)?),
        Shape::Pointer(space) => {
            let pointer = data.pointer(space?)?;
            Layout::scalar(pointer.size, pointer.alignment)
        }
        Shape::Named => look_up(ty, depth)?,
        Shape::Vector(length, element) => {
            let length = u32::try_from(length).ok()?;
            let lane = lay_out(data, element, depth + 1, look_up)?.size;
            let size = lane.checked_mul(length).filter(|&size| size > 0)?;
            Layout {
                num_scalars: length,
                form: Form::Vector { length, lane },
                ..Layout::scalar(size, data.vector_alignment(size)?)
            }
        }
        Shape::Array(length, element) => {
            let length = u32::try_from(length).ok()?;
            let element = lay_out(data, element, depth + 1, look_up)?;
            Layout {
                size: element.stride().checked_mul(length)?,
                alignment: element.alignment,
                depth: element.depth + 1,
                // An empty type counts as one, so that a limit on scalars bounds the work.
                num_scalars: element.num_scalars.saturating_mul(length).max(1),
                form: Form::Array(length, Arc::new(element)),
            }
        }
        Shape::Struct { packed, fields } => {
            let fields = fields.into_iter();
            let fields = fields.map(|field| lay_out(data, field, depth + 1, look_up));
            lay_out_struct(data, packed, fields)?
        }
        _ => return None,
    };
    (layout.size < MAX_SIZE && layout.depth < MAX_DEPTH).then_some(layout)
}

fn lay_out_struct(
    data: &DataLayout,
    packed: bool,
    fields: impl Iterator<Item = Option<Layout>>,
) -> Option<Layout> {
    let (mut size, mut alignment, mut depth, mut num_scalars) = (0_u32, 8, 0, 0_u32);
    let mut placed = Vec::new();
    for field in fields {
        let field = field?;
        let own_alignment = if packed { 8 } else { field.alignment };
        let offset = size.checked_next_multiple_of(own_alignment)?;
        size = offset.checked_add(field.stride())?;
        alignment = alignment.max(own_alignment);
        depth = depth.max(field.depth);
        num_scalars = num_scalars.saturating_add(field.num_scalars);
        placed.push((offset, field));
    }
    Some(Layout {
        size: size.checked_next_multiple_of(alignment)?,
        alignment: match packed {
            true => 8,
            false => alignment.max(data.aggregate_alignment),
        },
        depth: depth + 1,
        num_scalars: num_scalars.max(1),
        form: Form::Struct(placed.into()),
    })
}
