; FLAGS: -passes=amdgpu-uniform-intrinsic-combine
target triple = "amdgcn-amd-amdhsa"

; The read gives %n to the lanes that have undef.
define amdgpu_kernel void @undefined(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is.chosen = icmp eq i32 %id, 3
  br i1 %is.chosen, label %arm, label %join
arm:
  br label %join
join:
  %maybe = phi i32 [ %n, %arm ], [ undef, %entry ]
  %read = call i32 @llvm.amdgcn.readlane.i32(i32 %maybe, i32 3)
  store i32 %read, ptr addrspace(1) %out
  ret void
}

; Each lane freezes bits of its own, and branches on them.
define amdgpu_kernel void @frozen(ptr addrspace(1) %out) {
entry:
  %any = freeze i1 undef
  br i1 %any, label %arm, label %join
arm:
  br label %join
join:
  %way = phi i32 [ 1, %arm ], [ 2, %entry ]
  %read = call i32 @llvm.amdgcn.readlane.i32(i32 %way, i32 0)
  store i32 %read, ptr addrspace(1) %out
  ret void
}

; The ballot is zero if only lanes from 32 on are active.
define void @half_a_wave(ptr addrspace(1) %out, i1 inreg %c) "target-cpu"="gfx900" {
  %votes = call i32 @llvm.amdgcn.ballot.i32(i1 %c)
  %somebody = icmp ne i32 %votes, 0
  store i1 %somebody, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @unoptimised(ptr addrspace(1) %out, i32 %n) noinline optnone {
  %read = call i32 @llvm.amdgcn.readlane.i32(i32 %n, i32 3)
  store i32 %read, ptr addrspace(1) %out
  ret void
}
