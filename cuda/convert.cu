// Primitive::convert on the GPU.
#include "core/kernels/convert.h"
#include "cuda/cells/read_cells.cuh"
#include "cuda/kernels.h"
#include "cuda/launcher.cuh"

namespace gpufilter::cuda {
namespace {

/// Measure::member, a few rows to a thread.
template <class Word>
struct MarkMembers {
  static constexpr int kRows = 16;

  Sink sink;
  const KeyRange* ranges;
  int count;

  __device__ void operator()(int x, int group) const {
    const int y = group * kRows;
    const auto cells = read_cells<Word, kRows>(sink.centre, x, y, [](int i) { return int2{0, i}; });
    const auto keys =
        array_of<Word, kRows>([&](int i) { return sink.centre.codec.key(cells[i].bits); });
    auto marks = array_of<int, kRows>([&](int i) { return cells[i].valid ? 0 : kInvalidMember; });
    for (int range = 0; range < count; ++range) {
      const auto first = static_cast<Word>(ranges[range].first);
      const auto span = static_cast<Word>(ranges[range].span);
      unrolled<kRows>([&](int i) { marks[i] |= keys[i] - first <= span ? 1 : 0; });
    }
    const Indexed column(sink.row<uint8_t>(y) + x);
    unrolled<kRows>([&](int i) {
      if (y + i < sink.height) column[i * static_cast<int>(sink.pitch)] = marks[i];
    });
  }
};

}  // namespace

void StreamKernels::convert(const KernelJob& job, Arena& arena) {
  const Launcher launcher(stream_, arena);
  const Pass& pass = *job.pass;
  const Sink& sink = job.sink();
  if (pass.measure == Measure::cell) return launcher.each(sink.width, sink.height, Convert{sink});
  const auto mark = [&]<class Word>(Word /*word*/) {
    launcher.each(sink.width, divide_up(sink.height, MarkMembers<Word>::kRows),
                  MarkMembers<Word>{sink, launcher.place(pass.members, arena),
                                    static_cast<int>(pass.members.size())});
  };
  pass.source_codec.bytes == 8 ? mark(uint64_t{}) : mark(uint32_t{});
}

}  // namespace gpufilter::cuda
