// OpenGL's GLSL: loose uniforms, and no locations or bindings.
#version 330 core
uniform sampler2D image;
uniform int taps;
in vec2 uv;
out vec4 color;

void main() {
    color = vec4(0.0);
    for (int i = int(uv.x); i < taps; i++) { // twin: for (int i = 0; i < taps; i++) {
        color += texture(image, uv + i); // expect: divergent-derivative
    }
}
