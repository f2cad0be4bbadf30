target triple = "amdgcn-amd-amdhsa"

; The copy reads, at a place that is not constant, what the loop has written.
define amdgpu_kernel void @copy_after_loop(i32 %k) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = alloca [4 x i32], addrspace(5)
  %to = alloca i32, addrspace(5)
  %index = and i32 %k, 3
  %element = getelementptr i32, ptr addrspace(5) %from, i32 %index
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  store i32 %next, ptr addrspace(5) %element
  %found = icmp eq i32 %next, %id
  br i1 %found, label %done, label %loop
done:
  call void @llvm.memcpy.p5.p5.i32(ptr addrspace(5) %to, ptr addrspace(5) %element, i32 4, i1 false)
  %copied = load i32, ptr addrspace(5) %to
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.memcpy.p5.p5.i32(ptr addrspace(5), ptr addrspace(5), i32, i1)
