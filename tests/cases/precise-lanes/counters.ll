; Shows: a counter that starts at an id keeps it, as long as all lanes add the same.
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @id_on_both_sides(i32 %n) "nvvm.reqntid"="64" {
entry:
  %div.id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %div.end = add nsw i32 %n, %div.id
  %div.wrapping.end = add i32 %n, %div.id
  br label %loop
loop:
  %div.t = phi i32 [ %div.id, %entry ], [ %div.next, %loop ]
  %uni.done = sub i32 %div.t, %div.id
  %uni.row = udiv i32 %div.t, 32
  %div.half = udiv i32 %div.t, 16
  %div.next = add nsw i32 %div.t, 32
  %div.more = icmp slt i32 %div.next, %div.wrapping.end
  %uni.more = icmp slt i32 %div.next, %div.end
  br i1 %uni.more, label %loop, label %done
done:
  ret void
}

define ptx_kernel void @uneven_steps(i32 %n) "nvvm.reqntid"="64" {
entry:
  %div.id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %div.odd = trunc i32 %div.id to i1
  br label %loop
loop:
  %div.t = phi i32 [ %div.id, %entry ], [ %div.next, %latch ]
  %count = phi i32 [ 0, %entry ], [ %counted, %latch ]
  %div.done = sub i32 %div.t, %div.id
  br i1 %div.odd, label %odd, label %latch
odd:
  %div.further = add i32 %div.t, 32
  br label %latch
latch:
  %div.next = phi i32 [ %div.t, %loop ], [ %div.further, %odd ]
  %counted = add i32 %count, 1
  %more = icmp ult i32 %counted, 3
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The lanes leave in different rounds.
define ptx_kernel void @after_the_loop() "nvvm.reqntid"="64" {
entry:
  %div.id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %div.t = phi i32 [ %div.id, %entry ], [ %div.next, %loop ]
  %uni.inside = sub i32 %div.t, %div.id
  %div.next = add i32 %div.t, 32
  %div.more = icmp ult i32 %div.next, 80
  br i1 %div.more, label %loop, label %done
done:
  %div.outside = sub i32 %div.t, %div.id
  ret void
}
