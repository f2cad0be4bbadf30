; The callee keeps a pointer argument in a slot, as all do at -O0.
target triple = "amdgcn-amd-amdhsa"

define internal i32 @read(ptr addrspace(5) %p) {
  %p.addr = alloca ptr addrspace(5), addrspace(5)
  store ptr addrspace(5) %p, ptr addrspace(5) %p.addr
  %q = load ptr addrspace(5), ptr addrspace(5) %p.addr
  %item = load i32, ptr addrspace(5) %q
  ret i32 %item
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {
  %items = alloca [4 x i32], addrspace(5)
  store <4 x i32> <i32 1, i32 2, i32 3, i32 4>, ptr addrspace(5) %items
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %index = and i32 %id, 3
  %own = getelementptr i32, ptr addrspace(5) %items, i32 %index
  %item = call i32 @read(ptr addrspace(5) %own)
  store i32 %item, ptr addrspace(1) %out
  ret void
}
