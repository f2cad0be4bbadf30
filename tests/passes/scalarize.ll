; FLAGS: -passes=wavelens-scalarize
target triple = "amdgcn-amd-amdhsa"

; The flags hold for every id, so no lane has poison. The second index feeds nothing that pays.
define amdgpu_kernel void @wave_index(ptr addrspace(4) %table, ptr addrspace(1) %out) #0 !reqd_work_group_size !0 {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %start = shl nuw nsw i32 %y, 4
  %id = or disjoint i32 %start, %x
  %wave = lshr i32 %id, 6
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %wave
  %entry = load i32, ptr addrspace(4) %from
  %other = lshr i32 %id, 7
  %sum = add i32 %other, %x
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %sum
  store i32 %entry, ptr addrspace(1) %to
  ret void
}

; Unnamed values, a debug record, and a loop that becomes uniform.
define amdgpu_kernel void @rounds(ptr addrspace(1) %0) #0 !reqd_work_group_size !0 !dbg !4 {
  %2 = call i32 @llvm.amdgcn.workitem.id.y()
  %3 = zext i32 %2 to i64
  %4 = lshr i64 %3, 2, !dbg !6
    #dbg_value(i64 %4, !5, !DIExpression(), !6)
  br label %5

5:
  %6 = phi i64 [ 0, %1 ], [ %7, %5 ]
  store volatile i32 0, ptr addrspace(1) %0
  %7 = add i64 %6, 1
  %8 = icmp ult i64 %7, %4
  br i1 %8, label %5, label %9

9:
  ret void
}

; %column differs between lanes, %maybe is undefined in some, and %stored only goes to a store.
define internal i32 @callee(i32 %stride, i32 %column, i32 %maybe, ptr addrspace(4) noundef %table, i32 %stored) {
  %bytes = shl i32 %stride, 2
  %entry = load i32, ptr addrspace(4) %table
  %a = add i32 %bytes, %column
  %b = shl i32 %maybe, 1
  %c = add i32 %a, %b
  %d = add i32 %c, %entry
  store i32 %stored, ptr addrspace(3) null
  ret i32 %d
}

; It has no edits of its own, but its calls must not be merged either.
define void @between(i32 inreg noundef %n, ptr addrspace(4) inreg %table) local_unnamed_addr align 8 {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %is.late = icmp ugt i32 %x, 3
  %maybe = select i1 %is.late, i32 %n, i32 undef
  %result = call i32 @callee(i32 noundef %n, i32 %x, i32 %maybe, ptr addrspace(4) %table, i32 7)
  ret void
}

define amdgpu_kernel void @caller(i32 %n, ptr addrspace(4) %table) convergent {
  call void @between(i32 inreg %n, ptr addrspace(4) inreg %table)
  ; LLVM takes this for divergent, and could not pass it in a scalar register as it is.
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %sum = add i32 %x, %n
  %stride = sub i32 %sum, %x
  %result = call i32 @callee(i32 %stride, i32 2, i32 3, ptr addrspace(4)%table, i32 %n)
  call void @many(i64 inreg 1, i64 inreg 2, i64 inreg 3, i64 inreg 4, i64 inreg 5, i64 inreg 6, ptr addrspace(4) %table)
  ret void
}

; The scalar registers do not hold all. The last parameter is read from the first lane instead.
define internal void @many(i64 inreg %a, i64 inreg %b, i64 inreg %c, i64 inreg %d, i64 inreg %e, i64 inreg %f, ptr addrspace(4) noundef %table){
  %first = load i32, ptr addrspace(4) %table
  %from = getelementptr i32, ptr addrspace(4) %table, i32 %first
  %second = load i32, ptr addrspace(4) %from
  store i32 %second, ptr addrspace(3) null
  ret void
}

attributes #0 = { "uniform-work-group-size"="true" }

!llvm.module.flags = !{!1}
!llvm.dbg.cu = !{!2}
!0 = !{i32 16, i32 16, i32 1}
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !3, emissionKind: FullDebug)
!3 = !DIFile(filename: "rounds.cl", directory: "")
!4 = distinct !DISubprogram(name: "rounds", file: !3, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !2)
!5 = !DILocalVariable(name: "wave", scope: !4, type: !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed))
!6 = !DILocation(line: 2, scope: !4)
