@group(0) @binding(0) var<uniform> count: u32;

var<private> limit: u32;

fn set_limit(value: u32) {
    limit = value;
}

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_id) lane: vec3u, @builtin(workgroup_id) group: vec3u) {
    set_limit(lane.x); // twin: set_limit(group.x);
    if (limit < count) {
        workgroupBarrier(); // expect: divergent-barrier
    }
}
