; clang-22 -x cl -cl-std=CL1.2 -target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O0 -gdwarf-4
;   -fdebug-compilation-dir=. -fno-ident -S -emit-llvm rows.cl
; ModuleID = 'rows.cl'
source_filename = "rows.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

; Function Attrs: convergent noinline norecurse nounwind optnone
define protected amdgpu_kernel void @sums(ptr addrspace(1) noundef align 4 %0, ptr addrspace(1) noundef align 4 %1, i32 noundef %2) #0 !dbg !9 !kernel_arg_addr_space !17 !kernel_arg_access_qual !18 !kernel_arg_type !19 !kernel_arg_base_type !19 !kernel_arg_type_qual !20 {
  %4 = alloca ptr addrspace(1), align 8, addrspace(5)
  %5 = alloca ptr addrspace(1), align 8, addrspace(5)
  %6 = alloca i32, align 4, addrspace(5)
  store ptr addrspace(1) %0, ptr addrspace(5) %4, align 8
    #dbg_declare(ptr addrspace(5) %4, !21, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !22)
  store ptr addrspace(1) %1, ptr addrspace(5) %5, align 8
    #dbg_declare(ptr addrspace(5) %5, !23, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !24)
  store i32 %2, ptr addrspace(5) %6, align 4
    #dbg_declare(ptr addrspace(5) %6, !25, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !26)
  %7 = load ptr addrspace(1), ptr addrspace(5) %4, align 8, !dbg !27
  %8 = load ptr addrspace(1), ptr addrspace(5) %5, align 8, !dbg !27
  %9 = load i32, ptr addrspace(5) %6, align 4, !dbg !27
  call void @__clang_ocl_kern_imp_sums(ptr addrspace(1) noundef align 4 %7, ptr addrspace(1) noundef align 4 %8, i32 noundef %9) #4, !dbg !27
  ret void, !dbg !28
}

; Function Attrs: convergent noinline norecurse nounwind optnone
define protected void @__clang_ocl_kern_imp_sums(ptr addrspace(1) noundef align 4 %0, ptr addrspace(1) noundef align 4 %1, i32 noundef %2) #1 !dbg !29 !kernel_arg_addr_space !17 !kernel_arg_access_qual !18 !kernel_arg_type !19 !kernel_arg_base_type !19 !kernel_arg_type_qual !20 {
  %4 = alloca ptr addrspace(1), align 8, addrspace(5)
  %5 = alloca ptr addrspace(1), align 8, addrspace(5)
  %6 = alloca i32, align 4, addrspace(5)
  %7 = alloca i32, align 4, addrspace(5)
  %8 = alloca i32, align 4, addrspace(5)
  %9 = alloca i32, align 4, addrspace(5)
  %10 = alloca i32, align 4, addrspace(5)
  store ptr addrspace(1) %0, ptr addrspace(5) %4, align 8
    #dbg_declare(ptr addrspace(5) %4, !30, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !31)
  store ptr addrspace(1) %1, ptr addrspace(5) %5, align 8
    #dbg_declare(ptr addrspace(5) %5, !32, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !33)
  store i32 %2, ptr addrspace(5) %6, align 4
    #dbg_declare(ptr addrspace(5) %6, !34, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !35)
    #dbg_declare(ptr addrspace(5) %7, !36, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !37)
  %11 = call i64 @_Z13get_global_idj(i32 noundef 0) #5, !dbg !38
  %12 = trunc i64 %11 to i32, !dbg !38
  store i32 %12, ptr addrspace(5) %7, align 4, !dbg !37
    #dbg_declare(ptr addrspace(5) %8, !39, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !40)
  %13 = load i32, ptr addrspace(5) %7, align 4, !dbg !41
  %14 = load i32, ptr addrspace(5) %6, align 4, !dbg !42
  %15 = call i32 @row_of(i32 noundef %13, i32 noundef %14) #4, !dbg !43
  store i32 %15, ptr addrspace(5) %8, align 4, !dbg !40
    #dbg_declare(ptr addrspace(5) %9, !44, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !45)
  store i32 4, ptr addrspace(5) %9, align 4, !dbg !45
  %16 = load i32, ptr addrspace(5) %8, align 4, !dbg !46
  %17 = icmp sgt i32 %16, 2, !dbg !48
  br i1 %17, label %18, label %20, !dbg !48

