#include "cpu/rank/group_network.h"

#include <array>

#include "core/kernels/order.h"
#include "cpu/cells/load.h"
#include "cpu/cells/store.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/rank/group_network.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

static_assert(kGroupSide == 4, "rows are split and interleaved in fours");

template <class Key>
class Groups {
 public:
  Groups(const Pass& pass, const SelectionNetwork& network, const GroupNetwork::Scratch& scratch)
      : pass_(pass), network_(network), scratch_(scratch) {}

  HWY_FLATTEN void fill(const Patch& patch) const {
    const Rect& rect = patch.rect;
    split_rows(patch.source, pass_.padded(rect));
    for (int y = 0; y < rect.height; y += kGroupSide) {
      for (int x = 0; x < rect.width; x += kGroupSide * kGroups) {
        load_slots(x / kGroupSide, y, 0, kGroups);
        run();
        store(patch.sink,
              Rect{rect.x + x, rect.y + y, kGroupSide * kGroups, kGroupSide}.clipped(rect));
      }
    }
  }

  HWY_FLATTEN void load(const CellReader& source, const Rect& padded, int lane, int count) const {
    split_rows(source, padded);
    load_slots(0, 0, lane, count);
  }

  void run() const {
    // A copy, since a store of bytes could change a member for all that the compiler knows.
    Key* const slots = slot(0);
    const auto at = [slots](size_t index) { return slots + index * kGroups; };
    for (const SelectionNetwork::Exchange step : network_.exchanges) {
      for (int i = 0; i < kGroups; i += kLanes) {
        const auto a = hn::Load(kTag, at(step.a) + i);
        const auto b = hn::Load(kTag, at(step.b) + i);
        hn::Store(hn::Min(a, b), kTag, at(step.low) + i);
        hn::Store(hn::Max(a, b), kTag, at(step.high) + i);
      }
    }
  }

 private:
  static constexpr hn::ScalableTag<Key> kTag{};
  static constexpr int kLanes = hn::MaxLanes(kTag);
  static constexpr int kGroups = GroupNetwork::kSlotBytes / sizeof(Key);
  static_assert(kGroups % kLanes == 0);

  [[nodiscard]] Key* row(int rank) const { return reinterpret_cast<Key*>(scratch_.rows.row(rank)); }

  /// Every fourth cell of a row of the padded patch, from `x` on.
  [[nodiscard]] Key* fourths(int x, int y) const {
    return reinterpret_cast<Key*>(scratch_.fourths.row(kGroupSide * y + x % kGroupSide)) +
           x / kGroupSide;
  }

  [[nodiscard]] Key* slot(size_t index) const {
    return reinterpret_cast<Key*>(scratch_.slots) + index * kGroups;
  }

  /// Puts side by side the cells that have the same place in neighbouring groups.
  void split_rows(const CellReader& source, const Rect& padded) const {
    for (int y = 0; y < padded.height; ++y) {
      load_keys<Key>(source, row_of(padded, y), 0, row(0));
      for (int x = 0; x < padded.width; x += kGroupSide * kLanes) {
        std::array<hn::Vec<decltype(kTag)>, kGroupSide> cells;
        hn::LoadInterleaved4(kTag, row(0) + x, cells[0], cells[1], cells[2], cells[3]);
        for (int i = 0; i < kGroupSide; ++i) hn::Store(cells[i], kTag, fourths(x + i, y));
      }
    }
  }

