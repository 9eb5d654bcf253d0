#include "cpu/rank/tiled_rank.h"

#include <hwy/per_target.h>

#include <algorithm>
#include <array>

#include "core/kernels/order.h"
#include "cpu/cells/load.h"
#include "cpu/cells/store.h"
#include "cpu/rank/sorted_patch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/rank/tiled_rank.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kTileSide = SelectionNetwork::kTileSide;
static_assert(kTileSide == 4, "rows are dealt out and gathered in fours");

/// Lane `i` of each slot belongs to the tile that is `i` tiles to the right of the first.
template <class Key>
class Tiles {
 public:
  Tiles(const Pass& pass, const SelectionNetwork& network, const TiledRank::Scratch& scratch)
      : pass_(pass), network_(network), scratch_(scratch) {}

  /// Stores the results unless there is a `visit`.
  void run(const Patch& patch, const TiledRank::Visit& visit) const {
    const Rect& rect = patch.rect;
    deal_out(patch.source, pass_.padded(rect));
    for (int y = 0; y < rect.height; y += kTileSide) {
      for (int x = 0; x < rect.width; x += kTileSide * kTiles) {
        load_slots(x / kTileSide, y);
        exchange();
        const Rect part = Rect{rect.x + x, rect.y + y, kTileSide * kTiles, kTileSide}.clipped(rect);
        visit ? visit(part) : store(patch.sink, part);
      }
    }
  }

 private:
  static constexpr hn::ScalableTag<Key> kTag{};
  static constexpr int kLanes = hn::MaxLanes(kTag);
  static constexpr int kTiles = TiledRank::kSlotBytes / sizeof(Key);
  static_assert(kTiles % kLanes == 0);

  [[nodiscard]] Key* row(int rank) const { return reinterpret_cast<Key*>(scratch_.rows.row(rank)); }

  /// Every fourth cell of a row of the padded patch, from `x` on.
  [[nodiscard]] Key* phase(int x, int y) const {
    return reinterpret_cast<Key*>(scratch_.phases.row(kTileSide * y + x % kTileSide)) +
           x / kTileSide;
  }

  [[nodiscard]] Key* slot(size_t index) const {
    return reinterpret_cast<Key*>(scratch_.slots) + index * kTiles;
  }

  void deal_out(const CellReader& source, const Rect& padded) const {
    for (int y = 0; y < padded.height; ++y) {
      load_keys<Key>(source, row_of(padded, y), 0, row(0));
      for (int x = 0; x < padded.width; x += kTileSide * kLanes) {
        std::array<hn::Vec<decltype(kTag)>, kTileSide> cells;
        hn::LoadInterleaved4(kTag, row(0) + x, cells[0], cells[1], cells[2], cells[3]);
        for (int i = 0; i < kTileSide; ++i) hn::Store(cells[i], kTag, phase(x + i, y));
      }
    }
  }

  void load_slots(int first_tile, int top) const {
    const int width = pass_.window().width + kTileSide - 1;
    const int height = pass_.window().height + kTileSide - 1;
    Key* to = slot(0);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x, to += kTiles) {
        const Key* from = phase(x, top + y) + first_tile;
        for (int i = 0; i < kTiles; i += kLanes) hn::Store(hn::LoadU(kTag, from + i), kTag, to + i);
      }
    }
  }

  void exchange() const {
    // A copy, since a store of bytes could change a member for all that the compiler knows.
    Key* const slots = slot(0);
    const auto at = [slots](size_t index) { return slots + index * kTiles; };
    for (const SelectionNetwork::Exchange step : network_.exchanges) {
      for (int i = 0; i < kTiles; i += kLanes) {
        const auto a = hn::Load(kTag, at(step.a) + i);
        const auto b = hn::Load(kTag, at(step.b) + i);
        hn::Store(hn::Min(a, b), kTag, at(step.low) + i);
        hn::Store(hn::Max(a, b), kTag, at(step.high) + i);
      }
    }
  }

  void gather(int y, int rank) const {
    for (int i = 0; i < kTiles; i += kLanes) {
      const auto result = [&](int x) {
        return slot(network_.results[(y * kTileSide + x) * network_.rank_count + rank]) + i;
      };
      hn::StoreInterleaved4(hn::Load(kTag, result(0)), hn::Load(kTag, result(1)),
                            hn::Load(kTag, result(2)), hn::Load(kTag, result(3)), kTag,
                            row(rank) + kTileSide * i);
    }
  }

  void store(const Sink& sink, const Rect& rect) const {
    const Quantile at = Quantile::of(pass_.filter.parameters.q, static_cast<int>(pass_.cells));
    for (int y = 0; y < rect.height; ++y) {
      for (int rank = 0; rank < network_.rank_count; ++rank) gather(y, rank);
      if (network_.rank_count == 1) {
        store_keys<Key>(sink, row_of(rect, y), 0, row(0));
      } else {
        store_between<Key>(sink, row_of(rect, y), row(0), row(1), at.percent);
      }
    }
  }

  const Pass& pass_;
  const SelectionNetwork& network_;
  TiledRank::Scratch scratch_;
};

