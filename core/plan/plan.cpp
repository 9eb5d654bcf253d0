#include "core/plan/plan.h"

#include <utility>

#include "core/plan/pass.h"

namespace gpufilter {

Plan::Plan(std::span<const Filter> chain, const Encoding& source, Size raster) : raster_(raster) {
  std::vector<Pass> passes;
  for (const Filter& filter : chain) {
    const Encoding input = passes.empty() ? source : passes.back().result;
    append_passes(filter, input, passes);
  }
  passes_ = std::make_shared<const std::vector<Pass>>(std::move(passes));
}

Plan::Plan(Size raster, std::span<const Pass> passes)
    : raster_(raster),
      passes_(std::make_shared<const std::vector<Pass>>(passes.begin(), passes.end())) {}

const Encoding& Plan::source() const { return passes_->front().source; }

const Encoding& Plan::result() const { return passes_->back().result; }

Size Plan::halo() const {
  Rect reach;
  for (const Pass& pass : *passes_) reach = pass.padded(reach);
  return {-reach.x, -reach.y};
}

std::vector<Rect> Plan::stages(const Rect& rect) const {
  std::vector<Rect> rects(passes_->size() + 1, rect);
  bool wraps = false;
  for (size_t i = passes_->size(); i-- > 0;) {
    const Pass& pass = (*passes_)[i];
    const Rect padded = pass.padded(rects[i + 1]);
    wraps = wraps || pass.filter.edge == EdgePolicy::wrap;
    rects[i] = padded.clipped(
        {wraps ? padded.x : 0, 0, wraps ? padded.width : raster_.width, raster_.height});
  }
  return rects;
}

Rect Plan::source_rect(const Rect& rect) const { return stages(rect).front(); }

std::vector<Plan> Plan::parts() const {
  const std::span<const Pass> all = *passes_;
  std::vector<Plan> parts;
  size_t first = 0;
  for (size_t i = 1; i < all.size(); ++i) {
    if (all[i].second || fuses(all[i].filter)) continue;
    parts.push_back(Plan(raster_, all.subspan(first, i - first)));
    first = i;
  }
  parts.push_back(first == 0 ? *this : Plan(raster_, all.subspan(first)));
  return parts;
}

}  // namespace gpufilter
