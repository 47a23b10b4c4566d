#include "symbols/disassembler.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "base/environment.h"
#include "base/program.h"
#include "base/strings.h"

namespace warpsight::symbols {
namespace {

constexpr const char* kVariable = "WARPSIGHT_NVDISASM";

std::string find_program() {
  if (const auto chosen = variable(kVariable)) return *chosen;
  std::vector<std::string> folders = split(variable("PATH").value_or(""), ":");
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const auto root = variable(name)) folders.push_back(*root + "/bin");
  }
  folders.emplace_back("/usr/local/cuda/bin");
  for (const std::string& folder : folders) {
    if (std::string path = folder + "/nvdisasm"; ::access(path.c_str(), X_OK) == 0) return path;
  }
  return "nvdisasm";
}

std::string content_of(const File& file) {
  const auto text = read_file(fmt::format("/proc/self/fd/{}", file.descriptor()));
  return text ? *text : "";
}

Result<std::string> run_disassembler(const std::string& cubin, const std::vector<u64>& symbol_indices) {
  const File input(memfd_create("cubin", MFD_CLOEXEC)), output(memfd_create("listing", MFD_CLOEXEC)),
      errors(memfd_create("errors", MFD_CLOEXEC));
  if (const Status written = input.write(cubin); !written)
    return Error{"nvdisasm cannot be given the code: " + written.error().message + "."};
  const std::string program = find_program();
  int status = 0;
  if (const int error = run_program({program, "--print-code", "--cuda-function-index",
                                     fmt::format("{}", fmt::join(symbol_indices, ",")), "/proc/self/fd/0"},
                                    &input, output, errors, status)) {
    return Error{fmt::format(
        "{} {}. Install the CUDA toolkit's or conda-forge's cuda-nvdisasm, or set {} to it.", program,
        error == ENOENT ? "was not found" : "did not start: " + errno_text(error), kVariable)};
  }
  if (status == 0) return content_of(output);
  const std::vector<std::string> complaints = split(content_of(errors), "\n");
  return Error{fmt::format(
      "{} failed ({}). Set {} to one as new as the code.", program,
      complaints.empty() ? "it gave no reason" : join(split(complaints.back(), " "), " "), kVariable)};
}

// "/*00d0*/  @P0 BRA `(.L_x_1) ;", in words.
std::optional<model::Instruction> parse_instruction(std::vector<std::string> words) {
  model::Instruction instruction;
  const std::string& first = words.front();
  if (words.size() < 2 || !first.starts_with("/*") || words[1].starts_with('.') ||
      std::string_view(
          std::from_chars(first.data() + 2, first.data() + first.size(), instruction.offset, 16).ptr) !=
          "*/") {
    return std::nullopt;
  }
  words.erase(words.begin());
  instruction.text = join(words, " ");
  instruction.text.erase(instruction.text.find_last_not_of("; ") + 1);
  // Labels are quoted for an assembler.
  if (const size_t quote = instruction.text.find("`(");
      quote != std::string::npos && instruction.text.ends_with(')'))
    instruction.text.erase(quote, 2).pop_back();
  return instruction;
}

}  // namespace

Status disassemble(const std::string& cubin, const std::vector<u64>& symbol_indices,
                   std::vector<model::GpuFunction>& functions) {
  const auto listing = run_disassembler(cubin, symbol_indices);
  if (!listing) return listing.error();
  std::map<std::string, std::vector<model::Instruction>> by_label;
  for (const model::GpuFunction& function : functions) by_label[function.name + ":"];
  std::vector<model::Instruction>* current = nullptr;
  std::string label;
  for (const std::string& line : split(*listing, "\n")) {
    const std::vector<std::string> words = split(line, " \t");
    if (words.empty()) continue;
    if (words.front() == ".section") current = nullptr;
    if (const auto begun = by_label.find(line); begun != by_label.end()) {
      current = &begun->second;
      label.clear();
    } else if (words.size() == 1 && line.ends_with(':') && !line.starts_with(".text.")) {
      label = line.substr(0, line.size() - 1);
    } else if (auto instruction = current != nullptr ? parse_instruction(words) : std::nullopt) {
      instruction->label = std::exchange(label, {});
      current->push_back(std::move(*instruction));
    }
  }
  bool has_all = true;
  for (model::GpuFunction& function : functions) {
    std::vector<model::Instruction>& found = by_label[function.name + ":"];
    has_all &= !found.empty();
    // Padding.
    while (!found.empty() && found.back().text == "NOP") found.pop_back();
    if (!found.empty()) function.instructions = std::move(found);
  }
  return has_all ? Status() : Error{"nvdisasm left out some functions."};
}

}  // namespace warpsight::symbols
