// Nothing to fix: the GPU idles because a server sleeps until its next request comes.
#include <poll.h>
#include <unistd.h>

#include <random>
#include <thread>

#include "field.h"
#include "run.h"

// A request is one byte: its size, from 1 to 4.
void send_requests(int pipe_end, int requests, int mean_pause_ms) {
  std::minstd_rand random(1);
  std::exponential_distribution<double> pause;
  for (int i = 0; i < requests; ++i) {
    std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(mean_pause_ms * pause(random)));
    const char size = static_cast<char>(1 + random() % 4);
    if (write(pipe_end, &size, 1) != 1) break;
  }
  close(pipe_end);
}

void serve(Run& run) {
  const int count = run["count"], rounds = run["rounds"];
  float* values = new_field(count);
  float* reply = new_pinned_field(kTableEntries);
  const size_t reply_bytes = std::min(count, kTableEntries) * sizeof(float);
  int ends[2];
  if (pipe(ends) != 0) {
    std::perror("pipe");
    std::exit(EXIT_FAILURE);
  }
  std::thread client(send_requests, ends[1], run["requests"], run["pause_ms"]);

  run.start();
  uint64_t checksum = 0;
  pollfd requests = {ends[0], POLLIN, 0};
  for (;;) {
    char size;
    if (poll(&requests, 1, -1) < 0) continue;
    if (read(ends[0], &size, 1) != 1) break;
    advance<<<blocks_for(count), kBlockSize>>>(values, count, size * rounds);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpyAsync(reply, values, reply_bytes, cudaMemcpyDeviceToHost));
    CHECK(cudaStreamSynchronize(nullptr));
    checksum += checksum_on_host(reply, kTableEntries);
  }
  run.finish(checksum);

  client.join();
  close(ends[0]);
  CHECK(cudaFreeHost(reply));
  CHECK(cudaFree(values));
}

int main(int argc, char** argv) {
  return run_forms(argc, argv, serve,
                   {{"requests", 40}, {"pause_ms", 10}, {"count", 1 << 22}, {"rounds", 2000}}, {"healthy"});
}
