//! What few analyses need to know of the instructions outside functions. It is read on demand.

use rspirv::spirv::{BuiltIn, Decoration, Op};
use rustc_hash::FxHashMap;

use super::{Def, Kind, Module};

/// All is by id.
#[derive(Default)]
pub(crate) struct Tables {
    /// The `ArrayStride` of each array or pointer type, in bytes.
    pub strides: FxHashMap<u32, u32>,
    /// The `Offset` of each member of a structure, in bytes.
    pub offsets: FxHashMap<(u32, u32), u32>,
    /// The constant that is the `WorkgroupSize`, if there is exactly one.
    pub group_size: Option<u32>,
}

impl Module {
    pub(crate) fn tables(&self) -> &Tables {
        self.tables.get_or_init(|| {
            let mut tables = Tables::default();
            for raw in self.outside() {
                let id = raw.word(1);
                if raw.is(Op::Decorate) && raw.word(2) == Decoration::ArrayStride as u32 {
                    tables.strides.insert(id, raw.word(3));
                } else if raw.is(Op::MemberDecorate) && raw.word(3) == Decoration::Offset as u32 {
                    tables.offsets.insert((id, raw.word(2)), raw.word(4));
                }
            }
            let is_size = |def: &&Def| {
                def.kind == Kind::Constant
                    && def.decorations.built_in == Some(BuiltIn::WorkgroupSize as u16)
            };
            let mut sizes = self.defs.iter().filter(is_size).map(|it| it.id);
            tables.group_size = sizes.next().filter(|_| sizes.next().is_none());
            tables
        })
    }
}
