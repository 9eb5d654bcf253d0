#include "cpu/rank/selection_network.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <mutex>
#include <span>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "core/kernels/order.h"
#include "core/system/process.h"

namespace gpufilter::cpu {
namespace {

/// A value in the network: a cell, or one output of a comparison.
using Wire = uint32_t;
using Wires = std::vector<Wire>;

/// Comparisons in an order that they can run in. One that is asked for twice is made once.
class Circuit {
 public:
  explicit Circuit(Wire cells) : cells_(cells) {}

  /// Batcher's odd-even merge of two sorted lists of any lengths.
  Wires merge(const Wires& a, const Wires& b) {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    if (a.size() == 1 && b.size() == 1) {
      const Wire low = compare(a[0], b[0]);
      return {low, low + 1};
    }
    const Wires evens = merge(alternate(a, 0), alternate(b, 0));
    const Wires odds = merge(alternate(a, 1), alternate(b, 1));
    Wires merged{evens[0]};
    merged.reserve(a.size() + b.size());
    size_t i = 0;
    for (; i < odds.size() && i + 1 < evens.size(); ++i) {
      const Wire low = compare(odds[i], evens[i + 1]);
      merged.insert(merged.end(), {low, low + 1});
    }
    if (i < odds.size()) merged.push_back(odds[i]);
    if (i + 1 < evens.size()) merged.push_back(evens[i + 1]);
    return merged;
  }

  Wires sort(std::span<const Wire> wires) {
    if (wires.size() <= 1) return {wires.begin(), wires.end()};
    const Wires first = sort(wires.first(wires.size() / 2));
    return merge(first, sort(wires.subspan(wires.size() / 2)));
  }

  /// Keeps the comparisons that `results` depend on, and reuses each slot once its value is spent.
  [[nodiscard]] SelectionNetwork compile(const Wires& results) const {
    using Slot = SelectionNetwork::Slot;
    std::vector<int> readers(low_of(inputs_.size()));
    for (const Wire wire : results) ++readers[wire];
    const auto needed = [&](size_t i) { return readers[low_of(i)] + readers[low_of(i) + 1] > 0; };
    for (size_t i = inputs_.size(); i-- > 0;) {
      if (!needed(i)) continue;
      ++readers[inputs_[i].first];
      ++readers[inputs_[i].second];
    }

    SelectionNetwork network;
    std::vector<Slot> slot_of(readers.size());
    std::vector<Slot> spare;
    Wire slots = cells_;
    for (Wire cell = 0; cell < cells_; ++cell) slot_of[cell] = static_cast<Slot>(cell);
    const auto read = [&](Wire wire) {
      if (--readers[wire] == 0) spare.push_back(slot_of[wire]);
      return slot_of[wire];
    };
    const auto write = [&](Wire wire) {
      if (spare.empty()) spare.push_back(static_cast<Slot>(slots++));
      slot_of[wire] = spare.back();
      spare.pop_back();
      return slot_of[wire];
    };
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (!needed(i)) continue;
      const Wire low = low_of(i);
      network.exchanges.push_back(
          {read(inputs_[i].first), read(inputs_[i].second), write(low), write(low + 1)});
      for (const Wire wire : {low, low + 1}) {
        if (readers[wire] == 0) spare.push_back(slot_of[wire]);
      }
    }
    if (slots > std::numeric_limits<Slot>::max()) throw std::length_error("network too large");
    for (const Wire wire : results) network.results.push_back(slot_of[wire]);
    network.slot_count = static_cast<int>(slots);
    return network;
  }

 private:
  static Wires alternate(const Wires& wires, size_t first) {
    Wires picked;
    picked.reserve(wires.size() / 2 + 1);
    for (size_t i = first; i < wires.size(); i += 2) picked.push_back(wires[i]);
    return picked;
  }

  [[nodiscard]] Wire low_of(size_t comparison) const {
    return cells_ + 2 * static_cast<Wire>(comparison);
  }

  /// The lesser value. The greater is on the next wire.
  Wire compare(Wire a, Wire b) {
    if (a > b) std::swap(a, b);
    const auto [known, is_new] = made_.try_emplace(uint64_t{a} << 32U | b, low_of(inputs_.size()));
    if (is_new) inputs_.emplace_back(a, b);
    return known->second;
  }

  Wire cells_;
  std::vector<std::pair<Wire, Wire>> inputs_;
  std::unordered_map<uint64_t, Wire> made_;
};

/// All that a network depends on.
struct NetworkSpec {
  NetworkSpec(const Pass& pass, Ranks ranks)
      : window(pass.window),
        cells(static_cast<int>(pass.cells)),
        side(ranks == Ranks::of_one_window ? 1 : kGroupSide) {
    const Quantile at = Quantile::of(pass.q, cells);
    first_rank = at.rank;
    rank_count = at.percent == 0 ? 1 : 2;
    if (ranks != Ranks::of_full_windows) rank_count = cells - first_rank;
  }

  bool operator==(const NetworkSpec&) const = default;

