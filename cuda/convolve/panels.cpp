#include "cuda/convolve/panels.h"

#include <algorithm>

namespace gpufilter::cuda {

Panels::Panels(const Pass& pass) {
  int taps = 0;
  int unsettled = 0;
  for_each_piece(pass.padded({0, 0, 1, 1}), {kPanelSide, kPanelSide}, [&](const Rect& part) {
    Panel panel{static_cast<int>(part.x), static_cast<int>(part.y), static_cast<int>(part.width),
                static_cast<int>(part.height), static_cast<int>(strokes.size())};
    for (auto run = std::ranges::lower_bound(pass.runs, panel.dx, {}, &Run::dx);
         run != pass.runs.end() && run->dx < part.right(); ++run) {
      const int top = std::max(run->dy, panel.dy);
      const int length = std::min(run->dy + run->length, panel.dy + panel.height) - top;
      if (length <= 0) continue;
      if (unsettled + length > kPanelSide) {
        strokes.back().settles = 1;
        unsettled = 0;
      }
      strokes.push_back({(top - panel.dy) * kStagedPitch + run->dx - panel.dx, length, taps});
      unsettled += length;
      taps += divide_up(length, 4);
    }
    panel.end = static_cast<int>(strokes.size());
    if (panel.end > panel.first) panels.push_back(panel);
  });
}

std::vector<Taps> Panels::table(const std::function<double(int, int)>& of) const {
  std::vector<Taps> taps(strokes.back().taps + divide_up(strokes.back().length, 4));
  for (const Panel& panel : panels) {
    for (int index = panel.first; index < panel.end; ++index) {
      const Stroke& stroke = strokes[index];
      for (int i = 0; i < stroke.length; ++i) {
        taps[stroke.taps + i / 4][i % 4] = static_cast<float>(
            of(panel.dx + stroke.start % kStagedPitch, panel.dy + stroke.start / kStagedPitch + i));
      }
    }
  }
  return taps;
}

}  // namespace gpufilter::cuda
