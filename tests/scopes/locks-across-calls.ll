target triple = "amdgcn-amd-amdhsa"

@lock = addrspace(1) global i32 0
@count = addrspace(1) global i32 0

define internal void @take() {
entry:
  br label %spin
spin:
  %old = atomicrmw xchg ptr addrspace(1) @lock, i32 1 acquire
  %is.free = icmp eq i32 %old, 0
  br i1 %is.free, label %held, label %spin
held:
  ret void
}

define internal i32 @read_before() {
  %dispatch.count = load i32, ptr addrspace(1) @count
  ret i32 %dispatch.count
}

; Subgroups come here in turns, though nothing in the function says so.
define internal i32 @read_under_lock() {
  %subgroup.count = load i32, ptr addrspace(1) @count
  ret i32 %subgroup.count
}

define amdgpu_kernel void @kernel() {
  %dispatch.before = call i32 @read_before()
  call void @take()
  %subgroup.after = call i32 @read_under_lock()
  ret void
}

; A call of a pointer, of a weak function or from another module may be made under a lock.
@table = addrspace(1) global ptr @in_a_table

define internal void @in_a_table() {
  %subgroup.count = load i32, ptr addrspace(1) @count
  call void @behind_a_table()
  ret void
}

define internal void @behind_a_table() {
  %subgroup.count = load i32, ptr addrspace(1) @count
  ret void
}

define internal void @called_and_stored() {
  %subgroup.count = load i32, ptr addrspace(1) @count
  call void @llvm.amdgcn.s.barrier()
  %workgroup.count = load i32, ptr addrspace(1) @count
  ret void
}

define void @exported() {
  %subgroup.count = load i32, ptr addrspace(1) @count
  ret void
}

define amdgpu_kernel void @takes_an_address(ptr addrspace(1) %out) {
  %dispatch.count = load i32, ptr addrspace(1) @count
  store ptr @called_and_stored, ptr addrspace(1) %out
  call void @called_and_stored()
  ret void
}
