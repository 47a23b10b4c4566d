// cuBLAS multiplies fp32 matrices without the tensor cores, unless it is told that TF32 is precise enough.
// The fix: tell it. cuBLAS is loaded at run time, so it must be on the library path.
#include <dlfcn.h>

#include "field.h"
#include "run.h"

void require(bool condition, const char* complaint) {
  if (condition) return;
  std::fprintf(stderr, "%s\n", complaint);
  std::exit(EXIT_FAILURE);
}

template <class... Arguments>
auto cublas(const char* function) {
  void* library = dlopen("libcublas.so.13", RTLD_NOW);
  if (library == nullptr) library = dlopen("libcublas.so.12", RTLD_NOW);
  require(library != nullptr, "Put the folder of libcublas.so in LD_LIBRARY_PATH.");
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(library, function));
}

// Small whole numbers, whose products TF32 gets exactly.
__global__ void round_values(float* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = floorf(8 * values[i]);
}

// c = transpose(a) a, with a of k rows and n columns.
void multiply(Run& run) {
  constexpr int kAllowTf32 = 3;
  const int n = std::clamp(run["side"], 1, 32768), k = std::clamp(run["depth"], 1, 32768),
            steps = run["steps"];
  float *a = new_field(n * k), *c = new_field(n * n);
  round_values<<<blocks_for(n * k), kBlockSize>>>(a, n * k);
  float one = 1, zero = 0;
  void* handle = nullptr;
  require(cublas<void**>("cublasCreate_v2")(&handle) == 0, "cuBLAS did not start.");
  if (!run.slow) cublas<void*, int>("cublasSetMathMode")(handle, kAllowTf32);
  const auto sgemm =
      cublas<void*, int, int, int, int, int, float*, float*, int, float*, int, float*, float*, int>(
          "cublasSgemm_v2");

  int failures = 0;
  // The first product loads the kernels.
  for (int step = -1; step < steps; ++step) {
    if (step == 0) {
      CHECK(cudaDeviceSynchronize());
      run.start();
    }
    failures |= sgemm(handle, 1, 0, n, n, k, &one, a, k, a, k, &zero, c, n);  // slow: plain fp32
  }
  require(failures == 0, "A product failed.");
  run.finish(checksum_on_gpu(c, n * n));

  cublas<void*>("cublasDestroy_v2")(handle);
  CHECK(cudaFree(a));
  CHECK(cudaFree(c));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, multiply, {{"steps", 50}, {"side", 4096}, {"depth", 4096}});
}
