; FLAGS: -passes=amdgpu-rewrite-undef-for-phi --precision=full
target triple = "amdgcn--"

; Only the flags that a uniform value rests on go.
define amdgpu_kernel void @flags(i32 %k, ptr addrspace(1) %out) "uniform-work-group-size"="true" !reqd_work_group_size !0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = lshr exact i32 %id, 6
  %high = shl nuw nsw i32 %id, 31
  %low = and i32 %high, 1
  %of.uniform = add nsw i32 %wave, %k
  %divergent = add nuw i32 %id, %k
  store i32 %divergent, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @components(i32 %k, <2 x i32> %pair) {
  %half = insertelement <2 x i32> poison, i32 %k, i32 0
  %masked = shufflevector <2 x i32> %pair, <2 x i32> %pair, <2 x i32> <i32 1, i32 poison>
  %other = shufflevector <2 x i32> %pair, <2 x i32> poison, <2 x i32> <i32 0, i32 2>
  %mixed = add <2 x i32> %pair, <i32 1, i32 undef>
  %field = insertvalue { i32, float } { i32 0, float poison }, i32 %k, 0
  ret void
}

define amdgpu_kernel void @shuffles(i32 %k) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %data = uitofp i32 %id to float
  %from.one = call float @llvm.amdgcn.wave.shuffle.f32(float %data, i32 %k)
  %from.undef = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %id, i32 undef)
  %from.many = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %id, i32 %id)
  %constant = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 7, i32 %id)
  %maximum = call i32 @llvm.umax.i32(i32 %constant, i32 undef)
  ret void
}

define amdgpu_kernel void @slots(i32 %k) {
  %slot = alloca [2 x i32], addrspace(5)
  %other = alloca i32, addrspace(5)
  store i32 %k, ptr addrspace(5) %other
  %written = load i32, ptr addrspace(5) %other
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %slot)
  store i32 undef, ptr addrspace(5) %slot
  %second = getelementptr i32, ptr addrspace(5) %slot, i32 1
  %blank = load i32, ptr addrspace(5) %second
  ret void
}

; The freeze becomes uniform, and then so does what the flag could make poison.
define amdgpu_kernel void @turns_uniform(i32 %k, i1 %u) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %maybe = select i1 %u, i32 %k, i32 undef
  %frozen = freeze i32 %maybe
  %high = shl nuw i32 %id, 31
  %sum = add i32 %high, %frozen
  %low = and i32 %sum, 1
  ret void
}

define internal i32 @callee(i32 %x) {
  %used = add i32 %x, 1
  ret i32 poison
}

define amdgpu_kernel void @caller() {
  %result = call i32 @callee(i32 undef)
  ret void
}

!0 = !{i32 256, i32 1, i32 1}
