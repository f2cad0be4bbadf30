@group(0) @binding(0) var<uniform> count: u32;

@vertex
fn place(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index / count));
}

@fragment
fn shade(@builtin(position) at: vec4f) -> @location(0) f32 {
    if (at.x > 4.0) { // twin: if (count > 4) {
        return fwidth(at.y); // expect: divergent-derivative
    }
    return 0.0;
}

@compute @workgroup_size(8, 8)
fn gather(@builtin(local_invocation_index) lane: u32) {
    switch (lane) { // twin: switch (count) {
        case 0: {
            storageBarrier(); // expect: divergent-barrier
        }
        default: {}
    }
    workgroupBarrier();
}
