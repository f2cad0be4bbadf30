; Phis that only pass one value round a loop are the same in every iteration. One that swaps two
; values is not.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @passed_round(i1 %flag, i32 %a, i32 %b) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  br i1 %flag, label %side, label %loop
side:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 0, %side ], [ %next, %loop ]
  %kept = phi i32 [ %a, %entry ], [ %b, %side ], [ %kept, %loop ]
  %same = phi i32 [ %a, %entry ], [ %a, %side ], [ %twin, %loop ]
  %twin = phi i32 [ %a, %entry ], [ %a, %side ], [ %same, %loop ]
  %left = phi i32 [ %a, %entry ], [ %a, %side ], [ %right, %loop ]
  %right = phi i32 [ %b, %entry ], [ %b, %side ], [ %left, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %tid
  br i1 %more, label %loop, label %end
end:
  %uni.kept = add i32 %kept, 0
  %uni.same = add i32 %same, 0
  %div.left = add i32 %left, 0
  ret void
}

; Threads compute %next apart and a different number of times, but from the same operands.
define amdgpu_kernel void @computed_apart(i1 %again) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  br label %outer
outer:
  %uni.i = phi i32 [ 0, %entry ], [ %next, %body ]
  %first = icmp eq i32 %uni.i, %tid
  br i1 %first, label %side, label %body
side:
  br label %body
body:
  %step = phi i32 [ 1, %outer ], [ 1, %side ]
  %next = add i32 %step, %uni.i
  br i1 %again, label %outer, label %side
}
