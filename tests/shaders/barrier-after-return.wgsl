@group(0) @binding(0) var<uniform> count: u32;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_id) lane: vec3u, @builtin(workgroup_id) group: vec3u) {
    if (lane.x >= count) { // twin: if (group.x >= count) {
        return;
    }
    workgroupBarrier(); // expect: barrier-after-return
}
