#include "gdal_plugin/pipeline/pipeline.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "gdal_plugin/pipeline/batch_size.h"
#include "gdal_plugin/pipeline/workers.h"
#include "gdal_plugin/source/dirty_blocks.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {
namespace {

/// Covers the marked blocks of `area` with few rectangles, and no others.
std::vector<Rect> rectangles(const Rect& area, Size block, std::vector<bool> marked) {
  const int64_t columns = divide_up(area.width, block.width);
  const int64_t rows = divide_up(area.height, block.height);
  const auto take = [&](int64_t row, int64_t from, int64_t to) {
    const auto first = marked.begin() + row * columns;
    if (std::find(first + from, first + to, false) != first + to) return false;
    std::fill(first + from, first + to, false);
    return true;
  };
  std::vector<Rect> found;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      int64_t right = column;
      while (right < columns && take(row, right, right + 1)) ++right;
      if (right == column) continue;
      int64_t bottom = row + 1;
      while (bottom < rows && take(bottom, column, right)) ++bottom;
      found.push_back(Rect{area.x + column * block.width, area.y + row * block.height,
                           (right - column) * block.width, (bottom - row) * block.height}
                          .clipped(area));
    }
  }
  return found;
}

View view_of(const Tile& tile, bool mask) {
  return mask ? View::mask_of(tile) : View::cells_of(tile);
}

bool may_take_long(const Engine& engine, const Batch& batch) {
  Source& source = *engine.source;
  return engine.cpu_seconds(batch.plan(), batch.rect().area()) >= 0.2 ||
         (source.grid().computed && source.handles()->allows_reading_ahead());
}

}  // namespace

Pipeline::Pipeline(std::shared_ptr<const Engine> engine, BlockCache cache)
    : engine_(std::move(engine)),
      cache_(std::move(cache)),
      raster_(engine_->size),
      pattern_(raster_, cache_.block()),
      held_(cache_.block()) {}

void Pipeline::advise(const Rect& window) { pattern_.advise(window); }

void Pipeline::expect(const Rect& window) {
  if (!pattern_.advice() || !covers(*pattern_.advice(), window)) advise(window);
}

void Pipeline::read(std::span<const Target> targets, const Progress& own) {
  // A read within a task is cancelled with the task.
  const Progress progress = Task::inside() ? own : DefaultProgress::unless(own);
  attempt([&] {
    std::vector<ResultLayer> layers;
    for (const Target& target : targets) layers.push_back(target.layer);
    const Rect request = targets.front().view.rect;
    cache_.set_unfilled(targets.front().view.data);
    begin(request, layers);

    const std::vector<LayerPiece> pieces = pieces_of(request, layers);
    size_t started = 0;
    for (size_t next = 0; next < pieces.size(); ++next) {
      demanded_ = request.clipped({0, pieces[next].blocks.y, raster_.width, raster_.height});
      started = std::max(started, next);
      while (started < pieces.size() && schedule(pieces[started], Need::soon)) ++started;
      if (started == pieces.size()) read_ahead();

      const double done = static_cast<double>(next) / static_cast<double>(pieces.size());
      const auto poll = [&] { progress.report(done); };
      if (next > 0) poll();
      deliver(pieces[next], targets[next % targets.size()].view,
              progress.can_cancel() ? std::function<void()>(poll) : nullptr);
    }
    for (const ResultLayer layer : layers) last_served_[layer.band] = request;
    read_ahead();
    progress.report(1);
  });
}

void Pipeline::prepare(const Rect& rect, const std::vector<ResultLayer>& layers,
                       const Progress& progress) {
  attempt([&] {
    cache_.set_unfilled(nullptr);
    begin(rect, layers);
    const std::vector<LayerPiece> pieces = pieces_of(rect, layers);
    if (std::ranges::all_of(pieces,
                            [&](const LayerPiece& piece) { return schedule(piece, Need::soon); })) {
      read_ahead();
    }
    const auto poll = [&] { progress.report(0); };
    held_.for_each([&](HeldBatch& held) {
      if (!overlap(held.batch.rect(), rect)) return;
      poll();
      await(held, poll);
    });
  });
}

