#include "base/code_owner.h"

#include <algorithm>
#include <initializer_list>

#include "base/matching.h"

namespace warpsight {
namespace {

using Texts = std::initializer_list<std::string_view>;
constexpr size_t kNowhere = std::string_view::npos;

// Each name has a space on both sides.
constexpr std::string_view kSystemLibraries =
    " libc libm libdl librt libpthread libgcc_s libstdc++ libc++ libgomp libomp libiomp5 libffi libasan "
    "libtsan ld linux libcuda libcudart libcupti libnvidia libnvperf_host libwarpsight_cupti "
    "libToolsInjection64 libToolsInjectionProxy64 libmusa libmusart libmupti libwarpsight_mupti _ctypes ";
constexpr std::string_view kFrameworkPackages =
    " torch torchvision torchaudio functorch triton jax jaxlib jax_plugins flax optax tensorflow keras cupy "
    "cupyx cupy_backends numba numba_cuda numpy scipy cuda nvidia pycuda mpi4py nvtx tqdm einops torch_musa ";
// Those that programs are often inside when they use the GPU. Full paths need no list.
constexpr std::string_view kCommonPackages =
    " transformers accelerate diffusers peft timm datasets deepspeed lightning pytorch_lightning vllm sglang "
    "flash_attn xformers apex transformer_engine ray hydra click IPython ipykernel pandas PIL ";
constexpr std::string_view kStandardModules =
    " abc asyncio collections concurrent contextlib copy copyreg ctypes dataclasses enum functools importlib "
    "inspect json logging multiprocessing os pickle queue random re runpy selectors socket subprocess "
    "threading typing unittest warnings weakref ";

bool lists(std::string_view list, std::string_view name) {
  if (name.empty()) return false;
  for (size_t at = list.find(name); at != kNowhere; at = list.find(name, at + 1)) {
    if (at > 0 && list[at - 1] == ' ' && list.substr(at + name.size()).starts_with(' ')) return true;
  }
  return false;
}

bool starts_with_any(std::string_view text, Texts prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(), [&](auto prefix) { return text.starts_with(prefix); });
}

bool is_installed(std::string_view path) { return contains_any(path, {"site-packages/", "dist-packages/"}); }

CodeOwner owner_of_package(std::string_view path) {
  return lists(kFrameworkPackages, python_package(path)) ? CodeOwner::framework : CodeOwner::package;
}

bool is_generated_by_framework(std::string_view path) {
  // torch.compile's cache can be anywhere, but its files are named by a hash.
  constexpr size_t kHashLength = 52;
  const std::string_view name = base_name(path);
  const bool is_hashed =
      name.starts_with('c') && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz234567") == kHashLength;
  return is_hashed ||
         contains_any(path, {"/torchinductor_", "/.triton/", "/torch_compile_cache/", "__triton_launcher"});
}

bool is_interpreter(std::string_view name) {
  if (name.starts_with("libpython3")) return true;
  return name.starts_with("python") && name.find_first_not_of("0123456789.dt", 6) == kNowhere;
}

}  // namespace

std::string_view python_package(std::string_view path) {
  constexpr std::string_view kFolder = "-packages/";
  if (is_installed(path)) path.remove_prefix(path.rfind(kFolder) + kFolder.size());
  return path.substr(0, path.find_first_of("/."));
}

CodeOwner owner_of_binary(std::string_view path) {
  const std::string_view name = base_name(path);
  if (name.empty() || name.starts_with('[') || is_interpreter(name) ||
      contains_any(path, {"/lib-dynload/"}) ||
      lists(kSystemLibraries, name.substr(0, name.find_first_of(".-")))) {
    return CodeOwner::system;
  }
  if (is_generated_by_framework(path) ||
      starts_with_any(
          name, {"libcublas",     "libcudnn",  "libcufft",    "libcurand",     "libcusolver", "libcusparse",
                 "libcutensor",   "libcufile", "libnccl",     "libnpp",        "libnvrtc",    "libnvJitLink",
                 "libnvinfer",    "libnvjpeg", "libnvshmem",  "libnvToolsExt", "libtorch",    "libc10",
                 "libtensorflow", "libmpi",    "libopen-pal", "libucp.",       "libuct",      "libucs."})) {
    return CodeOwner::framework;
  }
  if (is_installed(path)) return owner_of_package(path);
  const bool is_shared = starts_with_any(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"});
  return is_shared || path.starts_with("/usr/local/cuda") ? CodeOwner::framework : CodeOwner::user;
}

CodeOwner owner_of_native_source(std::string_view path) {
  const std::string_view name = base_name(path);
  if (name.ends_with(".stub.c") || name.starts_with("tmpxft_") || name == "cuda_runtime.h" ||
      name.starts_with('<') || contains_any(path, {"/include/c++/", "/include/crt/", "/lib/gcc/"})) {
    return CodeOwner::system;
  }
  const bool is_header_library =
      starts_with_any(path, {"/usr/include/", "/usr/local/include/"}) ||
      contains_any(path, {"-linux/include/", "/cuda/include/", "/include/cccl/", "/include/cuda/", "/thrust/",
                          "/cub/", "/libcudacxx/", "/include/nvtx3/", "/include/cutlass/", "/include/ATen/",
                          "/include/c10/", "/include/torch/", "/include/pybind11/"});
  if (is_header_library) return CodeOwner::framework;
  return is_installed(path) ? owner_of_package(path) : CodeOwner::user;
}

CodeOwner owner_of_python_source(std::string_view path) {
  if (is_installed(path)) return owner_of_package(path);
  if (is_generated_by_framework(path) || path.starts_with("<eval_with_key>")) return CodeOwner::framework;
  if (path.empty() || path.starts_with("<frozen") || contains_any(path, {"/lib/python3", "/lib64/python3"})) {
    return CodeOwner::system;
  }
  // A console script only calls its package's main function.
  const std::string_view name = base_name(path);
  if (name.find('.') == kNowhere && path.substr(0, path.size() - name.size()).ends_with("/bin/")) {
    return CodeOwner::system;
  }
  const std::string_view top = python_package(path);
  if (lists(kStandardModules, top)) return CodeOwner::system;
  if (lists(kFrameworkPackages, top)) return CodeOwner::framework;
  return lists(kCommonPackages, top) && name != path ? CodeOwner::package : CodeOwner::user;
}

}  // namespace warpsight
