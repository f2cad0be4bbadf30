; FLAGS: -passes=amdgpu-conditional-discard -amdgpu-conditional-discard-transformations
target triple = "amdgcn--"

define amdgpu_ps i32 @takes_the_entry_over(i1 %c) {
entry:
  br i1 %c, label %live, label %kill
kill:
  call void @llvm.amdgcn.kill(i1 false)
  br label %end
live:
  br label %end
end:
  %r = phi i32 [ 1, %kill ], [ 2, %live ]
  ret i32 %r
}

define amdgpu_ps i32 @block_stays(i1 %c, i32 %x) {
entry:
  br i1 %c, label %kill, label %end
kill:
  call void @llvm.amdgcn.kill(i1 false)
  %y = add i32 %x, 1
  br label %end
end:
  %r = phi i32 [ %y, %kill ], [ 2, %entry ]
  ret i32 %r
}

; What only the kill block led to goes with it.
define amdgpu_ps i32 @demotes(i1 %c, i32 %x) "amdgpu-transform-discard-to-demote" {
entry:
  br i1 %c, label %kill, label %end
kill:
  call void @llvm.amdgcn.kill(i1 false)
  %y = add i32 %x, 1
  br i1 %c, label %beyond, label %end
beyond:
  %z = add i32 %y, 1
  br label %end
end:
  %r = phi i32 [ %y, %kill ], [ %z, %beyond ], [ 2, %entry ]
  ret i32 %r
}

define amdgpu_ps ptr @addressed(i1 %c) "amdgpu-transform-discard-to-demote" {
entry:
  br i1 %c, label %end, label %kill
kill:
  call void @llvm.amdgcn.kill(i1 false)
  br label %end
end:
  ret ptr blockaddress(@addressed, %kill)
}
