#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform Settings { uint count; };

uint limit;

void set_limit(uint value) {
    limit = value;
}

void main() {
    set_limit(gl_LocalInvocationID.x); // twin: set_limit(gl_WorkGroupID.x);
    if (limit < count) {
        barrier(); // expect: divergent-barrier
    }
}
