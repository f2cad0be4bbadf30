static int row_of(int id, int width) {
  return id / width;
}

static int lane(void) {
  return get_local_id(0) & 63;
}

kernel void sums(global const int *in, global int *out, int width) {
  int id = get_global_id(0);
  int row = row_of(id, width);
  int limit = 4;
  if (row > 2)
    limit = width;
  int i = 0;
  while (in[i] < limit)
    i++;
  out[id] = i * width;
  if (lane() == 0)
    out[0] = width;
}
