// Filters an open input into an output of any format, for the command and the job interface.
#include "gdal_plugin/command/output_job.h"

#include <gdal_priv.h>

#include "core/system/error.h"
#include "core/text/dataset_name.h"
#include "gdal_plugin/command/copy_setup.h"
#include "gdal_plugin/command/gdalg_text.h"
#include "gdal_plugin/command/interrupt.h"
#include "gdal_plugin/command/staged_output.h"
#include "gdal_plugin/command/vrt_text.h"
#include "gdal_plugin/dataset/band_encoding.h"
#include "gdal_plugin/dataset/filtered_dataset.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/progress.h"

namespace gpufilter::plugin {
namespace {

using Dataset = std::unique_ptr<GDALDataset>;

GDALDriver& driver_for(const OutputJob& job) {
  std::string format = job.format;
  if (format.empty() && CPLString(job.output).tolower().endsWith(".gdalg.json")) format = "GDALG";
  if (format.empty()) {
    const CPLStringList matches(GDALGetOutputDriversForDatasetName(
        job.output.c_str(), GDAL_OF_RASTER, /*bSingleMatch=*/true, /*bEmitWarning=*/true));
    if (!matches.empty()) format = matches[0];
  }
  GDALDriver* driver = GetGDALDriverManager()->GetDriverByName(format.c_str());
  if (driver == nullptr) {
    throw Error("the format of '" + job.output +
                "' can't be told from its name; give it a known extension, or give --of");
  }
  return *driver;
}

/// Whether overviews=preview is honoured. Previews are approximate, so stored outputs drop them.
enum class Previews : uint8_t { kept, dropped };

/// Reopens the input by name if that gives the same pixels, so that the worker threads need not
/// share the caller's handle.
std::unique_ptr<FilteredDataset> filter_input(const OutputJob& job, Previews previews) {
  const bool by_name =
      !job.input_is_callers && job.input->GetOpenOptions() == nullptr && job.input_formats.empty();
  DatasetName name =
      by_name ? chained(job.chain, job.input->GetDescription()) : DatasetName{.chain = job.chain};
  if (previews == Previews::dropped) {
    for (Stack& filter : name.chain) filter = filter.without("overviews");
  }
  return by_name ? open_filtered(name) : wrap_filtered(*job.input, name.chain);
}

/// Refuses a mask for each band in a COG, whose driver would drop the masks without a word.
void check_masks_fit(GDALDataset& filtered, const std::string& format) {
  if (format != "COG") return;
  for (GDALRasterBand* band : filtered.GetBands()) {
    if (band->GetMaskFlags() != 0 || declared_nodata(*band)) continue;
    throw Error(
        "a COG can't hold a mask for each band; choose a floating-point type or a wider signed "
        "one, which has a nodata value, or write one band at a time");
  }
}

/// Forwards progress to the job's callback, and remembers if the job was cancelled, which some
/// drivers report as an ordinary failure.
class Watch {
 public:
  explicit Watch(const OutputJob& job) : job_(job) {}

  static int CPL_STDCALL report(double done, const char* message, void* watch) {
    auto& self = *static_cast<Watch*>(watch);
    self.cancelled_ = self.cancelled_ || HeldInterrupts::pending();
    if (self.job_.progress != nullptr && !self.cancelled_) {
      self.done_ = done;
      self.cancelled_ = self.job_.progress(done, message, self.job_.progress_data) == FALSE;
    }
    return self.cancelled_ ? FALSE : TRUE;
  }

  /// Lets reads that a driver makes without a callback be cancelled. It repeats the last fraction.
  [[nodiscard]] Progress for_reads() {
    const auto repeat = [](double /*done*/, const char* message, void* watch) {
      return report(static_cast<Watch*>(watch)->done_, message, watch);
    };
    return {repeat, this};
  }

  void throw_if_cancelled() const {
    if (cancelled_) throw Cancelled();
  }

