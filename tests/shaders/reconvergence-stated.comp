#version 450
// needs: glslang 16
#extension GL_EXT_maximal_reconvergence : enable
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint count; float data[]; };

float early(uint i) {
    if (i >= count) return 0.0;
    return data[i];
}

void main() { // twin: void main() [[maximally_reconverges]] {
    float x = early(gl_LocalInvocationID.x);
    barrier(); // expect: unpromised-reconvergence
    data[gl_LocalInvocationID.x] = x;
}
