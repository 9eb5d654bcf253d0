// Filters an open input into an output of any format, for the command and the job interface.
#include "gdal_plugin/command/output_job.h"

#include <gdal_priv.h>

#include <utility>

#include "core/system/error.h"
#include "gdal_plugin/command/copy_setup.h"
#include "gdal_plugin/command/gdalg_text.h"
#include "gdal_plugin/command/interrupt.h"
#include "gdal_plugin/command/job_input.h"
#include "gdal_plugin/command/staged_output.h"
#include "gdal_plugin/command/vrt_text.h"
#include "gdal_plugin/dataset/band_encoding.h"
#include "gdal_plugin/dataset/filtered_dataset.h"
#include "gdal_plugin/support/compatibility.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/progress.h"
#include "gdal_plugin/support/string_list.h"

namespace gpufilter::plugin {
namespace {

using Dataset = std::unique_ptr<GDALDataset>;

GDALDriver& driver_for(const OutputJob& job) {
  std::string format = job.format;
  if (format.empty() && CPLString(job.output).tolower().endsWith(".gdalg.json")) format = "GDALG";
  // Such a file holds a call of the command.
  if (format == "GDALG" && !GPUFILTER_HAS_COMMAND) refuse_before("3.12", "a .gdalg.json output");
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
      self.cancelled_ = self.job_.progress(self.from_ + done * (self.to_ - self.from_), message,
                                           self.job_.progress_data) == FALSE;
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

  /// The job with its open values filled in. A scan for them counts as the first tenth of the work.
  [[nodiscard]] OutputJob complete() {
    to_ = 0.1;
    OutputJob job = completed(job_, Progress(report, this));
    from_ = std::exchange(done_, 0) * std::exchange(to_, 1);
    return job;
  }

  void throw_if_cancelled() const {
    if (cancelled_) throw Cancelled();
  }

 private:
  const OutputJob& job_;
  double from_ = 0;
  double to_ = 1;
  double done_ = 0;  ///< of the work between those
  bool cancelled_ = false;
};

/// Fails on any file error, since raw formats report a failed write but still return a dataset.
Dataset copy(FilteredDataset& filtered, GDALDriver& driver, const std::string& path,
             const OutputJob& job, Watch& watch) {
  compute_only_once(filtered, driver, job.output);
  const DefaultProgress reads(watch.for_reads());
  CPLStringList options = list_of(job.creation_options);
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

Outcome outcome_of(FilteredDataset& filtered, Dataset output = nullptr) {
  const CPLStringList report(CSLConstList{filtered.GetMetadata("GPUFILTER")});
  CPLDebug(kDebug, "%s cells were computed", report["PIXELS_COMPUTED"]);
  return {std::move(output), filtered.engine().device->summary(),
          CPLAtoGIntBig(report["PIXELS_COMPUTED"])};
}

Dataset read_back(const OutputJob& job) {
  if (STARTS_WITH(job.output.c_str(), "/vsistdout")) return nullptr;
  const CapturedErrors quiet;
  return Dataset(GDALDataset::Open(job.output.c_str(), GDAL_OF_RASTER));
}

}  // namespace

Outcome run_job(const OutputJob& job) {
  Watch watch(job);
  if (EQUAL(job.format.c_str(), "stream")) return {filter_input(watch.complete(), Previews::kept)};

  GDALDriver& driver = driver_for(job);
  const std::string format = driver.GetDescription();
  if (job.vrt_form != VrtForm::source && format != "VRT") {
    throw Error("--vrt-form is for VRT outputs, but the output's format is " + format);
  }
  if (format == "MEM") {
    const auto filtered = filter_input(watch.complete(), Previews::dropped);
    return outcome_of(*filtered, copy(*filtered, driver, job.output, job, watch));
  }
  if (format == "VRT" && job.output.empty()) {
    const OutputJob full = watch.complete();
    if (job.vrt_form == VrtForm::source) return {filter_input(full, Previews::kept)};
    return {Dataset(GDALDataset::Open(vrt_text(full).c_str(), GDAL_OF_VERBOSE_ERROR))};
  }

  const HeldInterrupts interrupts;
  StagedOutput output(job, driver);
  const OutputJob full = watch.complete();
  Outcome outcome;
  if (format == "VRT" || format == "GDALG") {
    write_text(format == "VRT" ? vrt_text(full) : gdalg_text(full), output.path(), job.output);
    Watch::report(1, "", &watch);
    watch.throw_if_cancelled();
  } else {
    const auto filtered = filter_input(full, Previews::dropped);
    check_masks_fit(*filtered, format);
    const CopySettings settings(filtered->engine(), driver, job);
    close(copy(*filtered, driver, output.path(), job, watch), job);
    outcome = outcome_of(*filtered);
  }
  output.commit();
  outcome.output = read_back(job);
  return outcome;
}

}  // namespace gpufilter::plugin
