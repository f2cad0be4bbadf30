//! The snippets that generated programs are made of.
//!
//! A recipe is a few instructions with `; ` between them. One with a result starts with the
//! result's [kind](super::kinds), and with `~` if later recipes may not use it.
//!
//! | In a recipe | Stands for |
//! |---|---|
//! | `{a\|b}` | One of the alternatives |
//! | `$i`, `$v`, … | Some available value of that kind |
//! | `$0`, `$1`, … | The result of that instruction of the recipe |
//! | `a := $a` | No instruction, but a choice that `$0` can repeat |
//! | `$K`, `$D`, `$R` | A constant near the size of a quad or a wave; such a divisor; any odd number |
//! | `$P`, `$M`, `$F` | The type of a private pointer; its mangled name; its cast to a flat one |
//! | `$O` | A `p` that the caller owns, or any `p` if the function was given none |
//! | `$Z` | The size of a `%Closure` |
//! | `$A` | The end of an `alloca` |
//! | `$#`, `$(`, `$)` | `$`, `{` and `}` themselves |

pub(super) type Recipes = &'static [&'static str];

pub(super) const ARITHMETIC: Recipes = &[
    "i = {add|sub|mul|xor|and|or} i32 $i, {$i|$i|$K}",
    "c = icmp {eq|ne|ult|slt|ugt} i32 $i, {$i|$K}; i = select i1 $0, i32 $i, i32 $i",
    "i = call i32 @llvm.{umin|smax}.i32(i32 $i, i32 $i)",
    "i = freeze i32 $i",
];

/// Ways for `freeze` to meet a value that is undefined in some threads. Phis give more.
pub(super) const UNDEFS: Recipes = &[
    "i = freeze i32 $i",
    "i = {add|xor|and|lshr} i32 $i, {1|5|31}; i = freeze i32 $0",
    "i = select i1 $c, i32 $i, i32 {undef|poison}; i = freeze i32 {$0|$0|$i}",
    "~i = freeze i32 $i; c = icmp slt i32 $0, {0|$K}",
    "~w = insertelement <2 x i32> poison, i32 $i, i32 0; ~w = freeze <2 x i32> $0; \
     i = extractelement <2 x i32> $1, i32 {0|0|1}",
    "~p = alloca i32$A; store i32 {$i|$i|undef}, $P $0; ~i = load i32, $P $0; i = freeze i32 $2",
];

pub(super) const AMDGPU_IDS: Recipes = &[
    "t = call i32 @llvm.amdgcn.workitem.id.{x|x|x|y|z}()",
    "t = call i32 @llvm.amdgcn.workitem.id.{x|y|z}()",
    "i = call i32 @llvm.amdgcn.workgroup.id.{x|y|z}()",
    "t = call i32 @llvm.amdgcn.mbcnt.lo(i32 {-1|-1|$i}, i32 {0|0|$i}); \
     t = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 $0)",
];

pub(super) const NVPTX_IDS: Recipes = &[
    "t = call i32 @llvm.nvvm.read.ptx.sreg.tid.{x|x|x|y|z}()",
    "t = call i32 @llvm.nvvm.read.ptx.sreg.{tid.x|tid.y|tid.z|laneid}()",
    "i = call i32 @llvm.nvvm.read.ptx.sreg.{ctaid.x|ctaid.y|ntid.x|nctaid.x}()",
];

