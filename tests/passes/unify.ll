; FLAGS: -amdgpu-unify-divergent-exit-nodes
target triple = "amdgcn--"

define amdgpu_kernel void @loop_ends_in_switch(i32 %x) {
entry:
  br label %loop
loop:                                             ; preds = %loop, %loop, %entry
  %TransitionBlock = phi i32 [ 0, %entry ], [ %x, %loop ], [ %x, %loop ]
  switch i32 %x, label %loop [
    i32 0, label %loop
  ]
}

define i32 @every_kind_of_exit(i32 %x) {
entry:
  switch i32 %x, label %one [ i32 0, label %two i32 1, label %stop i32 2, label %halt i32 3, label %spin ]
one:
  ret i32 1
two:
  ret i32 2
stop:
  unreachable
halt:
  unreachable
spin:
  br label %spin
dead:
  ret i32 3
}

define ptr @musttail_stays(ptr %p, i32 %x) {
entry:
  switch i32 %x, label %tail [ i32 0, label %one i32 1, label %two ]
tail:
  %r = musttail call ptr @musttail_stays(ptr %p, i32 %x)
  %cast = bitcast ptr %r to ptr
  ret ptr %cast
one:
  ret ptr poison
two:
  ret ptr %p
}
