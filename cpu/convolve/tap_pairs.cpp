#include "cpu/convolve/tap_pairs.h"

#include <algorithm>
#include <utility>

namespace gpufilter::cpu {

template <class Real>
TapPairs<Real>::TapPairs(const Taps<Real>& taps) {
  const auto place = [](const Tap<Real>& tap) { return std::pair{tap.row, tap.column}; };
  std::vector<Tap<Real>> cells = taps.cells;
  std::ranges::sort(cells, {}, place);
  std::vector<Tap<Real>> lower_only;
  auto upper = cells.begin();
  for (Tap<Real> lower : cells) {
    ++lower.row;
    while (upper != cells.end() && place(*upper) < place(lower)) apart.push_back({{*upper++}});
    if (upper != cells.end() && place(*upper) == place(lower)) {
      shared.push_back({{*upper++, lower}});
    } else {
      lower_only.push_back(lower);
    }
  }
  for (size_t i = 0; i < apart.size(); ++i) apart[i].taps[1] = lower_only[i];

  // The origin's own rise is 0, and if it is missing that shows in the others'.
  std::vector<Pair>& list = shared.empty() ? apart : shared;
  const auto middle = std::ranges::min_element(
      list, {}, [](const Pair& pair) { return pair.taps[0].distance + pair.taps[1].distance; });
  origins = *middle;
  if (cells.size() > 1) list.erase(middle);
}

template <class Real>
void TapPairs<Real>::find_cells(WindowRows<Real> windows) {
  const auto find = [&](Pair& pair) {
    pair.cells = {windows.at(pair.taps[0], 0), windows.at(pair.taps[1], 0)};
  };
  find(origins);
  std::ranges::for_each(shared, find);
  std::ranges::for_each(apart, find);
}

template struct TapPairs<float>;
template struct TapPairs<double>;

}  // namespace gpufilter::cpu
