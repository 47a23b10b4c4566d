#include "collector/clients/calling.h"

#include <unwind.h>

#include <array>
#include <cerrno>

namespace warpsight::collector {
namespace {

// Neither has a destructor, so both serve other thread-local objects' destructors too.
constinit thread_local std::array<char, 1024> failure{};
constinit thread_local unsigned callback_depth = 0;

}  // namespace

warpsight_result fail(warpsight_result code, std::string_view message) {
  failure[message.copy(failure.data(), failure.size() - 1)] = '\0';
  return code;
}

const char* last_failure() { return failure.data(); }

InsideApi::InsideApi() : saved_errno_(errno) { ++callback_depth; }

InsideApi::~InsideApi() {
  --callback_depth;
  errno = saved_errno_;
}

bool InsideApi::is_so() { return callback_depth > 0; }

void prepare_to_catch() {
  ::_Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
}

}  // namespace warpsight::collector
