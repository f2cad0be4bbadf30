; ROCm defines the functions with a mask by instructions that take none. A wave has 64 lanes here.
target triple = "amdgcn-amd-amdhsa"
define internal i32 @_Z15__shfl_xor_syncIyiET0_T_S0_ii(i64 %mask, i32 %value, i32 %lane, i32 %width) {
  %read = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 %value)
  ret i32 %read
}
define amdgpu_kernel void @_Z1kv() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is.low = icmp ult i32 %id, 32
  br i1 %is.low, label %half, label %end
half:
  %a = call i32 @_Z15__shfl_xor_syncIyiET0_T_S0_ii(i64 4294967295, i32 %id, i32 1, i32 64)
  %b = call i32 @_Z15__shfl_xor_syncIyiET0_T_S0_ii(i64 -1, i32 %id, i32 1, i32 64) ; error
  br label %end
end:
  ret void
}

; The `__syncwarp` with a mask is made of the one without, which names every lane.
define internal void @_Z10__syncwarpv() {
  call void @llvm.amdgcn.wave.barrier()
  ret void
}
define internal void @_Z10__syncwarpIyEvT_(i64 %mask) {
  call void @_Z10__syncwarpv()
  ret void
}
define amdgpu_kernel void @_Z4syncv() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is.low = icmp ult i32 %id, 32
  br i1 %is.low, label %half, label %end
half:
  call void @_Z10__syncwarpIyEvT_(i64 4294967295)
  call void @_Z10__syncwarpv() ; error
  br label %end
end:
  call void @llvm.amdgcn.s.barrier()
  ret void
}
