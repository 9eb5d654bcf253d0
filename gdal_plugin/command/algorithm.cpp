// `gdal raster gpufilter`: its arguments, and what each kind of run does with them.
#include "gdal_plugin/command/algorithm.h"

#include "gdal_plugin/support/compatibility.h"

#if GPUFILTER_HAS_COMMAND

#include <gdal_priv.h>
#include <gdalalgorithm.h>

#include <memory>
#include <string>
#include <vector>

#include "core/system/error.h"
#include "gdal_plugin/command/chain_arguments.h"
#include "gdal_plugin/command/listing.h"
#include "gdal_plugin/command/output_job.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/source_names.h"

namespace gpufilter::plugin {
namespace {

constexpr const char* kName = "gpufilter";

class Command final : public GDALAlgorithm {
 public:
  Command()
      : GDALAlgorithm(kName, "Apply focal (moving-window) filters, on the GPU or the CPU.", "") {
    m_supportsStreamedOutput = true;
    m_longDescription = describe_filter_text();
    AddProgressArg();
    add_dataset_arguments();
    add_filter_arguments();
    AddValidationAction([this] { return guarded([this] { check_arguments(); }) == CE_None; });
  }

  /// Hides the output's name from GDAL's validation, which under --overwrite would delete the file
  /// before anything is written, even if it is the input. /vsistdout is not hidden, since GDAL
  /// turns off the progress bar when it sees that name.
  bool ValidateArguments() override {
    if (!output_.IsNameSet() || output_.GetDatasetRef() != nullptr ||
        output_.GetName().starts_with("/vsistdout")) {
      return GDALAlgorithm::ValidateArguments();
    }
    const std::string name = output_.GetName();
    output_.Set(std::string());
    const bool valid = GDALAlgorithm::ValidateArguments();
    output_.Set(name);
    return valid;
  }

 private:
  // None is marked as required, since --list and --devices go without them.
  void add_dataset_arguments() {
    AddInputDatasetArg(&input_, GDAL_OF_RASTER, false).SetPositional();
    AddInputFormatsArg(&job_.input_formats)
        .AddMetadataItem(GAAMDI_REQUIRED_CAPABILITIES, {GDAL_DCAP_RASTER});
    AddOpenOptionsArg(&open_options_);
    AddOutputDatasetArg(&output_, GDAL_OF_RASTER, false).SetPositional();
    AddOutputFormatArg(&job_.format, /*bStreamAllowed=*/true, /*bGDALGAllowed=*/true)
        .AddMetadataItem(GAAMDI_REQUIRED_CAPABILITIES, {GDAL_DCAP_RASTER, GDAL_DCAP_CREATECOPY});
    AddCreationOptionsArg(&job_.creation_options);
    AddOverwriteArg(&job_.overwrite);
  }

  void add_filter_arguments() {
    AddArg("filter", 0, "Filter, such as median,size=15. Several run in the order given", &filters_)
        .SetMetaVar("NAME[,KEY=VALUE]...")
        .SetPackedValuesAllowed(false)
        .SetAutoCompleteFunction([](const std::string&) { return filter_names(); });
    AddArg("kernel-file", 0, "Text file of weights, for the filter that lacks a kernel",
           &kernel_file_);
    AddArg("with", 0, "Raster on the same grid, for the filters that lack a second input", &with_)
        .SetMetaVar("FILE");
    AddArg("vrt-form", 0, "How a VRT output calls the filter", &vrt_form_)
        .SetChoices("source", "pixel-function", "processed")
        .SetDefault("source");
    AddAbsolutePathArg(&job_.absolute_path,
                       "Name the input by its absolute path in a VRT or GDALG output");
    AddArg("list", 0, "List the filters and their options, and exit", &list_);
    AddArg("devices", 0, "List the GPUs, or say why there are none, and exit", &devices_);
    AddOutputStringArg(&text_);
    AddArg("device-used", 0, "The device that computed the output's last cells, and why",
           &device_used_)
        .SetHiddenForCLI()
        .SetIsInput(false)
        .SetIsOutput(true);
  }

  void check_arguments() {
    if (list_ || devices_) return;
    if (filters_.empty()) {
      throw Error("--filter is required, as in --filter median,size=5; --list shows them all");
    }
    if (!GetArg(GDAL_ARG_NAME_INPUT)->IsExplicitlySet() ||
        !(output_.IsNameSet() || EQUAL(job_.format.c_str(), "stream"))) {
      throw Error("an input and an output are required, as in --filter median in.tif out.tif");
    }
    // GDAL validates twice, and a kernel file may be a pipe that can be read only once.
    if (kernel_file_ != kernel_source_) {
      job_.kernel_file = kernel_file_.empty() ? "" : kernel_path();
      kernel_ = kernel_file_.empty() ? "" : read_kernel_file(job_.kernel_file);
      kernel_source_ = kernel_file_;
    }
    job_.chain = read_chain(filters_, kernel_, !with_.empty());
    job_.with = from_folder(GetReferencePathForRelativePaths(), with_);
  }

  [[nodiscard]] std::string kernel_path() const {
    return GDALDataset::BuildFilename(kernel_file_.c_str(),
                                      GetReferencePathForRelativePaths().c_str(),
                                      !GetReferencePathForRelativePaths().empty());
  }

  /// Leaves .gdalg.json outputs to run_job. GDAL's own writer would store paths relative to the
  /// current folder, and the kernel file's name instead of its weights.
  ProcessGDALGOutputRet ProcessGDALGOutput() override { return ProcessGDALGOutputRet::NOT_GDALG; }

  bool RunImpl(GDALProgressFunc progress, void* progress_data) override {
    return guarded([&] {
             if (list_ || devices_) {
               (*this)[GDAL_ARG_NAME_OUTPUT_STRING] =
                   (list_ ? describe_filters() : "") + (devices_ ? describe_devices() : "");
               return;
             }
             job_.owns_process = IsCalledFromCommandLine();
             job_.input = input_.GetDatasetRef();
             job_.input_is_callers = !input_.HasDatasetBeenOpenedByAlgorithm();
             job_.output = output_.GetName();
             job_.progress = progress;
             job_.progress_data = progress_data;
             job_.vrt_form = vrt_form_ == "source"      ? VrtForm::source
                             : vrt_form_ == "processed" ? VrtForm::processed
                                                        : VrtForm::pixel_function;
             Outcome outcome = run_job(job_);
             device_used_ = outcome.device;
             if (outcome.output) output_.Set(std::move(outcome.output));
           }) == CE_None;
  }

  GDALArgDatasetValue input_;
  GDALArgDatasetValue output_;
  std::vector<std::string> open_options_;
  std::vector<std::string> filters_;
  std::string kernel_file_;
  std::string kernel_source_;  ///< the file that `kernel_` was read from
  std::string kernel_;
  std::string with_;
  std::string vrt_form_;
  bool list_ = false;
  bool devices_ = false;
  std::string text_;
  std::string device_used_;
  OutputJob job_;
};

}  // namespace

void declare_command() {
  GDALGlobalAlgorithmRegistry::GetSingleton().DeclareAlgorithm(
      {"raster", kName}, [] { return std::make_unique<Command>(); });
}

}  // namespace gpufilter::plugin

#endif
