#include "format/figures.h"

#include <filesystem>

#include "base/file.h"
#include "base/strings.h"
#include "format/whole_file.h"

namespace warpsight::format {
namespace {

constexpr size_t kLargestFile = 64 * kKiB;

std::string header_of(std::string_view kind) { return "warpsight " + std::string(kind) + " 1\n"; }

}  // namespace

std::string figures_path(const std::string& recorded_file, std::string_view kind) {
  return std::filesystem::path(recorded_file).replace_extension(kind);
}

std::optional<Figures> read_figures(const std::string& path, std::string_view kind) {
  const auto head = read_head(path, kLargestFile + 1);
  if (!head) return std::nullopt;
  const std::string& text = *head;
  const std::string header = header_of(kind);
  // Without its newline, the last number may have lost digits.
  if (text.size() > kLargestFile || !text.starts_with(header) || !text.ends_with('\n')) return std::nullopt;

  Figures figures;
  for (const std::string& line : split(std::string_view(text).substr(header.size()), "\n")) {
    const std::vector<std::string> sides = split(line, "=");
    const auto value = sides.size() == 2 ? parse_count(sides[1]) : std::nullopt;
    if (!value) return std::nullopt;
    figures[sides[0]] = *value;
  }
  return figures;
}

Status write_figures(const std::string& path, std::string_view kind, const Figures& figures) {
  std::string text = header_of(kind);
  for (const auto& [name, value] : figures) text += name + "=" + std::to_string(value) + "\n";
  return write_whole_file(path, text);
}

}  // namespace warpsight::format
