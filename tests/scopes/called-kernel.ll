; OpenCL lets one kernel call another, and older releases of clang emit that as it is.
target triple = "nvptx64--nvidiacl"

define void @outer(i32 %dispatch.k) {
dispatch.entry:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %then, label %end
then:
  call void @inner(i32 %dispatch.k, i32 %lane)
  br label %end
end:
  ret void
}

define void @inner(i32 %dispatch.a, i32 %none.b) {
none.entry:
  %none.shuffled = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %dispatch.a, i32 %none.b, i32 31)
  ret void
}

define ptx_kernel void @recursive(i32 %none.n, i1 %again) {
none.entry:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br i1 %again, label %then, label %end
then:
  call ptx_kernel void @recursive(i32 %lane, i1 false)
  br label %end
end:
  ret void
}

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @outer, !"kernel", i32 1}
!1 = !{ptr @inner, !"kernel", i32 1}
