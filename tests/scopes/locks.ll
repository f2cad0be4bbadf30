; Workgroups can take turns without a data race, and then read different things from one address.
target triple = "amdgcn-amd-amdhsa"

declare void @lock()
declare void @compute() nosync

define amdgpu_kernel void @in_a_callee(ptr addrspace(1) %data) {
  call void @compute()
  %dispatch.before = load i32, ptr addrspace(1) %data
  call void @lock()
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}

define amdgpu_kernel void @in_asm(ptr addrspace(1) %data) {
  call void asm sideeffect "; spin", "~{memory}"()
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}

define amdgpu_kernel void @through_a_buffer(ptr addrspace(8) %turn, ptr addrspace(1) %data) {
  %plain = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %turn, i32 0, i32 0, i32 0)
  %dispatch.before = load i32, ptr addrspace(1) %data
  %volatile = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %turn, i32 0, i32 0, i32 -2147483647)
  %is.mine = icmp eq i32 %volatile, %plain
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}
