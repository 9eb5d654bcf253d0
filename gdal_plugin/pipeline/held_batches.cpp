#include "gdal_plugin/pipeline/held_batches.h"

#include <set>
#include <utility>

#include "core/system/error.h"
#include "core/system/process.h"

namespace gpufilter::plugin {
namespace {

using Clock = std::chrono::steady_clock;

struct Registry {
  std::mutex mutex;
  std::set<HeldBatches*> holders;
};

}  // namespace

HeldBatches::Use::Use(HeldBatches& batches) : held_(batches), lock_(batches.mutex_) {
  if (std::exchange(held_.in_use_, true)) throw Error("the dataset is its own source");
}

HeldBatches::Use::~Use() {
  held_.in_use_ = false;
  held_.last_use_ = Clock::now();
}

HeldBatches::HeldBatches(Size block) : block_(block) {
  Registry& registry = process_wide<Registry>().get();
  const std::scoped_lock lock(registry.mutex);
  registry.holders.insert(this);
}

HeldBatches::~HeldBatches() {
  {
    Registry& registry = *process_wide<Registry>().find();
    const std::scoped_lock lock(registry.mutex);
    registry.holders.erase(this);
  }
  clear();
}

bool HeldBatches::has_room(int64_t bytes, int64_t budget) {
  const auto fits = [&] { return Batch::bytes_in_flight() + bytes <= budget; };
  if (fits()) return true;
  Registry& registry = process_wide<Registry>().get();
  const std::scoped_lock lock(registry.mutex);
  const auto long_ago = Clock::now() - std::chrono::seconds(1);
  for (HeldBatches* other : registry.holders) {
    const std::unique_lock use(other->mutex_, std::try_to_lock);
    if (!use || other->in_use_ || other->last_use_ > long_ago) continue;
    other->drop_if([](const HeldBatch& held) { return held.batch.task()->done(); });
    if (fits()) return true;
  }
  return false;
}

HeldBatch& HeldBatches::add(Batch batch) {
  const auto held = batches_.insert(batches_.end(), HeldBatch{std::move(batch)});
  for (const int band : held->batch.bands()) {
    for_each_piece(held->batch.rect(), block_,
                   [&](const Rect& block) { by_block_[key(band, block)] = held; });
  }
  return *held;
}

HeldBatch* HeldBatches::find(int band, const Rect& block) {
  const auto found = by_block_.find(key(band, block));
  return found == by_block_.end() ? nullptr : &*found->second;
}

void HeldBatches::drop(const HeldBatch& held) {
  erase(by_block_.at(key(held.batch.bands().front(), held.batch.rect())));
}

void HeldBatches::drop_if(const std::function<bool(HeldBatch&)>& unwanted) {
  for (auto held = batches_.begin(); held != batches_.end();) {
    held = unwanted(*held) ? erase(held) : std::next(held);
  }
}

void HeldBatches::clear() {
  for (const HeldBatch& held : batches_) held.batch.task()->cancel();
  // GDAL may close a dataset while it holds a lock that a worker needs to open a handle. A task
  // owns all that it uses, so after a while it is left to end by itself.
  const auto deadline = Clock::now() + std::chrono::seconds(3);
  for (const HeldBatch& held : batches_) held.batch.task()->wait_until(deadline);
  by_block_.clear();
  batches_.clear();
}

HeldBatches::Batches::iterator HeldBatches::erase(Batches::iterator held) {
  for (const int band : held->batch.bands()) {
    for_each_piece(held->batch.rect(), block_,
                   [&](const Rect& block) { by_block_.erase(key(band, block)); });
  }
  return batches_.erase(held);
}

}  // namespace gpufilter::plugin
