#include "gdal_plugin/dataset/ground_of.h"

#include <gdal_priv.h>
#include <ogr_spatialref.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/text/text.h"
#include "gdal_plugin/support/compatibility.h"

namespace gpufilter::plugin {
namespace {

struct LengthUnit {
  double metres;
  std::string_view names;  ///< the first is the one that results carry
};

constexpr std::array<LengthUnit, 7> kLengthUnits{
    {{1, "m, metre, metres, meter, meters"},
     {0.3048, "ft, foot, feet, international foot, international feet, foot_intl"},
     {1200.0 / 3937,
      "US ft, us-ft, us_ft, ftUS, ft-US, foot_US, US foot, US feet, US survey foot, "
      "US survey feet, US_survey_foot"},
     {0.1, "dm, decimetre, decimetres, decimeter, decimeters"},
     {0.01, "cm, centimetre, centimetres, centimeter, centimeters"},
     {0.001, "mm, millimetre, millimetres, millimeter, millimeters"},
     {1000, "km, kilometre, kilometres, kilometer, kilometers"}}};

std::optional<double> metres_in(std::string_view name) {
  for (const LengthUnit& unit : kLengthUnits) {
    for (std::optional<std::string_view> rest = unit.names; rest;) {
      if (equal_ignoring_case(trim(take_part(rest, ",")), trim(name))) return unit.metres;
    }
  }
  return std::nullopt;
}

std::string name_of_length(double metres) {
  for (const LengthUnit& unit : kLengthUnits) {
    if (std::abs(metres / unit.metres - 1) < 1e-9) {
      return std::string(unit.names.substr(0, unit.names.find(',')));
    }
  }
  return "(" + format_number(metres) + " m)";
}

/// GDAL also gives a local CRS, with a unit called unknown, to files whose own it can't read.
bool is_planar(const OGRSpatialReference& crs) {
  const char* unit = nullptr;
  if (crs.IsLocal()) crs.GetLinearUnits(&unit);
  return crs.IsProjected() || (unit != nullptr && !EQUAL(unit, "unknown"));
}

double metres_per_height(const OGRSpatialReference& crs) {
  if (crs.IsVertical()) return crs.GetTargetLinearUnits("VERT_CS");
  return is_planar(crs) ? crs.GetLinearUnits() : 1;
}

}  // namespace

Ground ground_of(GDALDataset& dataset, std::string_view band_unit) {
  const std::optional<GeoTransform> declared = transform_of(dataset);
  const GeoTransform transform = declared.value_or(kDefaultTransform);
  if (transform == kDefaultTransform) {
    const bool placed_otherwise = dataset.GetGCPCount() > 0 ||
                                  dataset.GetMetadata("RPC") != nullptr ||
                                  dataset.GetMetadata("GEOLOCATION") != nullptr;
    if (placed_otherwise) return {Ground::Kind::unplaced};
    // Some drivers give GDAL's default, whose rows run north, for a raster that has none.
    if (!declared || !dataset.GetSpatialRef()) return {};
  }

  Ground ground;
  double unit = 1;
  const OGRSpatialReference* crs = dataset.GetSpatialRef();
  if (crs != nullptr && is_planar(*crs)) {
    ground.kind = Ground::Kind::projected;
    unit = crs->GetLinearUnits();
  } else if (crs != nullptr && crs->IsGeographic()) {
    ground.kind = Ground::Kind::geographic;
    unit = crs->GetAngularUnits();
    ground.top = transform[3] * unit;
    ground.rows = dataset.GetRasterYSize();
    ground.semi_major = crs->GetSemiMajor();
    ground.eccentricity_squared = crs->GetSquaredEccentricity();
  }
  ground.steps = {transform[1] * unit, transform[4] * unit, transform[2] * unit,
                  transform[5] * unit};
  if (ground.kind != Ground::Kind::unitless) {
    ground.metres_per_height = metres_in(band_unit).value_or(metres_per_height(*crs));
  }
  return ground;
}

bool keeps_unit(const Filter& filter) {
  // A difference of heights times a z factor is in some other unit.
  const auto z_factor = filter.numbers.find("z_factor");
  const bool rescales = z_factor != filter.numbers.end() && z_factor->second != 1;
  return filter.info->gives_level() || (filter.info->keeps_units() && !rescales);
}

std::string own_unit(const Filter& filter, const std::string& band_unit) {
  const FilterInfo& info = *filter.info;
  if (info.result == Quantity::angle) return "degrees";
  if (info.result == Quantity::steepness) {
    return info.option("measure")->choices.at(static_cast<size_t>(filter.numbers.at("measure")));
  }
  if (info.result == Quantity::curvature) {
    const bool has_crs = filter.ground.kind != Ground::Kind::unitless;
    const auto metres = has_crs ? filter.ground.metres_per_height : metres_in(band_unit);
    return metres ? "1/" + name_of_length(*metres) : "";
  }
  return "";
}

}  // namespace gpufilter::plugin
