@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) id: u32, @builtin(workgroup_id) group: vec3u) {
    var i = 0u;
    loop {
        i += 1u;
        if i > id { // twin: if i > group.x {
            workgroupBarrier(); // expect: divergent-barrier
            break;
        }
    }
    workgroupBarrier();
}
