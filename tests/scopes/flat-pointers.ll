; Loads through flat pointers, by where those come from.
target triple = "nvptx64-nvidia-cuda"

%pair = type { ptr, i32 }

@tile = addrspace(3) global [8 x i32] undef
@total = addrspace(1) global i32 0
@settings = addrspace(4) externally_initialized global %pair zeroinitializer
@tiles = addrspace(4) constant ptr addrspacecast (ptr addrspace(3) @tile to ptr)
@leak = addrspace(1) global ptr null
@taken = addrspace(1) global ptr @address_taken

declare void @unseen(ptr) nosync
declare i32 @vprintf(ptr, ptr)

define ptx_kernel void @direct(ptr %p, i1 %k, i64 %bits, ptr addrspace(5) %private) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %slot = alloca i32
  store i32 %t, ptr %slot
  %dispatch.argument = load i32, ptr %p
  %own = getelementptr i32, ptr %p, i32 %t
  %none.own = load i32, ptr %own
  %workgroup.shared = load i32, ptr getelementptr inbounds ([8 x i32], ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 0, i64 1)
  %dispatch.global = load i32, ptr addrspacecast (ptr addrspace(1) @total to ptr)
  %either = select i1 %k, ptr %p, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  %workgroup.either = load i32, ptr %either
  %or.null = select i1 %k, ptr %p, ptr null
  %dispatch.or.null = load i32, ptr %or.null
  ; The host wrote this pointer, or an initialiser did, which can name shared memory.
  %set = load ptr, ptr addrspacecast (ptr addrspace(4) @settings to ptr)
  %workgroup.set = load i32, ptr %set
  %listed = load ptr, ptr addrspace(4) @tiles
  %workgroup.listed = load i32, ptr %listed
  ; Each of these may be the address of a slot.
  %or.slot = select i1 %k, ptr %p, ptr %slot
  %none.or.slot = load i32, ptr %or.slot
  store ptr %slot, ptr %p
  %loaded = load ptr, ptr %p
  %none.loaded = load i32, ptr %loaded
  %made = inttoptr i64 %bits to ptr
  %none.made = load i32, ptr %made
  %cast = addrspacecast ptr addrspace(5) %private to ptr
  %none.cast = load i32, ptr %cast
  %none.volatile = load volatile i32, ptr %p
  ret void
}

define ptx_kernel void @phis(ptr %p, i1 %k) {
entry:
  %slot = alloca i32
  br label %loop
loop:
  %walk = phi ptr [ %p, %entry ], [ %next, %loop ]
  %late = phi ptr [ %p, %entry ], [ %later, %loop ]
  %later = phi ptr [ %p, %entry ], [ %slot, %loop ]
  %dispatch.walk = load i32, ptr %walk
  ; The slot's address gets here in the third iteration.
  %none.late = load i32, ptr %late
  %next = getelementptr i32, ptr %walk, i32 1
  br i1 %k, label %loop, label %end
end:
  ret void
}

define ptx_kernel void @through_slots(ptr %p, i32 %k) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %local = alloca i32
  %a = alloca %pair
  %b = alloca %pair
  %both = alloca [2 x ptr]
  %mixed = alloca [2 x ptr]
  %shown = alloca ptr
  %punned = alloca ptr
  %inner = alloca ptr
  %outer = alloca ptr
  store i32 %t, ptr %local
  store ptr %p, ptr %a
  %a.1 = getelementptr %pair, ptr %a, i32 0, i32 1
  store i32 %t, ptr %a.1
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  %copied = load ptr, ptr %b
  %dispatch.copied = load i32, ptr %copied

  %whole = load %pair, ptr %b
  %field = extractvalue %pair %whole, 0
  %dispatch.field = load i32, ptr %field
  %c = alloca %pair
  store %pair %whole, ptr %c
  %moved = load ptr, ptr %c
  %dispatch.moved = load i32, ptr %moved

  store ptr %p, ptr %both
  %both.1 = getelementptr ptr, ptr %both, i32 1
  store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %both.1
  %both.k = getelementptr ptr, ptr %both, i32 %k
  %one = load ptr, ptr %both.k
  %workgroup.one = load i32, ptr %one

  store ptr %p, ptr %mixed
  %mixed.k = getelementptr ptr, ptr %mixed, i32 %k
  store ptr %local, ptr %mixed.k
  %first = load ptr, ptr %mixed
  %none.first = load i32, ptr %first
  %all = load [2 x ptr], ptr %mixed
  %picked = extractvalue [2 x ptr] %all, 0
  %none.picked = load i32, ptr %picked

  %coerced = alloca ptr
  store ptr addrspace(1) @total, ptr %coerced
  %as.flat = load ptr, ptr %coerced
  %dispatch.as.flat = load i32, ptr %as.flat

  store ptr %p, ptr %shown
  call void @unseen(ptr %shown)
  %changed = load ptr, ptr %shown
  %none.changed = load i32, ptr %changed

  store ptr %p, ptr %punned
  %address = ptrtoint ptr %local to i64
  store i64 %address, ptr %punned
  %number = load ptr, ptr %punned
  %none.number = load i32, ptr %number

  store ptr %p, ptr %inner
  store ptr %inner, ptr %outer
  %alias = load ptr, ptr %outer
  store ptr %local, ptr %alias
  %replaced = load ptr, ptr %inner
  %none.replaced = load i32, ptr %replaced
  ret void
}

