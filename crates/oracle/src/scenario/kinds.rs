//! The kinds of value. A value's name starts with its kind's letter, which tells the reducer its
//! type.
//!
//! | Letter | Kind |
//! |---|---|
//! | `i`, `t`, `n` | An `i32`; one that is computed from a thread id; a trip counter |
//! | `c`, `y`, `h`, `l` | `i1`, `i8`, `i16`, `i64` |
//! | `v`, `w`, `s` | `<4 x i32>`, `<2 x i32>`, and the structure `%S` |
//! | `p`, `a` | A pointer to at least 4 bytes of a slot; a whole slot of 32 |
//! | `g`, `f`, `k` | A pointer to global memory; a flat one; one to a function |
//! | `e`, `d` | A pointer to a `%Closure` in a slot; a `%Closure` itself |
//! | `Q`, `z` | A flat pointer to at least 4 bytes of a slot; a pointer to one of the callbacks |
//! | others | Types that only one recipe uses |

/// It has padding, and 32 bytes.
pub(super) const STRUCTURE: &str = "%S = type { i32, i16, <2 x i32>, [2 x i32], i64 }";

/// The functions that a `z` can point to.
pub(super) const CALLBACKS: &[&str] = &["@callback0", "@callback1"];

/// What a lambda captures, as a recipe spells it: a `p`, an integer, and a `p` that walks an array.
pub(super) const CLOSURE: &str = "%Closure = type $( $P, i32, $P $)";

/// Whether a value of the kind `given` will do for `wanted`.
pub(super) fn serves(given: u8, wanted: u8) -> bool {
    given == wanted
        || matches!(
            (given, wanted),
            (b't' | b'n', b'i') | (b'a', b'p') | (b'Q', b'f')
        )
}

/// The type of a kind that phis, parameters and results can have, as a recipe spells it.
pub(super) fn type_of(kind: u8) -> &'static str {
    match kind {
        b'c' => "i1",
        b'v' => "<4 x i32>",
        b'w' => "<2 x i32>",
        b's' => "%S",
        b'd' => "%Closure",
        b'p' | b'a' | b'e' => "$P",
        b'f' | b'Q' | b'z' => "ptr",
        b'g' => "ptr addrspace(1)",
        _ => "i32",
    }
}

/// Constants of a kind. The first is the simplest.
pub(super) fn constants(kind: u8) -> &'static [&'static str] {
    match kind {
        b'i' | b't' | b'n' | b'y' | b'h' | b'l' | b'j' => &["0", "1", "3"],
        b'c' => &["false", "true"],
        b'z' => CALLBACKS,
        b'v' => &[
            "zeroinitializer",
            "<i32 1, i32 2, i32 3, i32 4>",
            "<i32 5, i32 undef, i32 70, i32 9>",
            "splat (i32 3)",
            "poison",
        ],
        b'w' => &["zeroinitializer", "<i32 1, i32 2>", "undef"],
        b's' | b'x' | b'm' | b'r' => &["zeroinitializer", "zeroinitializer", "poison"],
        _ => &[],
    }
}
