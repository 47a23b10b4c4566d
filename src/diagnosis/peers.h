#pragma once

#include "diagnosis/program.h"
#include "model/collectives.h"

namespace warpsight::diagnosis {

// A collective's kernel, with its times on the recording's clock.
struct Meeting : model::Collective {
  Time hidden = 0;  // while other kernels of its GPU ran
  Index op = kNone;
};

// One GPU of one process, as far as its peers care.
struct Peer {
  u64 device = 0;
  std::vector<Meeting> meetings;  // by end
  Time computing = 0;
  u64 kernels = 0;  // that are no collectives
};

// One for each GPU that ran a collective. `most` limits the meetings of each.
std::vector<Peer> find_peers(const Program& program, size_t most = kNone);

}  // namespace warpsight::diagnosis
