#include "gdal_plugin/source/source.h"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "core/system/error.h"
#include "gdal_plugin/source/dirty_blocks.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {
namespace {

std::atomic<uint64_t> next_id = 0;

}  // namespace

Source::Source(std::shared_ptr<SourceHandles> handles, std::optional<Size> size)
    : handles_(std::move(handles)), size_(size.value_or(handles_->size())), id_(next_id++) {
  for (const auto& other : handles_->others())
    others_.push_back(std::make_unique<Source>(other, size_));
}

Source::~Source() { forget(); }

void Source::expect(const Demand& demand) {
  for (const auto& other : others_) other->expect({demand.window, 1});
  const std::scoped_lock lock(storage().demand_mutex);
  storage().demand = demand;
}

void Source::read(Layer layer, const View& to, const std::stop_token& stop) {
  for (int64_t x = to.rect.x; x < to.rect.right();) {
    const int64_t column = floor_mod(x, size_.width);
    View piece = to.clipped({x, to.rect.y, size_.width - column, to.rect.height});
    x = piece.rect.right();
    piece.rect.x = column;
    read_inside(layer, piece, stop);
  }
}

void Source::preload(Layer layer, const Rect& rect, const std::stop_token& stop) {
  const Size chunk = grid().chunk;
  for_each_piece(snapped(rect.clipped(whole(size_)), chunk), chunk, [&](const Rect& piece) {
    if (!stop.stop_requested()) chunk_at(stored_with(layer), piece, false);
  });
}

void Source::forget(std::optional<int64_t> above) {
  for (const auto& other : others_) other->forget(above);
  if (storage_.find()) cache().forget(id_, above ? *above - grid().chunk.height + 1 : size_.height);
}

Source::Storage& Source::storage() {
  return storage_.get([this] {
    const auto dataset = handles_->any(2);
    const SourceFiles* files = handles_->files();
    const ChunkGrid grid = ChunkGrid::of(*dataset, size_, files ? &files->names() : nullptr);
    std::vector<GDALDataType> types;
    for (GDALRasterBand* band : dataset->GetBands()) types.push_back(band->GetRasterDataType());

    // Each handle keeps a decoding buffer of about a chunk's size.
    constexpr size_t kHandleBytes = size_t{64} << 20;
    const auto most_handles =
        static_cast<int>(std::clamp<size_t>(kHandleBytes / grid.bytes, 1, 256));

    GDALRasterBand& first = *dataset->GetRasterBand(1);
    const bool bypasses_cache =
        size_ == handles_->size() && !grid.interleaved && !grid.remote &&
        EQUAL(dataset->GetDriverName(), "GTiff") && dataset->GetAccess() == GA_ReadOnly &&
        block_of(first).width == grid.chunk.width && (first.GetMaskFlags() & GMF_PER_DATASET) == 0;

    // A batch with its halo touches up to nine chunks.
    std::unique_ptr<ChunkCache> own_cache;
    if (9 * grid.bytes > ChunkCache::kSharedCapacity) {
      own_cache = std::make_unique<ChunkCache>(
          std::max<size_t>(2 * ChunkCache::kSharedCapacity, GDALGetCacheMax64()));
    }
    return Storage{grid, std::move(types), grid.sequential ? 1 : most_handles, bypasses_cache,
                   std::move(own_cache)};
  });
}

ChunkCache& Source::cache() {
  const auto& own = storage().own_cache;
  return own ? *own : process_wide<ChunkCache>().get();
}

Demand Source::demand() {
  const std::scoped_lock lock(storage().demand_mutex);
  return storage().demand;
}

void Source::read_inside(Layer layer, const View& to, const std::stop_token& stop) {
  const ChunkGrid& chunks = grid();
  const Layer stored = stored_with(layer);
  const auto copy = [&](const Rect& rect, bool wait) {
    if (stop.stop_requested()) throw Cancelled();
    const ChunkCache::Chunk chunk =
        chunks.sequential ? chunk_in_sequence(stored, rect, stop) : chunk_at(stored, rect, wait);
    if (chunk) copy_overlap(view_of(stored, layer.band, rect, chunk.get()), to);
    return chunk != nullptr;
  };
  // Chunks that another thread is decoding come last, so that threads which need the same strips
  // decode different ones rather than wait.
  std::vector<Rect> passed_over;
  for_each_piece(snapped(to.rect, chunks.chunk), chunks.chunk, [&](const Rect& rect) {
    if (!copy(rect, false)) passed_over.push_back(rect);
  });
  for (const Rect& rect : passed_over) copy(rect, true);
}

/// The layer whose chunks hold `layer`. Interleaved bands share their chunks, unless the reader
/// wants so few that copying the others would take most of the time.
Layer Source::stored_with(Layer layer) {
  constexpr int64_t kSpareBands = 16;
  const Storage& state = storage();
  if (!state.grid.interleaved || layer.mask) return layer;
  // A sequential decoder would start from the top for each band that is read alone. Behind a VRT,
  // GDAL's cache keeps the other bands.
  const bool few = state.grid.sequential ? state.grid.wrapped && demand().bands == 1
                                         : demand().bands * kSpareBands < std::ssize(state.types);
  return few ? layer : Layer{0};
}

ChunkCache::Key Source::key_of(Layer layer, const Rect& rect) const {
  return {id_, layer.mask ? -layer.band : layer.band, rect.y, rect.x};
}

size_t Source::bytes_of_chunk(Layer layer, const Rect& rect) {
  const std::vector<GDALDataType>& types = storage().types;
  if (layer.mask) return rect.area();
  return rect.area() * GDALGetDataTypeSizeBytes(types[std::max(layer.band, 1) - 1]) *
         (layer.band == 0 ? types.size() : 1);
}

