; ModuleID = '<stdin>'
source_filename = "row_sums.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

@row_sums.partial = hidden unnamed_addr addrspace(3) global [256 x float] undef, align 4

; Function Attrs: convergent nofree norecurse nounwind
define protected amdgpu_kernel void @row_sums(ptr addrspace(1) noundef readonly align 4 captures(none) %row_start, ptr addrspace(1) noundef readonly align 4 captures(none) %entries, ptr addrspace(1) noundef writeonly align 4 captures(none) %sums) local_unnamed_addr #0 !kernel_arg_addr_space !8 !kernel_arg_access_qual !9 !kernel_arg_type !10 !kernel_arg_base_type !10 !kernel_arg_type_qual !11 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %idxprom.i = sext i32 %0 to i64
  %arrayidx.i = getelementptr inbounds i32, ptr addrspace(1) %row_start, i64 %idxprom.i
  %2 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !tbaa !4, !amdgpu.noclobber !12
  %add.i = add nsw i32 %2, %1
  %arrayidx3.i = getelementptr i8, ptr addrspace(1) %arrayidx.i, i64 4
  %3 = load i32, ptr addrspace(1) %arrayidx3.i, align 4, !tbaa !4
  %cmp.i1 = icmp slt i32 %add.i, %3
  br i1 %cmp.i1, label %for.body.i, label %for.cond.cleanup.i

for.cond.cleanup.i:                               ; preds = %for.body.i, %entry
  %sum.0.i.lcssa = phi float [ 0.000000e+00, %entry ], [ %add6.i, %for.body.i ]
  %arrayidx9.i = getelementptr inbounds nuw float, ptr addrspace(3) @row_sums.partial, i32 %1
  store float %sum.0.i.lcssa, ptr addrspace(3) %arrayidx9.i, align 4, !tbaa !13
  br label %for.body13.i

for.body.i:                                       ; preds = %entry, %for.body.i
  %i.0.i3 = phi i32 [ %add7.i, %for.body.i ], [ %add.i, %entry ]
  %sum.0.i2 = phi float [ %add6.i, %for.body.i ], [ 0.000000e+00, %entry ]
  %idxprom4.i = sext i32 %i.0.i3 to i64
  %arrayidx5.i = getelementptr inbounds float, ptr addrspace(1) %entries, i64 %idxprom4.i
  %4 = load float, ptr addrspace(1) %arrayidx5.i, align 4, !tbaa !13, !amdgpu.noclobber !12
  %add6.i = fadd float %sum.0.i2, %4
  %add7.i = add nsw i32 %i.0.i3, 256
  %cmp.i = icmp slt i32 %add7.i, %3
  br i1 %cmp.i, label %for.body.i, label %for.cond.cleanup.i, !llvm.loop !15

for.cond.cleanup12.i:                             ; preds = %for.inc21.i
  %cmp23.i = icmp eq i32 %1, 0
  br i1 %cmp23.i, label %if.then24.i, label %__clang_ocl_kern_imp_row_sums.exit

for.body13.i:                                     ; preds = %for.cond.cleanup.i, %for.inc21.i
  %stride.0.i4 = phi i32 [ 128, %for.cond.cleanup.i ], [ %div42.i, %for.inc21.i ]
  fence syncscope("workgroup") acq_rel
  tail call void @llvm.amdgcn.s.barrier()
  %cmp14.i = icmp samesign ult i32 %1, %stride.0.i4
  br i1 %cmp14.i, label %if.then.i, label %for.inc21.i

if.then.i:                                        ; preds = %for.body13.i
  %arrayidx17.i = getelementptr inbounds nuw float, ptr addrspace(3) %arrayidx9.i, i32 %stride.0.i4
  %5 = load float, ptr addrspace(3) %arrayidx17.i, align 4, !tbaa !13
  %6 = load float, ptr addrspace(3) %arrayidx9.i, align 4, !tbaa !13
  %add20.i = fadd float %5, %6
  store float %add20.i, ptr addrspace(3) %arrayidx9.i, align 4, !tbaa !13
  br label %for.inc21.i

for.inc21.i:                                      ; preds = %if.then.i, %for.body13.i
  %div42.i = lshr i32 %stride.0.i4, 1
  %cmp11.not.i = icmp eq i32 %div42.i, 0
  br i1 %cmp11.not.i, label %for.cond.cleanup12.i, label %for.body13.i, !llvm.loop !17

if.then24.i:                                      ; preds = %for.cond.cleanup12.i
  %arrayidx26.i = getelementptr inbounds float, ptr addrspace(1) %sums, i64 %idxprom.i
  %7 = load float, ptr addrspace(3) @row_sums.partial, align 4, !tbaa !13
  store float %7, ptr addrspace(1) %arrayidx26.i, align 4, !tbaa !13
  br label %__clang_ocl_kern_imp_row_sums.exit

__clang_ocl_kern_imp_row_sums.exit:               ; preds = %for.cond.cleanup12.i, %if.then24.i
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #1

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #1

; Function Attrs: convergent nocallback nofree nounwind willreturn
declare void @llvm.amdgcn.s.barrier() #2

attributes #0 = { convergent nofree norecurse nounwind "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="gfx900" "target-features"="+16-bit-insts,+ci-insts,+cube-insts,+cvt-pknorm-vop2-insts,+dpp,+gfx8-insts,+gfx9-insts,+lerp-inst,+qsad-insts,+s-memrealtime,+s-memtime-inst,+sad-insts,+wavefrontsize64" "uniform-work-group-size"="true" }
attributes #1 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { convergent nocallback nofree nounwind willreturn }

!llvm.module.flags = !{!0, !1, !2}
!opencl.ocl.version = !{!3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!1 = !{i32 1, !"wchar_size", i32 4}
!2 = !{i32 8, !"PIC Level", i32 2}
!3 = !{i32 1, i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = !{i32 1, i32 1, i32 1}
!9 = !{!"none", !"none", !"none"}
!10 = !{!"int*", !"float*", !"float*"}
!11 = !{!"const", !"const", !""}
!12 = !{}
!13 = !{!14, !14, i64 0}
!14 = !{!"float", !6, i64 0}
!15 = distinct !{!15, !16}
!16 = !{!"llvm.loop.unroll.disable"}
!17 = distinct !{!17, !16}
