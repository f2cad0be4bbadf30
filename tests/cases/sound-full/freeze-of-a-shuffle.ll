; Shows: a shuffle from one lane gives an undefined value if that lane is outside the mask or has
; ended, so a freeze of it may differ.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @sources(i32 %lane) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %uni.outside = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 65535, i32 %id, i32 20, i32 31)
  %div.outside = freeze i32 %uni.outside
  %any = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %id, i32 %lane, i32 31)
  %div.of.partial.warp = freeze i32 %any
  %flagged = call { i32, i1 } @llvm.nvvm.shfl.sync.idx.i32p(i32 2, i32 %id, i32 0, i32 31)
  %div.flagged = freeze { i32, i1 } %flagged
  %uni.asm = call i32 asm "shfl.sync.idx.b32 $0, $1, 20, 31, 65535;", "=r,r"(i32 %id)
  %div.asm = freeze i32 %uni.asm
  %first = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %id, i32 0, i32 31)
  %uni.first = freeze i32 %first
  %first.asm = call i32 asm "shfl.sync.idx.b32 $0, $1, 0, 31, -1;", "=r,r"(i32 %id)
  %uni.first.asm = freeze i32 %first.asm
  ret void
}

define ptx_kernel void @after_a_return() {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %leaves = icmp eq i32 %id, 0
  br i1 %leaves, label %end, label %stay
stay:
  %first = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %id, i32 0, i32 31)
  %div.first = freeze i32 %first
  br label %end
end:
  ret void
}

define ptx_kernel void @after_an_exit() {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %leaves = icmp eq i32 %id, 0
  call void asm sideeffect "@$0 exit;", "b"(i1 %leaves)
  %first = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %id, i32 0, i32 31)
  %div.first = freeze i32 %first
  ret void
}

define ptx_kernel void @in_a_loop() {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %first = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %id, i32 0, i32 31)
  %div.first = freeze i32 %first
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %id
  br i1 %more, label %loop, label %end
end:
  ret void
}

define i32 @in_a_callee(i32 noundef %x) {
  %first = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %x, i32 0, i32 31)
  %div.first = freeze i32 %first
  ret i32 %div.first
}
