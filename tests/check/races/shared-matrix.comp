#version 460
#extension GL_EXT_scalar_block_layout : require
// The buffer's layout says nothing of a matrix of the same type in shared memory.
layout(local_size_x = 2) in;
layout(scalar, binding = 0) buffer Data { mat3 packed_matrix; float result; };
shared mat3 matrix;

void main() {
    if (gl_LocalInvocationID.x == 0) matrix = mat3(2.0);
    else result = matrix[2][2]; // bug
}
