// Keeps blocks of memory that are dear to make, such as pinned or device memory, for reuse.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

namespace gpufilter {

/// Thread-safe. It must be owned by a shared_ptr, since its blocks and its timer keep it alive.
class MemoryPool : public std::enable_shared_from_this<MemoryPool> {
 public:
  struct Supply {
    std::function<std::byte*(size_t bytes)> allocate;       ///< null if there is no memory
    std::function<void(std::byte*, size_t bytes)> release;  ///< doesn't throw
  };

  /// Blocks that lie unused for `idle_time` go back to the supply.
  MemoryPool(Supply supply, std::chrono::milliseconds idle_time);

  /// A block of at least `bytes`. The pool's blocks, in use or not, never add up to more than
  /// `limit`, so this may wait for one to come back. Null if waiting can't help, because the limit
  /// or the supply is too small. Throws Cancelled if `stop` ends the wait.
  [[nodiscard]] std::shared_ptr<std::byte> acquire(
      size_t bytes, size_t limit = std::numeric_limits<size_t>::max(),
      const std::stop_token& stop = {});

  [[nodiscard]] size_t held() const;
  [[nodiscard]] size_t peak() const;

 private:
  using Clock = std::chrono::steady_clock;
  using Lock = std::unique_lock<std::mutex>;
  struct Block {
    std::byte* memory = nullptr;
    size_t bytes = 0;
    Clock::time_point returned;
  };

  std::shared_ptr<std::byte> lend(const Block& block);
  void take_back(Block block);
  std::byte* allocate(size_t bytes, Lock& lock);
  void release_oldest(Lock& lock);
  void release_when_idle();

  Supply supply_;
  std::chrono::milliseconds idle_time_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Block> idle_;  ///< the longest unused first
  size_t held_ = 0;          ///< with blocks that are being allocated or released
  size_t allocated_ = 0;
  size_t peak_ = 0;
  size_t changes_ = 0;
  bool timer_running_ = false;
};

}  // namespace gpufilter
