// Primitive::convert on the CPU.
#include "core/kernels/convert.h"

#include "cpu/cells/load.h"
#include "cpu/kernels.h"

namespace gpufilter::cpu {
namespace {

template <class Key>
void mark_members(const KernelJob& job, const Worker& worker) {
  const int width = job.sink().width;
  auto* const keys = worker.row<Key>(width);
  for (int y = 0; y < job.sink().height && !worker.arena.measuring(); ++y) {
    auto* const marks = job.sink().row<uint8_t>(y);
    load_keys<Key>(job.source, {0, y, width}, 0, keys);
    load_marks(job.source, {0, y, width}, {0, kInvalidMember, kInvalidMember}, marks);
    for (const KeyRange& range : job.pass->members) {
      const auto first = static_cast<Key>(range.first);
      const auto span = static_cast<Key>(range.span);
      for (int x = 0; x < width; ++x) marks[x] |= static_cast<Key>(keys[x] - first) <= span ? 1 : 0;
    }
  }
}

}  // namespace

void convert(const KernelJob& job, const Worker& worker) {
  if (job.pass->measure == Measure::member) {
    return with_storage(job.pass->source.type,
                        [&](auto key) { mark_members<decltype(key)>(job, worker); });
  }
  const Convert each{job.sink()};
  const Sink& sink = each.sink;
  for (int y = 0; y < sink.height && !worker.arena.measuring(); ++y) {
    if (sink.plain_float) {
      load_values(job.source, {0, y, sink.width}, kMissing<float>, sink.row<float>(y));
    } else {
      for (int x = 0; x < sink.width; ++x) each(x, y);
    }
  }
}

}  // namespace gpufilter::cpu
