// Records its second round of work into the folder `run`.

#include "../../examples/api/axpy.h"

int main() {
  run_axpy(2);
  const warpsight::Client client;
  const warpsight::Recording recording(client, "run");
  CHECK(recording.status());
  run_axpy(3);
}
