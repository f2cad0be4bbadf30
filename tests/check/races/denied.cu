__global__ void first(int *out) {
  *out = threadIdx.x; /* wavelens: deny(data-race) */ // error
}
