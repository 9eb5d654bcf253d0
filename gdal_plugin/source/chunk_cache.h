// Chunks, which are decoded rectangles of a source, shared by the threads that need them.
#pragma once

#include <compare>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "core/run/memory_pool.h"

namespace gpufilter::plugin {

/// GDAL's block cache can't serve here: its blocks belong to one handle, so each worker would
/// decode the halos, strips and other bands that another already has.
class ChunkCache {
 public:
  struct Key {
    uint64_t source = 0;
    int layer = 0;
    int64_t y = 0;
    int64_t x = 0;

    auto operator<=>(const Key&) const = default;
  };
  using Chunk = std::shared_ptr<std::byte>;
  using Load = std::function<void(std::byte*)>;

  /// Of the cache that all sources share: enough for the rows that are being read ahead.
  static constexpr size_t kSharedCapacity = size_t{160} << 20;

  explicit ChunkCache(size_t capacity = kSharedCapacity);

  /// The chunk, which `load` fills if no thread has. If another thread is filling it, this waits
  /// or, without `wait`, returns null.
  Chunk get(const Key& key, size_t bytes, bool wait, const Load& load);

  /// Whether the chunk is there, or being filled.
  [[nodiscard]] bool holds(const Key& key);

  /// Drops the source's chunks that start above that row.
  void forget(uint64_t source, int64_t above);

 private:
  struct Entry {
    Chunk chunk;  ///< null while it loads
    size_t bytes = 0;
    std::list<Key>::iterator use;
  };
  using Entries = std::map<Key, Entry>;

  Entries::iterator erase(Entries::iterator entry);

  size_t capacity_;
  size_t used_ = 0;
  /// With malloc, each worker's arena would grow to the size of the whole cache.
  std::shared_ptr<MemoryPool> memory_;
  std::mutex mutex_;
  std::condition_variable loaded_;
  Entries entries_;
  std::list<Key> by_use_;  ///< the loaded ones, least recently used first
};

}  // namespace gpufilter::plugin
