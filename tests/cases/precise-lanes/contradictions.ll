; Shows: no thread gets past two conditions that rule each other out. One does if they only nearly do.
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(i32 %n, i32 %m) {
entry:
  %div.id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %uni.small = icmp slt i32 %m, 4
  br i1 %uni.small, label %first, label %end
first:
  %uni.large = icmp sgt i32 %m, 3
  br i1 %uni.large, label %never, label %second
never:
  %uni.unreached = icmp slt i32 %div.id, %n
  br label %end
second:
  %uni.three = icmp sgt i32 %m, 2
  br i1 %uni.three, label %sometimes, label %end
sometimes:
  %div.reached = icmp slt i32 %div.id, %n
  br label %end
end:
  ret void
}
