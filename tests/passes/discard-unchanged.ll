; FLAGS: -passes=amdgpu-conditional-discard
target triple = "amdgcn--"

define amdgpu_ps void @not_enabled(i1 %c) {
  br i1 %c, label %kill, label %end
kill:
  call void @llvm.amdgcn.kill(i1 false)
  br label %end
end:
  ret void
}

define amdgpu_cs void @not_a_pixel_shader(i1 %c) #0 {
  br i1 %c, label %kill, label %end
kill:
  call void @llvm.amdgcn.kill(i1 false)
  br label %end
end:
  ret void
}

define amdgpu_ps void @optnone(i1 %c) noinline optnone #0 {
  br i1 %c, label %kill, label %end
kill:
  call void @llvm.amdgcn.kill(i1 false)
  br label %end
end:
  ret void
}

define amdgpu_ps void @other_shapes(i1 %c, ptr %p) #0 {
  br i1 %c, label %not_first, label %not_false
not_first:
  store i32 0, ptr %p
  call void @llvm.amdgcn.kill(i1 false)
  br label %cycle
not_false:
  call void @llvm.amdgcn.kill(i1 %c)
  br i1 %c, label %two_edges, label %two_edges
two_edges:
  call void @llvm.amdgcn.kill(i1 false)
  br i1 %c, label %no_branch, label %cycle
no_branch:
  call void @llvm.amdgcn.kill(i1 false)
  unreachable
cycle:
  br i1 %c, label %cycle, label %after_cycle
after_cycle:
  call void @llvm.amdgcn.kill(i1 false)
  br label %end
end:
  ret void
}

attributes #0 = { "amdgpu-conditional-discard-transformations" }
