target triple = "amdgcn-amd-amdhsa"

define void @integers(i32 %x, i64 %w, <2 x i32> %v) {
  add i32 %x, 1 ; exact: false false
  add nsw i32 %x, 1 ; exact: true false
  shl nuw i32 %x, 1 ; exact: false true
  or disjoint i32 %x, 1 ; exact: true true
  zext nneg i32 %x to i64 ; exact: true false
  trunc nuw i64 %w to i32 ; exact: false true
  lshr exact i32 %x, 1 ; exact: false false
  call i32 @llvm.umin.i32(i32 %x, i32 4) ; operator: Minimum { signed: false }
  call i64 @llvm.cttz.i64(i64 %w, i1 true) ; operator: TrailingZeros
  call i32 @llvm.ctlz.i32(i32 %x, i1 false) ; operator: LeadingZeros
  call <2 x i32> @llvm.ctpop.v2i32(<2 x i32> %v) ; operator: -
  call i32 @__nv_popc(i32 %x) ; operator: CountOnes
  call i32 @__nv_popcll(i64 %w) ; operator: -
  call i64 @__nv_llmax(i64 %w, i64 0) ; operator: Maximum { signed: true }
  call i32 @__nv_min(i32 %x, i32 0) ; operator: -
  ret void
}

define void @floats(float %a, float %b, ptr %p) {
  fadd float %a, %b ; algebra: Commutative
  fadd float %b, %a, !fpmath !0 ; key as above: true
  fadd float %b, 1.0 ; key as above: false
  fadd float %a, 2.0 ; key as above: false
  fadd nnan float %a, 2.0 ; key as above: false
  fadd float %a, undef ; key as above: -
  fadd contract float %a, %b ; algebra: FusableSum
  fadd fast float %a, %b ; algebra: FusableSum
  fmul float %a, %b ; algebra: Product
  fsub float %a, %b ; algebra: Other
  call float @llvm.maxnum.f32(float %a, float %b) ; algebra: Commutative
  tail call float @llvm.maxnum.f32(float %b, float %a) ; key as above: true
  call float @llvm.minnum.f32(float %b, float %a) ; key as above: false
  call float @llvm.copysign.f32(float %a, float %b) ; algebra: Other
  call float @__ocml_fmax_f32(float %a, float %b) ; algebra: Commutative
  bitcast float %a to i32 ; algebra: Identity
  bitcast float %a to <2 x half> ; algebra: Other
  load atomic i32, ptr %p acquire, align 4 ; key as above: -
  ret void
}

define void @addresses(ptr %p, ptr addrspace(1) %g, ptr addrspace(3) %s, ptr addrspace(7) %fat, i32 %i, i64 %j, <2 x i32> %v) {
  getelementptr {i8, [4 x double]}, ptr %p, i32 %i, i32 1, i64 %j ; indices: 64, 40 * i32 %i, 8 * i64 %j
  getelementptr <4 x i16>, ptr addrspace(3) %s, i32 1, i32 %i ; indices: 32, 2 * i32 %i
  getelementptr i32, ptr %p, i32 5 ; indices: 64
  getelementptr i32, ptr %p, <2 x i32> %v ; indices: -
  getelementptr [4 x i32], ptr %p, i32 %i, i32 undef ; indices: -
  getelementptr i32, ptr addrspace(7) %fat, i32 %i ; indices: -
  bitcast ptr %p to ptr ; indices: 64
  addrspacecast ptr addrspace(1) %g to ptr ; indices: 64
  addrspacecast ptr addrspace(3) %s to ptr ; indices: -
  ret void
}

define void @assertions(i1 %c) {
  call void @llvm.assume(i1 %c) ; assertion: %c
  call void @llvm.assume(i1 true) ; assertion: -
  call void @llvm.debugtrap() ; assertion: -
  call void @llvm.trap() ; assertion: Fails
  call void @__assertfail() ; assertion: Fails
  call void @_ZL13__assert_failPKcS0_jS0_() ; assertion: Fails
  ret void
}

define internal void @_ZL13__assert_failPKcS0_jS0_() {
  unreachable
}

define i32 @__nv_min(i32 %a, i32 %b) {
  ret i32 %a
}

declare void @__assertfail()
declare i32 @__nv_popc(i32)
declare i32 @__nv_popcll(i64)
declare i64 @__nv_llmax(i64, i64)
declare float @__ocml_fmax_f32(float, float)

!0 = !{float 2.5}
