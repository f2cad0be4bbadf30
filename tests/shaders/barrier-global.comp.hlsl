cbuffer Settings { uint count; };

static uint limit;

void set_limit(uint value) {
    limit = value;
}

[numthreads(64, 1, 1)]
void main(uint3 lane : SV_GroupThreadID, uint3 group : SV_GroupID) {
    set_limit(lane.x); // twin: set_limit(group.x);
    if (limit < count) {
        GroupMemoryBarrierWithGroupSync(); // expect: divergent-barrier
    }
}
