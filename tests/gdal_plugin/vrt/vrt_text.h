// The XML of the VRTs that tests open.
#pragma once

#include <string>
#include <vector>

#include "core/raster/geometry.h"
#include "gdal_plugin/support/compatibility.h"

namespace gpufilter::test {

inline std::string vrt(Size size, const std::string& bands) {
  return "<VRTDataset rasterXSize='" + std::to_string(size.width) + "' rasterYSize='" +
         std::to_string(size.height) +
         "'><SRS>EPSG:32633</SRS><GeoTransform>500000,30,0,4000000,0,-30</GeoTransform>" + bands +
         "</VRTDataset>";
}

inline std::string file_element(const std::string& name, bool relative = false) {
  return std::string("<SourceFilename relativeToVRT='") + (relative ? "1" : "0") + "'>" + name +
         "</SourceFilename>";
}

inline std::string simple_source(const std::string& name, const std::string& more = "",
                                 bool relative = false) {
  return "<SimpleSource>" + file_element(name, relative) + more + "</SimpleSource>";
}

inline std::string complex_source(const std::string& name, const std::string& more) {
  return "<ComplexSource>" + file_element(name) + more + "</ComplexSource>";
}

inline std::string plain_band(const std::string& type, const std::string& content) {
  return "<VRTRasterBand dataType='" + type + "'>" + content + "</VRTRasterBand>";
}

inline std::string function_band(const std::string& type, const std::string& function,
                                 const std::string& arguments, const std::string& content) {
  return "<VRTRasterBand dataType='" + type +
         "' subClass='VRTDerivedRasterBand'><PixelFunctionType>" + function +
         "</PixelFunctionType><PixelFunctionArguments " + arguments + "/>" + content +
         "</VRTRasterBand>";
}

inline std::string placement(const Rect& from, const Rect& to) {
  const auto element = [](const std::string& name, const Rect& rect) {
    return "<" + name + " xOff='" + std::to_string(rect.x) + "' yOff='" + std::to_string(rect.y) +
           "' xSize='" + std::to_string(rect.width) + "' ySize='" + std::to_string(rect.height) +
           "'/>";
  };
  return element("SrcRect", from) + element("DstRect", to);
}

inline std::string filter_step(const std::string& chain) {
  return "<Step><Algorithm>GPUFilter</Algorithm><Argument name='filter'>" + chain +
         "</Argument></Step>";
}

inline std::string processed_band(const std::string& type, const std::string& content = "") {
  return "<VRTRasterBand dataType='" + type + "' subClass='VRTProcessedRasterBand'>" + content +
         "</VRTRasterBand>";
}

inline constexpr const char* kBandsOfLastStep =
    "<OutputBands count='FROM_LAST_STEP' dataType='FROM_LAST_STEP'/>";

/// On a GDAL without OutputBands, the bands are by default like the input's.
inline std::string processed_vrt(const std::string& input, const std::string& steps,
                                 const std::string& bands = plugin::kHasOutputBands
                                                                ? kBandsOfLastStep
                                                                : "") {
  return "<VRTDataset subClass='VRTProcessedDataset'><Input>" + input + "</Input>" + bands +
         "<ProcessingSteps>" + steps + "</ProcessingSteps></VRTDataset>";
}

/// The names, and that of a processed VRT if this GDAL has those.
inline std::vector<std::string> and_step(std::vector<std::string> names,
                                         const std::string& processed) {
  if (GPUFILTER_HAS_PROCESSING_STEP) names.push_back(processed);
  return names;
}

}  // namespace gpufilter::test
