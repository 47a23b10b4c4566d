#pragma once

#include <memory>
#include <string>

#include "base/file.h"

namespace httplib {
class Server;
}

namespace warpsight::exporting {

// Hands one file to the Perfetto UI, which runs in the user's browser and fetches it from loopback.
class TraceServer {
 public:
  // The only one that the UI may fetch from.
  static constexpr int kPerfettoPort = 9001;

  // Port 0 takes any that is free.
  static Result<TraceServer> bind(int port);
  TraceServer(TraceServer&& other) noexcept;
  ~TraceServer();

  int port() const { return port_; }
  // Of the UI, with the trace's own in it. It expects the trace at kPerfettoPort of the browser's host.
  std::string address() const;
  // Returns when the whole file has been fetched once.
  Status serve(const File& trace);

 private:
  TraceServer();

  std::unique_ptr<httplib::Server> server_;
  std::string path_;  // cannot be guessed by other users of the host
  int port_ = 0;
};

}  // namespace warpsight::exporting
