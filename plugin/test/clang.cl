// In clang's pipeline the pass makes this loop scalar, unless it is turned off.
// RUN: $clang -O2 -S -o - $file -mllvm -wavelens-group-shape=256 | FileCheck $file
// RUN: $clang -O2 -S -o - $file -mllvm -wavelens-group-shape=sums:256 -g -mllvm -wavelens-check=each -Werror | FileCheck $file
// RUN: $clang -O2 -S -o - $file -mllvm -wavelens-group-shape=256 -mllvm -wavelens-scalarize=false | FileCheck $file --check-prefix=OFF
// RUN: $clang -O2 -S -o - $file | FileCheck $file --check-prefix=OFF

// CHECK: v_readfirstlane_b32
// CHECK: s_cbranch_scc
// OFF-NOT: v_readfirstlane_b32
kernel void sums(global const int *restrict start, global const float *restrict weight,
                 global const float *restrict in, global float *restrict out) {
  uint id = __builtin_amdgcn_workitem_id_x(), row = id / 64;
  float sum = 0;
  for (int j = start[row]; j < start[row + 1]; j++)
    sum += weight[j] * in[j * 64 + id % 64];
  out[id] = sum;
}
