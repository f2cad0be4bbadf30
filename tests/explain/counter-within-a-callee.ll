; A generated program. The affine analysis skips steps on the way to a return of `@f1`.
target triple = "nvptx64-nvidia-cuda"
%S = type { i32, i16, <2 x i32>, [2 x i32], i64 }
@tile = internal addrspace(3) global i32 undef

define i32 @f0(i32 %i1, i32 %t2, i32 %t3, ptr addrspace(1) %g4) #0 {
b5:
  %t9 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i10 = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %i11 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %i12 = mul nuw i32 %i10, %i11
  %i13 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t14 = add nuw i32 %i12, %i13
  %i15 = mul i32 %i1, -1986388069
  %c16 = icmp slt i32 %i15, 0
  br i1 %c16, label %b6, label %b7
b6:
  %i17 = mul i32 %t3, -1
  %i18 = add i32 %i17, %i1
  %i19 = mul i32 %t3, 1
  %i20 = add i32 %i18, %i19
  %i21 = urem i32 %t2, 96
  %i22 = sub i32 %t2, %i21
  %t23 = add i32 %i22, %t9
  %i24 = sdiv i32 %t23, 192
  br label %b8
b7:
  %i25 = and i32 %t3, 63
  %g26 = getelementptr inbounds i32, ptr addrspace(1) %g4, i32 %i25
  %t27 = load i32, ptr addrspace(1) %g26
  %f28 = getelementptr i32, ptr addrspace(3) @tile, i32 %t2
  br label %b8
b8:
  %i29 = phi i32 [ %i24, %b6 ], [ %i1, %b7 ]
  %t30 = add nuw i32 %t14, %i1
  %i31 = sub i32 %t30, %t30
  %i32 = xor i32 %i29, 127
  ret i32 %i32
}

define internal i32 @f1(i32 %i33, ptr addrspace(1) %g34) #0 {
b35:
  %t38 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t39 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i40 = sdiv i32 %t39, 64
  %i41 = mul i32 %t39, -746356345
  %c42 = icmp slt i32 %i41, 0
  br i1 %c42, label %b36, label %b37
b36:
  %i43 = shl i32 %i40, 5
  %t44 = or disjoint i32 %i43, %t38
  %t45 = add nuw i32 %t44, %i33
  %i46 = sub i32 %t45, %t44
  %t47 = call i32 @f2(i32 %i46, ptr addrspace(1) %g34)
  %t48 = shl i32 %t47, 2
  ret i32 %t44
b37:
  ret i32 %t38
}

define internal i32 @f2(i32 %i49, ptr addrspace(1) %g50) #0 {
b51:
  %t54 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i55 = and i32 %i49, 31
  %i56 = sub i32 -2147483648, %i55
  %i57 = zext i1 true to i32
  %t58 = mul i32 %t54, %i57
  %c59 = icmp ult i64 3, 3
  br label %b52
b52:
  %i60 = phi i32 [ %i49, %b51 ], [ %i49, %b52 ]
  %t61 = phi i32 [ %t54, %b51 ], [ %t73, %b52 ]
  %n62 = phi i32 [ 0, %b51 ], [ %n63, %b52 ]
  %t64 = phi i32 [ %t54, %b51 ], [ %t65, %b52 ]
  %n63 = add i32 %n62, 1
  %t65 = add nsw i32 %t64, %n63
  %i66 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i67 = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %i68 = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %i69 = mul nuw nsw i32 %i67, %i68
  %t70 = add nuw nsw i32 %i66, %i69
  %y71 = trunc i32 %t58 to i8
  %y72 = add i8 %y71, 32
  %t73 = sext i8 %y72 to i32
  %i74 = and i32 %n63, 255
  %i75 = add i32 %n63, %t70
  %i76 = mul i32 %i75, 967166511
  %c77 = icmp slt i32 %i76, 0
  br i1 %c77, label %b52, label %b53
b53:
  %g78 = getelementptr i32, ptr addrspace(1) %g50, i32 %t73
  %g79 = getelementptr [4 x i16], ptr addrspace(1) %g78, i32 %t73, i32 %n63
  ret i32 %t70
}

define ptx_kernel void @kernel0(i32 %i80, i32 %i81, ptr addrspace(1) %g82) #0 "nvvm.maxntid"="128,1,1" {
b83:
  %t84 = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %t85 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %i86 = and i32 %i81, 127
  %i87 = add nuw i32 %i86, %t85
  br label %b88
