#include "handoff/control.h"

#include <unistd.h>

#include "format/figures.h"

namespace warpsight::handoff {
namespace {

constexpr std::string_view kKind = "request";

}  // namespace

std::optional<Request> read_request(const std::string& path) {
  const auto figures = format::read_figures(path, kKind);
  if (!figures || !figures->contains("traces") || !figures->contains("number")) return std::nullopt;
  return Request{figures->at("traces") != 0, figures->at("number")};
}

Status write_request(const std::string& path, const Request& request) {
  return format::write_figures(path, kKind, {{"traces", request.traces ? 1 : 0}, {"number", request.number}});
}

void remove_request(const std::string& path) {
  if (read_request(path)) ::unlink(path.c_str());
}

}  // namespace warpsight::handoff
