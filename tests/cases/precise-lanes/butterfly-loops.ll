; Shows: a loop of xor-shuffles gives a uniform result only if it is commutative, spans every lane, and
; has all of them there.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @complete() #0 !reqd_work_group_size !{i32 64, i32 1, i32 1} {
entry:
  %div.id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %before
before:
  br label %loop
loop:
  %div.x = phi i32 [ %div.id, %before ], [ %div.next, %loop ]
  %step = phi i32 [ 32, %before ], [ %half, %loop ]
  %lane = xor i32 %div.id, %step
  %address = shl i32 %lane, 2
  %other = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %div.x)
  %div.next = add i32 %div.x, %other
  %half = lshr i32 %step, 1
  %more = icmp ugt i32 %half, 0
  br i1 %more, label %loop, label %done
done:
  %uni.result = phi i32 [ %div.next, %loop ]
  br label %end
end:
  ret void
}

define amdgpu_kernel void @half_a_wave() #0 !reqd_work_group_size !{i32 64, i32 1, i32 1} {
entry:
  %div.id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %before
before:
  br label %loop
loop:
  %div.x = phi i32 [ %div.id, %before ], [ %div.next, %loop ]
  %step = phi i32 [ 16, %before ], [ %half, %loop ]
  %lane = xor i32 %div.id, %step
  %address = shl i32 %lane, 2
  %other = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %div.x)
  %div.next = add i32 %div.x, %other
  %half = lshr i32 %step, 1
  %more = icmp ugt i32 %half, 0
  br i1 %more, label %loop, label %done
done:
  %div.result = phi i32 [ %div.next, %loop ]
  br label %end
end:
  ret void
}

define amdgpu_kernel void @stops_early() #0 !reqd_work_group_size !{i32 64, i32 1, i32 1} {
entry:
  %div.id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %before
before:
  br label %loop
loop:
  %div.x = phi i32 [ %div.id, %before ], [ %div.next, %loop ]
  %step = phi i32 [ 32, %before ], [ %half, %loop ]
  %lane = xor i32 %div.id, %step
  %address = shl i32 %lane, 2
  %other = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %div.x)
  %div.next = add i32 %div.x, %other
  %half = lshr i32 %step, 1
  %more = icmp ugt i32 %half, 1
  br i1 %more, label %loop, label %done
done:
  %div.result = phi i32 [ %div.next, %loop ]
  br label %end
end:
  ret void
}

define amdgpu_kernel void @differences() #0 !reqd_work_group_size !{i32 64, i32 1, i32 1} {
entry:
  %div.id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %before
before:
  br label %loop
loop:
  %div.x = phi i32 [ %div.id, %before ], [ %div.next, %loop ]
  %step = phi i32 [ 32, %before ], [ %half, %loop ]
  %lane = xor i32 %div.id, %step
  %address = shl i32 %lane, 2
  %other = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %div.x)
  %div.next = sub i32 %div.x, %other
  %half = lshr i32 %step, 1
  %more = icmp ugt i32 %half, 0
  br i1 %more, label %loop, label %done
done:
  %div.result = phi i32 [ %div.next, %loop ]
  br label %end
end:
  ret void
}

; A missing lane gives 0, and passes nothing on.
define amdgpu_kernel void @guarded() #0 !reqd_work_group_size !{i32 64, i32 1, i32 1} {
entry:
  %div.id = call i32 @llvm.amdgcn.workitem.id.x()
  %div.low = icmp ult i32 %div.id, 48
  br i1 %div.low, label %before, label %end
before:
  br label %loop
loop:
  %div.x = phi i32 [ %div.id, %before ], [ %div.next, %loop ]
  %step = phi i32 [ 32, %before ], [ %half, %loop ]
  %lane = xor i32 %div.id, %step
  %address = shl i32 %lane, 2
  %other = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %div.x)
  %div.next = add i32 %div.x, %other
  %half = lshr i32 %step, 1
  %more = icmp ugt i32 %half, 0
  br i1 %more, label %loop, label %done
done:
  %div.result = phi i32 [ %div.next, %loop ]
  br label %end
end:
  ret void
}

define amdgpu_kernel void @short_wave() #0 !reqd_work_group_size !{i32 48, i32 1, i32 1} {
entry:
  %div.id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %before
before:
  br label %loop
loop:
  %div.x = phi i32 [ %div.id, %before ], [ %div.next, %loop ]
  %step = phi i32 [ 32, %before ], [ %half, %loop ]
  %lane = xor i32 %div.id, %step
  %address = shl i32 %lane, 2
  %other = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %div.x)
  %div.next = add i32 %div.x, %other
  %half = lshr i32 %step, 1
  %more = icmp ugt i32 %half, 0
  br i1 %more, label %loop, label %done
done:
  %div.result = phi i32 [ %div.next, %loop ]
  br label %end
end:
  ret void
}

attributes #0 = { "target-cpu"="gfx900" "uniform-work-group-size"="true" }
