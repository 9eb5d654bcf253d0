// The CPU's generated networks, run on single values. The back end uses one only where it expects
// to gain, so its own tests can't be sure to reach each.
#include "cpu/rank/selection_network.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "core/kernels/order.h"
#include "tests/backend/fixture.h"

namespace gpufilter::test {
namespace {

using cpu::Ranks;
using cpu::SelectionNetwork;

constexpr int kSide = cpu::kGroupSide;

Pass percentile_pass(const Window& window, double q) {
  Filter filter = make_filter("percentile", window);
  filter.numbers["q"] = q;
  return *Plan({&filter, 1}, {DataType::uint16}, {1, 1}).steps().front().pass;
}

void expect_sorted_ranks(const Pass& pass, Ranks ranks, Random& random) {
  const Window& window = pass.window;
  const int pitch = window.width + kSide - 1;
  std::vector<uint64_t> cells(static_cast<size_t>(pitch) * (window.height + kSide - 1));
  std::ranges::generate(cells, [&] { return random.bits(); });

  const auto network = cpu::selection_network(pass, ranks);
  std::vector<uint64_t> slots = cells;
  slots.resize(network->slot_count);
  for (const SelectionNetwork::Exchange& step : network->exchanges) {
    const auto [low, high] = std::minmax({slots.at(step.a), slots.at(step.b)});
    slots.at(step.low) = low;
    slots.at(step.high) = high;
  }

  const Quantile at = Quantile::of(pass.q, static_cast<int>(pass.cells));
  const int of_full_window = at.percent == 0 ? 1 : 2;
  ASSERT_EQ(network->first_rank, at.rank);
  ASSERT_EQ(network->rank_count,
            ranks == Ranks::of_full_windows ? of_full_window : pass.cells - at.rank);
  const int windows = ranks == Ranks::of_one_window ? 1 : kSide * kSide;
  for (int i = 0; i < windows; ++i) {
    const int centre = (i / kSide + window.radius_y()) * pitch + i % kSide + window.radius_x();
    std::vector<uint64_t> held;
    for (const Run& run : pass.runs) {
      for (int dy = run.dy; dy < run.dy + run.length; ++dy) {
        held.push_back(cells.at(centre + dy * pitch + run.dx));
      }
    }
    std::ranges::sort(held);
    for (int rank = 0; rank < network->rank_count; ++rank) {
      ASSERT_EQ(slots.at(network->results.at(i * network->rank_count + rank)),
                held.at(at.rank + rank))
          << window.width << 'x' << window.height << ", q " << pass.q;
    }
  }
}

TEST(SelectionNetwork, FindsTheRanksThatSortingFinds) {
  Random random(7);
  std::vector windows{
      rectangle(1, 9), rectangle(61, 1), rectangle(5, 21), circle(1),
      circle(8.5),     ellipse(3, 7),    annulus(6, 5),    random_kernel(random, 7, 5)};
  for (int side = 1; side <= 35; side += 2) windows.push_back(square(side));
  for (const Window& window : windows) {
    for (const double q : {0.0, 50.0, 100.0, 100 * random.fraction()}) {
      const Pass pass = percentile_pass(window, q);
      expect_sorted_ranks(pass, Ranks::of_full_windows, random);
      if (pass.cells >= 350) continue;
      expect_sorted_ranks(pass, Ranks::of_any_windows, random);
      expect_sorted_ranks(pass, Ranks::of_one_window, random);
    }
  }
}

TEST(SelectionNetwork, IsMadeOnceForEachWindowAndRank) {
  const auto network = [](const Window& window, double q, Ranks ranks = Ranks::of_full_windows) {
    return cpu::selection_network(percentile_pass(window, q), ranks);
  };
  const auto first = network(square(9), 50);
  EXPECT_NE(network(square(9), 25), first);
  EXPECT_NE(network(circle(4), 50), first);
  EXPECT_NE(network(square(9), 50, Ranks::of_any_windows), first);
  EXPECT_EQ(network(square(9), 50), first);
}

}  // namespace
}  // namespace gpufilter::test
