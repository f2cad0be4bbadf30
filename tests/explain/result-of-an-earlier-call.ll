; The second call's comparison depends on what the first call returns.
target triple = "amdgcn-amd-amdhsa"

define internal i32 @step(i32 %bound) {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %rows = shl i32 %bound, 5
  %beyond = icmp sge i32 %y, %rows
  %id = call i64 @_Z20get_global_linear_idv()
  %low = trunc i64 %id to i32
  %wave = lshr i32 %low, 5
  ret i32 %wave
}

define amdgpu_kernel void @kernel(i32 %n) "amdgpu-flat-work-group-size"="9,9" "uniform-work-group-size"="true" {
  %first = call i32 @step(i32 %n)
  %second = call i32 @step(i32 %first)
  ret void
}

declare i64 @_Z20get_global_linear_idv()
