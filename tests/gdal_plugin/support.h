// Makes, reads and compares GDAL datasets in tests.
#pragma once

#include <gdal_priv.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/filters/catalogue.h"
#include "core/raster/geometry.h"
#include "gdal_plugin/support/compatibility.h"
#include "gdal_plugin/support/string_list.h"

namespace gpufilter::test {

using Dataset = GDALDatasetUniquePtr;
using Strings = std::vector<std::string>;

using plugin::list_of;
using plugin::strings_of;

/// Skips a test of something that an older GDAL lacks.
#define NEEDS_GDAL(major, minor) \
  if (!GPUFILTER_GDAL_FROM(major, minor)) GTEST_SKIP() << "this needs GDAL " #major "." #minor

inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// Sets a configuration option on this thread while it lives.
class Setting : public CPLConfigOptionSetter {
 public:
  Setting(const char* key, const char* value) : CPLConfigOptionSetter(key, value, false) {}
};

/// Sets the size of GDAL's cache while it lives.
class CacheSize {
 public:
  explicit CacheSize(int64_t megabytes) { GDALSetCacheMax64(megabytes << 20); }
  CacheSize(const CacheSize&) = delete;
  CacheSize& operator=(const CacheSize&) = delete;
  ~CacheSize() { GDALSetCacheMax64(previous_); }

 private:
  GIntBig previous_ = GDALGetCacheMax64();
};

/// Collects GDAL's warnings and errors on this thread while it lives.
class Messages {
 public:
  Messages();
  Messages(const Messages&) = delete;
  Messages& operator=(const Messages&) = delete;
  ~Messages() { CPLPopErrorHandler(); }

  Strings warnings;
  Strings errors;
};

/// Whether `work` returns false, and GDAL reports an error with all these words.
testing::AssertionResult fails(const std::function<bool()>& work,
                               std::initializer_list<std::string_view> words);
testing::AssertionResult wont_open(const std::string& name,
                                   std::initializer_list<std::string_view> words);
testing::AssertionResult wont_read(const std::string& name,
                                   std::initializer_list<std::string_view> words);

struct Sample {
  Size size{600, 530};
  GDALDataType type = GDT_UInt16;
  int bands = 1;
  std::optional<double> nodata;  ///< if given, about one cell in twenty has it
  Strings options;               ///< GTiff's creation options
  unsigned seed = 1;
};

/// Gives each test an empty folder, four threads whatever the machine has, and a known cache.
class GdalTest : public testing::Test {
 public:
  GdalTest();
  ~GdalTest() override;

 protected:
  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }

  /// Writes a georeferenced GeoTIFF of noise, lets `adjust` change it, and returns its path.
  std::string write(const std::string& name, const Sample& sample = {},
                    const std::function<void(GDALDataset&)>& adjust = {}) const;
  std::string write_text(const std::string& name, const std::string& text) const;

  /// Runs gdal_translate into a new file of the folder, and opens that.
  [[nodiscard]] Dataset translate(const std::string& name, const Strings& arguments = {});
  [[nodiscard]] Dataset warp(const std::string& name, const Strings& arguments);

 private:
  std::string folder_;
  int outputs_ = 0;
  Setting threads_{"GDAL_NUM_THREADS", "4"};
  CacheSize cache_{1024};
};

/// The path of one of the real rasters; empty if they are not here.
[[nodiscard]] std::string real_raster(const std::string& name);

// These throw if GDAL fails.
[[nodiscard]] Dataset open(const std::string& name, unsigned flags = 0);
[[nodiscard]] Dataset filtered(const std::string& filter, const std::string& source);
[[nodiscard]] Dataset in_memory(Size size, GDALDataType type,
                                const std::vector<std::vector<double>>& bands);
/// Wraps an open dataset in the filters of a chain text.
[[nodiscard]] Dataset filtered(const std::string& chain, GDALDataset& source);
void place(GDALDataset& dataset, plugin::GeoTransform transform);
void fill(GDALRasterBand& band, const Rect& rect, double value);

/// A window's cells, which are equal where both are NaN.
struct Cells {
  Rect rect;
  std::vector<double> values;

  [[nodiscard]] double at(int64_t x, int64_t y) const {
    return values.at((y - rect.y) * rect.width + (x - rect.x));
  }
  [[nodiscard]] Cells crop(const Rect& part) const;
};
testing::AssertionResult same(const Cells& expected, const Cells& actual);

/// Whether all bands agree in type, nodata value, cells and mask.
testing::AssertionResult same(GDALDataset& expected, GDALDataset& actual);
inline testing::AssertionResult same(const Dataset& expected, const Dataset& actual) {
  return same(*expected, *actual);
}

[[nodiscard]] Rect extent(GDALRasterBand& band);
[[nodiscard]] Cells read(GDALRasterBand& band, std::optional<Rect> rect = {});
[[nodiscard]] Cells read(const Dataset& dataset, std::optional<Rect> rect = {});
[[nodiscard]] Cells read_resampled(GDALRasterBand& band, Size buffer,
                                   GDALRIOResampleAlg method = GRIORA_NearestNeighbour);
[[nodiscard]] bool can_read(GDALDataset& dataset, std::optional<Rect> rect = {},
                            GDALProgressFunc progress = nullptr, void* progress_data = nullptr);
void advise_all(GDALDataset& dataset);

/// Whether `result`, with its mask, is what the brute-force reference makes of `source`.
/// `others` are the second input, or all the dates.
testing::AssertionResult matches_reference(const std::string& filter, GDALRasterBand& source,
                                           GDALRasterBand& result,
                                           const std::vector<GDALRasterBand*>& others = {});

/// A text for the filter that suits any type. A filter of several inputs needs two bands.
[[nodiscard]] std::string example_of(const FilterInfo& filter);

[[nodiscard]] std::string report(GDALDataset& dataset, const char* item);
[[nodiscard]] int64_t pixels_computed(const Dataset& dataset);

/// Waits, for many seconds if need be, until another thread has made `condition` true.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

}  // namespace gpufilter::test
