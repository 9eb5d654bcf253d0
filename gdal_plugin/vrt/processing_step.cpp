#include "gdal_plugin/vrt/processing_step.h"

#include "gdal_plugin/support/compatibility.h"

#if GPUFILTER_HAS_PROCESSING_STEP

#include <cpl_minixml.h>
#include <gdal_priv.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/system/error.h"
#include "gdal_plugin/dataset/band_encoding.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/xml.h"
#include "gdal_plugin/vrt/block_recycler.h"
#include "gdal_plugin/vrt/function_source.h"
#include "gdal_plugin/vrt/input_check.h"
#include "gdal_plugin/vrt/invalid_cells.h"

namespace gpufilter::plugin {
namespace {

constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

struct Step {
  std::weak_ptr<FunctionSource> origin;
  FilteredDataset* dataset = nullptr;  ///< owned by `origin`
  /// Whether GDAL applies the input's scale and offset, so that the steps work on true values.
  bool unscaled = false;
  /// For each band, what its invalid cells are written as, if anything.
  std::vector<std::optional<double>> markers;
  std::shared_ptr<BlockRecycler> recycler = std::make_shared<BlockRecycler>();
  std::vector<Rect> first_reads;  ///< to tell when cells are asked for again
};

/// While it lives, collects the recyclers of the steps that this thread sets up.
class NewSteps {
 public:
  NewSteps() : outer_(std::exchange(innermost(), this)) {}
  NewSteps(const NewSteps&) = delete;
  NewSteps& operator=(const NewSteps&) = delete;
  ~NewSteps() { innermost() = outer_; }

  static void add(const Step& step) {
    if (innermost()) innermost()->recyclers_.emplace_back(step.recycler);
  }

  /// Null unless exactly one step was set up.
  [[nodiscard]] std::shared_ptr<BlockRecycler> only_recycler() const {
    return recyclers_.size() == 1 ? recyclers_.front().lock() : nullptr;
  }

 private:
  static NewSteps*& innermost() {
    thread_local NewSteps* steps = nullptr;
    return steps;
  }

