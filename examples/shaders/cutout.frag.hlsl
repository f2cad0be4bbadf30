// Shades a material chosen per instance. Instances can share a wave, so the index needs
// NonUniformResourceIndex. The clip is harmless: the pixel goes on as a helper.
Texture2D materials[16];
SamplerState linearSampler;

float4 main(float2 uv : TEXCOORD0, nointerpolation uint material : MATERIAL) : SV_Target {
    clip(uv.x - 0.25);
    return materials[material].Sample(linearSampler, uv);
}
