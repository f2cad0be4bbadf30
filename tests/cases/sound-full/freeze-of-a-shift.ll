; Shows: these are poison in some lanes without any flag, and a difference that cancels them does not define them.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %shifted = shl i32 %id, %id
  %low = sub i32 %shifted, %shifted
  %div.shifted = freeze i32 %low

  %zeros = call i32 @llvm.ctlz.i32(i32 %id, i1 true)
  %none = sub i32 %zeros, %zeros
  %div.zeros = freeze i32 %none

  %doubled = shl i32 %id, 1
  %even = sub i32 %doubled, %doubled
  %uni.doubled = freeze i32 %even
  ret void
}
