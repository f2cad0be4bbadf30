// Each kernel reaches a buffer by an offset from null, and can race.
// flags: --group-shape 128
kernel void one_address(ulong address) {
  global float *null = 0;
  null[address / 4] = get_local_id(0);
}

kernel void its_own_buffer(global float *out) {
  global float *null = 0;
  out[get_local_id(0)] = null[(ulong)out / 4] + 1;
}
