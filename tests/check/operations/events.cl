// All threads must pass the same events, by value or through a pointer.
kernel void chained(global float *in, int n) {
  local float tile[256];
  event_t events[2];
  events[0] = async_work_group_copy(tile, in, 64, 0);
  events[1] = async_work_group_copy(tile + 64, in, 64, 0);
  for (int i = 0; i < n; i++) {
    wait_group_events(1, &events[i % 2]);
    events[i % 2] = async_work_group_strided_copy(tile + 64 * (i % 2), in, 64, 2, 0);
  }
  events[0] = async_work_group_copy(tile + 128, in, 64, events[0]);
  wait_group_events(2, events);
}
kernel void picked(global float *in) {
  local float tile[256];
  event_t first = async_work_group_copy(tile, in, 64, 0);
  event_t second = async_work_group_copy(tile + 64, in, 64, 0);
  event_t own = first;
  if (get_local_id(0) % 2) own = second;
  async_work_group_copy(tile + 128, in, 64, own); // bug
  wait_group_events(1, &own); // bug
  wait_group_events(1, &first);
}
kernel void indexed(global float *in) {
  local float tile[256];
  event_t events[2];
  events[0] = async_work_group_copy(tile, in, 64, 0);
  events[1] = async_work_group_copy(tile + 64, in, 64, 0);
  wait_group_events(1, events + get_local_id(0) % 2); // bug
}