template <class Key>
HWY_FLATTEN void run_keys(const Tiles<Key>& tiles, const Patch& patch,
                          const TiledRank::Visit& visit) {
  tiles.run(patch, visit);
}

void run_tiles(const Pass& pass, const SelectionNetwork& network, const TiledRank::Scratch& scratch,
               const Patch& patch, const TiledRank::Visit& visit) {
  with_storage(pass.source.type, [&](auto key) {
    run_keys(Tiles<decltype(key)>(pass, network, scratch), patch, visit);
  });
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gpufilter::cpu {
namespace {

constexpr int kTileSide = SelectionNetwork::kTileSide;
/// The slots for a padded tile of more cells would crowd the second-level cache.
constexpr int kMostCells = 1500;

// The costs are nanoseconds on a 2 GHz Xeon. Only their ratio counts.

/// Per pixel, with every lane at work.
double network_cost(const Pass& pass, double exchanges_per_tile) {
  const auto vector_bytes = static_cast<double>(hwy::VectorBytes());
  // Narrow instruction sets have no minimum of wide unsigned lanes, and compare and blend instead.
  const double emulation = vector_bytes < 8 * pass.source_codec.bytes ? 2 : 1;
  return exchanges_per_tile * emulation * (2 + 220 / vector_bytes) /
         static_cast<double>(kTileSide * TiledRank::run_width(pass));
}

double sliding_cost(const Pass& pass) {
  return 50 + 8 * pass.source_codec.bytes + 2 * static_cast<double>(pass.runs.size());
}

}  // namespace

HWY_EXPORT(run_tiles);

bool TiledRank::suits(const Pass& pass) {
  const Window& window = pass.window();
  // Neighbours share few cells of a ragged window, whose network would be huge.
  if (std::ssize(pass.runs) > 2 * window.width) return false;
  constexpr double kExchangesPerCell = 22;
  const int padded = (window.width + kTileSide - 1) * (window.height + kTileSide - 1);
  return padded <= kMostCells &&
         network_cost(pass, kExchangesPerCell * window.width * window.height) < sliding_cost(pass);
}

Size TiledRank::wanted_size(const Pass& pass) {
  return {std::max<int64_t>(run_width(pass), 256), SortedPatch::wanted_size(pass.window()).height};
}

TiledRank::TiledRank(const Pass& pass, Ranks ranks, Size largest, const Worker& worker)
    : pass_(pass), network_(selection_network(pass, ranks)) {
  const int64_t bytes = pass.source_codec.bytes;
  const Rect padded = pass.padded({0, 0, round_up(largest.width, run_width(pass)),
                                   round_up<int64_t>(largest.height, kTileSide)});
  scratch_ = {worker.matrix<std::byte>(padded.width * bytes, 2),
              worker.matrix<std::byte>(padded.width / kTileSide * bytes, padded.height * kTileSide),
              worker.row<std::byte>(int64_t{network_->slot_count} * kSlotBytes)};
}

double TiledRank::cost(Size patch) const {
  const int64_t computed =
      round_up(patch.width, run_width(pass_)) * round_up<int64_t>(patch.height, kTileSide);
  return network_cost(pass_, static_cast<double>(network_->exchanges.size())) *
         static_cast<double>(computed) / (sliding_cost(pass_) * static_cast<double>(patch.area()));
}

void TiledRank::fill(const Patch& patch) const {
  HWY_DYNAMIC_DISPATCH(run_tiles)(pass_, *network_, scratch_, patch, nullptr);
}

void TiledRank::select(const CellReader& source, const Rect& rect, const Visit& visit) const {
  HWY_DYNAMIC_DISPATCH(run_tiles)(pass_, *network_, scratch_, {.rect = rect, .source = source},
                                  visit);
}

const std::byte* TiledRank::keys_of(int x, int y, int rank) const {
  const int first = (y * kTileSide + x) * network_->rank_count - network_->first_rank;
  return scratch_.slots + ptrdiff_t{network_->results[first + rank]} * kSlotBytes;
}

}  // namespace gpufilter::cpu
#endif
