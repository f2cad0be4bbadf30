; Shows: from sm_70 on, barriers pair up by count at any instruction. A thread that has passed one
; more than another loads after that one's store, though the two loads are converged.
target triple = "nvptx64-nvidia-cuda"

@s = addrspace(3) global i32 0

define ptx_kernel void @block(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  %uni.before = load i32, ptr addrspace(3) @s
  br i1 %first, label %then, label %join
then:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  %uni.in.arm = load i32, ptr addrspace(3) @s
  br label %join
join:
  %div.between = load i32, ptr addrspace(3) @s
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  %div.still.behind = load i32, ptr addrspace(3) @s
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %uni.after.aligned = load i32, ptr addrspace(3) @s
  ret void
}

; No lane gets to a barrier of the block while another waits for it at one of the warp.
define ptx_kernel void @warp(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  br i1 %first, label %then, label %join
then:
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  br label %join
join:
  %div.between = load i32, ptr addrspace(3) @s
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %div.still.behind = load i32, ptr addrspace(3) @s
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  %uni.after.block = load i32, ptr addrspace(3) @s
  ret void
}

define ptx_kernel void @cluster(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  br i1 %first, label %then, label %join
then:
  call void @llvm.nvvm.barrier.cluster.arrive()
  call void @llvm.nvvm.barrier.cluster.wait()
  br label %join
join:
  %div.between = load i32, ptr addrspace(3) @s
  ret void
}

define ptx_kernel void @uniform_branch(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  br i1 %flag, label %then, label %join
then:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  br label %join
join:
  %uni.after = load i32, ptr addrspace(3) @s
  ret void
}

define ptx_kernel void @same_in_both_arms(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  br i1 %first, label %then, label %else
then:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  br label %join
else:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  br label %join
join:
  %uni.after = load i32, ptr addrspace(3) @s
  ret void
}

define ptx_kernel void @other_masks(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  br i1 %first, label %then, label %else
then:
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  br label %join
else:
  call void @llvm.nvvm.bar.warp.sync(i32 2)
  br label %join
join:
  %div.after = load i32, ptr addrspace(3) @s
  ret void
}

define ptx_kernel void @masks(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  call void @llvm.nvvm.bar.warp.sync(i32 %n)
  %uni.after.uniform = load i32, ptr addrspace(3) @s
  call void @llvm.nvvm.bar.warp.sync(i32 %id)
  %div.after = load i32, ptr addrspace(3) @s
  ret void
}

define ptx_kernel void @uniform_loop(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  %uni.inside = load i32, ptr addrspace(3) @s
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %uni.after = load i32, ptr addrspace(3) @s
  ret void
}

define ptx_kernel void @divergent_loop(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  %uni.inside = load i32, ptr addrspace(3) @s
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %id
  br i1 %more, label %loop, label %done
done:
  %div.after = load i32, ptr addrspace(3) @s
  ret void
}

define ptx_kernel void @early_return(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  br i1 %first, label %leave, label %stay
leave:
  ret void
stay:
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %uni.after = load i32, ptr addrspace(3) @s
  ret void
}

; The second branch is divergent only because the first load is.
define ptx_kernel void @second_round(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  br i1 %first, label %then, label %join
then:
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  br label %join
join:
  %div.first = load i32, ptr addrspace(3) @s
  %c = icmp eq i32 %div.first, 0
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br i1 %c, label %then2, label %join2
then2:
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  br label %join2
join2:
  %div.second = load i32, ptr addrspace(3) @s
  ret void
}

define ptx_kernel void @irreducible(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  br i1 %first, label %a, label %b
a:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  br label %b
b:
  %div.inside = load i32, ptr addrspace(3) @s
  br i1 %flag, label %a, label %done
done:
  ret void
}

define ptx_kernel void @predicate(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  call void asm sideeffect "@$0 barrier.sync 1;", "b"(i1 %first)
  %div.after = load i32, ptr addrspace(3) @s
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %div.within = call i32 asm sideeffect "@$1 bar.warp.sync -1; ld.shared.u32 $0, [$2];", "=r,b,r"(i1 %first, i32 %n)
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  call void asm sideeffect "barrier.sync 1;", ""()
  %uni.after = load i32, ptr addrspace(3) @s
  ret void
}

define internal void @sync() {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  ret void
}

define internal void @sync_if(i1 %c) {
  br i1 %c, label %then, label %join
then:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  br label %join
join:
  ret void
}

define internal void @reads() {
  %div.in.callee = load i32, ptr addrspace(3) @s
  ret void
}

define internal void @returns_early(i1 %c) {
  br i1 %c, label %leave, label %stay
leave:
  ret void
stay:
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  ret void
}

define ptx_kernel void @helper_together(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  %div.poll = load volatile i32, ptr addrspace(3) @s
  store i32 %div.poll, ptr addrspace(3) @s
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @sync()
  %uni.inside = load i32, ptr addrspace(3) @s
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  %uni.after = load i32, ptr addrspace(3) @s
  ret void
}

define ptx_kernel void @helper_apart(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  br i1 %first, label %then, label %join
then:
  call void @sync()
  br label %join
join:
  %div.between = load i32, ptr addrspace(3) @s
  call void @sync()
  %div.still.behind = load i32, ptr addrspace(3) @s
  call void @reads()
  ret void
}

define ptx_kernel void @branch_in_helper(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = icmp eq i32 %id, 0
  call void @sync_if(i1 %first)
  %div.after = load i32, ptr addrspace(3) @s
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  call void @returns_early(i1 %first)
  %div.after.return = load i32, ptr addrspace(3) @s
  ret void
}

declare void @elsewhere()
declare void @free(ptr)

define ptx_kernel void @unseen_code(ptr %p) {
  call void @free(ptr %p)
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  %uni.after.library = load i32, ptr addrspace(3) @s
  call void @elsewhere()
  call void @llvm.nvvm.barrier.cta.sync.all(i32 1)
  %div.after = load i32, ptr addrspace(3) @s
  ret void
}