void Pipeline::attempt(const std::function<void()>& body) {
  const HeldBatches::Use use(held_);
  try {
    body();
  } catch (...) {
    held_.clear();
    pattern_ = ReadPattern(raster_, cache_.block());
    throw;
  }
  engine_->device->report_fallback();
  DeviceWitness::tell(*engine_->device);
  engine_->device->intensity_check().report(engine_->source->handles()->name());
}

void Pipeline::begin(const Rect& request, const std::vector<ResultLayer>& layers) {
  trim_block_cache();
  request_ = demanded_ = request;
  const ReadPattern::Step step = pattern_.note(request);
  if (step == ReadPattern::Step::jump) layers_.clear();
  const size_t known_layers = layers_.size();
  layers_.insert(layers.begin(), layers.end());
  for (const ResultLayer layer : layers) last_served_[layer.band] = {};
  const bool new_layers = layers_.size() > known_layers;
  if (step == ReadPattern::Step::repeat && !new_layers) return;

  forecast().tell_source();
  if (!engine_->device->chosen()) forecast().choose_device();
  if (step == ReadPattern::Step::jump) {
    const Size previous = std::exchange(batch_, batch_size(*engine_, cache_.block()));
    if (batch_ != previous) engine_->describe(batch_);
  }
  streaming_ = forecast().streams();
  cache_suffices_ = forecast().cache_suffices(batch_);
  large_ = request.area() * forecast().cell_bytes() > Batch::kBudget / 2;

  held_.drop_if([&](HeldBatch& held) {
    const Rect& rect = held.batch.rect();
    const bool wanted =
        overlap(rect, request) || (step != ReadPattern::Step::jump && !pattern_.passed(rect));
    return !wanted && retire(held);
  });
  // What lies ahead changes little while the reader stays within the same batches.
  if (new_layers || snapped(request, batch_) != ahead_from_) foresee();
}

void Pipeline::foresee() {
  const Rect from = snapped(request_, batch_);
  if (streaming_ && from.y > ahead_from_.y && from.y <= pattern_.top()) forget_source_above(from.y);
  ahead_.clear();
  ahead_from_ = pattern_.active() ? from : Rect{};
  const int threads = usable_threads(engine_->device->threads());
  if (threads == 1 || !engine_->source->handles()->allows_reading_ahead()) return;

  // The rest of these batches, and then a row or a request. With the row that the reader holds
  // there should be two batches for every thread. More would only take memory.
  const int64_t row = pattern_.window().width * batch_.height;
  const int64_t asked = snapped(request_, cache_.block()).area();
  const int64_t wanted = std::max(from.area() - asked + std::max(row, asked) + batch_.area(),
                                  2 * threads * batch_.area() - row);
  const int64_t allowed = std::max(Batch::kAheadBudget / forecast().cell_bytes(), batch_.area());
  for (const Rect& piece : pattern_.upcoming(batch_, std::min(wanted, allowed))) {
    for (const ResultLayer layer : layers_) ahead_.push_back({layer, piece});
  }
}

/// The reader has come to the row of batches at `top`. That needs the halo above it until computed.
void Pipeline::forget_source_above(int64_t top) {
  const Rect row = pattern_.window().clipped({0, top, raster_.width, batch_.height});
  const auto is_computed = [&](const LayerPiece& piece) {
    const HeldBatch* held = held_.find(piece.layer.band, piece.blocks);
    return held && held->batch.result(piece.layer.band) && covers(held->batch.rect(), piece.blocks);
  };
  const bool computed =
      std::ranges::all_of(pieces_of(row, {layers_.begin(), layers_.end()}), is_computed);
  const int64_t halo = engine_->layout.plan.halo().height;
  const Sampling sampling = engine_->sampling();
  engine_->source->forget(
      std::min(sampling.row(top), sampling.row(top + (computed ? batch_.height : 0)) - halo));
}

