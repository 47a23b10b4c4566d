#include "format/costs.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/file.h"
#include "base/strings.h"

namespace warpsight::format {
namespace {

constexpr std::string_view kCostsHeader = "warpsight costs 1\n";
constexpr size_t kLargestCostsFile = 4 * kKiB;

std::optional<u64> within_bounds(const Costs& costs, std::string_view name, const CostFigure& figure) {
  const auto found = costs.find(name);
  if (found == costs.end() || found->second < figure.least || found->second > figure.most) return {};
  return found->second;
}

}  // namespace

Costs plausible_costs(const Costs& measured) {
  Costs kept;
  for (const CostFigure& figure : kCostTimes) {
    const std::string twin = std::string(kTraced).append(figure.name);
    const auto plain = within_bounds(measured, figure.name, figure);
    const auto traced = within_bounds(measured, twin, figure);
    // Tracing makes nothing a quarter faster, so something disturbed the plain run.
    if (!plain || (traced && *traced < *plain * 3 / 4)) continue;
    kept.emplace(figure.name, *plain);
    if (traced) kept.emplace(twin, *traced);
  }
  for (const CostFigure& figure : kCostRates) {
    if (const auto rate = within_bounds(measured, figure.name, figure)) kept.emplace(figure.name, *rate);
  }
  return kept;
}

bool has_every_cost(const Costs& costs) { return costs.size() == 2 * kCostTimes.size() + kCostRates.size(); }

std::string costs_path(const std::string& recorded_file) {
  return std::filesystem::path(recorded_file).replace_extension(".costs");
}

std::optional<Costs> read_costs(const std::string& path) {
  const auto file = File::open(path, O_RDONLY | O_NONBLOCK);
  if (!file) return std::nullopt;
  std::string text(kLargestCostsFile, '\0');
  const auto size = file->read_at(0, text);
  text.resize(size ? *size : 0);
  // Without its newline, the last number may have lost digits.
  if (!text.starts_with(kCostsHeader) || !text.ends_with('\n')) return std::nullopt;

  Costs costs;
  for (const std::string& line : split(std::string_view(text).substr(kCostsHeader.size()), "\n")) {
    const std::vector<std::string> sides = split(line, "=");
    const auto value = sides.size() == 2 ? parse_count(sides[1]) : std::nullopt;
    if (!value) return std::nullopt;
    costs[sides[0]] = *value;
  }
  return plausible_costs(costs);
}

Status write_costs(const std::string& path, const Costs& costs) {
  std::string text(kCostsHeader);
  for (const auto& [name, value] : costs) text += name + "=" + std::to_string(value) + "\n";

  const std::string draft = path + "." + std::to_string(::getpid());
  const auto file = File::open(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return file.error();
  Status written = file->write(text);
  if (written && std::rename(draft.c_str(), path.c_str()) != 0) written = Error{errno_text(errno)};
  if (!written) ::unlink(draft.c_str());
  return written;
}

}  // namespace warpsight::format
