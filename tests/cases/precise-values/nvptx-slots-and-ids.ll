; Shows: a warp's index, kept in a slot as unoptimised CUDA keeps it.
; Why: a block of 64x4 threads has two warps in each row.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @warps(i32 %k) "nvvm.reqntid"="64,4" {
  %slot = alloca i32
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %uni.y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  store i32 %x, ptr %slot
  %div.id = load i32, ptr %slot
  %uni.warp = sdiv i32 %div.id, 32
  %div.half = sdiv i32 %div.id, 16
  ret void
}

define ptx_kernel void @only_an_upper_bound() "nvvm.maxntid"="256" {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %div.warp = lshr i32 %x, 5
  ret void
}
