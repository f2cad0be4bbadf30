; Every instruction, and the corners of the syntax around them.
source_filename = "a;b{c}.ll"
target triple = "amdgcn-amd-amdhsa"
module asm "; not a comment }"

%pair = type { i32, <{ i8, [2 x float] }> }
%"quoted type" = type opaque
$group = comdat any

@table = internal unnamed_addr addrspace(4) constant [2 x { i32, ptr }] [{ i32, ptr } { i32 -1, ptr @values }, { i32, ptr } zeroinitializer], align 16, !note !0
@text = private thread_local(initialexec) global [3 x i8] c"}\22;", section "s", comdat($group)
@elsewhere = external global i32
@second = alias i8, getelementptr inbounds (i8, ptr @text, i64 1)
@where = global ptr blockaddress(@control, %two)

declare !note !0 i32 @printf(ptr nocapture, ...) #0
declare i32 @personality(...)

define void @values(i32 %a, float %f, <2 x i32> %v, ptr addrspace(1) noundef align 4 %p, i1) {
  %2 = add nuw nsw i32 %a, 1
  sub i32 %2, -1
  %"a name" = mul i32 %3, u0xFF
  %q = udiv exact i32 %"a name", 3
  %sq = sdiv i32 %"q", 3
  %r = urem i32 %a, 3
  %sr = srem i32 %a, 3
  %l = shl i32 %a, 3
  %lr = lshr i32 %a, 3
  %ar = ashr i32 %a, 3
  %and = and <2 x i32> %v, splat (i32 1)
  %or = or disjoint <2 x i32> %v, <i32 1, i32 poison>
  %xor = xor i32 %a, ptrtoint (ptr @elsewhere to i32)
  %n = fneg fast float %f
  %fa = fadd nnan ninf float %f, 1.000000e+00
  %fs = fsub float %f, 0x3FF0000000000000
  %fm = fmul half 0xH3C00, 0xH3C00
  %fd = fdiv float %f, -2.5, !fpmath !{float 2.5}
  %fr = frem float %f, %f
  %c = icmp samesign ult i32 %a, 4
  %fc = fcmp nnan true float %f, %f
  %s = select nsz i1 %c, float %f, float undef
  %t = trunc nuw i32 %a to i8
  %z = zext nneg i32 %a to i64
  %x = sext i32 %a to i64
  %ft = fptrunc float %f to half
  %fe = fpext float %f to double
  %fu = fptoui float %f to i32
  %fi = fptosi float %f to i32
  %uf = uitofp i32 %a to float
  %sf = sitofp i32 %a to float
  %pi = ptrtoint ptr addrspace(1) %p to i64
  %pa = ptrtoaddr ptr addrspace(1) %p to i64
  %ip = inttoptr i64 %pi to ptr
  %b = bitcast i32 %a to float
  %flat = addrspacecast ptr addrspace(1) %p to ptr
  %g = getelementptr inbounds nuw %pair, ptr %ip, i64 0, i32 1, !note !0
  %e = extractelement <2 x i32> %v, i32 0
  %i = insertelement <2 x i32> %v, i32 %e, i64 1
  %sh = shufflevector <2 x i32> %v, <2 x i32> poison, <4 x i32> zeroinitializer
  %iv = insertvalue { i32, [2 x i32] } undef, i32 %a, 1, 0
  %ev = extractvalue { i32, [2 x i32] } %iv, 1, 0, !note !0
  %slot = alloca [4 x i32], i32 %a, align 4, addrspace(5)
  %ld = load atomic volatile i32, ptr %flat syncscope("agent") acquire, align 4
  store volatile i32 %ld, ptr addrspace(5) %slot, align 4
  fence syncscope("workgroup") release
  %cx = cmpxchg weak ptr %flat, i32 0, i32 1 acq_rel monotonic, align 4
  %rmw = atomicrmw volatile uinc_wrap ptr %flat, i32 1 seq_cst
  %frozen = freeze i32 %a
  %arg = va_arg ptr %flat, i32
  %printed = tail call i32 (ptr, ...) @printf(ptr nonnull @text, i32 signext %a) #7 [ "deopt"(i32 %a) ]
  call void asm sideeffect "; }", "v"(i32 %a)
  call void @llvm.amdgcn.s.barrier()
  ret void /* a } in a comment */
}

define i32 @control(i32 %a, ptr %target) personality ptr @personality {
"the entry":
  switch i32 %a, label %one [
    i32 0, label %two ; }
    i32 1, label %two
  ]
one:
  indirectbr ptr %target, [label %two]
two:
  %phi = phi [1 x i32] [ zeroinitializer, %"the entry" ], [ zeroinitializer, %"the entry" ], [ [i32 1], %one ]
  %called = invoke i32 (ptr, ...) @printf(ptr null)
          to label %0 unwind label %pad
0:
  callbr void asm "", "!i"()
          to label %7 [label %never]
7:
  br i1 true, label %never, label %done
pad:
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr null
  resume { ptr, i32 } %caught
never:
  unreachable
done:
  ret i32 %called
}

define void @funclets() personality ptr @personality {
  invoke void @funclets() to label %end unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %end
cleanup:
  %clean = cleanuppad within none []
  cleanupret from %clean unwind to caller
end: ret void }

attributes #0 = { nounwind memory(argmem: read) alignstack=8 "key"="a \22 }" }

!named = !{!0}
!0 = distinct !{!"}", i32 1, null}
