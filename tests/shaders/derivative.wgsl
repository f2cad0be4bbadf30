@group(0) @binding(0) var<uniform> cutoff: f32;
@group(0) @binding(1) var image: texture_2d<f32>;
@group(0) @binding(2) var bilinear: sampler;

@fragment
fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    var color = vec4f();
    if (uv.x > 0.5) { // twin: if (cutoff > 0.5) {
        color = cutoff * uv.xyxy
            + dpdx(uv.x) // expect: divergent-derivative
            + textureSampleLevel(image, bilinear, uv, 0.0)
            + textureSample(image, bilinear, uv); // expect: divergent-derivative
    }
    return color + textureSample(image, bilinear, uv);
}
