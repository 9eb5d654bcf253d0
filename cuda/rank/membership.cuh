// Tests of which places in a patch a window holds.
//
// Each reads a list of places, and its `members` takes 32 bits of that list. It gives a bit for
// each place there that the window with its centre at (x, y) of the patch holds.
#pragma once

#include <cstdint>

#include "cuda/chip.cuh"
#include "cuda/rank/patches.cuh"

namespace gpufilter::cuda {

/// The cells whose squared distance from the centre is from `least` to `least + span`.
struct Ring {
  uint32_t least = 0;
  uint32_t span = 0;
};

struct InRectangle {
  using Listed = Place;
  const Listed* places;
  int radius_x;
  int radius_y;

  [[nodiscard]] __device__ unsigned members(uint32_t word, int x, int y) const {
    const Place first = (y - radius_y) << 16 | (x - radius_x);
    const Place last = (y + radius_y) << 16 | (x + radius_x);
    // Beyond the window, a half of one of the two differences is negative.
    return (((word - first) | (last - word)) & 0x80008000U) == 0 ? 1 : 0;
  }
};

struct InRing {
  using Listed = Place;
  const Listed* places;
  Ring ring;

  [[nodiscard]] __device__ unsigned members(uint32_t word, int x, int y) const {
    // For kNowhere the sum wraps round to just under 2^32.
    const uint32_t dx = (word & 0xffffU) - x;
    const uint32_t dy = (word >> 16U) - y;
    return dx * dx + (dy * dy - ring.least) <= ring.span ? 1 : 0;
  }
};

struct InFootprint {
  using Listed = Place;
  const Listed* places;
  Patches patches;

  [[nodiscard]] __device__ unsigned members(uint32_t word, int x, int y) const {
    return patches.holds(x - patches.window_width / 2, y - patches.window_height / 2, word) ? 1 : 0;
  }
};

/// How far each of two short places is from (x, y), along each axis.
__device__ __forceinline__ uint32_t distances(uint32_t word, int x, int y) {
  return __vabsdiffu4(word, (y << 8 | x) * 0x10001U);
}

struct InSmallRectangle {
  using Listed = ShortPlace;
  const Listed* places;
  int radius_x;
  int radius_y;

  [[nodiscard]] __device__ unsigned members(uint32_t word, int x, int y) const {
    const uint32_t apart = distances(word, x, y);
    // A byte's top bit says that it is more than the radius.
    const uint32_t room = 0x7f7f7f7fU - (radius_y << 8 | radius_x) * 0x10001U;
    const uint32_t beyond = ((apart & 0x7f7f7f7fU) + room) | apart;
    return ((beyond & 0x8080U) == 0 ? 1 : 0) | ((beyond & 0x80800000U) == 0 ? 2 : 0);
  }
};

struct InSmallRing {
  using Listed = ShortPlace;
  const Listed* places;
  Ring ring;

  [[nodiscard]] __device__ unsigned members(uint32_t word, int x, int y) const {
    const uint32_t apart = distances(word, x, y);
    const auto holds = [&](uint32_t half) {
      return add_products(apart, apart & half, 0 - ring.least) <= ring.span;
    };
    return (holds(0xffffU) ? 1 : 0) | (holds(0xffff0000U) ? 2 : 0);
  }
};

}  // namespace gpufilter::cuda
