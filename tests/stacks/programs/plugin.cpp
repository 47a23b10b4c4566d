#include "framework.h"

extern "C" __attribute__((visibility("default"))) void run() {
#if PLUGIN == 1
  LAUNCH();
#elif PLUGIN == 3
  // The same code as the first, at another line.
  LAUNCH();
#else
  for (int i = 0; i < 2; ++i) LAUNCH();
#endif
}
