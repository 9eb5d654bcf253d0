// Medians and percentiles: compiled networks for small squares, generated ones for middling
// windows, and sliding for the rest. Both kinds of network take every cell as valid, so the windows
// that miss a cell go to a method that allows for it.
#include <algorithm>
#include <limits>
#include <string_view>

#include "cpu/cells/load.h"
#include "cpu/cells/nodata_policy.h"
#include "cpu/cells/patch.h"
#include "cpu/cells/store.h"
#include "cpu/cells/stretches.h"
#include "cpu/kernels.h"
#include "cpu/rank/balanced_medians.h"
#include "cpu/rank/fallback_rank.h"
#include "cpu/rank/group_network.h"
#include "cpu/rank/incomplete_windows.h"
#include "cpu/rank/lone_holes.h"
#include "cpu/rank/median_network.h"
#include "cpu/rank/rank_costs.h"
#include "cpu/rank/sliding_rank.h"

namespace gpufilter::cpu {
namespace {

Size small_window_patch(const Pass& pass) { return {16384 / pass.source_codec.bytes, 16}; }

void apply_policy(const Sink& sink, const Rect& rect) {
  for (int row = 0; row < rect.height; ++row) apply_nodata_policy(sink, row_of(rect, row));
}

/// Fills `rect` straight from the source, if its cells compare as they are stored and need no
/// conversion. A negative scale reverses the order, which leaves the middle of an odd count alone.
/// The nodata policy is not applied.
bool store_directly(const KernelJob& job, int side, const Rect& rect) {
  const Sink& sink = job.sink();
  if (!sink.keeps_bits || sink.mask != nullptr || rect.width * sink.codec.bytes < kNetworkBytes ||
      rect.height < 2 || std::max(sink.pitch, job.source.pitch) > std::numeric_limits<int>::max()) {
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
void by_compiled_network(const KernelJob& job, const Worker& worker) {
  const Pass& pass = *job.pass;
  const int side = pass.window.width;
  const Patches patches(job, small_window_patch(pass), worker);
  const Size largest = patches.largest();
  const auto keys = worker.matrix<Key>(largest.width + side - 1, largest.height + side);
  auto medians = worker.matrix<Key>(largest.width, largest.height + 1);
  Stretches stretches(job, largest, worker);
  const BalancedMedians<Key> balanced(job, largest, worker);

  // Takes every cell as valid, and doesn't apply the nodata policy.
  const auto store_plainly = [&](const Rect& rect) {
    if (rect.empty() || store_directly(job, side, rect)) return;
    CellReader source = job.source;
    Sink sink = job.sink();
    source.may_be_invalid = sink.centre.may_be_invalid = false;
    const Rect padded = pass.padded(rect);
    for (int row = 0; row < padded.height; ++row) {
      load_keys<Key>(source, row_of(padded, row), 0, keys.row(row));
    }
    medians.width = std::max<int>(rect.width, kNetworkBytes / sizeof(Key));
    medians.height = std::max<int>(rect.height, 2);
    network_medians<Key>(side, {.data = keys.data, .pitch = keys.pitch}, medians);
    for (int row = 0; row < rect.height; ++row) {
      store_keys<Key>(sink, row_of(rect, row), 0, medians.row(row));
    }
  };

  // Under `propagate`, a window within the raster is full or has no result.
  const bool propagates = pass.nodata == NodataPolicy::propagate;
  bool expects_voids = false;
  patches.for_each_rect([&](const Rect& rect) {
    worker.check_stop();
    const Rect inner = inner_part(rect, pass.window, job.source);
    // The network goes first, since it hides the wait for memory and a search for voids doesn't.
    const bool stored = !expects_voids;
    if (stored) store_plainly(inner);
    expects_voids = false;
    for (const auto& [part, coverage] : stretches.of(rect)) {
      const Rect middle = part.clipped(inner);
      if (coverage == Coverage::all) {
        if (!stored) store_plainly(part);
      } else if (propagates && !middle.empty()) {
        apply_policy(job.sink(), middle);
        for (const Rect& strip : strips_around(middle, part)) balanced.fill(strip);
      } else {
        coverage == Coverage::none ? store_invalid(job.sink(), part) : balanced.fill(part);
        expects_voids = expects_voids || !middle.empty();
      }
    }
  });
}

/// For `nodata=holes`, which copies valid cells. Each other window misses its centre, so a network
/// for full windows is of no use.
template <class Key>
void fill_holes(const KernelJob& job, const Worker& worker) {
  const Patches patches(job, small_window_patch(*job.pass), worker);
  LoneHoles lone(job, patches.largest(), worker);
  Stretches stretches(job, patches.largest(), worker);
  const BalancedMedians<Key> balanced(job, patches.largest(), worker);
  patches.for_each([&](const Patch& patch) {
    apply_policy(patch.sink, patch.rect);
    if (lone.try_fill(patch)) return;
    for (const auto& [part, coverage] : stretches.of(patch.near_invalid)) {
      if (coverage == Coverage::none) store_invalid(patch.sink, part);
      if (coverage == Coverage::mixed) balanced.fill(part);
    }
  });
}

/// Whether no window of the patch holds a valid cell.
bool all_missing(const Pass& pass, const Patch& patch, uint8_t* marks) {
  if (patch.near_invalid != patch.rect) return false;
  const Rect padded = pass.padded(patch.rect);
  for (int row = 0; row < padded.height; ++row) {
    load_marks(patch.source, row_of(padded, row), kMarkValid, marks);
    if (line_of(marks, padded.width).find('\1') != std::string_view::npos) return false;
  }
  return true;
}

void by_generated_network(const KernelJob& job, const Worker& worker) {
  const Pass& pass = *job.pass;
  const Size wanted{std::max(kGroupSide * GroupNetwork::lanes(pass), 256),
                    SortedPatch::wanted_size(pass.window).height};
  const Patches patches(job, wanted, worker);
  const Size largest = patches.largest();
  const RankCosts costs(pass);
  const GroupNetwork network(pass, Ranks::of_full_windows, largest, worker);
  IncompleteWindows incomplete(job, largest, worker);
  FallbackRank fallback(job, largest, worker);
  auto* const marks = worker.row<uint8_t>(largest.width + pass.window.width);

  patches.for_each([&](const Patch& patch) {
    const Rect& rect = patch.rect;
    if (all_missing(pass, patch, marks)) return store_invalid(patch.sink, rect);
    const Rect inner = patch.source.folds() ? rect : inner_part(rect, pass.window, patch.source);
    const FallbackRank::Work rest = fallback.choose(incomplete.find(patch, inner));
    const FallbackRank::Work all = fallback.choose({rect});
    if (all.nanoseconds <= costs.generated(network.exchanges(), rect.size()) + rest.nanoseconds) {
      return fallback.add(patch, all);
    }
    network.fill(patch);
    fallback.add(patch, rest);
  });
  fallback.flush();
}

void by_sliding(const KernelJob& job, const Worker& worker) {
  const Pass& pass = *job.pass;
  const Patches patches(job, SortedPatch::wanted_size(pass.window), worker);
  SlidingRank sliding(pass, patches.largest(), worker);
  const Formula& formula = job.outputs.front().formula;
  patches.for_each([&](const Patch& patch) {
    if (pass.nodata != NodataPolicy::holes) return sliding.fill(patch, patch.rect, formula);
    // Valid cells are only copied, so most patches need no sorting.
    apply_policy(patch.sink, patch.rect);
    sliding.fill(patch, patch.near_invalid, formula);
  });
}

}  // namespace

RankMethod rank_method(const Pass& pass) { return RankCosts(pass).method(); }

void rank(const KernelJob& job, const Worker& worker) {
  switch (rank_method(*job.pass)) {
    case RankMethod::compiled_network:
      return with_storage(job.pass->source.type, [&]<class Key>(Key /*key*/) {
        if constexpr (sizeof(Key) <= 4) {
          if (job.pass->nodata == NodataPolicy::holes) return fill_holes<Key>(job, worker);
          by_compiled_network<Key>(job, worker);
        }
      });
    case RankMethod::generated_network:
      return by_generated_network(job, worker);
    case RankMethod::sorted_window:
      return by_lanes(job, worker);
    case RankMethod::sliding:
      return by_sliding(job, worker);
  }
}

}  // namespace gpufilter::cpu