18:                                               ; preds = %3
  %19 = load i32, ptr addrspace(5) %6, align 4, !dbg !49
  store i32 %19, ptr addrspace(5) %9, align 4, !dbg !50
  br label %20, !dbg !51

20:                                               ; preds = %18, %3
    #dbg_declare(ptr addrspace(5) %10, !52, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !53)
  store i32 0, ptr addrspace(5) %10, align 4, !dbg !53
  br label %21, !dbg !54

21:                                               ; preds = %29, %20
  %22 = load ptr addrspace(1), ptr addrspace(5) %4, align 8, !dbg !55
  %23 = load i32, ptr addrspace(5) %10, align 4, !dbg !56
  %24 = sext i32 %23 to i64, !dbg !55
  %25 = getelementptr inbounds i32, ptr addrspace(1) %22, i64 %24, !dbg !55
  %26 = load i32, ptr addrspace(1) %25, align 4, !dbg !55
  %27 = load i32, ptr addrspace(5) %9, align 4, !dbg !57
  %28 = icmp slt i32 %26, %27, !dbg !58
  br i1 %28, label %29, label %32, !dbg !54

29:                                               ; preds = %21
  %30 = load i32, ptr addrspace(5) %10, align 4, !dbg !59
  %31 = add nsw i32 %30, 1, !dbg !59
  store i32 %31, ptr addrspace(5) %10, align 4, !dbg !59
  br label %21, !dbg !54, !llvm.loop !60

32:                                               ; preds = %21
  %33 = load i32, ptr addrspace(5) %10, align 4, !dbg !61
  %34 = load i32, ptr addrspace(5) %6, align 4, !dbg !62
  %35 = mul nsw i32 %33, %34, !dbg !63
  %36 = load ptr addrspace(1), ptr addrspace(5) %5, align 8, !dbg !64
  %37 = load i32, ptr addrspace(5) %7, align 4, !dbg !65
  %38 = sext i32 %37 to i64, !dbg !64
  %39 = getelementptr inbounds i32, ptr addrspace(1) %36, i64 %38, !dbg !64
  store i32 %35, ptr addrspace(1) %39, align 4, !dbg !66
  %40 = call i32 @lane() #4, !dbg !67
  %41 = icmp eq i32 %40, 0, !dbg !69
  br i1 %41, label %42, label %46, !dbg !69

42:                                               ; preds = %32
  %43 = load i32, ptr addrspace(5) %6, align 4, !dbg !70
  %44 = load ptr addrspace(1), ptr addrspace(5) %5, align 8, !dbg !71
  %45 = getelementptr inbounds i32, ptr addrspace(1) %44, i64 0, !dbg !71
  store i32 %43, ptr addrspace(1) %45, align 4, !dbg !72
  br label %46, !dbg !71

46:                                               ; preds = %42, %32
  ret void, !dbg !73
}

; Function Attrs: convergent nounwind willreturn memory(none)
declare hidden i64 @_Z13get_global_idj(i32 noundef) #2

; Function Attrs: convergent noinline norecurse nounwind optnone
define internal i32 @row_of(i32 noundef %0, i32 noundef %1) #3 !dbg !74 {
  %3 = alloca i32, align 4, addrspace(5)
  %4 = alloca i32, align 4, addrspace(5)
  store i32 %0, ptr addrspace(5) %3, align 4
    #dbg_declare(ptr addrspace(5) %3, !77, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !78)
  store i32 %1, ptr addrspace(5) %4, align 4
    #dbg_declare(ptr addrspace(5) %4, !79, !DIExpression(DW_OP_constu, 5, DW_OP_swap, DW_OP_xderef), !80)
  %5 = load i32, ptr addrspace(5) %3, align 4, !dbg !81
  %6 = load i32, ptr addrspace(5) %4, align 4, !dbg !82
  %7 = sdiv i32 %5, %6, !dbg !83
  ret i32 %7, !dbg !84
}

