// The way from columns, rows and stored values to the ground, in the heights' unit.
#pragma once

#include <array>
#include <vector>

#include "core/kernels/measures.h"
#include "core/run/execute.h"

namespace gpufilter {

/// The derivatives of stored values by column (x) and row (y): x and y, then xx, xy and yy.
template <class Real, int Degree>
using Derivatives = std::array<Real, Degree == 1 ? 2 : 5>;

/// Beyond this, a formula's powers of the derivatives could leave the range of the type.
template <class Real>
inline constexpr Real kSteepest = sizeof(Real) == sizeof(float) ? 1e9 : 1e70;

template <class Real>
struct Axes {
  Real east_per_x, north_per_x, east_per_y, north_per_y;
  Real x_per_east, x_per_north, y_per_east, y_per_north;
  Real rise;  ///< as Pass::rise

  [[nodiscard]] static Axes of(const Pass& pass, int64_t row) {
    const Steps steps = pass.ground.at_row(row);
    const double unit = pass.ground.metres_per_height;
    const auto forward = [&](double step) { return static_cast<Real>(step / unit); };
    const auto back = [&](double step) { return static_cast<Real>(step * unit / steps.area()); };
    return {forward(steps.column_east), forward(steps.column_north), forward(steps.row_east),
            forward(steps.row_north),   back(steps.row_north),       back(-steps.row_east),
            back(-steps.column_north),  back(steps.column_east),     static_cast<Real>(pass.rise)};
  }

  [[nodiscard]] GPUFILTER_HD Real east(int dx, int dy) const {
    return static_cast<Real>(dx) * east_per_x + static_cast<Real>(dy) * east_per_y;
  }
  [[nodiscard]] GPUFILTER_HD Real north(int dx, int dy) const {
    return static_cast<Real>(dx) * north_per_x + static_cast<Real>(dy) * north_per_y;
  }

  [[nodiscard]] GPUFILTER_HD Gradient<Real> surface(const Derivatives<Real, 1>& by) const {
    return {rise * (by[0] * x_per_east + by[1] * y_per_east),
            rise * (by[0] * x_per_north + by[1] * y_per_north)};
  }

  [[nodiscard]] GPUFILTER_HD Quadratic<Real> surface(const Derivatives<Real, 2>& by) const {
    const Gradient<Real> of_x = surface(Derivatives<Real, 1>{by[2], by[3]});
    const Gradient<Real> of_y = surface(Derivatives<Real, 1>{by[3], by[4]});
    return {surface(Derivatives<Real, 1>{by[0], by[1]}), of_x.p * x_per_east + of_y.p * y_per_east,
            of_x.p * x_per_north + of_y.p * y_per_north,
            of_x.q * x_per_north + of_y.q * y_per_north};
  }
};

/// For each row of a job.
template <class Real>
struct RowAxes {
  Axes<Real> first;
  const Axes<Real>* each = nullptr;  ///< null where all are alike

  template <class Machine>
  [[nodiscard]] static RowAxes place(Machine& machine, const KernelJob& job, Arena& arena) {
    RowAxes axes{Axes<Real>::of(*job.pass, job.rect.y)};
    if (!job.pass->ground.varies()) return axes;
    std::vector<Axes<Real>> table(job.rect.height);
    for (int row = 0; row < job.rect.height && !arena.measuring(); ++row) {
      table[row] = Axes<Real>::of(*job.pass, job.rect.y + row);
    }
    axes.each = machine.place(std::move(table), arena);
    return axes;
  }

  [[nodiscard]] GPUFILTER_HD Axes<Real> at(int y) const {
    return each != nullptr ? each[y] : first;
  }
};

}  // namespace gpufilter
