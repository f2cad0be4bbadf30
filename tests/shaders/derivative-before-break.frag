#version 450
layout(binding = 0) uniform Settings { float cutoff; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    float depth = 0.0;
    do {
        depth += 0.1;
        if (depth > uv.x) { // twin: if (depth > cutoff) {
            color = texture(image, uv); // expect: divergent-derivative
            break;
        }
    } while (true);
    color += texture(image, uv);
}
