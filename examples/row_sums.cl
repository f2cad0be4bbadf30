// Sums each row of a sparse matrix, one workgroup to a row.
//
// row_sums.ll is made from this file by:
//   clang -x cl -target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -O2 -fno-unroll-loops \
//     -fno-discard-value-names -fno-ident -c -emit-llvm row_sums.cl -o - |
//     llvm-extract --func=row_sums --glob=row_sums.partial -S -o row_sums.ll

#define GROUP_SIZE 256

kernel void row_sums(global const int *row_start, global const float *entries,
                     global float *sums) {
  local float partial[GROUP_SIZE];
  int row = __builtin_amdgcn_workgroup_id_x();
  int lane = __builtin_amdgcn_workitem_id_x();

  float sum = 0;
  for (int i = row_start[row] + lane; i < row_start[row + 1]; i += GROUP_SIZE)
    sum += entries[i];
  partial[lane] = sum;

  for (int stride = GROUP_SIZE / 2; stride > 0; stride /= 2) {
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup");
    __builtin_amdgcn_s_barrier();
    if (lane < stride)
      partial[lane] += partial[lane + stride];
  }
  if (lane == 0)
    sums[row] = partial[0];
}
