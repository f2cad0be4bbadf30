target triple = "amdgcn-amd-amdhsa"

; The shuffle's data is uniform in the subgroup, so within a quad only the loop is to blame.
define i32 @count_up() {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %moved = call i32 @_Z17sub_group_shuffleij(i32 %next, i32 %id)
  %found = icmp eq i32 %next, %id
  br i1 %found, label %done, label %loop
done:
  ret i32 %moved
}

define amdgpu_kernel void @kernel() {
  %counted = call i32 @count_up()
  ret void
}

declare i32 @_Z17sub_group_shuffleij(i32, i32)
