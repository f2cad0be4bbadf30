; Each refinement of control flow, beside the nearest case in which it must not fire.
target triple = "amdgcn-amd-amdhsa"

; A thread that takes the first back edge keeps the old value, so an entry that is the phi itself
; is harmless only if the other value is the same in every iteration.
define amdgpu_kernel void @phi_of_itself(i32 %a) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  br label %head
head:
  %uni.i = phi i32 [ 0, %entry ], [ %next, %head ], [ %next, %latch ]
  %div.stale = phi i32 [ undef, %entry ], [ %div.stale, %head ], [ %next, %latch ]
  %uni.fixed = phi i32 [ undef, %entry ], [ %uni.fixed, %head ], [ %a, %latch ]
  %uni.copy = phi i32 [ %a, %entry ], [ %uni.copy, %head ], [ %a, %latch ]
  %next = add i32 %uni.i, 1
  %skip = icmp ult i32 %uni.i, %tid
  br i1 %skip, label %head, label %latch
latch:
  br label %head
}

; An undefined entry can be taken to be the other thread's value, but not once a phi has chosen it.
define amdgpu_kernel void @undefined_entries(i1 %flag, i32 %a, i32 %b) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  br i1 %flag, label %split, label %side
split:
  %odd = trunc i32 %tid to i1
  br i1 %odd, label %side, label %meet
side:
  %uni.first = phi i32 [ %a, %entry ], [ undef, %split ]
  br label %meet
meet:
  %uni.direct = phi i32 [ %uni.first, %side ], [ poison, %split ]
  %div.indirect = phi i32 [ %uni.first, %side ], [ %b, %split ]
  ret void
}

; Threads leave by %lost one by one, but all that remain leave by %done together. A load or a freeze
; can give another value in each iteration although its operand is the same.
define amdgpu_kernel void @exit_by_exit(i32 %n, ptr addrspace(1) %p) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  br label %head
head:
  %uni.i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %product = mul i32 %n, 3
  %loaded = load volatile i32, ptr addrspace(1) %p
  %frozen = freeze i32 poison
  %mine = icmp eq i32 %uni.i, %tid
  br i1 %mine, label %lost, label %latch
latch:
  %next = add i32 %uni.i, 1
  %over = icmp eq i32 %next, %n
  br i1 %over, label %done, label %head
lost:
  %div.early = add i32 %uni.i, 0
  %uni.product = add i32 %product, 0
  %div.loaded = add i32 %loaded, 0
  %div.frozen = add i32 %frozen, 0
  br label %end
done:
  %uni.late = add i32 %uni.i, 0
  br label %end
end:
  %div.either = add i32 %uni.i, 0
  ret void
}

; %inner.fixed does not change in the inner loop, but it does in the outer one.
define amdgpu_kernel void @invariant_at_one_level() {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %tid to i1
  br label %outer
outer:
  %uni.i = phi i32 [ 0, %entry ], [ %inner.fixed, %latch ]
  br label %inner
inner:
  %inner.fixed = add i32 %uni.i, 1
  br i1 %odd, label %inner, label %latch
latch:
  %uni.between = add i32 %inner.fixed, 0
  %more = icmp ult i32 %uni.between, %tid
  br i1 %more, label %outer, label %end
end:
  %div.after = add i32 %inner.fixed, 0
  ret void
}

; Threads enter the cycle on both sides. Only what comes from invariants stays uniform.
define amdgpu_kernel void @entered_on_both_sides(i32 %n, i1 %again) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %tid to i1
  br i1 %odd, label %left, label %right
left:
  %div.left = phi i32 [ 0, %entry ], [ 1, %right ]
  %uni.invariant = add i32 %n, 1
  br i1 %again, label %right, label %end
right:
  %div.right = phi i32 [ 0, %entry ], [ 1, %left ]
  br label %left
end:
  %uni.after = add i32 %uni.invariant, 1
  ret void
}

; No thread brings the entry from an unreachable block.
define amdgpu_kernel void @dead_entry(i32 %n) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  br label %end
dead:
  br label %end
end:
  %uni.live = phi i32 [ %n, %entry ], [ %tid, %dead ]
  %div.live = phi i32 [ %tid, %entry ], [ %n, %dead ]
  ret void
}
