; Shows: each run of a call may have its slots elsewhere, so an address that outlives the call
; differs between threads that leave a loop apart.
target triple = "amdgcn-amd-amdhsa"

define internal void @leak(ptr addrspace(5) %out) {
  %own = alloca i32, addrspace(5)
  store ptr addrspace(5) %own, ptr addrspace(5) %out
  ret void
}

define amdgpu_kernel void @k() {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %holder = alloca ptr addrspace(5), addrspace(5)
  br label %loop
loop:
  %count = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %count, 1
  call void @leak(ptr addrspace(5) %holder)
  %again = icmp ult i32 %next, %id
  br i1 %again, label %loop, label %done
done:
  %div.stale = load ptr addrspace(5), ptr addrspace(5) %holder
  ret void
}
