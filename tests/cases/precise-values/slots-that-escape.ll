; Shows: the ways in which an address gets out of sight, and accesses that are not plain.
; Why: each slot holds %k, until the lane id is written to it through an address that is not
; derived from it by offsets alone. Volatile memory may change by itself.
target triple = "amdgcn-amd-amdhsa"

declare void @scribble(ptr addrspace(5))

define amdgpu_kernel void @escapes(i32 %k, i1 %flag) {
entry:
  %stored = alloca i32, addrspace(5)
  %holder = alloca ptr addrspace(5), addrspace(5)
  %passed = alloca [2 x i32], addrspace(5)
  %number = alloca i32, addrspace(5)
  %selected = alloca i32, addrspace(5)
  %merged = alloca i32, addrspace(5)
  %packed = alloca i32, addrspace(5)
  %swapped = alloca i32, addrspace(5)
  %changing = alloca i32, addrspace(5)
  %flat = alloca i32, addrspace(5)
  %lane = call i32 @llvm.amdgcn.workitem.id.x()

  store i32 %k, ptr addrspace(5) %stored
  store ptr addrspace(5) %stored, ptr addrspace(5) %holder
  %uni.address = load ptr addrspace(5), ptr addrspace(5) %holder
  store i32 %lane, ptr addrspace(5) %uni.address
  %div.stored = load i32, ptr addrspace(5) %stored

  store i32 %k, ptr addrspace(5) %passed
  %second = getelementptr i32, ptr addrspace(5) %passed, i32 1
  call void @scribble(ptr addrspace(5) %second)
  %div.passed = load i32, ptr addrspace(5) %passed

  store i32 %k, ptr addrspace(5) %number
  %integer = ptrtoint ptr addrspace(5) %number to i32
  %pointer = inttoptr i32 %integer to ptr addrspace(5)
  store i32 %lane, ptr addrspace(5) %pointer
  %div.number = load i32, ptr addrspace(5) %number

  store i32 %k, ptr addrspace(5) %selected
  %either = select i1 %flag, ptr addrspace(5) %selected, ptr addrspace(5) %number
  store i32 %lane, ptr addrspace(5) %either
  %div.selected = load i32, ptr addrspace(5) %selected

  store i32 %k, ptr addrspace(5) %packed
  %addresses = getelementptr i32, ptr addrspace(5) %packed, <2 x i32> zeroinitializer
  %first = extractelement <2 x ptr addrspace(5)> %addresses, i32 0
  store i32 %lane, ptr addrspace(5) %first
  %div.packed = load i32, ptr addrspace(5) %packed

  store i32 %k, ptr addrspace(5) %swapped
  %old = atomicrmw xchg ptr addrspace(5) %swapped, i32 %lane monotonic
  %div.swapped = load i32, ptr addrspace(5) %swapped

  store i32 %k, ptr addrspace(5) %changing
  %div.volatile = load volatile i32, ptr addrspace(5) %changing

  %generic = addrspacecast ptr addrspace(5) %flat to ptr
  store i32 %k, ptr addrspace(5) %flat
  %uni.through.cast = load i32, ptr %generic
  store i32 %lane, ptr %generic
  %div.through.cast = load i32, ptr addrspace(5) %flat

  store i32 %k, ptr addrspace(5) %merged
  br label %next
next:
  %same = phi ptr addrspace(5) [ %merged, %entry ]
  store i32 %lane, ptr addrspace(5) %same
  %div.merged = load i32, ptr addrspace(5) %merged
  ret void
}