std::vector<Pipeline::LayerPiece> Pipeline::pieces_of(
    const Rect& request, const std::vector<ResultLayer>& layers) const {
  const Rect blocks = snapped(request, cache_.block()).clipped(whole(raster_));
  std::vector<LayerPiece> pieces;
  for_each_piece(snapped(blocks, batch_), batch_, [&](const Rect& piece) {
    for (const ResultLayer layer : layers) pieces.push_back({layer, piece.clipped(blocks)});
  });
  return pieces;
}

/// Starts batches for the piece's missing blocks. Returns false if memory doesn't allow them all.
bool Pipeline::schedule(const LayerPiece& piece, Need need) {
  const HeldBatch* held = held_.find(piece.layer.band, piece.blocks);
  if (held && covers(held->batch.rect(), piece.blocks)) return true;
  std::vector<bool> to_compute;
  std::vector<bool> to_load;
  for_each_piece(piece.blocks, cache_.block(), [&](const Rect& block) {
    const bool missing = (need != Need::ahead || !pattern_.reached(block)) &&
                         !held_.find(piece.layer.band, block) && !cache_.holds(piece.layer, block);
    to_load.push_back(missing && is_stored(piece.layer.band, block));
    to_compute.push_back(missing && !to_load.back());
  });
  const auto start_all = [&](std::vector<bool>& marked) {
    return std::ranges::all_of(
        rectangles(piece.blocks, cache_.block(), std::move(marked)),
        [&](const Rect& rect) { return start(piece.layer.band, rect, need); });
  };
  return start_all(to_compute) && start_all(to_load);
}

/// The band, and those of its group that are wanted and lack the same blocks.
std::vector<int> Pipeline::bands_to_compute(int band, const Rect& rect) {
  const ResultLayout& layout = engine_->layout;
  std::vector<int> bands = layout.groups[layout.bands[band].group];
  if (bands.size() == 1) return bands;
  // Bands that are not being read come along for a reader that has gone from one to another, or
  // that would have to read the source again if it did.
  const bool goes_by_band =
      std::ranges::count_if(bands, [&](int one) { return last_served_.contains(one); }) > 1;
  // One date of several takes nearly the work of them all.
  const bool shares_work = layout.bands[band].path.mixes_bands();
  const bool has_room = forecast().cache_holds_all_bands() ||
                        (shares_work && engine_->store && engine_->store->works());
  const bool takes_all = has_room &&
                         !std::ranges::all_of(bands, [&](int one) { return is_read(one); }) &&
                         (shares_work || goes_by_band || !forecast().source_stays_decoded());
  std::erase_if(bands, [&](int other) {
    if (other == band) return false;
    const bool awaited = is_read(other) && !overlap(last_served_.at(other), rect);
    if (!takes_all && !awaited) return true;
    bool held = false;
    bool cached = true;
    for_each_piece(rect, cache_.block(), [&](const Rect& block) {
      held = held || held_.find(other, block) || is_stored(other, block) != is_stored(band, block);
      cached = cached && cache_.holds({other}, block);
    });
    return held || cached;
  });
  return bands;
}

bool Pipeline::start(int band, const Rect& rect, Need need) {
  std::vector<int> bands = bands_to_compute(band, rect);
  Plan plan = engine_->layout.plan.only(bands);
  const int64_t bytes = bytes_to_compute(*engine_, plan, rect);
  if (need == Need::ahead) {
    if (!held_.has_room(bytes, Batch::kAheadBudget)) return false;
  } else if (!held_.has_room(bytes, Batch::kBudget)) {
    const auto fits = [&] { return Batch::bytes_in_flight() + bytes <= Batch::kBudget; };
    held_.drop_if([&](HeldBatch& held) {
      const bool served = !held.delivered.empty() || !overlap(held.batch.rect(), demanded_);
      return !fits() && served && retire(held);
    });
    // The batch that the reader is waiting for may overdraw the budget, or nothing would move.
    if (need == Need::soon && !fits()) return false;
  }
  const HeldBatch& held = held_.add(Batch(engine_, std::move(bands), std::move(plan), rect));
  offer(held.batch.task(), need == Need::ahead ? Urgency::ahead : Urgency::awaited,
        usable_threads(engine_->device->threads()));
  return true;
}

