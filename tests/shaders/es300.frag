#version 300 es
precision highp float;
uniform float cutoff;
in vec2 uv;
out float slope;

void main() {
    if (uv.x > 0.5) { // twin: if (cutoff > 0.5) {
        slope = dFdy(uv.y); // expect: divergent-derivative
    }
}
