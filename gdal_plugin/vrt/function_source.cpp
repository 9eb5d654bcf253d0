#include "gdal_plugin/vrt/function_source.h"

#include <algorithm>
#include <utility>

#include "gdal_plugin/pipeline/workers.h"

namespace gpufilter::plugin {
namespace {

/// What pass-through datasets last did on a thread. The pointers are weak, so that a note that
/// nobody takes doesn't keep files open.
struct LastUse {
  std::weak_ptr<FunctionSource> opened;
  std::weak_ptr<FunctionSource> read;
  Note note;  ///< of that read, without its `origin`
};
thread_local LastUse last_use;

/// A hash of cells spread over the view. It tells a buffer from a later one at the same address.
uint64_t fingerprint_of(const View& view) {
  constexpr int64_t kSamples = 256;
  const int64_t cells = view.rect.area();
  const int bytes = GDALGetDataTypeSizeBytes(view.type);
  uint64_t hash = 0xcbf29ce484222325;
  for (int64_t index = 0; index < cells; index += (cells / kSamples) | 1) {
    const std::byte* cell =
        view.at(view.rect.x + index % view.rect.width, view.rect.y + index / view.rect.width);
    for (int i = 0; i < bytes; ++i)
      hash = (hash ^ std::to_integer<uint64_t>(cell[i])) * 0x100000001b3;
  }
  return hash;
}

}  // namespace

const FilterSpec& FunctionSource::parsed(const std::string& key,
                                         const std::function<FilterSpec()>& parse) {
  const auto found = parsed_.find(key);
  return (found != parsed_.end() ? found : parsed_.emplace(key, parse()).first)->second;
}

FilteredDataset& FunctionSource::filtered(const std::string& key,
                                          const std::function<Chain()>& parse) {
  auto found = filtered_.find(key);
  if (found == filtered_.end()) {
    found = filtered_.emplace(key, FilteredDataset::make(source_, parse(), device_)).first;
    found->second->SetDescription(source_->handles()->name().c_str());
  }
  return *found->second;
}

void FunctionSource::read(const Request& request, std::span<const Layer> layers,
                          int64_t layer_step) {
  const auto buffer_of = [&](size_t index) {
    View view = request.buffer;
    view.data += static_cast<int64_t>(index) * layer_step;
    return view;
  };
  if (request.resamples()) {
    const auto dataset = source_->handles()->any(2);
    for (size_t i = 0; i < layers.size(); ++i) {
      Request{request.window, buffer_of(i), request.extra}.read_from(layers[i].in(*dataset));
    }
    return;
  }

  // A filter ignores these cells, but we can't know that one follows. To lose little time, the
  // workers help to copy them.
  constexpr int64_t kCellsPerPiece = int64_t{1} << 19;
  const Rect& window = request.window;
  const int threads = source_->grid().sequential ? 1 : usable_threads(device_->threads());
  const int64_t most =
      std::clamp<int64_t>(window.area() * std::ssize(layers) / kCellsPerPiece, 1, threads);
  // Where possible no two pieces share a chunk, so that threads don't wait for each other.
  const Size chunk = source_->grid().chunk;
  const bool by_columns = window.width / chunk.width >= most;
  const Size size = by_columns
                        ? Size{round_up(divide_up(window.width, most), chunk.width), window.height}
                        : Size{window.width, divide_up(window.height, most)};
  std::vector<Rect> pieces;
  for_each_piece(window, size, [&](const Rect& piece) { pieces.push_back(piece); });
  in_parallel(pieces.size(), threads, [&](size_t piece) {
    for (size_t i = 0; i < layers.size(); ++i)
      source_->read(layers[i], buffer_of(i).clipped(pieces[piece]));
  });
}

void FunctionSource::anticipate(const Request& request, std::span<const Layer> layers) {
  // GDAL gives a pixel function no progress callback, so it can't be cancelled. This read has one,
  // and so does the waiting for it.
  const Progress progress(request.extra);
  const auto held = lock();
  if (!progress.can_cancel() || request.resamples() || filtered_.size() != 1) return;
  FilteredDataset& dataset = *filtered_.begin()->second;
  const auto& bands = dataset.engine().layout.bands;
  std::vector<ResultLayer> results;
  for (int band = 0; band < std::ssize(bands); ++band) {
    const BandPath& path = bands[band].path;
    if (path.composite || std::ranges::count(layers, path.source_band, &Layer::band) > 0)
      results.push_back({band});
  }
  if (!results.empty()) dataset.pipeline().prepare(request.window, results, progress);
}

void FunctionSource::flush(bool at_closing) {
  const auto held = lock();
  for (const auto& [key, dataset] : filtered_) dataset->FlushCache(at_closing);
  source_->forget();
}

bool Note::delivered(const View& input) const {
  const View& filled = request.buffer;
  return input.data == filled.data && input.type == filled.type && input.rect == filled.rect &&
         input.cell_step == filled.cell_step && input.row_step == filled.row_step &&
         fingerprint_of(input) == fingerprint;
}

void leave_note(const std::shared_ptr<FunctionSource>& origin, int band, const Request& request) {
  last_use.read = origin;
  last_use.note = {nullptr, band, request, fingerprint_of(request.buffer)};
  last_use.note.request.extra.pfnProgress = nullptr;
  last_use.note.request.extra.pProgressData = nullptr;
}

std::optional<Note> take_note() {
  Note note = last_use.note;
  note.origin = std::exchange(last_use.read, {}).lock();
  return note.origin ? std::optional(std::move(note)) : std::nullopt;
}

void note_opening(const std::shared_ptr<FunctionSource>& origin) { last_use.opened = origin; }

std::shared_ptr<FunctionSource> take_opened() { return std::exchange(last_use.opened, {}).lock(); }

}  // namespace gpufilter::plugin
