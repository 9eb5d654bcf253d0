// An output that appears whole or not at all, and harms nothing until then.
#include "gdal_plugin/command/staged_output.h"

#include <gdal_priv.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <set>
#include <system_error>
#include <vector>

#include "core/error.h"
#include "gdal_plugin/command/side_files.h"
#include "gdal_plugin/errors.h"
#include "gdal_plugin/paths.h"

namespace gpufilter::plugin {
namespace {

bool can_stage(const std::string& output, GDALDriver& driver) {
  if (output.starts_with("/vsi")) return output.starts_with("/vsimem/");
  const char* connection = driver.GetMetadataItem(GDAL_DMD_CONNECTION_PREFIX);
  return connection == nullptr || !STARTS_WITH_CI(output.c_str(), connection);
}

[[noreturn]] void refuse_irregular(const std::string& path) {
  throw Error("won't overwrite " + path + ", which is not a regular file");
}

struct Move {
  std::string from;
  std::string to;
};

/// If one fails, undoes those before it and leaves its cause in `errno`.
bool move_all(const std::vector<Move>& moves) {
  for (size_t done = 0; done < moves.size(); ++done) {
    errno = 0;
    if (VSIRename(moves[done].from.c_str(), moves[done].to.c_str()) == 0) continue;
    const int cause = errno;
    while (done-- > 0) VSIRename(moves[done].to.c_str(), moves[done].from.c_str());
    errno = cause;
    return false;
  }
  return true;
}

}  // namespace

void fail_to_write(const std::string& name) {
  throw Error("can't write " + name +
              (errno != 0 ? ": " + std::generic_category().message(errno) : ""));
}

StagedOutput::StagedOutput(const Job& job, GDALDriver& driver)
    : job_(job), existed_(exists(job.output)), path_(job.output) {
  if (*CPLGetFilename(job.output.c_str()) == '\0' && !job.output.starts_with("/vsistdout")) {
    throw Error("the output '" + job.output + "' needs a file name");
  }
  // The output is made anew, so what was to be added to would be lost.
  if (CPLStringList(job.creation_options).FetchBool("APPEND_SUBDATASET", false)) {
    throw Error(
        "this command can't append to a file; use gdal raster convert --append with a "
        "GPUFILTER: name as its input");
  }
  if (existed_) check_replaceable(driver);
  if (!can_stage(job.output, driver)) return;

  const std::string folder =
      beside(job.output, ".gpufilter-" + std::to_string(std::random_device()()));
  errno = 0;
  if (VSIMkdir(folder.c_str(), 0755) != 0) fail_to_write(job.output);
  folder_ = folder;
  path_ = folder_ + "/" + CPLGetFilename(job.output.c_str());
}

StagedOutput::~StagedOutput() {
  const CapturedErrors quiet;
  if (!folder_.empty()) {
    VSIRmdirRecursive(folder_.c_str());
  } else if (!committed_ && !existed_) {
    VSIUnlink(path_.c_str());
  }
}

void StagedOutput::check_replaceable(GDALDriver& driver) {
  const std::string& output = job_.output;
  refuse_if_input(output);
  if (!job_.overwrite) refuse_existing(output);
  const auto status = status_of(output);
  if (!status || VSI_ISREG(status->st_mode)) return;
  // Some formats, such as Zarr, are folders.
  if (!is_folder(output) || GDALIdentifyDriver(output.c_str(), nullptr) != &driver) {
    refuse_irregular(output);
  }
}

void StagedOutput::refuse_if_input(const std::string& path) {
  if (!inputs_) inputs_.emplace(*job_.input);
  if (inputs_->holds(path)) {
    throw Error("won't overwrite " + path +
                ", because the input is read from it; choose another name for the output");
  }
}

void StagedOutput::commit() {
  committed_ = true;
  if (folder_.empty()) return;

  const std::string main_name = CPLGetFilename(path_.c_str());
  // The main file goes last, so that whoever sees it sees the rest.
  std::vector<std::string> names = CPLStringList(VSIReadDir(folder_.c_str()));
  std::erase_if(names, [](const std::string& name) { return name == "." || name == ".."; });
  std::ranges::stable_partition(names, [&](const std::string& name) { return name != main_name; });

  std::set<std::string> replaced = old_side_files(job_.output);
  for (const std::string& name : names) {
    const std::string target = beside(job_.output, name);
    // A rename replaces a file in one step, so the main one is never missing.
    const bool is_main = name == main_name;
    if (is_main ? is_folder(target) : exists(target)) replaced.insert(target);
  }
  for (const std::string& file : replaced) {
    if (is_folder(file) && file != job_.output) refuse_irregular(file);
  }
  for (const std::string& file : replaced) refuse_if_input(file);
  for (const std::string& name : names) {
    check_side_file(beside(job_.output, name), job_.output, job_.overwrite);
  }

  std::vector<Move> moves;
  moves.reserve(replaced.size() + names.size());
  for (const std::string& file : replaced) {
    moves.push_back({file, folder_ + "/.old-" + std::to_string(moves.size())});
  }
  for (const std::string& name : names) {
    moves.push_back({folder_ + "/" + name, beside(job_.output, name)});
  }
  if (!move_all(moves)) fail_to_write(job_.output);
}

}  // namespace gpufilter::plugin
