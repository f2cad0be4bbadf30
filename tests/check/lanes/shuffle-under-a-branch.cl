// The neighbour may have gone the other way.
#pragma OPENCL EXTENSION cl_khr_subgroup_shuffle : enable
kernel void k(global float *p) {
  float v = p[get_global_id(0)];
  if (v > 0) p[get_global_id(0)] = sub_group_shuffle_xor(v, 1); // bug
}
