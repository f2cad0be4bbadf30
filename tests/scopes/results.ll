; What the result of a call depends on.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(i32 %k, ptr addrspace(3) %local, ptr %pointer) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %dispatch.first = call i32 @first(i32 %k, i32 %lane)
  %none.first = call i32 @first(i32 %lane, i32 %k)
  %dispatch.chosen = call i32 @choose(i32 %k, i32 %lane, i32 %k)
  %none.chosen = call i32 @choose(i32 %lane, i32 %k, i32 %k)
  %dispatch.returns = call i32 @two_returns(i32 %k)
  %none.returns = call i32 @two_returns(i32 %lane)
  %dispatch.count = call i32 @count_to(i32 %k)
  %none.count = call i32 @count_to(i32 %lane)
  %workgroup.id = call i32 @group()
  %none.id = call i32 @lane()
  %subgroup.broadcast = call i32 @broadcast(i32 %lane)
  %dispatch.broadcast = call i32 @broadcast(i32 %k)
  %workgroup.loaded = call i32 @load(ptr addrspace(3) %local)
  ; Either operand would do, but not neither.
  %none.shuffled = call i32 @shuffle(i32 %lane, i32 %lane)
  %none.weak = call i32 @weak()
  %none.linkonce = call i32 @linkonce()
  %dispatch.odr = call i32 @odr()
  %none.declared = call i32 @declared(i32 %k)
  %none.indirect = call i32 %pointer(i32 %k)
  %none.too.few = call i32 @first(i32 %k)
  %none.other.type = call i32 @first(i64 0, i32 %k)
  %none.other.result = call i64 @odr()
  %none.variadic = call i32 (i32, ...) @variadic(i32 %k, i32 %lane)
  %none.recursive = call i32 @ping(i32 %k)
  %none.naked = call i32 @naked()
  ret void
}

define i32 @first(i32 %a, i32 %b) {
  ret i32 %a
}

define i32 @choose(i32 %condition, i32 %unused, i32 %value) {
entry:
  %is.zero = icmp eq i32 %condition, 0
  br i1 %is.zero, label %then, label %join
then:
  br label %join
join:
  %result = phi i32 [ 0, %entry ], [ %value, %then ]
  ret i32 %result
}

define i32 @two_returns(i32 %x) {
  %is.zero = icmp eq i32 %x, 0
  br i1 %is.zero, label %one, label %two
one:
  ret i32 1
two:
  ret i32 2
}

define i32 @count_to(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %next
}

define i32 @group() {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  ret i32 %id
}

define i32 @lane() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %id
}

define i32 @broadcast(i32 %x) {
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  ret i32 %first
}

define internal i32 @load(ptr addrspace(3) %address) {
  %loaded = load i32, ptr addrspace(3) %address
  ret i32 %loaded
}

define i32 @shuffle(i32 %data, i32 %index) {
  %read = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %data, i32 %index)
  ret i32 %read
}

define weak i32 @weak() {
  ret i32 0
}

define linkonce i32 @linkonce() {
  ret i32 0
}

define linkonce_odr i32 @odr() {
  ret i32 0
}

define i32 @variadic(i32 %fixed, ...) {
  %list = alloca ptr, addrspace(5)
  call void @llvm.va_start.p5(ptr addrspace(5) %list)
  %next = va_arg ptr addrspace(5) %list, i32
  ret i32 %next
}

; The lane's number gets into the result only through the recursive call.
define i32 @ping(i32 %x) {
  %is.zero = icmp eq i32 %x, 0
  br i1 %is.zero, label %stop, label %go
stop:
  ret i32 0
go:
  %result = call i32 @pong()
  ret i32 %result
}

define i32 @pong() {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %inner = call i32 @ping(i32 0)
  %sum = add i32 %inner, %lane
  ret i32 %sum
}

define i32 @naked() naked {
  call void asm sideeffect "s_setpc_b64 s[30:31]", ""()
  unreachable
}

declare i32 @declared(i32)
