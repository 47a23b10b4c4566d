// A program with stacks of many shapes. Its first argument chooses what it does.

#include <alloca.h>
#include <dlfcn.h>
#include <link.h>
#include <poll.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <thread>
#include <vector>

#include "framework.h"

namespace {

using namespace std::chrono_literals;

std::atomic<int> interruptions{0};

// Also keeps the call before it from becoming a jump.
void use(const void* memory = nullptr) { asm volatile("" : : "r"(memory) : "memory"); }

[[gnu::always_inline]] inline void inlined() { LAUNCH(); }

[[gnu::noinline]] void with_odd_frame(size_t size) {
  alignas(256) char aligned[300];
  use(aligned);
  use(alloca(size));
  LAUNCH();
  use(aligned);
}

[[gnu::noinline]] void deep(int depth) {
  depth > 0 ? deep(depth - 1) : LAUNCH();
  use();
}

void on_own_stack() {
  LAUNCH();
  use();
}

[[gnu::noinline]] void shapes(size_t size) {
  inlined();
  with_odd_frame(size);
  deep(1000);
  int numbers[] = {2, 1};
  std::sort(std::begin(numbers), std::end(numbers), [](int a, int b) {
    LAUNCH();
    return a < b;
  });

  std::vector<char> stack(1 << 18);
  ucontext_t here, there;
  ::getcontext(&there);
  there.uc_stack = {stack.data(), 0, stack.size()};
  there.uc_link = &here;
  ::makecontext(&there, on_own_stack, 0);
  ::swapcontext(&here, &there);
  std::thread(on_own_stack).join();
}

void run_plugin(const char* path) {
  void* plugin = ::dlopen(path, RTLD_NOW);
  reinterpret_cast<void (*)()>(::dlsym(plugin, "run"))();
  ::dlclose(plugin);
}

// A stack is taken while another thread holds the loader's lock.
void launch_under_loader_lock() {
  ::dl_iterate_phdr(
      [](dl_phdr_info*, size_t, void*) {
        std::thread(on_own_stack).join();
        return 1;
      },
      nullptr);
}

[[gnu::noinline]] void compute(std::chrono::microseconds length) {
  for (const auto end = std::chrono::steady_clock::now() + length; std::chrono::steady_clock::now() < end;)
    use();
}

[[gnu::noinline]] void wait_for_input(int milliseconds) {
  char buffer[200];
  use(buffer);
  if (::poll(nullptr, 0, milliseconds) != 0) ++interruptions;
}

// A signal would end these waits early, whatever SA_RESTART says.
[[gnu::noinline]] void phases() {
  LAUNCH();
  wait_for_input(300);
  LAUNCH();
  compute(300ms);
  LAUNCH();
  for (int i = 0; i < 300; ++i) {
    compute(700us);
    wait_for_input(1);
  }
  std::printf("%d interruptions\n", interruptions.load());
}

}  // namespace

int main(int count, char** words) {
  const std::string_view mode = words[1];
  if (mode == "handler-first") std::signal(SIGURG, [](int) { ++interruptions; });
  framework_start();
  if (mode == "handler-later") std::signal(SIGURG, [](int) { ++interruptions; });

  if (mode == "shapes") {
    shapes(mode.size());
  } else if (mode == "plugins") {
    std::for_each(words + 2, words + count, run_plugin);
  } else if (mode == "loader-lock") {
    launch_under_loader_lock();
  } else {
    phases();
  }
  framework_synchronize();
}