void Pipeline::read_ahead() {
  while (!ahead_.empty() && schedule(ahead_.front(), Need::ahead)) ahead_.pop_front();
}

void Pipeline::deliver(const LayerPiece& piece, const View& to, const std::function<void()>& poll) {
  std::vector<Rect> copied;
  for_each_piece(piece.blocks, cache_.block(), [&](const Rect& block) {
    if (std::ranges::any_of(copied, [&](const Rect& rect) { return covers(rect, block); })) return;
    HeldBatch* held = nullptr;
    while (!(held = held_.find(piece.layer.band, block))) {
      if (cache_.copy(piece.layer, block, to)) return;
      // This block and the rest, as those before it may have been dropped since.
      const Rect rest{block.x, block.y, piece.blocks.right() - block.x,
                      block.x == piece.blocks.x ? piece.blocks.bottom() - block.y : block.height};
      schedule({piece.layer, rest}, Need::now);
    }

    await(*held, poll);
    const Rect rect = held->batch.rect();
    const int band = piece.layer.band;
    const Tile& result = *held->batch.result(band);
    const View from = view_of(result, piece.layer.mask).clipped(piece.blocks);
    copy_overlap(from, to);
    copied.push_back(rect);

    // Copying a dataset reads its mask in a second pass.
    if (result.mask && !held->delivered.contains(band)) {
      cache_.insert({band, true}, View::mask_of(result));
    }
    held->delivered[band] += from.rect.clipped(request_).area();
    const bool keeps_what_is_read =
        !streaming_ && !reader_caches_ && !(engine_->store && engine_->store->works());
    bool finished = true;
    for (const int other : held->batch.bands()) {
      if (!is_read(other) || keeps_what_is_read) cache(*held, other);
      const bool used_up = large_ && from.rect == rect && covers(request_, rect) &&
                           (held->delivered.contains(other) || !is_read(other));
      finished = finished && (used_up || (held->cached.contains(other) && cache_suffices_));
    }
    if (finished) held_.drop(*held);
  });
}

/// Throws unless the batch then has its result. `poll`, if given, is called while waiting.
void Pipeline::await(HeldBatch& held, const std::function<void()>& poll) {
  constexpr std::chrono::milliseconds kPollInterval(50);
  const std::shared_ptr<Task> task = held.batch.task();
  if (!task->done()) {
    // If no worker has taken the batch, this thread must: they may all be waiting for it. One
    // that may be cancelled hands a long batch to a thread of its own.
    std::jthread stand_in;
    if (!poll || !may_take_long(*engine_, held.batch)) {
      task->try_run();
    } else if (!task->started()) {
      stand_in = std::jthread([task](const std::stop_token& stop) {
        const std::stop_callback forward(stop, [&] { task->request_stop(); });
        task->try_run();
      });
    }
    while (!task->wait_until(std::chrono::steady_clock::now() + kPollInterval)) {
      if (poll) poll();
    }
  }
  if (task->worth_repeating()) {
    held.batch = Batch(engine_, held.batch.bands(), held.batch.plan(), held.batch.rect());
    held.batch.task()->try_run();
  }
  held.batch.task()->report();
}

void Pipeline::cache(HeldBatch& held, int band) {
  const Tile* result = held.batch.result(band);
  if (!result || !held.cached.insert(band).second) return;
  held.batch.task()->report();
  if (engine_->store && engine_->store->save(band, *result)) return;
  cache_.insert({band}, View::cells_of(*result));
  if (result->mask) cache_.insert({band, true}, View::mask_of(*result));
}

/// Prepares a batch to be dropped, and keeps what may yet be read. Returns false if it is running.
bool Pipeline::retire(HeldBatch& held) {
  Task& task = *held.batch.task();
  if (!task.started()) task.cancel();
  if (!task.done()) return false;
  for (const int band : held.batch.bands()) {
    if (held.delivered[band] < held.batch.rect().area()) cache(held, band);
  }
  return true;
}

}  // namespace gpufilter::plugin
