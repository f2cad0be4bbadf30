#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform Settings { uint count; };

void main() {
    if (gl_LocalInvocationID.x >= count) { // twin: if (gl_WorkGroupID.x >= count) {
        return;
    }
    barrier(); // expect: barrier-after-return
}