View Source::view_of(Layer layer, int band, const Rect& rect, std::byte* chunk) {
  View view = View::packed(rect, layer.mask ? GDT_Byte : storage().types[band - 1], chunk);
  if (layer.band == 0) view.data += (band - 1) * rect.height * view.row_step;
  return view.clipped(whole(size_));
}

ChunkCache::Chunk Source::chunk_at(Layer layer, const Rect& rect, bool wait) {
  if (grid().remote && !grid().sequential && !cache().holds(key_of(layer, rect))) {
    fetch_chunks_near(layer, rect);
  }
  return cache().get(key_of(layer, rect), bytes_of_chunk(layer, rect), wait,
                     [&](std::byte* chunk) { decode(layer, rect, chunk); });
}

ChunkCache::Chunk Source::chunk_in_sequence(Layer layer, const Rect& rect,
                                            const std::stop_token& stop) {
  // Keep the chunks above too: the decoder goes through them anyway, and a batch that started late
  // may want them. In a VRT they may come from other files, so there start at the reader's window.
  Storage& state = storage();
  const auto kept = static_cast<int64_t>(ChunkCache::kSharedCapacity / 2 / state.grid.bytes);
  int64_t top = rect.y - kept * rect.height;
  if (state.grid.wrapped) {
    const Rect wanted = demand().window;
    top = std::max(top, wanted.empty() ? rect.y : snapped(wanted, rect.size()).y);
  }
  const std::scoped_lock lock(state.sequence);
  for (int64_t y = std::max(state.next_row[rect.x], top); y < rect.y; y += rect.height) {
    if (stop.stop_requested()) throw Cancelled();
    try {
      chunk_at(layer, {rect.x, y, rect.width, rect.height}, true);
    } catch (const Error&) {
      break;  // It is for the read that needs those rows to report.
    }
  }
  return chunk_at(layer, rect, true);
}

/// Loads `rect` together with the nearby chunks that the reader will need, so that GDAL can join
/// their network requests.
void Source::fetch_chunks_near(Layer layer, const Rect& rect) {
  constexpr int64_t kFetchBytes = int64_t{16} << 20;
  const Size chunk = rect.size();
  const Rect wanted = snapped(demand().window.clipped(whole(size_)), chunk);
  if (!covers(wanted, rect)) return;
  const auto most = divide_up(kFetchBytes, static_cast<int64_t>(bytes_of_chunk(layer, rect)));
  const int64_t columns = std::min(wanted.width / chunk.width, 2 * most);
  const Size size{columns * chunk.width, divide_up(most, columns) * chunk.height};
  const int64_t column = (rect.x - wanted.x) / size.width;
  const int64_t row = (rect.y - wanted.y) / size.height;
  const Rect fetched{wanted.x + column * size.width, wanted.y + row * size.height, size.width,
                     size.height};

  Storage& state = storage();
  const std::scoped_lock lock(state.fetching[(row + column) % state.fetching.size()]);
  Rect missing;
  for_each_piece(fetched.clipped(wanted), chunk, [&](const Rect& piece) {
    if (!cache().holds(key_of(layer, piece))) missing = missing.joined(piece);
  });
  if (missing == rect || !covers(missing, rect)) return;
  std::vector<std::byte> cells(bytes_of_chunk(layer, missing));
  try {
    decode(layer, missing, cells.data());
  } catch (const Error&) {
    return;  // The bad block may be one that this read can do without.
  }
  const int first = std::max(layer.band, 1);
  const int last = layer.band == 0 ? static_cast<int>(state.types.size()) : first;
  for_each_piece(missing, chunk, [&](const Rect& piece) {
    cache().get(key_of(layer, piece), bytes_of_chunk(layer, piece), false, [&](std::byte* to) {
      for (int band = first; band <= last; ++band) {
        copy_overlap(view_of(layer, band, missing, cells.data()), view_of(layer, band, piece, to));
      }
    });
  });
}

void Source::decode(Layer layer, const Rect& rect, std::byte* chunk) {
  Storage& state = storage();
  const View to = view_of(layer, std::max(layer.band, 1), rect, chunk);
  const bool sequential = state.grid.sequential;
  if (sequential && !layer.mask) state.next_row[rect.x] = rect.bottom();

  const bool direct = state.bypasses_cache && !layer.mask;
  std::optional<SpareDirtyBlocks> spare;
  if (!direct) spare.emplace();
  // Reading one interleaved band caches the others for that handle only, so use a single handle.
  const bool one_of_many = state.grid.interleaved && layer.band != 0 && !layer.mask;
  auto dataset = handles_->any(one_of_many ? 1 : state.most_handles);
  if (state.failure && !handles_->reopens()) std::rethrow_exception(state.failure);
  try {
    checked(
        [&] {
          return direct ? layer.read_blocks(*dataset, to)
                        : layer.read(*dataset, size_, to, rect.height * to.row_step,
                                     dataset.borrowed());
        },
        [&] { return "cannot read " + handles_->name(); }, FileErrors::pass,
        [&](const std::string& warning) { pass_on(warning); });
  } catch (const Error&) {
    dataset.spoil();
    if (sequential) state.failure = std::current_exception();
    throw;
  }
}

/// Where the source is itself filtered, each handle on it would give our warnings again.
void Source::pass_on(const std::string& warning) {
  if (warning.starts_with(kMessagePrefix)) {
    const std::scoped_lock lock(storage().warned_mutex);
    if (!storage().warned.insert(warning).second) return;
  }
  warn(warning);
}

}  // namespace gpufilter::plugin
