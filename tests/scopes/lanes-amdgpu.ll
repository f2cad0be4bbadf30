; Cross-lane operations on AMDGPU, each with the cases in which its rule must not fire.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @full_waves(i32 %k) #0 !reqd_work_group_size !0 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %workgroup.index = call i32 @llvm.amdgcn.ds.bpermute(i32 %k, i32 %lane)
  %dispatch.data = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 %k)
  %none.neither = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 %lane)
  %none.forward = call i32 @llvm.amdgcn.ds.permute(i32 %k, i32 %k)
  %dispatch.swizzled = call i32 @llvm.amdgcn.ds.swizzle(i32 %k, i32 1055)
  %quad.swizzled = call i32 @llvm.amdgcn.ds.swizzle(i32 %lane, i32 32853)
  %none.swizzled = call i32 @llvm.amdgcn.ds.swizzle(i32 %lane, i32 32945)
  %quad.dpp = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %lane, i32 170, i32 15, i32 15, i1 true)
  ; A lane that is masked out, or whose source is inactive, keeps its own data.
  %none.masked = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %lane, i32 0, i32 15, i32 1, i1 true)
  %none.unbound = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %lane, i32 0, i32 15, i32 15, i1 false)
  ; The first lane of each row has no neighbour, and gets zero.
  %none.shifted = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %k, i32 273, i32 15, i32 15, i1 true)
  ; The rows that are masked out keep their old values.
  %none.old = call i32 @llvm.amdgcn.update.dpp.i32(i32 %lane, i32 %lane, i32 0, i32 1, i32 15, i1 true)
  %quad.index = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %lane, i32 %quad.dpp)
  %none.other.quads = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %quad.dpp, i32 %lane)
  %is.zero = icmp eq i32 %dispatch.data, 0
  br i1 %is.zero, label %dispatch.all, label %end
dispatch.all:
  %dispatch.again = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 %k)
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %none.some, label %end
none.some:
  ; An inactive lane gives zero to the one, and poison to the other.
  %none.inactive = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 %k)
  %dispatch.inactive = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %k, i32 %lane)
  %workgroup.inactive = call i32 @llvm.amdgcn.ds.bpermute(i32 %k, i32 %lane)
  br label %end
end:
  ret void
}

; Each half of this wave permutes by itself.
define amdgpu_kernel void @halves(i32 %k) #1 !reqd_work_group_size !0 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %quad.index = call i32 @llvm.amdgcn.ds.bpermute(i32 %k, i32 %lane)
  %dispatch.data = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 %k)
  %workgroup.whole = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %lane, i32 %k)
  ret void
}

define amdgpu_kernel void @last_wave_is_short(i32 %k) #0 !reqd_work_group_size !{i32 96, i32 1, i32 1} {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %none.data = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 %k)
  ret void
}

define amdgpu_kernel void @last_group_may_be_short(i32 %k) "target-cpu"="gfx900" !reqd_work_group_size !0 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %none.data = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 %k)
  ret void
}

define amdgpu_kernel void @any_size(i32 %k) #0 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %none.data = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 %k)
  ret void
}

; The caller may have left some lanes out.
define void @callee() #0 !reqd_work_group_size !0 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %none.data = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 7)
  ret void
}

; Here the inactive lanes take part, and offer zero.
define amdgpu_kernel void @whole_wave_mode(i32 %k) #0 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %k, i32 0)
  %none.data = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %filled, i32 %lane)
  %result = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %none.data)
  ret void
}

attributes #0 = { "target-cpu"="gfx900" "uniform-work-group-size"="true" }
attributes #1 = { "target-cpu"="gfx1100" "target-features"="+wavefrontsize64" "uniform-work-group-size"="true" }
!0 = !{i32 64, i32 1, i32 1}
