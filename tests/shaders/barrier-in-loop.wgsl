@group(0) @binding(0) var<uniform> count: u32;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_id) lane: vec3u, @builtin(workgroup_id) group: vec3u) {
    for (var i = lane.x; i < count; i++) { // twin: for (var i = 0u; i < count; i++) {
        workgroupBarrier(); // expect: divergent-barrier
    }
}
