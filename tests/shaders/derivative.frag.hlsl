cbuffer Settings { float cutoff; };
Texture2D image;
SamplerState bilinear;

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    float4 color = 0;
    if (uv.x > 0.5) { // twin: if (cutoff > 0.5) {
        color.x = ddx(uv.x); // expect: divergent-derivative
        color += image.Sample(bilinear, uv); // expect: divergent-derivative
        color += image.SampleLevel(bilinear, uv, 0);
    }
    return color + image.Sample(bilinear, uv);
}
