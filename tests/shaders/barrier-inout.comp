#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform Settings { uint count; };

void advance(inout uint position, uint amount) {
    position += amount;
}

void main() {
    uint position = 0;
    while (position < count) {
        barrier(); // expect: divergent-barrier
        advance(position, gl_LocalInvocationID.x + 1); // twin: advance(position, gl_WorkGroupID.x + 1);
    }
}