pub(super) const BITS: Recipes = &[
    "t = {lshr|lshr|ashr|shl} i32 $t, {1|2|3|4|5|6|7|25|26}",
    "t = {and|or|xor|add|sub|mul} i32 $t, {$K|$K|$t|$i}; i = {lshr|ashr} i32 $0, {2|5|6|7}",
    "t = {add|sub|add nuw|or disjoint|xor} i32 {$K|$i}, $t; i = and i32 $0, {-4|-32|-64|64}",
    "t = {udiv|urem|sdiv|srem} i32 $t, $D",
    "t = sub i32 $t, {4|32|64|128}; t = {sdiv|srem|udiv} i32 $0, $D; i = ashr i32 $1, {0|0|6}",
    "c = icmp {ult|ule|ugt|uge|slt|sle|sgt|sge|eq|ne} i32 $t, {$K|$K|$K|$i}",
    "c = icmp {ult|ule|ugt|uge|slt|sle|sgt|sge} i32 $K, $t",
    "~i = mul i32 $i, {4|32|48|64|64|256}; t = {add|or|sub} i32 $t, $0; \
     i = {udiv|sdiv} i32 $1, {4|32|64}",
    "~i = shl i32 $i, {2|5|6}; c = icmp {ult|ule|slt|ugt|sge} i32 $t, $0; i = and i32 $t, $0",
    "~i = and i32 $i, 7; t = {lshr|shl|ashr} i32 $t, $0",
    "~l = {zext|sext} i32 $t to i64; ~l = {add|mul|xor|sub} i64 $0, $K; \
     ~l = {lshr|ashr} i64 $1, {2|5|6|32}; t = trunc i64 $2 to i32",
    "~y = trunc i32 $t to i8; t = {zext|sext} i8 $0 to i32; c = icmp {slt|ult} i8 $0, {0|64|-64}",
    "t = shl i32 $t, {24|25|26|29}; t = {ashr|lshr} i32 $0, {26|30|31}; i = lshr i32 $1, 8",
    "t = select i1 $c, i32 $t, i32 {$t|$K}; i = lshr i32 $0, {2|5|6}",
    "t = call i32 @llvm.{umin|umax|smin}.i32(i32 $t, i32 $K); i = lshr i32 $0, {2|5|6}",
    "c = trunc i32 $t to i1",
];

pub(super) const SMALL_SLOT: Recipes = &[
    "p = alloca i32$A; store i32 $i, $P $0",
    "p = alloca {i32|i32|i64|[2 x i16]}$A; store i32 {$K|$K|$i|undef}, $P $0",
];

/// Each has 32 bytes.
pub(super) const LARGE_SLOT: Recipes = &[
    "a = alloca {[8 x i32]|<8 x i32>}$A; call void @llvm.lifetime.start.$M($P $0); \
     ~u = load <8 x i32>, ptr addrspace(1) $g, align 4; store <8 x i32> $2, $P $0, align 1",
    "a = alloca {[8 x i32]|%S|<8 x i32>|[2 x [4 x i32]]|[4 x i64]}$A; \
     call void @llvm.lifetime.start.$M($P $0); \
     call void @llvm.memset.$M.i32($P $0, i8 {0|7}, i32 {32|32|32|16}, i1 false)",
    "a = alloca {[8 x i32]|%S}$A; call void @llvm.lifetime.start.$M($P $0); \
     store <8 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8>, $P $0, align 1",
];

