#pragma once

#include "base/hash.h"
#include "schema/facts.h"

namespace warpsight::collector {

// A place in the code: a Frame without its position in the tree.
struct Place {
  u64 key = 0;  // a hash of what it stands for
  schema::Frame frame;
};

}  // namespace warpsight::collector
