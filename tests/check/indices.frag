#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_KHR_shader_subgroup_ballot : require

layout(binding = 0) uniform sampler2D textures[];
layout(binding = 1) readonly buffer Materials { int albedo[]; };
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int id;
layout(location = 0) out vec4 color;

void main()
{
    color = textureLod(textures[subgroupBroadcastFirst(id)], uv, 0.0);
    color += textureLod(textures[id], uv, 0.0); // finding: non-uniform-index

    int current = 0, changed = 0;
    for (;;) {
        current = subgroupBroadcastFirst(id);
        changed = current;
        if (uv.x > 0.5)
            changed = 1;
        if (current == id) {
            int next = albedo[current] + 1;
            color += textureLod(textures[current], uv, 0.0);
            color += textureLod(textures[next], uv, 0.0);
            color += textureLod(textures[changed], uv, 0.0); // finding: non-uniform-index
            color += textureLod(textures[current + int(uv.y)], uv, 0.0); // finding: non-uniform-index
            break;
        }
    }
    // Here the threads of all the iterations have met again.
    color += textureLod(textures[current], uv, 0.0); // finding: non-uniform-index
}
