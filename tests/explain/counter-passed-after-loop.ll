target triple = "nvptx64-nvidia-cuda"
%S = type { i32, i16, <2 x i32>, [2 x i32], i64 }
@tile = internal addrspace(3) global i32 undef

define internal i32 @f0(i32 %i1, i32 %i2, ptr addrspace(1) %g3) #0 {
b4:
  %t7 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %y8 = trunc i32 %t7 to i8
  %y9 = add nuw i8 %y8, 64
  %t10 = sext i8 %y9 to i32
  %i11 = add i32 %i1, -1962071481
  %i12 = mul i32 %i11, 1916075263
  %c13 = icmp slt i32 %i12, 0
  br i1 %c13, label %b5, label %b6
b5:
  ret i32 %i1
b6:
  %t14 = add i32 %t7, %i2
  %i15 = sub i32 %t14, %t7
  %f16 = getelementptr i32, ptr addrspace(3) @tile, i32 %t10
  %i17 = mul i32 %t7, 1
  %i18 = and i32 %t14, -64
  %i19 = sub i32 %i18, %i17
  %l20 = zext i32 %i19 to i64
  ret i32 %i1
}

define ptx_kernel void @kernel0(i32 %i21, i32 %i22, ptr addrspace(1) %g23) #0 "nvvm.reqntid"="8,1,1" {
b24:
  %t28 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i29 = zext i1 false to i32
  %t30 = mul i32 %t28, %i29
  %f31 = getelementptr i32, ptr addrspace(3) @tile, i32 %t28
  %i32 = add i32 %i22, -1375970665
  %i33 = mul i32 %i32, 1644678479
  %c34 = icmp slt i32 %i33, 0
  br i1 %c34, label %b25, label %b26
b25:
  %t35 = phi i32 [ %t30, %b24 ], [ %t28, %b26 ]
  %t36 = phi i32 [ %t30, %b24 ], [ %t28, %b26 ]
  %n37 = phi i32 [ 0, %b24 ], [ 0, %b26 ]
  %t39 = phi i32 [ %t28, %b24 ], [ %t28, %b26 ]
  %n38 = add i32 %n37, 1
  %t40 = add nuw i32 %t39, 32
  %i41 = load volatile i32, ptr addrspace(1) %g23
  %i42 = add i32 %i41, %t36
  %i43 = mul i32 %i42, 265010039
  %c44 = icmp slt i32 %i43, 0
  br i1 %c44, label %b26, label %b27
b26:
  %t45 = phi i32 [ %t30, %b24 ], [ %t40, %b25 ]
  br label %b25
b27:
  %i46 = and i32 %i21, 63
  %i47 = and i32 %i46, -4
  %i48 = add nuw i32 %t35, %i47
  %l49 = sext i32 %i48 to i64
  %l50 = zext i32 %t35 to i64
  %l51 = sub i64 %l49, %l50
  %i52 = call i32 @f0(i32 %i47, i32 %t35, ptr addrspace(1) %g23)
  ret void
}

attributes #0 = { "target-cpu"="sm_80" }
