; Shows: an extension keeps the differences between lanes only if no two of them lie on different sides
; of where the narrow integer wraps around.
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(i32 %n) "nvvm.reqntid"="64" {
  %div.id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %div.wide = zext i32 %div.id to i64
  %start = mul i32 %n, 32

  ; A warp lies in one aligned run of 32.
  %div.aligned = add i32 %start, %div.id
  %div.aligned.wide = sext i32 %div.aligned to i64
  %uni.base = sub i64 %div.aligned.wide, %div.wide

  %div.anywhere = add i32 %n, %div.id
  %div.anywhere.wide = sext i32 %div.anywhere to i64
  %div.base = sub i64 %div.anywhere.wide, %div.wide

  ; Every lane has a run of its own.
  %div.scaled = mul i32 %div.id, 32
  %div.spread = add i32 %start, %div.scaled
  %div.spread.wide = sext i32 %div.spread to i64
  %div.scaled.wide = mul i64 %div.wide, 32
  %div.spread.base = sub i64 %div.spread.wide, %div.scaled.wide
  ret void
}

; The counter starts at -7, so it is no multiple of 3, though its bits are 9.
define ptx_kernel void @narrow_counter() "nvvm.reqntid"="3" {
entry:
  %div.id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %loop
loop:
  %uni.count = phi i4 [ -7, %entry ], [ %next, %loop ]
  %wide = sext i4 %uni.count to i32
  %div.sum = add nsw i32 %wide, %div.id
  %div.negative = icmp slt i32 %div.sum, 0
  %next = add nsw i4 %uni.count, 3
  %more = icmp slt i4 %next, 2
  br i1 %more, label %loop, label %done
done:
  ret void
}
