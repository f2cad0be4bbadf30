#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform Settings { uint chosen; };
layout(binding = 1) uniform sampler2D images[8];
layout(location = 0) in vec2 uv;
layout(location = 1) flat in uint material;
layout(location = 0) out vec4 color;

void main() {
    color = texture(images[chosen], uv);
    color += texture(images[material], uv); // expect: non-uniform-index // twin: color += texture(images[nonuniformEXT(material)], uv);
}
