#pragma once

#include <memory>

#include "nvprof/report.h"

namespace warpsight::cli {

// Where nvprof's output goes. With %p in its name, each process has a file of its own.
class NvprofLog {
 public:
  // Fails if the name is wrong, or its file cannot be written.
  static Result<NvprofLog> open(const nvprof::Request& request);

  // Stderr, after a message, if the file cannot be opened.
  std::FILE* of(std::optional<u64> pid);
  // A status line, which --quiet drops.
  void tell(std::optional<u64> pid, const std::string& text);
  void warn(std::optional<u64> pid, const std::string& text);
  // Prints one process's tables, unless --quiet is given.
  void report(const model::Source& source, std::optional<u64> pid);
  // Whether everything was written.
  Status close();

 private:
  explicit NvprofLog(const nvprof::Request& request) : request_(&request) {}
  Result<std::FILE*> open_for(u64 pid);
  void print(std::optional<u64> pid, const std::string& text);

  const nvprof::Request* request_;
  std::map<std::string, std::shared_ptr<std::FILE>> files_;  // by path
};

// Runs the request's command under the collector, reports it, and returns its status.
Result<int> run_under_nvprof(const nvprof::Request& request, NvprofLog& log);

}  // namespace warpsight::cli
