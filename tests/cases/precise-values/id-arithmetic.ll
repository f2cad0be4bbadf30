; Shows: carries, signs, wrap-around, bounds, slots and loops in arithmetic on a thread id (wave64).
; Why: in a 256x1x1 group a wave holds the ids 64n to 64n+63.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @operations(i32 %k) #0 !reqd_work_group_size !0 {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %aligned = shl i32 %k, 6
  %global = add i32 %aligned, %x
  %uni.aligned.sum = ashr i32 %global, 6
  %unaligned = add i32 %k, %x
  %div.carry = lshr i32 %unaligned, 6
  %below = sub i32 %x, 128
  %uni.negative.shift = ashr i32 %below, 6
  %div.rounds.to.zero = sdiv i32 %below, 64
  %uni.signed.quotient = sdiv i32 %x, 64
  %mirrored = sub i32 255, %x
  %uni.mirrored = lshr i32 %mirrored, 6
  %negated = sub i32 256, %x
  %div.borrow = lshr i32 %negated, 6
  %uni.three.waves = udiv i32 %x, 192
  %div.wave.and.half = udiv i32 %x, 96
  %div.remainder = urem i32 %x, 64
  %bytes = mul i32 %x, 4
  %uni.bytes = lshr i32 %bytes, 8
  %div.bytes = lshr i32 %bytes, 7
  %tripled = mul i32 %x, 3
  %div.tripled = lshr i32 %tripled, 7
  %uni.filled = or i32 %x, 63
  %div.filled = or i32 %x, 31
  %narrow = trunc i32 %x to i6
  %sign = sext i6 %narrow to i32
  %div.sign = lshr i32 %sign, 6
  %div.narrow.negative = icmp slt i6 %narrow, 0
  %div.any.shift = lshr i32 %x, %k
  %own = mul i32 %x, 64
  %div.own.mask = and i32 %x, %own

  %uni.above = icmp ugt i32 %x, 63
  %div.above = icmp ugt i32 %x, 64
  %uni.at.most = icmp sle i32 %x, 127
  %div.at.most = icmp sle i32 %x, 128
  %uni.at.least = icmp uge i32 %x, %aligned
  %div.turned.round = icmp uge i32 %aligned, %x
  %div.any.bound = icmp ult i32 %x, %k
  %div.first = icmp eq i32 %x, 0
  %uni.never = icmp eq i32 %x, 300
  ret void
}

define amdgpu_kernel void @through_a_slot_and_a_vector() #0 !reqd_work_group_size !0 {
  %slot = alloca <2 x i32>, addrspace(5)
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %vector = insertelement <2 x i32> zeroinitializer, i32 %x, i32 0
  store <2 x i32> %vector, ptr addrspace(5) %slot
  %div.id = load i32, ptr addrspace(5) %slot
  %uni.wave = udiv i32 %div.id, 64
  %shifted = getelementptr i8, ptr addrspace(5) %slot, i32 1
  store i32 %x, ptr addrspace(5) %shifted
  %moved = load i32, ptr addrspace(5) %slot
  %div.moved = lshr i32 %moved, 8
  ret void
}

define amdgpu_kernel void @loops(i32 %n) #0 !reqd_work_group_size !0 {
entry:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ %x, %entry ], [ %i.next, %loop ]
  %j = phi i32 [ %x, %entry ], [ %j.next, %loop ]
  %mask = phi i32 [ 0, %entry ], [ %mask.next, %loop ]
  %i.next = add i32 %i, 256
  %j.next = add i32 %j, 32
  %mask.next = add i32 %mask, 64
  %uni.row = lshr i32 %i, 6
  %div.row = lshr i32 %j, 6
  %whole.waves = shl i32 %mask, 6
  %uni.masked = and i32 %x, %mask
  %uni.wave = lshr i32 %x, 6
  %more = icmp ult i32 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %div.last.row = lshr i32 %i, 6
  %div.use.of.row = add i32 %uni.row, 0
  %div.use.of.masked = add i32 %uni.masked, 0
  %late.mask = ashr i32 %whole.waves, 0
  %div.late.mask = and i32 %x, %late.mask
  %uni.use.of.wave = add i32 %uni.wave, 0
  ret void
}

define amdgpu_kernel void @join() #0 !reqd_work_group_size !0 {
entry:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %next.wave = add i32 %x, 64
  %odd = trunc i32 %x to i1
  br i1 %odd, label %other, label %join
other:
  br label %join
join:
  %either = phi i32 [ %x, %entry ], [ %next.wave, %other ]
  %div.wave = lshr i32 %either, 6
  %chosen = select i1 %odd, i32 %x, i32 %next.wave
  %div.chosen = lshr i32 %chosen, 6
  ret void
}

attributes #0 = { "target-cpu"="gfx900" "uniform-work-group-size"="true" }
!0 = !{i32 256, i32 1, i32 1}
