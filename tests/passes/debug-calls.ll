; FLAGS: -mtriple=amdgcn-amdpal -mcpu=gfx900 -mattr=+xnack -amdgpu-conditional-discard -verify
; Debug calls, as LLVM 18 writes them, hinder nothing. The flags' target shows in the output.

define amdgpu_ps void @f(i32 %0) #0 !dbg !3 {
  %2 = icmp eq i32 %0, 0
  br i1 %2, label %3, label %4, !dbg !5, !prof !6

3:
  call void @llvm.dbg.value(metadata i32 %0, metadata !4, metadata !DIExpression()), !dbg !5
  tail call void @llvm.amdgcn.kill(i1 false) #0, !dbg !7
  br label %4

4:
  %5 = phi i32 [ 1, %1 ], [ 2, %3 ]
  %6 = phi i32 [ 3, %3 ], [ 4, %1 ]
  br label %7

7:
  call void @llvm.dbg.value(metadata i32 %6, metadata !4, metadata !DIExpression()), !dbg !5
  ret void
}

define void @own_cpu() unnamed_addr nounwind "target-cpu"="gfx1100" "target-features"="+a" align 4 {
  ret void
}

declare void @llvm.amdgcn.kill(i1)
declare void @llvm.dbg.value(metadata, metadata, metadata)

attributes #0 = { nounwind "amdgpu-conditional-discard-transformations" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
!6 = !{!"branch_weights", i32 1, i32 9}
!7 = !DILocation(line: 2, scope: !3)
