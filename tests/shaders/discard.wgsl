// A discarded pixel goes on as a helper, so only the return takes it from its quad.
@group(0) @binding(0) var<uniform> cutoff: f32;
@group(0) @binding(1) var image: texture_2d<f32>;
@group(0) @binding(2) var bilinear: sampler;

@fragment
fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    if (uv.x < cutoff) {
        discard;
        return vec4f(); // twin:
    }
    return textureSample(image, bilinear, uv); // expect: divergent-derivative
}
