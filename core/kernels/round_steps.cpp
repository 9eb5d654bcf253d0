#include "core/kernels/round_steps.h"

#include <algorithm>

namespace gpufilter {
namespace {

/// The lower half of one of the window's columns. The other three quarters mirror it.
struct Column {
  int dx;
  int nearest;
  int farthest;
};

/// From the rim to the middle. Neither end of a column is nearer than that of the one before.
std::vector<Column> quarter_of(const Pass& pass) {
  std::vector<Column> columns;
  for (const Run& run : pass.runs) {
    const int farthest = run.dy + run.length - 1;
    if (run.dx <= 0 && farthest >= 0) columns.push_back({-run.dx, std::max(run.dy, 0), farthest});
  }
  return columns;
}

}  // namespace

/// Nothing is ever subtracted: the hole of an annulus may outweigh its ring by any factor, and may
/// hold an infinity. So neighbouring columns that all reach some row are cut there. Their far parts
/// grow towards the middle, and their near parts towards the rim.
std::vector<RoundStep> round_steps(const Pass& pass) {
  const std::vector<Column> columns = quarter_of(pass);
  std::vector<RoundStep> steps;
  for (size_t first = 0, end = 0; first < columns.size(); first = end) {
    const int cut = columns[first].nearest == 0 ? 0 : columns[first].farthest;
    for (int next = cut; end < columns.size() && columns[end].nearest <= cut; ++end) {
      steps.push_back({next == cut, next, columns[end].farthest, columns[end].dx});
      next = columns[end].farthest + 1;
    }
    int next = cut - 1;
    for (size_t i = end; i-- > first;) {
      if (columns[i].nearest == cut) continue;
      steps.push_back({next == cut - 1, columns[i].nearest, next, columns[i].dx});
      next = columns[i].nearest - 1;
    }
  }
  return steps;
}

}  // namespace gpufilter
