// A stand-in for GDAL's reclassify pixel function, for the files that earlier releases wrote.
// SPDX-License-Identifier: GPL-2.0-or-later
#include "qgis_plugin/layers/reclassify.h"

#include <cpl_string.h>
#include <gdal.h>

#include <QRegularExpression>
#include <algorithm>
#include <utility>
#include <vector>

#include "qgis_plugin/compatibility.h"

namespace gpufilter::qgis {
namespace {

/// Empty unless the mapping is of our kind.
std::vector<std::pair<double, double>> dropped_ranges(const QString& mapping) {
  static const QRegularExpression pattern(R"(^\[([^,]+),([^,]+)\]=NO_DATA$)");
  QStringList rules = mapping.split(';');
  if (rules.takeLast() != "default=PASS_THROUGH") return {};
  std::vector<std::pair<double, double>> ranges;
  for (const QString& rule : rules) {
    const QRegularExpressionMatch ends = pattern.match(rule);
    if (!ends.hasMatch()) return {};
    ranges.emplace_back(CPLAtof(qUtf8Printable(ends.captured(1))),
                        CPLAtof(qUtf8Printable(ends.captured(2))));
  }
  return ranges;
}

CPLErr reclassify(void** sources, int count, void* result, int width, int height,
                  GDALDataType source_type, GDALDataType result_type, int cell_step, int row_step,
                  CSLConstList arguments) {
  const auto ranges = dropped_ranges(CSLFetchNameValueDef(arguments, "mapping", ""));
  const char* nodata_text = CSLFetchNameValue(arguments, "NoData");
  if (ranges.empty() || count != 1 || nodata_text == nullptr) {
    CPLError(CE_Failure, CPLE_NotSupported, "the reclassify function needs GDAL 3.11 or later");
    return CE_Failure;
  }
  const double nodata = CPLAtof(nodata_text);
  const int size = GDALGetDataTypeSizeBytes(source_type);
  std::vector<double> row(width);
  for (int64_t y = 0; y < height; ++y) {
    GDALCopyWords(static_cast<const char*>(sources[0]) + y * width * size, source_type, size,
                  row.data(), GDT_Float64, sizeof(double), width);
    for (const auto& range : ranges) {
      std::ranges::replace_if(
          row, [&](double cell) { return range.first <= cell && cell <= range.second; }, nodata);
    }
    GDALCopyWords(row.data(), GDT_Float64, sizeof(double),
                  static_cast<char*>(result) + y * row_step, result_type, cell_step, width);
  }
  return CE_None;
}

}  // namespace

void supply_reclassify() {
  if (kHasReclassify) return;
  GDALAddDerivedBandPixelFuncWithArgs("reclassify", reclassify,
                                      "<PixelFunctionArgumentsList>"
                                      "<Argument type='builtin' value='NoData' optional='true'/>"
                                      "</PixelFunctionArgumentsList>");
}

}  // namespace gpufilter::qgis
