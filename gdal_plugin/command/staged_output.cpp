// An output that appears whole or not at all, and harms nothing until then.
#include "gdal_plugin/command/staged_output.h"

#include <gdal_priv.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <random>
#include <set>
#include <system_error>
#include <vector>

#include "core/system/error.h"
#include "gdal_plugin/command/file_moves.h"
#include "gdal_plugin/command/side_files.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/paths.h"
#include "gdal_plugin/support/string_list.h"

namespace gpufilter::plugin {
namespace {

bool can_stage(const std::string& output, GDALDriver& driver) {
  if (output.starts_with("/vsi")) return output.starts_with("/vsimem/");
  const char* connection = driver.GetMetadataItem(GDAL_DMD_CONNECTION_PREFIX);
  return connection == nullptr || !STARTS_WITH_CI(output.c_str(), connection);
}

/// With the cause in `errno`.
[[noreturn]] void fail_to_write(const std::string& name) {
  throw Error("can't write " + name +
              (errno != 0 ? ": " + std::generic_category().message(errno) : ""));
}

[[noreturn]] void refuse_irregular(const std::string& path) {
  throw Error("won't overwrite " + path + ", which is not a regular file");
}

/// Many drivers say nothing if their last writes fail, so this looks for what would have made them:
/// a file that has come to the process's limit, or a full disk.
void check_room(const std::string& folder, const std::string& output) {
  if (folder.starts_with("/vsi")) return;
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file() || entry.file_size() < limit.rlim_cur) continue;
    errno = EFBIG;
    fail_to_write(output);
  }
  const std::string trial = folder + "/.room";
  write_text(std::string(std::min<rlim_t>(limit.rlim_cur, 16384), ' '), trial, output);
  VSIUnlink(trial.c_str());
}

/// Headers such as ENVI's give the path that they were written under.
void drop_folder_name(const std::string& file, const std::string& folder,
                      const std::string& output) {
  constexpr int kLargestHeader = 1 << 20;
  GByte* bytes = nullptr;
  vsi_l_offset size = 0;
  const CapturedErrors quiet;
  if (is_folder(file) || !VSIIngestFile(nullptr, file.c_str(), &bytes, &size, kLargestHeader)) {
    return;
  }
  CPLString text(std::string(reinterpret_cast<const char*>(bytes), size));
  VSIFree(bytes);
  if (text.find('\0') != std::string::npos || text.find(folder) == std::string::npos) return;
  write_text(text.replaceAll(folder + "/", beside(output, "")), file, output);
}

}  // namespace

void write_text(const std::string& text, const std::string& path, const std::string& output) {
  errno = 0;
  VSILFILE* file = VSIFOpenL(path.c_str(), "wb");
  const bool written = file != nullptr && VSIFWriteL(text.data(), text.size(), 1, file) == 1;
  if (file == nullptr || VSIFCloseL(file) != 0 || !written) fail_to_write(output);
}

StagedOutput::StagedOutput(const OutputJob& job, GDALDriver& driver)
    : job_(job),
      target_(behind_links(job.output)),
      existed_(exists(job.output)),
      path_(job.output) {
  if (*CPLGetFilename(job.output.c_str()) == '\0' && !job.output.starts_with("/vsistdout")) {
    throw Error("the output '" + job.output + "' needs a file name");
  }
  // The output is made anew, so what was to be added to would be lost.
  if (list_of(job.creation_options).FetchBool("APPEND_SUBDATASET", false)) {
    throw Error(
        "this command can't append to a file; use gdal raster convert --append with a "
        "GPUFILTER: name as its input");
  }
  if (existed_) check_replaceable(driver);
  if (!can_stage(job.output, driver)) return;

  const std::string folder =
      beside(target_, ".gpufilter-" + std::to_string(std::random_device()()));
  errno = 0;
  if (VSIMkdir(folder.c_str(), 0700) != 0) fail_to_write(job.output);
  folder_ = folder;
  path_ = folder_ + "/" + CPLGetFilename(target_.c_str());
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
  std::error_code not_on_disk;
  if (path == job_.kernel_file ||
      std::filesystem::equivalent(path, job_.kernel_file, not_on_disk)) {
    throw Error("won't overwrite " + path +
                ", because it is the kernel file; choose another name for the output");
  }
  if (!inputs_) {
    inputs_.emplace(*job_.input);
    if (!job_.with.empty()) inputs_->add_quietly(job_.with);
  }
  if (inputs_->holds(path)) {
    throw Error("won't overwrite " + path +
                ", because the input is read from it; choose another name for the output");
  }
}

/// Where the output is a link, GDAL looks for side files beside that. So they get links too.
std::optional<Move> StagedOutput::link_side_file(const std::string& file) const {
  namespace fs = std::filesystem;
  if (target_ == job_.output) return std::nullopt;
  const fs::path link = job_.output;
  const fs::path target = target_;
  std::string name = CPLGetFilename(file.c_str());
  for (const auto part : {&fs::path::filename, &fs::path::stem}) {
    if (!name.starts_with((target.*part)().string())) continue;
    name.replace(0, (target.*part)().string().size(), (link.*part)().string());
    break;
  }
  Move move{folder_ + "/.link-" + name, beside(job_.output, name)};
  const auto folder_of = [](const fs::path& path) {
    return fs::canonical(fs::absolute(path).parent_path());
  };
  const fs::path leads_to =
      (folder_of(target) / fs::path(file).filename()).lexically_relative(folder_of(link));
  if (leads_to == name) return std::nullopt;
  check_side_file(move.to, job_.output, job_.overwrite);
  fs::create_symlink(leads_to, move.from);
  return move;
}

void StagedOutput::commit() {
  committed_ = true;
  if (folder_.empty()) return;
  check_room(folder_, job_.output);

  const std::string main_name = CPLGetFilename(path_.c_str());
  // The main file goes last, so that whoever sees it sees the rest.
  std::vector<std::string> names = strings_of(CPLStringList(VSIReadDir(folder_.c_str())).List());
  std::erase_if(names, [](const std::string& name) { return name == "." || name == ".."; });
  std::ranges::stable_partition(names, [&](const std::string& name) { return name != main_name; });

  std::vector<Move> placed;
  for (const std::string& name : names) {
    const Move move{folder_ + "/" + name, beside(target_, name)};
    copy_permissions(exists(move.to) ? move.to : target_, move.from);
    if (name != main_name) {
      drop_folder_name(move.from, folder_, target_);
      if (const auto link = link_side_file(move.to)) placed.push_back(*link);
    }
    placed.push_back(move);
  }

  std::set<std::string> replaced = old_side_files(target_);
  if (target_ != job_.output) replaced.merge(old_side_files(job_.output));
  for (const Move& move : placed) {
    // A rename replaces a file in one step, so the main one is never missing.
    if (move.to == target_ ? is_folder(move.to) : exists(move.to)) replaced.insert(move.to);
  }
  for (const std::string& file : replaced) {
    if (is_folder(file) && file != target_) refuse_irregular(file);
  }
  for (const std::string& file : replaced) refuse_if_input(file);
  for (const std::string& name : names) {
    check_side_file(beside(target_, name), target_, job_.overwrite);
  }

  std::vector<Move> moves;
  moves.reserve(replaced.size() + placed.size());
  for (const std::string& file : replaced) {
    moves.push_back({file, folder_ + "/.old-" + std::to_string(moves.size())});
  }
  moves.insert(moves.end(), placed.begin(), placed.end());
  if (!move_all(moves)) fail_to_write(job_.output);
}

}  // namespace gpufilter::plugin
