// Gives a plane's cells another encoding.
#include "core/kernels/convert.h"

#include "cpu/cells/load.h"
#include "cpu/kernels.h"

namespace gpufilter::cpu {

void convert(const KernelJob& job, const Worker& worker) {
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
