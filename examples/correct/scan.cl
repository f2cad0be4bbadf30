// An inclusive prefix sum within each workgroup. The helper's loop is bounded by the group's size.
int scan_group(local int *tile, int value, uint lid, uint size)
{
    tile[lid] = value;
    for (uint offset = 1; offset < size; offset *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int left = lid >= offset ? tile[lid - offset] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        tile[lid] += left;
    }
    return tile[lid];
}

kernel void scan(global int *data, local int *tile, uint n)
{
    uint i = get_global_id(0);
    int sum = scan_group(tile, i < n ? data[i] : 0, get_local_id(0), get_local_size(0));
    if (i < n)
        data[i] = sum;
}
