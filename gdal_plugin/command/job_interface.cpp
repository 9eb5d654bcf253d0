#include "gdal_plugin/command/job_interface.h"

#include <gdal_priv.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/system/error.h"
#include "gdal_plugin/command/chain_arguments.h"
#include "gdal_plugin/command/job_input.h"
#include "gdal_plugin/command/stored_source.h"
#include "gdal_plugin/pipeline/device.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/progress.h"
#include "gdal_plugin/support/string_list.h"

namespace gpufilter::plugin {
namespace {

/// Reads them as the command reads --co: a lone A=B,C=D is two options, and a malformed one is an
/// error. A driver would only warn of it, and write the file without it.
std::vector<std::string> creation_options_of(CSLConstList list) {
  std::vector<std::string> options = strings_of(list);
  const auto has_value = [](const std::string& text) {
    return text.find('=') != std::string::npos;
  };
  if (options.size() == 1) {
    const CPLStringList pieces(
        CSLTokenizeString2(options[0].c_str(), ",", CSLT_HONOURSTRINGS | CSLT_PRESERVEQUOTES));
    const std::vector<std::string> parts = strings_of(pieces.List());
    if (parts.size() > 1 && std::ranges::all_of(parts, has_value)) options = parts;
  }
  if (const auto bad = std::ranges::find_if_not(options, has_value); bad != options.end()) {
    throw Error("the creation option '" + *bad + "' must be written as KEY=VALUE");
  }
  return options;
}

GDALDatasetUniquePtr open_job_input(const std::string& name) {
  GDALDatasetUniquePtr input;
  checked(
      [&] {
        input.reset(GDALDataset::Open(name.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR));
        return input != nullptr;
      },
      [&] { return "can't open " + name; });
  return input;
}

/// Returns the text that `work` makes of the request's job, or null.
template <class Work>
char* answer(const JobRequest& request, const Work& work) noexcept {
  char* text = nullptr;
  guarded([&] {
    OutputJob job{.chain = read_chain(strings_of(request.filters), /*kernel=*/""),
                  .with = request.with,
                  .output = request.output,
                  .creation_options = creation_options_of(request.creation_options),
                  .absolute_path = request.absolute_path,
                  .overwrite = true,
                  .progress = request.progress,
                  .progress_data = request.progress_data};
    if (job.chain.empty()) throw Error("no filter is given");
    const GDALDatasetUniquePtr input = open_job_input(request.input);
    job.input = input.get();
    text = CPLStrdup(work(job).c_str());
  });
  return text;
}

char* run_request(const JobRequest* request) noexcept {
  return answer(*request, [](const OutputJob& job) { return run_job(job).device; });
}

char* complete_request(const JobRequest* request, bool scans) noexcept {
  return answer(*request, [&](const OutputJob& job) {
    const Progress progress(job.progress, job.progress_data);
    return job_name(completed(job, scans ? std::optional(progress) : std::nullopt)).text();
  });
}

char* watch_reads(void (*work)(void*), GDALProgressFunc progress, void* data) noexcept {
  const DefaultProgress reads({progress, data});
  const DeviceWitness witness;
  work(data);
  return CPLStrdup(witness.seen().c_str());
}

}  // namespace

JobInterface* job_interface() {
  static JobInterface entry{kJobInterfaceVersion, GPUFILTER_VERSION, run_request, complete_request,
                            watch_reads};
  return &entry;
}

}  // namespace gpufilter::plugin
