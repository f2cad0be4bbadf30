//! How many bytes a value covers in memory that threads share.

use rspirv::spirv::Op;

use super::Module;

impl Module {
    /// From the first byte of a value of the type `id` to its last. Stated offsets and strides
    /// count, and a type that has none is laid out as in OpenCL C, as for the chains that lead there.
    /// Those take no stated layout of a matrix in a workgroup's memory.
    pub(crate) fn extent(&self, mut id: u32, is_workgroups: bool) -> Option<u32> {
        // A type with a size is of bounded depth, and does not contain itself.
        self.type_of(id).bits?;
        let (tables, mut start) = (self.tables(), 0_u32);
        loop {
            let (raw, ty) = (self.definition(id)?, self.type_of(id));
            // The last part ends where the whole does.
            let (offset, last) = match raw.op()? {
                _ if self.is_opencl => return Some(ty.bits? / 8),
                Op::TypeStruct => {
                    let start = |member| match tables.offsets.get(&(id, member)) {
                        Some(&stated) => Some(stated),
                        None => Some(self.component(ty, member)?.0 / 8),
                    };
                    let members = raw.words_from(2).iter().zip(0..);
                    let starts = members.map(|(&ty, member)| Some((start(member)?, ty)));
                    starts.collect::<Option<Vec<_>>>()?.into_iter().max()?
                }
                Op::TypeArray => {
                    let (element, count) = (raw.word(2), self.constant(raw.word(3))?);
                    let stride = match tables.strides.get(&id) {
                        Some(&stated) => stated,
                        None => self.type_of(element).stride()? / 8,
                    };
                    let before_last = u32::try_from(count.checked_sub(1)?).ok()?;
                    (stride.checked_mul(before_last)?, element)
                }
                Op::TypeMatrix if !is_workgroups && tables.matrices.contains_key(&id) => {
                    return start.checked_add(self.extent_of_matrix(id)?);
                }
                _ => return start.checked_add(ty.bits? / 8),
            };
            (start, id) = (start.checked_add(offset)?, last);
        }
    }

    fn extent_of_matrix(&self, id: u32) -> Option<u32> {
        let (matrix, layout) = (self.definition(id)?, self.tables().matrices[&id]?);
        let column = self.definition(matrix.word(2))?;
        let (mut major, mut minor) = (matrix.word(3), column.word(3));
        if layout.is_row_major {
            (major, minor) = (minor, major);
        }
        let last = minor.checked_mul(self.type_of(column.word(2)).bits? / 8)?;
        (major.checked_sub(1)?.checked_mul(layout.stride)?).checked_add(last)
    }
}