pub(super) const SLOTS: Recipes = &[
    "store i32 $i, $P $p, align 1",
    "store {|volatile }i32 {$i|$K}, $P $p, align 1",
    "i = load i32, $P $p, align 1",
    "i = load {|volatile }i32, $P $p, align 1",
    "p = getelementptr {|inbounds }i8, $P $a, i32 {2|4|4|6|8|12|16|28}; store i32 $i, $P $0, align 1",
    "p = getelementptr i32, $P $a, i32 {1|2|3|4|7}; i = load i32, $P $0, align 1",
    "p = getelementptr %S, $P $a, i32 0, i32 {1|2|2, i32 1|3, i32 1|4}; \
     {store i32 $i,|store i16 3,} $P $0, align 1; i = load i32, $P $p, align 1",
    "~i = and i32 $i, {1|3|7}; p = getelementptr i32, $P $a, i32 $0; \
     store i32 {$i|$K}, $P $1, align 1; i = load i32, $P $p, align 1",
    "~i = and i32 $i, {1|3|7}; p = getelementptr [8 x i32], $P $a, i32 0, i32 $0; \
     i = load i32, $P $1, align 1",
    "~i = and i32 $i, {1|3}; p = getelementptr [2 x [2 x i32]], $P $a, i32 0, i32 {0|1}, i32 $0; \
     store i32 $i, $P $1, align 1",
    "~i = or i32 $i, -4; ~p = getelementptr i32, $P $a, i32 {4|7}; \
     p = getelementptr i32, $P $1, i32 $0; store i32 $i, $P $2, align 1",
    "a := $a; store i32 {$t|$i}, $P $0, align 1; ~i = and i32 $i, {1|3}; \
     p = getelementptr i32, $P $0, i32 $2; store i32 $K, $P $3, align 1; \
     i = load i32, $P $0, align 1",
    "~y = trunc i32 $i to i8; ~p = getelementptr i8, $P $p, i32 {0|1|3}; store i8 $0, $P $1",
    "~p = getelementptr i8, $P $p, i32 {0|1|2}; ~h = load i16, $P $0, align 1; \
     i = zext i16 $1 to i32",
    "~l = sext i32 $i to i64; ~l = shl i64 $0, {0|16|32}; store i64 $1, $P $a, align 1",
    "l = load i64, $P $a, align 1; ~l = lshr i64 $0, {0|32}; i = trunc i64 $1 to i32",
    "store {<4 x i32> $v|<2 x i32> $w|%S $s}, $P $a, align 1",
    "v = load <4 x i32>, $P $a, align 1; i = extractelement <4 x i32> $0, i32 {0|1|2|3}",
    "s = load %S, $P $a, align 1; i = extractvalue %S $0, {0|3, 0|3, 1}",
    "~p = getelementptr i8, $P $a, i32 {0|2|4|16}; \
     call void @llvm.memmove.$M.$M.i32($P $0, $P $a, i32 {4|6|8|16}, i1 false)",
    "a := $a; ~p = getelementptr i8, $P $0, i32 {4|8}; \
     call void @llvm.memmove.$M.$M.i32($P $0, $P $1, i32 {4|16|24}, i1 false)",
    "a := $a; ~p = getelementptr i32, $P $0, i32 {1|5}; i = load i32, $P $1, align 1; \
     store i32 $2, $P $0, align 1",
    "call void @llvm.memmove.$M.$M.i32($P $p, $P $p, i32 {2|4|4}, i1 false)",
    "~i = and i32 $i, 15; ~g = getelementptr i32, ptr addrspace(1) $g, i32 $0; \
     call void @llvm.memcpy.$M.p1.i32($P $a, ptr addrspace(1) $1, i32 {4|8|32}, i1 {false|true})",
    "~y = trunc i32 $i to i8; call void @llvm.memset.$M.i32($P $a, i8 $0, i32 {1|4|6|32}, i1 false)",
    "~i = and i32 $i, 12; call void @llvm.memset.$M.i32($P $a, i8 9, i32 $0, i1 false)",
    "p = alloca i32$A; store i32 $i, $P $0",
    "a := $a; call void @llvm.lifetime.end.$M($P $0); call void @llvm.lifetime.start.$M($P $0); \
     store i32 $i, $P $0, align 1",
];

/// All of those but the last, which needs every `a` to be an `alloca`.
pub(super) const ACCESSES: Recipes = SLOTS.split_at(SLOTS.len() - 1).0;

/// Ways for a slot to be written behind the back of its name.
pub(super) const ESCAPES: Recipes = &[
    "p = select i1 $c, $P $p, $P $p; store i32 $i, $P $0, align 1",
    "p = select i1 $c, $P $p, $P $p; i = load i32, $P $0, align 1",
    "~a = alloca $P$A; store $P $p, $P $0; p = load $P, $P $0; store i32 $i, $P $2, align 1",
    "~l = ptrtoint $P $p to i64; p = inttoptr i64 $0 to $P; store i32 $i, $P $1, align 1",
    "~o = insertelement <2 x $P> poison, $P $p, i32 1; p = extractelement <2 x $P> $0, i32 1; \
     store i32 $i, $P $1, align 1",
    "i = atomicrmw {add|xchg} $P $a, i32 $i monotonic",
    "~f = $F $P $p to ptr; store i32 $i, ptr $0, align 1",
    "~f = $F $P $p to ptr; ~f = addrspacecast ptr addrspace(1) $g to ptr; \
     ~f = select i1 $c, ptr $0, ptr $1; i = load i32, ptr $2, align 1",
];

