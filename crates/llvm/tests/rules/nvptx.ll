target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel(i32 %follows) { ret void }
define void @annotated(i32 %follows) { ret void }
define void @annotated_otherwise(i32 %source) { ret void }
define spir_kernel void @foreign_kernel(i32 inreg %source) { ret void }

define void @instructions() !reqd_work_group_size !{i32 1, i32 1, i32 1} {
  %source.generic = load i32, ptr null
  %source.local = load i32, ptr addrspace(5) null
  %follows.global = load volatile i32, ptr addrspace(1) null
  %follows.atomic = load atomic i32, ptr addrspace(1) null monotonic, align 4
  %source.arithmetic.pure = call float @llvm.fabs.f32(float 1.0)
  %follows.promising.pure = call float @llvm.fabs.f32(float 1.0) nodivergencesource
  %source.block.opaque = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %source.despite.promise = call i32 @llvm.nvvm.read.ptx.sreg.tid.x() nodivergencesource
  %follows.older.pure = call i32 @llvm.nvvm.bitcast.f2i(float 1.0)
  %source.asm = call i32 asm "", "=r"()
  ret void
}

!nvvm.annotations = !{!0, !1}

!0 = !{void (i32)* @annotated, !"maxntidx", i32 64, !"kernel", i32 1}
!1 = !{ptr @annotated_otherwise, !"maxntidx", i32 1, !"kernel", i32 0}
