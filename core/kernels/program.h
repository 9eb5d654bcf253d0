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
  std::vector<Plane> planes;
  int pitch = 0;
  int rows = 0;
};

/// The same in a back end's memory.
template <class Real>
struct Linked {
  Linked(const Layout& layout, const Pass& pass, const Code* placed_code, const Real* placed_tables,
         const Run* placed_runs, const Real* filled_cells)
      : code(placed_code),
        tables(placed_tables),
        runs(placed_runs),
        cells(filled_cells),
        code_count(static_cast<int>(layout.code.size())),
        run_count(static_cast<int>(pass.runs.size())),
        pitch(layout.pitch) {}

  const Code* code;
  const Real* tables;
  const Run* runs;
  const Real* cells;
  int code_count;
  int run_count;
  int pitch;

  /// `interpreter.run(cursor)` gives each lane's value of the code.
  template <class Fold, class Lanes, class Interpreter>
  GPUFILTER_HD void fold(const Fold& fold, const Lanes& lanes, Interpreter& interpreter,
                         Real* results) const {
    Cursor cursor{.centre = lanes.y * pitch + lanes.x, .row = lanes.y};
    if constexpr (std::is_same_v<Fold, folds::Once>) {
      const auto& values = interpreter.run(cursor);
      for_lanes<Lanes>([&](int lane, int) { results[lane] = values[lane]; });
    } else {
      auto states = lane_arrays<Lanes, Real, Fold::kSize>(
          [&](int, int) { return Fold::template start<Real>(); });
      for (bool again = true; again;) {
        cursor.offset = 0;
        for (int i = 0; i < run_count; ++i) {
          const Run run = runs[i];
          cursor.cell = cursor.centre + run.dy * pitch + run.dx;
          for (const int end = cursor.offset + run.length; cursor.offset < end; ++cursor.offset) {
            const auto& values = interpreter.run(cursor);
            for_lanes<Lanes>([&](int lane, int) {
              auto state = states.get(lane);
              Fold::add(state, values[lane]);
              unrolled<Fold::kChanging>([&](auto k) { states.elements[k][lane] = state[k]; });
            });
            cursor.cell += pitch;
          }
        }
        again = false;
        if constexpr (std::is_same_v<Fold, folds::Median>) {
          for (int lane = 0; lane < Lanes::kCount; ++lane) {
            auto state = states.get(lane);
            again = Fold::narrow(state) || again;
            states.set(lane, state);
          }
        }
      }
      for_lanes<Lanes>([&](int lane, int) { results[lane] = fold.result(states.get(lane)); });
    }
  }
};

}  // namespace gpufilter::program_steps
