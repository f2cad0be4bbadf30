//! `Debug` for types whose insides would tell a reader nothing.

/// Implements `Debug` with just the name. Generic parameters go in brackets before a type.
#[doc(hidden)]
#[macro_export]
macro_rules! opaque_debug {
    ($($([$($generics:tt)*])? $name:ident $(<$($argument:tt),*>)?),* $(,)?) => {$(
        impl $(<$($generics)*>)? ::std::fmt::Debug for $name $(<$($argument),*>)? {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                formatter.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}
