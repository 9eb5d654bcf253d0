#include "core/run/memory_pool.h"

#include <algorithm>
#include <bit>
#include <system_error>
#include <thread>
#include <utility>

#include "core/raster/geometry.h"
#include "core/system/error.h"
#include "core/system/process.h"

namespace gpufilter {
namespace {

/// Blocks come in eight sizes to the octave, so that one serves requests of about its size. Large
/// ones are whole 2 MB pages, since a GPU hands out no less and the limit should count what it
/// does.
size_t block_size(size_t bytes) {
  constexpr size_t kLargePage = size_t{2} << 20;
  const size_t page = bytes > kLargePage / 2 ? kLargePage : 4096;
  return round_up(bytes, std::max(std::bit_floor(bytes) / 8, page));
}

}  // namespace

MemoryPool::MemoryPool(Supply supply, std::chrono::milliseconds idle_time)
    : supply_(std::move(supply)), idle_time_(idle_time) {}

std::shared_ptr<std::byte> MemoryPool::acquire(size_t bytes, size_t limit,
                                               const std::stop_token& stop) {
  if (bytes > limit) return nullptr;
  const size_t size = std::min(block_size(std::max<size_t>(bytes, 1)), limit);
  bool supply_is_dry = false;
  Lock lock(mutex_);
  while (true) {
    // Only the blocks under the limit count as usable: it may have been lowered.
    const auto fitting = std::ranges::min_element(idle_, {}, [&](const Block& block) {
      return block.bytes >= bytes ? block.bytes : std::numeric_limits<size_t>::max();
    });
    if (fitting != idle_.end() && fitting->bytes >= bytes && held_ <= limit) {
      const Block block = *fitting;
      idle_.erase(fitting);
      lock.unlock();
      return lend(block);
    }

    if (held_ <= limit - size && !supply_is_dry) {
      if (std::byte* memory = allocate(size, lock)) {
        lock.unlock();
        return lend({memory, size});
      }
      supply_is_dry = true;
    } else if (!idle_.empty()) {
      release_oldest(lock);
      supply_is_dry = false;
    } else if (held_ == 0) {
      return nullptr;
    } else {
      const size_t seen = changes_;
      if (!changed_.wait(lock, stop, [&] { return changes_ != seen; })) throw Cancelled();
      supply_is_dry = false;
    }
  }
}

size_t MemoryPool::held() const {
  const Lock lock(mutex_);
  return held_;
}

size_t MemoryPool::peak() const {
  const Lock lock(mutex_);
  return peak_;
}

std::shared_ptr<std::byte> MemoryPool::lend(const Block& block) {
  return {block.memory, [pool = shared_from_this(), block,
                         generation = process_generation()](std::byte* /*memory*/) {
            // A forked child leaves its parent's blocks alone.
            if (generation == process_generation()) pool->take_back(block);
          }};
}

void MemoryPool::take_back(Block block) {
  const Lock lock(mutex_);
  block.returned = Clock::now();
  idle_.push_back(block);
  ++changes_;
  changed_.notify_all();
  if (timer_running_) return;
  try {
    std::thread([pool = shared_from_this()] { pool->release_when_idle(); }).detach();
    timer_running_ = true;
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the next block tries again
  }
}

std::byte* MemoryPool::allocate(size_t bytes, Lock& lock) {
  held_ += bytes;
  std::byte* memory = nullptr;
  const auto account = [&] {
    lock.lock();
    if (memory != nullptr) {
      allocated_ += bytes;
      peak_ = std::max(peak_, allocated_);
      return;
    }
    held_ -= bytes;
    // With blocks still out, their return wakes the waiters; waking them now would only have them
    // fail in turn, and wake each other without end.
    if (allocated_ == 0 || !idle_.empty()) {
      ++changes_;
      changed_.notify_all();
    }
  };
  lock.unlock();
  try {
    memory = supply_.allocate(bytes);
  } catch (...) {
    account();
    throw;
  }
  account();
  return memory;
}

void MemoryPool::release_oldest(Lock& lock) {
  const Block block = idle_.front();
  idle_.erase(idle_.begin());
  lock.unlock();
  supply_.release(block.memory, block.bytes);
  lock.lock();
  held_ -= block.bytes;
  allocated_ -= block.bytes;
  ++changes_;
  changed_.notify_all();
}

void MemoryPool::release_when_idle() {
  Lock lock(mutex_);
  while (held_ != 0) {
    const Clock::time_point due =
        (idle_.empty() ? Clock::now() : idle_.front().returned) + idle_time_;
    if (Clock::now() >= due && !idle_.empty()) {
      release_oldest(lock);
    } else {
      lock.unlock();
      std::this_thread::sleep_until(due);
      lock.lock();
    }
  }
  timer_running_ = false;
}

}  // namespace gpufilter
