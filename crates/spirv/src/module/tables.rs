//! What few analyses need to know of the instructions outside functions. It is read on demand.

use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, SourceLanguage};
use rustc_hash::FxHashMap;
use wavelens_core::ShadingLanguage;

use super::types::MAX_DEPTH;
use super::{Def, Kind, Module};

/// All is by id.
#[derive(Default)]
pub(crate) struct Tables {
    /// The `ArrayStride` of each array or pointer type, in bytes.
    pub strides: FxHashMap<u32, u32>,
    /// The `Offset` of each member of a structure, in bytes.
    pub offsets: FxHashMap<(u32, u32), u32>,
    /// The layout of each matrix type that has one stated. `None` if the members that hold it differ.
    pub matrices: FxHashMap<u32, Option<MatrixLayout>>,
    /// The constant that is the `WorkgroupSize`, if there is exactly one.
    pub group_size: Option<u32>,
    /// The `DescriptorSet`, the `Binding` and the `Location` of each variable.
    pub sets: FxHashMap<u32, u32>,
    pub bindings: FxHashMap<u32, u32>,
    pub locations: FxHashMap<u32, u32>,
    pub language: Option<ShadingLanguage>,
    /// Whether it has the capability `DescriptorHeapEXT`.
    pub has_descriptor_heaps: bool,
    /// Whether any matrix is stored by rows.
    pub has_row_major: bool,
    /// Whether it has a variable for `SubgroupSize`.
    pub reads_subgroup_size: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct MatrixLayout {
    pub stride: u32,
    pub is_row_major: bool,
}

impl Module {
    /// The matrix type that a member of a structure is, or holds in arrays.
    fn matrix_in(&self, (structure, member): (u32, u32)) -> Option<u32> {
        let first = *self
            .definition(structure)?
            .words_from(2)
            .get(member as usize)?;
        let element = |&id: &u32| {
            let raw = self.definition(id)?;
            (raw.is(Op::TypeArray) || raw.is(Op::TypeRuntimeArray)).then(|| raw.word(2))
        };
        let types = std::iter::successors(Some(first), element);
        types.take(usize::from(MAX_DEPTH) + 2).last()
    }

    pub(crate) fn tables(&self) -> &Tables {
        self.tables.get_or_init(|| {
            let mut tables = Tables::default();
            let mut members = FxHashMap::<_, MatrixLayout>::default();
            for raw in self.outside() {
                let id = raw.word(1);
                if raw.is(Op::Decorate) {
                    let table = match Decoration::from_u32(raw.word(2)) {
                        Some(Decoration::ArrayStride) => &mut tables.strides,
                        Some(Decoration::DescriptorSet) => &mut tables.sets,
                        Some(Decoration::Binding) => &mut tables.bindings,
                        Some(Decoration::Location) => &mut tables.locations,
                        _ => continue,
                    };
                    table.insert(id, raw.word(3));
                } else if raw.is(Op::Source) {
                    tables.language = tables.language.or(language(raw.word(1)));
                } else if raw.is(Op::MemberDecorate) && raw.word(3) == Decoration::RowMajor as u32 {
                    tables.has_row_major = true;
                    members.entry((id, raw.word(2))).or_default().is_row_major = true;
                } else if raw.is(Op::MemberDecorate)
                    && raw.word(3) == Decoration::MatrixStride as u32
                {
                    members.entry((id, raw.word(2))).or_default().stride = raw.word(4);
                } else if raw.is(Op::MemberDecorate) && raw.word(3) == Decoration::Offset as u32 {
                    tables.offsets.insert((id, raw.word(2)), raw.word(4));
                }
            }
            for (member, layout) in members.into_iter().filter(|it| it.1.stride != 0) {
                if let Some(matrix) = self.matrix_in(member) {
                    let known = tables.matrices.entry(matrix).or_insert(Some(layout));
                    known.take_if(|it| *it != layout);
                }
            }
            let is_size = |def: &&Def| {
                def.kind == Kind::Constant
                    && def.decorations.built_in == Some(BuiltIn::WorkgroupSize as u16)
            };
            let mut sizes = self.defs.iter().filter(is_size).map(|it| it.id);
            tables.group_size = sizes.next().filter(|_| sizes.next().is_none());
            tables.has_descriptor_heaps = self.has_capability(Capability::DescriptorHeapEXT);
            tables.reads_subgroup_size = (self.defs.iter())
                .any(|it| it.decorations.built_in == Some(BuiltIn::SubgroupSize as u16));
            tables
        })
    }
}

fn language(number: u32) -> Option<ShadingLanguage> {
    Some(match SourceLanguage::from_u32(number)? {
        SourceLanguage::GLSL | SourceLanguage::ESSL => ShadingLanguage::Glsl,
        SourceLanguage::HLSL => ShadingLanguage::Hlsl,
        SourceLanguage::Slang => ShadingLanguage::Slang,
        SourceLanguage::WGSL => ShadingLanguage::Wgsl,
        _ => return None,
    })
}
