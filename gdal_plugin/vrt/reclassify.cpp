#include "gdal_plugin/vrt/reclassify.h"

#include <cpl_string.h>
#include <gdal.h>

#include <algorithm>
#include <format>
#include <string_view>
#include <utility>
#include <vector>

#include "gdal_plugin/support/compatibility.h"
#include "gdal_plugin/support/errors.h"

namespace gpufilter::plugin {
namespace {

/// Empty unless the mapping is of our kind.
std::vector<std::pair<double, double>> dropped_ranges(const char* mapping) {
  const CPLStringList rules(CSLTokenizeString2(mapping, ";", 0));
  if (rules.empty() || std::string_view(rules[rules.size() - 1]) != "default=PASS_THROUGH")
    return {};
  std::vector<std::pair<double, double>> ranges;
  for (int i = 0; i + 1 < rules.size(); ++i) {
    const CPLStringList words(CSLTokenizeString2(rules[i], "[,]", 0));
    if (words.size() < 2 || std::format("[{},{}]=NO_DATA", words[0], words[1]) != rules[i])
      return {};
    ranges.emplace_back(CPLAtof(words[0]), CPLAtof(words[1]));
  }
  return ranges;
}

CPLErr reclassify(void** sources, int count, void* result, int width, int height,
                  GDALDataType source_type, GDALDataType result_type, int cell_step, int row_step,
                  CSLConstList arguments) {
  return guarded([&] {
    const auto ranges = dropped_ranges(CSLFetchNameValueDef(arguments, "mapping", ""));
    const char* nodata_text = CSLFetchNameValue(arguments, "NoData");
    if (ranges.empty() || count != 1 || nodata_text == nullptr) {
      refuse_before("3.11", "the reclassify function");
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
  });
}

}  // namespace

void supply_reclassify() {
  if (kHasReclassify) return;
  GDALAddDerivedBandPixelFuncWithArgs("reclassify", reclassify,
                                      "<PixelFunctionArgumentsList>"
                                      "<Argument type='builtin' value='NoData' optional='true'/>"
                                      "</PixelFunctionArgumentsList>");
}

}  // namespace gpufilter::plugin
