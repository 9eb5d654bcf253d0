#include "gdal_plugin/pipeline/result_store.h"

#include <algorithm>
#include <cstdio>
#include <random>
#include <utility>

#include "core/system/error.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {

std::shared_ptr<ResultStore> ResultStore::open(const std::string& folder, Size block, Keeps keeps) {
  const std::string path = folder + "/.gpufilter-" + std::to_string(std::random_device()());
  VSIVirtualHandleUniquePtr file(VSIFOpenL(path.c_str(), "w+b"));
  if (!file) return nullptr;
  VSIUnlink(path.c_str());
  return std::make_shared<ResultStore>(std::move(file), folder, block, keeps);
}

ResultStore::ResultStore(VSIVirtualHandleUniquePtr file, std::string folder, Size block,
                         Keeps keeps)
    : folder_(std::move(folder)), block_(block), keeps_(keeps), file_(std::move(file)) {}

bool ResultStore::holds(std::span<const int> bands, const Rect& rect) {
  const std::scoped_lock lock(index_mutex_);
  bool all = true;
  for_each_piece(rect, block_, [&](const Rect& block) {
    for (const int band : bands) all = all && by_block_.contains({band, block.y, block.x});
  });
  return all;
}

bool ResultStore::save(int band, const Tile& tile) {
  if (holds({&band, 1}, tile.rect)) return true;
  const std::scoped_lock file_lock(file_mutex_);
  if (!works_) return false;
  const auto write = [&](const void* data, int64_t bytes) {
    return data == nullptr || file_->Write(data, bytes, 1) == 1;
  };
  if (file_->Seek(end_, SEEK_SET) != 0 ||
      !write(tile.cells, tile.rect.area() * bytes_of(tile.type)) ||
      !write(tile.mask, tile.rect.area()) || file_->Flush() != 0) {
    give_up();
    return false;
  }
  const Record record{tile.rect, std::exchange(end_, file_->Tell())};
  const std::scoped_lock index_lock(index_mutex_);
  for_each_piece(tile.rect, block_,
                 [&](const Rect& block) { by_block_[{band, block.y, block.x}] = record; });
  return true;
}

bool ResultStore::load(int band, const Tile& tile) {
  const std::scoped_lock file_lock(file_mutex_);
  if (!holds({&band, 1}, tile.rect)) return false;
  // Only a thread that has the file's lock changes the index.
  std::map<vsi_l_offset, Rect> records;
  for_each_piece(tile.rect, block_, [&](const Rect& block) {
    const Record& record = by_block_.at({band, block.y, block.x});
    records.emplace(record.start, record.rect);
  });
  const bool loaded = std::ranges::all_of(records, [&](const auto& record) {
    const auto& [start, rect] = record;
    return read_overlap(rect, start, View::cells_of(tile)) &&
           (!tile.mask ||
            read_overlap(rect, start + rect.area() * bytes_of(tile.type), View::mask_of(tile)));
  });
  if (!loaded) give_up();
  return loaded;
}

bool ResultStore::read_overlap(const Rect& stored, vsi_l_offset start, const View& to) {
  const Rect part = stored.clipped(to.rect);
  const int64_t rows = part.width == stored.width && part.width == to.rect.width ? part.height : 1;
  for (int64_t y = part.y; y < part.bottom(); y += rows) {
    const int64_t skipped = (y - stored.y) * stored.width + (part.x - stored.x);
    if (file_->Seek(start + skipped * to.cell_step, SEEK_SET) != 0 ||
        file_->Read(to.at(part.x, y), rows * part.width * to.cell_step, 1) != 1) {
      return false;
    }
  }
  return true;
}

void ResultStore::give_up() {
  works_ = false;
  file_.reset();
  {
    const std::scoped_lock lock(index_mutex_);
    by_block_.clear();
  }
  warn_of_no_room(folder_);
}

void ResultStore::warn_of_no_room(const std::string& folder) {
  warn(std::string(kMessagePrefix) + "there is no room for a temporary file in " + folder +
       ", so cells may be computed more than once; set CPL_TMPDIR to another folder");
}

}  // namespace gpufilter::plugin
