; Shows: which bits of the x, y and z ids agree across a wave, for several shapes of group.
; Why: threads are numbered along x, then y, then z, and a wave is an aligned run of them.
target triple = "amdgcn-amd-amdhsa"

declare i64 @_Z12get_local_idj(i32)

define amdgpu_kernel void @no_shape() #0 {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %div.wave = lshr i32 %x, 6
  %div.negative = icmp slt i32 %x, 0
  %div.below.zero = icmp ult i32 %x, 0
  ret void
}

define amdgpu_kernel void @wave32() #1 !reqd_work_group_size !{i32 100, i32 1, i32 1} {
  %x = call i64 @_Z12get_local_idj(i32 0)
  %uni.wave = udiv i64 %x, 32
  %div.half = udiv i64 %x, 16
  %uni.in.range = icmp ult i64 %x, 100
  %div.not.last = icmp ult i64 %x, 99
  ret void
}

; The second wave holds x = 64 to 95 of row 0, and x = 0 to 31 of row 1.
define amdgpu_kernel void @rows_of_a_wave_and_a_half() #0 !reqd_work_group_size !{i32 96, i32 2, i32 2} {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %div.wave = udiv i32 %x, 64
  %div.y = call i32 @llvm.amdgcn.workitem.id.y()
  %uni.z = call i32 @llvm.amdgcn.workitem.id.z()
  ret void
}

define amdgpu_kernel void @rows_of_three_waves() #0 !reqd_work_group_size !{i32 192, i32 2, i32 1} {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %uni.wave = lshr i32 %x, 6
  %uni.y = call i32 @llvm.amdgcn.workitem.id.y()
  ret void
}

define amdgpu_kernel void @tile() #0 !reqd_work_group_size !{i32 16, i32 16, i32 1} {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %uni.four.rows = lshr i32 %y, 2
  %div.two.rows = lshr i32 %y, 1
  %row = mul i32 %y, 16
  %linear = add i32 %row, %x
  %uni.wave = udiv i32 %linear, 64
  %div.half = udiv i32 %linear, 32
  ret void
}

; A group at the edge may be 15 wide. Its first wave then reaches into row 4.
define amdgpu_kernel void @partial_tile() #2 !reqd_work_group_size !{i32 16, i32 16, i32 1} {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %div.four.rows = lshr i32 %y, 2
  ret void
}

attributes #0 = { "target-cpu"="gfx900" "uniform-work-group-size"="true" }
attributes #1 = { "target-cpu"="gfx1100" "target-features"="+wavefrontsize32" }
attributes #2 = { "target-cpu"="gfx900" "uniform-work-group-size"="false" }
