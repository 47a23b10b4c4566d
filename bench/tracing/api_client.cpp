// A client of libwarpsight that counts the records of kernels, copies and memsets, or with ALL_KINDS set of
// every kind. It is injected, so that the program is the one that runs under bare CUPTI.

#include <cstdio>
#include <cstdlib>
#include <warpsight/warpsight.hpp>

namespace {

warpsight::Client* client = nullptr;
uint64_t records = 0;

void require(bool holds) {
  if (holds) return;
  std::fprintf(stderr, "the client failed, or lost records: %s\n", warpsight_last_error());
  std::_Exit(EXIT_FAILURE);
}

void finish() {
  uint64_t dropped = 0;
  require(client->flush() == WARPSIGHT_SUCCESS && client->get_dropped(dropped) == WARPSIGHT_SUCCESS);
  require(records > 0 && dropped == 0);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  client = new warpsight::Client;
  require(client->on_record([](const warpsight_record&) { ++records; }) == WARPSIGHT_SUCCESS);
  const int last =
      std::getenv("ALL_KINDS") != nullptr ? WARPSIGHT_KIND_SYNCHRONIZATION : WARPSIGHT_KIND_MEMSET;
  for (int kind = WARPSIGHT_KIND_CONCURRENT_KERNEL; kind <= last; ++kind)
    require(client->enable(static_cast<warpsight_kind>(kind)) == WARPSIGHT_SUCCESS);
  std::atexit(finish);
  return 1;
}
