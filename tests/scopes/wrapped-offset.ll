; With 32-bit pointers `%same` is `%holder`, so the last store changes the kernel's argument.
target triple = "nvptx-nvidia-cuda"

define ptx_kernel void @k(ptr byval(i32) %argument, ptr %global) {
  %holder = alloca ptr
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  store ptr %global, ptr %holder
  %same = getelementptr i8, ptr %holder, i64 4294967296
  store ptr %argument, ptr %same
  %held = load ptr, ptr %holder
  store i32 %id, ptr %held
  %none.changed = load i32, ptr %argument
  ret void
}
