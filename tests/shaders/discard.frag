#version 450
#extension GL_EXT_demote_to_helper_invocation : require
layout(binding = 0) uniform Settings { float cutoff; };
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    if (uv.x < cutoff) {
        discard; // twin: demote;
    }
    color = texture(image, uv); // expect: divergent-derivative
}
