#pragma once

#include "model/process.h"
#include "symbols/store.h"

namespace warpsight::symbols {

// Names the native frames of the processes of one recording: from its folder, and else from the binaries.
class Resolver {
 public:
  explicit Resolver(const std::string& recording) : store_(recording) {}

  // First this for every frame, then look_up(), and then the others.
  void want(const std::string& module, const std::string& build_id, u64 address);
  void look_up();

  // Adds what came from the binaries to the folder.
  Status store() const;
  // Returns the user's own binaries for which nothing could be found. It stops with an error, which is a
  // whole sentence, if the names would take too much memory.
  Result<std::set<std::string>> name_frames(model::Process& process) const;

 private:
  struct Build {
    std::set<std::string> paths;
    std::set<u64> addresses;
    Symbols stored, found;
  };

  Store store_;
  std::map<std::string, Build> builds_;
};

}  // namespace warpsight::symbols
