; Shows: a slot behaves like an SSA value at joins, in loops and after them.
; Why: a load gives the last value that its own thread stored, so it differs only if the threads
; stored different things, or came by paths on which different things were stored.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @joins(i32 %k, i1 %flag) {
entry:
  %same = alloca float, addrspace(5)
  %other = alloca i32, addrspace(5)
  %unwritten = alloca i32, addrspace(5)
  %poisoned = alloca i32, addrspace(5)
  %reset = alloca i32, addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %lane to i1
  store i32 poison, ptr addrspace(5) %poisoned
  store i32 %lane, ptr addrspace(5) %reset
  br i1 %odd, label %left, label %right
left:
  store float 1.0, ptr addrspace(5) %same
  store i32 1, ptr addrspace(5) %other
  store i32 %k, ptr addrspace(5) %unwritten
  store i32 %k, ptr addrspace(5) %poisoned
  %uni.inside = load i32, ptr addrspace(5) %other
  br label %join
right:
  store float 1.0, ptr addrspace(5) %same
  store i32 2, ptr addrspace(5) %other
  br label %join
join:
  %uni.same = load float, ptr addrspace(5) %same
  %div.other = load i32, ptr addrspace(5) %other
  %div.some.never.wrote = load i32, ptr addrspace(5) %unwritten
  %div.some.wrote.poison = load i32, ptr addrspace(5) %poisoned
  %div.before.reset = load i32, ptr addrspace(5) %reset
  store i32 0, ptr addrspace(5) %reset
  br i1 %flag, label %write, label %done
write:
  store i32 %k, ptr addrspace(5) %reset
  br label %done
done:
  %uni.after.uniform.branch = load i32, ptr addrspace(5) %reset
  ret void
}

define amdgpu_kernel void @divergent_exit(i32 %k) {
entry:
  %i = alloca i32, addrspace(5)
  %fixed = alloca i32, addrspace(5)
  %copy = alloca i32, addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 0, ptr addrspace(5) %i
  store i32 %k, ptr addrspace(5) %fixed
  br label %loop
loop:
  %uni.i = load i32, ptr addrspace(5) %i
  %uni.fixed = load i32, ptr addrspace(5) %fixed
  %uni.next = add i32 %uni.i, 1
  store i32 %uni.next, ptr addrspace(5) %i
  store i32 %uni.fixed, ptr addrspace(5) %copy
  %more = icmp ult i32 %uni.i, %lane
  br i1 %more, label %loop, label %exit
exit:
  %div.count = load i32, ptr addrspace(5) %i
  %div.use.of.load = add i32 %uni.i, 0
  %uni.use.of.fixed = add i32 %uni.fixed, 0
  %uni.copy = load i32, ptr addrspace(5) %copy
  %small = icmp ult i32 %uni.i, 3
  br i1 %small, label %yes, label %done
yes:
  br label %done
done:
  %div.branch.on.load = phi i32 [ 0, %exit ], [ 1, %yes ]
  ret void
}

define amdgpu_kernel void @index_from_a_loop(i32 %k) {
entry:
  %table = alloca [2 x i32], addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  store [2 x i32] [i32 5, i32 6], ptr addrspace(5) %table
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %index = and i32 %i, 1
  %element = getelementptr i32, ptr addrspace(5) %table, i32 %index
  %uni.inside = load i32, ptr addrspace(5) %element
  %more = icmp ult i32 %i, %lane
  br i1 %more, label %loop, label %exit
exit:
  %div.after = load i32, ptr addrspace(5) %element
  ret void
}

define amdgpu_kernel void @slot_in_a_loop(i32 %k) {
entry:
  %carried = alloca i32, addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 0, ptr addrspace(5) %carried
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %fresh = alloca i32, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %fresh)
  store i32 %i, ptr addrspace(5) %fresh
  %uni.fresh = load i32, ptr addrspace(5) %fresh
  %div.from.last.round = load i32, ptr addrspace(5) %carried
  store i32 %lane, ptr addrspace(5) %fresh
  store i32 %lane, ptr addrspace(5) %carried
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %fresh)
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %k
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
