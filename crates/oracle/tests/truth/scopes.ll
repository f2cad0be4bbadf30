target triple = "amdgcn-amd-amdhsa"

@tile = internal addrspace(3) global i32 undef

declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z14get_local_sizej(i32)
declare i32 @_Z18get_sub_group_sizev()

; Two and a half waves.
define amdgpu_kernel void @rows(i32 %dispatch.n, ptr addrspace(1) %p) "target-cpu"="gfx1100" !reqd_work_group_size !{i32 20, i32 4, i32 1} {
dispatch.entry:
  %none.x = call i32 @llvm.amdgcn.workitem.id.x()
  %quad.y = call i32 @llvm.amdgcn.workitem.id.y()
  %dispatch.z = call i32 @llvm.amdgcn.workitem.id.z()
  %workgroup.id = call i32 @llvm.amdgcn.workgroup.id.x()
  %subgroup.size = call i32 @_Z18get_sub_group_sizev()
  %subgroup.active = call i32 @llvm.amdgcn.ballot.i32(i1 true)
  %subgroup.polled = load volatile i32, ptr addrspace(1) %p
  %dispatch.loaded = load i32, ptr addrspace(1) %p
  store i32 %workgroup.id, ptr addrspace(3) @tile
  %workgroup.local = load i32, ptr addrspace(3) @tile
  %odd = trunc i32 %workgroup.id to i1
  br i1 %odd, label %workgroup.odd, label %dispatch.join
workgroup.odd:
  %partial = icmp eq i32 %subgroup.size, 16
  br i1 %partial, label %subgroup.last, label %dispatch.join
subgroup.last:
  %result = call i32 @callee(i32 %dispatch.n, i32 %none.x)
  br label %dispatch.join
dispatch.join:
  %subgroup.way = phi i32 [ 0, %dispatch.entry ], [ 1, %workgroup.odd ], [ 2, %subgroup.last ]
  ret void
}

; Its arguments come from the call alone.
define internal i32 @callee(i32 %dispatch.first, i32 %none.second) {
subgroup.entry:
  ret i32 %dispatch.first
}

define amdgpu_kernel void @any_shape() {
  %size = call i64 @_Z14get_local_sizej(i32 0)
  %workgroup.size = add i64 %size, 0
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %quad.wave = lshr i32 %x, 6
  ret void
}

; The grid may start anywhere.
define amdgpu_kernel void @offset() !reqd_work_group_size !{i32 128, i32 1, i32 1} {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %subgroup.wave = lshr i32 %x, 6
  %global = call i64 @_Z13get_global_idj(i32 0)
  %none.wave = lshr i64 %global, 2
  ret void
}
