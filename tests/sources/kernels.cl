// OpenCL C 2.0, which a file does not say.

typedef struct {
  int start, end;
} Range;

void widen(Range *range, int by) { range->end += by; }

void wait(void) {
  barrier(CLK_LOCAL_MEM_FENCE); // parted
}

kernel void rows(global const Range *ranges, global float *sums, local float *partial) {
  Range range = ranges[get_group_id(0)];
  widen(&range, get_local_size(0));
  const int2 at = (int2)(get_local_id(0), range.start);
  for (int i = at.y; i < range.end; i += get_local_size(0)) { // workgroup
    vstore2((float2)(0), at.x, sums);
    if (partial[0] > 0) barrier(CLK_LOCAL_MEM_FENCE); // workgroup
    if (work_group_any(at.x == i)) break;          // workgroup
  }
  if (at.x) wait(); // none
}
