; Shows: fields, overlapping and type-punned accesses, dynamic indices, fills and copies.
; Why: a load is uniform if every byte that it may read, and the choice among them, is.
target triple = "amdgcn-amd-amdhsa"

%pair = type { i32, i32 }
%padded = type { i8, i64, <3 x i32>, ptr addrspace(5), i32 }
%counted = type { [2 x i32], i32 }

@table = addrspace(4) constant [2 x i32] [i32 1, i32 2]

define amdgpu_kernel void @overlaps(i32 %k, i64 %wide) {
  %slot = alloca i64, addrspace(5)
  %high = getelementptr i8, ptr addrspace(5) %slot, i32 4
  %middle = getelementptr i8, ptr addrspace(5) %high, i32 -1
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  store i64 %wide, ptr addrspace(5) %slot
  store i32 %lane, ptr addrspace(5) %high
  %uni.low = load float, ptr addrspace(5) %slot
  %uni.last.low.byte = load i8, ptr addrspace(5) %middle
  %div.straddles = load i16, ptr addrspace(5) %middle
  %div.all = load i64, ptr addrspace(5) %slot
  %vector = load <2 x i32>, ptr addrspace(5) %slot
  %uni.x = extractelement <2 x i32> %vector, i32 0
  %div.y = extractelement <2 x i32> %vector, i32 1
  store i8 0, ptr addrspace(5) %high
  %div.partly.overwritten = load i32, ptr addrspace(5) %high
  store i32 %k, ptr addrspace(5) %high
  %uni.all = load i64, ptr addrspace(5) %slot
  ret void
}

; The fields lie at bytes 0, 8, 16, 32 and 36.
define amdgpu_kernel void @layout(i32 %k) {
  %slot = alloca %padded, addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  store %padded zeroinitializer, ptr addrspace(5) %slot
  %field = getelementptr %padded, ptr addrspace(5) %slot, i32 0, i32 4
  store i32 %lane, ptr addrspace(5) %field
  %at.32 = getelementptr i8, ptr addrspace(5) %slot, i32 32
  %at.36 = getelementptr i8, ptr addrspace(5) %slot, i32 36
  %at.40 = getelementptr i8, ptr addrspace(5) %slot, i32 40
  %uni.before = load i32, ptr addrspace(5) %at.32
  %div.field = load i32, ptr addrspace(5) %at.36
  %uni.after = load i32, ptr addrspace(5) %at.40
  ret void
}

define amdgpu_kernel void @wrapping_offset(i32 %k) {
  %slot = alloca i32, addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %k, ptr addrspace(5) %slot
  %again = getelementptr i8, ptr addrspace(5) %slot, i64 4294967296
  store i32 %lane, ptr addrspace(5) %again
  %div.overwritten = load i32, ptr addrspace(5) %slot
  ret void
}

define amdgpu_kernel void @indices(i32 %k, i32 %j) {
  %pairs = alloca [4 x %pair], addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = and i32 %lane, 3
  call void @llvm.memset.p5.i32(ptr addrspace(5) %pairs, i8 0, i32 32, i1 false)
  %x.k = getelementptr inbounds [4 x %pair], ptr addrspace(5) %pairs, i32 0, i32 %k, i32 0
  %x.j = getelementptr inbounds %pair, ptr addrspace(5) %pairs, i32 %j
  %y.j = getelementptr inbounds i8, ptr addrspace(5) %x.j, i32 4
  %x.own = getelementptr inbounds %pair, ptr addrspace(5) %pairs, i32 %own
  %y.own = getelementptr inbounds i8, ptr addrspace(5) %x.own, i32 4
  store i32 7, ptr addrspace(5) %x.k
  %uni.uniform.index = load i32, ptr addrspace(5) %x.j
  %div.own.index = load i32, ptr addrspace(5) %x.own
  store i32 7, ptr addrspace(5) %y.own
  %div.written.by.some = load i32, ptr addrspace(5) %y.j
  %uni.other.field = load i32, ptr addrspace(5) %x.j
  store i32 %lane, ptr addrspace(5) %pairs
  store i32 7, ptr addrspace(5) %x.k
  %div.perhaps.kept = load i32, ptr addrspace(5) %pairs
  ret void
}

