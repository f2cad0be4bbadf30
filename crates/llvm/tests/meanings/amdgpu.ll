target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @_Z6wave64(i32 %x, i32 %y, i1 %c) #0 { ; geometry: 64 ?,?,? whole 256
  call i32 @llvm.amdgcn.workitem.id.z() ; built-in: LocalId(2)
  call i32 @llvm.amdgcn.workgroup.id.x() ; built-in: GroupId(0)
  call i32 @llvm.amdgcn.wavefrontsize() ; built-in: SubgroupSize
  call i64 @__ockl_get_local_size(i32 1) ; built-in: GroupSize(1)
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0) ; built-in: -
  call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low) ; built-in: Lane
  call i32 @llvm.amdgcn.mbcnt.hi(i32 %x, i32 %low) ; built-in: -
  %more = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 1)
  call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %more) ; built-in: -

  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %p4 = getelementptr i8, ptr addrspace(4) %packet, i64 4
  %p6 = getelementptr i16, ptr addrspace(4) %packet, i64 3
  %h12 = getelementptr i8, ptr addrspace(4) %hidden, i64 12
  %h18 = getelementptr i8, ptr addrspace(4) %hidden, i64 18
  %moved = getelementptr i8, ptr addrspace(4) %p4, i32 %x
  %same = select i1 %c, ptr addrspace(4) %h12, ptr addrspace(4) %p4
  %differs = select i1 %c, ptr addrspace(4) %h12, ptr addrspace(4) %p6
  load i16, ptr addrspace(4) %p6 ; built-in: GroupSize(1)
  load i32, ptr addrspace(4) %p4 ; built-in: -
  load i16, ptr addrspace(4) %h12 ; built-in: GroupSize(0)
  load i16, ptr addrspace(4) %h18 ; built-in: -
  load i32, ptr addrspace(4) %hidden ; built-in: NumGroups(0)
  load i16, ptr addrspace(4) %moved ; built-in: -
  load i16, ptr addrspace(4) %same ; built-in: GroupSize(0)
  load i16, ptr addrspace(4) %differs ; built-in: -

  call i64 @llvm.amdgcn.ballot.i64(i1 %c) ; lanes: Ballot of %c
  call i32 @llvm.amdgcn.ballot.i32(i1 %c) ; lanes: -
  call i64 @llvm.amdgcn.icmp.i64.i32(i32 %x, i32 0, i32 33) ; lanes: Ballot of %x
  call i64 @llvm.amdgcn.icmp.i64.i32(i32 %x, i32 0, i32 32) ; lanes: -
  call i64 @llvm.amdgcn.icmp.i64.i32(i32 %x, i32 1, i32 33) ; lanes: -
  call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %x, i32 0) ; lanes: Reduce of %x
  call i32 @llvm.amdgcn.readlane.i32(i32 %x, i32 3) ; lanes: Index 3 of %x
  call i32 @llvm.amdgcn.ds.bpermute(i32 %y, i32 %x) ; lanes: ByteAddress(64) %y defined of %x
  call i32 @llvm.amdgcn.ds.bpermute.fi.b32(i32 %y, i32 %x) ; lanes: -
  call i32 @llvm.amdgcn.mov.dpp.i32(i32 %x, i32 177, i32 15, i32 15, i1 true) ; lanes: Xor 1 defined of %x
  call i32 @llvm.amdgcn.mov.dpp.i32(i32 %x, i32 177, i32 15, i32 7, i1 true) ; lanes: -
  call i32 @llvm.amdgcn.mov.dpp.i32(i32 %x, i32 85, i32 15, i32 15, i1 true) ; lanes: -
  call i32 @llvm.amdgcn.update.dpp.i32(i32 %y, i32 %x, i32 320, i32 15, i32 15, i1 false) ; lanes: Xor 15 defined of %x
  call i32 @llvm.amdgcn.update.dpp.i32(i32 %y, i32 %x, i32 321, i32 15, i32 15, i1 false) ; lanes: Xor 7 defined of %x
  call i32 @llvm.amdgcn.update.dpp.i32(i32 %y, i32 %x, i32 296, i32 15, i32 15, i1 false) ; lanes: Xor 8 defined of %x
  call i32 @llvm.amdgcn.update.dpp.i32(i32 %y, i32 %x, i32 292, i32 15, i32 15, i1 false) ; lanes: -
  call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 16415) ; lanes: Xor 16 defined of %x
  call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 16414) ; lanes: -
  call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 32846) ; lanes: Xor 2 defined of %x
  call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 49183) ; lanes: -
  ret void
}

define void @wave32(i32 %x) "target-cpu"="gfx1100" { ; geometry: 32 ?,?,? whole 1024
  call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0) ; built-in: Lane
  call i32 @llvm.amdgcn.permlane64.i32(i32 %x) ; lanes: -
  call i32 @llvm.amdgcn.mov.dpp.i32(i32 %x, i32 356, i32 15, i32 15, i1 true) ; lanes: Xor 4 defined of %x
  call i32 @llvm.amdgcn.mov.dpp8.i32(i32 %x, i32 342391) ; lanes: Xor 7 defined of %x
  call i32 @llvm.amdgcn.permlanex16.i32(i32 0, i32 %x, i32 u0x76543210, i32 u0xFEDCBA98, i1 false, i1 false) ; lanes: Xor 16 defined of %x
  call i32 @llvm.amdgcn.permlanex16.i32(i32 0, i32 %x, i32 -1, i32 -1, i1 false, i1 false) ; lanes: -
  ret void
}

define void @halves(i32 %x) "target-cpu"="gfx1100" "target-features"="+wavefrontsize64" {
  call i32 @llvm.amdgcn.permlane64.i32(i32 %x) ; lanes: Xor 32 defined of %x
  call i32 @llvm.amdgcn.ds.bpermute(i32 4, i32 %x) ; lanes: ByteAddress(32) 4 defined of %x
  ret void
}

define void @unknown_processor(i32 %x) "target-features"="+wavefrontsize64" {
  call i32 @llvm.amdgcn.wavefrontsize() ; built-in: SubgroupSize
  call i32 @llvm.amdgcn.ds.bpermute(i32 4, i32 %x) ; lanes: -
  ret void
}

define void @unknown_wave(i1 %c) { ; geometry: 64 ?,?,? whole 1024
  call i32 @llvm.amdgcn.wavefrontsize() ; built-in: -
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low) ; built-in: -
  call i64 @llvm.amdgcn.ballot.i64(i1 %c) ; lanes: -
  ret void
}

declare i64 @__ockl_get_local_size(i32)

attributes #0 = { "target-cpu"="gfx90a" "uniform-work-group-size"="true" "amdgpu-flat-work-group-size"="1,256" }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
