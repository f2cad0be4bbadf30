//! Recipes in which ids cancel, stay within one run of numbers, or just fail to.

use super::recipes::Recipes;

pub(super) const AMDGPU_IDS: Recipes = &[
    "t = call i32 @llvm.amdgcn.workitem.id.x()",
    "t = call i32 @llvm.amdgcn.workitem.id.{x|y|z}()",
    "~i = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0); \
     t = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 $0)",
    "~i = call i32 @llvm.amdgcn.workitem.id.x(); ~i = call i32 @llvm.amdgcn.workitem.id.y(); \
     ~i = mul {|nuw nsw }i32 $1, {4|8|16|32|48|64}; t = add {|nuw nsw }i32 $0, $2",
    "~i = call i32 @llvm.amdgcn.workgroup.id.x(); ~i = mul {|nsw |nuw }i32 $0, {32|48|64|96|256}; \
     ~i = call i32 @llvm.amdgcn.workitem.id.x(); t = add {|nsw |nuw }i32 $1, $2",
    "~l = call i64 @{_Z12get_local_idj|_Z13get_global_idj|__ockl_get_global_id}(i32 {0|0|1}); \
     t = trunc i64 $0 to i32",
    "~l = call i64 @_Z19get_local_linear_idv(); t = trunc i64 $0 to i32",
];

pub(super) const NVPTX_IDS: Recipes = &[
    "t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()",
    "t = call i32 @llvm.nvvm.read.ptx.sreg.{tid.x|tid.y|tid.z|laneid|laneid}()",
    "~i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(); ~i = call i32 @llvm.nvvm.read.ptx.sreg.tid.y(); \
     ~i = call i32 @llvm.nvvm.read.ptx.sreg.ntid.{x|x|x|y}(); \
     ~i = mul {|nuw nsw }i32 $1, {$2|$2|16|32}; t = add {|nuw nsw }i32 $0, $3",
    "~i = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x(); i = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x(); \
     ~i = mul {|nsw |nuw }i32 $0, $1; ~i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x(); \
     t = add {|nsw |nuw }i32 $2, $3",
];

/// Multiples of the size of the workgroup.
pub(super) const AMDGPU_SIZES: Recipes = &[
    "~l = call i64 @_Z14get_local_sizej(i32 {0|0|1}); i = trunc i64 $0 to i32; \
     ~i = {udiv|sdiv} i32 $i, $1; i = mul {|nuw |nsw }i32 $2, $1; \
     c = icmp {ult|slt|ule|uge} i32 $t, $3",
    "~l = call i64 @_Z14get_local_sizej(i32 {0|0|1}); i = trunc i64 $0 to i32; \
     ~i = mul {|nuw |nsw }i32 $i, $1; t = add {|nuw |nsw }i32 $2, $t; i = {udiv|sdiv} i32 $3, $1",
];

pub(super) const NVPTX_SIZES: Recipes = &[
    "i = call i32 @llvm.nvvm.read.ptx.sreg.ntid.{x|x|y}(); ~i = {udiv|sdiv} i32 $i, $0; \
     i = mul {|nuw |nsw }i32 $1, $0; c = icmp {ult|slt|ule|uge} i32 $t, $2",
    "i = call i32 @llvm.nvvm.read.ptx.sreg.ntid.{x|x|y}(); ~i = mul {|nuw |nsw }i32 $i, $0; \
     t = add {|nuw |nsw }i32 $1, $t; i = {udiv|sdiv} i32 $2, $0",
    "i = call i32 @llvm.nvvm.read.ptx.sreg.ntid.{x|x|y}(); i := $i; ~i = {urem|srem} i32 $1, $0; \
     i = sub i32 $1, $2; c = icmp {ult|slt|ule|sge} i32 $t, $3",
];

/// Numbers from which a few lanes more wrap around, and small ones.
pub(super) const EDGES: Recipes = &[
    "~i = and i32 $i, {31|63|96|127|224}; i = sub i32 {0|2147483647|-2147483648}, $0",
    "~i = and i32 $i, {31|63|96|127|224}; i = sub i32 {0|-2147483648}, $0",
    "i = and i32 $i, {7|63|127|255}",
];

pub(super) const SUMS: Recipes = &[
    "t = {add|add|sub} {||nsw |nuw |nuw nsw }i32 $t, {$i|$i|$K|$t}",
    "t = {mul|mul|mul nsw|mul nuw} i32 $t, {$i|$i|2|3|4|32|-1|$K}",
    "t = shl {||nsw |nuw }i32 $t, {1|2|5|26}",
    "~i = shl i32 $i, {5|6|10}; t = or disjoint i32 $0, $t",
    "t := $t; t = add {||nsw |nuw }i32 $0, $i; i = sub i32 $1, {$0|$0|$t}",
    "t := $t; t = add {|nsw |nsw |nuw }i32 $0, $i; t = add {|nsw |nsw |nuw }i32 {$i|$K}, $0; \
     c = icmp {eq|ne|slt|slt|sle|sgt|ult|uge} i32 $1, $2",
    "t := $t; t = add nuw i32 $0, $i; t = add {|nuw |nuw }i32 {$i|$K}, $0; \
     c = icmp {ult|ule|ugt|slt} i32 $1, $2",
    "t := $t; ~i = mul i32 $0, {2|3|-1}; ~i = add i32 $1, $i; ~i = mul i32 $0, {-2|-3|1}; \
     i = add i32 $2, $3",
    "i = sub i32 $t, $t",
    "c = icmp {eq|ult|slt|sge|ule} i32 $t, $t",
];

