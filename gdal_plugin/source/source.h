// A source's pixels, for any number of threads at once.
#pragma once

#include <array>
#include <cstdint>
#include <exception>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "core/system/process.h"
#include "gdal_plugin/source/chunk_cache.h"
#include "gdal_plugin/source/chunk_grid.h"
#include "gdal_plugin/source/layer.h"
#include "gdal_plugin/source/source_handles.h"

namespace gpufilter::plugin {

/// What a reader is about to need. It changes only how a source is read, not the cells.
struct Demand {
  Rect window;
  int bands = std::numeric_limits<int>::max();
};

class Source {
 public:
  /// At `size`, if given: the source as GDAL reduces it, from its overviews where it has them.
  explicit Source(std::shared_ptr<SourceHandles> handles, std::optional<Size> size = {});
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source();

  [[nodiscard]] const std::shared_ptr<SourceHandles>& handles() const { return handles_; }
  [[nodiscard]] Size size() const { return size_; }
  [[nodiscard]] const ChunkGrid& grid() { return storage().grid; }

  /// One of SourceHandles::others, at the same size.
  [[nodiscard]] Source& other(size_t index) { return *others_[index]; }

  /// Here and in `forget`, the others go along.
  void expect(const Demand& demand);

  /// Fills `to`. Columns beyond the raster's sides wrap around. Throws Error, naming the source.
  void read(Layer layer, const View& to, const std::stop_token& stop = {});

  /// Decodes the chunks under `rect` that no other thread is decoding. Not for a sequential source.
  void preload(Layer layer, const Rect& rect, const std::stop_token& stop);

  /// Drops what has been decoded, or only the chunks that lie wholly above a row.
  void forget(std::optional<int64_t> above = {});

 private:
  /// How the source is read. It is worked out at the first read, and again after a fork.
  struct Storage {
    ChunkGrid grid;
    std::vector<GDALDataType> types;
    int most_handles = 1;
    /// Whether GTiff can decode straight into a chunk, and leaves GDAL's cache alone.
    bool bypasses_cache = false;
    /// For chunks so large that they would push everything else out of the shared cache.
    std::unique_ptr<ChunkCache> own_cache;

    std::mutex demand_mutex;
    Demand demand;

    std::mutex warned_mutex;
    std::set<std::string> warned;

    /// Keep two threads from fetching the same piece of a remote source. Pieces take them in turn.
    std::array<std::mutex, 4> fetching;

    // For a source that can only be decoded from the top down.
    std::mutex sequence;
    std::map<int64_t, int64_t> next_row;  ///< to be decoded, for each column of chunks
    std::exception_ptr failure;           ///< repeated if the source can't be reopened
  };

  Storage& storage();
  ChunkCache& cache();
  Demand demand();
  void read_inside(Layer layer, const View& to, const std::stop_token& stop);

  Layer stored_with(Layer layer);

  // These take a layer that `stored_with` gave.
  [[nodiscard]] ChunkCache::Key key_of(Layer layer, const Rect& rect) const;
  size_t bytes_of_chunk(Layer layer, const Rect& rect);
  View view_of(Layer layer, int band, const Rect& rect, std::byte* chunk);
  ChunkCache::Chunk chunk_at(Layer layer, const Rect& rect, bool wait);
  ChunkCache::Chunk chunk_in_sequence(Layer layer, const Rect& rect, const std::stop_token& stop);
  void fetch_chunks_near(Layer layer, const Rect& rect);
  void decode(Layer layer, const Rect& rect, std::byte* chunk);
  void pass_on(const std::string& warning);

  std::shared_ptr<SourceHandles> handles_;
  Size size_;
  uint64_t id_;
  std::vector<std::unique_ptr<Source>> others_;
  PerProcess<Storage> storage_;
};

}  // namespace gpufilter::plugin
