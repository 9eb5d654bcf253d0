#include "gdal_plugin/command/copy_setup.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>
#include <system_error>

#include "core/system/process.h"
#include "cuda/cuda_backend.h"
#include "gdal_plugin/pipeline/batch_size.h"
#include "gdal_plugin/support/compatibility.h"
#include "gdal_plugin/support/paths.h"
#include "gdal_plugin/support/string_list.h"

namespace gpufilter::plugin {
namespace {

/// Others may take a pass for overviews, statistics or a palette. Masks always take one.
bool reads_cells_once(GDALDriver& driver, const ResultLayout& layout) {
  constexpr std::array<std::string_view, 5> kKnown{"GTiff", "MEM", "netCDF", "PNG", "Zarr"};
  const bool masked = std::ranges::any_of(
      layout.bands, [](const ResultBand& band) { return band.plan.result().encoding.masked; });
  return !masked && (std::ranges::count(kKnown, driver.GetDescription()) > 0 ||
                     driver.GetMetadataItem(GDAL_DCAP_CREATECOPY) == nullptr);
}

/// The output's own folder comes before the system's, which is often small or in memory.
std::string scratch_folder(const std::string& output) {
  if (const char* chosen = CPLGetConfigOption("CPL_TMPDIR", nullptr)) return chosen;
  std::string folder = CPLGetDirnameSafe(behind_links(output).c_str());
  if (!output.empty() && !output.starts_with("/vsi") && is_folder(folder)) return folder;
  std::error_code none;
  return std::filesystem::temp_directory_path(none);
}

bool has_small_halo(const Engine& engine) {
  const Size halo = engine.layout.plan.halo();
  return std::max(halo.width, halo.height) <= 32;
}

/// GDAL copies each cell into a swath and out again, which is far quicker if that stays in the
/// processor's cache. But a swath must hold a tile, and without read-ahead it would limit a batch.
bool suits_small_swaths(const Engine& engine, GDALDriver& driver, const CPLStringList& options) {
  return EQUAL(driver.GetDescription(), "GTiff") && !options.FetchNameValue("BLOCKXSIZE") &&
         !options.FetchNameValue("BLOCKYSIZE") && result_bytes_per_cell(engine.layout.plan) <= 8 &&
         has_small_halo(engine) && engine.device->threads() > 1 &&
         engine.source->handles()->allows_reading_ahead();
}

}  // namespace

CopySettings::CopySettings(const Engine& engine, GDALDriver& driver, const OutputJob& job) {
  const CPLStringList options = list_of(job.creation_options);
  // A forked child would wait for ever for the threads of its parent's pool.
  if (process_generation() == 0 && !options.FetchNameValue("NUM_THREADS")) {
    threads_.emplace("GDAL_NUM_THREADS", "ALL_CPUS", /*bSetOnlyIfUndefined=*/true);
  }
  if (suits_small_swaths(engine, driver, options)) {
    swath_.emplace("GDAL_SWATH_SIZE", "1048576", /*bSetOnlyIfUndefined=*/true);
  }
  // Large windows run in pieces that fill a GPU only when many run side by side.
  if (job.owns_process && has_small_halo(engine)) cuda::prefer_quick_start();
}

void compute_only_once(FilteredDataset& filtered, GDALDriver& driver, const std::string& output) {
  const Engine& engine = filtered.engine();
  const bool once = reads_cells_once(driver, engine.layout);
  const std::string folder = scratch_folder(output);
  // The output and the driver's own temporary files come first.
  constexpr double kCopies = 3;
  const double bytes =
      static_cast<double>(engine.size.area()) * result_bytes_per_cell(engine.layout.plan);
  const GIntBig free = VSIGetDiskFreeSpace(folder.c_str());
  std::shared_ptr<ResultStore> store;
  if (!folder.empty() && (free < 0 || kCopies * bytes <= static_cast<double>(free))) {
    store = ResultStore::open(folder, block_size(engine),
                              once ? ResultStore::Keeps::unread : ResultStore::Keeps::all);
  }
  if (store) {
    filtered.keep_results_in(std::move(store));
  } else if (!once && bytes > static_cast<double>(GDALGetCacheMax64())) {
    ResultStore::warn_of_no_room(folder);
  }
}

}  // namespace gpufilter::plugin
