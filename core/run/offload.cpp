#include "core/run/offload.h"

#include <algorithm>
#include <format>
#include <utility>

#include "core/run/pieces.h"
#include "core/system/error.h"

namespace gpufilter {
namespace {

/// Until a primitive has been timed, the device is taken to be far slower than its specification.
constexpr double kFirstSlowness = 16;
/// Easy data, such as a sea of nodata, must not teach that hard data will be quick too.
constexpr double kLeastSlowness = 2;

// Kernels index a piece, and its scratch, with 32 bits.
constexpr int64_t kLongestSide = int64_t{1} << 15;
constexpr int64_t kMostResults = int64_t{1} << 25;
constexpr size_t kMostBytes = size_t{2} << 30;

/// Smaller pieces would save next to no memory, as their halo is most of it.
constexpr int64_t kLeastSide = 32;

bool mostly_halo(const Rect& piece, const Plan& plan) {
  return plan.source_rect(piece).area() > 2 * piece.area();
}

/// Four pieces at a time keep both copy engines and the kernels busy. But a piece that is mostly
/// halo takes all the memory there is.
size_t share_of(size_t limit, const Rect& piece, const Plan& plan) {
  return std::min(mostly_halo(piece, plan) ? limit : limit / 4, kMostBytes);
}

[[noreturn]] void refuse(size_t bytes, size_t limit) {
  const size_t megabytes = divide_up<size_t>(bytes, size_t{1} << 20);
  if (bytes > limit) {
    throw DeviceError(std::format(
        "this filter needs {} MB of GPU memory, and GPUFILTER_GPU_MEMORY allows {:.5g} MB; raise "
        "it, use a smaller window, or set GPUFILTER_DEVICE=cpu",
        megabytes, static_cast<double>(limit) / (1 << 20)));
  }
  throw DeviceError(
      std::format("this filter needs {} MB of GPU memory, and the GPU has less free; close other "
                  "programs that use it, or set GPUFILTER_DEVICE=cpu",
                  megabytes));
}

}  // namespace

Offload::Offload(std::shared_ptr<Accelerator> accelerator, std::chrono::milliseconds idle_time)
    : accelerator_(std::move(accelerator)),
      memory_(std::make_shared<MemoryPool>(
          MemoryPool::Supply{
              [device = accelerator_](size_t bytes) { return device->allocate(bytes); },
              [device = accelerator_](std::byte* memory, size_t) { device->release(memory); }},
          idle_time)) {
  for (std::atomic<double>& value : slowness_) value = kFirstSlowness;
}

void Offload::run(const Plan& plan, const Tiles& tiles, size_t limit, const std::stop_token& stop) {
  const Size halo = plan.halo();
  run_in_pieces(tiles.rect(), halo, [&](const Rect& piece) {
    if (stop.stop_requested()) throw Cancelled();
    if (std::max(piece.width, piece.height) > kLongestSide || piece.area() > kMostResults) {
      return false;
    }
    const Estimate expected = estimate(plan, piece);
    if (expected.nominal_seconds * slowness(expected.longest->primitive) > kPieceSeconds &&
        piece.area() > accelerator_->least_parallel_results(*expected.longest) &&
        !mostly_halo(piece, plan)) {
      return false;
    }

    const bool divisible = piece.area() > kLeastSide * kLeastSide;
    const Pacing pace = pacing(stop);
    const size_t bytes = accelerator_->bytes_for(plan, piece, pace);
    if (divisible && bytes > share_of(limit, piece, plan)) return false;
    const auto memory = memory_->acquire(bytes, limit, stop);
    if (!memory) {
      if (divisible) return false;
      refuse(bytes, limit);
    }
    learn(expected, accelerator_->run(plan, tiles.crop(plan, piece), memory.get(), pace));
    return true;
  });
}

Offload::Estimate Offload::estimate(const Plan& plan, const Rect& rect) const {
  const std::vector<Rect> extents = plan.extents(rect);
  Estimate total;
  double longest = -1;
  for (const Step& step : plan.steps()) {
    const Pass& pass = *step.pass;
    const double seconds =
        accelerator_->nominal_seconds(pass, extents[step.outputs.front().plane].size());
    total.nominal_seconds += seconds;
    if (seconds > longest) {
      longest = seconds;
      total.longest = &pass;
    }
  }
  return total;
}

Pacing Offload::pacing(const std::stop_token& stop) const {
  // A copy, since the run must be cut just as it was measured.
  std::array<double, kPrimitives> known{};
  std::ranges::copy(slowness_, known.begin());
  return {[this, known](const Pass& pass, Size results) {
            return results.area() <= accelerator_->least_parallel_results(pass) ||
                   accelerator_->nominal_seconds(pass, results) *
                           known.at(static_cast<size_t>(pass.primitive)) <=
                       kPieceSeconds;
          },
          stop};
}

std::atomic<double>& Offload::slowness(Primitive primitive) {
  return slowness_.at(static_cast<size_t>(primitive));
}

void Offload::learn(const Estimate& estimate, double seconds) {
  std::atomic<double>& known = slowness(estimate.longest->primitive);
  const double before = known;
  // A short piece's time is mostly overhead, and says little about a long one's.
  if (std::max(seconds, estimate.nominal_seconds * before) < kPieceSeconds / 4) return;
  // Bad news counts at once, and good news by steps.
  known = std::max({seconds / estimate.nominal_seconds, before / 2, kLeastSlowness});
}

}  // namespace gpufilter
