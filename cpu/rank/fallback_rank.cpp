#include "cpu/rank/fallback_rank.h"

#include <utility>

namespace gpufilter::cpu {

FallbackRank::FallbackRank(const KernelJob& job, Size largest, const Worker& worker)
    : costs_(*job.pass), sliding_(*job.pass, largest, worker) {
  if (costs_.counting_may_pay()) counted_.emplace(job, worker);
}

FallbackRank::Work FallbackRank::choose(std::vector<Rect> rects) const {
  if (!counted_) return by_sliding(rects);
  const double exchanges = counted_->exchanges();
  double counting = 0;
  for (const Rect& rect : rects) counting += costs_.counting(exchanges, rect.size());
  if (!costs_.counting_always_pays(exchanges)) {
    Work sliding = by_sliding(rects);
    if (sliding.nanoseconds < counting) return sliding;
  }
  return {std::move(rects), false, counting};
}

/// Sliding sorts each rectangle's halo too, so it is cheaper to join those that lie close.
FallbackRank::Work FallbackRank::by_sliding(const std::vector<Rect>& rects) const {
  Work work{.slides = true};
  for (const Rect& rect : rects) {
    double least = costs_.sliding(rect.size());
    Rect* best = nullptr;
    for (Rect& known : work.rects) {
      const double growth =
          costs_.sliding(known.joined(rect).size()) - costs_.sliding(known.size());
      if (growth > least) continue;
      least = growth;
      best = &known;
    }
    if (best != nullptr) {
      *best = best->joined(rect);
    } else {
      work.rects.push_back(rect);
    }
    work.nanoseconds += least;
  }
  return work;
}

void FallbackRank::add(const Patch& patch, const Work& work) {
  for (const Rect& rect : work.rects) {
    work.slides ? sliding_.fill(patch, rect) : counted_->add(patch, rect);
  }
}

void FallbackRank::flush() {
  if (counted_) counted_->flush();
}

}  // namespace gpufilter::cpu
