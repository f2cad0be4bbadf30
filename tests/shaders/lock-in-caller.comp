#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer State { uint lock; };
shared uint total;

uint read_total() {
    // twin: barrier();
    return total;
}

void main() {
    if (subgroupElect()) // twin: if (gl_LocalInvocationIndex == 0)
        while (atomicCompSwap(lock, 0, 1) != 0) {} // twin: total = atomicAdd(lock, 1);
    subgroupBarrier();
    uint seen = read_total();
    subgroupBarrier();
    if (subgroupElect()) { total = seen + 1; memoryBarrier(); atomicExchange(lock, 0); } // twin:
    if (seen == 0)
        barrier(); // expect: divergent-barrier
}
