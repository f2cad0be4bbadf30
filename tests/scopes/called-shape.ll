; A required shape binds a launch. A call runs the body in the caller's groups.
target triple = "nvptx64--nvidiacl"

define ptx_kernel void @tile() {
  call ptx_kernel void @row()
  call ptx_kernel void @one()
  call ptx_kernel void @wide()
  ret void
}

define ptx_kernel void @row() !reqd_work_group_size !0 {
  %none.y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  call void @body_of_row()
  ret void
}

define void @body_of_row() !reqd_work_group_size !0 {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %none.warp = lshr i32 %x, 5
  ret void
}

define ptx_kernel void @one() !reqd_work_group_size !1 {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %none.odd = and i32 %x, 1
  ret void
}

define ptx_kernel void @wide() "nvvm.reqntid"="64" {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %none.warp = lshr i32 %x, 5
  ret void
}

; Newer releases of clang emit each kernel like this.
define ptx_kernel void @launched() !reqd_work_group_size !0 {
  call void @body_of_launched()
  ret void
}

define void @body_of_launched() !reqd_work_group_size !0 {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %subgroup.warp = lshr i32 %x, 5
  ret void
}

; Only the kernel says that its groups may be cut short. That moves the rows, unless there is one.
define ptx_kernel void @short_row() "uniform-work-group-size"="false" !reqd_work_group_size !0 {
  call void @body_of_short_row()
  ret void
}

define void @body_of_short_row() !reqd_work_group_size !0 {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %subgroup.warp = lshr i32 %x, 5
  ret void
}

define ptx_kernel void @short_rows() "uniform-work-group-size"="false" !reqd_work_group_size !2 {
  call void @body_of_short_rows()
  ret void
}

define void @body_of_short_rows() !reqd_work_group_size !2 {
  %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %none.warp = lshr i32 %x, 5
  ret void
}

!0 = !{i32 64, i32 1, i32 1}
!1 = !{i32 1, i32 1, i32 1}
!2 = !{i32 64, i32 2, i32 1}