  NewSteps* outer_;
  std::vector<std::weak_ptr<BlockRecycler>> recyclers_;
};

bool starts_with_our_step(GDALDataset& vrt) {
  const CSLConstList xml = vrt.GetMetadata("xml:VRT");
  const CPLXMLTreeCloser tree(xml != nullptr ? CPLParseXMLString(xml[0]) : nullptr);
  return std::string_view(CPLGetXMLValue(tree.get(), "ProcessingSteps.Step.Algorithm", "")) ==
         kStepName;
}

[[noreturn]] void refuse() {
  throw Error(
      "GPUFilter must be the first step, and its input a name that starts with GPUFILTER:source:, "
      "as in <Input><SourceFilename relativeToVRT=\"1\">GPUFILTER:source:in.tif</SourceFilename>"
      "</Input>. For several filters, give the one step a chain: median,size=5 | gaussian,sigma=2");
}

bool is_unscaled(FunctionSource& origin, int band_count, GDALDataType type) {
  const auto source = origin.source().handles()->primary();
  if (band_count != source->GetRasterCount()) refuse();
  bool scaled = false;
  for (GDALRasterBand* band : source->GetBands()) {
    scaled = scaled || band->GetScale() != 1 || band->GetOffset() != 0;
  }
  return scaled && type != source->GetRasterBand(1)->GetRasterDataType();
}

/// Before 3.11, GDAL hands the next step as many `values` as the VRT has bands, however many we
/// have. Only where there are none does it count right, and take each for NaN.
void declare_nodata(const Step& step, bool last, double*& values) {
  constexpr size_t kMostBands = 65536;
  std::vector<double> nodata;
  nodata.reserve(step.markers.size());
  for (const auto& marker : step.markers) nodata.push_back(marker.value_or(kNoValue));
  if (!kHasOutputBands && !last) {
    if (std::ranges::all_of(nodata, [](double value) { return std::isnan(value); })) return;
    if (nodata.size() > 1) {
      refuse_before("3.11",
                    "a step that follows a GPUFilter with several bands and a nodata value");
    }
    nodata.resize(kMostBands, kNoValue);
  }
  values = static_cast<double*>(CPLRealloc(values, nodata.size() * sizeof(double)));
  std::ranges::copy(nodata, values);
}

CPLErr set_up(const char* /*name*/, void* /*user*/, CSLConstList arguments, int input_count,
              GDALDataType input_type, double* /*input_nodata*/, int* output_count,
              GDALDataType* output_type, double** output_nodata, const char* /*vrt_path*/,
              VRTPDWorkingDataPtr* working_data) {
  return guarded([&] {
    const std::shared_ptr<FunctionSource> origin = take_opened();
    if (!origin) refuse();
    const auto held = origin->lock();
    const std::string text = CSLFetchNameValueDef(arguments, "filter", "");
    auto step =
        std::make_unique<Step>(origin, &origin->filtered(text, [&] { return parse_chain(text); }),
                               is_unscaled(*origin, input_count, input_type));

    // GDAL knows the count, and the nodata values, only if this is the last step.
    const int count = step->dataset->GetRasterCount();
    const bool last = *output_count != 0;
    if (last && *output_count != count) {
      throw Error(
          "GPUFilter gives " + std::to_string(count) + " bands here, but the VRT has " +
          std::to_string(*output_count) +
          (kHasOutputBands
               ? "; write <OutputBands count=\"FROM_LAST_STEP\" dataType=\"FROM_LAST_STEP\"/>"
               : "; list a VRTProcessedRasterBand for each"));
    }
    *output_type =
        step->unscaled ? GDT_Float64 : step->dataset->GetRasterBand(1)->GetRasterDataType();
    for (int i = 0; i < count; ++i) {
      GDALRasterBand& band = *step->dataset->GetRasterBand(i + 1);
      *output_type = GDALDataTypeUnion(*output_type, band.GetRasterDataType());
      const bool declared = last && !std::isnan((*output_nodata)[i]);
      step->markers.push_back(declared         ? std::optional((*output_nodata)[i])
                              : step->unscaled ? kNoValue
                                               : declared_nodata(band));
    }
    // GDAL usually caches what it reads of one band, but not of several together.
    step->dataset->pipeline().leave_caching_to_reader(count == 1);
    *output_count = count;
    declare_nodata(*step, last, *output_nodata);
    NewSteps::add(*step);
    *working_data = step.release();
  });
}

void tear_down(const char* /*name*/, void* /*user*/, VRTPDWorkingDataPtr working_data) {
  delete static_cast<Step*>(working_data);
}

/// GDAL doesn't cache a processed VRT's cells if the read gives a band spacing. The step can tell
/// only when it is asked for the same cells again, and from then on it caches them itself.
void watch_for_repeats(Step& step, const Rect& rect) {
  constexpr size_t kMostReads = 256;
  if (std::ranges::any_of(step.first_reads,
                          [&](const Rect& read) { return overlap(read, rect); })) {
    step.dataset->pipeline().leave_caching_to_reader(false);
  }
  if (step.first_reads.size() < kMostReads) step.first_reads.push_back(rect);
}

/// One band of a pixel-interleaved buffer.
View band_view(const Rect& rect, const void* data, GDALDataType type, int count, int index) {
  const int64_t bytes = GDALGetDataTypeSizeBytes(type);
  auto* first = static_cast<std::byte*>(const_cast<void*>(data));
  return {rect, type, first + index * bytes, count * bytes, count * bytes * rect.width};
}

void unscale(GDALRasterBand& band, const View& cells) {
  const double scale = band.GetScale();
  const double offset = band.GetOffset();
  for (int64_t y = cells.rect.y; y < cells.rect.bottom(); ++y) {
    for (int64_t x = cells.rect.x; x < cells.rect.right(); ++x) {
      double& cell = *reinterpret_cast<double*>(cells.at(x, y));
      cell = cell * scale + offset;
    }
  }
}

CPLErr process(const char* /*name*/, void* /*user*/, VRTPDWorkingDataPtr working_data,
               CSLConstList /*arguments*/, int width, int height, const void* input,
               size_t /*input_bytes*/, GDALDataType input_type, int input_count,
               const double* /*input_nodata*/, void* output, size_t /*output_bytes*/,
               GDALDataType output_type, int output_count, const double* /*output_nodata*/,
               double x, double y, double /*source_width*/, double /*source_height*/,
               const double* /*transform*/, const char* /*vrt_path*/, CSLConstList /*extra*/) {
  return guarded([&] {
    Step& step = *static_cast<Step*>(working_data);
    const Rect rect{std::llround(x), std::llround(y), width, height};
    const std::optional<Note> note = take_note();
    if (!note || note->origin != step.origin.lock() || note->request.window != rect ||
        note->request.resamples()) {
      refuse();
    }
    const auto held = note->origin->lock();
    const auto input_band = [&](int i) {
      return band_view(rect, input, input_type, input_count, i);
    };
    const bool delivered = note->delivered(input_band(0));
    for (int i = 0; i < input_count && !delivered; ++i) {
      if (!check_input(*note, i + 1, input_band(i), step.unscaled).unchanged) refuse();
    }

    // Nothing but this step reads the input, which the processed VRT opened for itself.
    if (delivered) note->origin->stop_filling();

    watch_for_repeats(step, rect);
    const View first = band_view(rect, output, output_type, output_count, 0);
    Request::of(first).read_from(*step.dataset, GDALGetDataTypeSizeBytes(output_type));
    for (int i = 0; i < output_count; ++i) {
      GDALRasterBand& band = *step.dataset->GetRasterBand(i + 1);
      const View cells = band_view(rect, output, output_type, output_count, i);
      if (step.unscaled) unscale(band, cells);
      const bool moved = step.unscaled && (band.GetScale() != 1 || band.GetOffset() != 0);
      if (step.markers[i] && (moved || !has_nodata(band, *step.markers[i]))) {
        mark_invalid_cells(band, Request::of(cells), *step.markers[i]);
      }
    }
    step.recycler->note(rect, step.dataset->pipeline().streaming());
  });
}

}  // namespace

void register_processing_step() {
  // GDAL keeps its steps when its drivers are destroyed and registered again, and then objects.
  const CapturedErrors already_registered;
  GDALVRTRegisterProcessedDatasetFunc(
      kStepName, nullptr,
      "<ProcessedDatasetFunctionArgumentsList>"
      "<Argument name='filter' type='string' required='true' description='A filter, such as "
      "median,size=15, or several with | between them'/>"
      "</ProcessedDatasetFunctionArgumentsList>",
      GDT_Unknown, nullptr, 0, nullptr, 0, set_up, tear_down, process, nullptr);
}

bool may_be_processed_vrt(const GDALOpenInfo& info) {
  if (CSLCount(info.papszAllowedDrivers) > 0 || CSLCount(info.papszOpenOptions) > 0) return false;
  const std::string_view text = text_of(info);
  return text.find("<VRTDataset") != std::string_view::npos &&
         text.find("VRTProcessedDataset") != std::string_view::npos;
}

GDALDataset* open_processed_vrt(GDALOpenInfo& info) {
  GDALDriver* driver = GetGDALDriverManager()->GetDriverByName("VRT");
  if (!driver) return nullptr;
  const NewSteps steps;
  GDALDataset* dataset = driver->Open(&info, /*bSetOpenOptions=*/false);
  // The one new step may also be that of a VRT within this one, which could outlive it.
  const std::shared_ptr<BlockRecycler> recycler = steps.only_recycler();
  if (dataset && recycler && starts_with_our_step(*dataset)) recycler->attach(*dataset);
  return dataset;
}

}  // namespace gpufilter::plugin

#endif
