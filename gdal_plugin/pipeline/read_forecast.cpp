#include "gdal_plugin/pipeline/read_forecast.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "gdal_plugin/pipeline/workers.h"

namespace gpufilter::plugin {
namespace {

/// Decodes the top of a rectangle on the workers, for as long as it lives.
class Preload {
 public:
  Preload() = default;
  Preload(const Preload&) = delete;
  Preload& operator=(const Preload&) = delete;
  ~Preload() {
    for (const auto& task : tasks_) task->cancel();
    for (const auto& task : tasks_) task->wait();
  }

  void start(const Engine& engine, int index, Rect rect, int threads) {
    Source& source = *engine.source;
    if (source.grid().sequential) return;
    const ResultBand& band = engine.layout.bands[index];
    rect = engine.sampling().under(rect);
    const int64_t row_bytes = rect.width * bytes_of(band.path.source.type);
    rect.height = std::min(rect.height, divide_up(int64_t{32} << 20, row_bytes));
    const auto work = [&source, layer = Layer{band.path.source_band},
                       under = band.plan.source_rect(rect)](const std::stop_token& stop) {
      source.preload(layer, under, stop);
    };
    // Each passes over the chunks that another has taken.
    for (int i = 1; i < threads; ++i) {
      offer(tasks_.emplace_back(std::make_shared<Task>(work)), Urgency::ahead, threads);
    }
  }

 private:
  std::vector<std::shared_ptr<Task>> tasks_;
};

/// Without advice, the first request is all there is to go by.
int64_t expected_cells(const ReadForecast& read) {
  constexpr int64_t kGuessedRequests = 16;
  const Size raster = read.engine.size;
  // Each worker has its own handle on a dataset that it reads, and all must choose alike.
  if (Task::inside()) return raster.area();
  if (read.pattern.advised()) return read.pattern.window().area();
  const Rect blocks = snapped(read.request, read.block);
  const bool starts_a_pass = read.request.width == raster.width ||
                             read.request.height == raster.height ||
                             (blocks.x == 0 && blocks.y == 0 && read.request == blocks);
  return starts_a_pass ? raster.area() : std::min(raster.area(), kGuessedRequests * blocks.area());
}

}  // namespace

Rect ReadForecast::expected_area() const {
  return pattern.advised() ? pattern.window() : whole(engine.size);
}

int64_t ReadForecast::cell_bytes() const {
  int64_t bytes = 0;
  for (const ResultLayer layer : layers) {
    bytes += layer.mask ? 1 : bytes_of(engine.layout.bands[layer.band].plan.result().encoding.type);
  }
  return bytes;
}

void ReadForecast::tell_source() const {
  const Rect window = pattern.active() ? pattern.window() : snapped(request, block);
  std::set<int> source_bands;
  for (const ResultLayer layer : layers) {
    for (const int band : engine.layout.bands[layer.band].source_bands) {
      if (band > 0) source_bands.insert(band);
    }
  }
  engine.source->expect({engine.source_rect(engine.layout.plan, window.clipped(whole(engine.size))),
                         static_cast<int>(source_bands.size())});
}

void ReadForecast::choose_device() const {
  constexpr double kSecondsToTakeAByte = 0.15e-9;
  const Plan& plan = engine.layout.plan;
  const int64_t cells = expected_cells(*this);
  const Workload job{
      .cpu_seconds = engine.cpu_seconds(plan, cells),
      .gpu_seconds = [&](const cuda::Card& card) { return engine.gpu_seconds(card, plan, cells); },
      .reader_seconds =
          kSecondsToTakeAByte * static_cast<double>(cells) * result_bytes_per_cell(plan)};
  const int threads = usable_threads(engine.device->threads());
  Preload preload;
  engine.device->choose(job, [&] {
    const Rect first = pattern.advised() ? pattern.window() : snapped(request, block);
    preload.start(engine, layers.begin()->band, first.clipped(whole(engine.size)), threads);
  });
}

bool ReadForecast::streams() const {
  // Filling the cache with fresh pages takes the reader about as long as reading a plain file
  // does. That is wasted on a long pass, unless computing it again would take far longer still.
  constexpr int64_t kLongPass = int64_t{256} << 20;
  constexpr double kSecondsToCacheAByte = 1e-9;
  const int64_t bytes_per_cell = cell_bytes();
  const bool sure =
      pattern.advised() ||
      (pattern.active() && pattern.covered().area() * bytes_per_cell >= kLongPass / 8);
  const int64_t cells = sure ? pattern.window().area() : snapped(request, block).area();
  const int64_t bytes = cells * bytes_per_cell;
  if (bytes <= kLongPass) return false;
  if (bytes > GDALGetCacheMax64()) return true;
  const double seconds = engine.cpu_seconds(engine.layout.bands[layers.begin()->band].plan,
                                            cells * std::ssize(layers)) /
                         engine.device->threads();
  return sure && (engine.device->on_gpu() || seconds < 10 * kSecondsToCacheAByte * bytes);
}

bool ReadForecast::cache_holds_all_bands() const {
  return expected_area().area() * result_bytes_per_cell(engine.layout.plan) <= GDALGetCacheMax64();
}

bool ReadForecast::source_stays_decoded() const {
  const Plan& plan = engine.layout.plan;
  const int64_t bytes =
      engine.source_rect(plan, expected_area()).area() * source_bytes_per_cell(plan);
  return !streams() && std::cmp_less_equal(bytes, ChunkCache::kSharedCapacity / 2);
}

bool ReadForecast::cache_suffices(Size batch) const {
  const int64_t row = pattern.active() ? pattern.window().width * batch.height : 0;
  return std::max(snapped(request, block).area(), row) * cell_bytes() <= GDALGetCacheMax64() / 4;
}

}  // namespace gpufilter::plugin
