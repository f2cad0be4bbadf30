; Shows: components keep their verdicts through shuffles, casts, lanewise operations and phis.
; Why: each output lane depends only on the lanes that the instruction names for it.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @straight(i32 %k, <2 x i32> %both, i1 %flag) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %lane to i1
  %mixed = insertelement <2 x i32> %both, i32 %lane, i32 1
  %uni.overwritten = insertelement <2 x i32> %mixed, i32 %k, i32 1
  %div.not.overwritten = insertelement <2 x i32> %mixed, i32 %k, i32 0

  %uni.splat = shufflevector <2 x i32> %mixed, <2 x i32> poison, <4 x i32> zeroinitializer
  %div.splat = shufflevector <2 x i32> %mixed, <2 x i32> poison, <4 x i32> splat (i32 1)
  %uni.picked = shufflevector <2 x i32> %mixed, <2 x i32> %both, <3 x i32> <i32 3, i32 poison, i32 0>
  %swapped = shufflevector <2 x i32> %both, <2 x i32> %mixed, <3 x i32> <i32 poison, i32 3, i32 2>
  %div.after.poison = extractelement <3 x i32> %swapped, i32 1
  %uni.after.poison = extractelement <3 x i32> %swapped, i32 2

  %shorts = bitcast <2 x i32> %mixed to <4 x i16>
  %uni.short = extractelement <4 x i16> %shorts, i32 1
  %div.short = extractelement <4 x i16> %shorts, i32 2

  %less = icmp ult <2 x i32> %both, %mixed
  %uni.less = extractelement <2 x i1> %less, i32 0
  %div.less = extractelement <2 x i1> %less, i32 1
  %chosen = select <2 x i1> %less, <2 x i32> %both, <2 x i32> zeroinitializer
  %floats = sitofp <2 x i32> %chosen to <2 x double>
  %roots = call <2 x double> @llvm.sqrt.v2f64(<2 x double> %floats)
  %uni.root = extractelement <2 x double> %roots, i32 0
  %div.root = extractelement <2 x double> %roots, i32 1
  %by.flag = select i1 %flag, <2 x i32> %mixed, <2 x i32> %both
  %uni.by.flag = extractelement <2 x i32> %by.flag, i32 0
  %by.lane = select i1 %odd, <2 x i32> %mixed, <2 x i32> zeroinitializer
  %div.by.lane = extractelement <2 x i32> %by.lane, i32 0
  %reversed = call <2 x i32> @llvm.vector.reverse.v2i32(<2 x i32> %mixed)
  %div.reversed = extractelement <2 x i32> %reversed, i32 0

  %div.any = extractelement <2 x i32> %mixed, i32 %k
  %somewhere = insertelement <2 x i32> %mixed, i32 0, i32 %k
  %uni.somewhere = extractelement <2 x i32> %somewhere, i32 0
  %div.somewhere = extractelement <2 x i32> %somewhere, i32 1
  %own = insertelement <2 x i32> %uni.overwritten, i32 0, i1 %odd
  %div.own.index = extractelement <2 x i32> %own, i32 0

  %nested = insertvalue { i8, [2 x <2 x i32>] } zeroinitializer, <2 x i32> %mixed, 1, 1
  %uni.sibling = extractvalue { i8, [2 x <2 x i32>] } %nested, 1, 0
  %div.array = extractvalue { i8, [2 x <2 x i32>] } %nested, 1
  %inner = extractvalue [2 x <2 x i32>] %div.array, 1
  %uni.inner = extractelement <2 x i32> %inner, i32 0
  %div.inner = extractelement <2 x i32> %inner, i32 1
  ret void
}

define amdgpu_kernel void @join(<2 x i32> %both) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %lane to i1
  br i1 %odd, label %change, label %join
change:
  %changed = insertelement <2 x i32> %both, i32 7, i32 1
  %swapped = shufflevector <2 x i32> %both, <2 x i32> %both, <2 x i32> <i32 1, i32 2>
  br label %join
join:
  %one = phi <2 x i32> [ %both, %entry ], [ %changed, %change ]
  %two = phi <2 x i32> [ %both, %entry ], [ %swapped, %change ]
  %three = phi <2 x i32> [ poison, %entry ], [ %changed, %change ]
  %uni.untouched = extractelement <2 x i32> %one, i32 0
  %div.changed = extractelement <2 x i32> %one, i32 1
  %div.swapped = extractelement <2 x i32> %two, i32 0
  %uni.or.poison = extractelement <2 x i32> %three, i32 1
  ret void
}

define amdgpu_kernel void @loop(i32 %k) {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %first = insertelement <3 x i32> zeroinitializer, i32 %lane, i32 1
  br label %loop
loop:
  %state = phi <3 x i32> [ %first, %entry ], [ %next, %loop ]
  %turning = phi <3 x i32> [ %first, %entry ], [ %turned, %loop ]
  %turned = shufflevector <3 x i32> %turning, <3 x i32> poison, <3 x i32> <i32 1, i32 2, i32 0>
  %div.arrives.later = extractelement <3 x i32> %turning, i32 2
  %sum = add <3 x i32> %state, splat (i32 1)
  %next = insertelement <3 x i32> %sum, i32 %k, i32 2
  %uni.count = extractelement <3 x i32> %next, i32 0
  %more = icmp ult i32 %uni.count, %lane
  br i1 %more, label %loop, label %exit
exit:
  %div.count = extractelement <3 x i32> %next, i32 0
  %div.use.of.count = add i32 %uni.count, 0
  %uni.fixed = extractelement <3 x i32> %next, i32 2
  ret void
}
