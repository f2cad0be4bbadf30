; One function for each kind of step.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @shortest(i32 %k) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a = add i32 %id, 1
  %b = add i32 %a, 1
  %c = add i32 %b, 1
  %d = add i32 %c, 1
  %odd = trunc i32 %id to i1
  %late = trunc i32 %d to i1
  br i1 %odd, label %then, label %join
then:
  br i1 %late, label %inner, label %join
inner:
  br label %join
join:
  %by.join = phi i32 [ %k, %entry ], [ %d, %then ], [ 0, %inner ]
  %by.operand = phi i32 [ %k, %entry ], [ %id, %then ], [ 0, %inner ]
  %same = add i32 %k, 1
  ret void
}

define amdgpu_kernel void @loops(i32 %k) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  %found = icmp eq i32 %next, %id
  br i1 %found, label %after, label %latch
latch:
  %done = icmp eq i32 %next, %k
  br i1 %done, label %after, label %loop
after:
  %how = phi i1 [ true, %loop ], [ false, %latch ]
  %twice = add i32 %next, %next
  br label %again
again:
  %step = phi i32 [ 0, %after ], [ 1, %again ], [ 2, %other ]
  %odd = trunc i32 %id to i1
  br i1 %odd, label %again, label %other
other:
  br label %again
}

define amdgpu_kernel void @tangle(i1 %more) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %left, label %right
left:
  %plain = select i1 %more, i32 1, i32 2
  br label %right
right:
  br i1 %more, label %left, label %end
end:
  ret void
}

define amdgpu_kernel void @parts(i32 %k, ptr addrspace(1) %counter) {
  %slot = alloca <2 x i32>, addrspace(5)
  %ticket = atomicrmw add ptr addrspace(1) %counter, i32 1 monotonic
  %half = insertelement <2 x i32> poison, i32 %ticket, i32 0
  %pair = insertelement <2 x i32> %half, i32 %k, i32 1
  store <2 x i32> %pair, ptr addrspace(5) %slot
  %back = load <2 x i32>, ptr addrspace(5) %slot
  %first = extractelement <2 x i32> %back, i32 0
  %second = extractelement <2 x i32> %back, i32 1
  ret void
}

define internal i32 @pick(i32 %wanted, i32 %ignored) {
  %doubled = shl i32 %wanted, 1
  ret i32 %doubled
}

define i32 @own_id(i32 %anything) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %far = add i32 %id, 1
  %sum = add i32 %far, %anything
  ret i32 %sum
}

define internal i32 @either() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %one, label %two
one:
  ret i32 1
two:
  ret i32 2
}

define i32 @forever(i32 %n) {
  %deeper = call i32 @forever(i32 0)
  ret i32 %deeper
}

define weak i32 @replaceable() {
  ret i32 0
}

declare i32 @elsewhere()

define amdgpu_kernel void @calls(i32 %k) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %far = add i32 %id, 1
  %picked = call i32 @pick(i32 %far, i32 %id)
  %own = call i32 @own_id(i32 %k)
  %chosen = call i32 @either()
  %weak = call i32 @replaceable()
  %unknown = call i32 @elsewhere()
  ret void
}

define amdgpu_kernel void @scopes() {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %leader = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %id)
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workgroup.id.x()
declare i32 @llvm.amdgcn.readfirstlane.i32(i32)
