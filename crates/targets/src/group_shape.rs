//! The shape that a kernel requires of its work-groups.

use crate::Subtarget;

/// No target of ours has larger groups.
const MAX_THREADS: u32 = 1024;

impl Subtarget {
    /// The same, where the groups at the edge of the grid may be smaller than the required shape.
    /// `ask` says whether they may, and is called only if there is such a shape.
    #[must_use]
    pub fn with_partial_groups(mut self, ask: impl FnOnce() -> bool) -> Self {
        self.has_partial_groups = self.required_group_size().is_some() && ask();
        self
    }

    /// See [`Self::with_partial_groups`].
    pub fn has_partial_groups(self) -> bool {
        self.has_partial_groups
    }

    /// The most threads that a group can have, if the function states that `bound` or none.
    pub fn max_threads(self, bound: Option<[u32; 3]>) -> u32 {
        let shape = self.group_shape(bound);
        shape.map_or(MAX_THREADS, |it| it.iter().product())
    }

    /// The shape of the function's groups, if it states one that can be launched. `size` is what
    /// it states in another way than [`FunctionAttributes`](crate::FunctionAttributes).
    pub fn group_shape(self, size: Option<[u32; 3]>) -> Option<[u32; 3]> {
        let size = size.filter(|_| !self.runs_in_any_shape);
        let size @ [x, y, z] = self.required_group_size().or(size)?;
        (1..=MAX_THREADS)
            .contains(&x.checked_mul(y)?.checked_mul(z)?)
            .then_some(size)
    }
}
