#pragma once

#include <memory>
#include <thread>

#include "monitor/address.h"
#include "monitor/ledger.h"

namespace httplib {
class Server;
}

namespace warpsight::monitor {

// Serves /metrics to Prometheus, on threads of its own.
class ScrapeServer {
 public:
  explicit ScrapeServer(const Ledger& ledger);
  ~ScrapeServer();

  // Takes the port, and returns the URL. Loopback unless a host is given; port 0 is any free one.
  Result<std::string> bind(Address address);
  // Clients wait until then, so that none sees a recording half read.
  void serve();

 private:
  std::unique_ptr<httplib::Server> server_;
  std::thread thread_;
};

}  // namespace warpsight::monitor
