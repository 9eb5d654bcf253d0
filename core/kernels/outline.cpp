#include "core/kernels/outline.h"

namespace gpufilter {
namespace {

/// The whole groups among the rows that all of a group's windows have of a run.
Run shared_groups(const Run& run, int group_rows) {
  const auto group_of = [&](int row) { return (row - floor_mod(row, group_rows)) / group_rows; };
  const int first = group_of(run.dy + 2 * (group_rows - 1));
  return {run.dx, first, std::max(group_of(run.dy + run.length) - first, 0)};
}

}  // namespace

Outline::Outline(std::span<const Run> runs, int group_rows, int pitch) {
  // With fewer, another level costs more than it saves.
  constexpr int kLeastGroups = 16;
  int count = 0;
  for (const Run& run : runs) count += shared_groups(run, group_rows).length;

  std::vector<int> tops;
  std::vector<int> bottoms;
  std::vector<int> shared;
  std::vector<int> brief;
  for (const Run& run : runs) {
    const auto add = [&](std::vector<int>& list, int first, int end) {
      for (int row = first; row < end; ++row) list.push_back(row * pitch + run.dx);
    };
    const int end = run.dy + run.length;
    if (run.length < group_rows - 1) {
      add(brief, run.dy, end);
      continue;
    }
    add(tops, run.dy, run.dy + 1);
    add(bottoms, end, end + 1);
    int next = run.dy + group_rows - 1;
    if (const Run whole = shared_groups(run, group_rows);
        whole.length > 0 && count >= kLeastGroups) {
      groups.push_back(whole);
      add(shared, next, whole.dy * group_rows);
      next = (whole.dy + whole.length) * group_rows;
    }
    add(shared, next, end);
  }

  const auto append = [&](const std::vector<int>& list) {
    const List added{static_cast<int>(offsets.size()), static_cast<int>(list.size())};
    offsets.resize(added.first + divide_up(added.count, 4));
    for (int i = 0; i < added.count; ++i) offsets[added.first + i / 4][i % 4] = list[i];
    return added;
  };
  lists = {append(tops), append(bottoms), append(shared), append(brief)};
}

}  // namespace gpufilter
