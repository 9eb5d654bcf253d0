// Primitive::program on the GPU. A thread reads each instruction once, for all its lanes. The last
// result stays in registers, and the slots are in shared memory.
#include <algorithm>
#include <cfloat>
#include <vector>

#include "core/kernels/program.h"
#include "cuda/kernels.h"
#include "cuda/lane_launcher.cuh"
#include "cuda/method.h"

namespace gpufilter::cuda {
namespace {

using program_steps::Code;
using program_steps::Cursor;
using program_steps::Layout;
using program_steps::Linked;

constexpr int kThreadBytes = 32;  // of one value in all of a thread's lanes
constexpr int kMostRows = 4;

template <class Real>
constexpr int kLanes = kThreadBytes / sizeof(Real);

template <class Real>
class Interpreter {
 public:
  using Own = Lanes<kLanes<Real>>;
  using Values = std::array<Real, kLanes<Real>>;
  static constexpr bool kInFloats = std::is_same_v<Real, float>;

  __device__ Interpreter(const Linked<Real>& program, Real* slots)
      : program_(program), slots_(slots) {}

  __device__ __forceinline__ const Values& run(const Own& /*lanes*/, const Cursor& cursor) {
    for (int i = 0; i < program_.code_count; ++i) {
      const auto code =
          std::bit_cast<Code>(__ldg(reinterpret_cast<const uint4*>(program_.code) + i));
      apply(code, cursor);
      if (code.slot < 0) continue;
      for_lanes<Own>([&](int lane, int column) { slot(code.slot)[column] = last_[lane]; });
    }
    return last_;
  }

  /// A bit for each lane that may have left the range of floats.
  unsigned doubtful = 0;

 private:
  [[nodiscard]] __device__ Real* slot(int index) const {
    return slots_ + index * kLanes<Real> * kWarp;
  }

  __device__ __forceinline__ void fetch(const Code& code, int operand, const Cursor& cursor,
                                        Values& values) const {
    const Operand::Kind kind = code.kind(operand);
    const int place = code.place(operand);
    if (kind == Operand::Kind::last) {
      values = last_;
    } else if (kind >= Operand::Kind::number) {
      const Real value = __ldg(&Indexed(program_.tables)[place + cursor.in_table(kind)]);
      for_lanes<Own>([&](int lane, int) { values[lane] = value; });
    } else if (kind >= Operand::Kind::centre) {
      const Real* first = &Indexed(program_.cells)[place + cursor.in_plane(kind)];
      for_lanes<Own>([&](int lane, int column) { values[lane] = __ldg(first + column); });
    } else {
      for_lanes<Own>([&](int lane, int column) { values[lane] = slot(place)[column]; });
    }
  }

  __device__ __forceinline__ void apply(const Code& code, const Cursor& cursor) {
    Values a;
    Values b{};
    fetch(code, 0, cursor, a);
    if (arity(code.op) > 1) fetch(code, 1, cursor, b);
    if constexpr (!kInFloats) {
      if (!is_quick(code.op)) {
        for_lanes<Own>([&](int i, int) { last_[i] = slow_result(code.op, a[i], b[i]); });
        return;
      }
    }
    with_quick(code.op, [&](auto which) {
      constexpr Op kOp = which.value;
      if constexpr (kOp == Op::choose) fetch(code, 2, cursor, last_);
      for_lanes<Own>([&](int i, int) {
        last_[i] = quick_result<kOp>(a[i], b[i], last_[i]);
        if constexpr (kInFloats) note_range<kOp>(i, a[i], arity(kOp) > 1 ? b[i] : a[i]);
      });
    });
  }

  /// An overflow stays infinite up to the result, unless it comes to an operation that can shrink
  /// it. Only those can underflow, too.
  template <Op Which>
  __device__ __forceinline__ void note_range(int lane, float a, float b) {
    if constexpr (Which == Op::sqrt || Which == Op::square || Which == Op::cube ||
                  Which == Op::multiply || Which == Op::divide) {
      const bool vanishes = fabsf(last_[lane]) < FLT_MIN && a != 0 && b != 0;
      if (vanishes || isinf(a) || isinf(b)) doubtful |= 1U << lane;
    }
  }

  const Linked<Real>& program_;
  Real* slots_;
  Values last_{};
};

/// One thread, or a warp whose threads have the same lanes and take the window's cells in turn.
struct Team {
  int member;
  int size;

