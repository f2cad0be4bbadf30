target triple = "amdgcn-amd-amdhsa"

%pair = type { i32, i32 }

define amdgpu_kernel void @kernel(i32 %follows) { ret void }
define cc 91 void @numbered_kernel(i32 %follows) { ret void }
define ptx_kernel void @foreign_kernel(i32 %source) { ret void }
define amdgpu_ps void @shader(i32 %source, i32 inreg %follows.a, ptr byval(i32) %follows.b) { ret void }
define void @function(i32 inreg %follows, ptr byval(i32) %source.a, i32 "inreg" %source.b) { ret void }

define void @instructions(i32 %a, ptr %p) {
  %follows.add.pure = add i32 %a, 1
  %follows.freeze.opaque = freeze i32 %a
  %follows.alloca.opaque = alloca i32, addrspace(5)
  %source.flat = load i32, ptr %p
  %source.private = load i32, ptr addrspace(5) null
  %source.typed = load i32, i32 addrspace(5)* null
  %source.typed.flat = load i32 addrspace(1)*, i32 addrspace(1)** null
  %source.named.space = load i32, ptr addrspace("A") null
  %follows.typed = load i32*, i32* addrspace(1)* null
  %follows.global.opaque = load atomic i32, ptr addrspace(1) null monotonic, align 4
  %follows.far = load i32, ptr addrspace(50) null
  %source.rmw = atomicrmw add ptr addrspace(1) null, i32 1 monotonic
  %source.exchange = cmpxchg ptr addrspace(1) null, i32 0, i32 1 monotonic monotonic
  %source.argument = va_arg ptr %p, i32
  %follows.cast.pure = addrspacecast ptr addrspace(5) null to ptr
  ret void
}

define void @global_scratch() "target-cpu"="gfx1250" {
  %source.opaque = addrspacecast ptr addrspace(5) null to ptr
  %source.vector = addrspacecast <2 x ptr addrspace(5)> zeroinitializer to <2 x ptr>
  %follows.shared = addrspacecast ptr addrspace(3) null to ptr
  %source.nonnull = call ptr @llvm.amdgcn.addrspacecast.nonnull.p0.p5(ptr addrspace(5) null)
  %follows.nonnull = call ptr @llvm.amdgcn.addrspacecast.nonnull.p0.p3(ptr addrspace(3) null)
  ret void
}

define void @calls(i32 %a, ptr %p) {
  %source.direct.opaque = call i32 @unknown() #1
  %source.indirect = call i32 %p()
  %follows.callee.opaque = call i32 @promising()
  %follows.site = call i32 @unknown() #1 #0
  %follows.inline = call i32 %p() nodivergencesource
  %source.string = call i32 @unknown() "nodivergencesource"
  %source.despite.promise = call i32 @llvm.amdgcn.workitem.id.x() #0
  ret void
}

define void @intrinsics(i32 %a) {
  %follows.declared.pure = call i32 @llvm.smin.i32(i32 %a, i32 0)
  %follows.undeclared.pure = call float @llvm.amdgcn.rcp.f32(float 1.0)
  %follows.clock.opaque = call i64 @llvm.readcyclecounter()
  %always.opaque = call i32 @"llvm.amdgcn.readfirstlane"(i32 %a)
  %source.unknown = call i32 @llvm.amdgcn.future()
  %source.gather = call <2 x i32> @llvm.masked.gather.v2i32.v2p5(<2 x ptr addrspace(5)> zeroinitializer, <2 x i1> splat (i1 true), <2 x i32> poison)
  %follows.gather.opaque = call <2 x i32> @llvm.masked.gather.v2i32.v2p1(<2 x ptr addrspace(1)> zeroinitializer, <2 x i1> splat (i1 true), <2 x i32> poison)
  %follows.register.opaque = call i64 @llvm.read_register.i64(metadata !0)
  %source.lane.mask = call i1 @llvm.read_register.i1(metadata !0)
  %source.register = call i32 @llvm.read_volatile_register.i32(metadata !{!"v0"})
  %source.if = call { i1, i64 } @llvm.amdgcn.if.i64(i1 true)
  %follows.flag = extractvalue { i1, i64 } %source.if, 0
  %always.mask = extractvalue { i1, i64 } %source.if, 1
  ret void
}

define void @asm(i32 %a) {
  %always.scalar.opaque = call i32 asm "", "=s,v"(i32 %a)
  %source.vector = call i32 asm "", "=v"()
  %follows.promising = call i32 asm "", "=v"() #0
  %source.lane.mask = call i1 asm "", "={vcc}"()
  %source.mixed = call %pair asm "", "=s,=v"()
  %always.first = extractvalue %pair %source.mixed, 0
  %follows.second = extractvalue %pair %source.mixed, 1
  br label %next
next:
  %always.later = extractvalue %pair %source.mixed, 0
  ret void
}

define void @field_after_a_cycle(i1 %again) {
entry:
  br label %loop
loop:
  %mixed = call %pair asm sideeffect "", "=s,=v"()
  br label %latch
latch:
  %always.inside = extractvalue %pair %mixed, 0
  br i1 %again, label %loop, label %exit
exit:
  %follows.outside = extractvalue %pair %mixed, 0
  ret void
}

declare i32 @unknown()
declare i32 @promising() #0
declare i32 @llvm.smin.i32(i32, i32)

attributes #0 = { nounwind nodivergencesource }
attributes #1 = { nounwind "note"="nodivergencesource" }

!0 = !{!"vcc"}