b88:
  %t90 = phi i32 [ %t85, %b83 ], [ %t128, %b98 ]
  %c91 = icmp ule i32 %t90, %i87
  br i1 %c91, label %b92, label %b89
b92:
  %i93 = and i32 %i80, 31
  %c94 = icmp eq i32 %i93, 0
  %c95 = or i1 %c94, %c91
  br i1 %c95, label %b97, label %b96
b96:
  %t99 = add i32 %i80, %t90
  %c100 = icmp ule i32 %t99, %i80
  %i101 = sdiv i32 %t99, 48
  %t102 = add nuw i32 %t90, %i101
  %t103 = add nsw i32 192, %t90
  %c104 = icmp sle i32 %t102, %t103
  %i105 = and i32 %i81, 96
  %c106 = icmp ult i32 %t103, %i105
  %t107 = add i32 %t84, 0
  br label %b98
b97:
  %t108 = add i32 %i80, %t90
  %c109 = icmp ult i32 %t108, %i80
  %i110 = sdiv i32 %t108, 96
  %t111 = mul i32 %t90, -389242351
  %t112 = lshr i32 %t111, 13
  %t113 = mul i32 %t111, %t112
  br label %b114
b114:
  %t117 = phi i32 [ 1, %b97 ], [ %i122, %b119 ]
  %t116 = phi i32 [ %t113, %b97 ], [ %t121, %b119 ]
  %c118 = icmp ule i32 %t117, 8
  br i1 %c118, label %b119, label %b115
b119:
  %i120 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %t116, i32 %t117, i32 31)
  %t121 = xor i32 %t116, %i120
  %i122 = shl i32 %t117, 1
  br label %b114
b115:
  %t123 = phi i32 [ %t116, %b114 ]
  %i124 = call i32 @f0(i32 %t108, i32 %t123, i32 %t90, ptr addrspace(1) %g82)
  %t125 = add nuw i32 %t84, %i124
  br label %b98
b98:
  %t126 = phi i32 [ %t107, %b96 ], [ %t125, %b115 ]
  %i127 = sub i32 %t85, %t84
  %t128 = add nuw i32 %t90, 32
  br label %b88
b89:
  %i129 = sub i32 %t84, %t85
  %t130 = call i32 @f1(i32 %i81, ptr addrspace(1) %g82)
  %i131 = and i32 %i129, 3
  %c132 = icmp ne i32 %i131, 0
  br i1 %c132, label %b134, label %b133
b133:
  %t136 = add i32 %i129, 1
  %c137 = icmp sge i32 %t136, %i80
  %i138 = sdiv i32 %t136, 64
  %i139 = and i32 %t84, 7
  %i140 = mul i32 %i139, %i81
  %i141 = mul i32 %i140, -89562553
  %i142 = and i32 %i141, 256
  %c143 = icmp ne i32 %i142, 0
  %i144 = call i32 @llvm.nvvm.redux.sync.add(i32 %i141, i32 -1)
  %c145 = icmp ule i32 %t136, %i129
  call void @llvm.assume(i1 %c145)
  br label %b146
b146:
  %t147 = add nuw i32 %t136, %t130
  %c148 = icmp sge i32 %t147, %t147
  %i149 = udiv i32 %t147, 48
  ret void
b134:
  %t150 = add nuw i32 %i129, %t90
  %c151 = icmp slt i32 %t84, %i129
  %i152 = udiv i32 %t150, 64
  %t153 = add nuw i32 %t84, %i152
  br label %b135
b135:
  %t154 = phi i32 [ %t153, %b134 ]
  %i155 = sub i32 %t130, %t84
  %c156 = xor i1 %c132, true
  br i1 %c156, label %b157, label %b158
b157:
  %i160 = and i32 %i80, 31
  %c161 = icmp ne i32 %i160, 0
  %c162 = or i1 %c161, %c156
  br i1 %c162, label %b163, label %b164
