#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform Settings { uint count; };

struct Walk { uint steps; uint sum; };

void advance(inout Walk walk) {
    if (gl_LocalInvocationIndex >= count)
        return;
    walk.steps += 1; // twin: walk.sum += 1;
}

void main() {
    Walk walk = Walk(count, 0);
    // The threads meet again at the end of this loop.
    do { advance(walk); } while (false);
    if (walk.steps > 8)
        barrier(); // expect: divergent-barrier
}