pub(super) const MULTIPLES: Recipes = &[
    "i = mul {||nsw |nuw }i32 $i, $D",
    "i = and i32 $i, {-4|-32|-64|-128}",
    "~i = and i32 $i, {-4|-16|-32|-64|96}; c = icmp {ult|ule|ugt|uge|slt|sle|sgt|sge} i32 $t, $0",
    "~i = {udiv|sdiv} i32 $i, {32|64|96}; i = mul {|nuw |nsw }i32 $0, {32|48|64|96}; \
     c = icmp {ult|ule|slt|sge} i32 $t, $1",
    "i := $i; ~i = {urem|srem} i32 $0, $D; i = sub i32 {$0|$0|$0|$i}, $1; \
     c = icmp {ult|ule|slt|sge} i32 $t, $2",
    "i := $i; ~i = {urem|srem} i32 $0, {48|96|192}; ~i = sub i32 $0, $1; \
     t = add {|nuw |nsw }i32 $2, $t; i = {udiv|sdiv} i32 $3, {48|96|192}",
    "~i = mul {|nuw |nsw }i32 $i, $D; t = {add|add|add nuw|add nsw|sub} i32 $0, $t; \
     i = {udiv|sdiv} i32 $1, $D",
    "i = {udiv|sdiv} i32 $t, $D",
    "i = {lshr|ashr} i32 $t, {2|5|6|7}",
    "i = and i32 $t, {-4|-32|-64|192}",
    "t = {urem|srem|and} i32 $t, {3|4|31|32|63}",
    "c = icmp {ult|ule|ugt|uge|slt|sle|sgt|sge} i32 $t, {$i|$i|$K}",
];

pub(super) const EXTENSIONS: Recipes = &[
    "l = {sext|zext|zext nneg} i32 $t to i64; l = {add|mul|mul nsw} i64 $0, {$l|4|$K}",
    "t := $t; ~i = add {||nsw |nuw }i32 $0, $i; ~l = {sext|zext} i32 $1 to i64; \
     ~l = {sext|zext} i32 $0 to i64; l = sub i64 $2, $3",
    "~i = mul i32 $t, {1|1|2|32}; ~i = and i32 $i, {-16|-32|-64}; ~i = {add|add|sub} i32 $1, $0; \
     l = {sext|zext} i32 $2 to i64",
    "l = {sext|zext} i32 $i to i64; ~l = {sext|zext} i32 $t to i64; l = {mul|add} i64 $0, $1",
    "~l = {sub|add} i64 $l, $l; t = trunc {||nsw |nuw }i64 $0 to i32",
    "c = icmp {eq|slt|ult} i64 $l, $l",
    "~y = trunc i32 $t to i8; ~y = add {||nsw |nuw }i8 $0, {32|64|100|-32}; \
     t = {sext|zext} i8 $1 to i32",
    "~i = {sext|zext} i1 $c to i32; t = mul i32 $t, $0",
    "~g = getelementptr {i8|i32|[3 x i32]|%S}, ptr addrspace(1) $g, {i32 $t|i32 $t|i64 $l}; \
     ~g = getelementptr [4 x i16], ptr addrspace(1) $0, i32 {$i|$t|1}, i32 {$i|$t|0}",
    "~i = and i32 $t, {31|63}; g = getelementptr inbounds i32, ptr addrspace(1) $g, i32 $0; \
     t = load i32, ptr addrspace(1) $1",
    "~f = getelementptr i32, ptr addrspace(3) @tile, {i32 $t|i64 $l}",
];

/// Each ends in a condition that says something of a value. It is computed from the first result.
pub(super) const FACTS: Recipes = &[
    "i := $i; ~i = {urem|srem} i32 $0, {2|4|32|48|64|96}; c = icmp {eq|eq|ne} i32 $1, 0",
    "i := $i; ~i = and i32 $0, {3|31|31|63|32}; c = icmp {eq|eq|ne} i32 $1, 0",
    "i := $i; c = icmp {ult|ugt|slt|sgt|sge} i32 $0, {$K|1024}",
    "t := $t; c = icmp {ult|ule|slt|sge} i32 $0, $i",
    "i := $i; ~i = and i32 $0, 31; ~c = icmp {eq|ne} i32 $1, 0; \
     c = {and i1 $2, $c|or i1 $2, $c|xor i1 $2, true|select i1 $2, i1 $c, i1 false}",
];

/// Each ends in a condition on the ids.
pub(super) const GUARDS: Recipes = &[
    "c = icmp {ult|ule|ugt|slt|sge|eq|ne} i32 $t, $K",
    "~i = {and|urem|lshr} i32 $t, {1|3|4|16|31}; c = icmp {eq|ne|ult} i32 $0, {0|1|2|8}",
];

pub(super) const INDICES_IN_SLOTS: Recipes = &[
    "store i32 $t, $P $p, align 1",
    "t = load i32, $P $p, align 1",
    "p := $p; t = load i32, $P $0, align 1; t = add {|nsw }i32 $1, {32|64|$i}; \
     store i32 $2, $P $0, align 1",
];
