#version 460
// In std140 the elements of an array, and the columns of a matrix, lie sixteen bytes apart.
layout(local_size_x = 64) in;
struct Row { float items[4]; };
struct Turn { float angle; mat2 matrix; };
layout(binding = 0, std140) buffer Rows { Row row; Turn turns[]; };
layout(binding = 1) buffer Out { float result; };

void main() {
    uint id = gl_LocalInvocationIndex;
    turns[id] = Turn(float(id), mat2(id));
    if (id == 0) row = Row(float[4](1, 2, 3, 4));
    if (id == 1) result = row.items[3]; // bug
}
