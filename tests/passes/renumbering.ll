; FLAGS: -passes=amdgpu-rewrite-undef-for-phi,amdgpu-unify-divergent-exit-nodes
; Everything that names a local follows it. A type that is spelt like one does not.
target triple = "amdgcn--"

%5 = type { i32 }

@table = global [2 x ptr] [ptr blockaddress(@f, %8), ptr blockaddress(@other, %1)]
@text = global [21 x i8] c"blockaddress(@f, %8);"

define ptr @other(i32 %x) {
  br label %1

1:                                                ; preds = %0
  %a = add i32 %x, 7
  %b = add i32 %x, 7
  ret ptr blockaddress(@f, %8)

; uselistorder directives
  uselistorder i32 %x, { 1, 0 }
  uselistorder i32 7, { 1, 0 }
}

define amdgpu_ps i32 @f(i32 inreg %0, i1 %1, ptr %p) !dbg !3 {
  br i1 %1, label %3, label %4

3:                                                ; preds = %2
  br label %4

4:                                                ; preds = %2, %3
  %5 = phi i32 [ %0, %2 ], [ undef, %3 ]
    #dbg_value(i32 %5, !4, !DIExpression(), !5)
  %6 = add i32 %5, 1, !dbg !5 ; the author's remark
  %7 = load %5, ptr %p
    #dbg_value(%5 %7, !4, !DIExpression(), !5)
    #dbg_value(!DIArgList(i32 %6, i32 %5), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !5)
  br i1 %1, label %8, label %9, !prof !6

8:                                                ; preds = %4
  ret i32 %6, !dbg !5

9:                                                ; preds = %4
  %10 = phi i32 [ %6, %4 ]
  store ptr blockaddress(@f, %8), ptr %p
  %11 = select i1 %1, i32 %10, i32 %5
  %12 = mul i32 %11, %11
  ret i32 %12

; uselistorder directives
  uselistorder i32 %11, { 1, 0 }
  uselistorder i32 %5, { 1, 0 }
}


!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
!6 = !{!"branch_weights", i32 1, i32 9}
