; @back returns a constant, but @there calls it recursively, so no chain may pass a uniform value.
target triple = "amdgcn-amd-amdhsa"

define internal i32 @there(i32 %n) {
  %result = call i32 @back(i32 %n)
  %next = add i32 %result, 1
  ret i32 %next
}

define internal i32 @back(i32 %n) {
  %more = icmp ne i32 %n, 0
  br i1 %more, label %again, label %end
again:
  %less = add i32 %n, -1
  %unused = call i32 @there(i32 %less)
  br label %end
end:
  ret i32 7
}

define amdgpu_kernel void @kernel(i32 %n) {
  %first = call i32 @there(i32 %n)
  %second = call i32 @back(i32 %n)
  ret void
}