define ptx_kernel void @by_value(ptr byval(%pair) %kept, ptr byval(%pair) %written, ptr byval(%pair) %passed, %pair %whole) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %local = alloca i32
  store i32 %t, ptr %local
  %dispatch.field = load ptr, ptr %kept
  %dispatch.target = load i32, ptr %dispatch.field
  %part = extractvalue %pair %whole, 0
  %dispatch.part = load i32, ptr %part
  ; Each thread has a copy of its own.
  %written.1 = getelementptr %pair, ptr %written, i32 0, i32 1
  store i32 %t, ptr %written.1
  %none.written = load i32, ptr %written.1
  call void @unseen(ptr %passed)
  %none.passed = load i32, ptr %passed
  %changed = insertvalue %pair %whole, ptr %local, 0
  %new = extractvalue %pair %changed, 0
  %none.new = load i32, ptr %new
  ret void
}

; A copy is as uniform as a load would be.
define ptx_kernel void @copies(ptr %p) {
  %a = alloca i32
  %temporary = alloca i32
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 4, i1 false)
  %dispatch.global = load i32, ptr %a
  call void @llvm.memcpy.p0.p3.i64(ptr %a, ptr addrspace(3) @tile, i64 4, i1 false)
  %workgroup.shared = load i32, ptr %a
  ; Neither of these can wait for another subgroup.
  %ignored = atomicrmw add ptr addrspace(1) @total, i32 1 monotonic
  store i32 %ignored, ptr %temporary
  %still.ignored = load i32, ptr %temporary
  %printed = call i32 @vprintf(ptr %p, ptr null)
  %dispatch.before = load i32, ptr %p
  %kept = alloca i32
  %ticket = atomicrmw add ptr addrspace(1) @total, i32 1 monotonic
  store i32 %ticket, ptr %kept
  %seen = load i32, ptr %kept
  %is.first = icmp eq i32 %seen, 0
  store i1 %is.first, ptr %p
  %none.after = load i32, ptr %p
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 4, i1 false)
  %none.copy = load i32, ptr %a
  ret void
}

; A width counts as a constant if nothing else is ever stored in its slot.
define ptx_kernel void @widths(i1 %k) {
entry:
  %fixed = alloca i32
  %changing = alloca i32
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  store i32 32, ptr %fixed
  store i32 32, ptr %changing
  %width = load i32, ptr %fixed
  %rest = sub i32 32, %width
  %high = shl i32 %rest, 8
  %clamp = or i32 %high, 31
  %subgroup.broadcast = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %t, i32 0, i32 %clamp)
  br label %loop
loop:
  %other = load i32, ptr %changing
  %other.rest = sub i32 32, %other
  %other.high = shl i32 %other.rest, 8
  %other.clamp = or i32 %other.high, 31
  %none.pairs = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %t, i32 0, i32 %other.clamp)
  store i32 2, ptr %changing
  br i1 %k, label %loop, label %end
end:
  ret void
}

define ptx_kernel void @caller(ptr %p) {
  %local = alloca i32
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  store i32 %t, ptr %local
  call void @outer(ptr %p, ptr %p, ptr byval(i32) %p)
  call void @outer(ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %local, ptr byval(i32) %p)
  call void @exported(ptr %p)
  call void @address_taken(ptr %p)
  call void @called_kernel(ptr %local)
  ret void
}

define internal void @outer(ptr %outside, ptr %any, ptr byval(i32) %copy) nosync {
  %workgroup.outside = load i32, ptr %outside
  %none.any = load i32, ptr %any
  %none.copy = load i32, ptr %copy
  call void @inner(ptr %outside)
  ret void
}

define internal void @inner(ptr %p) nosync {
  %workgroup.passed.on = load i32, ptr %p
  ret void
}

define void @exported(ptr %p) {
  %none.value = load i32, ptr %p
  ret void
}

define internal void @address_taken(ptr %p) {
  %none.value = load i32, ptr %p
  ret void
}

define void @called_kernel(ptr %p) {
  %none.value = load i32, ptr %p
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @called_kernel, !"kernel", i32 1}
