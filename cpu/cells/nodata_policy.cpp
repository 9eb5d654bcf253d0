#include "cpu/cells/nodata_policy.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "cpu/cells/load.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/cells/nodata_policy.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gpufilter::cpu::HWY_NAMESPACE {
namespace {

void set_mask(const Sink& sink, Span span, const uint8_t* marks, uint8_t validity) {
  if (sink.mask == nullptr) return;
  overwrite(marks, span.count, sink.mask + span.y * sink.pitch + span.x,
            [=](int /*i*/) { return validity; });
}

template <class Storage>
void drop_marked(const Sink& sink, Span span, const uint8_t* marks) {
  overwrite(marks, span.count, sink.row<Storage>(span.y) + span.x,
            [invalid = static_cast<Storage>(sink.codec.invalid)](int /*i*/) { return invalid; });
  set_mask(sink, span, marks, 0);
}

template <class Storage>
void drop_lost(const Sink& sink, Span span, uint8_t* HWY_RESTRICT lost) {
  if (sink.needs_valid_centre()) {
    load_marks(sink.centre, span, kMarkMissing, lost);
  } else {
    std::fill_n(lost, span.count, 0);
  }
  if (sink.validity.data != nullptr) {
    const uint8_t* found = &sink.validity(span.x, span.y);
    const uint8_t also_lost = sink.also_invalid();
    for (int i = 0; i < span.count; ++i) {
      lost[i] |= found[i] == kPropagates || found[i] == also_lost ? 1 : 0;
    }
  }
  if (std::memchr(lost, 1, span.count) != nullptr) drop_marked<Storage>(sink, span, lost);
}

template <class Storage>
void copy_valid(const Sink& sink, Span span, uint8_t* valid) {
  load_marks(sink.centre, span, kMarkValid, valid);
  if (!sink.keeps_bits) {
    for (int i = 0; i < span.count; ++i) {
      if (valid[i] != 0) static_cast<void>(sink.policy_decides(span.x + i, span.y));
    }
    return;
  }
  overwrite(valid, span.count, sink.row<Storage>(span.y) + span.x,
            [cells = sink.centre.row<Storage>(span.y) + span.x](int i) { return cells[i]; });
  set_mask(sink, span, valid, 255);
}

HWY_FLATTEN void apply_policy_to_row(const Sink& sink, Span span) {
  for_short_spans(span, [&](Span part, int /*skipped*/) {
    std::array<uint8_t, kShortSpan> marks;
    with_storage(sink.codec.type, [&](auto cell) {
      drop_lost<decltype(cell)>(sink, part, marks.data());
      if (sink.policy == NodataPolicy::holes) copy_valid<decltype(cell)>(sink, part, marks.data());
    });
  });
}

HWY_FLATTEN void drop_marked_cells(const Sink& sink, Span span, const uint8_t* marks) {
  with_storage(sink.codec.type, [&](auto cell) { drop_marked<decltype(cell)>(sink, span, marks); });
}

}  // namespace
}  // namespace gpufilter::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "cpu/dispatch.h"

namespace gpufilter::cpu {

void apply_nodata_policy(const Sink& sink, Span span) {
  const bool by_centre = sink.centre.may_be_invalid && sink.needs_valid_centre();
  if (by_centre || sink.policy == NodataPolicy::holes || sink.validity.data != nullptr) {
    GPUFILTER_BEST(apply_policy_to_row)(sink, span);
  }
}

void store_invalid(const Sink& sink, Span span, const uint8_t* marks) {
  GPUFILTER_BEST(drop_marked_cells)(sink, span, marks);
}

void store_invalid(const Sink& sink, const Rect& rect) {
  for (int row = 0; row < rect.height; ++row) {
    const Span span = row_of(rect, row);
    with_storage(sink.codec.type, [&]<class Storage>(Storage /*cell*/) {
      std::fill_n(sink.row<Storage>(span.y) + span.x, span.count,
                  static_cast<Storage>(sink.codec.invalid));
    });
    fill_mask(sink, span, 0);
  }
}

}  // namespace gpufilter::cpu
#endif
