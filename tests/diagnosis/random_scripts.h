#pragma once

#include <rapidcheck.h>

#include <ostream>

#include "script.h"

namespace warpsight::testing {

// Each thread repeats a body of its own.
struct Loops {
  Script bodies;
  u64 turns = 1;

  Script unrolled() const;
};

// How RapidCheck prints a counterexample.
std::ostream& operator<<(std::ostream& out, const Loops& loops);

struct Variety {
  u64 threads = 3, streams = 4;  // at most
  bool small_grids = true;
};

rc::Gen<Loops> any_loops(Variety variety = {});
// Long kernels that fill the GPU, launched far ahead of it, with rare waits.
rc::Gen<Loops> healthy_loops();

// From `least` to `most`, whatever RapidCheck's size. It is for use inside a property or a generator.
u64 pick(u64 least, u64 most);

}  // namespace warpsight::testing
