#version 450
layout(binding = 0) uniform Settings { float cutoff; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    color = vec4(0.0);
    if (uv.x > 0.5) { // twin: if (cutoff > 0.5) {
        color.x = dFdx(uv.x); // expect: divergent-derivative
        color += texture(image, uv); // expect: divergent-derivative
        color += textureLod(image, uv, 0.0);
    }
    color += texture(image, uv);
}
