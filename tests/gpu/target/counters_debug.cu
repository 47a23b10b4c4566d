// Built with -G, which keeps every branch.
extern "C" __global__ void even_odd_debug(float* values) {
  float value = 0;
  if (threadIdx.x % 2 == 0) {
    value = 100;
  } else {
    value = 200;
  }
  values[threadIdx.x] = value;
}

void launch_even_odd_debug(float* values) { even_odd_debug<<<1, 64>>>(values); }
