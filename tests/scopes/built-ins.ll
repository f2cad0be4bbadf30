; Functions that are known by name, as long as the module only declares them.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @opencl(i32 %k, float %f, <4 x float> %v, ptr addrspace(4) %image, ptr addrspace(3) %local, ptr addrspace(5) %private, ptr %flat) {
  %none.id = call i64 @_Z13get_global_idj(i32 0)
  %lane = trunc i64 %none.id to i32
  %workgroup.group = call i64 @_Z12get_group_idj(i32 0)
  %none.axis = call i64 @_Z12get_group_idj(i32 %lane)
  ; The last group may be smaller.
  %workgroup.size = call i64 @_Z14get_local_sizej(i32 0)
  %dispatch.size = call i64 @_Z23get_enqueued_local_sizej(i32 0)
  %subgroup.id = call i32 @_Z16get_sub_group_idv()
  %dispatch.clamp = call <4 x float> @_Z5clampDv4_fS_S_(<4 x float> %v, <4 x float> %v, <4 x float> %v)
  %dispatch.convert = call i32 @_Z19convert_int_sat_rtef(float %f)
  %none.max = call i32 @_Z3maxii(i32 %k, i32 %lane)
  %dispatch.sine = call float @_Z6sincosfPU3AS5f(float %f, ptr addrspace(5) %private)
  %dispatch.pixel = call <4 x float> @_Z11read_imagef14ocl_image1d_roi(ptr addrspace(4) %image, i32 %k)
  %workgroup.loaded = call <4 x float> @_Z6vload4mPU3AS3Kf(i64 0, ptr addrspace(3) %local)
  %none.loaded = call <4 x float> @_Z6vload4mPU3AS5Kf(i64 0, ptr addrspace(5) %private)
  %subgroup.sum = call i32 @_Z20sub_group_reduce_addi(i32 %k)
  %subgroup.broadcast = call i32 @_Z19sub_group_broadcastij(i32 %lane, i32 0)
  %none.scan = call i32 @_Z28sub_group_scan_inclusive_addi(i32 %k)
  %none.xor = call i32 @_Z21sub_group_shuffle_xorij(i32 %lane, i32 1)
  %workgroup.any = call i32 @_Z14work_group_anyi(i32 %lane)
  ; The user's own functions, under the names of built-ins.
  %none.convert = call i32 @_Z12convert_lanef(float %f)
  %none.overload = call float @_Z6lengthRK3Vec(ptr %flat)
  %none.too.few = call i32 @_Z4stepv()
  %none.too.many = call float @_Z3sinff(float %f, float %f)
  %none.integers = call i32 @_Z3mixiii(i32 %k, i32 %k, i32 %k)
  %none.scalars = call i32 @_Z7shuffleii(i32 %k, i32 %k)
  %none.defined = call i32 @_Z3minii(i32 %k, i32 %k)
  %none.unmangled = call float @mix(float %f)
  ret void
}

define amdgpu_kernel void @libraries(float %f) {
  %workgroup.group = call i64 @__ockl_get_group_id(i32 0)
  %none.id = call i64 @__ockl_get_local_id(i32 0)
  %lane = trunc i64 %none.id to i32
  %subgroup.any = call i1 @__ockl_wfany_i32(i32 %lane)
  %none.active = call i32 @__ockl_activelane_u32()
  %dispatch.ocml = call float @__ocml_sin_f32(float %f)
  %dispatch.libdevice = call float @__nv_sinf(float %f)
  %dispatch.rounded = call float @__nv_fadd_rn(float %f, float %f)
  %none.unknown = call i32 @__nv_clusterRelativeBlockRank_impl()
  ret void
}

define i32 @_Z3minii(i32 %a, i32 %b) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %lane
}

declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z12get_group_idj(i32)
declare i64 @_Z14get_local_sizej(i32)
declare i64 @_Z23get_enqueued_local_sizej(i32)
declare i32 @_Z16get_sub_group_idv()
declare <4 x float> @_Z5clampDv4_fS_S_(<4 x float>, <4 x float>, <4 x float>)
declare i32 @_Z19convert_int_sat_rtef(float)
declare i32 @_Z12convert_lanef(float)
declare i32 @_Z3maxii(i32, i32)
declare float @_Z6sincosfPU3AS5f(float, ptr addrspace(5))
declare <4 x float> @_Z11read_imagef14ocl_image1d_roi(ptr addrspace(4), i32)
declare <4 x float> @_Z6vload4mPU3AS3Kf(i64, ptr addrspace(3))
declare <4 x float> @_Z6vload4mPU3AS5Kf(i64, ptr addrspace(5))
declare i32 @_Z20sub_group_reduce_addi(i32)
declare i32 @_Z19sub_group_broadcastij(i32, i32)
declare i32 @_Z28sub_group_scan_inclusive_addi(i32)
declare i32 @_Z21sub_group_shuffle_xorij(i32, i32)
declare i32 @_Z14work_group_anyi(i32)
declare float @_Z6lengthRK3Vec(ptr)
declare i32 @_Z4stepv()
declare float @_Z3sinff(float, float)
declare i32 @_Z3mixiii(i32, i32, i32)
declare i32 @_Z7shuffleii(i32, i32)
declare float @mix(float)
declare i64 @__ockl_get_group_id(i32)
declare i64 @__ockl_get_local_id(i32)
declare i1 @__ockl_wfany_i32(i32)
declare i32 @__ockl_activelane_u32()
declare float @__ocml_sin_f32(float)
declare float @__nv_sinf(float)
declare float @__nv_fadd_rn(float, float)
declare i32 @__nv_clusterRelativeBlockRank_impl()
