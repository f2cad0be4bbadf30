; FLAGS: -passes=amdgpu-unify-divergent-exit-nodes
; Killed threads must go to an `unreachable`, and tokens rule out other convergent calls.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_ps void @killed(i1 %c, i1 %d) {
  br i1 %d, label %x, label %u
x:
  callbr void @llvm.amdgcn.kill(i1 %c) to label %a [label %b]
a:
  ret void
b:
  unreachable
u:
  unreachable
}

define void @with_tokens(i1 %c) convergent {
  %t = call token @llvm.experimental.convergence.entry()
  br i1 %c, label %a, label %b
a:
  ret void
b:
  unreachable
}
