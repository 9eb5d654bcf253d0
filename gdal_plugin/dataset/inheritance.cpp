#include "gdal_plugin/dataset/inheritance.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <string_view>

#include "core/raster/codec.h"
#include "core/text/text.h"
#include "gdal_plugin/dataset/band_encoding.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/string_list.h"
#include "gdal_plugin/support/view.h"

namespace gpufilter::plugin {
namespace {

constexpr const char* kReportDomain = "GPUFILTER";

/// Whether a domain describes how the source is stored, rather than what it shows.
bool is_about_storage(std::string_view domain) {
  constexpr std::array<std::string_view, 8> kDomains{
      "IMAGE_STRUCTURE", "SUBDATASETS", "DERIVED_SUBDATASETS", "xml:VRT", "vrt_sources",
      "LocationInfo",    "TIFF",        kReportDomain};
  return std::ranges::any_of(kDomains,
                             [&](auto known) { return equal_ignoring_case(domain, known); });
}

/// Whether an item of the default domain is true of the result too.
bool still_holds(std::string_view item, const Likeness& likeness) {
  if (likeness.pixels) return true;
  // netCDF puts a variable's name and `#` before its attributes.
  std::string_view key = item.substr(0, item.find('='));
  key.remove_prefix(key.find('#') + 1);
  const auto is_one_of = [&](std::initializer_list<std::string_view> keys) {
    return std::ranges::any_of(keys, [&](auto known) { return equal_ignoring_case(key, known); });
  };
  if (starts_ignoring_case(key, "STATISTICS_") ||
      is_one_of({"actual_range", "TIFFTAG_MINSAMPLEVALUE", "TIFFTAG_MAXSAMPLEVALUE",
                 "NODATA_VALUES", kFilterItem, kNeedsItem})) {
    return false;
  }
  if (is_one_of({"_FillValue", "missing_value", "scale_factor", "add_offset", "_Unsigned"})) {
    return likeness.encoding;
  }
  if (is_one_of({"valid_range", "valid_min", "valid_max", "flag_values", "flag_meanings"})) {
    return likeness.values;
  }
  // QGIS names bands by these, in place of their own names.
  if (starts_ignoring_case(key, "NETCDF_DIM_")) return likeness.axes;
  return likeness.units || !is_one_of({"units"});
}

/// Adds the source's items to those that `known` has, such as statistics of the result.
CPLStringList merged(CSLConstList source, CSLConstList known, const char* domain,
                     const Likeness& likeness) {
  CPLStringList items(known);
  for (const char* item : items_of(source)) {
    if (*domain != '\0' || still_holds(item, likeness)) items.AddString(item);
  }
  return items;
}

char** inherited_domains(GDALMajorObject& source, CPLStringList own) {
  for (const char* domain : CPLStringList(source.GetMetadataDomainList())) {
    if (!is_about_storage(domain) && own.FindString(domain) < 0) own.AddString(domain);
  }
  return own.StealList();
}

double declare(double value, bool is_declared, int* declared) {
  if (declared) *declared = is_declared;
  return value;
}

}  // namespace

// GDAL_FORCE_CACHING is declined: the bands do their own caching, in batches.
InheritingDataset::InheritingDataset(std::shared_ptr<SourceHandles> source,
                                     std::shared_ptr<Device> device, Size size, Likeness likeness)
    : PlacedDataset(/*force_cached_io=*/FALSE),
      source_(std::move(source)),
      device_(std::move(device)),
      likeness_(likeness) {
  nRasterXSize = static_cast<int>(size.width);
  nRasterYSize = static_cast<int>(size.height);
  poDriver = GetGDALDriverManager()->GetDriverByName("GPUFILTER");
}

const OGRSpatialReference* InheritingDataset::GetSpatialRef() const {
  return source_->primary()->GetSpatialRef();
}

CPLErr InheritingDataset::copy_transform(double* to) const {
  const CPLErr status = GDALGetGeoTransform(&*source_->primary(), to);
  if (status == CE_None && is_overview()) {
    for (const int i : {1, 4}) to[i] *= static_cast<double>(source_->size().width) / nRasterXSize;
    for (const int i : {2, 5}) to[i] *= static_cast<double>(source_->size().height) / nRasterYSize;
  }
  return status;
}

const OGRSpatialReference* InheritingDataset::GetGCPSpatialRef() const {
  return source_->primary()->GetGCPSpatialRef();
}

int InheritingDataset::GetGCPCount() {
  return is_overview() ? 0 : source_->primary()->GetGCPCount();
}

const GDAL_GCP* InheritingDataset::GetGCPs() {
  return is_overview() ? nullptr : source_->primary()->GetGCPs();
}

char** InheritingDataset::GetFileList() {
  CPLStringList files(source_->primary()->GetFileList());
  for (const auto& other : source_->others()) {
    for (const char* file : CPLStringList(other->primary()->GetFileList())) {
      if (CSLFindStringCaseSensitive(files.List(), file) < 0) files.AddString(file);
    }
  }
  return files.StealList();
}

char** InheritingDataset::GetMetadataDomainList() {
  inherit(kReportDomain);
  return inherited_domains(*source_->primary(),
                           CPLStringList(GDALDataset::GetMetadataDomainList()));
}

MetadataList InheritingDataset::GetMetadata(const char* domain) {
  inherit(domain);
  return GDALDataset::GetMetadata(domain);
}

const char* InheritingDataset::GetMetadataItem(const char* name, const char* domain) {
  inherit(domain);
  return GDALDataset::GetMetadataItem(name, domain);
}

void InheritingDataset::inherit(const char* domain) {
  if (!domain) domain = "";
  guarded([&] {
    if (EQUAL(domain, kReportDomain)) {
      // Item by item, and only what changed, so that strings handed out earlier stay valid.
      const CPLStringList report = device_->report();
      for (const char* item : report) {
        const auto [key, value] = split_item(item);
        const char* known = GDALDataset::GetMetadataItem(key.c_str(), kReportDomain);
        if (!known || known != value) {
          GDALDataset::SetMetadataItem(key.c_str(), value.c_str(), kReportDomain);
        }
      }
    }
    if (is_overview() || is_about_storage(domain) || !inherited_.insert(domain).second) return;
    CPLStringList items = merged(source_->primary()->GetMetadata(domain),
                                 GDALDataset::GetMetadata(domain), domain, likeness_);
    if (!items.empty()) GDALDataset::SetMetadata(items.List(), domain);
  });
}

InheritingBand::InheritingBand(SourceHandles& source, int source_band,
                               const std::optional<Encoding>& encoding, Likeness likeness,
                               Size block)
    : GDALRasterBand(/*bForceCachedIO=*/FALSE),
      source_(source),
      source_band_(source_band),
      encoding_(encoding),
      likeness_(likeness) {
  if (encoding && gdal_type(encoding->type) == GDT_Unknown) refuse_before("3.11", "type=float16");
  nBlockXSize = static_cast<int>(block.width);
  nBlockYSize = static_cast<int>(block.height);
  from_source([&](GDALRasterBand& band) {
    eDataType = encoding ? gdal_type(encoding->type) : band.GetRasterDataType();
    GDALRasterBand::SetDescription(band.GetDescription());
  });
}

double InheritingBand::GetNoDataValue(int* declared) {
  if (!encoding_) {
    return from_source([&](GDALRasterBand& band) { return band.GetNoDataValue(declared); });
  }
  // The source's own number, such as -3.4e38, where GDAL's masks round it to the cell as we do.
  if (likeness_.encoding && encoding_->nodata && encoding_->type == DataType::float32) {
    const auto own = from_source(declared_nodata);
    if (own && std::abs(*own) <= FLT_MAX) return declare(*own, true, declared);
  }
  const double value = make_codec(*encoding_).raw<double>(encoding_->nodata.value_or(0));
  return declare(value, encoding_->nodata.has_value(), declared);
}

int64_t InheritingBand::GetNoDataValueAsInt64(int* declared) {
  if (!encoding_) {
    return from_source([&](GDALRasterBand& band) { return band.GetNoDataValueAsInt64(declared); });
  }
  if (declared) *declared = encoding_->nodata && encoding_->type == DataType::int64;
  return static_cast<int64_t>(encoding_->nodata.value_or(0));
}

uint64_t InheritingBand::GetNoDataValueAsUInt64(int* declared) {
  if (!encoding_) {
    return from_source([&](GDALRasterBand& band) { return band.GetNoDataValueAsUInt64(declared); });
  }
  if (declared) *declared = encoding_->nodata && encoding_->type == DataType::uint64;
  return encoding_->nodata.value_or(0);
}

double InheritingBand::GetScale(int* declared) {
  if (encoding_) return declare(encoding_->scale, encoding_->scaled(), declared);
  return from_source([&](GDALRasterBand& band) { return band.GetScale(declared); });
}

double InheritingBand::GetOffset(int* declared) {
  if (encoding_) return declare(encoding_->offset, encoding_->scaled(), declared);
  return from_source([&](GDALRasterBand& band) { return band.GetOffset(declared); });
}

const char* InheritingBand::GetUnitType() {
  return from_source([](GDALRasterBand& band) { return band.GetUnitType(); });
}

GDALColorInterp InheritingBand::GetColorInterpretation() {
  if (!likeness_.subject) return GCI_Undefined;
  const GDALColorInterp meaning =
      from_source([](GDALRasterBand& band) { return band.GetColorInterpretation(); });
  return meaning == GCI_PaletteIndex && !likeness_.values ? GCI_GrayIndex : meaning;
}

GDALColorTable* InheritingBand::GetColorTable() {
  if (!likeness_.values) return nullptr;
  return from_source([](GDALRasterBand& band) { return band.GetColorTable(); });
}

char** InheritingBand::GetCategoryNames() {
  if (!likeness_.values) return nullptr;
  return from_source([](GDALRasterBand& band) { return band.GetCategoryNames(); });
}

GDALRasterAttributeTable* InheritingBand::GetDefaultRAT() {
  if (!likeness_.values || attributes_) return attributes_.get();
  from_source([&](GDALRasterBand& band) {
    if (const GDALRasterAttributeTable* table = band.GetDefaultRAT())
      attributes_.reset(table->Clone());
  });
  if (attributes_ && !likeness_.pixels) attributes_->RemoveStatistics();
  return attributes_.get();
}

char** InheritingBand::GetMetadataDomainList() {
  if (!likeness_.subject) return GDALRasterBand::GetMetadataDomainList();
  return from_source([&](GDALRasterBand& band) {
    return inherited_domains(band, CPLStringList(GDALRasterBand::GetMetadataDomainList()));
  });
}

MetadataList InheritingBand::GetMetadata(const char* domain) {
  inherit(domain);
  return GDALRasterBand::GetMetadata(domain);
}

const char* InheritingBand::GetMetadataItem(const char* name, const char* domain) {
  inherit(domain);
  return GDALRasterBand::GetMetadataItem(name, domain);
}

void InheritingBand::inherit(const char* domain) {
  if (!domain) domain = "";
  guarded([&] {
    if (!likeness_.subject || is_about_storage(domain) || !inherited_.insert(domain).second) return;
    CPLStringList items = from_source([&](GDALRasterBand& band) {
      return merged(band.GetMetadata(domain), GDALRasterBand::GetMetadata(domain), domain,
                    likeness_);
    });
    if (!items.empty()) GDALRasterBand::SetMetadata(items.List(), domain);
  });
}

}  // namespace gpufilter::plugin
