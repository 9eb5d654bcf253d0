// Writes a job as a VRT. GDAL describes the filtered dataset, with its metadata and masks, and
// each form then changes only where the bands get their pixels.
#include "gdal_plugin/command/vrt_text.h"

#include <cpl_minixml.h>
#include <gdal_priv.h>

#include <algorithm>
#include <utility>

#include "core/system/error.h"
#include "gdal_plugin/command/stored_source.h"
#include "gdal_plugin/dataset/band_encoding.h"
#include "gdal_plugin/dataset/filtered_dataset.h"
#include "gdal_plugin/dataset/result_layout.h"
#include "gdal_plugin/source/chunk_grid.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/string_list.h"
#include "gdal_plugin/support/xml.h"
#include "gdal_plugin/vrt/pass_through.h"
#include "gdal_plugin/vrt/pixel_functions.h"

namespace gpufilter::plugin {
namespace {

/// Other programs copy metadata, so this must also be true of a GeoTIFF made from the VRT.
constexpr const char* kNeeds =
    "As a VRT, this raster holds no cells. Reading it needs its input and gpufilter's plugin for "
    "GDAL, version " GPUFILTER_VERSION
    " or later; without the plugin, GDAL says 'No such file or directory'. A copy in another "
    "format needs neither.";

CPLXMLTreeCloser describe(GDALDataset& filtered, const OutputJob& job) {
  CPLXMLTreeCloser tree(nullptr);
  checked(
      [&] {
        const GDALDatasetUniquePtr copy(GetGDALDriverManager()->GetDriverByName("VRT")->CreateCopy(
            "", &filtered, FALSE, list_of(job.creation_options).List(), nullptr, nullptr));
        if (copy) copy->SetMetadataItem(kNeedsItem, kNeeds);
        const CSLConstList xml = copy ? copy->GetMetadata("xml:VRT") : nullptr;
        if (xml != nullptr) tree.reset(CPLParseXMLString(xml[0]));
        return tree != nullptr;
      },
      [&] { return "can't write " + job.output; });
  return tree;
}

/// Points the `SourceFilename` of `parent` at the stored source, seen through `links`.
void set_source(CPLXMLNode* parent, DatasetName links, const StoredSource& source) {
  links.source = source.stored;
  CPLSetXMLValue(parent, "SourceFilename.#relativeToVRT", source.relative ? "1" : "0");
  CPLSetXMLValue(parent, "SourceFilename", links.text().c_str());
}

/// The filters of the last link become functions, and the others its source. Masks and alpha bands,
/// which a function can't give, go on reading the filtered dataset.
void use_pixel_function(CPLXMLNode* root, const StoredSource& source, GDALDataset& filtered) {
  DatasetName before = source.name;
  const Stack last = before.chain.back();
  before.chain.pop_back();
  before.pass_through = true;
  const std::string name = before.text();
  GDALDatasetUniquePtr inputs;
  checked(
      [&] {
        inputs.reset(GDALDataset::Open(name.c_str(), GDAL_OF_VERBOSE_ERROR));
        return inputs != nullptr;
      },
      [&] { return "can't open " + before.source; });
  std::vector<std::pair<const FilterSpec*, int>> read;
  for (const FilterSpec& filter : last.filters()) {
    for (const int band : bands_filtered(filter, *inputs)) read.emplace_back(&filter, band);
  }

  auto next = read.begin();
  for (CPLXMLNode* band : children(root, "VRTRasterBand")) {
    if (std::stoi(CPLGetXMLValue(band, "band", "")) == alpha_band_of(filtered)) continue;
    CPLSetXMLValue(band, "#subClass", "VRTDerivedRasterBand");
    CPLXMLNode* input = CPLGetXMLNode(band, "SimpleSource");
    set_source(input, before, source);
    const FilterSpec& filter = *next->first;
    GDALRasterBand& cells = *inputs->GetRasterBand(next++->second);
    CPLSetXMLValue(input, "SourceBand", std::to_string(cells.GetBand()).c_str());
    remove_children(input, "SourceProperties");  // they describe the result, not this source

    // Else GDAL converts the source's cells to the result's type, only for them to be ignored.
    CPLSetXMLValue(band, "SourceTransferType", GDALGetDataTypeName(cells.GetRasterDataType()));
    CPLSetXMLValue(band, "PixelFunctionType", ("gpu_" + filter.info().name).c_str());
    for (const auto& [key, value] : for_one_band(filter).options()) {
      CPLSetXMLValue(band, ("PixelFunctionArguments.#" + key).c_str(), value.c_str());
    }
    // A stack's nodata value may not be the one that the filter has alone.
    if (const std::string nodata = CPLGetXMLValue(band, "NoDataValue", "");
        last.stacked() && !nodata.empty()) {
      CPLSetXMLValue(band, (std::string("PixelFunctionArguments.#") + kBandNodataArgument).c_str(),
                     nodata.c_str());
    }
  }
}

void use_processing_step(CPLXMLNode* root, const StoredSource& source, GDALDataset& filtered) {
  // GDAL writes all bands' blocks in the type of the band being read, and overruns the smaller.
  for (GDALRasterBand* band : filtered.GetBands()) {
    if (band->GetRasterDataType() == filtered.GetRasterBand(1)->GetRasterDataType()) continue;
    throw Error(
        "--vrt-form processed needs all bands to have one type; give the last filter a type "
        "option, or choose another form");
  }
  CPLSetXMLValue(root, "#subClass", "VRTProcessedDataset");
  // GDAL refuses a mask for the whole of such a dataset, but takes one for each band.
  const CPLXMLTreeCloser mask(CPLGetXMLNode(root, "MaskBand"));
  if (mask) CPLRemoveXMLChild(root, mask.get());
  if (mask && !declared_nodata(*filtered.GetRasterBand(1))) {
    warn(std::string(kMessagePrefix) +
         "a processed VRT holds its mask band by band, where gdalwarp and gdalbuildvrt "
         "overlook it; the other forms don't");
  }
  // GDAL refuses a side of 1.
  const int64_t height = std::max<int64_t>(block_of(*filtered.GetRasterBand(1)).height, 2);
  const std::string width =
      std::to_string(std::clamp<int64_t>(filtered.GetRasterXSize(), 2, kProcessedBlockWidth));
  for (CPLXMLNode* band : children(root, "VRTRasterBand")) {
    CPLSetXMLValue(band, "#subClass", "VRTProcessedRasterBand");
    // A band's own size overrides the dataset's.
    if (CPLGetXMLNode(band, "blockXSize")) CPLSetXMLValue(band, "#blockXSize", width.c_str());
    remove_children(band, "SimpleSource");
    if (mask) CPLAddXMLChild(band, CPLCloneXMLTree(mask.get()));
  }
  CPLSetXMLValue(root, "BlockXSize", width.c_str());
  CPLSetXMLValue(root, "BlockYSize", std::to_string(height).c_str());

  CPLXMLNode* input = CPLCreateXMLNode(root, CXT_Element, "Input");
  CPLSetXMLValue(input, "#unscale", "false");
  set_source(input, {.pass_through = true}, source);

  CPLSetXMLValue(root, "ProcessingSteps.Step.Algorithm", "GPUFilter");
  CPLSetXMLValue(root, "ProcessingSteps.Step.Argument.#name", "filter");
  CPLSetXMLValue(root, "ProcessingSteps.Step.Argument", chain_text(source.name.chain).c_str());
}

}  // namespace

std::string vrt_text(const OutputJob& job) {
  const StoredSource source = with_open_options(stored_source(job), job);
  if (job.vrt_form != VrtForm::source && std::ranges::any_of(source.name.chain, &Stack::preview)) {
    throw Error("overviews=preview needs --vrt-form source: the other forms show no overviews");
  }
  const auto filtered = open_filtered(source.name);
  const CPLXMLTreeCloser tree = describe(*filtered, job);
  for (CPLXMLNode* input : descendants(tree.get(), "SimpleSource")) {
    set_source(input, source.name, source);
  }
  if (job.vrt_form == VrtForm::pixel_function) use_pixel_function(tree.get(), source, *filtered);
  if (job.vrt_form == VrtForm::processed) use_processing_step(tree.get(), source, *filtered);
  return serialized(tree.get());
}

}  // namespace gpufilter::plugin