  /// Copies `count` groups of the split rows into the lanes from `lane` on, and keeps the others.
  void load_slots(int first_group, int top, int lane, int count) const {
    const int width = pass_.window.width + kGroupSide - 1;
    const int height = pass_.window.height + kGroupSide - 1;
    const int whole = count / kLanes * kLanes;
    const auto rest = hn::FirstN(kTag, count - whole);
    Key* to = slot(0) + lane;
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x, to += kGroups) {
        const Key* from = fourths(x, top + y) + first_group;
        for (int i = 0; i < whole; i += kLanes) hn::StoreU(hn::LoadU(kTag, from + i), kTag, to + i);
        if (whole == count) continue;
        // BlendedStore would go lane by lane on most instruction sets.
        const auto kept = hn::LoadU(kTag, to + whole);
        hn::StoreU(hn::IfThenElse(rest, hn::LoadU(kTag, from + whole), kept), kTag, to + whole);
      }
    }
  }

  /// Puts one rank of the windows in row `y` of the groups into `row(rank)`, from left to right.
  void interleave(int y, int rank) const {
    for (int i = 0; i < kGroups; i += kLanes) {
      const auto result = [&](int x) {
        return slot(network_.results[(y * kGroupSide + x) * network_.rank_count + rank]) + i;
      };
      hn::StoreInterleaved4(hn::Load(kTag, result(0)), hn::Load(kTag, result(1)),
                            hn::Load(kTag, result(2)), hn::Load(kTag, result(3)), kTag,
                            row(rank) + kGroupSide * i);
    }
  }

  void store(const Sink& sink, const Rect& rect) const {
    const Quantile at = Quantile::of(pass_.q, static_cast<int>(pass_.cells));
    for (int y = 0; y < rect.height; ++y) {
      for (int rank = 0; rank < network_.rank_count; ++rank) interleave(y, rank);
      if (network_.rank_count == 1) {
        store_keys<Key>(sink, row_of(rect, y), 0, row(0));
      } else {
        store_between<Key>(sink, row_of(rect, y), row(0), row(1), at.percent);
      }
    }
  }

  const Pass& pass_;
  const SelectionNetwork& network_;
  GroupNetwork::Scratch scratch_;
};

void fill_groups(const Pass& pass, const SelectionNetwork& network,
                 const GroupNetwork::Scratch& scratch, const Patch& patch) {
  with_storage(pass.source.type,
               [&](auto key) { Groups<decltype(key)>(pass, network, scratch).fill(patch); });
}

void load_groups(const Pass& pass, const SelectionNetwork& network,
                 const GroupNetwork::Scratch& scratch, const CellReader& source, const Rect& padded,
                 int lane, int count) {
  with_storage(pass.source.type, [&](auto key) {
    Groups<decltype(key)>(pass, network, scratch).load(source, padded, lane, count);
  });
}

void run_groups(const Pass& pass, const SelectionNetwork& network,
                const GroupNetwork::Scratch& scratch) {
  with_storage(pass.source.type,
               [&](auto key) { Groups<decltype(key)>(pass, network, scratch).run(); });
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

GroupNetwork::GroupNetwork(const Pass& pass, Ranks ranks, Size largest, const Worker& worker)
    : pass_(pass), network_(selection_network(pass, ranks)) {
  const int64_t bytes = pass.source_codec.bytes;
  const Rect padded = pass.padded({0, 0, round_up<int64_t>(largest.width, kGroupSide * lanes(pass)),
                                   round_up<int64_t>(largest.height, kGroupSide)});
  scratch_ = {
      worker.matrix<std::byte>(padded.width * bytes, 2),
      worker.matrix<std::byte>(padded.width / kGroupSide * bytes, padded.height * kGroupSide),
      worker.row<std::byte>(int64_t{network_->slot_count} * kSlotBytes)};
}

void GroupNetwork::fill(const Patch& patch) const {
  GPUFILTER_BEST(fill_groups)(pass_, *network_, scratch_, patch);
}

void GroupNetwork::load(const CellReader& source, const Rect& padded, int lane, int count) const {
  GPUFILTER_BEST(load_groups)(pass_, *network_, scratch_, source, padded, lane, count);
}

void GroupNetwork::run() const { GPUFILTER_BEST(run_groups)(pass_, *network_, scratch_); }

}  // namespace gpufilter::cpu
#endif
