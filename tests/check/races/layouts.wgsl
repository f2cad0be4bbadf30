// A whole structure or matrix covers the bytes that its stated layout gives it.
struct Padded { @size(64) first: f32, last: f32 }
struct Packed { position: vec3f, life: f32 }
@group(0) @binding(0) var<storage, read_write> padded: array<Padded>;
@group(0) @binding(1) var<storage, read_write> packed_items: array<Packed>;
@group(0) @binding(2) var<storage, read_write> matrices: array<mat3x3f>;
@group(0) @binding(3) var<storage, read_write> out: array<f32>;

@compute @workgroup_size(64)
fn wrong(@builtin(local_invocation_index) id: u32) {
  padded[id] = Padded(f32(id), f32(id));
  out[id] = padded[63 - id].last; // bug
}

@compute @workgroup_size(64)
fn right(@builtin(local_invocation_index) id: u32) {
  packed_items[id] = Packed(vec3f(f32(id)), f32(id));
  matrices[id] = matrices[id] * 2.0;
}
