#include "diagnosis/vendor_words.h"

#include <array>

namespace warpsight::diagnosis {
namespace {

// MUSA renames CUDA's API word for word. Only these beginnings are replaced, since advice can also quote the
// program's own names.
constexpr auto kCudaNames = std::to_array<std::string_view>(
    {" cudaMalloc", " cudaFree", " cudaMem", " cudaHost", " cudaStream", " cudaEvent", " torch.cuda.",
     " CUDA graph", " PYTORCH_CUDA_ALLOC_CONF", " at::cuda::", "::getCurrentCUDAStream"});

void put_in_musa(std::string& text) {
  for (const std::string_view name : kCudaNames) {
    const size_t lower = name.find("cuda"), offset = std::min(lower, name.find("CUDA"));
    for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at))
      std::copy_n(offset == lower ? "musa" : "MUSA", 4, &text[at + offset]);
  }
}

}  // namespace

void use_vendor_words(ProcessDiagnosis& process) {
  if (process.source->process.text(schema::property::kVendor) != "musa") return;
  for (std::vector<Finding>* findings : {&process.findings, &process.estimates}) {
    for (Finding& finding : *findings) {
      put_in_musa(finding.fix);
      put_in_musa(finding.assumes);
    }
  }
}

}  // namespace warpsight::diagnosis