pub(super) const COMPONENTS: Recipes = &[
    "v = insertelement <4 x i32> $v, i32 $i, i32 {0|1|2|3}",
    "v = insertelement <4 x i32> $v, i32 {$t|$i}, i32 {0|1|2|3}; \
     i = extractelement <4 x i32> $0, i32 {0|1|2|3}",
    "w = insertelement <2 x i32> $w, i32 {$t|$i}, i32 {0|1}",
    "~i = and i32 $i, 3; v = insertelement <4 x i32> $v, i32 $i, i32 $0; \
     i = extractelement <4 x i32> $1, i32 {0|3}",
    "i = extractelement <4 x i32> $v, i32 {0|1|2|3}",
    "~i = and i32 $i, {1|3}; i = extractelement <4 x i32> $v, i32 $0",
    "v = shufflevector <4 x i32> $v, <4 x i32> $v, \
     <4 x i32> <i32 {0|3|4}, i32 {1|5|7}, i32 {0|2|6|poison}, i32 {3|4|1}>; \
     i = extractelement <4 x i32> $0, i32 {0|1|2|3}",
    "v = shufflevector <4 x i32> $v, <4 x i32> poison, <4 x i32> {zeroinitializer|splat (i32 2)}",
    "w = shufflevector <4 x i32> $v, <4 x i32> $v, <2 x i32> <i32 {0|2|5}, i32 {1|3|4}>",
    "v = shufflevector <2 x i32> $w, <2 x i32> $w, <4 x i32> <i32 {0|3}, i32 1, i32 2, i32 {0|3}>",
    "v = {add|xor|mul|sub} <4 x i32> $v, $v; i = extractelement <4 x i32> $0, i32 {0|1|2|3}",
    "~v = insertelement <4 x i32> $v, i32 $t, i32 {0|1}; v = {add|xor} <4 x i32> $v, $0; \
     i = extractelement <4 x i32> $1, i32 {0|1}",
    "~m = icmp {ult|eq} <4 x i32> $v, $v; v = select <4 x i1> $0, <4 x i32> $v, <4 x i32> $v",
    "~m = icmp ult <4 x i32> $v, splat (i32 $K); ~j = bitcast <4 x i1> $0 to i4; \
     i = zext i4 $1 to i32",
    "v = select i1 $c, <4 x i32> $v, <4 x i32> $v; i = extractelement <4 x i32> $0, i32 {0|2}",
    "~x = bitcast <4 x i32> $v to <2 x i64>; ~x = {add|lshr|mul} <2 x i64> $0, <i64 7, i64 33>; \
     v = bitcast <2 x i64> $1 to <4 x i32>; i = extractelement <4 x i32> $2, i32 {0|1|2|3}",
    "l = bitcast <2 x i32> $w to i64; ~l = lshr i64 $0, {0|32}; i = trunc i64 $1 to i32",
    "~l = zext i32 $i to i64; ~l = shl i64 $0, {0|28|32}; w = bitcast i64 $1 to <2 x i32>; \
     i = extractelement <2 x i32> $2, i32 {0|1}",
    "~x = {zext|sext} <2 x i32> $w to <2 x i64>; v = bitcast <2 x i64> $0 to <4 x i32>",
    "v = load <4 x i32>, ptr addrspace(1) $g, align 4",
    "v = shufflevector <4 x i32> $v, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>",
    "v = freeze <4 x i32> $v",
    "s = insertvalue %S $s, {i32 $i, 0|i32 $t, 3, 0|i32 $i, 3, 1|<2 x i32> $w, 2}; \
     i = extractvalue %S $0, {0|3, 0|3, 1}",
    "w = extractvalue %S $s, 2; i = extractelement <2 x i32> $0, i32 {0|1}",
    "~r = extractvalue %S $s, 3; ~r = insertvalue [2 x i32] $0, i32 $i, {0|1}; \
     s = insertvalue %S $s, [2 x i32] $1, 3; i = extractvalue %S $2, {0|3, 0|3, 1}",
    "s = select i1 $c, %S $s, %S $s; i = extractvalue %S $0, {0|3, 1}",
];

