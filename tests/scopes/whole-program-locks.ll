target triple = "amdgcn-amd-amdhsa"

@count = addrspace(1) global i32 0

; No other module can call it under a lock.
define void @exported() {
  %dispatch.count = load i32, ptr addrspace(1) @count
  ret void
}

; Its call stands for unseen code, so the lock is not followed into it.
define weak void @replaceable() {
  %subgroup.count = load i32, ptr addrspace(1) @count
  ret void
}

define amdgpu_kernel void @kernel() {
  call void @exported()
  %old = atomicrmw xchg ptr addrspace(1) @count, i32 1 acquire
  %is.free = icmp eq i32 %old, 0
  store i1 %is.free, ptr addrspace(1) @count
  call void @replaceable()
  ret void
}
