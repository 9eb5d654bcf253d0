// Serves a dataset's reads from GDAL's cache and from batches, which it starts ahead of the reader.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "gdal_plugin/pipeline/batch.h"
#include "gdal_plugin/pipeline/block_cache.h"
#include "gdal_plugin/pipeline/held_batches.h"
#include "gdal_plugin/pipeline/read_forecast.h"
#include "gdal_plugin/pipeline/read_pattern.h"
#include "gdal_plugin/support/progress.h"

namespace gpufilter::plugin {

struct Target {
  ResultLayer layer;
  View view;
};

/// One thread at a time calls it, and only that thread touches GDAL's cache.
class Pipeline {
 public:
  Pipeline(std::shared_ptr<const Engine> engine, BlockCache cache);

  /// Computes nothing yet: GDAL also advises when it copies to a VRT, and then never reads.
  void advise(const Rect& window);

  /// As `advise`, unless the window is part of one that has been advised.
  void expect(const Rect& window);

  /// Fills the targets, whose views all cover the same rectangle.
  void read(std::span<const Target> targets, const Progress& own);

  /// Waits for the start of a rectangle, as much as fits in memory, so that a `read` need not.
  void prepare(const Rect& rect, const std::vector<ResultLayer>& layers, const Progress& progress);

  /// For a reader that puts what it gets in GDAL's cache itself. Only the rest is then cached here.
  void leave_caching_to_reader(bool leave) { reader_caches_ = leave; }

  /// Whether the reader is on a pass so long that its results are not worth caching.
  [[nodiscard]] bool streaming() const { return streaming_; }

 private:
  /// One layer's part of a cell of the batch grid.
  struct LayerPiece {
    ResultLayer layer;
    Rect blocks;
  };
  enum class Need : uint8_t { now, soon, ahead };

  /// Runs the body of a read. If it fails, no batch and no guess about the reader is kept.
  void attempt(const std::function<void()>& body);
  void begin(const Rect& request, const std::vector<ResultLayer>& layers);
  void foresee();
  void forget_source_above(int64_t top);
  [[nodiscard]] ReadForecast forecast() const {
    return {*engine_, pattern_, layers_, request_, cache_.block()};
  }
  [[nodiscard]] std::vector<LayerPiece> pieces_of(const Rect& request,
                                                  const std::vector<ResultLayer>& layers) const;

  bool schedule(const LayerPiece& piece, Need need);
  [[nodiscard]] std::vector<int> bands_to_compute(int band, const Rect& rect);
  bool start(int band, const Rect& rect, Need need);
  void read_ahead();

  void deliver(const LayerPiece& piece, const View& to, const std::function<void()>& poll);
  void await(HeldBatch& held, const std::function<void()>& poll);
  void cache(HeldBatch& held, int band);
  [[nodiscard]] bool is_read(int band) const {
    return layers_.contains({band}) || layers_.contains({band, true});
  }
  [[nodiscard]] bool is_stored(int band, const Rect& block) const {
    return engine_->store && engine_->store->holds({&band, 1}, block);
  }
  bool retire(HeldBatch& held);

  std::shared_ptr<const Engine> engine_;
  BlockCache cache_;
  Size raster_;
  ReadPattern pattern_;
  HeldBatches held_;

  Size batch_;
  Rect request_;
  Rect demanded_;  ///< the part of the request that is not yet delivered, in whole rows
  std::set<ResultLayer> layers_;     ///< that the reader is going through
  std::map<int, Rect> last_served_;  ///< for each band that has ever been asked for
  std::deque<LayerPiece> ahead_;     ///< not yet started
  Rect ahead_from_;                  ///< the cells of the batch grid that `ahead_` follows
  bool streaming_ = false;
  bool reader_caches_ = false;
  bool cache_suffices_ = false;
  bool large_ = false;  ///< whether the request is too large to keep its batches for a repeat
};

}  // namespace gpufilter::plugin
