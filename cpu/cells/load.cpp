// The loops here are the Codec's own arithmetic, which the compiler vectorises for each target. It
// needs local copies to do so, since it won't load through a reference ahead of a condition.
#include "cpu/cells/load.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/cells/load.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

/// Patches are read a short row at a time, which the processor's own prefetching doesn't foresee.
HWY_INLINE void prefetch_below(const CellReader& source, Span span) {
  constexpr int kRowsAhead = 3;
  constexpr int kLine = 64;
  constexpr int kLongRow = 4096;
  const int bytes = source.codec.bytes;
  if (span.y + kRowsAhead >= source.bottom || span.count * bytes >= kLongRow) return;
  const std::byte* row = source.cells + ((span.y + kRowsAhead) * source.pitch + span.x) * bytes;
  for (int i = 0; i < span.count * bytes; i += kLine) hwy::Prefetch(row + i);
}

/// Calls `inside(part, out)` for the cells that lie within the raster or stand for some that do.
template <class T, class Inside>
HWY_INLINE void pad(const CellReader& source, Span span, T outside, T* out, const Inside& inside) {
  const bool folds = source.folds();
  if (span.y < source.top || span.y >= source.bottom) {
    if (!folds) return static_cast<void>(std::fill_n(out, span.count, outside));
    span.y = source.fold(span.y, source.top, source.bottom);
  }
  const int first = std::clamp(source.left - span.x, 0, span.count);
  const int last = std::clamp(source.right - span.x, first, span.count);
  if (first < last) prefetch_below(source, {span.x + first, span.y, last - first});
  if (first < last) inside({span.x + first, span.y, last - first}, out + first);
  for (const auto& [begin, end] : {std::array{0, first}, std::array{last, span.count}}) {
    if (!folds) std::fill(out + begin, out + end, outside);
    for (int i = begin; folds && i < end; ++i) {
      const int x = source.fold(span.x + i, source.left, source.right);
      if (x - span.x >= first && x - span.x < last) {
        out[i] = out[x - span.x];
      } else {
        inside({x, span.y, 1}, out + i);
      }
    }
  }
}

template <class Storage>
HWY_NOINLINE void mark_cells(const CellReader& source, Span span, Marks marks,
                             uint8_t* HWY_RESTRICT out) {
  const Storage* cells = source.row<Storage>(span.y) + span.x;
  const Codec codec = source.codec;
  for (int i = 0; i < span.count; ++i)
    out[i] = codec.is_valid(cells[i]) ? marks.valid : marks.invalid;
  if (source.mask == nullptr) return;
  const uint8_t* mask = source.mask + span.y * source.pitch + span.x;
  for (int i = 0; i < span.count; ++i) out[i] = mask[i] != 0 ? out[i] : marks.invalid;
}

void mark_inside(const CellReader& source, Span span, Marks marks, uint8_t* out) {
  if (!source.may_be_invalid) return static_cast<void>(std::fill_n(out, span.count, marks.valid));
  with_storage(source.codec.type,
               [&](auto cell) { mark_cells<decltype(cell)>(source, span, marks, out); });
}

template <class T>
HWY_NOINLINE void replace_invalid(const CellReader& source, Span span, T missing,
                                  T* HWY_RESTRICT out) {
  for_short_spans(span, [=, &source](Span part, int done) {
    std::array<uint8_t, kShortSpan> marks;
    mark_inside(source, part, kMarkMissing, marks.data());
    overwrite(marks.data(), part.count, out + done, [=](int /*i*/) { return missing; });
  });
}

template <class Key>
HWY_NOINLINE void decode_keys(const CellReader& source, Span span, Key turn,
                              Key* HWY_RESTRICT out) {
  const Key* cells = source.row<Key>(span.y) + span.x;
  const Codec& codec = source.codec;
  for (int i = 0; i < span.count; ++i) out[i] = codec.key(cells[i]) ^ turn;
}

