; FLAGS: -passes=wavelens-scalarize
target triple = "amdgcn-amd-amdhsa"

; The first lanes have poison, by a flag.
define amdgpu_kernel void @flag(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n) !reqd_work_group_size !0 {
start:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %less = sub nuw i32 %x, 9
  %index = sub i32 %less, %x
  %is.late = icmp ugt i32 %x, 8
  br i1 %is.late, label %late, label %end
late:
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %index
  %entry = load i32, ptr addrspace(4) %from
  store i32 %entry, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

; The same by a shift that is too far.
define amdgpu_kernel void @shift(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n) !reqd_work_group_size !0 {
start:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %amount = sub i32 40, %x
  %bit = lshr i32 1, %amount
  %index = and i32 %bit, 0
  %is.late = icmp ugt i32 %x, 8
  br i1 %is.late, label %late, label %end
late:
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %index
  %entry = load i32, ptr addrspace(4) %from
  store i32 %entry, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

; Only the first lanes choose what may be poison.
define amdgpu_kernel void @choice(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n) !reqd_work_group_size !0 {
start:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %risky = add nsw i32 %n, 1
  %is.early = icmp ult i32 %x, 9
  %chosen = select i1 %is.early, i32 %risky, i32 %x
  %index = and i32 %chosen, 0
  %is.late = icmp ugt i32 %x, 8
  br i1 %is.late, label %late, label %end
late:
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %index
  %entry = load i32, ptr addrspace(4) %from
  store i32 %entry, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

; The first lanes have undef.
define amdgpu_kernel void @undefined(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n) !reqd_work_group_size !0 {
start:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %is.early = icmp ult i32 %x, 9
  br i1 %is.early, label %join, label %arm
arm:
  br label %join
join:
  %id = phi i32 [ undef, %start ], [ %x, %arm ]
  %index = udiv i32 %id, 64
  %is.late = icmp ugt i32 %x, 8
  br i1 %is.late, label %late, label %end
late:
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %index
  %entry = load i32, ptr addrspace(4) %from
  store i32 %entry, ptr addrspace(1) %out
  br label %end
end:
  ret void
}

; A load from local memory stays on the vector unit.
define amdgpu_kernel void @local(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n) !reqd_work_group_size !0 {
start:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %index = udiv i32 %x, 64
  %from = getelementptr i32, ptr addrspace(3) null, i32 %index
  %entry = load i32, ptr addrspace(3) %from
  store i32 %entry, ptr addrspace(1) %out
  ret void
}

; So does one that may follow a store.
define amdgpu_kernel void @written(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n) !reqd_work_group_size !0 {
start:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  store i32 %x, ptr addrspace(1) %out
  %index = udiv i32 %x, 64
  %from = getelementptr i32, ptr addrspace(1) %out, i32 %index
  %entry = load i32, ptr addrspace(1) %from
  store i32 %entry, ptr addrspace(1) %out
  ret void
}

; The first lane may be an inactive one.
define amdgpu_kernel void @all_lanes_on(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n) !reqd_work_group_size !0 {
start:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %index = udiv i32 %x, 64
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %index
  %entry = load i32, ptr addrspace(4) %from
  store i32 %entry, ptr addrspace(1) %out
  %whole = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %entry)
  ret void
}

; It asks to be left alone.
define amdgpu_kernel void @unoptimised(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n) noinline optnone !reqd_work_group_size !0 {
start:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %index = udiv i32 %x, 64
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %index
  %entry = load i32, ptr addrspace(4) %from
  store i32 %entry, ptr addrspace(1) %out
  ret void
}

; With a uniform branch at %head, LLVM 22 would add the first lane's %found for all lanes.
define amdgpu_kernel void @search(ptr addrspace(4) %ends, ptr addrspace(1) %count) !reqd_work_group_size !0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = udiv i32 %id, 64
  %from = getelementptr i32, ptr addrspace(4) %ends, i32 %wave
  %n = load i32, ptr addrspace(4) %from
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %next = add i32 %i, 1
  %hit = icmp eq i32 %i, %id
  br i1 %hit, label %done, label %head
done:
  %found = phi i32 [ 3, %head ], [ 7, %body ]
  %old = atomicrmw add ptr addrspace(1) %count, i32 %found monotonic
  ret void
}

; Helper lanes may be on at the call, though they were off at the addition.
define amdgpu_ps i32 @pixel(ptr addrspace(4) inreg %table, i32 inreg %n) {
  %index = add i32 %n, 1
  %entry = call amdgpu_gfx i32 @for_pixel(ptr addrspace(4) inreg %table, i32 %index)
  ret i32 %entry
}

define internal amdgpu_gfx i32 @for_pixel(ptr addrspace(4) inreg %table, i32 noundef %index) {
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %index
  %entry = load i32, ptr addrspace(4) %from
  ret i32 %entry
}

; Its call says how the argument is passed.
define internal i32 @by_reference(ptr addrspace(4) noundef %from) {
  %entry = load i32, ptr addrspace(4) %from
  ret i32 %entry
}

; Other modules may call it.
define void @exported(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 noundef %index) {
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %index
  %entry = load i32, ptr addrspace(4) %from
  store i32 %entry, ptr addrspace(1) %out
  ret void
}

; One call goes through a pointer.
define internal void @pointed_at(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 noundef %index) {
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %index
  %entry = load i32, ptr addrspace(4) %from
  store i32 %entry, ptr addrspace(1) %out
  ret void
}

; Lanes leave a loop with different arguments.
define internal void @after_loop(ptr addrspace(4) inreg %table, ptr addrspace(1) inreg %out, i32 noundef %index) {
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %index
  %entry = load i32, ptr addrspace(4) %from
  store i32 %entry, ptr addrspace(1) %out
  ret void
}

define internal void @call_it(ptr %callee, ptr addrspace(4) inreg %table, ptr addrspace(1) inreg %out, i32 inreg %n) optnone noinline {
  call void %callee(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n)
  ret void
}

; It calls those.
define amdgpu_kernel void @calls(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n) !reqd_work_group_size !0 {
start:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %entry = call i32 @by_reference(ptr addrspace(4) byref(i32) %table)
  call void @exported(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n)
  call void @pointed_at(ptr addrspace(4) %table, ptr addrspace(1) %out, i32 %n)
  call void @call_it(ptr @pointed_at, ptr addrspace(4) inreg %table, ptr addrspace(1) inreg %out, i32 inreg %n)
  br label %loop
loop:
  %i = phi i32 [ 0, %start ], [ %next, %loop ]
  %next = add i32 %i, 1
  %goes.on = icmp ult i32 %i, %x
  br i1 %goes.on, label %loop, label %after
after:
  call void @after_loop(ptr addrspace(4) inreg %table, ptr addrspace(1) inreg %out, i32 %i)
  ret void
}

!0 = !{i32 256, i32 1, i32 1}
