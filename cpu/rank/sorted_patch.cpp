#include "cpu/rank/sorted_patch.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <utility>

#include "cpu/cells/load.h"
#include "cpu/rank/load_then_use.h"

namespace gpufilter::cpu {
namespace {

Matrix<uint32_t> tight_matrix(const Rect& area, Arena& arena) {
  const auto width = static_cast<int>(area.width);
  return {arena.take<uint32_t>(area.area()), width, static_cast<int>(area.height), width};
}

/// Sorts indices by their keys, a byte at a time from the lowest. Returns whichever of the two
/// buffers ends up holding them.
template <class Key>
const uint32_t* radix_sort(const Key* keys, uint32_t* order, uint32_t* spare, uint32_t count) {
  constexpr size_t kDigits = 256;
  const auto digit = [](Key key, size_t place) { return static_cast<uint8_t>(key >> (8 * place)); };
  std::array<std::array<uint32_t, kDigits>, sizeof(Key)> starts{};
  const auto keyed = [&](int i) { return std::pair{keys[order[i]], order[i]}; };
  load_then_use(count, keyed, [&](Key key, uint32_t /*index*/) {
    for (size_t place = 0; place < sizeof(Key); ++place) ++starts[place][digit(key, place)];
  });
  for (size_t place = 0; place < sizeof(Key) && count > 0; ++place) {
    auto& start = starts[place];
    if (start[digit(keys[order[0]], place)] == count) continue;
    std::exclusive_scan(start.begin(), start.end(), start.begin(), 0U);
    // Many places are found before any is filled, so that no load waits for a store's address.
    constexpr uint32_t kRun = 256;
    std::array<uint32_t, kRun> places;
    for (uint32_t first = 0; first < count; first += kRun) {
      const uint32_t run = std::min(kRun, count - first);
      load_then_use(
          run, [&](int i) { return std::pair{i, digit(keys[order[first + i]], place)}; },
          [&](int i, uint8_t bucket) { places[i] = start[bucket]++; });
      load_then_use(
          run, [&](int i) { return std::pair{places[i], order[first + i]}; },
          [&](uint32_t to, uint32_t index) { spare[to] = index; });
    }
    std::swap(order, spare);
  }
  return order;
}

}  // namespace

Size SortedPatch::wanted_size(const Window& window) {
  const int side = std::clamp(3 * std::max(window.width, window.height), 48, 256);
  return {side, side};
}

SortedPatch::SortedPatch(const Pass& pass, Size largest, const Worker& worker)
    : pass_(pass),
      labels_(tight_matrix(pass.padded({0, 0, largest.width, largest.height}), worker.arena)),
      keys_(worker.arena.take<std::byte>(capacity() * pass.source_codec.bytes)),
      valid_(worker.arena.take<uint8_t>(labels_.width)),
      order_(worker.arena.take<uint32_t>(capacity())),
      spare_(worker.arena.take<uint32_t>(capacity())),
      key_of_label_(worker.arena.take<uint64_t>(capacity())) {}

template <class Key>
void SortedPatch::sort_keys(const CellReader& source, const Rect& area, Ties ties) {
  auto* const keys = reinterpret_cast<Key*>(keys_);
  uint32_t count = 0;
  for (int row = 0; row < area.height; ++row) {
    const uint32_t first = row * labels_.pitch;
    load_keys<Key>(source, row_of(area, row), 0, keys + first);
    load_marks(source, row_of(area, row), kMarkValid, valid_);
    if (std::memchr(valid_, 0, area.width) == nullptr) {
      std::iota(order_ + count, order_ + count + area.width, first);
      count += area.width;
      continue;
    }
    for (uint32_t x = 0; x < area.width; ++x) {
      order_[count] = first + x;
      count += valid_[x];
    }
  }
  const uint32_t* const order = radix_sort(keys, order_, spare_, count);

  complete_ = count == area.area();
  constexpr uint32_t kUnlabelled = ~0U;
  uint32_t* const labels = labels_.data;
  if (!complete_) std::fill_n(labels, area.height * labels_.pitch, kUnlabelled);
  uint32_t next = 0;
  Key previous = 0;
  load_then_use(
      count, [&](int i) { return std::pair{keys[order[i]], order[i]}; },
      [&](Key key, uint32_t index) {
        if (ties == Ties::differ || next == 0 || key != previous) key_of_label_[next++] = key;
        labels[index] = next - 1;
        previous = key;
      });
  if (!complete_) std::replace(labels, labels + area.height * labels_.pitch, kUnlabelled, next);
  label_count_ = next;
}

void SortedPatch::sort(const CellReader& source, const Rect& rect, Ties ties) {
  with_storage(source.codec.type,
               [&](auto key) { sort_keys<decltype(key)>(source, pass_.padded(rect), ties); });
}

}  // namespace gpufilter::cpu