 private:
  const OutputJob& job_;
  double done_ = 0;
  bool cancelled_ = false;
};

/// Fails on any file error, since raw formats report a failed write but still return a dataset.
Dataset copy(FilteredDataset& filtered, GDALDriver& driver, const std::string& path,
             const OutputJob& job) {
  compute_only_once(filtered, driver, job.output);
  Watch watch(job);
  const DefaultProgress reads(watch.for_reads());
  CPLStringList options(job.creation_options);
  // netCDF's history attribute would name the hidden folder in which the file is first written.
  if (EQUAL(driver.GetDescription(), "netCDF") && !options.FetchNameValue("WRITE_GDAL_HISTORY")) {
    options.SetNameValue("WRITE_GDAL_HISTORY", "NO");
  }
  Dataset written;
  checked(
      [&] {
        written.reset(driver.CreateCopy(path.c_str(), &filtered, /*bStrict=*/FALSE, options.List(),
                                        Watch::report, &watch));
        watch.throw_if_cancelled();
        return written != nullptr;
      },
      [&] { return "can't write " + job.output; }, FileErrors::fail);
  return written;
}

/// Drivers write their last blocks on closing, and not all of them return a failure there.
void close(Dataset written, const OutputJob& job) {
  checked(
      [&] {
        CPLErrorReset();
        return GDALClose(written.release()) == CE_None && CPLGetLastErrorType() < CE_Failure;
      },
      [&] { return "can't write " + job.output; }, FileErrors::fail);
}

Outcome outcome_of(GDALDataset& filtered, Dataset output = nullptr) {
  const CPLStringList report(CSLConstList{filtered.GetMetadata("GPUFILTER")});
  CPLDebug(kDebug, "%s cells were computed", report["PIXELS_COMPUTED"]);
  return {std::move(output),
          std::string(report["DEVICE"]) + ": " + report.FetchNameValueDef("DEVICE_REASON", ""),
          CPLAtoGIntBig(report["PIXELS_COMPUTED"])};
}

Dataset read_back(const OutputJob& job) {
  if (STARTS_WITH(job.output.c_str(), "/vsistdout")) return nullptr;
  const CapturedErrors quiet;
  return Dataset(GDALDataset::Open(job.output.c_str(), GDAL_OF_RASTER));
}

}  // namespace

Outcome run_job(const OutputJob& job) {
  if (EQUAL(job.format.c_str(), "stream")) return {filter_input(job, Previews::kept)};

  GDALDriver& driver = driver_for(job);
  const std::string format = driver.GetDescription();
  if (job.vrt_form != VrtForm::source && format != "VRT") {
    throw Error("--vrt-form is for VRT outputs, but the output's format is " + format);
  }
  if (format == "MEM") {
    const auto filtered = filter_input(job, Previews::dropped);
    return outcome_of(*filtered, copy(*filtered, driver, job.output, job));
  }
  if (format == "VRT" && job.output.empty()) {
    if (job.vrt_form == VrtForm::source) return {filter_input(job, Previews::kept)};
    return {Dataset(GDALDataset::Open(vrt_text(job).c_str(), GDAL_OF_VERBOSE_ERROR))};
  }

  const HeldInterrupts interrupts;
  StagedOutput output(job, driver);
  Outcome outcome;
  if (format == "VRT" || format == "GDALG") {
    write_text(format == "VRT" ? vrt_text(job) : gdalg_text(job), output.path(), job.output);
    Watch watch(job);
    Watch::report(1, "", &watch);
    watch.throw_if_cancelled();
  } else {
    const auto filtered = filter_input(job, Previews::dropped);
    check_masks_fit(*filtered, format);
    const CopySettings settings(filtered->engine(), driver, job);
    close(copy(*filtered, driver, output.path(), job), job);
    outcome = outcome_of(*filtered);
  }
  output.commit();
  outcome.output = read_back(job);
  return outcome;
}

}  // namespace gpufilter::plugin
