#include "cuda/runtime.h"

#include <atomic>
#include <cstdlib>

#include "core/system/error.h"
#include "core/system/process.h"

namespace gpufilter::cuda {
namespace {

// Plain atomics, as they need no destructor and other threads may outlive static ones.
std::atomic<int> users = 0;
std::atomic<bool> exiting = false;
thread_local int depth = 0;

bool in_forked_child() {
  static const unsigned kFirstUser = process_generation();
  return kFirstUser != process_generation();
}

void leave() {
  --depth;
  if (--users == 0) users.notify_all();
}

}  // namespace

RuntimeUse::RuntimeUse() {
  refuse_forked_child();
  ++users;
  if (++depth == 1 && exiting) {
    leave();
    throw Cancelled();
  }
}

RuntimeUse::~RuntimeUse() { leave(); }

void refuse_forked_child() {
  if (!in_forked_child()) return;
  throw DeviceError(
      "CUDA can't be used in a process that was forked after its parent used it; start worker "
      "processes with \"spawn\", or set GPUFILTER_DEVICE=cpu");
}

void wait_for_runtime_at_exit() {
  (void)std::atexit([] {
    if (in_forked_child()) return;
    exiting = true;
    for (int now = users; now != 0; now = users) users.wait(now);
  });
}

}  // namespace gpufilter::cuda
