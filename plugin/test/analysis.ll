; The printer, the options that it shares with the analysis, and another plug-in's use of that.
; RUN: $opt -passes='print<wavelens>' -disable-output $file 2>&1 | FileCheck $file --check-prefixes=CHECK,FULL,ANY
; RUN: $opt -passes='print<wavelens>' -disable-output $file -wavelens-precision=llvm 2>&1 | FileCheck $file --check-prefixes=CHECK,LLVM,ANY
; RUN: $opt -passes='print<wavelens>' -disable-output $file -wavelens-group-shape=256 2>&1 | FileCheck $file --check-prefixes=CHECK,FULL,ROW
; RUN: $opt -passes='print<wavelens>' -disable-output $file -wavelens-group-shape='100,?' -wavelens-group-shape=ns::sums:256,1 2>&1 | FileCheck $file --check-prefixes=CHECK,FULL,ROW
; RUN: $opt -passes='print<wavelens>' -disable-output $file -wavelens-group-shape=other:256 2>&1 | FileCheck $file --check-prefixes=CHECK,FULL,ANY
; RUN: $opt -load-pass-plugin $example -passes=uniform-loads -disable-output $file -wavelens-group-shape=256 | FileCheck $file --check-prefix=OWN
; RUN: $opt -passes='require<wavelens>,print<wavelens>,invalidate<wavelens>,print<wavelens>' -debug-pass-manager -disable-output $file 2>&1 | grep -c 'Running analysis: wavelens' | grep -qx 2
; RUN: $opt -passes='print<wavelens>' -disable-output $file -mtriple=x86_64 2>&1 | grep -q 'neither AMDGPU nor NVPTX'
; RUN: for shape in 0 1,2,3,4 :8 k: 8,,8 65536,65536 x; do ($opt -wavelens-group-shape=$shape $file 2>&1 || true) | grep -q 'expected \[KERNEL:\]X'; done

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: UniformityInfo for function 'twice':
; FULL-NEXT: ALL VALUES UNIFORM
; LLVM: DIVERGENT: i32 %x
define internal i32 @twice(i32 %x) {
  %sum = add i32 %x, %x
  ret i32 %sum
}

; CHECK-LABEL: UniformityInfo for function '_ZN2ns4sumsILi4EEEvPii':
; CHECK: BLOCK 0
; CHECK: DIVERGENT: %id = call
; ANY-NEXT: DIVERGENT: %wave = lshr
; ROW-NEXT: {{^ *}}%wave = lshr
; LLVM: DIVERGENT: %double = call
; FULL: {{^ *}}%double = call
; CHECK: TERMINATORS
; CHECK-NEXT: DIVERGENT: br i1 %is_odd

; OWN: wave %entry = load
; OWN-NEXT: group %first = load
; OWN-NOT: load
define amdgpu_kernel void @_ZN2ns4sumsILi4EEEvPii(ptr addrspace(4) noundef %table, i32 noundef %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = lshr i32 %id, 6
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %wave
  %entry = load i32, ptr addrspace(4) %from
  %first = load i32, ptr addrspace(4) %table
  %own = getelementptr i32, ptr addrspace(4) %table, i32 %id
  %mine = load i32, ptr addrspace(4) %own
  %double = call i32 @twice(i32 %n)
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %odd, label %end
odd:
  br label %end
end:
  ret void
}
