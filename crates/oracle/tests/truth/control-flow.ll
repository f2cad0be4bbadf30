define amdgpu_kernel void @join(i1 %flag, i32 %a, i32 %b) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %lucky.zero = sub i32 %tid, %tid
  br i1 %flag, label %split, label %side
split:
  %odd = trunc i32 %tid to i1
  br i1 %odd, label %side, label %meet
side:
  %uni.first = phi i32 [ %a, %entry ], [ %b, %split ]
  br label %meet
meet:
  %uni.last = phi i32 [ %uni.first, %side ], [ %b, %split ]
  %div.last = phi i32 [ %uni.first, %side ], [ %a, %split ]
  %uni.or.undef = phi i32 [ %a, %side ], [ undef, %split ]
  ret void
}

define amdgpu_kernel void @temporal(i32 %n) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %uni.i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %uni.kept = phi i32 [ %n, %entry ], [ %uni.kept, %loop ]
  %uni.x = phi i32 [ 0, %entry ], [ %uni.y, %loop ]
  %uni.y = phi i32 [ 1, %entry ], [ %uni.x, %loop ]
  %uni.leader = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %tid)
  %scaled = mul i32 %uni.kept, 5
  %next = add i32 %uni.i, 1
  %stop = icmp uge i32 %uni.i, %tid
  br i1 %stop, label %after, label %loop
after:
  %div.leader = phi i32 [ %uni.leader, %loop ]
  %uni.carried = phi i32 [ %scaled, %loop ]
  %div.trips = add i32 %uni.i, 1
  %div.swapped = add i32 %uni.x, 1
  %uni.invariant = add i32 %scaled, 1
  %uni.again = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %uni.i)
  ret void
}

; Threads that leave by the uniform exit leave together, though others have left before.
define amdgpu_kernel void @two_exits(ptr addrspace(1) %coins) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  %mine = icmp eq i32 %i, %tid
  br i1 %mine, label %alone, label %latch
latch:
  %uni.coin = load volatile i1, ptr addrspace(1) %coins
  br i1 %uni.coin, label %together, label %head
alone:
  %div.alone = add i32 %i, 0
  ret void
together:
  %uni.together = add i32 %i, 0
  ret void
}

; With %left as the header, %right is a loop of its own, which threads enter together. With %right
; as the header, a thread from %left meets one that has gone round %right.
define amdgpu_kernel void @irreducible(i1 %flag, ptr addrspace(1) %coins) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %coins, i32 %tid
  br i1 %flag, label %right, label %left
left:
  br label %right
right:
  %other.from = phi i32 [ 0, %entry ], [ 1, %left ], [ 2, %right ]
  %choice = load volatile i2, ptr addrspace(1) %own
  switch i2 %choice, label %done [ i2 0, label %left  i2 1, label %right ]
done:
  ret void
}

; A thread that enters at %body has passed the header zero times, so it runs %body alone.
define amdgpu_kernel void @entered_beside_the_header(ptr addrspace(1) %coins) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %tid to i1
  br i1 %odd, label %body, label %head
head:
  %div.at.header = phi i32 [ 0, %entry ], [ 1, %body ]
  br label %body
body:
  %other.in.body = phi i32 [ 0, %entry ], [ 1, %head ]
  %again = load volatile i1, ptr addrspace(1) %coins
  br i1 %again, label %head, label %done
done:
  ret void
}

define amdgpu_kernel void @endless_loop_and_undefined_branch() {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %stays = icmp eq i32 %tid, 0
  br i1 %stays, label %loop, label %after
after:
  %div.after = add i32 %tid, 1
  %none.undefined = add i32 %tid, undef
  br i1 poison, label %left, label %right
left:
  %none.left = add i32 %tid, 1
  ret void
right:
  %none.right = add i32 %tid, 1
  ret void
}
