; FLAGS: -passes=amdgpu-uniform-intrinsic-combine --precision=full
target triple = "amdgcn-amd-amdhsa"

declare void @scalar(i32 inreg)

; Without the read, the back end would refuse the call.
define internal void @in_register(i32 noundef %n) {
  %read = call i32 @llvm.amdgcn.readlane.i32(i32 %n, i32 0)
  call void @scalar(i32 inreg %read)
  ret void
}

define internal void @in_asm(i32 noundef %n) {
  %read = call i32 @llvm.amdgcn.readlane.i32(i32 %n, i32 0)
  call void asm sideeffect "s_mov_b32 m0, $0", "s"(i32 %read)
  ret void
}

define amdgpu_kernel void @kernel(i32 %n) {
  call void @in_register(i32 %n)
  call void @in_asm(i32 %n)
  ret void
}
