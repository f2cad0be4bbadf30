cbuffer Settings { uint chosen; };
Texture2D images[8];
SamplerState bilinear;

float4 main(float2 uv : TEXCOORD0, nointerpolation int material : MATERIAL) : SV_Target {
    float4 color = images[chosen].Sample(bilinear, uv);
    color += images[material].Sample(bilinear, uv); // expect: non-uniform-index // twin: color += images[NonUniformResourceIndex(material)].Sample(bilinear, uv);
    return color;
}
