; The check names what LLVM 22 gets wrong, and nothing about which wavelens is merely cautious.
; RUN: $opt -passes=wavelens-check -disable-output $file 2>&1 | FileCheck $file --implicit-check-not=warning
; RUN: $opt -passes=wavelens-check -disable-output $file 2>&1 | sed '/^warning: .* %is_found /,$d' | diff - $(dirname $file)/message.txt
; RUN: ($opt -passes=wavelens-check -wavelens-check-fatal -disable-output $file 2>&1 || echo failed) | FileCheck $file --check-prefix=FATAL
; RUN: $opt -passes='default<O0>' -wavelens-check=last -disable-output $file 2>&1 | FileCheck $file --implicit-check-not=warning
; RUN: $opt -passes='function(loop(no-op-loop),mem2reg,instnamer,dce)' -wavelens-check=each -disable-output $file 2>&1 | FileCheck $file --check-prefix=EACH
; RUN: diff <($opt -O2 -S $file) <($opt -O2 -wavelens-check=each -S $file 2>/dev/null)

target triple = "amdgcn-amd-amdhsa"

; FATAL: error: LLVM wrongly calls %found uniform
; FATAL: failed

; CHECK: warning: LLVM wrongly calls %found uniform in @search
; CHECK: warning: LLVM wrongly calls %is_found uniform in @search
; CHECK: warning: LLVM wrongly calls the branch of %done uniform in @search
; EACH: warning: LLVM wrongly calls %found uniform in @search, before any pass
; EACH-NOT: calls %found uniform
define amdgpu_kernel void @search(ptr addrspace(1) %out, i32 %n) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  %hit = icmp eq i32 %i, %lane
  br i1 %hit, label %done, label %head
done:
  %found = phi i32 [ 0, %head ], [ 1, %body ]
  %is_found = icmp ne i32 %found, 0
  br i1 %is_found, label %write, label %end
write:
  store i32 %n, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

; Only some threads come to the exit in each iteration.
; CHECK: warning: LLVM wrongly calls a use of %i uniform in @guarded
define amdgpu_kernel void @guarded(ptr addrspace(1) %out, i32 %n, i1 %stop) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %skip = icmp ne i32 %i, %lane
  br i1 %skip, label %latch, label %guard
guard:
  br i1 %stop, label %found, label %latch
latch:
  %next = add i32 %i, 1
  %over = icmp eq i32 %next, %n
  br i1 %over, label %end, label %head
found:
  store i32 %i, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

; CHECK: warning: LLVM wrongly calls %masked uniform in @divergent_mask
define amdgpu_kernel void @divergent_mask() !reqd_work_group_size !0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mask = shl i32 %id, 6
  %masked = and i32 %id, %mask
  ret void
}

; CHECK: warning: LLVM wrongly calls %result uniform in @divergent_argument
define amdgpu_kernel void @divergent_argument() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %result = call i32 @same(i32 %id)
  ret void
}

define i32 @same(i32 %x) nodivergencesource {
  ret i32 %x
}

; LLVM is right to call a load from a slot divergent. Its mistake comes with the phi.
; EACH: warning: LLVM wrongly calls %flag.0 uniform in @in_a_slot, after mem2reg
define amdgpu_kernel void @in_a_slot(ptr addrspace(1) %out, i32 %n) {
entry:
  %flag = alloca i32, addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  store i32 0, ptr addrspace(5) %flag
  %more = icmp ult i32 %i, %n
  br i1 %more, label %body, label %done
body:
  store i32 1, ptr addrspace(5) %flag
  %next = add i32 %i, 1
  %hit = icmp eq i32 %i, %lane
  br i1 %hit, label %done, label %head
done:
  %result = load i32, ptr addrspace(5) %flag
  store i32 %result, ptr addrspace(1) %out
  ret void
}

define i32 @seven(i32 %ignored) nodivergencesource {
  ret i32 7
}

; One precision or both call each of these divergent.
define amdgpu_kernel void @cautious(i32 range(i32 256, 257) %mask, i1 %c) !reqd_work_group_size !0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %lucky = call i32 @seven(i32 %id)
  %wave = and i32 %id, %mask
  %follows = add i32 %wave, 1
  %either = call i32 asm "", "=s|v"()
  %bytes = call <4 x i8> asm "", "=s"()
  %unknown = call i32 @llvm.unheard.of()
  %frozen = freeze i32 poison
  ret void
dead:
  %unrun = call i32 @llvm.amdgcn.ds.permute(i32 0, i32 0)
  ret void
}

declare i32 @llvm.unheard.of()

!0 = !{i32 256, i32 1, i32 1}
