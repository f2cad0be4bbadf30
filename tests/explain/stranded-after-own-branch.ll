; A generated program. A branch of `@f1` leaves a caller's loop for code that never returns.
target triple = "amdgcn-amd-amdhsa"
%S = type { i32, i16, <2 x i32>, [2 x i32], i64 }
@tile = internal addrspace(3) global i32 undef

define internal i32 @f0(i32 %i1, ptr addrspace(1) %g2) #0 {
b3:
  %t8 = call i32 @llvm.amdgcn.workitem.id.z()
  %i9 = call i32 @llvm.amdgcn.workgroup.id.z()
  %a10 = alloca [8 x i32], addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %a10)
  store <8 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8>, ptr addrspace(5) %a10, align 1
  %p11 = alloca i32, addrspace(5)
  store i32 %i9, ptr addrspace(5) %p11
  %i12 = load volatile i32, ptr addrspace(5) %p11, align 1
  br label %b4
b4:
  %i13 = phi i32 [ %i9, %b3 ], [ 48, %b6 ]
  %n14 = phi i32 [ 0, %b3 ], [ %n15, %b6 ]
  %n15 = add i32 %n14, 1
  %i16 = call i32 @llvm.amdgcn.wave.reduce.xor.i32(i32 %n15, i32 0)
  %i17 = add i32 %n15, %t8
  %i18 = mul i32 %i17, -473702463
  %c19 = icmp slt i32 %i18, 0
  br i1 %c19, label %b5, label %b6
b5:
  %i20 = call i32 @llvm.amdgcn.ds.swizzle(i32 %i13, i32 0)
  %p21 = getelementptr i8, ptr addrspace(5) %a10, i32 4
  call void @llvm.memmove.p5.p5.i32(ptr addrspace(5) %p21, ptr addrspace(5) %a10, i32 4, i1 false)
  br label %b6
b6:
  %p22 = getelementptr i8, ptr addrspace(5) %a10, i32 1
  %h23 = load i16, ptr addrspace(5) %p22, align 1
  %i24 = zext i16 %h23 to i32
  %i25 = call i32 @f1(i32 %t8, ptr addrspace(1) %g2)
  %c26 = icmp slt i32 %i25, 2
  %i27 = select i1 %c26, i32 %i25, i32 %i25
  %i28 = load volatile i32, ptr addrspace(1) %g2
  %c29 = icmp slt i32 %i28, 0
  br i1 %c29, label %b4, label %b7
b7:
  %i30 = freeze i32 %i27
  %p31 = alloca i32, addrspace(5)
  store i32 %i30, ptr addrspace(5) %p31
  %i32 = load i32, ptr addrspace(5) %a10, align 1
  %i33 = load i32, ptr addrspace(5) %p31, align 1
  ret i32 8
}

define linkonce_odr i32 @f1(i32 %i34, ptr addrspace(1) %g35) #0 {
b36:
  %t44 = call i32 @llvm.amdgcn.workitem.id.x()
  %a45 = alloca [8 x i32], addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %a45)
  store <8 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8>, ptr addrspace(5) %a45, align 1
  %p46 = alloca i32, addrspace(5)
  store i32 %i34, ptr addrspace(5) %p46
  %i47 = mul i32 %i34, -635752333
  %c48 = icmp slt i32 %i47, 0
  br i1 %c48, label %b37, label %b39
b37:
  store %S poison, ptr addrspace(5) %a45, align 1
  br label %b38
b38:
  br label %b41
b39:
  %i49 = phi i32 [ %i34, %b36 ], [ %i56, %b40 ]
  %n50 = phi i32 [ 0, %b36 ], [ %n51, %b40 ]
  %n51 = add i32 %n50, 1
  %p52 = alloca i32, addrspace(5)
  store i32 %n51, ptr addrspace(5) %p52
  %i53 = mul i32 %n51, 1994585255
  %c54 = icmp slt i32 %i53, 0
  br i1 %c54, label %b41, label %b40
b40:
  %t55 = call i32 @llvm.smin.i32(i32 %t44, i32 64)
  %i56 = lshr i32 %t55, 2
  %i57 = load volatile i32, ptr addrspace(1) %g35
  %i58 = add i32 %i57, %t44
  %i59 = mul i32 %i58, 966697517
  %i60 = lshr i32 %i59, 30
  switch i32 %i60, label %b39 [ i32 0, label %b43 i32 1, label %b42 ]
b41:
  %n61 = phi i32 [ 0, %b38 ], [ 0, %b39 ], [ %n62, %b41 ]
  %n62 = add i32 %n61, 1
  %i63 = and i32 %i34, 7
  %p64 = getelementptr [8 x i32], ptr addrspace(5) %a45, i32 0, i32 %i63
  %i65 = load i32, ptr addrspace(5) %p64, align 1
  br label %b41
b42:
  %n66 = phi i32 [ 0, %b40 ], [ %n67, %b42 ]
  %n67 = add i32 %n66, 1
  call void @llvm.memmove.p5.p5.i32(ptr addrspace(5) %p46, ptr addrspace(5) %a45, i32 2, i1 false)
  br label %b42
