// Primitive::program: what the two interpreters share. See lanes.h for a Lanes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/expression/program.h"
#include "core/kernels/folds.h"
#include "core/kernels/lanes.h"
#include "core/run/execute.h"

namespace gpufilter::program_steps {

/// An Instruction with its operands' places in a job's scratch, which a GPU loads at once.
struct alignas(16) Code {
  static constexpr int kPlaceBits = 29;

  std::array<uint32_t, 3> operands;
  Op op;
  int8_t slot;

  [[nodiscard]] GPUFILTER_HD Operand::Kind kind(int operand) const {
    return static_cast<Operand::Kind>(operands[operand] >> kPlaceBits);
  }
  [[nodiscard]] GPUFILTER_HD int place(int operand) const {
    return static_cast<int>(operands[operand] & ((1U << kPlaceBits) - 1));
  }
};

/// Lanes reach less far than this past a job's results.
inline constexpr int kMostOverhang = 256;

/// Whether the places in a job of those results have few enough bits. True for other primitives.
[[nodiscard]] bool fits(const Pass& pass, const Rect& results);

/// Where the first lane is, in the planes and the tables.
struct Cursor {
  int centre = 0;
  int cell = 0;
  int offset = 0;
  int row = 0;

  /// What to add to the place of an operand in a plane or a table.
  [[nodiscard]] GPUFILTER_HD int in_plane(Operand::Kind kind) const {
    return kind == Operand::Kind::cell ? cell : centre;
  }
  [[nodiscard]] GPUFILTER_HD int in_table(Operand::Kind kind) const {
    if (kind == Operand::Kind::number) return 0;
    return kind == Operand::Kind::offsets ? offset : row;
  }
};

/// A job's program, with its planes one below the other, and its tables end to end.
class Layout {
 public:
  struct Plane {
    const CellReader* source;
    Rect rect;  ///< from the job's first result
    int first_row;
  };

  /// Lanes may reach `overhang` columns past the results. While `measuring`, the tables hold zeros.
  Layout(const KernelJob& job, int overhang, bool measuring);

  /// Scratch for the planes' unscaled values, with NaN for the missing.
  template <class Real>
  [[nodiscard]] Real* take_cells(Arena& arena) const {
    return arena.take<Real>(static_cast<size_t>(pitch) * rows);
  }

  template <class Real>
  [[nodiscard]] Matrix<Real> matrix(const Plane& plane, Real* cells) const {
    return {cells + static_cast<int64_t>(plane.first_row) * pitch,
            static_cast<int>(plane.rect.width), static_cast<int>(plane.rect.height), pitch};
  }

  std::vector<Code> code;
  std::vector<double> tables;
  std::vector<int> steps;  ///< from a centre to each cell of its window
  std::vector<Plane> planes;
  int pitch = 0;
  int rows = 0;
};

/// Calls `visit(lane)`, as for_lanes does. On the CPU only the first `count` are in use.
template <class Lanes, class Visit>
GPUFILTER_HD void for_lanes_in_use(const Lanes& lanes, const Visit& visit) {
  if constexpr (requires { lanes.count; }) {
    const int count = lanes.count / Lanes::kGroup * Lanes::kGroup;  // shows that there is no tail
#if !defined(__CUDACC__) && !defined(__clang__)
#pragma GCC ivdep
#pragma GCC unroll 4
#endif
    for (int lane = 0; lane < count; ++lane) visit(lane);
  } else {
    for_lanes<Lanes>([&](int lane, int /*column*/) { visit(lane); });
  }
}

/// The same in a back end's memory.
template <class Real>
struct Linked {
  Linked(const Layout& layout, const Code* placed_code, const Real* placed_tables,
         const int* placed_steps, const Real* filled_cells)
      : code(placed_code),
        tables(placed_tables),
        steps(placed_steps),
        cells(filled_cells),
        code_count(static_cast<int>(layout.code.size())),
        step_count(static_cast<int>(layout.steps.size())),
        pitch(layout.pitch) {}

  const Code* code;
  const Real* tables;
  const int* steps;
  const Real* cells;
  int code_count;
  int step_count;
  int pitch;

  /// `interpreter.run(lanes, cursor)` gives each lane's value of the code. A team of threads may
  /// share the window: this one is its `member`, and `merge` joins their states.
  template <class Fold, class Lanes, class Interpreter, class Team>
  GPUFILTER_HD void fold(const Fold& fold, const Lanes& lanes, Interpreter& interpreter,
                         const Team& team, Real* results) const {
    Cursor cursor{.centre = lanes.y * pitch + lanes.x, .row = lanes.y};
    if constexpr (std::is_same_v<Fold, folds::Once>) {
      const auto& values = interpreter.run(lanes, cursor);
      for_lanes_in_use(lanes, [&](int lane) { results[lane] = values[lane]; });
    } else {
      auto states = lane_arrays<Lanes, Real, Fold::kSize>(
          [&](int, int) { return Fold::template start<Real>(); });
      for (bool again = true; again;) {
        for (cursor.offset = team.member; cursor.offset < step_count; cursor.offset += team.size) {
          cursor.cell = cursor.centre + steps[cursor.offset];
          const auto& values = interpreter.run(lanes, cursor);
          for_lanes_in_use(lanes, [&](int lane) {
            auto state = states.get(lane);
            Fold::add(state, values[lane]);
            unrolled<Fold::kChanging>([&](auto k) { states.elements[k][lane] = state[k]; });
          });
        }
        team.merge(fold, states);
        again = false;
        if constexpr (std::is_same_v<Fold, folds::Median>) {
          for_lanes_in_use(lanes, [&](int lane) {
            auto state = states.get(lane);
            again = Fold::narrow(state) || again;
            states.set(lane, state);
          });
        }
      }
      for_lanes_in_use(lanes, [&](int lane) { results[lane] = fold.result(states.get(lane)); });
    }
  }
};

}  // namespace gpufilter::program_steps
