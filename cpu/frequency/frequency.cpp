// How often each value occurs in any window in any type, at a cost that grows with the window's
// rim.
#include <algorithm>
#include <array>

#include "core/kernels/shares.h"
#include "core/kernels/tally.h"
#include "cpu/cells/nodata_policy.h"
#include "cpu/cells/patch.h"
#include "cpu/frequency/share_counts.h"
#include "cpu/kernels.h"
#include "cpu/rank/sorted_patch.h"
#include "cpu/rank/walk.h"
#include "cpu/reduce/machine.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/frequency/frequency.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

/// How often a window holds each of a few labels. Vectors search them all for each result.
class FewCounts {
 public:
  static constexpr uint32_t kMostLabels = 256;

  FewCounts(Measure measure, uint32_t missing) : measure_(measure), missing_(missing) {}

  void add(uint32_t label) { ++counts_[label]; }

  void move(const uint32_t* centre, const Step& step) {
    step.for_labels(centre, [&](uint32_t joins, uint32_t leaves) {
      ++counts_[joins];
      --counts_[leaves];
    });
  }

  [[nodiscard]] uint32_t count_of(uint32_t label) const { return counts_[label]; }

  [[nodiscard]] Frequencies tally() {
    counts_[missing_] = 0;
    namespace hn = hwy::HWY_NAMESPACE;
    constexpr hn::ScalableTag<uint32_t> kTag;
    // Negated, the least count that isn't 0 becomes the largest. With its label in the low bits,
    // one maximum then gives the best count and its first holder.
    const auto step = hn::Set(kTag, measure_ == Measure::rarest ? 0 - kMostLabels : kMostLabels);
    auto best = hn::Zero(kTag);
    size_t distinct = 0;
    for (uint32_t first = 0; first < missing_; first += hn::Lanes(kTag)) {
      const auto counts = hn::LoadU(kTag, &counts_[first]);
      const auto places = hn::Sub(hn::Set(kTag, kMostLabels - 1), hn::Iota(kTag, first));
      best = hn::Max(best, hn::Add(hn::Mul(counts, step), places));
      distinct += hn::CountTrue(kTag, hn::Ne(counts, hn::Zero(kTag)));
    }
    return {.winner = kMostLabels - 1 - hn::GetLane(hn::MaxOfLanes(kTag, best)) % kMostLabels,
            .distinct = static_cast<int>(distinct)};
  }

 private:
  Measure measure_;
  uint32_t missing_;
  std::array<uint32_t, kMostLabels + 1> counts_{};
};

/// How often a window holds each of many labels, under a tree of scores that finds the winner.
///
/// A node's score is only an upper bound on those below it. So a falling score costs nothing until
/// a search runs into it, and most never are.
class ManyCounts {
 public:
  ManyCounts(Measure measure, size_t capacity, Arena& arena)
      : measure_(measure), counts_(arena.take<uint32_t>(capacity + 1)) {
    for (uint32_t*& level : scores_) {
      level = arena.take<uint32_t>(round_up<size_t>(capacity + 1, kFanOut));
      capacity /= kFanOut;
    }
  }

  /// Empties the window, for labels up to `missing`.
  void reset(uint32_t missing) {
    missing_ = missing;
    distinct_ = 0;
    std::fill_n(counts_, missing + 1, 0);
    top_ = 0;
    for (uint32_t last = missing;; last /= kFanOut, ++top_) {
      std::fill_n(scores_[top_], round_up(last + 1, kFanOut), 0);
      if (last < kFanOut) break;
    }
  }

  void add(uint32_t label) { change(label, 1); }

  void move(const uint32_t* centre, const Step& step) {
    step.for_labels(centre, [&](uint32_t joins, uint32_t leaves) {
      if (joins == leaves) return;
      change(joins, 1);
      change(leaves, -1);
    });
  }

  [[nodiscard]] uint32_t count_of(uint32_t label) const { return counts_[label]; }

  [[nodiscard]] Frequencies tally() {
    return {.winner = measure_ != Measure::distinct && distinct_ > 0 ? winner() : 0,
            .distinct = distinct_};
  }

 private:
  static constexpr uint32_t kFanOut = 16;
  static constexpr size_t kMostLevels = 6;  ///< for 16 million labels; no patch has a million

