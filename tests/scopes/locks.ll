; Workgroups can take turns without a data race, and then read different things from one address.
target triple = "amdgcn-amd-amdhsa"

declare void @lock()
declare void @compute() nosync memory(argmem: read)
declare void @spin_relaxed() nosync memory(argmem: readwrite)
declare void @_Z11atomic_lockPVi(ptr)
declare i32 @_Z10atomic_incPU3AS1Vi(ptr addrspace(1))
declare i1 @_Z30atomic_compare_exchange_strongPU3AS1VU7_AtomiciPU3AS5ii(ptr addrspace(1), ptr addrspace(5), i32)
declare i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8), i32, i32, i32) nosync memory(argmem: read)

define amdgpu_kernel void @in_a_callee(ptr addrspace(1) %data) {
  call void @compute()
  %dispatch.before = load i32, ptr addrspace(1) %data
  call void @lock()
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}

define amdgpu_kernel void @in_asm(ptr addrspace(1) %data) {
  call void asm sideeffect "spin", "~{memory}"()
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}

define amdgpu_kernel void @through_a_buffer(ptr addrspace(8) %turn, ptr addrspace(1) %data) {
  %plain = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %turn, i32 0, i32 0, i32 0)
  %dispatch.before = load i32, ptr addrspace(1) %data
  %volatile = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %turn, i32 0, i32 0, i32 -2147483647)
  %is.mine = icmp eq i32 %volatile, %plain
  store i1 %is.mine, ptr addrspace(1) %data
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}

; `nosync` allows a relaxed atomic.
define amdgpu_kernel void @with_a_fence(ptr addrspace(1) %data) {
  call void @spin_relaxed()
  fence acquire
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}

define amdgpu_kernel void @named_like_an_atomic(ptr %turn, ptr addrspace(1) %data) {
  %ignored = call i32 @_Z10atomic_incPU3AS1Vi(ptr addrspace(1) %data)
  %dispatch.before = load i32, ptr addrspace(1) %data
  call void @_Z11atomic_lockPVi(ptr %turn)
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}

define amdgpu_kernel void @through_the_expected_value(ptr addrspace(1) %turn, ptr addrspace(1) %data) {
  %seen = alloca i32, addrspace(5)
  %ignored = call i1 @_Z30atomic_compare_exchange_strongPU3AS1VU7_AtomiciPU3AS5ii(ptr addrspace(1) %turn, ptr addrspace(5) %seen, i32 1)
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}

define amdgpu_kernel void @through_a_copy(ptr addrspace(1) %turn, ptr addrspace(1) %data) {
  %seen = alloca i32, addrspace(5)
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) %seen, ptr addrspace(1) %turn, i32 4, i1 false)
  %dispatch.before = load i32, ptr addrspace(1) %data
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) %seen, ptr addrspace(1) %turn, i32 4, i1 true)
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}

define amdgpu_kernel void @by_a_semaphore(ptr addrspace(1) %data) {
  call void @llvm.amdgcn.ds.gws.sema.v(i32 1)
  %dispatch.before = load i32, ptr addrspace(1) %data
  call void @llvm.amdgcn.ds.gws.sema.p(i32 0)
  %subgroup.after = load i32, ptr addrspace(1) %data
  ret void
}
