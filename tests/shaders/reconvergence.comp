#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint count; float data[]; };

float plain(uint i) {
    float x = 0.0;
    if (i < count) x = data[i];
    return x;
}

float early(uint i) {
    if (i >= count) return 0.0;
    return data[i];
}

void wait() {
    barrier();
}

void main() {
    uint i = gl_LocalInvocationID.x;
    float sum = plain(i) + early(gl_WorkGroupID.x);
    barrier();
    // All the threads enter these loops together and leave them at the end, so they meet there.
    for (uint k = 0; k < 4; k++) {
        sum += early(i + k);
        if (sum > 1.0) continue;
        sum++;
    }
    barrier();
    for (uint k = 0; k < 4; k++) {
        barrier(); // expect: unpromised-reconvergence
        if (i == k) continue; // twin: if (gl_WorkGroupID.x == k) continue;
        sum += data[k];
    }
    barrier();
    if (count > 2) {
        sum += early(i); // twin: sum += plain(i);
        wait(); // expect: unpromised-reconvergence
    }
    barrier();
    // No thread takes this edge, so all leave the selection at its end.
    const bool is_debugging = false;
    for (uint k = 0; k < 4; k++) {
        if (i < count) {
            if (is_debugging) continue;
            sum++;
        }
        barrier();
    }
    data[i] = sum;
}
