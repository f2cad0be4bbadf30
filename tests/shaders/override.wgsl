// An override is uniform, and may be anything but its default.
override mask = 0u;
override width: u32;
@id(7) override is_on: bool;
override area = width * width;
var<workgroup> tile: array<f32, area>;
var<private> start = vec2(width, mask);

@compute @workgroup_size(width)
fn main(@builtin(local_invocation_id) lane: vec3u) {
    var rounds = area / 2;
    var bits = mask;
    tile[lane.x] = 1.0;
    bits &= lane.x; // twin:
    for (var i = start.x; is_on && i < rounds + bits; i++) {
        workgroupBarrier(); // expect: divergent-barrier
    }
}
