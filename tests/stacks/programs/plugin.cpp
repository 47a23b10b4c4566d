#include "framework.h"

extern "C" __attribute__((visibility("default"))) void run() {
#if PLUGIN == 1
  LAUNCH();
#else
  for (int i = 0; i < 2; ++i) LAUNCH();
#endif
}
