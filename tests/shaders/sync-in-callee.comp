#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Queue { uint next; };
shared uint tile;

void sync() {
    memoryBarrierShared(); // twin: barrier();
}

void main() {
    if (gl_LocalInvocationIndex == 0)
        tile = atomicAdd(next, 1);
    sync();
    if (tile > 0)
        barrier(); // expect: divergent-barrier
}
