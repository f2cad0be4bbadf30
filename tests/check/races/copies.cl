// flags: --group-shape 64

kernel void no_wait(global float *p) {
  local float tile[64];
  event_t copy = async_work_group_copy(tile, p, 64, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  p[64 + get_local_id(0)] = tile[get_local_id(0)]; // bug
  wait_group_events(1, &copy);
}

kernel void no_barrier(global float *p) {
  local float tile[64];
  tile[get_local_id(0)] = 1;
  event_t copy = async_work_group_copy(p, tile, 64, 0); // bug
  wait_group_events(1, &copy);
}

kernel void both(global float *p) {
  local float tile[64];
  event_t copy = async_work_group_copy(tile, p, 64, 0);
  wait_group_events(1, &copy);
  tile[get_local_id(0)] += 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  copy = async_work_group_copy(p, tile, 64, 0);
  wait_group_events(1, &copy);
}

kernel void one_vector(global int4 *p) {
  p[3] = get_local_id(0); // bug
}

kernel void second_result(global float *p) {
  sincos(get_local_id(0), p); // bug
}

kernel void optional(global int *p, int k) {
  global int *q = k ? p : 0;
  if (q == 0) p[0] = get_local_id(0); // bug
}
