; A generated program. The affine analysis reads an argument of the caller at a return of `@f0`.
target triple = "nvptx64-nvidia-cuda"
%S = type { i32, i16, <2 x i32>, [2 x i32], i64 }
@tile = internal addrspace(3) global i32 undef

define internal i32 @f0(i32 %i1, i32 %t2, ptr addrspace(1) %g3) #0 {
b4:
  %t7 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i8 = and i32 %i1, -4
  %c9 = trunc i32 %t2 to i1
  %i10 = add i32 %i1, -1215616013
  %i11 = mul i32 %i10, -768722995
  %c12 = icmp slt i32 %i11, 0
  br i1 %c12, label %b5, label %b6
b5:
  %i13 = and i32 %i1, 127
  %i14 = sub i32 -2147483648, %i13
  %i15 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i16 = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %i17 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %i18 = mul i32 %i16, 16
  %t19 = add nuw nsw i32 %i15, %i18
  %i20 = and i32 %t19, 224
  %i21 = sub i32 -2147483648, %i20
  ret i32 %t7
b6:
  %i22 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %i23 = urem i32 %i8, %i22
  %i24 = sub i32 %i8, %i23
  %c25 = icmp sge i32 %t7, %i24
  %i26 = mul i32 %i22, 12
  ret i32 %t2
}

define ptx_kernel void @kernel0(i32 %i27, i32 %i28, ptr addrspace(1) %g29) #0 "nvvm.reqntid"="64,1,1" {
b30:
  %t31 = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %t32 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i33 = and i32 %i28, -64
  %c34 = icmp sgt i32 %t32, %i33
  %i35 = urem i32 %t31, 3
  %c36 = icmp ne i32 %i35, 8
  %c37 = icmp eq i32 %t31, %t31
  %i38 = urem i32 %t31, 48
  %i39 = sub i32 %t31, %i38
  %t40 = add i32 %i39, %t32
  %i41 = sdiv i32 %t40, 192
  %t42 = call i32 @f0(i32 %t31, i32 %t40, ptr addrspace(1) %g29)
  %c43 = xor i1 %c36, true
  br i1 %c43, label %b44, label %b45
b44:
  %i47 = and i32 %i41, 96
  br label %b48
b48:
  %t50 = phi i32 [ %t42, %b44 ], [ %t59, %b48 ]
  %i51 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i52 = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %i53 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %i54 = mul nuw nsw i32 %i52, 32
  %t55 = add nuw nsw i32 %i51, %i54
  %i56 = mul i32 %i27, 12
  %t57 = add nuw nsw i32 %t42, %t55
  %i58 = and i32 %t50, 63
  %t59 = add nsw i32 %t50, 48
  %c60 = icmp slt i32 %t59, %i47
  br i1 %c60, label %b48, label %b49
b49:
  %i61 = sub i32 %t40, %t42
  %c62 = xor i1 %c36, true
  br i1 %c62, label %b64, label %b63
b63:
  %i66 = and i32 %i56, 255
  %i67 = xor i32 %i66, %i58
  %t68 = add i32 %t59, %i61
  br label %b65
b64:
  %i69 = lshr i32 %t59, 16
  %c70 = icmp eq i32 %i69, 8
  %i71 = call i32 @llvm.umin.i32(i32 %i28, i32 %i58)
  %i72 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %i73 = sdiv i32 %i72, %i72
  %i74 = mul i32 %i73, %i72
  %c75 = icmp uge i32 %t59, %i74
  %i76 = and i32 %i74, 63
  %i77 = sub i32 -2147483648, %i76
  %t78 = add i32 %t59, 32
  br label %b65
b65:
  %t79 = phi i32 [ %t68, %b63 ], [ %t78, %b64 ]
  %i80 = sub i32 %t79, %t59
  %t81 = add nsw i32 %t42, -1
  br label %b46
b45:
  %t82 = add i32 %t42, 32
  br label %b46
b46:
  %t83 = phi i32 [ %t81, %b65 ], [ %t82, %b45 ]
  %i84 = sub i32 %t83, %t42
  %i85 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %i86 = udiv i32 %t40, %i85
  %i87 = mul nsw i32 %i86, %i85
  %c88 = icmp uge i32 %t40, %i87
  %c89 = icmp eq i32 %t40, %t83
  %i90 = and i32 %i87, 96
  %i91 = add nuw i32 %i90, %t83
  br label %b92
b92:
  %t94 = phi i32 [ %t83, %b46 ], [ %t98, %b92 ]
  %i95 = and i32 %i87, 63
  %i96 = sub i32 0, %i95
  %c97 = icmp slt i32 %t32, 63
  %t98 = add nsw i32 %t94, 64
  %c99 = icmp ule i32 %t98, %i91
  br i1 %c99, label %b92, label %b93
b93:
  %i100 = sub i32 %t40, %t83
  ret void
}

attributes #0 = { "target-cpu"="sm_80" }