; With %k = 2 the index runs past its array, which is allowed. Without inbounds, 12 * %k can wrap
; around to 4.
define amdgpu_kernel void @indices_that_stray(i32 %k) {
  %slot = alloca %counted, addrspace(5)
  %triples = alloca [2 x [3 x i32]], addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %count = getelementptr inbounds %counted, ptr addrspace(5) %slot, i32 0, i32 1
  %element = getelementptr inbounds %counted, ptr addrspace(5) %slot, i32 0, i32 0, i32 %k
  store i32 0, ptr addrspace(5) %count
  store i32 %lane, ptr addrspace(5) %element
  %div.count = load i32, ptr addrspace(5) %count

  %second = getelementptr i32, ptr addrspace(5) %triples, i32 1
  %row = getelementptr [3 x i32], ptr addrspace(5) %triples, i32 %k
  store i32 0, ptr addrspace(5) %second
  store i32 %lane, ptr addrspace(5) %row
  %div.second = load i32, ptr addrspace(5) %second
  ret void
}

define amdgpu_kernel void @fills_and_copies(i32 %k, ptr addrspace(1) %global) {
  %a = alloca %pair, addrspace(5)
  %b = alloca [3 x i32], addrspace(5)
  %a.1 = getelementptr i32, ptr addrspace(5) %a, i32 1
  %b.1 = getelementptr i32, ptr addrspace(5) %b, i32 1
  %b.2 = getelementptr i32, ptr addrspace(5) %b, i32 2
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %k, ptr addrspace(5) %a
  store i32 %lane, ptr addrspace(5) %a.1
  call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) %b, ptr addrspace(5) %a, i32 8, i1 false)
  call void @llvm.memcpy.p1.p5.i32(ptr addrspace(1) %global, ptr addrspace(5) %b, i32 8, i1 false)
  %uni.copied = load i32, ptr addrspace(5) %b
  %div.copied = load i32, ptr addrspace(5) %b.1
  call void @llvm.memmove.p5.p5.i32(ptr addrspace(5) %b.1, ptr addrspace(5) %b, i32 8, i1 false)
  %uni.moved = load i32, ptr addrspace(5) %b.1
  %div.moved = load i32, ptr addrspace(5) %b.2

  call void @llvm.memcpy.p5.p4.i32(ptr addrspace(5) %a, ptr addrspace(4) @table, i32 8, i1 false)
  %uni.from.table = load i32, ptr addrspace(5) %a.1
  %own = getelementptr i32, ptr addrspace(1) %global, i32 %lane
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) %a, ptr addrspace(1) %own, i32 4, i1 false)
  %div.from.own.address = load i32, ptr addrspace(5) %a
  %uni.beyond.the.copy = load i32, ptr addrspace(5) %a.1
  %anywhere = load ptr, ptr addrspace(1) %global
  call void @llvm.memcpy.p5.p0.i32(ptr addrspace(5) %a, ptr %anywhere, i32 8, i1 false)
  %div.from.flat = load i32, ptr addrspace(5) %a.1

  call void @llvm.memset.p5.i32(ptr addrspace(5) %a, i8 0, i32 %k, i1 false)
  %div.perhaps.not.filled = load i32, ptr addrspace(5) %a.1
  call void @llvm.memset.p5.i32(ptr addrspace(5) %a, i8 1, i32 8, i1 false)
  %uni.filled = load i32, ptr addrspace(5) %a.1
  %length = and i32 %lane, 7
  call void @llvm.memset.p5.i32(ptr addrspace(5) %a, i8 0, i32 %length, i1 false)
  %div.own.length = load i32, ptr addrspace(5) %a
  %byte = trunc i32 %lane to i8
  call void @llvm.memset.p5.i32(ptr addrspace(5) %a, i8 %byte, i32 8, i1 false)
  %div.own.byte = load i32, ptr addrspace(5) %a
  ret void
}

; The two halves of one uniform value are different values.
define amdgpu_kernel void @halves(i64 %wide) {
entry:
  %both = alloca i64, addrspace(5)
  %half = alloca i32, addrspace(5)
  %high = getelementptr i8, ptr addrspace(5) %both, i32 4
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %lane to i1
  store i64 %wide, ptr addrspace(5) %both
  call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) %half, ptr addrspace(5) %both, i32 4, i1 false)
  br i1 %odd, label %other, label %join
other:
  call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) %half, ptr addrspace(5) %high, i32 4, i1 false)
  br label %join
join:
  %div.half = load i32, ptr addrspace(5) %half
  ret void
}
