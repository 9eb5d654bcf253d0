#include <cuda/atomic>

#include "cuda/frequency/classes.cuh"

namespace gpufilter::cuda {
namespace {

constexpr unsigned kSlotBits = 12;
constexpr unsigned kSlots = 1U << kSlotBits;
static_assert(kSlots > kMostClasses, "a full set must give up, or a search would never end");

template <class T>
using Atomic = ::cuda::atomic_ref<T, ::cuda::thread_scope_device>;
constexpr auto kRelaxed = ::cuda::memory_order_relaxed;

/// A hash set that starts as zeros. Key 0 marks a free slot, and so is always a member.
struct KeySet {
  uint64_t slots[kSlots];
  uint64_t members[kMostClasses];  ///< 0, and then the others as they came
  int others;                      ///< kMostClasses or more if the set has given up

  __device__ void insert(uint64_t key) {
    if (key == 0) return;
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    for (auto at = static_cast<unsigned>(key * kGoldenRatio >> (64 - kSlotBits));; ++at) {
      const Atomic<uint64_t> slot(slots[at % kSlots]);
      uint64_t held = slot.load(kRelaxed);
      if (held == key || Atomic<int>(others).load(kRelaxed) >= kMostClasses) return;
      if (held == 0 && slot.compare_exchange_strong(held, key, kRelaxed)) break;
      if (held == key) return;
    }
    const int index = Atomic<int>(others).fetch_add(1, kRelaxed) + 1;
    if (index < kMostClasses) members[index] = key;
  }
};

struct Collect {
  CellReader source;
  KeySet* set;

  __device__ void operator()(int x, int y) const {
    const auto sample = source.inside<uint64_t>(source.left + x, source.top + y);
    if (sample.valid) set->insert(source.codec.key(sample.bits));
  }
};

struct Sort {
  const KeySet* set;
  uint64_t* keys;

  __device__ void operator()(int index, int /*row*/) const {
    const uint64_t key = set->members[index];
    int rank = 0;
    for (int i = 0; i <= set->others; ++i) rank += set->members[i] < key ? 1 : 0;
    keys[rank] = key;
  }
};

struct Number {
  CellReader source;
  Classes classes;
  int radius_x;
  int radius_y;

  __device__ void operator()(int x, int y) const {
    const auto sample = source.at<uint64_t>(x - radius_x, y - radius_y);
    const uint64_t key = source.codec.key(sample.bits);
    int bin = 0;
    for (int span = classes.count; span > 1; span -= span / 2) {
      if (__ldg(&classes.keys[bin + span / 2]) <= key) bin += span / 2;
    }
    classes.bins(x, y) = sample.valid ? static_cast<Bin>(bin) : kNoBin;
  }
};

struct Enumerate {
  uint64_t* keys;

  __device__ void operator()(int index, int /*row*/) const { keys[index] = index; }
};

/// Fills `keys` and returns how many there are, or 0.
int list_keys(const Launcher& launcher, const CellReader& source, KeySet* set, uint64_t* keys) {
  if (source.codec.bytes == 1) {
    constexpr int kEveryByte = 256;
    launcher.each(kEveryByte, 1, Enumerate{keys});
    return kEveryByte;
  }
  launcher.fill(set, 1, 0);
  launcher.each(source.right - source.left, source.bottom - source.top, Collect{source, set});
  const int count = launcher.fetch(&set->others) + 1;
  if (count > kMostClasses) return 0;
  launcher.each(count, 1, Sort{set, keys});
  return count;
}

}  // namespace

Classes find_classes(const Launcher& launcher, const KernelJob& job, Arena& arena) {
  const Window& window = job.pass->window;
  const Rect padded = job.pass->padded(job.rect);
  const auto bins = arena.matrix<Bin>(padded.width, padded.height);
  auto* keys = arena.take<uint64_t>(kMostClasses);
  auto* set = arena.take<KeySet>(1);
  if (launcher.measuring()) return {.bins = bins};

  const Classes classes{list_keys(launcher, job.source, set, keys), keys, bins};
  if (classes.count == 0) return {};
  launcher.each(bins.width, bins.height,
                Number{job.source, classes, window.radius_x(), window.radius_y()});
  return classes;
}

}  // namespace gpufilter::cuda
