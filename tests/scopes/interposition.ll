; With this flag the dynamic linker may replace any definition that is not local to the library.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel() {
  %none.open = call i32 @open()
  %dispatch.local = call i32 @local()
  ret void
}

define i32 @open() { ret i32 0 }
define dso_local i32 @local() { ret i32 0 }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
