cbuffer Settings { uint count; };

[numthreads(64, 1, 1)]
void main(uint3 lane : SV_GroupThreadID, uint3 group : SV_GroupID) {
    if (lane.x >= count) { // twin: if (group.x >= count) {
        return;
    }
    GroupMemoryBarrierWithGroupSync(); // expect: barrier-after-return
}
