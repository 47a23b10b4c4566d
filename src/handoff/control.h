#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "base/units.h"

// How `start` and `stop` reach the processes of a paused recording: through files in its folder, which works
// across hosts and containers and needs no socket in the target. Each process answers a request by writing
// the same into a file of its own.
namespace warpsight::handoff {

struct Request {
  bool traces = false;
  u64 number = 0;

  bool operator==(const Request&) const = default;
};

// A process writes its answer again this often, which shows that it lives.
inline constexpr Nanoseconds kAnswerPeriod = 5 * kSecond;

inline std::string control_folder(const std::string& recording) { return recording + "/control"; }
inline std::string request_path(const std::string& recording) {
  return control_folder(recording) + "/request";
}
inline constexpr std::string_view kAnswerExtension = ".answer";

// Empty if the file is missing or damaged.
std::optional<Request> read_request(const std::string& path);
Status write_request(const std::string& path, const Request& request);
// Leaves a file alone that is no request or answer: the folder's name may be one of the user's too.
void remove_request(const std::string& path);

}  // namespace warpsight::handoff
