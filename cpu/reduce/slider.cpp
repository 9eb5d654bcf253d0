#include "cpu/reduce/slider.h"

#include <algorithm>
#include <array>
#include <bit>

#include "cpu/cells/patch.h"
#include "cpu/reduce/fold.h"

namespace gpufilter::cpu {
namespace {

/// Scanning segments costs about as much as folding this many rows.
constexpr int kLongestPlainRun = 7;

}  // namespace

template <class T>
Slider<T>::Slider(const KernelJob& job, Size largest, const Worker& worker)
    : job_(job), worker_(worker) {
  const Pass& pass = *job.pass;
  const bool rectangular = pass.rectangular();
  const auto last = rectangular ? pass.runs.begin() + 1 : pass.runs.end();
  for (auto first = pass.runs.begin(); first != last;) {
    const auto end = std::find_if(
        first, last, [&](const Run& run) { return run.dx >= first->dx + kWidestSlice; });
    add_slice({first, end});
    first = end;
  }

  const Size padded = pass.padded({0, 0, largest.width, largest.height}).size();
  const int64_t width = rectangular ? strip_width(padded, 2 * sizeof(T))
                                    : std::min(padded.width, largest.width + kWidestSlice - 1);
  cells_ = worker.matrix<T>(width, padded.height);
  from_top_ = worker.matrix<T>(width, padded.height);
  // A rectangle has one group, so its cells are not needed again.
  from_bottom_ = rectangular ? cells_ : worker.matrix<T>(width, padded.height);
  quadrupled_ = worker.matrix<T>(padded.width, std::bit_width<unsigned>(pass.window.width) / 2);
  results_ = worker.matrix<T>(rectangular ? padded.width : largest.width, largest.height);
}

template <class T>
void Slider<T>::add_slice(std::vector<Run> runs) {
  auto& [bounds, groups] = slices_.emplace_back();
  std::ranges::stable_sort(runs, {}, &Run::length);
  for (const Run& run : runs) {
    const int longest = groups.empty() ? 0 : std::max(4 * groups.back().segment, kLongestPlainRun);
    if (run.length > longest) groups.push_back({run.length > kLongestPlainRun ? run.length : 1});
    groups.back().runs.push_back(run);
    bounds = bounds.joined({run.dx, run.dy, 1, run.length});
  }
}

template <class T>
void Slider<T>::scan(const Rect& area, int segment) {
  if (segment == 1) return;
  const auto extend = [&](const Matrix<T>& running, int row, int before, bool fresh) {
    const std::array<const T*, 2> rows{cells_.row(row), fresh ? nullptr : running.row(before)};
    fold_rows<T>({rows.data(), fresh ? 1U : 2U}, area.width, running.row(row));
  };
  const int phase = floor_mod<int64_t>(job_.rect.y + area.y, segment);
  for (int start = -phase; start < area.height; start += segment) {
    worker_.check_stop();
    const int top = std::max(start, 0);
    const int last = std::min<int>(start + segment, area.height) - 1;
    for (int row = top; row <= last; ++row) extend(from_top_, row, row - 1, row == top);
    for (int row = last; row >= top; --row) extend(from_bottom_, row, row + 1, row == last);
  }
}

template <class T>
void Slider<T>::add_pieces(const Rect& area, int segment, int x, int row, int length) {
  const Matrix<T>& whole = segment == 1 ? cells_ : from_bottom_;
  const int end = row + length;
  int next = row + segment - floor_mod<int64_t>(job_.rect.y + area.y + row, segment);
  for (; next <= end; row = next, next += segment) pieces_.push_back(&whole(x, row));
  if (row < end) pieces_.push_back(&from_top_(x, end - 1));
}

/// Replaces a row by the results of its runs as wide as the window, taking the width digit by digit
/// in base 4.
template <class T>
void Slider<T>::fold_along(int count, T* row) {
  const int width = job_.pass->window.width;
  pieces_.clear();
  const T* runs = row;
  for (int level = 0, length = 1, covered = 0; covered < width; ++level, length *= 4) {
    const int left = (width - covered) / length;
    const int digit = left <= kLongestPlainRun ? left : left % 4;
    for (int i = 0; i < digit; ++i, covered += length) pieces_.push_back(runs + covered);
    if (covered == width) break;
    const std::array parts{runs, runs + length, runs + 2 * length, runs + 3 * length};
    fold_rows<T>(parts, count + width - 4 * length, quadrupled_.row(level));
    runs = quadrupled_.row(level);
  }
  fold_rows<T>(pieces_, count, row);
}

template <class T>
void Slider<T>::slide_rectangle(const Rect& rect, const Load& load) {
  const Rect padded = job_.pass->padded(rect);
  const int segment = slices_.front().groups.front().segment;
  for_each_piece(padded, {cells_.width, padded.height}, [&](const Rect& strip) {
    worker_.check_stop();
    for (int row = 0; row < strip.height; ++row) load(row_of(strip, row), cells_.row(row));
    scan(strip, segment);
    for (int row = 0; row < rect.height; ++row) {
      pieces_.clear();
      add_pieces(strip, segment, 0, row, job_.pass->window.height);
      fold_rows<T>(pieces_, strip.width, &results_(strip.x - padded.x, row));
    }
  });
  for (int row = 0; row < rect.height; ++row) fold_along(rect.width, results_.row(row));
}

template <class T>
void Slider<T>::slide_runs(const Rect& rect, const Load& load) {
  bool started = false;
  for (const auto& [bounds, groups] : slices_) {
    const Rect area{rect.x + bounds.x, rect.y + bounds.y, rect.width + bounds.width - 1,
                    rect.height + bounds.height - 1};
    for (int row = 0; row < area.height; ++row) load(row_of(area, row), cells_.row(row));
    for (const Group& group : groups) {
      scan(area, group.segment);
      for (int row = 0; row < rect.height; ++row) {
        worker_.check_stop();
        pieces_.clear();
        for (const Run& run : group.runs) {
          add_pieces(area, group.segment, run.dx - bounds.x, row + run.dy - bounds.y, run.length);
        }
        // The pieces make a subtotal first, which keeps the largest sums accurate.
        if (started) pieces_.push_back(results_.row(row));
        fold_rows<T>(pieces_, rect.width, results_.row(row));
      }
      started = true;
    }
  }
}

template <class T>
const Matrix<T>& Slider<T>::slide(const Rect& rect, const Load& load) {
  if (rect.empty()) return results_;
  if (job_.pass->rectangular()) {
    slide_rectangle(rect, load);
  } else {
    slide_runs(rect, load);
  }
  return results_;
}

template class Slider<uint8_t>;
template class Slider<uint16_t>;
template class Slider<uint32_t>;
template class Slider<uint64_t>;
template class Slider<int32_t>;
template class Slider<double>;
template class Slider<Pivoted::State>;

}  // namespace gpufilter::cpu
