; Only kernels and shaders are entered from outside.
target triple = "amdgcn-amd-amdhsa"

@table = global ptr @taken

define amdgpu_kernel void @kernel(i32 %k) {
  call void @exported(i32 %k)
  call void @taken(i32 %k)
  ret void
}

define amdgpu_ps void @shader(i32 inreg %subgroup.scalar, i32 %none.vector) {
  call amdgpu_gfx void @of_shader(i32 %subgroup.scalar)
  ret void
}

define void @exported(i32 %dispatch.x) { ret void }
define void @taken(i32 %none.x) { ret void }
define amdgpu_gfx void @of_shader(i32 %subgroup.x) { ret void }
