#version 450
layout(local_size_x = 64) in;
void main() {
    switch (gl_LocalInvocationIndex) {
    case 0:
        barrier(); // finding: divergent-barrier
        break;
    default:
        break;
    }
}
