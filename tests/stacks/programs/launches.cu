// Launches each sort of kernel, for which nvcc makes different stubs.

#include "framework.h"

extern const char* next_kernel;

__global__ void plain(float*) {}
extern "C" __global__ void unmangled(float*) {}
static __global__ void internal(float*) {}
template <class T>
__global__ void generic(T*) {}
namespace physics {
__global__ void nested(float*) {}
}  // namespace physics
namespace {
__global__ void unnamed(float*) {}
}  // namespace

#define HERE() (next_kernel = NAME_FOR(__LINE__), nullptr)

int main() {
  framework_start();
  plain<<<1, 1>>>(HERE());
  unmangled<<<1, 1>>>(HERE());
  internal<<<1, 1>>>(HERE());
  internal<<<1, 1>>>(HERE());
  generic<int><<<1, 1>>>(HERE());
  generic<int><<<1, 1>>>(HERE());
  physics::nested<<<1, 1>>>(HERE());
  unnamed<<<1, 1>>>(HERE());
  unnamed<<<1, 1>>>(HERE());
  framework_synchronize();
}
