// No version, so the names are those of the first GLSL.
precision mediump float;
uniform sampler2D texture;
uniform float cutoff;
varying vec2 uv;

void main() {
    gl_FragColor = gl_Color;
    if (uv.x > 0.5) { // twin: if (cutoff > 0.5) {
        gl_FragColor = texture2D(texture, uv); // expect: divergent-derivative
    }
}
