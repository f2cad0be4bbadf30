; When a parameter follows its call sites. A comment that names @plain takes no address.
target triple = "amdgcn-amd-amdhsa"

@table = global [1 x ptr] [ptr @in_initialiser]
@text = constant [6 x i8] c"@plain"
@alias = alias void (i32), ptr @aliased

define amdgpu_kernel void @kernel(i32 %k, ptr %out, ptr addrspace(5) %object) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  call void @plain(i32 %k, i32 %group, i32 %lane) ; Nor does @plain here,
  call void @plain(i32 7, i32 %k, i32 %k) /* or @plain " here. */
  call void @exported(i32 %k)
  call void @in_initialiser(i32 %k)
  call void @aliased(i32 %k)
  call void @stored(i32 %k)
  store ptr @"stored", ptr %out
  call void @in_expression(i32 %k)
  store i64 ptrtoint (ptr @in_expression to i64), ptr %out
  call void @passes_itself(i32 %k, ptr @passes_itself)
  call void @personality(i32 %k)
  call void @mismatched(i32 %k)
  call void @mismatched(i32 %lane, i32 %lane)
  call void @copies(ptr addrspace(5) byval(i32) %object, i32 %k)
  call void @recursive(i32 %k)
  call void @scalar(i32 inreg %lane, i32 inreg %k)
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %left, label %right
; Threads that come from different call sites are not converged in the callee.
left:
  call void @two_sites(i32 1)
  br label %loop
right:
  call void @two_sites(i32 2)
  br label %loop
loop:
  %i = phi i32 [ 0, %left ], [ 0, %right ], [ %next, %loop ]
  %next = add i32 %i, 1
  call void @in_loop(i32 %next)
  %again = icmp ult i32 %next, %lane
  br i1 %again, label %loop, label %exit
exit:
  call void @after_loop(i32 %next)
  ret void
}

define internal void @plain(i32 %dispatch.a, i32 %workgroup.b, i32 %none.c) {
  call void @deeper(i32 %workgroup.b)
  ret void
}
define private void @deeper(i32 %workgroup.x) { ret void }
define void @exported(i32 %none.x) { ret void }
define internal void @in_initialiser(i32 %none.x) { ret void }
define internal void @aliased(i32 %none.x) { ret void }
define internal void @stored(i32 %none.x) { ret void }
define internal void @in_expression(i32 %none.x) { ret void }
define internal void @passes_itself(i32 %none.x, ptr %none.self) {
  store ptr %none.self, ptr addrspace(1) null
  ret void
}
define internal void @personality(i32 %none.x) { ret void }
define void @throws() personality ptr @personality { ret void }
define internal void @mismatched(i32 %none.x) { ret void }
define internal void @copies(ptr addrspace(5) byval(i32) %none.copy, i32 %dispatch.x) { ret void }
define internal void @scalar(i32 inreg %subgroup.x, i32 inreg %dispatch.y) { ret void }
define internal void @never_called(i32 %none.x) { ret void }
define internal void @in_loop(i32 %dispatch.x) { ret void }
define internal void @after_loop(i32 %none.x) { ret void }

define internal void @two_sites(i32 %dispatch.x) {
none.entry:
  ret void
}

define internal void @recursive(i32 %none.x) {
  %is.zero = icmp eq i32 %none.x, 0
  br i1 %is.zero, label %stop, label %go
go:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  call void @recursive(i32 %lane)
  br label %stop
stop:
  ret void
}
