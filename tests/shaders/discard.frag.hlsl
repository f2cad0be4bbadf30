// A discarded pixel goes on as a helper, so only the return takes it from its quad.
cbuffer Settings { float cutoff; };
Texture2D image;
SamplerState bilinear;

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    clip(uv.y - cutoff);
    if (uv.x < cutoff) {
        discard;
        return 0; // twin:
    }
    return image.Sample(bilinear, uv); // expect: divergent-derivative
}
