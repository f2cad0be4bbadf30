#version 450
layout(binding = 0) uniform Settings { float cutoff; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void cut(float alpha) {
    if (alpha < 0.5) {
        discard;
    }
}

void main() {
    cut(uv.x); // twin: cut(cutoff);
    color = texture(image, uv); // expect: divergent-derivative
}
