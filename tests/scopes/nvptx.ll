; Special registers, arithmetic, memory and cross-lane operations on NVPTX.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @registers(float %dispatch.f, ptr addrspace(1) %global, ptr addrspace(3) %shared) {
  %none.thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %workgroup.block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %dispatch.size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %dispatch.blocks = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %subgroup.warp = call i32 @llvm.nvvm.read.ptx.sreg.warpid()
  %none.mask = call i32 @llvm.nvvm.read.ptx.sreg.lanemask.lt()
  %none.active = call i32 @llvm.nvvm.activemask()
  %dispatch.abs = call float @llvm.fabs.f32(float %dispatch.f)
  %dispatch.root = call float @llvm.nvvm.sqrt.rn.f(float %dispatch.f)
  %none.max = call i32 @llvm.smax.i32(i32 %none.thread, i32 %dispatch.size)
  %dispatch.global = load i32, ptr addrspace(1) %global
  %workgroup.shared = load i32, ptr addrspace(3) %shared
  %odd = trunc i32 %none.thread to i1
  %workgroup.count = call i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all(i32 0, i1 %odd)
  ret void
}

define ptx_kernel void @lanes(i32 %k) {
entry:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %odd = trunc i32 %lane to i1
  %subgroup.index = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %lane, i32 %k, i32 31)
  %subgroup.flagged = call { i32, i1 } @llvm.nvvm.shfl.sync.idx.i32p(i32 -1, i32 %lane, i32 %k, i32 31)
  ; Widths of 16 and of 2, an unknown width, and a bound beyond which a lane reads itself.
  %quad.narrow = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %lane, i32 %k, i32 4127)
  %none.pairs = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %lane, i32 %k, i32 7711)
  %none.width = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %lane, i32 0, i32 %k)
  %none.bound = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %lane, i32 %k, i32 15)
  %none.up = call i32 @llvm.nvvm.shfl.sync.up.i32(i32 -1, i32 %lane, i32 1, i32 0)
  %none.down = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %lane, i32 1, i32 31)
  %none.bfly = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %lane, i32 1, i32 31)
  %dispatch.data = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %k, i32 %lane, i32 31)
  ; The flag is false for the last lane alone.
  %none.flag = call { i32, i1 } @llvm.nvvm.shfl.sync.down.i32p(i32 -1, i32 %k, i32 1, i32 31)
  %subgroup.ballot = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %odd)
  %subgroup.sum = call i32 @llvm.nvvm.redux.sync.add(i32 %lane, i32 %k)
  ; Odd and even lanes vote apart.
  %members = select i1 %odd, i32 -1431655766, i32 1431655765
  %none.ballot = call i32 @llvm.nvvm.vote.ballot.sync(i32 %members, i1 true)
  %none.sum = call i32 @llvm.nvvm.redux.sync.add(i32 %k, i32 %members)
  %none.peers = call i32 @llvm.nvvm.match.any.sync.i32(i32 -1, i32 %lane)
  %other = lshr i32 %lane, 1
  br i1 %odd, label %left, label %right
; From sm_70 on these two calls exchange with each other, so each gives both 1 and 2.
left:
  %none.left = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 1, i32 %other, i32 31)
  %dispatch.unsynced = call i32 @llvm.nvvm.shfl.idx.i32(i32 1, i32 %other, i32 31)
  ret void
right:
  %none.right = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 2, i32 %other, i32 31)
  ret void
}

; Some warps may wait here for others that have loaded and stored.
define ptx_kernel void @partial_barrier(ptr addrspace(1) %data) {
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %dispatch.before = load i32, ptr addrspace(1) %data
  call void @llvm.nvvm.barrier.cta.sync.aligned.count(i32 1, i32 64)
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}

; Each thread moves its own stack pointer.
define ptx_kernel void @dynamic_slots(i32 %n) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = alloca i64, i32 %id
  %none.next = alloca i64, i32 %n
  %subgroup.in.frame = alloca i64, i32 2
  br label %later
later:
  %none.later = alloca i64
  ret void
}

define ptx_kernel void @cluster(ptr addrspace(1) %data) {
  call void @llvm.nvvm.barrier.cluster.arrive()
  %dispatch.before = load i32, ptr addrspace(1) %data
  call void @llvm.nvvm.barrier.cluster.wait()
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}
