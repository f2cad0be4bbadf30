; A result that every return reads from a slot. Lanes take different returns in all of these.
target triple = "amdgcn-amd-amdhsa"

define internal i32 @untouched(i32 %k, i1 %c) {
  %slot = alloca [2 x i32], addrspace(5)
  %other = getelementptr i32, ptr addrspace(5) %slot, i32 1
  store i32 %k, ptr addrspace(5) %slot
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr addrspace(5) %other
  %x = load i32, ptr addrspace(5) %slot
  ret i32 %x
b:
  %y = load i32, ptr addrspace(5) %slot
  ret i32 %y
}

define internal i32 @written(i32 %k, i1 %c) {
  %slot = alloca i32, addrspace(5)
  store i32 %k, ptr addrspace(5) %slot
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr addrspace(5) %slot
  %x = load i32, ptr addrspace(5) %slot
  ret i32 %x
b:
  %y = load i32, ptr addrspace(5) %slot
  ret i32 %y
}

define internal i32 @written_through_a_holder(i32 %k, i1 %c) {
  %slot = alloca i32, addrspace(5)
  %holder = alloca ptr addrspace(5), addrspace(5)
  store i32 %k, ptr addrspace(5) %slot
  store ptr addrspace(5) %slot, ptr addrspace(5) %holder
  br i1 %c, label %a, label %b
a:
  %address = load ptr addrspace(5), ptr addrspace(5) %holder
  store i32 1, ptr addrspace(5) %address
  %x = load i32, ptr addrspace(5) %slot
  ret i32 %x
b:
  %y = load i32, ptr addrspace(5) %slot
  ret i32 %y
}

define internal i32 @two_parts(i32 %k, i1 %c) {
  %slot = alloca [2 x i32], addrspace(5)
  %other = getelementptr i32, ptr addrspace(5) %slot, i32 1
  store i32 %k, ptr addrspace(5) %slot
  store i32 1, ptr addrspace(5) %other
  br i1 %c, label %a, label %b
a:
  %x = load i32, ptr addrspace(5) %other
  ret i32 %x
b:
  %y = load i32, ptr addrspace(5) %slot
  ret i32 %y
}

define internal i32 @read_early(i32 %k, i1 %c) {
  %slot = alloca i32, addrspace(5)
  store i32 %k, ptr addrspace(5) %slot
  %x = load i32, ptr addrspace(5) %slot
  store i32 1, ptr addrspace(5) %slot
  br i1 %c, label %a, label %b
a:
  ret i32 %x
b:
  %y = load i32, ptr addrspace(5) %slot
  ret i32 %y
}

define amdgpu_kernel void @kernel(i32 %k) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %c = trunc i32 %lane to i1
  %dispatch.untouched = call i32 @untouched(i32 %k, i1 %c)
  %none.written = call i32 @written(i32 %k, i1 %c)
  %none.held = call i32 @written_through_a_holder(i32 %k, i1 %c)
  %none.parts = call i32 @two_parts(i32 %k, i1 %c)
  %none.early = call i32 @read_early(i32 %k, i1 %c)
  ret void
}
