; Within a pass, whatever is new is divergent. After it, the analysis runs again.
; RUN: $opt -load-pass-plugin $editor -passes=ask-after-edits -disable-output $file | FileCheck $file
; RUN: $opt -passes='require<wavelens>,function(instcombine),require<wavelens>,function(no-op-function),require<wavelens>' -debug-pass-manager -disable-output $file 2>&1 | grep -c 'Running analysis: wavelens' | grep -qx 2

target triple = "amdgcn-amd-amdhsa"

; CHECK: old value: uniform
; CHECK-NEXT: new value: divergent
; CHECK-NEXT: later value: divergent
; CHECK-NEXT: counter: uniform
; CHECK-NEXT: new use after the loop: divergent
; CHECK-NEXT: old branch: uniform
; CHECK-NEXT: branch of the merged block: divergent
define amdgpu_kernel void @count(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %twice = add i32 %n, %n
  br label %loop
loop:
  %i = phi i32 [ %twice, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %id
  br i1 %more, label %loop, label %after
after:
  %last = phi i32 [ %next, %loop ]
  br label %fork
fork:
  %is_odd = trunc i32 %id to i1
  br i1 %is_odd, label %write, label %end
write:
  store i32 %last, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
