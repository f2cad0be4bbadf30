; FLAGS: -passes=amdgpu-unify-divergent-exit-nodes
target triple = "amdgcn--"

define amdgpu_ps i32 @uniform_branch(i1 inreg %c, i32 %x) {
  br i1 %c, label %one, label %two
one:
  ret i32 %x
two:
  unreachable
}

define void @one_exit(i1 %c) {
  br label %loop
loop:
  br i1 %c, label %loop, label %end
end:
  ret void
}
