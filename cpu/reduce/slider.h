// The sum or the largest of each window, at a cost that grows with neither area nor length.
//
// Columns are cut into segments, aligned to the raster, with a running result from each segment's
// top and from its bottom (van Herk; Gil and Werman). A run of a column that is no shorter than a
// segment is then two or three of those. Nothing is subtracted, so an infinity or a huge value
// reaches only the windows that hold it, and floats add up in one order however the raster is cut.
#pragma once

#include <functional>
#include <vector>

#include "core/run/execute.h"
#include "cpu/cells/span.h"
#include "cpu/worker.h"

namespace gpufilter::cpu {

/// A wider window that is no rectangle is taken in slices, so that scratch doesn't grow with its
/// area.
inline constexpr int kWidestSlice = 128;

/// `T` is any type that `fold_rows` takes.
template <class T>
class Slider {
 public:
  using Load = std::function<void(Span, T*)>;

  Slider(const KernelJob& job, Size largest, const Worker& worker);

  /// The results in `rect`, counted from its corner. They last until the next call.
  const Matrix<T>& slide(const Rect& rect, const Load& load);

 private:
  /// Runs of similar length, which share segments. `segment` is 1 for runs too short to gain.
  struct Group {
    int segment = 1;
    std::vector<Run> runs;
  };

  /// Neighbouring columns of the window, whose cells are loaded together.
  struct Slice {
    Rect bounds;  ///< from the window's centre
    std::vector<Group> groups;
  };

  void add_slice(std::vector<Run> runs);
  void scan(const Rect& area, int segment);
  void add_pieces(const Rect& area, int segment, int x, int row, int length);
  void fold_along(int count, T* row);
  void slide_rectangle(const Rect& rect, const Load& load);
  void slide_runs(const Rect& rect, const Load& load);

  const KernelJob& job_;
  Worker worker_;
  std::vector<Slice> slices_;  ///< a rectangle has one, of its first column
  Matrix<T> cells_;
  Matrix<T> from_top_;
  Matrix<T> from_bottom_;
  Matrix<T> quadrupled_;  ///< for one row of a rectangle: runs of 4, 16, 64... cells
  Matrix<T> results_;
  std::vector<const T*> pieces_;
};

}  // namespace gpufilter::cpu
