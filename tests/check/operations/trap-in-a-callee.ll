; Nobody waits for a thread that traps, though the trap is inline asm in a callee that then returns.
target triple = "nvptx64-nvidia-cuda"
define internal void @trap() {
  call void asm sideeffect "trap;", ""()
  ret void
}
define internal void @fail() {
  call void @trap()
  ret void
}
define internal void @fail_if(i1 %fails) {
  br i1 %fails, label %then, label %end
then:
  call void @fail()
  br label %end
end:
  ret void
}
define ptx_kernel void @always() {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %is.bad = icmp ugt i32 %id, 99
  br i1 %is.bad, label %bad, label %good
bad:
  call void @fail()
  br label %end
good:
  call void @llvm.nvvm.barrier0()
  br label %end
end:
  ret void
}
define ptx_kernel void @sometimes(i1 %fails) {
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %is.bad = icmp ugt i32 %id, 99
  br i1 %is.bad, label %bad, label %good
bad:
  call void @fail_if(i1 %fails)
  br label %end
good:
  call void @llvm.nvvm.barrier0() ; error
  br label %end
end:
  ret void
}
