; Every name and text that a report shows holds something that HTML, JSON or DOT would obey.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @"</script><!--<script>\22\5C&amp;\01\FF"(ptr addrspace(1) %"<b>out</b>") !dbg !3 {
"<!--":
  %"<img src=x onerror=\22window.broken=1\22>" = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !4
    #dbg_value(i32 %"<img src=x onerror=\22window.broken=1\22>", !8, !DIExpression(), !4)
  %"'&lt;\FF" = icmp ult i32 %"<img src=x onerror=\22window.broken=1\22>", 4, !dbg !5
  br i1 %"'&lt;\FF", label %"\22]; x -> y [label=\22\5CN", label %"&amp;\0A\1B\FF\5C", !dbg !5

"\22]; x -> y [label=\22\5CN":
  store i32 1, ptr addrspace(1) %"<b>out</b>", !dbg !6
  br label %"&amp;\0A\1B\FF\5C", !dbg !6

"&amp;\0A\1B\FF\5C":
  ret void, !dbg !9
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "markup.cl", directory: "")
!3 = distinct !DISubprogram(name: "k<\22</SCRIPT >\5C", scope: !2, file: !2, line: 1, type: !7, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 2, column: 12, scope: !3)
!5 = !DILocation(line: 3, column: 7, scope: !3)
!6 = !DILocation(line: 4, column: 2, scope: !3)
!7 = !DISubroutineType(types: !{null})
!8 = !DILocalVariable(name: "<i>id</i>", scope: !3, file: !2, line: 2)
!9 = !DILocation(line: 1, column: 1, scope: !10)
!10 = !DILexicalBlockFile(scope: !3, file: !11, discriminator: 0)
!11 = !DIFile(filename: "<svg onload=\22window.broken=1\22>&.h", directory: "")
