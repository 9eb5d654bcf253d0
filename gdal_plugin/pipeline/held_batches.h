// A dataset's batches that are on their way, or done and not yet finished with.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "gdal_plugin/pipeline/batch.h"

namespace gpufilter::plugin {

struct HeldBatch {
  Batch batch;
  /// For each band that a reader has asked for, the cells that it has taken.
  std::map<int, int64_t> delivered;
  std::set<int> cached;  ///< the bands that have been copied to GDAL's cache
};

class HeldBatches {
 public:
  /// The right to call the other functions. Throws Error if this thread has it already.
  class Use {
   public:
    explicit Use(HeldBatches& batches);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    HeldBatches& held_;
    std::scoped_lock<std::recursive_mutex> lock_;
  };

  explicit HeldBatches(Size block);
  HeldBatches(const HeldBatches&) = delete;
  HeldBatches& operator=(const HeldBatches&) = delete;
  ~HeldBatches();

  /// Whether `bytes` more fit in `budget`, if need be at the cost of datasets that lie idle.
  [[nodiscard]] bool has_room(int64_t bytes, int64_t budget);

  HeldBatch& add(Batch batch);

  /// The batch that holds the band's block at that position, or null.
  [[nodiscard]] HeldBatch* find(int band, const Rect& block);

  void for_each(const std::function<void(HeldBatch&)>& visit) {
    for (HeldBatch& held : batches_) visit(held);
  }

  void drop(const HeldBatch& held);

  /// Offers each batch, oldest first, and drops it if `unwanted` says so.
  void drop_if(const std::function<bool(HeldBatch&)>& unwanted);

  /// Stops and drops every batch.
  void clear();

 private:
  using Batches = std::list<HeldBatch>;
  using Key = std::tuple<int, int64_t, int64_t>;

  [[nodiscard]] Key key(int band, const Rect& block) const {
    return {band, block.y / block_.height, block.x / block_.width};
  }
  Batches::iterator erase(Batches::iterator held);

  Size block_;
  Batches batches_;
  std::map<Key, Batches::iterator> by_block_;
  std::recursive_mutex mutex_;
  bool in_use_ = false;
  std::chrono::steady_clock::time_point last_use_;
};

}  // namespace gpufilter::plugin
