// Runs the kernels of core/kernels, which are written a cell at a time, on the calling thread.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "core/kernels/reduce.h"
#include "cpu/worker.h"

namespace gpufilter::cpu {

struct Machine {
  Worker worker;

  static size_t strip_bytes() { return size_t{256} << 10; }

  template <class T>
  static const T* place(const std::vector<T>& table, Arena& /*arena*/) {
    return table.data();
  }

  template <class T>
  static const T* place(std::vector<T>&& temporary, Arena& arena) {
    T* copy = arena.take<T>(temporary.size());
    if (!arena.measuring()) std::ranges::copy(temporary, copy);
    return copy;
  }

  template <class Function>
  void each(int width, int height, const Function& function) const {
    for (int y = 0; y < height && !worker.arena.measuring(); ++y) {
      worker.check_stop();
      for (int x = 0; x < width; ++x) function(x, y);
    }
  }

  template <class Produce, class Consume>
  void slide(const ColumnGroups& groups, const Produce& produce, const Consume& consume) const {
    each(groups.columns, groups.count(), [&](int column, int group) {
      const int first = group * kGroup - groups.lead;
      std::array<typename Produce::State, kGroup> states{};
      produce(column, first, states);
      for (int row = std::max(first, 0); row < std::min(first + kGroup, groups.rows); ++row) {
        consume(row, column, states[row - first]);
      }
    });
  }
};

}  // namespace gpufilter::cpu
