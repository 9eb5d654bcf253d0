#include "cpu/rank/sliding_rank.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/kernels/order.h"
#include "core/kernels/spread.h"
#include "cpu/cells/nodata_policy.h"
#include "cpu/rank/load_then_use.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/rank/sliding_rank.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The place of the set bit that has `skip` others below it.
HWY_INLINE int select_bit(uint64_t word, int skip) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  word = _pdep_u64(uint64_t{1} << skip, word);
#else
  for (; skip > 0; --skip) word &= word - 1;
#endif
  return std::countr_zero(word);
}

/// The ranks in a window, with a byte for each, since storing a byte is cheaper than changing a
/// bit. Missing cells share the byte after the last rank, which no search reaches.
///
/// Each of its `Finders` stays near the rank that it was last asked for.
template <bool Complete, int Finders>
class RankSet {
 public:
  RankSet(int8_t* held, uint32_t missing) : held_(held), missing_(missing) {
    std::fill_n(held, missing + kWord, 0);
  }

  [[nodiscard]] int size() const { return size_; }

  void add(uint32_t rank) {
    held_[rank] = -1;
    size_ += rank != missing_ ? 1 : 0;
  }

  void move(const uint32_t* centre, const Step& step) {
    if (step.in_rows)
      return move_rows(centre + step.swaps[0].joins, centre + step.swaps[0].leaves,
                       static_cast<int>(step.swaps.size()));
    step.for_labels(centre, [&](uint32_t joins, uint32_t leaves) {
      held_[joins] = -1;
      held_[leaves] = 0;
      for (auto& [pivot, below] : finders_) {
        below += static_cast<int>(joins < pivot) - static_cast<int>(leaves < pivot);
      }
      if constexpr (!Complete)
        size_ += static_cast<int>(joins < missing_) - static_cast<int>(leaves < missing_);
    });
  }

  /// The rank that has `skip` others of the window below it.
  uint32_t select(int skip, int finder = 0) {
    auto& [pivot, below] = finders_[finder];
    while (below > skip) below -= std::popcount(word_at(pivot -= kWord));
    for (;; pivot += kWord) {
      const uint64_t word = word_at(pivot);
      if (below + std::popcount(word) > skip) return pivot + select_bit(word, skip - below);
      below += std::popcount(word);
    }
  }

 private:
  static constexpr uint32_t kWord = 64;

  [[nodiscard]] uint64_t word_at(uint32_t first) const {
    constexpr hn::CappedTag<int8_t, kWord> kTag;
    uint64_t bits = 0;
    for (size_t i = 0; i < kWord; i += hn::MaxLanes(kTag)) {
      uint64_t part = 0;
      hn::StoreMaskBits(kTag, hn::MaskFromVec(hn::LoadU(kTag, held_ + first + i)),
                        reinterpret_cast<uint8_t*>(&part));
      bits |= part << i;
    }
    return bits;
  }

  /// How many of a row's ranks lie below `bound`.
  static int count_below(const uint32_t* ranks, int count, uint32_t bound) {
    constexpr hn::ScalableTag<int32_t> kTag;
    constexpr int kLanes = hn::MaxLanes(kTag);
    const auto below = [&](int i) {
      return hn::Lt(hn::LoadU(kTag, reinterpret_cast<const int32_t*>(ranks + i)),
                    hn::Set(kTag, static_cast<int32_t>(bound)));
    };
    size_t found = 0;
    int i = 0;
    for (; i + kLanes < count; i += kLanes) found += hn::CountTrue(kTag, below(i));
    return static_cast<int>(found +
                            hn::CountTrue(kTag, hn::And(below(i), hn::FirstN(kTag, count - i))));
  }

  void move_rows(const uint32_t* joining, const uint32_t* leaving, int count) {
    for (auto& [pivot, below] : finders_) {
      below += count_below(joining, count, pivot) - count_below(leaving, count, pivot);
    }
    if constexpr (!Complete)
      size_ += count_below(joining, count, missing_) - count_below(leaving, count, missing_);
    load_then_use(
        count, [&](int i) { return std::pair{joining[i], leaving[i]}; },
        [&](uint32_t joins, uint32_t leaves) {
          held_[joins] = -1;
          held_[leaves] = 0;
        });
  }

  int8_t* held_;
  uint32_t missing_;
  int size_ = 0;
  struct Finder {
    uint32_t pivot = 0;  ///< the start of the 64 ranks in which the last search ended
    int below = 0;       ///< how many of the window's ranks lie below it
  };
  std::array<Finder, Finders> finders_{};
};

template <bool Complete>
HWY_FLATTEN void slide_ranks(const SortedPatch& sorted, const Walk& walk, const Rect& rect,
                             double q, const Sink& sink, const Worker& worker, int8_t* held) {
  RankSet<Complete, 1> set(held, sorted.label_count());
  walk.over(rect, sorted.labels(), worker, set, [&](int x, int y) {
    if (sink.policy_decides(x, y)) return;
    if (set.size() == 0) return sink.store_invalid(x, y);
    const Quantile at = Quantile::of(q, set.size());
    const uint64_t low = sorted.key_of(set.select(at.rank));
    if (at.percent == 0) return sink.store_key(x, y, low);
    sink.store_between(x, y, low, sorted.key_of(set.select(at.rank + 1)), at.percent);
  });
}

HWY_FLATTEN void slide_spread(const SortedPatch& sorted, const Walk& walk, const Rect& rect,
                              const Output& output, const Worker& worker, int8_t* held) {
  const Sink& sink = output.sink;
  RankSet<false, kSpreadFinders> set(held, sorted.label_count());
  FoundSpread<KeyOrder<double>> found;
  walk.over(rect, sorted.labels(), worker, set, [&](int x, int y) {
    if (sink.policy_decides(x, y)) return;
    if (set.size() == 0) return sink.store_invalid(x, y);
    found = find_spread<KeyOrder<double>>(
        sink.centre.codec, set.size(), found.start,
        [&](int finder, int rank) { return sorted.key_of(set.select(rank, finder)); });
    found.store(output, x, y);
  });
}

void slide(const SortedPatch& sorted, const Walk& walk, const Rect& rect, const Pass& pass,
           const Output& output, const Worker& worker, int8_t* held) {
  if (pass.measure == Measure::spread)
    return slide_spread(sorted, walk, rect, output, worker, held);
  (sorted.complete() ? slide_ranks<true> : slide_ranks<false>)(sorted, walk, rect, pass.q,
                                                               output.sink, worker, held);
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

SlidingRank::SlidingRank(const Pass& pass, Size largest, const Worker& worker)
    : pass_(pass),
      worker_(worker),
      most_sorted_(even_cut(largest, SortedPatch::wanted_size(pass.window))),
      sorted_(pass, most_sorted_, worker),
      walk_(pass, sorted_.labels().pitch),
      held_(worker.row<int8_t>(static_cast<int64_t>(sorted_.capacity()))) {}

void SlidingRank::fill(const Patch& patch, const Rect& rect, const Formula& formula) {
  for_each_piece(rect, most_sorted_, [&](const Rect& part) {
    sorted_.sort(patch.source, part, SortedPatch::Ties::differ);
    if (sorted_.label_count() == 0) return store_invalid(patch.sink, part);
    GPUFILTER_BEST(slide)(sorted_, walk_, part, pass_, {formula, patch.sink}, worker_, held_);
  });
}

}  // namespace gpufilter::cpu
#endif
