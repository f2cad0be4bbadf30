//! [Recipes](super::recipes) for pointers to slots, and for whatever else crosses a call.
//!
//! They store many constants. An analysis claims little of a slot once an id has been there, and
//! what it does not claim cannot be refuted.

use super::recipes::Recipes;

/// In a callee these work on references and out-parameters, of which two may be the same.
pub(super) const REFERENCES: Recipes = &[
    "store i32 {$K|$K|$i|$t}, $P $p, align 1",
    "store i32 {$K|$K|$i|$t}, $P $O, align 1",
    "i = load i32, $P $p, align 1",
    "p := $p; ~i = load i32, $P $0, align 1; i = add i32 $1, {1|1|$i}; store i32 $2, $P $0, align 1",
    "~i = load i32, $P $p, align 1; store i32 $0, $P $p, align 1",
    "p := $p; store i32 $K, $P $0, align 1; store i32 {$t|$i}, $P $p, align 1; \
     i = load i32, $P $0, align 1",
    "p = getelementptr i32, $P $a, i32 {1|2|4|7}; store i32 {$K|$t}, $P $0, align 1",
];

/// A callee that does nothing but store.
pub(super) const SETTER: &str = "
define internal void @set($P %p0, i32 %i0) #0 $(
b0:
  store i32 %i0, $P %p0, align 1
  ret void
$)";

/// With a constant, only the choice of the threads that make the call can make the slot differ.
pub(super) const SETTER_CALLS: Recipes = &["call void @set($P $p, i32 {$K|$R|$R|$i})"];

/// In a callee these work on `byval` and `sret` parameters too.
pub(super) const STRUCTURES: Recipes = &[
    "~p = getelementptr %S, $P $a, i32 0, i32 {0|0|2|3|3, i32 1}; \
     store i32 {$K|$K|$i|$t}, $P $0, align 1",
    "~p = getelementptr %S, $P $a, i32 0, i32 {0|0|2|3|3, i32 1}; i = load i32, $P $0, align 1",
    "a := $a; i = load i32, $P $0, align 1; store i32 {$K|$K|$t}, $P $0, align 1",
    "s = load %S, $P $a, align 1; i = extractvalue %S $0, {0|3, 0|3, 1}",
    "s = insertvalue %S $s, i32 {$K|$i|$t}, {0|3, 0|3, 1}; i = extractvalue %S $0, {0|3, 0|3, 1}",
    "store %S $s, $P $a, align 1",
    "call void @llvm.memmove.$M.$M.i32($P $a, $P $a, i32 32, i1 false)",
];

/// Pointers to either of two slots. Phis give more.
pub(super) const ALTERNATIVES: Recipes = &[
    "~c = icmp ult i32 {$i|$t}, $K; p = select i1 $0, $P $p, $P $p; \
     store i32 {$K|$K|$t}, $P $1, align 1",
    "~c = icmp ult i32 {$i|$t}, $K; p = select i1 $0, $P $p, $P $p; i = load i32, $P $1, align 1",
    "p := $p; ~c = icmp ult i32 $i, $K; p = select i1 $1, $P $0, $P $p; \
     store i32 $t, $P $0, align 1; store i32 $K, $P $2, align 1; i = load i32, $P $0, align 1",
    "a = select i1 $c, $P $a, $P $a",
    "~p = select i1 $c, $P $p, $P null; c = icmp {eq|ne} $P $0, {null|$p}",
];

/// An `alloca` in a cycle gives another slot each time, while a phi or memory keeps the last one.
pub(super) const FRESH_SLOTS: Recipes = &[
    "p = alloca i32$A; store i32 {$K|$i|$t}, $P $0",
    "p := $p; p = alloca i32$A; store i32 $K, $P $1; i = load i32, $P $0, align 1; \
     store i32 {$t|$i}, $P $1",
    "a = alloca [8 x i32]$A; call void @llvm.memset.$M.i32($P $0, i8 3, i32 32, i1 false)",
    "p = alloca i32$A; ~i = load i32, $P $0; i = freeze i32 $1; store i32 $K, $P $0",
];

pub(super) const NEW_CLOSURE: Recipes = &[
    "e = alloca %Closure$A; store $P $p, $P $0; ~e = getelementptr %Closure, $P $0, i32 0, i32 1; \
     store i32 {$K|$i|$t}, $P $2; ~e = getelementptr %Closure, $P $0, i32 0, i32 2; \
     store $P $a, $P $4",
];

/// Pointers that are stored in a slot and loaded again, as a lambda's captures and `this` are.
pub(super) const CLOSURES: Recipes = &[
    "p = load $P, $P $e; store i32 {$K|$K|$i|$t}, $P $0, align 1",
    "p = load $P, $P $e; i = load i32, $P $0, align 1",
    "store $P $O, $P $e",
    "~e = getelementptr %Closure, $P $e, i32 0, i32 1; i = load i32, $P $0",
    "~e = getelementptr %Closure, $P $e, i32 0, i32 1; store i32 {$K|$t}, $P $0",
    // `*cursor++`, to write and to read.
    "~e = getelementptr %Closure, $P $e, i32 0, i32 2; ~p = load $P, $P $0; \
     ~p = getelementptr i32, $P $1, i32 1; store $P $2, $P $0; store i32 {$K|$t}, $P $1, align 1",
    "~e = getelementptr %Closure, $P $e, i32 0, i32 2; ~p = load $P, $P $0; \
     ~p = getelementptr i32, $P $1, i32 1; store $P $2, $P $0; i = load i32, $P $1, align 1",
    // A copy of the whole closure.
    "e := $e; e = alloca %Closure$A; \
     call void @llvm.memcpy.$M.$M.i32($P $1, $P $0, i32 $Z, i1 false)",
    // A pointer to the closure in a slot of its own, as `this` is at -O0.
    "~o = alloca $P$A; store $P $e, $P $0; e = load $P, $P $0; p = load $P, $P $2",
    // A new slot takes the place of the last one.
    "e := $e; ~p = load $P, $P $0; ~p = alloca i32$A; store i32 $K, $P $2; store $P $2, $P $0; \
     i = load i32, $P $1, align 1; store i32 {$t|$i}, $P $2",
];

