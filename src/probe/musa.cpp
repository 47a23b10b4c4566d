#include <cstdlib>

#include "probe/library.h"
#include "probe/questions.h"

namespace warpsight::probe {

void ask_musa(const char* collector) {
  // Either would have the probe recorded.
  unsetenv("MUSA_INJECTION64_PATH");
  unsetenv("WARPSIGHT_PRELOAD");
  const auto library = Library::open("collector", collector, nullptr);
  if (!library) return;
  void (*const forward)(const char*, const char*) = [](const char* key, const char* value) {
    answer(key, value);
  };
  library->call("collector", "WarpsightDescribeMusa", forward);
}

}  // namespace warpsight::probe