b43:
  %t68 = select i1 false, i32 %t44, i32 33
  %i69 = lshr i32 %t68, 2
  %i70 = load i32, ptr addrspace(5) %p52, align 1
  %i71 = load i32, ptr addrspace(5) %p52, align 1
  ret i32 %i70
}

define private i32 @f2(i32 %i72, ptr addrspace(1) %g73) #0 {
b74:
  %t77 = call i32 @llvm.amdgcn.workitem.id.x()
  %t78 = call i32 @llvm.amdgcn.workitem.id.y()
  %a79 = alloca %S, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %a79)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %a79, i8 7, i32 32, i1 false)
  %p80 = alloca i32, addrspace(5)
  store i32 %i72, ptr addrspace(5) %p80
  call void @llvm.memmove.p5.p5.i32(ptr addrspace(5) %a79, ptr addrspace(5) %a79, i32 4, i1 false)
  %i81 = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %t77, i32 %t77)
  %i82 = and i32 %i72, 3
  %c83 = icmp ne i32 %i82, 0
  br i1 %c83, label %b75, label %b76
b75:
  %i84 = add i32 %i72, -1
  %i85 = call i32 @f1(i32 %i84, ptr addrspace(1) %g73)
  %i86 = call i32 @llvm.amdgcn.ds.swizzle(i32 %t77, i32 16415)
  %c87 = icmp slt i32 %i72, %i86
  %i88 = select i1 %c87, i32 %i86, i32 %i86
  br label %b76
b76:
  %i89 = phi i32 [ %i72, %b74 ], [ %i86, %b75 ]
  %i90 = phi i32 [ %t77, %b74 ], [ 48, %b75 ]
  %p91 = getelementptr i32, ptr addrspace(5) %a79, i32 4
  %i92 = load i32, ptr addrspace(5) %p91, align 1
  %i93 = and i32 %i89, 12
  call void @llvm.memset.p5.i32(ptr addrspace(5) %a79, i8 9, i32 %i93, i1 false)
  %i94 = and i32 %i90, 3
  %p95 = getelementptr [2 x [2 x i32]], ptr addrspace(5) %a79, i32 0, i32 0, i32 %i94
  store i32 %i92, ptr addrspace(5) %p95, align 1
  %i96 = load i32, ptr addrspace(5) %p95, align 1
  %i97 = load i32, ptr addrspace(5) %p95, align 1
  ret i32 %i92
}

define amdgpu_kernel void @kernel0(i32 %i98, i32 %i99, ptr addrspace(1) %g100) #0 !reqd_work_group_size !{i32 16, i32 1, i32 2} {
b101:
  %t107 = call i32 @llvm.amdgcn.workitem.id.x()
  %t108 = call i32 @llvm.amdgcn.workitem.id.x()
  %a109 = alloca [4 x i64], addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %a109)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %a109, i8 7, i32 32, i1 false)
  %p110 = alloca i32, addrspace(5)
  store i32 64, ptr addrspace(5) %p110
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %a109)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %a109)
  store i32 %i99, ptr addrspace(5) %a109, align 1
  store <4 x i32> splat (i32 3), ptr addrspace(5) %a109, align 1
  br label %b102
b102:
  %i111 = phi i32 [ %t107, %b101 ], [ %n120, %b104 ], [ %i126, %b105 ]
  %t112 = phi i32 [ %t107, %b101 ], [ %t108, %b104 ], [ %t125, %b105 ]
  %n113 = phi i32 [ 0, %b101 ], [ %n114, %b104 ], [ %n114, %b105 ]
  %n114 = add i32 %n113, 1
  %i115 = add i32 %n114, %i111
  %i116 = mul i32 %i115, -1983539597
  %c117 = icmp slt i32 %i116, 0
  br i1 %c117, label %b103, label %b105
b103:
  %i118 = phi i32 [ 3, %b102 ], [ 128, %b103 ]
  %n119 = phi i32 [ 0, %b102 ], [ %n120, %b103 ]
  %n120 = add i32 %n119, 1
  %i121 = load i32, ptr addrspace(5) %a109, align 1
  %i122 = mul i32 %n114, 700006211
  %c123 = icmp slt i32 %i122, 0
  br i1 %c123, label %b103, label %b104
b104:
  %i124 = call i32 @f0(i32 %i121, ptr addrspace(1) %g100)
  br label %b102
b105:
  %t125 = phi i32 [ %t107, %b102 ], [ %t125, %b105 ]
  %i126 = phi i32 [ %n114, %b102 ], [ undef, %b105 ]
  %n127 = phi i32 [ 0, %b102 ], [ %n128, %b105 ]
  %n128 = add i32 %n127, 1
  %i129 = call i32 @f1(i32 %n128, ptr addrspace(1) %g100)
  %i130 = add i32 %n114, %t108
  %i131 = mul i32 %i130, 948346947
  %i132 = lshr i32 %i131, 30
  switch i32 %i132, label %b105 [ i32 0, label %b102 i32 1, label %b106 ]
b106:
  %i133 = call i32 @f1(i32 8, ptr addrspace(1) %g100)
  store i32 %n128, ptr addrspace(5) %a109, align 1
  %i134 = load i32, ptr addrspace(5) %a109, align 1
  %i135 = load i32, ptr addrspace(5) %p110, align 1
  ret void
}

attributes #0 = { "target-cpu"="gfx900" }