pub(super) const NEW_CLOSURE_VALUE: Recipes = &[
    "d = load %Closure, $P $e",
    "~d = insertvalue %Closure zeroinitializer, $P $p, 0; d = insertvalue %Closure $0, $P $a, 2",
];

/// Pointers in a structure that is not in memory.
pub(super) const CLOSURE_VALUES: Recipes = &[
    "p = extractvalue %Closure $d, {0|2}; store i32 {$K|$i|$t}, $P $0, align 1",
    "p = extractvalue %Closure $d, {0|2}; i = load i32, $P $0, align 1",
    "d = insertvalue %Closure $d, {$P $p, 0|i32 $t, 1}; i = extractvalue %Closure $0, 1",
    "d = select i1 $c, %Closure $d, %Closure $d",
    "e = alloca %Closure$A; store %Closure $d, $P $0",
];

pub(super) const STASH: &str = "@stash = internal addrspace(3) global $P undef";

/// A pointer escapes into shared memory, where any function can find it.
pub(super) const STASHED: Recipes = &[
    "store $P $O, ptr addrspace(3) @stash",
    "store $P $O, ptr addrspace(3) @stash; p = load $P, ptr addrspace(3) @stash",
    "p = load $P, ptr addrspace(3) @stash; store i32 {$t|$i}, $P $0, align 1",
];

/// Results that are uniform for some constant arguments and not for others.
pub(super) const CONSTANTS: Recipes = &[
    "c = icmp {eq|ne|ult|ule|ugt|slt|sge} i32 $i, $K; i = select i1 $0, i32 $t, i32 {$K|$i}",
    "i = select i1 $c, i32 {$t|$K}, i32 {$t|$K}",
    "i = {and|and|mul|or} i32 $t, $i",
    "~i = and i32 $i, {7|31}; i = lshr i32 $t, $0",
    "~i = or i32 $i, {4|32|64}; i = udiv i32 $t, $0",
    "c = icmp {ult|ule|slt|uge|eq} i32 $t, $i",
    "~i = and i32 $i, 7; ~p = getelementptr i32, $P $a, i32 $0; store i32 {$t|$K}, $P $1, align 1",
];

/// Each ends in a condition, or in an integer for a `switch`.
pub(super) const TESTS: Recipes = &[
    "~c = icmp {eq|ne|ult|ule|ugt|slt|sge} i32 {$i|$i|$t}, $K",
    "~c = icmp {ult|sle} i32 {$K|$t}, $i",
    "~c = xor i1 $c, {true|false}",
    "~i = and i32 $i, {1|3|-1}",
];

pub(super) const TABLE: &str =
    "@table = internal addrspace(4) constant [2 x ptr] [ptr @callback0, ptr @callback1]";

/// Pointers to functions, which are often constants.
pub(super) const CALLBACKS: Recipes = &[
    "p := $p; i = call i32 $z(i32 {$i|$K|$t}, $P $0, ptr addrspace(1) $g); \
     i = load i32, $P $0, align 1",
    "i = call i32 $z(i32 {$i|$K|$t}, $P $p, ptr addrspace(1) $g)",
    "~c = icmp ult i32 {$i|$t}, $K; z = select i1 $0, ptr $z, ptr $z; \
     i = call i32 $1(i32 {$i|$K}, $P $p, ptr addrspace(1) $g)",
    "~o = alloca ptr$A; store ptr $z, $P $0; z = load ptr, $P $0; \
     i = call i32 $2(i32 {$i|$K|$t}, $P $p, ptr addrspace(1) $g)",
    "~i = and i32 {$i|$K|$t}, 1; ~o = getelementptr ptr, ptr addrspace(4) @table, i32 $0; \
     z = load ptr, ptr addrspace(4) $1",
];

pub(super) const NEW_FLAT: Recipes = &["Q = $F $P $p to ptr"];

pub(super) const NEW_SHARED: Recipes =
    &["f = addrspacecast ptr addrspace({1) $g|1) $g|3) @tile} to ptr"];

/// Whether a load through one of these is uniform depends on where the caller's pointer leads.
pub(super) const FLAT_POINTERS: Recipes = &[
    "i = load i32, ptr $f, align 1",
    "i = load i32, ptr $f, align 1",
    "store i32 {$K|$i|$t}, ptr $Q, align 1",
    "Q = $F $P $p to ptr",
    "f = select i1 $c, ptr $f, ptr $f",
    "~o = alloca ptr$A; store ptr $f, $P $0; f = load ptr, $P $0; i = load i32, ptr $2, align 1",
];
