; Shows: poison does not pass a load, since a poison address is undefined behaviour. It does pass arithmetic.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(4) %table) !reqd_work_group_size !{i32 128, i32 1, i32 1} {
  %slot = alloca i32, addrspace(5)
  %div.id = call i32 @llvm.amdgcn.workitem.id.x()
  %uni.wave = lshr i32 %div.id, 6
  %uni.index = zext nneg i32 %uni.wave to i64
  %uni.address = getelementptr inbounds i32, ptr addrspace(4) %table, i64 %uni.index
  %uni.loaded = load i32, ptr addrspace(4) %uni.address
  %uni.frozen = freeze i32 %uni.loaded
  %uni.exact = lshr exact i32 %div.id, 6
  %div.frozen = freeze i32 %uni.exact
  ret void
}
