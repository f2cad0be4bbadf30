; FLAGS: -wavelens-scalarize --group-shape=first:64,4
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @first(ptr addrspace(4) %table, ptr addrspace(1) %out) {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %y
  %entry = load i32, ptr addrspace(4) %from
  store i32 %entry, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @second(ptr addrspace(4) %table, ptr addrspace(1) %out) {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %y
  %entry = load i32, ptr addrspace(4) %from
  store i32 %entry, ptr addrspace(1) %out
  ret void
}
