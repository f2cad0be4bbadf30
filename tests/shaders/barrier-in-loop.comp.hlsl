cbuffer Settings { uint count; };

[numthreads(64, 1, 1)]
void main(uint3 lane : SV_GroupThreadID, uint3 group : SV_GroupID) {
    for (uint i = lane.x; i < count; i++) { // twin: for (uint i = 0; i < count; i++) {
        GroupMemoryBarrierWithGroupSync(); // expect: divergent-barrier
    }
}
