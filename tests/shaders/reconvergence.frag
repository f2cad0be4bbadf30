#version 450
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int material;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D image;
layout(push_constant) uniform Draw { int mode; };

void main() {
    color = vec4(0);
    if (material == 1) {
        color += texture(image, uv);
    }
    if (material == 2) { // twin: if (mode == 2) {
        if (uv.x > 0.5) color.x = 1.0;
        color += texture(image, uv); // expect: unpromised-reconvergence
    }
    color += texture(image, 2.0 * uv);
}
