// Results that are kept in a temporary file, so that no reader has them computed twice.
#pragma once

#include <cpl_vsi_virtual.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <tuple>

#include "core/raster/tile.h"
#include "gdal_plugin/support/view.h"

namespace gpufilter::plugin {

/// Any thread may use it. Rectangles are whole blocks, clipped to the raster. Bands are indices in
/// ResultLayout::bands.
class ResultStore {
 public:
  /// Every result, or only those that have to leave memory before they are read.
  enum class Keeps : uint8_t { all, unread };

  /// Null if no file can be made in `folder`. The file has no name, so it goes when it is closed,
  /// however the process ends.
  [[nodiscard]] static std::shared_ptr<ResultStore> open(const std::string& folder, Size block,
                                                         Keeps keeps);
  ResultStore(VSIVirtualHandleUniquePtr file, std::string folder, Size block, Keeps keeps);

  static void warn_of_no_room(const std::string& folder);

  [[nodiscard]] bool keeps_all() const { return keeps_ == Keeps::all; }
  [[nodiscard]] bool holds(std::span<const int> bands, const Rect& rect);

  /// Whether the file still serves. After its first fault it is dropped, with a warning, so that
  /// the job can go on and the output has its room.
  [[nodiscard]] bool works() const { return works_; }

  // These return whether they succeeded. Tiles have no gaps between their rows.
  bool save(int band, const Tile& tile);
  [[nodiscard]] bool load(int band, const Tile& tile);

 private:
  /// A tile as it lies in the file: its rows of cells, and then those of its mask.
  struct Record {
    Rect rect;
    vsi_l_offset start = 0;
  };
  using Key = std::tuple<int, int64_t, int64_t>;

  // These need the file's lock.
  bool read_overlap(const Rect& stored, vsi_l_offset start, const View& to);
  void give_up();

  std::string folder_;
  Size block_;
  Keeps keeps_;
  std::atomic<bool> works_ = true;

  std::mutex file_mutex_;
  VSIVirtualHandleUniquePtr file_;
  vsi_l_offset end_ = 0;

  /// Apart from the file's, so that the reading thread never waits for the disk.
  std::mutex index_mutex_;
  std::map<Key, Record> by_block_;
};

}  // namespace gpufilter::plugin
