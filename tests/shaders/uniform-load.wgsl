var<workgroup> shared_count: u32;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_id) lane: vec3u, @builtin(workgroup_id) group: vec3u) {
    if (lane.x == 0) {
        shared_count = group.x;
    }
    let count = shared_count + lane.x; // twin: let count = workgroupUniformLoad(&shared_count);
    if (count > 4) {
        _ = workgroupUniformLoad(&shared_count); // expect: divergent-barrier
    }
}
