; FLAGS: -passes=amdgpu-unify-divergent-exit-nodes
; These calls must be followed by `unreachable`.
target triple = "amdgcn-amd-amdhsa"
declare void @llvm.amdgcn.cs.chain.p0.i64.i32.i32(ptr, i64, i32, i32, i32, ...)
define amdgpu_cs_chain void @f(ptr inreg %p, i32 inreg %s, i32 %v) {
  %c = icmp eq i32 %v, 0
  br i1 %c, label %a, label %b
a:
  call void (ptr, i64, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i64.i32.i32(ptr %p, i64 -1, i32 inreg %s, i32 %v, i32 0)
  unreachable
b:
  call void (ptr, i64, i32, i32, i32, ...) @llvm.amdgcn.cs.chain.p0.i64.i32.i32(ptr %p, i64 -1, i32 inreg %s, i32 1, i32 0)
  unreachable
}
