#include "gdal_plugin/source/same_grid.h"

#include <gdal_priv.h>
#include <ogr_spatialref.h>

#include <array>
#include <cmath>
#include <format>
#include <memory>
#include <optional>
#include <string>

#include "core/system/error.h"
#include "gdal_plugin/support/compatibility.h"

namespace gpufilter::plugin {
namespace {

std::optional<GeoTransform> grid_of(GDALDataset& dataset) {
  const auto transform = transform_of(dataset);
  return transform == kDefaultTransform ? std::nullopt : transform;
}

/// Whether all corners agree to a hundredth of a cell.
bool corners_agree(GDALDataset& first, GDALDataset& other) {
  auto own = grid_of(first);
  auto theirs = grid_of(other);
  GeoTransform to_cells{};
  if (!own || !theirs || !GDALInvGeoTransform(own->data(), to_cells.data())) return true;
  for (const int column : {0, first.GetRasterXSize()}) {
    for (const int row : {0, first.GetRasterYSize()}) {
      double x = 0;
      double y = 0;
      GDALApplyGeoTransform(theirs->data(), column, row, &x, &y);
      GDALApplyGeoTransform(to_cells.data(), x, y, &x, &y);
      if (!(std::hypot(x - column, y - row) <= 0.01)) return false;
    }
  }
  return true;
}

/// Heights have no bearing on where the cells lie.
bool crs_agrees(GDALDataset& first, GDALDataset& other) {
  if (first.GetSpatialRef() == nullptr || other.GetSpatialRef() == nullptr) return true;
  std::array both{*first.GetSpatialRef(), *other.GetSpatialRef()};
  for (OGRSpatialReference& crs : both) crs.DemoteTo2D(nullptr);
  constexpr std::array<const char*, 2> kOptions{"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES"};
  return both[0].IsSame(&both[1], kOptions.data()) != 0;
}

std::string shell_word(const std::string& text) {
  const bool plain = text.find_first_of(" \t\n\"'\\$`&|;<>()[]{}*?!#~") == std::string::npos;
  return plain ? text : "'" + CPLString(text).replaceAll("'", "'\\''") + "'";
}

std::string crs_argument(const OGRSpatialReference* crs) {
  if (crs == nullptr) return "";
  const char* authority = crs->GetAuthorityName(nullptr);
  const char* code = crs->GetAuthorityCode(nullptr);
  if (authority && code) return " -t_srs " + shell_word(std::format("{}:{}", authority, code));
  char* text = nullptr;
  crs->exportToWkt(&text);
  const std::unique_ptr<char, decltype(&VSIFree)> wkt(text, VSIFree);
  return " -t_srs " + shell_word(wkt ? wkt.get() : "");
}

std::string aligning_command(GDALDataset& first, GDALDataset& other) {
  const int width = first.GetRasterXSize();
  const int height = first.GetRasterYSize();
  const std::string files = shell_word(other.GetDescription()) + " aligned.tif";
  const auto grid = grid_of(first);
  if (!grid || !grid_of(other)) {
    return std::format("gdal_translate -outsize {} {} -r bilinear {}", width, height, files);
  }
  const GeoTransform& at = *grid;
  // gdalwarp makes only north-up grids, but fills any.
  if (at[2] != 0 || at[4] != 0 || at[1] < 0 || at[5] > 0) {
    return std::format(
        "gdal_create -if {} -bands 1 -ot Float32 -a_nodata nan aligned.tif && gdalwarp -r bilinear "
        "{}",
        shell_word(first.GetDescription()), files);
  }
  // Without alpha, ground that it doesn't cover would become valid zeros.
  return std::format(
      "gdalwarp{} -te {:.15g} {:.15g} {:.15g} {:.15g} -ts {} {} -r bilinear -dstalpha {}",
      crs_argument(first.GetSpatialRef()), at[0], at[3] + height * at[5], at[0] + width * at[1],
      at[3], width, height, files);
}

}  // namespace

void check_same_grid(GDALDataset& first, GDALDataset& other) {
  const auto size_of = [](GDALDataset& dataset) {
    return std::format("{}x{}", dataset.GetRasterXSize(), dataset.GetRasterYSize());
  };
  std::string fault;
  if (size_of(first) != size_of(other)) {
    fault = "it has " + size_of(other) + " cells, not " + size_of(first);
  } else if (!crs_agrees(first, other)) {
    fault = "it has another CRS";
  } else if (!corners_agree(first, other)) {
    fault = "its cells lie elsewhere";
  } else {
    return;
  }
  throw Error(std::format("{} is not on the input's grid, as {}; align it with: {}",
                          other.GetDescription(), fault, aligning_command(first, other)));
}

}  // namespace gpufilter::plugin
