// Adds a detail map where the base is bright. Neighbouring pixels disagree on that, so the second
// sample has no neighbours from which to choose its level of detail.
@group(0) @binding(0) var base_map: texture_2d<f32>;
@group(0) @binding(1) var detail_map: texture_2d<f32>;
@group(0) @binding(2) var bilinear: sampler;

fn detail(uv: vec2f) -> vec4f {
    return textureSample(detail_map, bilinear, uv * 8.0);
}

@fragment
fn shade(@location(0) uv: vec2f) -> @location(0) vec4f {
    var color = textureSample(base_map, bilinear, uv);
    if color.g > 0.5 {
        color *= detail(uv);
    }
    return color;
}
