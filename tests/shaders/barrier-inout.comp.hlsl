cbuffer Settings { uint count; };

void advance(inout uint position, uint amount) {
    position += amount;
}

[numthreads(64, 1, 1)]
void main(uint3 lane : SV_GroupThreadID, uint3 group : SV_GroupID) {
    uint position = 0;
    while (position < count) {
        GroupMemoryBarrierWithGroupSync(); // expect: divergent-barrier
        advance(position, lane.x + 1); // twin: advance(position, group.x + 1);
    }
}
