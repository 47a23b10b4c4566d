#pragma once

#include "collector/buffer_pool.h"
#include "collector/row_queue.h"

namespace warpsight::collector {

// A vendor's tracing library, as the writer thread uses it.
class Backend {
 public:
  virtual ~Backend() = default;

  // Has the vendor give back the buffers whose work has all finished; with `force`, all of them.
  virtual void flush(bool force) = 0;
  // For a vendor whose flush runs on another thread: waits a moment, and says whether to go on waiting.
  virtual bool awaits_flush() { return false; }
  // For a vendor that cannot be flushed while the program runs: how long it may keep finished records.
  virtual Nanoseconds delivery_delay() const { return 0; }
  virtual void decode(BufferPool::Filled buffer, RowQueue& rows) = 0;
  // The forced flush has been decoded. This is the last chance to post rows, and notices of what is missing.
  virtual void conclude(bool all_buffers_returned) = 0;
  // The recording has ended. `exiting` is false if the target runs on.
  virtual void stop(bool exiting) = 0;
};

}  // namespace warpsight::collector