; Function Attrs: convergent noinline norecurse nounwind optnone
define internal i32 @lane() #3 !dbg !85 {
  %1 = call i64 @_Z12get_local_idj(i32 noundef 0) #5, !dbg !88
  %2 = and i64 %1, 63, !dbg !89
  %3 = trunc i64 %2 to i32, !dbg !88
  ret i32 %3, !dbg !90
}

; Function Attrs: convergent nounwind willreturn memory(none)
declare hidden i64 @_Z12get_local_idj(i32 noundef) #2

attributes #0 = { convergent noinline norecurse nounwind optnone "amdgpu-flat-work-group-size"="1,256" "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #1 = { convergent noinline norecurse nounwind optnone "amdgpu-flat-work-group-size"="1,256" "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" }
attributes #2 = { convergent nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" }
attributes #3 = { convergent noinline norecurse nounwind optnone "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" }
attributes #4 = { convergent nounwind }
attributes #5 = { convergent nounwind willreturn memory(none) }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!opencl.ocl.version = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !1, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "rows.cl", directory: ".")
!2 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!3 = !{i32 7, !"Dwarf Version", i32 4}
!4 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !{i32 1, !"wchar_size", i32 4}
!6 = !{i32 8, !"PIC Level", i32 2}
!7 = !{i32 7, !"frame-pointer", i32 2}
!8 = !{i32 1, i32 2}
!9 = distinct !DISubprogram(name: "sums", scope: !1, file: !1, line: 9, type: !10, scopeLine: 9, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !16)
!10 = !DISubroutineType(cc: DW_CC_LLVM_DeviceKernel, types: !11)
!11 = !{null, !12, !15, !14}
!12 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !13, size: 64)
!13 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !14)
!14 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!15 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !14, size: 64)
!16 = !{}
!17 = !{i32 1, i32 1, i32 0}
!18 = !{!"none", !"none", !"none"}
!19 = !{!"int*", !"int*", !"int"}
!20 = !{!"const", !"", !""}
!21 = !DILocalVariable(name: "in", arg: 1, scope: !9, file: !1, line: 9, type: !12)
!22 = !DILocation(line: 9, column: 36, scope: !9)
!23 = !DILocalVariable(name: "out", arg: 2, scope: !9, file: !1, line: 9, type: !15)
!24 = !DILocation(line: 9, column: 52, scope: !9)
!25 = !DILocalVariable(name: "width", arg: 3, scope: !9, file: !1, line: 9, type: !14)
!26 = !DILocation(line: 9, column: 61, scope: !9)
!27 = !DILocation(line: 9, column: 68, scope: !9)
!28 = !DILocation(line: 21, column: 1, scope: !9)
!29 = distinct !DISubprogram(name: "sums", linkageName: "__clang_ocl_kern_imp_sums", scope: !1, file: !1, line: 9, type: !10, scopeLine: 9, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !16)
!30 = !DILocalVariable(name: "in", arg: 1, scope: !29, file: !1, line: 9, type: !12)
!31 = !DILocation(line: 9, column: 36, scope: !29)
!32 = !DILocalVariable(name: "out", arg: 2, scope: !29, file: !1, line: 9, type: !15)
!33 = !DILocation(line: 9, column: 52, scope: !29)
!34 = !DILocalVariable(name: "width", arg: 3, scope: !29, file: !1, line: 9, type: !14)
!35 = !DILocation(line: 9, column: 61, scope: !29)
!36 = !DILocalVariable(name: "id", scope: !29, file: !1, line: 10, type: !14)
!37 = !DILocation(line: 10, column: 7, scope: !29)
!38 = !DILocation(line: 10, column: 12, scope: !29)
!39 = !DILocalVariable(name: "row", scope: !29, file: !1, line: 11, type: !14)
!40 = !DILocation(line: 11, column: 7, scope: !29)
!41 = !DILocation(line: 11, column: 20, scope: !29)
!42 = !DILocation(line: 11, column: 24, scope: !29)
!43 = !DILocation(line: 11, column: 13, scope: !29)
!44 = !DILocalVariable(name: "limit", scope: !29, file: !1, line: 12, type: !14)
!45 = !DILocation(line: 12, column: 7, scope: !29)
!46 = !DILocation(line: 13, column: 7, scope: !47)
!47 = distinct !DILexicalBlock(scope: !29, file: !1, line: 13, column: 7)
!48 = !DILocation(line: 13, column: 11, scope: !47)
!49 = !DILocation(line: 14, column: 13, scope: !47)
!50 = !DILocation(line: 14, column: 11, scope: !47)
!51 = !DILocation(line: 14, column: 5, scope: !47)
!52 = !DILocalVariable(name: "i", scope: !29, file: !1, line: 15, type: !14)
!53 = !DILocation(line: 15, column: 7, scope: !29)
!54 = !DILocation(line: 16, column: 3, scope: !29)
!55 = !DILocation(line: 16, column: 10, scope: !29)
!56 = !DILocation(line: 16, column: 13, scope: !29)
!57 = !DILocation(line: 16, column: 18, scope: !29)
!58 = !DILocation(line: 16, column: 16, scope: !29)
!59 = !DILocation(line: 17, column: 6, scope: !29)
!60 = distinct !{!60, !54, !59}
!61 = !DILocation(line: 18, column: 13, scope: !29)
!62 = !DILocation(line: 18, column: 17, scope: !29)
!63 = !DILocation(line: 18, column: 15, scope: !29)
!64 = !DILocation(line: 18, column: 3, scope: !29)
!65 = !DILocation(line: 18, column: 7, scope: !29)
!66 = !DILocation(line: 18, column: 11, scope: !29)
!67 = !DILocation(line: 19, column: 7, scope: !68)
!68 = distinct !DILexicalBlock(scope: !29, file: !1, line: 19, column: 7)
!69 = !DILocation(line: 19, column: 14, scope: !68)
!70 = !DILocation(line: 20, column: 14, scope: !68)
!71 = !DILocation(line: 20, column: 5, scope: !68)
!72 = !DILocation(line: 20, column: 12, scope: !68)
!73 = !DILocation(line: 21, column: 1, scope: !29)
!74 = distinct !DISubprogram(name: "row_of", scope: !1, file: !1, line: 1, type: !75, scopeLine: 1, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !0, retainedNodes: !16)
!75 = !DISubroutineType(types: !76)
!76 = !{!14, !14, !14}
!77 = !DILocalVariable(name: "id", arg: 1, scope: !74, file: !1, line: 1, type: !14)
!78 = !DILocation(line: 1, column: 23, scope: !74)
!79 = !DILocalVariable(name: "width", arg: 2, scope: !74, file: !1, line: 1, type: !14)
!80 = !DILocation(line: 1, column: 31, scope: !74)
!81 = !DILocation(line: 2, column: 10, scope: !74)
!82 = !DILocation(line: 2, column: 15, scope: !74)
!83 = !DILocation(line: 2, column: 13, scope: !74)
!84 = !DILocation(line: 2, column: 3, scope: !74)
!85 = distinct !DISubprogram(name: "lane", scope: !1, file: !1, line: 5, type: !86, scopeLine: 5, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !0)
!86 = !DISubroutineType(types: !87)
!87 = !{!14}
!88 = !DILocation(line: 6, column: 10, scope: !85)
!89 = !DILocation(line: 6, column: 26, scope: !85)
!90 = !DILocation(line: 6, column: 3, scope: !85)
