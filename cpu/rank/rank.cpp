// Medians and percentiles: compiled networks for small squares, generated ones for middling
// windows, and sliding for the rest.
#include <algorithm>
#include <limits>
#include <optional>

#include "cpu/cells/load.h"
#include "cpu/cells/nodata_policy.h"
#include "cpu/cells/patch.h"
#include "cpu/cells/store.h"
#include "cpu/kernels.h"
#include "cpu/rank/counted_rank.h"
#include "cpu/rank/median_network.h"
#include "cpu/rank/mender.h"
#include "cpu/rank/repairs.h"
#include "cpu/rank/sliding_rank.h"
#include "cpu/rank/tiled_rank.h"

namespace gpufilter::cpu {
namespace {

/// Fills `rect` straight from the source, if its cells compare as they are stored and need no
/// conversion. A negative scale reverses the order, which leaves the middle of an odd count alone.
/// The cells are not settled.
bool store_directly(const KernelJob& job, int side, const Rect& rect) {
  const Sink& sink = job.sink;
  if (!sink.keeps_bits || sink.mask != nullptr || sink.policy == NodataPolicy::holes ||
      rect.width * sink.codec.bytes < kNetworkBytes || rect.height < 2 ||
      std::max(sink.pitch, job.source.pitch) > std::numeric_limits<int>::max()) {
    return false;
  }
  const auto run = [&]<class T>(T /*cell*/) {
    const Span first = row_of(rect, 0);
    network_medians<T>(side,
                       {.data = job.source.row<T>(first.y - side / 2) + first.x - side / 2,
                        .pitch = static_cast<int>(job.source.pitch)},
                       {sink.row<T>(first.y) + first.x, first.count, static_cast<int>(rect.height),
                        static_cast<int>(sink.pitch)});
    return true;
  };
  switch (sink.codec.type) {
    case DataType::uint8:
      return run(uint8_t{});
    case DataType::uint16:
      return run(uint16_t{});
    case DataType::int16:
      return run(int16_t{});
    case DataType::float32:
      return run(float{});
    default:
      return false;
  }
}

template <class Key>
void by_network(const KernelJob& job, const Worker& worker) {
  const Pass& pass = *job.pass;
  const int side = pass.window().width;
  const Patches patches(job, {16384 / sizeof(Key), 16}, worker);
  const Size largest = patches.largest();
  const auto keys = worker.matrix<Key>(largest.width + side - 1, largest.height + side);
  auto medians = worker.matrix<Key>(largest.width, largest.height + 1);
  Mender mender(job, largest, worker);

  const auto store_by_keys = [&](const Patch& patch, const Rect& rect) {
    const Rect padded = pass.padded(rect);
    for (int row = 0; row < padded.height; ++row) {
      load_keys<Key>(patch.source, row_of(padded, row), 0, keys.row(row));
    }
    medians.width = std::max<int>(rect.width, kNetworkBytes / sizeof(Key));
    medians.height = std::max<int>(rect.height, 2);
    network_medians<Key>(side, {.data = keys.data, .pitch = keys.pitch}, medians);
    for (int row = 0; row < rect.height; ++row) {
      store_keys<Key>(patch.sink, row_of(rect, row), 0, medians.row(row));
    }
  };

  patches.for_each_rect([&](const Rect& rect) {
    const Rect inner = inner_part(rect, pass.window(), job.source);
    // The network goes first, since it hides the wait for memory and a search for voids doesn't.
    const bool stored = inner.empty() || store_directly(job, side, inner);
    const Patch patch = patches.examine(rect);
    if (stored) {
      const Rect doubtful = patch.near_invalid.clipped(inner);
      for (int row = 0; row < doubtful.height; ++row)
        apply_nodata_policy(patch.sink, row_of(doubtful, row));
    } else {
      store_by_keys(patch, inner);
    }
    mender.mend(patch, inner);
  });
}

void by_tiles(const KernelJob& job, const Worker& worker) {
  const Pass& pass = *job.pass;
  const Patches patches(job, TiledRank::wanted_size(pass), worker);
  const TiledRank tiled(pass, Ranks::of_full_windows, patches.largest(), worker);
  SlidingRank sliding(pass, patches.largest(), worker);
  Repairs repairs(pass, patches.largest(), worker);
  std::optional<CountedRank> counted;
  if (CountedRank::suits(pass)) counted.emplace(job, patches.largest(), worker);
  patches.for_each([&](const Patch& patch) {
    const Size size = patch.rect.size();
    const double tiled_cost = tiled.cost(size);
    const Repairs::Found spoilt = repairs.find(patch, 1 - tiled_cost);
    if (counted && spoilt.scattered &&
        counted->cost(size) < std::min(tiled_cost + spoilt.share, 1.0)) {
      return counted->fill(patch, patch.rect);
    }
    if (!spoilt.rects) return sliding.fill(patch, patch.rect);
    tiled.fill(patch);
    for (const Rect& rect : *spoilt.rects) sliding.fill(patch, rect);
  });
}

void by_sliding(const KernelJob& job, const Worker& worker) {
  const Pass& pass = *job.pass;
  const Patches patches(job, SortedPatch::wanted_size(pass.window()), worker);
  SlidingRank sliding(pass, patches.largest(), worker);
  patches.for_each([&](const Patch& patch) {
    if (pass.filter.nodata != NodataPolicy::holes) return sliding.fill(patch, patch.rect);
    // Valid cells are only copied, so most patches need no sorting.
    for (int row = 0; row < patch.rect.height; ++row)
      apply_nodata_policy(patch.sink, row_of(patch.rect, row));
    sliding.fill(patch, patch.near_invalid);
  });
}

}  // namespace

RankMethod rank_method(const Pass& pass) {
  if (pass.suits_network(kLargestNetworkSide)) return RankMethod::network;
  return pass.filter.nodata != NodataPolicy::holes && TiledRank::suits(pass) ? RankMethod::tiles
                                                                             : RankMethod::sliding;
}

void rank(const KernelJob& job, const Worker& worker) {
  switch (rank_method(*job.pass)) {
    case RankMethod::network:
      return with_storage(job.pass->source.type, [&](auto key) {
        if constexpr (sizeof key <= 4) by_network<decltype(key)>(job, worker);
      });
    case RankMethod::tiles:
      return by_tiles(job, worker);
    case RankMethod::sliding:
      return by_sliding(job, worker);
  }
}

}  // namespace gpufilter::cpu
