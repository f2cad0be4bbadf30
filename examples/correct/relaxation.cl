// Smooths each row until nothing changes. The conditions are the same for a whole workgroup:
// its id, a count that it loads, and a flag in local memory.
kernel void relax(global int *rows, global const int *lengths, local int *row, int height)
{
    local int changed;
    int lid = get_local_id(0), y = get_group_id(0);
    if (y >= height)
        return;
    if (lengths[y] > 1) {
        row[lid] = rows[get_global_id(0)];
        do {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (lid == 0)
                changed = 0;
            int left = lid > 0 ? row[lid - 1] : row[0];
            barrier(CLK_LOCAL_MEM_FENCE);
            if (left + 1 < row[lid]) {
                row[lid] = left + 1;
                atomic_or(&changed, 1);
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        } while (changed);
        rows[get_global_id(0)] = row[lid];
    }
}
