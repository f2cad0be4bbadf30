; Shows: a comparison that rests on a flag is poison in the lanes that wrap around, so its freeze is
; divergent.
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(i32 %n, i32 %m) {
entry:
  %div.id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %div.begin = add nsw i32 %div.id, %n
  %div.end = add nsw i32 %div.id, %m
  %uni.less = icmp slt i32 %div.begin, %div.end
  %div.frozen = freeze i1 %uni.less

  %div.plain.begin = add i32 %div.id, %n
  %div.plain.end = add i32 %div.id, %m
  %uni.length = sub i32 %div.plain.end, %div.plain.begin
  %uni.frozen = freeze i32 %uni.length

  %div.odd = trunc i32 %div.id to i1
  br i1 %div.odd, label %odd, label %join
odd:
  br label %join
join:
  ; This one is divergent by a join alone.
  %div.either = phi i32 [ %n, %entry ], [ %m, %odd ]
  %div.bound = add nuw i32 %div.either, 1024
  %uni.below = icmp ult i32 %div.id, %div.bound
  %div.frozen.below = freeze i1 %uni.below
  ret void
}
