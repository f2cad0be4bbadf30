; Each kind of edit in a plan.
; RUN: $opt -passes=wavelens-scalarize,verify -wavelens-group-shape=256 -mcpu=gfx900 -S $file | FileCheck $file
; RUN: $opt -passes=wavelens-scalarize -mcpu=gfx900 -S $file | FileCheck $file --check-prefix=NO-SHAPE

target triple = "amdgcn-amd-amdhsa"

; NO-SHAPE-NOT: %wave.scalar

; CHECK: define internal i32 @look_up(ptr addrspace(4) inreg noundef %table, i32 inreg noundef %index) [[CONVERGENT:#[0-9]+]]
define internal i32 @look_up(ptr addrspace(4) noundef %table, i32 noundef %index) noinline {
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %index
  %entry = load i32, ptr addrspace(4) %from
  %after = getelementptr i32, ptr addrspace(4) %table, i32 %entry
  %next = load i32, ptr addrspace(4) %after
  ret i32 %next
}

; CHECK: %n.scalar = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %n)
; CHECK-NEXT: call i32 @look_up(ptr addrspace(4) inreg %table.scalar, i32 inreg %n.scalar)
define amdgpu_kernel void @caller(ptr addrspace(4) noundef %table, i32 noundef %n, ptr addrspace(1) %out) {
  %entry = call i32 @look_up(ptr addrspace(4) %table, i32 %n)
  store i32 %entry, ptr addrspace(1) %out
  ret void
}

; CHECK: %wave = lshr i32 %id, 6
; CHECK-NEXT: %wave.scalar = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %wave)
; CHECK-NEXT: getelementptr i32, ptr addrspace(4) %table, i32 %wave.scalar
define amdgpu_kernel void @by_wave(ptr addrspace(4) %table, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = lshr i32 %id, 6
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %wave
  %entry = load i32, ptr addrspace(4) %from
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %entry, ptr addrspace(1) %to
  ret void
}

; CHECK: attributes [[CONVERGENT]] = { convergent
