; The callee's endless loop lies outside the caller's loop once the call is inlined.
target triple = "amdgcn-amd-amdhsa"

define internal void @check(i32 %x, ptr addrspace(1) %out) {
entry:
  %seen = load i32, ptr addrspace(1) %out
  %fails = icmp eq i32 %seen, 0
  br i1 %fails, label %hang, label %done
hang:
  store i32 %seen, ptr addrspace(1) %out
  br label %hang
done:
  ret void
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ], [ %next, %call ]
  %next = add i32 %i, 1
  %mixed = mul i32 %next, %id
  %skips = icmp slt i32 %mixed, 7
  br i1 %skips, label %loop, label %call
call:
  call void @check(i32 %i, ptr addrspace(1) %out)
  br label %loop
}
