// Primitive::program on the CPU, in doubles. Each instruction is a vector loop over part of a row.
#include "core/kernels/program.h"

#include <algorithm>

#include "cpu/cells/load.h"
#include "cpu/cells/store.h"
#include "cpu/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/program.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

using program_steps::Code;
using program_steps::Cursor;
using program_steps::for_lanes_in_use;
using program_steps::Layout;
using Linked = program_steps::Linked<double>;

struct Lanes {
  static constexpr int kCount = 256;
  static constexpr int kGroup = 32;
  static constexpr int kStride = 1;
  static constexpr size_t kAlignment = 64;

  int x;
  int y;
  int count;  ///< in whole groups
};

/// The team of one thread.
struct Alone {
  int member = 0;
  int size = 1;

  static void merge(const auto& /*fold*/, const auto& /*states*/) {}
};

using Values = std::array<double, Lanes::kCount>;

class Interpreter {
 public:
  Interpreter(const Linked& program, const Worker& worker) : program_(program), worker_(worker) {}

  HWY_NOINLINE HWY_FLATTEN const double* run(const Lanes lanes, const Cursor& cursor) {
    worker_.check_stop();
    double* result = nullptr;
    for (const Code& code : std::span(program_.code, program_.code_count)) {
      std::array<const double*, 3> of{};
      for (int i = 0; i < 3; ++i)
        of[i] = i < arity(code.op) ? fetch(lanes, code, i, cursor, result) : of[0];
      const auto [a, b, c] = of;
      result = code.slot < 0 ? last_.data() : slots_[code.slot].data();
      if (!is_quick(code.op)) {
        for_lanes_in_use(lanes, [&](int i) { result[i] = slow_result(code.op, a[i], b[i]); });
        continue;
      }
      with_quick(code.op, [&](auto op) {
        for_lanes_in_use(lanes,
                         [&](int i) { result[i] = quick_result<op.value>(a[i], b[i], c[i]); });
      });
    }
    return result;
  }

 private:
  const double* fetch(const Lanes& lanes, const Code& code, int operand, const Cursor& cursor,
                      const double* last) {
    const Operand::Kind kind = code.kind(operand);
    const int place = code.place(operand);
    if (kind == Operand::Kind::last) return last;
    if (kind == Operand::Kind::slot) return slots_[place].data();
    if (kind < Operand::Kind::number) return &program_.cells[place + cursor.in_plane(kind)];
    const double value = program_.tables[place + cursor.in_table(kind)];
    for_lanes_in_use(lanes, [&](int i) { spread_[operand][i] = value; });
    return spread_[operand].data();
  }

  alignas(Lanes::kAlignment) Values last_;
  std::array<Values, 3> spread_;
  std::array<Values, kMostSlots> slots_;
  Linked program_;
  const Worker& worker_;
};

/// Strip by strip, so that the windows' rows stay in the cache.
template <class Fold>
HWY_NOINLINE HWY_FLATTEN void fold_rows(const Fold& fold, const Linked& program, const Sink& sink,
                                        const Worker& worker) {
  Interpreter interpreter(program, worker);
  alignas(Lanes::kAlignment) Values results;
  for (int x = 0; x < sink.width; x += Lanes::kCount) {
    const int width = std::min(Lanes::kCount, sink.width - x);
    for (int y = 0; y < sink.height; ++y) {
      program.fold(fold, Lanes{x, y, round_up(width, Lanes::kGroup)}, interpreter, Alone{},
                   results.data());
      store_values(sink, {x, y, width}, results.data());
    }
  }
}

void interpret(const KernelJob& job, const Worker& worker) {
  const auto overhang = round_up<int64_t>(job.rect.width, Lanes::kGroup) - job.rect.width;
  const Layout layout(job, static_cast<int>(overhang), worker.arena.measuring());
  auto* const cells = layout.take_cells<double>(worker.arena);
  if (worker.arena.measuring()) return;

  for (const Layout::Plane& plane : layout.planes) {
    const Matrix<double> values = layout.matrix(plane, cells);
    const Scaling scaling = plane.source->codec.scaling;
    for (int y = 0; y < values.height; ++y) {
      double* const row = values.row(y);
      load_values(*plane.source, row_of(plane.rect, y), kMissing<double>, row);
      for (int x = 0; x < values.width && scaling.applies; ++x) row[x] = scaling.apply(row[x]);
    }
  }
  const Linked program(layout, layout.code.data(), layout.tables.data(), layout.steps.data(),
                       cells);
  folds::with_fold(job.pass->program->statistic,
                   [&](const auto& fold) { fold_rows(fold, program, job.sink(), worker); });
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

void program(const KernelJob& job, const Worker& worker) { GPUFILTER_BEST(interpret)(job, worker); }

}  // namespace gpufilter::cpu
#endif
