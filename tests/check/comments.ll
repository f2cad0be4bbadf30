; A comment sets the level on its own line, or on the next if it stands alone.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %then, label %end
then:
  call void @llvm.amdgcn.s.barrier() ; wavelens: allow(divergent-barrier) as (we know) it is safe
  call void @llvm.amdgcn.s.barrier() ; finding: divergent-barrier
  ; wavelens: allow(non-uniform-index, divergent-barrier)
  call void @llvm.amdgcn.s.barrier()
  call void @llvm.amdgcn.s.barrier() ; wavelens: allow(barrier-after-return) finding: divergent-barrier
  call void @llvm.amdgcn.s.barrier() ; wavelens: warn(all) finding: divergent-barrier
  br label %end
end:
  ret void
}
