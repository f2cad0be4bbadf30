@group(0) @binding(0) var<uniform> count: u32;

fn advance(position: ptr<function, u32>, amount: u32) {
    *position += amount;
}

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_id) lane: vec3u, @builtin(workgroup_id) group: vec3u) {
    var position = 0u;
    while (position < count) {
        workgroupBarrier(); // expect: divergent-barrier
        advance(&position, lane.x + 1); // twin: advance(&position, group.x + 1);
    }
}
