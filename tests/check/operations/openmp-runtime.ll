; What clang's code for OpenMP asks of the device runtime.
target triple = "nvptx64-nvidia-cuda"
@spmd = constant { { i8, i8, i8 } } { { i8, i8, i8 } { i8 0, i8 0, i8 2 } }
@generic = constant { { i8, i8, i8 } } { { i8, i8, i8 } { i8 1, i8 0, i8 1 } }
declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_barrier(ptr, i32) convergent
declare void @__kmpc_barrier_simple_spmd(ptr, i32) convergent
declare void @__kmpc_barrier_simple_generic(ptr, i32) convergent
declare void @__kmpc_syncwarp(i64) convergent
declare i64 @__kmpc_warp_active_thread_mask() convergent
declare i1 @__kmpc_kernel_parallel(ptr)
declare void @__kmpc_parallel_51(ptr)
declare i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr)
declare i32 @omp_get_thread_num() convergent

define internal void @_omp_reduction_inter_warp_copy_func(ptr %list, i32 %warps) {
  call void @__kmpc_barrier(ptr null, i32 0)
  ret void
}

; The team shares a captured variable. Each thread has its own number.
define internal void @__omp_offloading_f_l1_omp_outlined(ptr %thread, ptr %bound, ptr %captured) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @__kmpc_barrier(ptr null, i32 0)
  %count = load i32, ptr %captured
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  %reduced = call i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr @_omp_reduction_inter_warp_copy_func)
  call void @__kmpc_barrier(ptr null, i32 0)
  %own = load i32, ptr %thread
  %odd = trunc i32 %own to i1
  br i1 %odd, label %some, label %end
some:
  call void @__kmpc_barrier(ptr null, i32 0) ; error
  br label %end
end:
  ret void
}

define ptx_kernel void @__omp_offloading_f_l1() {
  %role = call i32 @__kmpc_target_init(ptr @spmd, ptr null)
  %runs = icmp eq i32 %role, -1
  br i1 %runs, label %user, label %end
user:
  call void @__kmpc_barrier_simple_spmd(ptr null, i32 0)
  br label %end
end:
  ret void
}

define ptx_kernel void @__omp_offloading_f_l5() {
  call void @__kmpc_parallel_51(ptr @__omp_offloading_f_l1_omp_outlined)
  ret void
}

; In generic mode only the main thread runs the user's code, and the workers wait for the runtime.
define ptx_kernel void @__omp_offloading_f_l2() {
  %role = call i32 @__kmpc_target_init(ptr @generic, ptr null)
  %runs = icmp eq i32 %role, -1
  br i1 %runs, label %user, label %worker
worker:
  call void @__kmpc_barrier_simple_generic(ptr null, i32 0)
  %works = call i1 @__kmpc_kernel_parallel(ptr null)
  br i1 %works, label %worker, label %end
user:
  call void @__kmpc_barrier_simple_spmd(ptr null, i32 0) ; error
  br label %end
end:
  ret void
}

define ptx_kernel void @__omp_offloading_f_l3() {
  %id = call i32 @omp_get_thread_num()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %then, label %else
then:
  call void @__kmpc_barrier_simple_generic(ptr null, i32 0)
  br label %join
else:
  call void @__kmpc_barrier_simple_generic(ptr null, i32 0)
  br label %join
join:
  ret void
}

define ptx_kernel void @__omp_offloading_f_l4() {
  %id = call i32 @omp_get_thread_num()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %some, label %end
some:
  %active = call i64 @__kmpc_warp_active_thread_mask()
  call void @__kmpc_syncwarp(i64 %active)
  call void @__kmpc_syncwarp(i64 -1) ; error
  call void @__kmpc_barrier_simple_generic(ptr null, i32 0) ; error
  br label %end
end:
  call void @__kmpc_barrier(ptr null, i32 0)
  ret void
}
