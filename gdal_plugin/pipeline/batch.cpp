#include "gdal_plugin/pipeline/batch.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "gdal_plugin/pipeline/workers.h"

namespace gpufilter::plugin {
namespace {

struct InFlight {
  std::atomic<int64_t> bytes = 0;
};

/// Counts towards the bytes in flight while it lives.
class Share {
 public:
  explicit Share(int64_t bytes) : total_(process_wide<InFlight>().get()), bytes_(bytes) {
    total_.bytes += bytes_;
  }
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() { total_.bytes -= bytes_; }

 private:
  InFlight& total_;
  int64_t bytes_;
};

/// Empty unless the engine's store has them all.
std::vector<OwnedTile> load_results(const Engine& engine, Backend& backend,
                                    const std::vector<int>& bands, const Plan& plan,
                                    const Rect& rect) {
  if (!engine.store || !engine.store->holds(bands, rect)) return {};
  std::vector<OwnedTile> results = allocate_results(backend, plan, rect);
  for (size_t i = 0; i < bands.size(); ++i) {
    if (!engine.store->load(bands[i], results[i].tile)) return {};
  }
  return results;
}

}  // namespace

struct Batch::Output {
  explicit Output(int64_t bytes) : share(bytes) {}

  Share share;
  std::vector<OwnedTile> results;
};

int64_t Batch::bytes_in_flight() { return process_wide<InFlight>().get().bytes; }

Batch::Batch(std::shared_ptr<const Engine> engine, std::vector<int> bands, Plan plan,
             const Rect& rect)
    : bands_(std::move(bands)), plan_(std::make_shared<const Plan>(std::move(plan))), rect_(rect) {
  const int64_t result_bytes = rect.area() * result_bytes_per_cell(*plan_);
  output_ = std::make_shared<Output>(result_bytes);
  const int64_t bytes = bytes_to_compute(*engine, *plan_, rect);
  const int threads = usable_threads(engine->device->threads());
  // Few batches with a large halo fit in memory at once, so the CPU's threads share each one.
  const auto strips = static_cast<int>(std::clamp<int64_t>(threads * bytes / kBudget, 1, threads));
  task_ = std::make_shared<Task>([engine = std::move(engine),
                                  share = std::make_shared<Share>(bytes - result_bytes),
                                  output = output_, bands = bands_, plan = plan_, rect, strips,
                                  threads](const std::stop_token& stop) {
    engine->device->run([&](Backend& backend) {
      output->results = load_results(*engine, backend, bands, *plan, rect);
      if (!output->results.empty()) return;
      output->results = compute(*engine, backend, *plan, rect,
                                engine->device->on_gpu() ? 1 : strips, threads, stop);
      if (!engine->store || !engine->store->keeps_all()) return;
      for (size_t i = 0; i < bands.size(); ++i) {
        engine->store->save(bands[i], output->results[i].tile);
      }
    });
  });
}

const Tile* Batch::result(int band) const {
  if (!task_->done() || output_->results.empty()) return nullptr;
  return &output_->results[std::ranges::find(bands_, band) - bands_.begin()].tile;
}

}  // namespace gpufilter::plugin
