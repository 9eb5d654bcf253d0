#include <cub/device/device_segmented_radix_sort.cuh>

#include <numeric>
#include <vector>

#include "cuda/method.h"
#include "cuda/rank/patches.cuh"

namespace gpufilter::cuda {
namespace {

/// A step through a patch's cells that visits each once, and jumps far on both axes.
int scattering_step(const Patches& patches) {
  // These two shares, the plastic number's, spread points most evenly.
  int step = patches.height * 570 / 1000 * patches.width + patches.width * 755 / 1000;
  while (std::gcd(step, patches.cells()) != 1) ++step;
  return step;
}

/// Lists a patch in a scattered order. The sort is stable, so every window finds its share of equal
/// cells evenly spread among the others: walks stay short, and counters are not all hit at once.
template <class Key>
struct Gather {
  CellReader source;
  Patches patches;
  int step;
  Key* keys;
  Place* places;

  __device__ void operator()(int index, int patch) const {
    const auto cell = static_cast<unsigned>(static_cast<uint64_t>(index) * step % patches.cells());
    const auto x = static_cast<int>(cell % patches.width);
    const auto y = static_cast<int>(cell / patches.width);
    auto sample = source.at<std::common_type_t<Key, uint32_t>>(
        patches.left(patch) + x - patches.window_width / 2,
        patches.top(patch) + y - patches.window_height / 2);
    sample.valid &= y < patches.height;
    keys[patches.start(patch) + index] = sample.valid ? source.codec.key(sample.bits) : 0;
    places[patches.start(patch) + index] =
        sample.valid ? static_cast<Place>(y << 16 | x) : kNowhere;
  }
};

template <class Key>
void sort_by(const Launcher& launcher, const KernelJob& job, Patches& patches, Arena& arena) {
  const int64_t total = patches.start(patches.count);
  cub::DoubleBuffer<Key> keys(arena.take<Key>(total), arena.take<Key>(total));
  cub::DoubleBuffer<Place> places(arena.take<Place>(total), arena.take<Place>(total));
  std::vector<int> starts(patches.count + 1);
  for (int i = 0; i <= patches.count; ++i) starts[i] = static_cast<int>(patches.start(i));
  const int* bounds = launcher.place(starts, arena);
  // Given both buffers, CUB wants no more than a token of scratch, and fails if that is too little.
  size_t scratch_bytes = 4096;
  void* scratch = arena.take<std::byte>(scratch_bytes);
  if (launcher.measuring()) return;

  launcher.each(
      patches.cells(), patches.count,
      Gather<Key>{job.source, patches, scattering_step(patches), keys.Current(), places.Current()});
  check(cub::DeviceSegmentedRadixSort::SortPairs(
            scratch, scratch_bytes, keys, places, static_cast<int>(total), patches.count, bounds,
            bounds + 1, 0, 8 * job.source.codec.bytes, launcher.stream()),
        "sorting cells");
  patches.keys = keys.Current();
  patches.places = places.Current();
}

}  // namespace

std::vector<uint8_t> footprint_of(const Pass& pass) {
  const Window& window = pass.window;
  std::vector<uint8_t> footprint(static_cast<size_t>(window.width) * window.height);
  for (const Run& run : pass.runs) {
    for (int dy = run.dy; dy < run.dy + run.length; ++dy) {
      footprint[(dy + window.radius_y()) * window.width + run.dx + window.radius_x()] = 1;
    }
  }
  return footprint;
}

Patches sort_patches(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  const Pass& pass = *job.pass;
  const Window& window = pass.window;
  const int side = patch_side(pass);
  const int across = divide_up(job.sink().width, side);
  Patches patches{
      .side = side,
      .across = across,
      .count = across * divide_up(job.sink().height, side),
      .width = std::min(side, job.sink().width) + window.width - 1,
      .height = std::min(side, job.sink().height) + window.height - 1,
      .key_bytes = std::max(job.source.codec.bytes, 2),
      .window_width = window.width,
      .window_height = window.height,
      .footprint = pass.rectangular() ? nullptr : launcher.place(footprint_of(pass), arena)};
  if (patches.key_bytes == 2) {
    sort_by<uint16_t>(launcher, job, patches, arena);
  } else if (patches.key_bytes == 8) {
    sort_by<uint64_t>(launcher, job, patches, arena);
  } else {
    sort_by<uint32_t>(launcher, job, patches, arena);
  }
  return patches;
}

}  // namespace gpufilter::cuda
