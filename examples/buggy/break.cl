// A thread that has found its key leaves the loop, and no longer helps to load the tiles.
kernel void find(global const int *table, global int *keys, local int *tile, uint n)
{
    uint lid = get_local_id(0), size = get_local_size(0);
    int key = keys[get_global_id(0)], found = -1;
    for (uint start = 0; start < n; start += size) {
        tile[lid] = table[start + lid];
        barrier(CLK_LOCAL_MEM_FENCE); // finding: divergent-barrier
        for (uint k = 0; k < size; k++)
            if (tile[k] == key)
                found = start + k;
        if (found >= 0)
            break;
        barrier(CLK_LOCAL_MEM_FENCE); // finding: divergent-barrier
    }
    keys[get_global_id(0)] = found;
}
