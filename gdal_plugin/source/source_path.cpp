#include "gdal_plugin/source/source_path.h"

#include <cpl_string.h>
#include <gdal.h>
#include <gdalsubdatasetinfo.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "core/text/dataset_name.h"
#include "core/text/text.h"
#include "gdal_plugin/support/source_names.h"

namespace gpufilter::plugin {
namespace {

/// The file in a name that may be another driver's, such as NETCDF:"sst.nc":sst.
std::string path_in(const std::string& name) {
  if (name.starts_with('<')) return "";
  if (is_dataset_name(name)) {
    const size_t offset = SourceNames::offset_in(name);
    return offset == 0 ? "" : path_in(name.substr(offset));
  }
  constexpr std::string_view kDerived = "DERIVED_SUBDATASET:";
  if (name.starts_with(kDerived)) {
    const size_t colon = name.find(':', kDerived.size());
    return colon == std::string::npos ? "" : path_in(name.substr(colon + 1));
  }
  constexpr std::string_view kVrt = "vrt://";
  if (starts_ignoring_case(name, kVrt)) {
    return path_in(name.substr(kVrt.size(), name.find('?') - kVrt.size()));
  }
  const std::unique_ptr<GDALSubdatasetInfo> inner(GDALGetSubdatasetInfo(name.c_str()));
  return inner && !inner->GetPathComponent().empty() ? inner->GetPathComponent() : name;
}

/// GDAL replaces the path's first occurrence, which for a file called `mean` would be in the
/// filter, and for in.tif in WITH:"main.tif". So those are written in another way.
std::string without_false_matches(const std::string& name, const std::string& path) {
  if (name.find(path) >= SourceNames::offset_in(name)) return name;
  SourceNames names = SourceNames::parse(name);
  CPLString links(names.links);
  if (links.find(path) != std::string::npos) {
    names.links = to_lower(path) == path ? links.toupper() : links.tolower();
  }
  names.first = without_false_matches(names.first, path);
  return names.text(path.substr(path.size() - 1));
}

class SourcePath final : public GDALSubdatasetInfo {
 public:
  SourcePath(const std::string& name, std::string path)
      : GDALSubdatasetInfo(name), path_(std::move(path)) {}

 private:
  void parseFileName() override {
    m_fileName = without_false_matches(m_fileName, path_);
    const size_t offset = source_offset(m_fileName);
    m_driverPrefixComponent = "GPUFILTER";
    const size_t first = m_driverPrefixComponent.size() + 1;
    m_subdatasetComponent = m_fileName.substr(first, offset - first - 1);
    m_pathComponent = path_;
  }

  std::string path_;
};

}  // namespace

GDALSubdatasetInfo* describe_source_path(const char* name) {
  if (!is_dataset_name(name)) return nullptr;
  std::string path = path_in(name);
  return path.empty() ? nullptr : new SourcePath(name, std::move(path));
}

}  // namespace gpufilter::plugin
