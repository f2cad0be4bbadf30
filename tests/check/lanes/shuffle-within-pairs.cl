// Pairs of lanes go the same way.
#pragma OPENCL EXTENSION cl_khr_subgroup_shuffle : enable
kernel void k(global float *p) {
  float v = p[get_global_id(0)];
  if (get_sub_group_local_id() & 2) p[get_global_id(0)] = sub_group_shuffle_xor(v, 1);
}
