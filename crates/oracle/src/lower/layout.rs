//! Where the scalars of a type lie: naturally aligned, with pointers as wide as the module says.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavelens_llvm::{Module, Shape, Type};

use crate::program::Format;

/// A type with more parts than this, or one that contains itself, has no layout.
const MAX_PARTS: usize = 512;

/// A value with more scalars than this is unknown.
pub(super) const MAX_SCALARS: usize = 64;

/// What LLVM assumes of an AMDGPU module that states no data layout.
const AMDGPU: &str = "p2:32-p3:32-p5:32-p6:32-p7:160-p8:128-p9:192";

#[derive(Clone, Copy)]
pub(super) struct Scalar {
    /// In bits, as it is in memory.
    pub offset: u64,
    pub width: u32,
    /// The address space of a pointer.
    pub space: Option<u32>,
    pub format: Option<Format>,
}

pub(super) struct Layout {
    pub size: u64,
    align: u64,
    /// Where each field of a structure starts.
    pub fields: Vec<u64>,
    /// The bits from one element of a vector or an array to the next.
    stride: Option<u64>,
    /// `None` if there are too many, or one is too wide for a register.
    pub scalars: Option<Vec<Scalar>>,
}

pub(super) struct Layouts {
    /// By address space. The others have 64 bits.
    pointer_widths: Vec<(u32, u32)>,
    known: FxHashMap<Vec<u8>, Rc<Layout>>,
}

impl Layouts {
    pub fn new(module: &Module, triple: &str) -> Self {
        let stated = module.data_layout();
        let default = match triple.split('-').next() {
            Some("nvptx") => "p:32-p1:32-p3:32-p4:32-p5:32",
            _ if triple.starts_with("amdg") => AMDGPU,
            _ => "",
        };
        let pointer = |entry: &str| {
            let mut numbers = entry.strip_prefix('p')?.split(':');
            let space = numbers.next()?.parse().unwrap_or(0);
            Some((
                space,
                numbers.next()?.parse().ok().filter(|&bits| bits > 0)?,
            ))
        };
        let entries = stated.as_deref().unwrap_or(default).split('-');
        Self {
            pointer_widths: entries.filter_map(pointer).collect(),
            known: FxHashMap::default(),
        }
    }

    pub fn of<'m>(&mut self, module: &Module<'m>, ty: Type<'m>) -> Option<Rc<Layout>> {
        let mut fuel = MAX_PARTS;
        self.find(module, ty, &mut fuel)
    }

    fn find<'m>(
        &mut self,
        module: &Module<'m>,
        ty: Type<'m>,
        fuel: &mut usize,
    ) -> Option<Rc<Layout>> {
        if let Some(known) = self.known.get(&**ty.text()) {
            return Some(known.clone());
        }
        *fuel = fuel.checked_sub(1)?;
        let layout = Rc::new(match ty.shape() {
            Shape::Integer(bits) | Shape::Float(bits) => {
                Layout::scalar(bits, None, super::format(ty))?
            }
            Shape::Pointer(space) => {
                let stated = self.pointer_widths.iter().find(|p| Some(p.0) == space);
                Layout::scalar(stated.map_or(64, |p| p.1), Some(space.unwrap_or(0)), None)?
            }
            Shape::Vector(length, element) => {
                let element = self.find(module, element, fuel)?;
                let bits = match element.scalars.as_deref() {
                    Some([scalar]) => scalar.width.into(),
                    _ => element.size.checked_mul(8)?,
                };
                let size = (bits.checked_mul(length)?.div_ceil(8)).checked_next_power_of_two()?;
                element.repeated(length, bits, size, size)
            }
            Shape::Array(length, element) => {
                let element = self.find(module, element, fuel)?;
                let size = element.size.checked_mul(length).filter(|&s| s < 1 << 48)?;
                element.repeated(length, element.size.checked_mul(8)?, size, element.align)
            }
            Shape::Struct { packed, fields } => {
                let fields = fields.into_iter().map(|ty| self.find(module, ty, fuel));
                Layout::structure(&fields.collect::<Option<Vec<_>>>()?, packed)?
            }
            Shape::Named => return self.find(module, module.named_type(ty)?, fuel),
            _ => return None,
        });
        self.known.insert(ty.text().to_vec(), layout.clone());
        Some(layout)
    }
}

impl Layout {
    /// The bit at which field or element number `index` starts.
    pub fn start_of(&self, index: u64) -> Option<u64> {
        match self.stride {
            Some(stride) => stride.checked_mul(index),
            None => self
                .fields
                .get(usize::try_from(index).ok()?)?
                .checked_mul(8),
        }
    }

    fn scalar(width: u32, space: Option<u32>, format: Option<Format>) -> Option<Self> {
        let size = u64::from(width.div_ceil(8)).checked_next_power_of_two()?;
        let scalar = Scalar {
            offset: 0,
            width,
            space,
            format,
        };
        Some(Self {
            size,
            align: size,
            fields: Vec::new(),
            stride: None,
            scalars: (1..=64).contains(&width).then(|| vec![scalar]),
        })
    }

    fn at(&self, bits: u64) -> Option<impl Iterator<Item = Scalar>> {
        Some(self.scalars.as_ref()?.iter().map(move |scalar| Scalar {
            offset: scalar.offset.wrapping_add(bits),
            ..*scalar
        }))
    }

    fn repeated(&self, length: u64, stride: u64, size: u64, align: u64) -> Self {
        let each = self.scalars.as_ref().map_or(usize::MAX, Vec::len).max(1);
        let all = (0..length)
            .flat_map(|index| self.at(index * stride))
            .flatten();
        Self {
            size,
            align,
            fields: Vec::new(),
            stride: Some(stride),
            scalars: (length <= (MAX_SCALARS / each) as u64 && self.scalars.is_some())
                .then(|| all.collect()),
        }
    }

    fn structure(fields: &[Rc<Self>], packed: bool) -> Option<Self> {
        let mut whole = Self {
            size: 0,
            align: 1,
            fields: Vec::new(),
            stride: None,
            scalars: Some(Vec::new()),
        };
        for field in fields {
            let align = if packed { 1 } else { field.align };
            let start = whole.size.checked_next_multiple_of(align)?;
            whole.size = start.checked_add(field.size)?;
            whole.align = whole.align.max(align);
            whole.fields.push(start);
            whole.scalars = whole.scalars.and_then(|mut all| {
                all.extend(field.at(start.checked_mul(8)?)?);
                (all.len() <= MAX_SCALARS).then_some(all)
            });
        }
        whole.size = whole.size.checked_next_multiple_of(whole.align)?;
        Some(whole)
    }
}
