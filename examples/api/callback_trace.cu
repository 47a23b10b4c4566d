// Prints the entry and exit of every runtime call, and of the driver's kernel launch, with the C++ API.

#include <cinttypes>

#include "axpy.h"

int main() {
  const warpsight::Client client;
  CHECK(client.status());
  warpsight::Subscriber subscriber(client, [](const warpsight_call& call) {
    std::printf("%s%s %s #%" PRIu64, call.domain == WARPSIGHT_DOMAIN_DRIVER ? "  " : "",
                call.site == WARPSIGHT_SITE_ENTRY ? "enter" : "exit ", call.name, call.correlation_id);
    if (call.kernel_name != nullptr) std::printf(" %s", call.kernel_name);
    if (call.result != WARPSIGHT_NONE) std::printf(" -> %u", call.result);
    std::printf("\n");
  });
  CHECK(subscriber.status());
  CHECK(subscriber.enable(WARPSIGHT_DOMAIN_RUNTIME));
  CHECK(subscriber.enable(WARPSIGHT_DOMAIN_DRIVER, WARPSIGHT_CALL_KERNEL_LAUNCH));
  run_axpy(2);
}
