; Shows: a bound is a multiple of the warp's size only where a branch or an assumption has said so.
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @branch(i32 %n) "nvvm.reqntid"="512" {
entry:
  %div.id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = and i32 %n, 31
  %is_whole = icmp eq i32 %left, 0
  br i1 %is_whole, label %whole, label %ragged
whole:
  %uni.below = icmp ult i32 %div.id, %n
  %div.at_most = icmp ule i32 %div.id, %n
  br label %join
ragged:
  %div.ragged = icmp ult i32 %div.id, %n
  br label %join
join:
  %div.joined = icmp ult i32 %div.id, %n
  ret void
}

define ptx_kernel void @assumption(i32 %n, i32 %m) "nvvm.reqntid"="512" {
entry:
  %div.id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = urem i32 %n, 32
  %is_whole = icmp eq i32 %left, 0
  call void @llvm.assume(i1 %is_whole)
  %half = urem i32 %m, 2
  %is_even = icmp eq i32 %half, 0
  call void @llvm.assume(i1 %is_even)
  br label %after
after:
  %uni.below = icmp ult i32 %div.id, %n
  %div.below = icmp ult i32 %div.id, %m
  ret void
}

; True is -1 here, which goes where false does.
define ptx_kernel void @signed_switch(i32 %n) "nvvm.reqntid"="512" {
entry:
  %div.id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %left = and i32 %n, 31
  %is_ragged = icmp ne i32 %left, 0
  %wide = sext i1 %is_ragged to i32
  switch i32 %wide, label %any [ i32 1, label %never i32 2, label %never ]
any:
  %div.below = icmp ult i32 %div.id, %n
  ret void
never:
  ret void
}
