target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @partial(i32 %x, float %f, <2 x float> %v) "target-cpu"="gfx900" { ; geometry: 64 ?,?,? partial 1024
  call i64 @_Z13get_global_idj(i32 2) ; built-in: GlobalId(2)
  call i64 @_Z13get_global_idj(i32 3) ; built-in: -
  call i64 @_Z13get_global_idj(i32 %x) ; built-in: AlongAnyAxis
  call i64 @_Z12get_group_idj(i32 %x) ; built-in: -
  call i64 @_Z19get_local_linear_idv() ; built-in: LocalIndex
  call i32 @_Z22get_sub_group_local_idv() ; built-in: Lane
  call i32 @_Z16get_sub_group_idv() ; built-in: SubgroupId
  call i32 @_Z22get_max_sub_group_sizev() ; built-in: -
  call i64 @_Z23get_enqueued_local_sizej(i32 0) ; built-in: -
  call i64 @_Z14get_local_sizej(i32 0) ; built-in: -
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %p = getelementptr i8, ptr addrspace(4) %packet, i64 4
  load i16, ptr addrspace(4) %p ; built-in: -

  call i32 @_Z21sub_group_shuffle_xorij(i32 %x, i32 1) ; lanes: Xor 1 of %x
  call i32 @_Z21sub_group_shuffle_xorijj(i32 %x, i32 1, i32 8) ; lanes: -
  call i32 @_Z13sub_group_anyi(i32 %x) ; lanes: Reduce of %x
  call float @_Z20sub_group_reduce_addf(float %f) ; lanes: Reduce of %f

  call i32 @_Z3minii(i32 %x, i32 1) ; operator: Minimum { signed: true }
  call i32 @_Z3maxjj(i32 %x, i32 1) ; operator: Maximum { signed: false }
  call i32 @_Z3maxij(i32 %x, i32 1) ; operator: -
  call i32 @_Z8popcountj(i32 %x) ; operator: CountOnes
  call float @_Z4fmaxff(float %f, float %f) ; algebra: Commutative
  call <2 x float> @_Z4fmaxDv2_ff(<2 x float> %v, float %f) ; algebra: Other
  call void @called()
  ret void
}

define amdgpu_kernel void @whole() "uniform-work-group-size"="true" !reqd_work_group_size !0 { ; geometry: 64 8,4,2 whole 64
  call i64 @_Z23get_enqueued_local_sizej(i32 0) ; built-in: GroupSize(0)
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p = getelementptr i8, ptr addrspace(4) %hidden, i64 12
  load i16, ptr addrspace(4) %p ; built-in: -
  ret void
}

define amdgpu_kernel void @shaped() !reqd_work_group_size !0 { ; geometry: 64 8,4,2 partial 64
  ret void
}

define amdgpu_kernel void @called() "uniform-work-group-size"="true" { ; geometry: 64 ?,?,? partial 1024
  ret void
}

define i64 @_Z14get_local_sizej(i32 %axis) {
  ret i64 7
}

declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z12get_group_idj(i32)
declare i64 @_Z19get_local_linear_idv()
declare i32 @_Z22get_sub_group_local_idv()
declare i32 @_Z16get_sub_group_idv()
declare i32 @_Z22get_max_sub_group_sizev()
declare i64 @_Z23get_enqueued_local_sizej(i32)
declare i32 @_Z21sub_group_shuffle_xorij(i32, i32)
declare i32 @_Z21sub_group_shuffle_xorijj(i32, i32, i32)
declare i32 @_Z13sub_group_anyi(i32)
declare float @_Z20sub_group_reduce_addf(float)
declare i32 @_Z3minii(i32, i32)
declare i32 @_Z3maxjj(i32, i32)
declare i32 @_Z3maxij(i32, i32)
declare i32 @_Z8popcountj(i32)
declare float @_Z4fmaxff(float, float)
declare <2 x float> @_Z4fmaxDv2_ff(<2 x float>, float)

!llvm.module.flags = !{!1}
!0 = !{i32 8, i32 4, i32 2}
!1 = !{i32 1, !"amdhsa_code_object_version", i32 400}
