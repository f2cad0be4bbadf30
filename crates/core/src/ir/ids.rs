//! Typed dense indices.

macro_rules! dense_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The id with this index, which must be less than `u32::MAX`.
            #[inline]
            pub const fn new(index: usize) -> Self {
                debug_assert!(index < u32::MAX as usize);
                Self(index as u32)
            }

            /// The index, for use in a side table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

dense_id! {
    /// A basic block of one function.
    Block
}

dense_id! {
    /// An instruction of one function.
    Inst
}

dense_id! {
    /// An SSA value of one function: an instruction's output, an argument or a constant.
    Value
}

dense_id! {
    /// A function of one program.
    Func
}

dense_id! {
    /// A cycle of one function's hierarchy.
    Cycle
}
