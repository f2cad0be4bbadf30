// The host pads n.
// flags: --group-shape 64 --assume n%64==0
kernel void k(global float *p, int n) {
  for (int i = get_local_id(0); i < n; i += 64) { p[i] += 1; barrier(CLK_LOCAL_MEM_FENCE); }
}
