#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform Settings { uint count; };

void main() {
    for (uint i = gl_LocalInvocationID.x; i < count; i++) { // twin: for (uint i = 0; i < count; i++) {
        barrier(); // expect: divergent-barrier
    }
}
