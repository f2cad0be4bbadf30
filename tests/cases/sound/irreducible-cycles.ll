; Threads can be in different iterations of an irreducible cycle although no branch in it diverges.
target triple = "amdgcn-amd-amdhsa"

; With %side as the header, a thread that enters at %body leaves before it has passed the header,
; and one that enters at %side after. They take their broadcasts apart and meet in %end.
define amdgpu_kernel void @left_before_the_header(i1 %again) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %tid to i1
  br i1 %odd, label %body, label %side
side:
  br label %body
body:
  %uni.leader = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %tid)
  br i1 %again, label %side, label %end
end:
  %div.leader = add i32 %uni.leader, 0
  ret void
}
