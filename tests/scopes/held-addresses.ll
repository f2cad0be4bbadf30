; A slot stays tracked while its address lies in another slot, if that is written only once.
target triple = "nvptx64-nvidia-cuda"

declare void @unseen(ptr)

define ptx_kernel void @references(i32 %k) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x = alloca i32
  %y = alloca i32
  %closure = alloca { ptr, ptr }
  %copy = alloca { ptr, ptr }
  %this = alloca ptr
  store i32 %t, ptr %x
  store i32 %k, ptr %y
  store ptr %x, ptr %closure
  %second = getelementptr { ptr, ptr }, ptr %closure, i32 0, i32 1
  store ptr %y, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %closure, i64 16, i1 false)
  store ptr %copy, ptr %this
  %self = load ptr, ptr %this
  %to.x = load ptr, ptr %self
  %field = getelementptr { ptr, ptr }, ptr %self, i32 0, i32 1
  %to.y = load ptr, ptr %field
  %dispatch.y = load i32, ptr %to.y
  %none.x = load i32, ptr %to.x
  store i32 %k, ptr %to.x
  store i32 %t, ptr %to.y
  %dispatch.x = load i32, ptr %x
  %none.y = load i32, ptr %y
  ret void
}

define ptx_kernel void @indices(i32 %k) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %array = alloca [2 x i32]
  %same = alloca ptr
  %own = alloca ptr
  store [2 x i32] [i32 1, i32 2], ptr %array
  %at.k = getelementptr i32, ptr %array, i32 %k
  %at.t = getelementptr i32, ptr %array, i32 %t
  store ptr %at.k, ptr %same
  store ptr %at.t, ptr %own
  %to.k = load ptr, ptr %same
  %to.t = load ptr, ptr %own
  %dispatch.element = load i32, ptr %to.k
  %none.element = load i32, ptr %to.t
  store i32 0, ptr %to.t
  %none.first = load i32, ptr %array
  ret void
}

; The second iteration writes to %y.
define ptx_kernel void @overwritten_later(i32 %k, i1 %again) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x = alloca i32
  %y = alloca i32
  %holder = alloca ptr
  store i32 %k, ptr %y
  store ptr %x, ptr %holder
  br label %loop
loop:
  store i32 %k, ptr %x
  %to = load ptr, ptr %holder
  %none.through = load i32, ptr %to
  store i32 %t, ptr %to
  %none.y = load i32, ptr %y
  store ptr %y, ptr %holder
  br i1 %again, label %loop, label %end
end:
  ret void
}

; The load comes first in the text, but not in time.
define ptx_kernel void @written_on_one_path(i32 %k, i1 %skip) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x = alloca i32
  %holder = alloca ptr
  store i32 %k, ptr %x
  br i1 %skip, label %join, label %write
join:
  %to = load ptr, ptr %holder
  store i32 %t, ptr %to
  %none.x = load i32, ptr %x
  ret void
write:
  store ptr %x, ptr %holder
  br label %join
}

define ptx_kernel void @ways_out(i32 %k, ptr %out) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %a = alloca i32
  %b = alloca i32
  %c = alloca i32
  %d = alloca i32
  %e = alloca i32
  %holds.a = alloca ptr
  %holds.holder = alloca ptr
  %holds.b = alloca ptr
  %holds.c = alloca [2 x ptr]
  %holds.d = alloca { ptr, i64 }
  %holds.e = alloca ptr
  store i32 %k, ptr %a
  store i32 %k, ptr %b
  store i32 %k, ptr %c
  store i32 %k, ptr %d
  store i32 %k, ptr %e

  store ptr %a, ptr %holds.a
  store ptr %holds.a, ptr %holds.holder
  call void @unseen(ptr %holds.holder)
  %none.a = load i32, ptr %a

  store ptr %b, ptr %holds.b
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %holds.b, i64 8, i1 false)
  %to.b = load ptr, ptr %out
  store i32 %t, ptr %to.b
  %none.b = load i32, ptr %b

  store ptr %c, ptr %holds.c
  %at.k = getelementptr ptr, ptr %holds.c, i32 %k
  %to.c = load ptr, ptr %at.k
  store i32 %t, ptr %to.c
  %none.c = load i32, ptr %c

  store ptr %d, ptr %holds.d
  %whole = load { ptr, i64 }, ptr %holds.d
  %to.d = extractvalue { ptr, i64 } %whole, 0
  store i32 %t, ptr %to.d
  %none.d = load i32, ptr %d

  store ptr %e, ptr %holds.e
  %bits = load i64, ptr %holds.e
  %to.e = inttoptr i64 %bits to ptr
  store i32 %t, ptr %to.e
  %none.e = load i32, ptr %e
  ret void
}
