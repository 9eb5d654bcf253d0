#include "gdal_plugin/vrt/input_check.h"

#include <cmath>
#include <vector>

#include "gdal_plugin/dataset/band_encoding.h"

namespace gpufilter::plugin {
namespace {

/// A layer of the noted window, read again just as it was for the note.
class Reread {
 public:
  Reread(const Note& note, Layer layer, GDALDataType type)
      : bytes_(note.request.buffer.rect.area() * GDALGetDataTypeSizeBytes(type)),
        view_(View::packed(note.request.buffer.rect, type, bytes_.data())) {
    note.origin->read({note.request.window, view_, note.request.extra}, {&layer, 1});
  }

  [[nodiscard]] const View& view() const { return view_; }

 private:
  std::vector<std::byte> bytes_;
  View view_;
};

void load_row(const View& from, int64_t y, std::vector<double>& row) {
  copy_overlap(from, View::packed({from.rect.x, y, from.rect.width, 1}, GDT_Float64, row.data()));
}

}  // namespace

InputCheck check_input(const Note& note, int band, const View& input, bool unscaled) {
  double scale = 1;
  double offset = 0;
  std::optional<double> nodata;
  bool masked = false;
  {
    const auto dataset = note.origin->source().handles()->primary();
    GDALRasterBand& source = *dataset->GetRasterBand(band);
    if (unscaled) {
      scale = source.GetScale();
      offset = source.GetOffset();
    }
    if (const auto declared = declared_nodata(source)) {
      nodata = GDALAdjustValueToDataType(source.GetRasterDataType(), *declared, nullptr, nullptr);
    }
    masked = source.GetMaskFlags() != GMF_ALL_VALID;
  }

  const Reread cells(note, {band}, note.request.buffer.type);
  std::optional<Reread> mask;  // Read only once a cell differs.
  const auto is_masked = [&](int64_t x, int64_t y) {
    if (masked && !mask) mask.emplace(note, Layer{band, true}, GDT_Byte);
    return masked && *mask->view().at(x, y) == std::byte{0};
  };

  InputCheck check;
  const Rect& rect = input.rect;
  std::vector<double> expected(rect.width);
  std::vector<double> given(rect.width);
  for (int64_t y = rect.y; y < rect.bottom(); ++y) {
    load_row(cells.view(), y, expected);
    load_row(input, y, given);
    for (int64_t i = 0; i < rect.width; ++i) {
      if (std::isnan(expected[i])) {
        if (nodata && std::isnan(*nodata)) check.filler = given[i];
        continue;
      }
      const double value = expected[i] * scale + offset;
      const bool same =
          given[i] == value ||
          (unscaled && std::abs(given[i] - value) <= 1e-6 * (std::abs(value) + std::abs(offset)));
      if (expected[i] == nodata || (!same && is_masked(rect.x + i, y))) {
        check.filler = given[i];
      } else if (!same) {
        return {.unchanged = false};
      }
    }
  }
  return check;
}

}  // namespace gpufilter::plugin