b163:
  %t166 = add nsw i32 %i80, %t154
  %c167 = icmp ule i32 %t154, %i80
  %i168 = sdiv i32 %t166, 96
  %c169 = icmp ult i32 %i168, 31
  %k170 = select i1 %c169, ptr @f2, ptr @f1
  %t171 = call i32 %k170(i32 %i129, ptr addrspace(1) %g82)
  %t172 = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %t173 = mul i32 %t130, 4
  %t174 = add nsw i32 %t130, 0
  br label %b165
b164:
  %t175 = add i32 %i80, -1
  %c176 = icmp sge i32 %t175, %i80
  %i177 = sdiv i32 %t175, 32
  %t178 = add nsw i32 %t130, 32
  br label %b165
b165:
  %t179 = phi i32 [ %t174, %b163 ], [ %t178, %b164 ]
  %i180 = sub i32 %t90, %t130
  %t181 = mul i32 %t179, 268064897
  %t182 = lshr i32 %t181, 13
  %t183 = mul i32 %t181, %t182
  br label %b184
b184:
  %t187 = phi i32 [ 16, %b165 ], [ %i192, %b189 ]
  %t186 = phi i32 [ %t183, %b165 ], [ %t191, %b189 ]
  %c188 = icmp sgt i32 %t187, 0
  br i1 %c188, label %b189, label %b185
b189:
  %i190 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %t186, i32 %t187, i32 31)
  %t191 = add i32 %t186, %i190
  %i192 = lshr i32 %t187, 1
  br label %b184
b185:
  %t193 = add i32 %t186, 1
  %t194 = add nuw i32 %t85, 32
  br label %b159
b158:
  %t195 = add i32 %t85, 33
  br label %b159
b159:
  %t196 = phi i32 [ %t194, %b185 ], [ %t195, %b158 ]
  %i197 = sub i32 %t154, %t85
  %t198 = call i32 @f2(i32 -32, ptr addrspace(1) %g82)
  %i199 = urem i32 %t130, 32
  %c200 = icmp eq i32 %i199, 0
  br i1 %c200, label %b202, label %b201
b201:
  %t204 = add i32 %t130, -1
  %c205 = icmp ult i32 %t154, %t130
  %i206 = udiv i32 %t204, 96
  %c207 = icmp sge i32 %t198, 0
  br i1 %c207, label %b209, label %b208
b208:
  %t211 = mul i32 %t204, -762983311
  %t212 = lshr i32 %t211, 13
  %t213 = mul i32 %t211, %t212
  %i214 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %t213, i32 8, i32 31)
  %t215 = add i32 %t213, %i214
  %i216 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %t215, i32 16, i32 31)
  %t217 = add i32 %i216, %t215
  %i218 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %t217, i32 2, i32 31)
  %t219 = add i32 %i218, %t217
  %i220 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %t219, i32 1, i32 31)
  %t221 = add i32 %t219, %i220
  %i222 = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %t221, i32 4, i32 31)
  %t223 = add i32 %t221, %i222
  %t224 = add i32 %t204, %t223
  br label %b210
b209:
  %t225 = add i32 %t204, 0
  br label %b210
b210:
  %t226 = phi i32 [ %t224, %b208 ], [ %t225, %b209 ]
  %i227 = sub i32 %t84, %t204
  %t228 = mul i32 %t90, 687208379
  %t229 = lshr i32 %t228, 13
  %t230 = mul i32 %t228, %t229
  br label %b231
b231:
  %t234 = phi i32 [ 16, %b210 ], [ %i240, %b236 ]
  %t233 = phi i32 [ %t230, %b210 ], [ %t239, %b236 ]
  %c235 = icmp sgt i32 %t234, 0
  br i1 %c235, label %b236, label %b232
b236:
  %i237 = xor i32 %t84, %t234
  %i238 = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %t233, i32 %i237, i32 31)
  %t239 = xor i32 %i238, %t233
  %i240 = sdiv i32 %t234, 2
  br label %b231
b232:
  %p241 = alloca i32
  store i32 %t233, ptr %p241
  %t242 = load i32, ptr %p241
  ret void
b202:
  %t243 = add nsw i32 %t130, 1
  %c244 = icmp ule i32 %t243, %t130
  %i245 = sdiv i32 %t243, 32
  %t246 = add nsw i32 %t196, -64
  br label %b203
b203:
  %t247 = phi i32 [ %t246, %b202 ]
  %i248 = sub i32 %t247, %t196
  ret void
}

attributes #0 = { "target-cpu"="sm_80" }
