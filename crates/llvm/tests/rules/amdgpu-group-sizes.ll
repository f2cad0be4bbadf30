target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @no_shape() {
  %source.x = call i32 @llvm.amdgcn.workitem.id.x()
  %source.y = call i32 @llvm.amdgcn.workitem.id.y()
  %follows.shift = lshr i32 %source.x, 6
  %follows.mask = and i32 %source.x, -64
  ret void
}

define amdgpu_kernel void @one_row(i32 %k) !reqd_work_group_size !{i32 200, i32 1, i32 1} {
  %source.x = call i32 @llvm.amdgcn.workitem.id.x()
  %follows.y = call i32 @llvm.amdgcn.workitem.id.y()
  %always.shift = ashr i32 %source.x, 6
  %follows.short.shift = lshr i32 %source.x, 5
  %follows.variable.shift = lshr i32 %source.x, %k
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %follows.other.shift = lshr i32 %lane, 6
  %always.mask = and i32 -64, %source.x
  %follows.wide.mask = and i32 %source.x, -32
  %times32 = shl i32 %k, 5
  %times64 = mul i32 %times32, 2
  %either = select i1 true, i32 %times64, i32 %times32
  %custom.mask = and i32 %source.x, %times64
  %follows.times32 = and i32 %source.x, %times32
  %follows.either = and i32 %source.x, %either
  ret void
}

define amdgpu_kernel void @rows_of_half_a_wave() !reqd_work_group_size !0 {
  %source.y = call i32 @llvm.amdgcn.workitem.id.y()
  %follows.z = call i32 @llvm.amdgcn.workitem.id.z()
  ret void
}

define amdgpu_kernel void @rows_of_a_wave() #0 !reqd_work_group_size !0 {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %follows.y = call i32 @llvm.amdgcn.workitem.id.y()
  %always.shift = lshr i32 %x, 5
  ret void
}

define amdgpu_kernel void @ragged_rows() !reqd_work_group_size !{i32 65, i32 2, i32 1} {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %source.y = call i32 @llvm.amdgcn.workitem.id.y()
  %follows.shift = lshr i32 %x, 6
  ret void
}

define void @one_lane(ptr %always.argument) "amdgpu-flat-work-group-size"="1,1" {
  %always.load.opaque = load i32, ptr %always.argument
  ret void
}

define void @two_lanes(ptr %source) "amdgpu-flat-work-group-size"="1,2" {
  ret void
}

attributes #0 = { "target-cpu"="gfx1030" }

!0 = !{i32 32, i32 2, i32 1}
