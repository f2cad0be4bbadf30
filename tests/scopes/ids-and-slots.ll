; The scopes of a thread id's bits, and of what passes through slots and vectors.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @bits(i32 %k) !reqd_work_group_size !{i32 256, i32 1, i32 1} {
  %none.x = call i32 @llvm.amdgcn.workitem.id.x()
  %none.pair = lshr i32 %none.x, 1
  %quad.index = lshr i32 %none.x, 2
  %subgroup.wave = lshr i32 %none.x, 6
  %subgroup.base = and i32 %none.x, -64
  %aligned = shl i32 %k, 6
  %subgroup.masked = and i32 %none.x, %aligned
  %dispatch.zero = lshr i32 %none.x, 8
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 256
  %none.global = add i32 %first, %none.x
  %subgroup.global = lshr i32 %none.global, 7
  %workgroup.global = lshr i32 %none.global, 8
  %scaled = shl i32 %none.x, 8
  %lead = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %scaled)
  %none.flipped = xor i32 %none.x, %lead
  %subgroup.flipped = lshr i32 %none.flipped, 8
  ret void
}

; A group at the edge may be 100 wide. Its second wave then holds x = 64 to 99 of row 0, and x = 0
; to 27 of row 1.
define amdgpu_kernel void @partial_groups() "uniform-work-group-size"="false" !reqd_work_group_size !{i32 128, i32 2, i32 1} {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %none.y = call i32 @llvm.amdgcn.workitem.id.y()
  %none.wave = lshr i32 %x, 6
  %none.base = and i32 %x, -64
  ret void
}

define amdgpu_kernel void @partial_single_row() "uniform-work-group-size"="false" !reqd_work_group_size !{i32 128, i32 1, i32 1} {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %subgroup.wave = udiv i32 %x, 64
  ret void
}

define amdgpu_kernel void @slots(i32 %k, ptr addrspace(3) %local, ptr addrspace(4) %constant) {
entry:
  %slot = alloca <2 x i32>, addrspace(5)
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %lane)
  %splat = insertelement <2 x i32> zeroinitializer, i32 %k, i32 0
  %vector = insertelement <2 x i32> %splat, i32 %group, i32 1
  store <2 x i32> %vector, ptr addrspace(5) %slot
  %dispatch.x = load i32, ptr addrspace(5) %slot
  %any = getelementptr i32, ptr addrspace(5) %slot, i32 %k
  %workgroup.any = load i32, ptr addrspace(5) %any
  call void @llvm.memcpy.p5.p3.i32(ptr addrspace(5) %slot, ptr addrspace(3) %local, i32 8, i1 false)
  %workgroup.copied = load i32, ptr addrspace(5) %slot
  call void @llvm.memcpy.p5.p4.i32(ptr addrspace(5) %slot, ptr addrspace(4) %constant, i32 8, i1 false)
  %dispatch.copied = load i32, ptr addrspace(5) %slot
  %is.first.wave = icmp eq i32 %first, 0
  br i1 %is.first.wave, label %write, label %join
write:
  store i32 1, ptr addrspace(5) %slot
  br label %join
join:
  %subgroup.joined = load i32, ptr addrspace(5) %slot
  ret void
}
