// The kernels whose names start with `right` are proved, and no other is.
// flags: --group-shape 128 --allow barrier-after-return --allow divergent-barrier
#define ID threadIdx.x
#define COPY(to, from)                                                                             \
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(                                   \
                   (unsigned)(size_t)(__attribute__((address_space(3))) void *)&to),               \
               "l"(&from))
#define COMMIT asm volatile("cp.async.commit_group;")
#define WAIT(pending) asm volatile("cp.async.wait_group %0;" ::"n"(pending))
#define KERNEL(name, steps)                                                                        \
  __global__ void name(const float *in, float *out, int n) {                                       \
    __shared__ float tile[128];                                                                    \
    COPY(tile[ID], in[ID]);                                                                        \
    steps;                                                                                         \
    __syncthreads();                                                                               \
    out[ID] = tile[127 - ID];                                                                      \
  }

__device__ void never(bool it) {
  if (it) __builtin_unreachable();
}

__device__ void leave(bool it) {
  if (!it) return;
  asm volatile("exit;");
  __builtin_unreachable();
}

KERNEL(right_after_a_group, COMMIT; WAIT(0))
KERNEL(right_after_all, asm volatile("cp.async.wait_all;"))
KERNEL(right_past_a_dead_end, never(n == 7); COMMIT; WAIT(0))
KERNEL(exits_in_a_callee, COMMIT; leave(ID == n); WAIT(0))
KERNEL(no_wait, COMMIT)
KERNEL(no_group, WAIT(0))
KERNEL(group_after_the_wait, WAIT(0); COMMIT)
KERNEL(one_group_left, COMMIT; WAIT(1))
KERNEL(wait_on_one_path, COMMIT; if (n) WAIT(0))
KERNEL(ends_without_a_wait, COMMIT; if (ID == n) return; WAIT(0))
KERNEL(own_cell_too_early, COMMIT; out[ID] = tile[ID]; WAIT(0))

__global__ void right_if_the_writers_end(float *out) {
  __shared__ float sums[128];
  if (ID >= 32) {
    sums[ID] = ID;
    return;
  }
  __syncthreads();
  for (int i = ID + 32; i < 128; i += 32) out[ID] += sums[i];
}

__global__ void read_before_the_writers_end(float *out) {
  __shared__ float sums[128];
  if (ID >= 32) {
    sums[ID] = ID;
    return;
  }
  for (int i = ID + 32; i < 128; i += 32) out[ID] += sums[i]; // bug
  __syncthreads();
}

__global__ void writers_wait_elsewhere(float *out) {
  __shared__ float sums[128];
  if (ID >= 32) {
    __syncthreads();
    sums[ID] = ID;
    return;
  }
  __syncthreads();
  for (int i = ID + 32; i < 128; i += 32) out[ID] += sums[i];
}
