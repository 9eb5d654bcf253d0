#include "gdal_plugin/pipeline/read_pattern.h"

#include <algorithm>

#include "gdal_plugin/support/view.h"

namespace gpufilter::plugin {
namespace {

Rect between(int64_t left, int64_t top, int64_t right, int64_t bottom) {
  return {left, top, right - left, bottom - top};
}

/// Whether a span starts after the last one did, and leaves a gap of less than a block.
bool continues(int64_t start, int64_t last_start, int64_t last_end, int64_t block) {
  return start > last_start && start < last_end + block;
}

}  // namespace

ReadPattern::Step ReadPattern::note(const Rect& request) {
  if (advice_ && !follows_advice(request)) advice_.reset();
  if (request == last_ && (advised_ || !advice_)) return Step::repeat;

  bool onward = false;
  if (advice_) {
    onward = within_advised_pass();
    window_ = *advice_;
  } else {
    onward = !advised_ && follows_last(request);
    if (!onward) window_ = request;
  }
  advised_ = advice_.has_value();
  steps_ = onward ? steps_ + 1 : 0;
  if (!onward) {
    row_steps_ = 0;
    swath_ = {};
  }
  if (!swath_.empty() && request.y >= swath_.bottom()) {
    swath_.x = request.x;
    swath_.y = request.y;
  }
  covered_ = onward ? covered_.joined(request) : request;
  last_ = request;
  if (advised_ && ends_window(request)) advice_.reset();
  return onward ? Step::onward : Step::jump;
}

/// Advice for a window that has been read to its end starts another pass.
bool ReadPattern::within_advised_pass() const {
  return advised_ && advice_ == window_ && !ends_window(last_);
}

bool ReadPattern::ends_window(const Rect& request) const {
  return request.right() == window_.right() && request.bottom() == window_.bottom();
}

bool ReadPattern::follows_advice(const Rect& request) const {
  if (!covers(*advice_, request)) return false;
  if (!within_advised_pass()) return true;
  return request.bottom() > last_.y && request.y < last_.bottom() + 2 * block_.height;
}

bool ReadPattern::follows_last(const Rect& request) {
  if (last_.empty()) return false;
  const bool lower = continues(request.y, last_.y, last_.bottom(), block_.height);
  if (lower && swath_.empty() && request.x == last_.x && request.width == last_.width) {
    window_ = between(request.x, covered_.y, request.right(), raster_.height);
    return true;
  }
  if (request.y == last_.y && request.height == last_.height &&
      continues(request.x, last_.x, last_.right(), block_.width)) {
    // Until the first row of windows ends, the pass may run to the raster's side.
    const bool width_known = covered_.y < request.y && request.right() <= window_.right();
    window_ = between(covered_.x, covered_.y, width_known ? window_.right() : raster_.width,
                      raster_.height);
    ++row_steps_;
    return true;
  }
  if (lower && row_steps_ > 0 && request.x == covered_.x) {
    window_ = between(covered_.x, covered_.y, covered_.right(), raster_.height);
    row_steps_ = 0;
    return true;
  }
  return follows_in_swath(request, lower);
}

bool ReadPattern::follows_in_swath(const Rect& request, bool lower) {
  constexpr int64_t kTallestSwath = 2048;
  const int64_t swath_top = swath_.empty() ? covered_.y : swath_.y;
  if (request.y != swath_top) {
    return lower && !swath_.empty() && (request.x == swath_.x || request.x == covered_.x);
  }
  // Back at the top of the last swath, and to the right of it.
  const int64_t height = last_.bottom() - request.y;
  if (request.y >= last_.y || request.x != last_.right() || height > kTallestSwath ||
      (swath_.empty() && row_steps_ == 0)) {
    return false;
  }
  swath_ = {request.x, request.y, request.width, height};
  if (request.right() > window_.right()) window_.width = raster_.width - window_.x;
  return true;
}

int64_t ReadPattern::top() const { return swath_.empty() ? last_.y : swath_.y; }

Rect ReadPattern::window() const { return snapped(window_, block_).clipped(whole(raster_)); }

Rect ReadPattern::covered() const { return snapped(covered_, block_).clipped(whole(raster_)); }

bool ReadPattern::reached(const Rect& rect) const {
  if (rect.right() <= swath_.x && rect.y < swath_.bottom()) return true;
  return rect.bottom() <= top() || (rect.x < last_.right() && rect.y < last_.bottom());
}

bool ReadPattern::passed(const Rect& rect) const {
  if (!overlap(rect, window_) || rect.bottom() <= top()) return true;
  if (rect.bottom() <= last_.y) return rect.right() <= last_.right();
  // Higher up, the next row of requests may come back to it.
  return last_.bottom() >= window_.bottom() && rect.right() <= last_.x;
}

std::vector<Rect> ReadPattern::upcoming(Size piece, int64_t most) const {
  std::vector<Rect> pieces;
  if (!active()) return pieces;
  const Rect area = window();
  const Rect here = snapped(last_, piece);
  const Rect grid = snapped(area, piece);
  int64_t left = advised_ ? most : std::min(most, 2 * covered().area());

  // A reader that moves right needs the whole height of its request in each column of pieces.
  const int64_t strip = last_.width < window_.width ? here.height : piece.height;
  const int64_t top = here.bottom() - strip;
  for (int64_t y = top; y < grid.bottom(); y += strip) {
    for (int64_t x = y == top ? here.x : grid.x; x < grid.right(); x += piece.width) {
      for (int64_t row = y; row < std::min(y + strip, grid.bottom()); row += piece.height) {
        const Rect next = Rect{x, row, piece.width, piece.height}.clipped(area);
        if (next.empty() || covers(snapped(last_, block_), next)) continue;
        left -= next.area();
        if (left < 0) return pieces;
        pieces.push_back(next);
      }
    }
  }
  return pieces;
}

}  // namespace gpufilter::plugin