  /// The first label with the best score. The window is not empty.
  uint32_t winner() {
    uint32_t node = 0;  // the parent of the group of scores being searched
    for (int level = top_;;) {
      const uint32_t* group = scores_[level] + node * kFanOut;
      // With its place in the low bits, one maximum gives the best score and its first holder.
      int32_t best = 0;
      for (uint32_t i = 0; i < kFanOut; ++i) {
        best = std::max(best, static_cast<int32_t>(group[i] * kFanOut + (kFanOut - 1 - i)));
      }
      const uint32_t score = best / kFanOut;
      if (level < top_ && score < scores_[level + 1][node]) {
        scores_[++level][node] = score;
        node /= kFanOut;
        continue;
      }
      node = node * kFanOut + (kFanOut - 1 - best % kFanOut);
      if (level-- == 0) return node;
    }
  }

  void change(uint32_t label, int by) {
    if (label == missing_) return;
    const uint32_t count = counts_[label] += by;
    distinct_ += count == (by > 0 ? 1U : 0U) ? by : 0;
    if (measure_ == Measure::distinct) return;
    const uint32_t score = Tally<uint64_t>::score(measure_, count);
    scores_[0][label] = score;
    for (int level = 1; level <= top_ && scores_[level][label /= kFanOut] < score; ++level) {
      scores_[level][label] = score;
    }
  }

  Measure measure_;
  uint32_t* counts_;
  std::array<uint32_t*, kMostLevels> scores_{};
  int top_ = 0;
  uint32_t missing_ = 0;
  int distinct_ = 0;
};

struct SlidingShares : ShareCounts {
  void move(const uint32_t* centre, const Step& step) {
    step.for_labels(centre, [&](uint32_t joins, uint32_t leaves) { swap(joins, leaves); });
  }
};

HWY_FLATTEN void total_shares(const SortedPatch& sorted, const Walk& walk, const Rect& rect,
                              const OneOutput& output, const Worker& worker,
                              const ShareTable& table, uint32_t* counts) {
  std::fill_n(counts, sorted.label_count(), 0);
  SlidingShares shares{{table.entries, counts, sorted.label_count()}};
  walk.over(rect, sorted.labels(), worker, shares,
            [&](int x, int y) { output.finish(table, shares.total, x, y); });
}

template <class Outputs, class Counts>
HWY_FLATTEN void count(const Pass& pass, const SortedPatch& sorted, const Walk& walk,
                       const Rect& rect, const Outputs& outputs, const Worker& worker,
                       Counts counts) {
  const Rect padded = pass.padded(rect);
  walk.over(rect, sorted.labels(), worker, counts, [&](int x, int y) {
    if (outputs.policy_decides(x, y)) return;
    Frequencies found = counts.tally();
    if (pass.measure == Measure::commonest_or_centre) {
      const uint32_t centre =
          sorted.labels()(static_cast<int>(x - padded.x), static_cast<int>(y - padded.y));
      if (counts.count_of(centre) == counts.count_of(found.winner)) found.winner = centre;
    }
    if (found.distinct > 0) found.winner = sorted.key_of(found.winner);
    outputs.finish_undecided(FrequencyFinisher{}, found, x, y);
  });
}

void frequency(const KernelJob& job, const Worker& worker) {
  const Pass& pass = *job.pass;
  const Measure measure = pass.measure;
  const Patches patches(job, SortedPatch::wanted_size(pass.window), worker);
  SortedPatch sorted(pass, patches.largest(), worker);
  const Walk walk(pass, sorted.labels().pitch);
  const Machine machine{worker};
  if (measure == Measure::shares) {
    const auto table = ShareTable::place(machine, job, worker.arena);
    auto* const counts = worker.arena.take<uint32_t>(sorted.capacity());
    return patches.for_each([&](const Patch& patch) {
      sorted.sort(patch.source, patch.rect, SortedPatch::Ties::share);
      total_shares(sorted, walk, patch.rect, {patch.spared(job.outputs).front()}, worker, table,
                   counts);
    });
  }
  ManyCounts many(measure, sorted.capacity(), worker.arena);

  patches.for_each([&](const Patch& patch) {
    sorted.sort(patch.source, patch.rect, SortedPatch::Ties::share);
    if (sorted.label_count() == 0) {
      for (const Output& output : job.outputs) store_invalid(output.sink, patch.rect);
      return;
    }
    const auto count_for = [&](const auto& outputs) {
      if (sorted.label_count() <= FewCounts::kMostLabels) {
        return count(pass, sorted, walk, patch.rect, outputs, worker,
                     FewCounts(measure, sorted.label_count()));
      }
      many.reset(sorted.label_count());
      count(pass, sorted, walk, patch.rect, outputs, worker, many);
    };
    const std::vector<Output> outputs = patch.spared(job.outputs);
    with_outputs(machine, outputs, worker.arena, count_for);
  });
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

void frequency(const KernelJob& job, const Worker& worker) {
  GPUFILTER_BEST(frequency)(job, worker);
}

}  // namespace gpufilter::cpu
#endif