/// Gives `missing` for the cells that the codec calls invalid, and doesn't look at the mask.
template <class Storage, class T>
HWY_NOINLINE void decode_values(const CellReader& source, Span span, T missing,
                                T* HWY_RESTRICT out) {
  const Storage* cells = source.row<Storage>(span.y) + span.x;
  Codec codec = source.codec;
  codec.bytes = sizeof(Storage);  // as a constant, it leaves fewer branches to hoist
  // Without a nodata value, the invalid cells are NaN as they stand.
  if (!source.may_be_invalid || (codec.nodata_mask == 0 && std::isnan(missing))) {
    for (int i = 0; i < span.count; ++i) out[i] = codec.raw<T>(cells[i]);
    return;
  }
  for (int i = 0; i < span.count; ++i) {
    const T value = codec.raw<T>(cells[i]);
    out[i] = codec.is_valid(cells[i]) ? value : missing;
  }
}

template <class Storage>
HWY_NOINLINE bool any_invalid_cell(const CellReader& source, Span span) {
  const Storage* cells = source.row<Storage>(span.y) + span.x;
  const Codec codec = source.codec;
  Storage found = 0;
  for (int i = 0; i < span.count; ++i) found |= codec.is_valid(cells[i]) ? 0 : ~Storage{0};
  return found != 0;
}

bool any_invalid(const CellReader& source, Span span) {
  if (!source.may_be_invalid) return false;
  if (source.mask != nullptr &&
      std::memchr(source.mask + span.y * source.pitch + span.x, 0, span.count) != nullptr) {
    return true;
  }
  prefetch_below(source, span);
  return with_storage(source.codec.type,
                      [&](auto cell) { return any_invalid_cell<decltype(cell)>(source, span); });
}

void load_marks(const CellReader& source, Span span, Marks marks, uint8_t* out) {
  pad(source, span, marks.outside, out,
      [&](Span part, uint8_t* to) { mark_inside(source, part, marks, to); });
}

template <class Key>
void load_keys(const CellReader& source, Span span, Key turn, Key* out) {
  pad(source, span, Key{0}, out, [&](Span part, Key* to) {
    decode_keys(source, part, turn, to);
    if (source.may_be_invalid) replace_invalid(source, part, Key{0}, to);
  });
}

template <class T>
void load_values(const CellReader& source, Span span, T missing, T* out) {
  pad(source, span, missing, out, [&](Span part, T* to) {
    with_storage(source.codec.type, [&](auto cell) {
      if constexpr (sizeof cell <= sizeof(T)) {
        decode_values<decltype(cell)>(source, part, missing, to);
      }
    });
    if (source.may_be_invalid && source.mask != nullptr) replace_invalid(source, part, missing, to);
  });
}

template <class T>
void load_presence(const CellReader& source, Span span, T* out) {
  for_short_spans(span, [&](Span part, int done) {
    std::array<uint8_t, kShortSpan> valid;
    HWY_NAMESPACE::load_marks(source, part, kMarkValid, valid.data());
    std::copy_n(valid.data(), part.count, out + done);
  });
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

bool any_invalid(const CellReader& source, Span span) {
  return GPUFILTER_BEST(any_invalid)(source, span);
}

void load_marks(const CellReader& source, Span span, Marks marks, uint8_t* out) {
  GPUFILTER_BEST(load_marks)(source, span, marks, out);
}

template <class Key>
void load_keys(const CellReader& source, Span span, Key turn, Key* out) {
  GPUFILTER_BEST(load_keys<Key>)(source, span, turn, out);
}

template <class T>
void load_values(const CellReader& source, Span span, T missing, T* out) {
  GPUFILTER_BEST(load_values<T>)(source, span, missing, out);
}

template <class T>
void load_presence(const CellReader& source, Span span, T* out) {
  GPUFILTER_BEST(load_presence<T>)(source, span, out);
}

template void load_keys(const CellReader&, Span, uint8_t, uint8_t*);
template void load_keys(const CellReader&, Span, uint16_t, uint16_t*);
template void load_keys(const CellReader&, Span, uint32_t, uint32_t*);
template void load_keys(const CellReader&, Span, uint64_t, uint64_t*);
template void load_values(const CellReader&, Span, int32_t, int32_t*);
template void load_values(const CellReader&, Span, float, float*);
template void load_values(const CellReader&, Span, double, double*);
template void load_presence(const CellReader&, Span, int32_t*);
template void load_presence(const CellReader&, Span, float*);
template void load_presence(const CellReader&, Span, double*);

}  // namespace gpufilter::cpu
#endif
