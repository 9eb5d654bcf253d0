// An output that appears whole or not at all, and harms nothing until then.
#pragma once

#include <optional>
#include <string>

#include "gdal_plugin/command/file_moves.h"
#include "gdal_plugin/command/output_job.h"
#include "gdal_plugin/source/input_files.h"

class GDALDriver;

namespace gpufilter::plugin {

/// The files are written, under their own names, in a hidden folder beside the output. Where
/// nothing can be renamed (object stores, archives, databases) they are written in place.
class StagedOutput {
 public:
  /// Throws Error if the output exists and may not be replaced, or is part of the input.
  StagedOutput(const OutputJob& job, GDALDriver& driver);
  StagedOutput(const StagedOutput&) = delete;
  StagedOutput& operator=(const StagedOutput&) = delete;
  ~StagedOutput();

  /// Where to write.
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Puts the written files in the place of the old output and its side files.
  void commit();

 private:
  void check_replaceable(GDALDriver& driver);
  void refuse_if_input(const std::string& path);
  [[nodiscard]] std::optional<Move> link_side_file(const std::string& file) const;

  const OutputJob& job_;
  std::string target_;                ///< the output, or the file that it is a link to
  std::optional<InputFiles> inputs_;  ///< found only once something is to be replaced
  bool existed_ = false;
  std::string folder_;  ///< empty if the output is written in place
  std::string path_;
  bool committed_ = false;
};

/// Throws Error, which names the `output` that the file is part of.
void write_text(const std::string& text, const std::string& path, const std::string& output);

}  // namespace gpufilter::plugin