pub(super) const MEMORY: Recipes = &[
    "i = load {||volatile }i32, ptr addrspace(1) $g",
    "i = load atomic i32, ptr addrspace(1) $g {monotonic|acquire}, align 4",
    "~i = and i32 $i, 63; g = getelementptr i32, ptr addrspace(1) $g, i32 $0; \
     i = load i32, ptr addrspace(1) $1",
    "i = atomicrmw {add|xchg|umax} ptr addrspace(1) $g, i32 $i monotonic",
    "store i32 $i, ptr addrspace(3) @tile; i = load {||volatile }i32, ptr addrspace(3) @tile",
    "store i32 $i, ptr addrspace(3) @tile; ~f = addrspacecast ptr addrspace(3) @tile to ptr; \
     i = load i32, ptr $1",
    "~f = addrspacecast ptr addrspace(1) $g to ptr; i = load {|volatile }i32, ptr $0",
    "v = load {|volatile }<4 x i32>, ptr addrspace(1) $g, align 4",
];

pub(super) const AMDGPU_LANES: Recipes = &[
    "i = call i32 @llvm.amdgcn.readfirstlane.i32(i32 {$i|$t})",
    "i = call i32 @llvm.amdgcn.readlane.i32(i32 {$i|$t}, i32 {0|1|5|31})",
    "~l = call i64 @llvm.amdgcn.ballot.i64(i1 {$c|true}); ~l = urem i64 $0, 1021; \
     i = trunc i64 $1 to i32; c = call i1 @llvm.amdgcn.inverse.ballot.i64(i64 $0)",
    "i = call i32 @llvm.amdgcn.wave.reduce.{add|umax|xor|or}.i32(i32 {$i|$t}, i32 0)",
    "i = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 {$i|$t}, i32 {$i|$t|$K})",
    "~i = shl i32 {$i|$t|$K}, 2; i = call i32 @llvm.amdgcn.ds.bpermute(i32 $0, i32 {$i|$t})",
    "~i = {xor|add} i32 $t, {1|4|31|32}; ~i = shl i32 $0, 2; \
     i = call i32 @llvm.amdgcn.ds.{bpermute|bpermute|permute}(i32 $1, i32 {$i|7})",
    "~i = lshr i32 $t, 2; ~i = mul i32 $t, 5; i = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 $0, i32 $1)",
    "i = call i32 @llvm.amdgcn.ds.swizzle(i32 {$i|$t}, i32 {32768|32853|32795|1055|16415|0|28})",
    "i = call i32 @llvm.amdgcn.update.dpp.i32(i32 $i, i32 {$i|$t}, i32 {0|85|27|177}, \
     i32 15, i32 15, i1 {true|false})",
    "i = call i32 @llvm.amdgcn.permlane{16|x16}.i32(i32 $i, i32 {$i|$t}, i32 {0|$R}, i32 {0|$R}, \
     i1 false, i1 {true|false})",
    "~i = and i32 $t, {4|5|16}; c = icmp eq i32 $0, 0; c = call i1 @llvm.amdgcn.wqm.vote(i1 {$1|$c})",
    "i = call i32 @llvm.amdgcn.permlane64.i32(i32 {$i|$t})",
    "i = call i32 @llvm.amdgcn.writelane.i32(i32 $K, i32 {0|5}, i32 $i)",
];

/// Shuffles of uniform data, which differ only where they read an inactive lane.
pub(super) const AMDGPU_COPIES: Recipes = &[
    "~i = {xor|add|mul} i32 $t, {1|3|5|17}; ~i = shl i32 $0, 2; \
     i = call i32 @llvm.amdgcn.ds.bpermute(i32 $1, i32 {$R|$R|$i})",
    "i = call i32 @llvm.amdgcn.ds.swizzle(i32 {$R|$R|$i}, i32 {1055|16415|32795})",
];

