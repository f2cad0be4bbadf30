// The code after a discard still runs.
@group(0) @binding(0) var<uniform> cutoff: f32;
@group(0) @binding(1) var image: texture_2d<f32>;
@group(0) @binding(2) var bilinear: sampler;

fn cut() {
    discard;
}

@fragment
fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    cut();
    discard;
    if (uv.x > 0.5) { // twin: if (cutoff > 0.5) {
        discard;
        return textureSample(image, bilinear, uv); // expect: divergent-derivative
    }
    return vec4f();
}