  template <class Fold, class Own, class Real, int Size>
  __device__ void merge(const Fold& /*fold*/, LaneArrays<Own, Real, Size>& states) const {
    for (int apart = size / 2; apart > 0; apart /= 2) {
      for_lanes<Own>([&](int lane, int) {
        auto state = states.get(lane);
        Fold::merge(state, array_of<Real, Fold::kChanging>(
                               [&](int i) { return __shfl_xor_sync(kAllLanes, state[i], apart); }));
        states.set(lane, state);
      });
    }
  }
};

/// `unfinished` is null if doubles have already stored the results.
template <class Real, class Fold>
__global__ void __launch_bounds__(kWarp* kMostRows)
    program_kernel(GPUFILTER_IN_PLACE Linked<Real> program, const Fold fold,
                   GPUFILTER_IN_PLACE Sink sink, int slots, int team_size, int* unfinished) {
  extern __shared__ double shared[];  // NOLINT(*-avoid-c-arrays)
  constexpr int kSpan = kLanes<Real> * kWarp;
  const Team team{static_cast<int>(threadIdx.x) % team_size, team_size};
  const int column = static_cast<int>(blockIdx.x * kWarp + threadIdx.x) / team_size;
  const Lanes<kLanes<Real>> lanes{column / kWarp * kSpan + column % kWarp,
                                  static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y)};
  if (lanes.x >= sink.width || lanes.y >= sink.height) return;
  Interpreter<Real> interpreter(
      program, reinterpret_cast<Real*>(shared) + threadIdx.y * slots * kSpan + threadIdx.x);
  std::array<Real, kLanes<Real>> results;
  program.fold(fold, lanes, interpreter, team, results.data());
  for (int apart = team_size / 2; apart > 0; apart /= 2) {
    interpreter.doubtful |= __shfl_xor_sync(kAllLanes, interpreter.doubtful, apart);
  }
  if (team.member > 0) return;

  if constexpr (Interpreter<Real>::kInFloats) {
    unrolled<kLanes<Real>>([&](int i) { interpreter.doubtful |= isinf(results[i]) ? 1U << i : 0; });
    if (interpreter.doubtful != 0) {
      unrolled<kLanes<Real>>([&](int i) {
        const int x = lanes.x + i * kWarp;
        if (x >= sink.width) return;
        const bool doubtful = (interpreter.doubtful >> i & 1U) != 0;
        if (doubtful && unfinished != nullptr) *unfinished = 1;
        if (!doubtful || unfinished != nullptr) store_by_sink(sink, x, lanes.y, results[i]);
      });
      return;
    }
  }
  lanes.store(sink, results);
}

struct UnscaleValues {
  Matrix<double> values;
  Scaling scaling;

  __device__ void operator()(int x, int y) const { values(x, y) = scaling.apply(values(x, y)); }
};

template <class Real>
void interpret(const Launcher& launcher, const Layout& layout, const KernelJob& job, Arena& arena,
               int* unfinished) {
  const Arena::Scope scratch(arena);
  const Program& program = *job.pass->program;
  const auto [code, tables, steps] = launcher.place_all(
      arena, layout.code, std::vector<Real>(layout.tables.begin(), layout.tables.end()),
      layout.steps);
  auto* const cells = layout.take_cells<Real>(arena);
  if (arena.measuring()) return;

  for (const Layout::Plane& plane : layout.planes) {
    const Matrix<Real> values = layout.matrix(plane, cells);
    copy_values(launcher, *plane.source, plane.rect, values);
    if constexpr (std::is_same_v<Real, double>) {
      const Scaling& scaling = plane.source->codec.scaling;
      if (scaling.applies)
        launcher.each(values.width, values.height, UnscaleValues{values, scaling});
    }
  }

  // A block's slots take at most 32 KB.
  const int slots = program.slots;
  const int rows = std::min(kMostRows, kMostSlots / std::max(slots, 1));
  const int team_size = method_for(*job.pass) == Method::interpreter_by_warps ? kWarp : 1;
  const Sink& sink = job.sink();
  folds::with_fold(program.statistic, [&]<class Fold>(const Fold& fold) {
    constexpr bool kOnlyDoubles =
        std::is_same_v<Fold, folds::Once> || std::is_same_v<Fold, folds::Variation>;
    if constexpr (std::is_same_v<Real, double> || !kOnlyDoubles) {
      launcher.launch(
          program_kernel<Real, Fold>,
          {blocks_for(sink.width, kLanes<Real> * kWarp) * team_size, blocks_for(sink.height, rows)},
          dim3(kWarp, rows), rows * slots * kWarp * kThreadBytes,
          Linked<Real>(layout, code, tables, steps, cells), fold, sink, slots, team_size,
          unfinished);
    }
  });
}

bool suits_float(double value) {
  const double size = std::abs(value);
  return !std::isfinite(size) || size == 0 || (size >= FLT_MIN && size <= FLT_MAX);
}

}  // namespace

void StreamKernels::program(const KernelJob& job, Arena& arena) {
  const Launcher launcher(stream_, arena);
  const Layout layout(job, (kLanes<float> - 1) * kWarp, arena.measuring());
  const bool floats = job.pass->in_floats && std::ranges::all_of(layout.tables, suits_float);
  if (!floats || unfinished_ == nullptr) interpret<double>(launcher, layout, job, arena, nullptr);
  if (floats) interpret<float>(launcher, layout, job, arena, unfinished_);
}

}  // namespace gpufilter::cuda
