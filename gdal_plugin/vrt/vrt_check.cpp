#include "gdal_plugin/vrt/vrt_check.h"

#include <gdal_priv.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/text.h"
#include "gdal_plugin/support/compatibility.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/xml.h"
#include "gdal_plugin/vrt/pixel_functions.h"
#include "gdal_plugin/vrt/processing_step.h"

namespace gpufilter::plugin {
namespace {

/// Null unless it may call us. Faults in the XML are left to GDAL to report.
CPLXMLTreeCloser tree_to_check(GDALOpenInfo& info) {
  constexpr int kMostBytes = 1000000;  // /vsistdin/ can go back that far
  const CapturedErrors ignored;
  info.TryToIngest(kMostBytes);
  const std::string_view text = text_of(info);
  const bool calls_us =
      text.find("gpu_") != std::string_view::npos || text.find(kStepName) != std::string_view::npos;
  return CPLXMLTreeCloser(calls_us ? CPLParseXMLString(std::string(text).c_str()) : nullptr);
}

/// Without the window's place, a function can't tell a mosaic's tile from a whole raster.
void check_function(const CPLXMLNode* band) {
  const std::string_view function = CPLGetXMLValue(band, "PixelFunctionType", "");
  if (!is_our_function(function) || !EQUAL(CPLGetXMLValue(band, "PixelFunctionLanguage", "C"), "C"))
    return;
  const std::string name(function.substr(function.find('_') + 1));
  std::vector<CPLXMLNode*> sources = children(band, nullptr);
  std::erase_if(sources, [](const CPLXMLNode* node) {
    return !std::string_view(node->pszValue).ends_with("Source");
  });
  if (sources.size() != 1) {
    refuse_sources(name, "has " + std::to_string(sources.size()) + " sources");
  }
  if (!starts_ignoring_case(CPLGetXMLValue(sources[0], "SourceFilename", ""),
                            "GPUFILTER:source:")) {
    refuse_sources(name, "needs a source whose name starts with GPUFILTER:source:");
  }
}

void check_steps(const CPLXMLNode* vrt) {
  const auto is_ours = [](const CPLXMLNode* algorithm) {
    return std::string_view(CPLGetXMLValue(algorithm, nullptr, "")) == kStepName;
  };
  if (std::ranges::none_of(descendants(vrt, "Algorithm"), is_ours)) return;
  if (!GPUFILTER_HAS_PROCESSING_STEP) refuse_before("3.9", "the GPUFilter step");
  // GDAL would ignore it, and cut the results to the input's type.
  if (!kHasOutputBands && !descendants(vrt, "OutputBands").empty()) {
    refuse_before("3.11", "<OutputBands>, in place of a list of VRTProcessedRasterBands,");
  }
}

}  // namespace

bool needs_vrt_check(const GDALOpenInfo& info) {
  return !kHasWindowOffsets && text_of(info).find("<VRTDataset") != std::string_view::npos;
}

void check_vrt(GDALOpenInfo& info) {
  const CPLXMLTreeCloser tree = tree_to_check(info);
  const CPLXMLNode* vrt = CPLGetXMLNode(tree.get(), "=VRTDataset");
  if (vrt == nullptr) return;
  for (const CPLXMLNode* band : descendants(vrt, "VRTRasterBand")) check_function(band);
  check_steps(vrt);
}

}  // namespace gpufilter::plugin
