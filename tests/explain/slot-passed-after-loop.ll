target triple = "nvptx64-nvidia-cuda"
%S = type { i32, i16, <2 x i32>, [2 x i32], i64 }
@tile = internal addrspace(3) global i32 undef

define private void @f0(i32 %i1, ptr %p2, i1 %c3, i32 %i4, ptr addrspace(1) %g5) #0 {
b6:
  %a10 = alloca <8 x i32>
  call void @llvm.lifetime.start.p0(ptr %a10)
  %u11 = load <8 x i32>, ptr addrspace(1) %g5, align 4
  store <8 x i32> %u11, ptr %a10, align 1
  %c12 = icmp ult i32 %i1, 1
  %p13 = select i1 %c12, ptr %p2, ptr %p2
  store i32 3, ptr %p2, align 1
  store i32 -4, ptr %p13, align 1
  %i14 = load i32, ptr %p2, align 1
  %c15 = icmp slt i32 %i1, %i1
  %i16 = select i1 %c15, i32 %i1, i32 %i1
  br label %b7
b7:
  %n17 = phi i32 [ 0, %b6 ], [ %n18, %b8 ]
  %n18 = add i32 %n17, 1
  %c19 = icmp ult i32 %n18, 1
  %p20 = select i1 %c19, ptr %p2, ptr %p2
  store i32 3, ptr %p2, align 1
  store i32 3, ptr %p20, align 1
  %i21 = load i32, ptr %p2, align 1
  %p22 = select i1 %c15, ptr %p13, ptr null
  %c23 = icmp eq ptr %p22, null
  %i24 = mul i32 %n18, 1816226655
  %c25 = icmp slt i32 %i24, 0
  br i1 %c25, label %b8, label %b9
b8:
  %c26 = icmp slt i32 %i21, %i1
  %i27 = select i1 %c26, i32 %i21, i32 %i21
  %a28 = select i1 %c26, ptr %a10, ptr %a10
  %i29 = mul i32 %n18, 413557965
  %c30 = icmp slt i32 %i29, 0
  br i1 %c30, label %b7, label %b9
b9:
  %c31 = icmp ult i32 %i14, 31
  %p32 = select i1 %c31, ptr %p2, ptr %p13
  store i32 128, ptr %p32, align 1
  %c33 = icmp ult i32 %i14, 16
  %p34 = select i1 %c33, ptr %p2, ptr %p13
  store i32 0, ptr %p34, align 1
  %i35 = load i32, ptr %p32, align 1
  %i36 = load i32, ptr %p13, align 1
  ret void
}

define ptx_kernel void @kernel0(i32 %i37, i32 %i38, ptr addrspace(1) %g39) #0 "nvvm.reqntid"="16,16,4" {
b40:
  %t45 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i46 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %a47 = alloca [8 x i32]
  call void @llvm.lifetime.start.p0(ptr %a47)
  store <8 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8>, ptr %a47, align 1
  %p48 = alloca i32
  store i32 undef, ptr %p48
  %c49 = icmp ult i32 %i46, 192
  %p50 = select i1 %c49, ptr %a47, ptr %a47
  store i32 %t45, ptr %a47, align 1
  store i32 128, ptr %p50, align 1
  %i51 = load i32, ptr %a47, align 1
  %c52 = icmp ult i32 %i46, %i51
  %i53 = select i1 %c52, i32 %i46, i32 %i51
  store i32 -1, ptr %p50, align 1
  store i32 %t45, ptr %p50, align 1
  %i54 = load i32, ptr %p50, align 1
  br label %b41
b41:
  %a55 = phi ptr [ %a47, %b40 ], [ %a68, %b42 ], [ %a55, %b43 ]
  %p56 = phi ptr [ %p50, %b40 ], [ %a68, %b42 ], [ %p56, %b43 ]
  %n57 = phi i32 [ 0, %b40 ], [ %n58, %b42 ], [ %n58, %b43 ]
  %n58 = add i32 %n57, 1
  %a59 = select i1 %c52, ptr %a55, ptr %a47
  %p60 = select i1 %c52, ptr %p56, ptr null
  %c61 = icmp eq ptr %p60, %p56
  %c62 = icmp ult i32 %i54, 2
  %p63 = select i1 %c62, ptr %a59, ptr %p50
  %i64 = load i32, ptr %p63, align 1
  %i65 = add i32 %n58, %t45
  %i66 = mul i32 %i65, 1887004269
  %c67 = icmp slt i32 %i66, 0
  br i1 %c67, label %b42, label %b43
b42:
  %a68 = phi ptr [ %a59, %b41 ]
  %i69 = mul i32 %n58, 1577797877
  %c70 = icmp slt i32 %i69, 0
  br i1 %c70, label %b41, label %b44
b43:
  %c71 = icmp ult i32 %i54, 33
  %p72 = select i1 %c71, ptr %a59, ptr %a59
  store i32 %t45, ptr %a59, align 1
  store i32 -64, ptr %p72, align 1
  %i73 = load i32, ptr %a59, align 1
  br label %b41
b44:
  %c74 = icmp ult i32 %t45, 3
  %p75 = select i1 %c74, ptr %p56, ptr %p56
  %i76 = load i32, ptr %p75, align 1
  %c77 = icmp ugt i32 %i76, 64
  %i78 = select i1 %c77, i32 %i64, i32 %i64
  call void @f0(i32 %i76, ptr %p75, i1 %c77, i32 %i76, ptr addrspace(1) %g39)
  %i79 = load i32, ptr %p75, align 1
  %p80 = getelementptr i32, ptr %a47, i32 7
  %i81 = load i32, ptr %p80, align 1
  %p82 = getelementptr i32, ptr %p48, i32 0
  %i83 = load i32, ptr %p82, align 1
  %p84 = getelementptr i32, ptr %p50, i32 0
  %i85 = load i32, ptr %p84, align 1
  ret void
}

attributes #0 = { "target-cpu"="sm_80" }
