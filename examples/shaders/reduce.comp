#version 450
// Sums a tile in shared memory. The barrier stands inside the test, so the threads above the
// stride never reach it.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float data[]; };
shared float tile[64];

void main() {
    uint lane = gl_LocalInvocationID.x;
    tile[lane] = data[gl_GlobalInvocationID.x];
    barrier();
    for (uint stride = 32; stride > 0; stride /= 2) {
        if (lane < stride) {
            tile[lane] += tile[lane + stride];
            barrier();
        }
    }
    data[gl_GlobalInvocationID.x] = tile[0];
}
