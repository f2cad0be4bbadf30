//! Where in a variable an address lies, for naming its members.

use super::layout::Form;
use crate::subject::Subject;
use crate::types::Type;

impl Subject<'_> {
    /// For a `getelementptr` of `ty`, how many bits its constant `indices` move an address, and the
    /// least step of the others.
    pub(crate) fn indexed_bits(
        &self,
        ty: Type<'_>,
        indices: impl Iterator<Item = Option<u128>>,
    ) -> Option<(u64, Option<u64>)> {
        let indexed = self.reader()?.layout(ty)?;
        let (mut layout, mut offset, mut least) = (&indexed, 0_u64, None);
        for (position, index) in indices.enumerate() {
            let index = index.map(u64::try_from).transpose().ok()?;
            let step = match &layout.form {
                _ if position == 0 => layout.stride(),
                Form::Array(_, element) => {
                    layout = element;
                    element.stride()
                }
                _ => {
                    let (start, field) = layout.field(index?)?;
                    (offset, layout) = (offset.checked_add(start.into())?, field);
                    continue;
                }
            };
            match index {
                Some(index) => offset = offset.checked_add(index.checked_mul(step.into())?)?,
                None => least = Some(least.unwrap_or(u64::MAX).min(step.into())),
            }
        }
        Some((offset, least))
    }
}
