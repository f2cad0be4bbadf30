; FLAGS: -passes=amdgpu-uniform-intrinsic-combine
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @folds(ptr addrspace(1) %out, i32 %n, i1 %c) "target-cpu"="gfx1100" {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %read = call i32 @llvm.amdgcn.readlane.i32(i32 %n, i32 3)
  %swapped = call i32 @llvm.amdgcn.permlane64.i32(i32 %read)
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %swapped)
  %kept = call i32 @llvm.amdgcn.readlane.i32(i32 %id, i32 3)
  %unused = call i32 @llvm.amdgcn.ballot.i32(i1 %c)
  %votes = call i32 @llvm.amdgcn.ballot.i32(i1 %c)
  %nobody = icmp eq i32 %votes, 0
  %somebody = icmp ne i32 0, %votes
  %lane.zero = icmp eq i32 %votes, 1
  store volatile i32 %first, ptr addrspace(1) %out
  store volatile i1 %nobody, ptr addrspace(1) %out
  store volatile i1 %somebody, ptr addrspace(1) %out
  store volatile i1 %lane.zero, ptr addrspace(1) %out
  ret void
}

; Lanes leave in different rounds, each with its own %nobody. So the second ballot stays.
define amdgpu_kernel void @after_loop(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %round

round:
  %i = phi i32 [ 0, %entry ], [ %next, %round ]
  %odd = trunc i32 %i to i1
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %odd)
  %nobody = icmp eq i64 %votes, 0
  %next = add i32 %i, 1
  %goes.on = icmp ult i32 %i, %id
  br i1 %goes.on, label %round, label %after

after:
  %again = call i64 @llvm.amdgcn.ballot.i64(i1 %nobody)
  %any = icmp ne i64 %again, 0
  store i1 %any, ptr addrspace(1) %out
  ret void
}
