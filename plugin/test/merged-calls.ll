; Optimising again, as at link time, must not merge calls whose arguments are uniform only apart.
; RUN: $opt -passes='wavelens-scalarize,lto<O2>' -wavelens-scalarize=false -S $file | FileCheck $file
; RUN: $opt -passes='wavelens-scalarize,lto<O2>' -wavelens-scalarize=false $file | llc-22 -mcpu=gfx900 -filetype=null

; CHECK-COUNT-2: call {{.*}} @look_up({{.*}} inreg
target triple = "amdgcn-amd-amdhsa"

define internal i32 @look_up(ptr addrspace(4) noundef %table, i32 noundef %index) noinline {
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %index
  %entry = load i32, ptr addrspace(4) %from
  %after = getelementptr i32, ptr addrspace(4) %table, i32 %entry
  %next = load i32, ptr addrspace(4) %after
  ret i32 %next
}

define amdgpu_kernel void @k(ptr addrspace(4) noundef %table, ptr addrspace(1) %out, i32 noundef %n, i32 noundef %m) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %c = icmp ult i32 %id, 9
  br i1 %c, label %a, label %b
a:
  store volatile i32 1, ptr addrspace(1) %out
  %x = call i32 @look_up(ptr addrspace(4) %table, i32 %n)
  br label %j
b:
  %y = call i32 @look_up(ptr addrspace(4) %table, i32 %m)
  br label %j
j:
  %r = phi i32 [ %x, %a ], [ %y, %b ]
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %to
  ret void
}
