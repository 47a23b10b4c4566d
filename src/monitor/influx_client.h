#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "base/result.h"
#include "monitor/address.h"

namespace httplib {
class ClientImpl;
}

namespace warpsight::monitor {

inline constexpr const char* kTokenVariable = "INFLUX_TOKEN";

// Makes write requests to InfluxDB. No text that it returns holds the token.
class InfluxClient {
 public:
  struct Answer {
    enum class Kind { written, rejected, try_again };

    Kind kind;
    std::string problem;  // the cause and the way out
    int status = 0;       // 0 if none came
    std::chrono::seconds retry_after{0};
  };

  static Result<std::unique_ptr<InfluxClient>> create(std::string_view url, const std::string& token);
  ~InfluxClient();

  Answer write(const std::string& lines);
  // Makes a write on another thread fail soon.
  void interrupt();
  const std::string& server() const { return server_; }

 private:
  InfluxClient() = default;
  std::string without_secrets(std::string text) const;
  std::string advice_for(int status) const;

  std::unique_ptr<httplib::ClientImpl> client_;
  std::string server_, target_, authorization_;
  std::vector<std::string> secrets_;
};

}  // namespace warpsight::monitor
