#include "tests/gdal_plugin/support.h"

#include <gdal_utils.h>
#include <ogr_spatialref.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <filesystem>
#include <fstream>
#include <random>
#include <stdexcept>
#include <thread>

#include "core/filters/result_encoding.h"
#include "core/text/filter_spec.h"
#include "gdal_plugin/dataset/band_encoding.h"
#include "gdal_plugin/dataset/filtered_dataset.h"
#include "gdal_plugin/dataset/request.h"
#include "tests/gdal_plugin/dataset_ground.h"
#include "tests/reference/check.h"
#include "tests/reference/raster.h"

namespace gpufilter::test {
namespace {

using plugin::Request;
using plugin::View;

Dataset require(GDALDatasetH handle) {
  if (!handle) throw std::runtime_error(CPLGetLastErrorMsg());
  return Dataset(GDALDataset::FromHandle(handle));
}

void store(GDALRasterBand& band, const Rect& rect, std::vector<double> values) {
  const CPLErr status =
      Request::of(View::packed(rect, GDT_Float64, values.data()))
          .pass_to([&](GDALRWFlag, auto... rest) { return band.RasterIO(GF_Write, rest...); });
  if (status != CE_None) throw std::runtime_error(CPLGetLastErrorMsg());
}

std::vector<double> noise(const Sample& sample, std::mt19937& random) {
  const double lowest = GDALDataTypeIsSigned(sample.type) ? -60 : 1;
  const double step = GDALDataTypeIsFloating(sample.type) ? 0.125 : 1;
  const unsigned levels = GDALGetDataTypeSizeBytes(sample.type) == 1 ? 120 : 2000;
  std::vector<double> values(sample.size.area());
  for (double& value : values) {
    value = lowest + step * static_cast<double>(random() % levels);
    if (sample.nodata && random() % 20 == 0) value = *sample.nodata;
  }
  return values;
}

void declare_nodata(GDALRasterBand& band, double value) {
  if (band.GetRasterDataType() == GDT_Int64) {
    band.SetNoDataValueAsInt64(static_cast<int64_t>(value));
  } else if (band.GetRasterDataType() == GDT_UInt64) {
    band.SetNoDataValueAsUInt64(static_cast<uint64_t>(value));
  } else {
    band.SetNoDataValue(value);
  }
}

bool same_value(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

std::optional<double> nodata_of(GDALRasterBand& band) {
  int declared = FALSE;
  const double value = band.GetNoDataValue(&declared);
  return declared ? std::optional(value) : std::nullopt;
}

Encoding masked_encoding(GDALRasterBand& band) {
  Encoding encoding = plugin::encoding_of(band);
  encoding.masked = band.GetMaskFlags() != GMF_ALL_VALID && band.GetMaskFlags() != GMF_NODATA;
  return encoding;
}

reference::Raster snapshot(GDALRasterBand& band, const Encoding& encoding) {
  reference::Raster raster(encoding, extent(band));
  Request::of(View::cells_of(raster.tile())).read_from(band);
  if (encoding.masked) {
    const Tile tile = raster.tile();
    Request::of(View::mask_of(tile)).read_from(*band.GetMaskBand());
    for (uint8_t& cell : std::span(tile.mask, tile.rect.area())) cell = cell ? 255 : 0;
  }
  return raster;
}

}  // namespace

Messages::Messages() {
  CPLPushErrorHandlerEx(
      [](CPLErr level, CPLErrorNum, const char* message) {
        auto& self = *static_cast<Messages*>(CPLGetErrorHandlerUserData());
        (level == CE_Warning ? self.warnings : self.errors).emplace_back(message);
      },
      this);
  CPLSetCurrentErrorHandlerCatchDebug(FALSE);
}

testing::AssertionResult fails(const std::function<bool()>& work,
                               std::initializer_list<std::string_view> words) {
  const Messages messages;
  if (work()) return testing::AssertionFailure() << "it worked";
  const auto has_words = [&](const std::string& message) {
    return std::ranges::all_of(words,
                               [&](auto word) { return message.find(word) != std::string::npos; });
  };
  if (std::ranges::any_of(messages.errors, has_words)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it said " << testing::PrintToString(messages.errors);
}

testing::AssertionResult wont_open(const std::string& name,
                                   std::initializer_list<std::string_view> words) {
  return fails([&] { return Dataset(GDALDataset::Open(name.c_str(), GDAL_OF_RASTER)) != nullptr; },
               words);
}

testing::AssertionResult wont_read(const std::string& name,
                                   std::initializer_list<std::string_view> words) {
  return fails([&] { return can_read(*open(name)); }, words);
}

GdalTest::GdalTest()
    : folder_(std::filesystem::temp_directory_path() /
              ("gpufilter-test-" + std::to_string(std::random_device()()))) {
  std::filesystem::create_directories(folder_);
}

GdalTest::~GdalTest() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string GdalTest::write(const std::string& name, const Sample& sample,
                            const std::function<void(GDALDataset&)>& adjust) const {
  const Dataset dataset =
      require(GDALCreate(GDALGetDriverByName("GTiff"), path(name).c_str(),
                         static_cast<int>(sample.size.width), static_cast<int>(sample.size.height),
                         sample.bands, sample.type, list_of(sample.options).List()));
  place(*dataset, {500000, 30, 0, 4000000, 0, -30});
  OGRSpatialReference crs;
  crs.importFromEPSG(32633);
  dataset->SetSpatialRef(&crs);
  std::mt19937 random(sample.seed);
  for (GDALRasterBand* band : dataset->GetBands()) {
    if (sample.nodata) declare_nodata(*band, *sample.nodata);
    store(*band, extent(*band), noise(sample, random));
  }
  if (adjust) adjust(*dataset);
  return path(name);
}

std::string GdalTest::write_text(const std::string& name, const std::string& text) const {
  std::ofstream(path(name)) << text;
  return path(name);
}

Dataset GdalTest::translate(const std::string& name, const Strings& arguments) {
  const std::string output = path("out" + std::to_string(++outputs_) + ".tif");
  const std::unique_ptr<GDALTranslateOptions, decltype(&GDALTranslateOptionsFree)> options(
      GDALTranslateOptionsNew(list_of(arguments).List(), nullptr), GDALTranslateOptionsFree);
  const Dataset source = open(name);
  require(GDALTranslate(output.c_str(), source.get(), options.get(), nullptr)).reset();
  return open(output);
}

Dataset GdalTest::warp(const std::string& name, const Strings& arguments) {
  const std::unique_ptr<GDALWarpAppOptions, decltype(&GDALWarpAppOptionsFree)> options(
      GDALWarpAppOptionsNew(list_of(arguments).List(), nullptr), GDALWarpAppOptionsFree);
  const Dataset source = open(name);
  GDALDatasetH handle = source.get();
  const std::string output = path("out" + std::to_string(++outputs_) + ".tif");
  return require(GDALWarp(output.c_str(), nullptr, 1, &handle, options.get(), nullptr));
}

std::string real_raster(const std::string& name) {
  const std::string folder = CPLGetConfigOption("GPUFILTER_TEST_DATA", "");
  const std::string file = folder + "/" + name;
  return !folder.empty() && std::filesystem::exists(file) ? file : "";
}

Dataset open(const std::string& name, unsigned flags) {
  return require(GDALDataset::Open(name.c_str(), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR | flags));
}

Dataset filtered(const std::string& filter, const std::string& source) {
  return open("GPUFILTER:" + filter + ":" + source);
}

Dataset in_memory(Size size, GDALDataType type, const std::vector<std::vector<double>>& bands) {
  Dataset dataset = require(GDALCreate(GDALGetDriverByName("MEM"), "", static_cast<int>(size.width),
                                       static_cast<int>(size.height),
                                       static_cast<int>(bands.size()), type, nullptr));
  for (GDALRasterBand* band : dataset->GetBands()) {
    store(*band, extent(*band), bands[band->GetBand() - 1]);
  }
  return dataset;
}

Dataset filtered(const std::string& chain, GDALDataset& source) {
  return Dataset(plugin::wrap_filtered(source, parse_chain(chain)).release());
}

void place(GDALDataset& dataset, plugin::GeoTransform transform) {
  GDALSetGeoTransform(&dataset, transform.data());
}

void fill(GDALRasterBand& band, const Rect& rect, double value) {
  store(band, rect, std::vector<double>(rect.area(), value));
}

Cells Cells::crop(const Rect& part) const {
  Cells cropped{part, {}};
  for (int64_t y = part.y; y < part.bottom(); ++y) {
    for (int64_t x = part.x; x < part.right(); ++x) cropped.values.push_back(at(x, y));
  }
  return cropped;
}

testing::AssertionResult same(const Cells& expected, const Cells& actual) {
  if (expected.rect.size() != actual.rect.size())
    return testing::AssertionFailure() << "sizes differ";
  const auto [wanted, got] = std::ranges::mismatch(expected.values, actual.values, same_value);
  if (wanted == expected.values.end()) return testing::AssertionSuccess();
  const int64_t index = wanted - expected.values.begin();
  return testing::AssertionFailure()
         << "at " << actual.rect.x + index % actual.rect.width << ","
         << actual.rect.y + index / actual.rect.width << " is " << *got << ", not " << *wanted;
}

testing::AssertionResult same(GDALDataset& expected, GDALDataset& actual) {
  if (expected.GetRasterCount() != actual.GetRasterCount()) {
    return testing::AssertionFailure() << actual.GetRasterCount() << " bands";
  }
  for (GDALRasterBand* wanted : expected.GetBands()) {
    GDALRasterBand& got = *actual.GetRasterBand(wanted->GetBand());
    if (wanted->GetRasterDataType() != got.GetRasterDataType() ||
        !same_value(nodata_of(*wanted).value_or(0.123), nodata_of(got).value_or(0.123))) {
      return testing::AssertionFailure() << "type or nodata of band " << got.GetBand();
    }
    if (auto cells = same(read(*wanted), read(got)); !cells)
      return cells << " in band " << got.GetBand();
    if (auto mask = same(read(*wanted->GetMaskBand()), read(*got.GetMaskBand())); !mask) {
      return mask << " in the mask of band " << got.GetBand();
    }
  }
  return testing::AssertionSuccess();
}

Rect extent(GDALRasterBand& band) { return {0, 0, band.GetXSize(), band.GetYSize()}; }

Cells read(GDALRasterBand& band, std::optional<Rect> rect) {
  Cells cells{rect.value_or(extent(band)), {}};
  cells.values.resize(cells.rect.area());
  Request::of(View::packed(cells.rect, GDT_Float64, cells.values.data())).read_from(band);
  return cells;
}

Cells read(const Dataset& dataset, std::optional<Rect> rect) {
  return read(*dataset->GetRasterBand(1), rect);
}

Cells read_resampled(GDALRasterBand& band, Size buffer, GDALRIOResampleAlg method) {
  Cells cells{whole(buffer), std::vector<double>(buffer.area())};
  Request request = Request::of(View::packed(cells.rect, GDT_Float64, cells.values.data()));
  request.window = extent(band);
  request.extra.eResampleAlg = method;
  request.read_from(band);
  return cells;
}

bool can_read(GDALDataset& dataset, std::optional<Rect> rect, GDALProgressFunc progress,
              void* progress_data) {
  GDALRasterBand& band = *dataset.GetRasterBand(1);
  const Rect window = rect.value_or(extent(band));
  std::vector<std::byte> bytes(window.area() * GDALGetDataTypeSizeBytes(band.GetRasterDataType()));
  Request request = Request::of(View::packed(window, band.GetRasterDataType(), bytes.data()));
  request.extra.pfnProgress = progress;
  request.extra.pProgressData = progress_data;
  return request.pass_to([&](auto... all) { return band.RasterIO(all...); }) == CE_None;
}

void advise_all(GDALDataset& dataset) {
  const int width = dataset.GetRasterXSize();
  const int height = dataset.GetRasterYSize();
  ASSERT_EQ(dataset.AdviseRead(0, 0, width, height, width, height, GDT_Byte,
                               dataset.GetRasterCount(), nullptr, nullptr),
            CE_None);
}

testing::AssertionResult matches_reference(const std::string& filter, GDALRasterBand& source,
                                           GDALRasterBand& result,
                                           const std::vector<GDALRasterBand*>& others) {
  Encoding encoding = masked_encoding(source);
  if (encoding.masked && is_float(encoding.type) && result.GetDataset()->GetRasterCount() > 1) {
    encoding.nodata = encoding.nodata.value_or(quiet_nan_bits(encoding.type));
  }
  const Filter resolved =
      FilterSpec::parse(filter).resolve(encoding.type, dataset_ground(*source.GetDataset()));
  const Encoding wanted = result_encoding(resolved, encoding);
  Encoding declared = plugin::encoding_of(result);
  declared.masked = wanted.masked;
  if (declared != wanted) {
    return testing::AssertionFailure()
           << reference::describe(declared) << ", not " << reference::describe(wanted);
  }

  const reference::Raster input = snapshot(source, encoding);
  const reference::Raster output = snapshot(result, wanted);
  std::deque<reference::Raster> snapshots;
  std::vector<reference::Band> bands;
  for (GDALRasterBand* other : others) {
    const Encoding own = masked_encoding(*other);
    bands.push_back(
        {own, input.rect().size(), snapshots.emplace_back(snapshot(*other, own)).view()});
  }
  const std::string wrong = reference::mismatches(
      resolved, {encoding, input.rect().size(), input.view()}, output.view(), 3000, bands);
  if (!wrong.empty()) return testing::AssertionFailure() << wrong;

  const Cells mask = read(*result.GetMaskBand());
  for (int64_t y = 0; y < mask.rect.height; ++y) {
    for (int64_t x = 0; x < mask.rect.width; ++x) {
      if ((mask.at(x, y) == 0) != std::isnan(output.value(x, y))) {
        return testing::AssertionFailure() << "the mask is wrong at " << x << "," << y;
      }
    }
  }
  return testing::AssertionSuccess();
}

std::string example_of(const FilterInfo& filter) {
  return filter.example() + (filter.option("low") != nullptr ? ",low=0,high=300" : "");
}

std::string report(GDALDataset& dataset, const char* item) {
  const char* value = dataset.GetMetadataItem(item, "GPUFILTER");
  return value ? value : "";
}

int64_t pixels_computed(const Dataset& dataset) {
  return std::stoll(report(*dataset, "PIXELS_COMPUTED"));
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

}  // namespace gpufilter::test
