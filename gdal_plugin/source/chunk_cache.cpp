#include "gdal_plugin/source/chunk_cache.h"

#include <limits>

namespace gpufilter::plugin {

ChunkCache::ChunkCache(size_t capacity)
    : capacity_(capacity),
      memory_(std::make_shared<MemoryPool>(
          MemoryPool::Supply{[](size_t bytes) { return new std::byte[bytes]; },
                             [](const std::byte* memory, size_t) { delete[] memory; }},
          std::chrono::seconds(1))) {}

ChunkCache::Chunk ChunkCache::get(const Key& key, size_t bytes, bool wait, const Load& load) {
  std::unique_lock lock(mutex_);
  for (auto found = entries_.find(key); found != entries_.end(); found = entries_.find(key)) {
    if (found->second.chunk) {
      by_use_.splice(by_use_.end(), by_use_, found->second.use);
      return found->second.chunk;
    }
    if (!wait) return nullptr;
    loaded_.wait(lock);
  }

  std::list<Key> use{key};
  while (used_ + bytes > capacity_ && !by_use_.empty()) erase(entries_.find(by_use_.front()));
  Chunk chunk;
  const auto entry = entries_.emplace(key, Entry{nullptr, bytes, use.begin()}).first;
  used_ += bytes;
  lock.unlock();
  try {
    chunk = memory_->acquire(bytes);
    load(chunk.get());
  } catch (...) {
    lock.lock();
    used_ -= bytes;
    entries_.erase(entry);
    loaded_.notify_all();
    throw;
  }
  lock.lock();
  entry->second.chunk = chunk;
  by_use_.splice(by_use_.end(), use);
  loaded_.notify_all();
  return chunk;
}

bool ChunkCache::holds(const Key& key) {
  const std::scoped_lock lock(mutex_);
  return entries_.contains(key);
}

void ChunkCache::forget(uint64_t source, int64_t above) {
  const std::scoped_lock lock(mutex_);
  auto entry = entries_.lower_bound({source, std::numeric_limits<int>::min()});
  while (entry != entries_.end() && entry->first.source == source) {
    entry = entry->second.chunk && entry->first.y < above ? erase(entry) : std::next(entry);
  }
}

ChunkCache::Entries::iterator ChunkCache::erase(Entries::iterator entry) {
  used_ -= entry->second.bytes;
  by_use_.erase(entry->second.use);
  return entries_.erase(entry);
}

}  // namespace gpufilter::plugin