pub(super) const NVPTX_LANES: Recipes = &[
    "i = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 {$i|$t}, i32 {$i|$t|0|5}, \
     i32 {31|31|31|4127|7199|7711|15|$i})",
    "i = call i32 @llvm.nvvm.shfl.sync.{up|down|bfly}.i32(i32 -1, i32 {$i|$t}, i32 {$i|1|4|16}, \
     i32 {0|31|31|4127|7199})",
    "~i = lshr i32 $t, 2; i = call i32 @llvm.nvvm.shfl.sync.{idx|down|bfly}.i32(i32 -1, i32 $0, \
     i32 {$t|1|2}, i32 31)",
    "i = call i32 @llvm.nvvm.activemask(); \
     i = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 $0, i32 {$i|$t}, i32 {$i|0}, i32 31)",
    "i = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 {$c|true})",
    "c = call i1 @llvm.nvvm.vote.{all|any}.sync(i32 -1, i1 $c)",
    // Each half of the warp, or each pair of lanes, by itself.
    "~i = call i32 @llvm.nvvm.read.ptx.sreg.laneid(); ~i = and i32 $0, 16; ~i = shl i32 65535, $1; \
     i = call i32 @llvm.nvvm.{vote.ballot.sync(i32 $2, i1 $c)|redux.sync.add(i32 $t, i32 $2)}",
    "~i = call i32 @llvm.nvvm.read.ptx.sreg.laneid(); ~i = and i32 $0, 30; ~i = shl i32 3, $1; \
     i = call i32 @llvm.nvvm.{vote.ballot.sync(i32 $2, i1 $c)|match.any.sync.i32(i32 $2, i32 $i)}",
    "i = call i32 @llvm.nvvm.redux.sync.{add|umax|xor}(i32 {$i|$t}, i32 -1)",
    "i = call i32 @llvm.nvvm.match.any.sync.i32(i32 -1, i32 {$i|$t})",
];

pub(super) const BUILT_INS: Recipes = &[
    "~l = call i64 @{_Z12get_local_idj|_Z13get_global_idj|__ockl_get_local_id|\
     __ockl_get_global_id}(i32 {0|0|1|2}); t = trunc i64 $0 to i32; i = lshr i32 $1, {0|2|5|6}",
    "~l = call i64 @_Z{19get_local_linear_idv|20get_global_linear_idv}(); \
     t = trunc i64 $0 to i32; i = lshr i32 $1, {2|5|6}",
    "~i = and i32 $i, 3; ~l = call i64 @{_Z12get_group_idj|_Z14get_local_sizej|\
     _Z14get_num_groupsj|_Z15get_global_sizej|_Z17get_global_offsetj|\
     _Z23get_enqueued_local_sizej|__ockl_get_group_id|__ockl_get_local_size|\
     _Z12get_local_idj}(i32 {0|0|1|$0}); i = trunc i64 $1 to i32",
    "i = call i32 @_Z{16get_sub_group_idv|18get_sub_group_sizev|22get_max_sub_group_sizev|\
     18get_num_sub_groupsv|22get_sub_group_local_idv}()",
    "i = call i32 @_Z3{minii|maxjj}(i32 $i, i32 $i)",
    "i = call i32 @_Z{20sub_group_reduce_addi|20sub_group_reduce_maxj|13sub_group_anyi|\
     13sub_group_alli|28sub_group_scan_inclusive_addi|21work_group_reduce_addi|\
     25sub_group_broadcast_firsti}(i32 {$i|$t|1})",
    "i = call i32 @_Z{19sub_group_broadcastij|17sub_group_shuffleij|21sub_group_shuffle_xorij|\
     20sub_group_shuffle_upij|22sub_group_shuffle_downij}(i32 {$i|$t}, i32 {0|1|4|$t})",
    "i = call i32 @_Z20work_group_broadcastim(i32 $i, i64 0)",
];

/// Each ends in a number whose top bits choose an edge.
pub(super) const CHOICES: Recipes = &[
    "~i = mul i32 {$i|$i|$t}, $R",
    "~i = add i32 $i, $R; ~i = mul i32 $0, $R",
    "~i = select i1 $c, i32 -1, i32 {0|1073741824}",
];

/// The same inside a cycle, where the choice should change as threads go round.
pub(super) const COUNTED_CHOICES: Recipes = &[
    "~i = mul i32 $n, $R",
    "~i = add i32 $n, {$i|$t}; ~i = mul i32 $0, $R",
];

pub(super) const UNCOUNTED_CHOICES: Recipes = &[
    "~i = load volatile i32, ptr addrspace(1) $g",
    "~i = load volatile i32, ptr addrspace(1) $g; ~i = add i32 $0, $t; ~i = mul i32 $1, $R",
];
