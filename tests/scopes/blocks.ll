; Which threads reach a block together.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @nested(i1 %k) {
dispatch.entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %none.then, label %dispatch.join
none.then:
  br i1 %k, label %none.inner, label %dispatch.join
none.inner:
  br label %dispatch.join
dispatch.join:
  br i1 %k, label %dispatch.uniform, label %dispatch.last
dispatch.uniform:
  br label %dispatch.last
dispatch.last:
  br i1 %odd, label %none.early, label %none.rest
none.early:
  ret void
none.rest:
  ret void
}

; Every thread gets to the latch, but those that `continue` do so in a later iteration. So they can
; leave by different exits, though the conditions there are uniform.
define amdgpu_kernel void @continues(i32 %n) {
dispatch.entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %none.header
none.header:
  %i = phi i32 [ 0, %dispatch.entry ], [ %next, %none.header ], [ %next, %none.latch ]
  %next = add i32 %i, 1
  %skips = icmp eq i32 %i, %lane
  br i1 %skips, label %none.header, label %none.body
none.body:
  %breaks = icmp eq i32 %i, 3
  br i1 %breaks, label %none.break, label %none.latch
none.latch:
  %again = icmp ult i32 %i, %n
  br i1 %again, label %none.header, label %dispatch.exit
none.break:
  br label %dispatch.exit
dispatch.exit:
  ret void
}

define amdgpu_kernel void @rejoins_in_each_iteration(i1 %k) {
dispatch.entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %lane to i1
  br label %dispatch.header
dispatch.header:
  br i1 %odd, label %none.then, label %dispatch.latch
none.then:
  br label %dispatch.latch
dispatch.latch:
  br i1 %k, label %dispatch.header, label %dispatch.exit
dispatch.exit:
  ret void
}

; If the first block is the header, the threads that come from it are an iteration ahead.
define amdgpu_kernel void @two_entries(i1 %k) {
dispatch.entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %none.first, label %none.second
none.first:
  br label %none.second
none.second:
  br i1 %k, label %none.first, label %dispatch.exit
dispatch.exit:
  ret void
}

define amdgpu_kernel void @caller() {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %is.first = icmp eq i32 %group, 0
  call void @called_by_all()
  br i1 %is.first, label %then, label %end
then:
  call void @called_by_one_group()
  br label %end
end:
  ret void
}

define internal void @called_by_all() {
dispatch.entry:
  ret void
}

define internal void @called_by_one_group() {
workgroup.entry:
  ret void
}

define void @called_by_anyone() {
none.entry:
  ret void
}
