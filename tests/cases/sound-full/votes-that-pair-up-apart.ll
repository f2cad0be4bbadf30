; Shows: from sm_70 on, votes and shuffles pair up by count at any instruction. A lane that has
; passed one more than another gets the result of the next, though the two calls are converged.
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @vote(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %c = icmp eq i32 %id, 0
  br i1 %c, label %then, label %join
then:
  %uni.in.arm = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  br label %join
join:
  %div.behind = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  %div.still.behind = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  %uni.other.kind = call i1 @llvm.nvvm.vote.any.sync(i32 -1, i1 %c)
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %uni.after.barrier = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  ret void
}

define ptx_kernel void @uniform_branch(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %c = icmp eq i32 %id, 0
  br i1 %flag, label %then, label %join
then:
  %uni.in.arm = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  br label %join
join:
  %uni.after = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  ret void
}

define ptx_kernel void @other_mask(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %c = icmp eq i32 %id, 0
  br i1 %c, label %then, label %join
then:
  %uni.in.arm = call i32 @llvm.nvvm.vote.ballot.sync(i32 1, i1 %c)
  br label %join
join:
  %uni.after = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  ret void
}

define ptx_kernel void @unknown_mask(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %c = icmp eq i32 %id, 0
  br i1 %c, label %then, label %join
then:
  %in.arm = call i32 @llvm.nvvm.vote.ballot.sync(i32 %n, i1 %c)
  br label %join
join:
  %div.after = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  ret void
}

define ptx_kernel void @shuffle(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %c = icmp eq i32 %id, 0
  br i1 %c, label %then, label %join
then:
  %in.arm = call float @llvm.nvvm.shfl.sync.idx.f32(i32 -1, float 1.0, i32 0, i32 31)
  br label %join
join:
  %div.after = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %id, i32 0, i32 31)
  %div.asm = call i32 asm "shfl.sync.idx.b32 $0, $1, 0, 31, -1;", "=r,r"(i32 %id)
  ret void
}

define ptx_kernel void @reduction(i32 %n, i1 %flag) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %c = icmp eq i32 %id, 0
  br i1 %c, label %then, label %join
then:
  %in.arm = call i32 @llvm.nvvm.barrier.cta.red.popc.all(i32 1, i1 %c)
  br label %join
join:
  %div.after = call i32 @llvm.nvvm.barrier.cta.red.popc.all(i32 1, i1 %c)
  %uni.aligned = call i32 @llvm.nvvm.barrier.cta.red.popc.aligned.all(i32 1, i1 %c)
  %uni.in.step = call i32 @llvm.nvvm.barrier.cta.red.popc.all(i32 1, i1 %c)
  ret void
}

define ptx_kernel void @loops(i32 %n) {
entry:
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %c = icmp eq i32 %id, 0
  br label %uniform
uniform:
  %i = phi i32 [ 0, %entry ], [ %i.next, %uniform ]
  %uni.in.uniform = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  %i.next = add i32 %i, 1
  %again = icmp ult i32 %i.next, %n
  br i1 %again, label %uniform, label %divergent
divergent:
  %j = phi i32 [ 0, %uniform ], [ %j.next, %divergent ]
  %uni.in.divergent = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  %j.next = add i32 %j, 1
  %more = icmp ult i32 %j.next, %id
  br i1 %more, label %divergent, label %done
done:
  %div.after = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %c)
  ret void
}
