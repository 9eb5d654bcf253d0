// Writes a job as a .gdalg.json file: the command line that streams its result.
#include "gdal_plugin/command/gdalg_text.h"

#include <cpl_json.h>
#include <gdal_priv.h>

#include "gdal_plugin/command/stored_source.h"
#include "gdal_plugin/dataset/filtered_dataset.h"
#include "gdal_plugin/support/source_names.h"

namespace gpufilter::plugin {
namespace {

/// Quoted as the GDALG driver's tokeniser needs, and so that a shell leaves a formula alone.
std::string argument(const std::string& flag, const std::string& value) {
  std::string text = " " + flag + " ";
  if (value.find_first_of(" \"\\()<>&|;*?") == std::string::npos) return text + value;
  text += '"';
  for (const char c : value) {
    if (c == '"' || c == '\\') text += '\\';
    text += c;
  }
  return text + '"';
}

}  // namespace

std::string gdalg_text(const OutputJob& job) {
  StoredSource source = stored_source(job);
  // Fail now, not in the file's readers.
  static_cast<void>(wrap_filtered(*job.input, job.chain, job.with));

  std::string line = "gdal raster gpufilter";
  if (SourceNames::parse(source.stored).others.empty()) {
    line += argument("--input", source.stored);
    for (const std::string& format : job.input_formats) line += argument("--input-format", format);
    for (const char* option : CPLStringList(CSLConstList{job.input->GetOpenOptions()})) {
      line += argument("--open-option", option);
    }
  } else {
    source = with_open_options(source, job);
    line += argument("--input", as_ours(source.stored));
  }
  for (const Stack& filter : source.name.chain) line += argument("--filter", filter.text());
  line += " --output-format stream --output streamed_dataset";

  CPLJSONDocument document;
  document.GetRoot().Add("type", "gdal_streamed_alg");
  document.GetRoot().Add("command_line", line);
  if (!source.relative) document.GetRoot().Add("relative_paths_relative_to_this_file", false);
  document.GetRoot().Add("gdal_version", GDALVersionInfo("VERSION_NUM"));
  return document.SaveAsString() + "\n";
}

}  // namespace gpufilter::plugin