  Window window;
  int cells;
  int side;  ///< of the square of windows whose ranks are wanted
  int first_rank;
  int rank_count;
};

/// Halves a group down to single windows. A Rect here is some of the group's windows.
class Divider {
 public:
  explicit Divider(const NetworkSpec& spec)
      : spec_(spec),
        padded_{kGroupSide + spec.window.width - 1, kGroupSide + spec.window.height - 1},
        circuit_(static_cast<Wire>(padded_.area())),
        results_(spec.side * spec.side * spec.rank_count) {}

  SelectionNetwork build() {
    divide({0, 0, spec_.side, spec_.side}, {{}, std::vector<bool>(padded_.area()), 0, spec_.cells},
           true);
    SelectionNetwork network = circuit_.compile(results_);
    network.first_rank = spec_.first_rank;
    network.rank_count = spec_.rank_count;
    return network;
  }

 private:
  /// What is known of the cells that some windows share.
  struct Shared {
    Wires candidates;        ///< sorted
    std::vector<bool> seen;  ///< for each cell of the padded group
    int below = 0;           ///< how many were forgotten as too low
    int unseen = 0;          ///< how many more each window has
  };

  [[nodiscard]] bool all_hold(const Rect& windows, int64_t x, int64_t y) const {
    const Window& window = spec_.window;
    for (int64_t row = y - windows.bottom() + 1; row <= y - windows.y; ++row) {
      for (int64_t column = x - windows.right() + 1; column <= x - windows.x; ++column) {
        if (row < 0 || row >= window.height || column < 0 || column >= window.width ||
            !window.holds(column - window.radius_x(), row - window.radius_y())) {
          return false;
        }
      }
    }
    return true;
  }

  /// Sorts the cells that all of `windows` hold and that are not yet seen, which form columns or
  /// rows. Those that other windows hold too are sorted first, so that they share the comparisons.
  Wires sort_new(const Rect& windows, bool in_columns, std::vector<bool>& seen) {
    Wires sorted;
    const int64_t least = in_columns ? windows.height : windows.width;
    for (int64_t side = spec_.side; side >= least; side /= 2) {
      const Rect wider = in_columns
                             ? Rect{windows.x, windows.y / side * side, windows.width, side}
                             : Rect{windows.x / side * side, windows.y, side, windows.height};
      Wires part;
      for (int64_t i = 0; i < padded_.area(); ++i) {
        const int64_t x = in_columns ? i / padded_.height : i % padded_.width;
        const int64_t y = in_columns ? i % padded_.height : i / padded_.width;
        const auto cell = static_cast<Wire>(y * padded_.width + x);
        if (seen[cell] || !all_hold(wider, x, y)) continue;
        seen[cell] = true;
        part.push_back(cell);
      }
      sorted = circuit_.merge(sorted, circuit_.sort(part));
    }
    return sorted;
  }

  void divide(const Rect& windows, Shared shared, bool in_columns) {
    const Wires added = sort_new(windows, in_columns, shared.seen);
    shared.unseen -= static_cast<int>(added.size());
    Wires& candidates = shared.candidates;
    candidates = circuit_.merge(candidates, added);
    const auto most = static_cast<size_t>(spec_.first_rank + spec_.rank_count - shared.below);
    candidates.resize(std::min(candidates.size(), most));
    const int too_low = std::max(spec_.first_rank - shared.below - shared.unseen, 0);
    candidates.erase(candidates.begin(), candidates.begin() + too_low);
    shared.below += too_low;

    if (windows.area() == 1) {
      std::ranges::copy(candidates,
                        results_.begin() + (windows.y * kGroupSide + windows.x) * spec_.rank_count);
      return;
    }
    const bool across = windows.width >= windows.height;
    Rect half = windows;
    (across ? half.width : half.height) /= 2;
    divide(half, shared, across);
    (across ? half.x : half.y) += across ? half.width : half.height;
    divide(half, std::move(shared), across);
  }

  const NetworkSpec& spec_;
  Size padded_;
  Circuit circuit_;
  Wires results_;
};

/// The latest networks, oldest first.
struct KeptNetworks {
  static constexpr size_t kMost = 64;

  std::mutex mutex;
  std::deque<std::pair<NetworkSpec, std::shared_ptr<const SelectionNetwork>>> networks;
};

}  // namespace

std::shared_ptr<const SelectionNetwork> selection_network(const Pass& pass, Ranks ranks) {
  NetworkSpec spec(pass, ranks);
  KeptNetworks& kept = process_wide<KeptNetworks>().get();
  // Held while a network is generated, since the threads that wait mostly want the same one.
  const std::scoped_lock lock(kept.mutex);
  for (const auto& [known, network] : kept.networks) {
    if (known == spec) return network;
  }
  if (kept.networks.size() == KeptNetworks::kMost) kept.networks.pop_front();
  auto network = std::make_shared<const SelectionNetwork>(Divider(spec).build());
  return kept.networks.emplace_back(std::move(spec), std::move(network)).second;
}

}  // namespace gpufilter::cpu
