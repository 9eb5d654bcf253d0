// Makes the file benchmark's rasters, and checks its results against the reference.
//
//   raster_tool make FILE TYPE DATA WIDTH HEIGHT [CREATION_OPTION...]
//   raster_tool check SOURCE RESULT FILTER...
//   raster_tool block DATASET      the median seconds to read one uncached 512 by 512 window
//   raster_tool peak DATASET       reads it all, and prints the most GPU memory that it held
#include <gdal_priv.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "core/plan/plan.h"
#include "core/system/error.h"
#include "core/text/filter_spec.h"
#include "cpu/cpu_backend.h"
#include "tests/bench/synthetic.h"
#include "tests/gdal_plugin/dataset_ground.h"
#include "tests/reference/check.h"
#include "tests/reference/raster.h"

namespace gpufilter::bench {
namespace {

using Arguments = std::span<char* const>;
using reference::Raster;

GDALDataType gdal_type(DataType type) {
  return GDALGetDataTypeByName(std::string(name_of(type)).c_str());
}

GDALDatasetUniquePtr opened(GDALDataset* dataset) {
  if (dataset == nullptr) throw Error(CPLGetLastErrorMsg());
  return GDALDatasetUniquePtr(dataset);
}

GDALDatasetUniquePtr open_raster(const char* name) {
  return opened(GDALDataset::Open(name, GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR));
}

void transfer(GDALDataset& dataset, GDALRWFlag direction, const Tile& tile) {
  const auto width = static_cast<int>(tile.rect.width);
  const auto height = static_cast<int>(tile.rect.height);
  if (dataset.GetRasterBand(1)->RasterIO(direction, static_cast<int>(tile.rect.x),
                                         static_cast<int>(tile.rect.y), width, height, tile.cells,
                                         width, height, gdal_type(tile.type), 0, 0) != CE_None) {
    throw Error(CPLGetLastErrorMsg());
  }
}

Raster read(GDALDataset& dataset, const Encoding& encoding, const Rect& rect) {
  Raster raster(encoding, rect);
  transfer(dataset, GF_Read, raster.tile());
  return raster;
}

void make(Arguments arguments) {
  const int width = std::stoi(arguments[3]);
  const int height = std::stoi(arguments[4]);
  const Synthetic synthetic(arguments[1], arguments[2], {width, height});
  CPLStringList options;
  for (const char* option : arguments.subspan(5)) options.AddString(option);
  const auto dataset = opened(GetGDALDriverManager()->GetDriverByName("GTiff")->Create(
      arguments[0], width, height, 1, gdal_type(synthetic.encoding().type), options));
  for_each_piece({0, 0, width, height}, {width, 512}, [&](const Rect& rows) {
    Raster band(synthetic.encoding(), rows);
    synthetic.fill(band.tile());
    transfer(*dataset, GF_Write, band.tile());
  });
}

/// The ends of an axis, and block borders along it.
std::vector<int64_t> landmarks(int64_t length) {
  std::vector<int64_t> places{0, length};
  for (int64_t border = 256; border < length; border *= 2) places.push_back(border);
  places.push_back((length - 1) / 256 * 256);
  return places;
}

/// The reference takes one filter, so the CPU back end supplies what a chain's last one reads.
void check(Arguments arguments) {
  const auto source = open_raster(arguments[0]);
  const auto result = open_raster(arguments[1]);
  const Rect whole{0, 0, source->GetRasterXSize(), source->GetRasterYSize()};
  Encoding encoding{
      *std::ranges::find(kDataTypes, source->GetRasterBand(1)->GetRasterDataType(), gdal_type)};
  std::vector<Filter> chain;
  std::vector<Plan> steps;
  for (const char* text : arguments.subspan(2)) {
    chain.push_back(FilterSpec::parse(text).resolve(encoding.type, test::dataset_ground(*source)));
    encoding =
        steps.emplace_back(std::span(chain).last(1), encoding, whole.size()).result().encoding;
  }
  const Plan plan(chain, steps[0].source().encoding, whole.size());

  for (const int64_t y : landmarks(whole.height)) {
    for (const int64_t x : landmarks(whole.width)) {
      const Rect window = Rect{x, y, 0, 0}.grown(3, 3).clipped(whole);
      Raster input = read(*source, plan.source().encoding, plan.source_rect(window));
      if (chain.size() > 1) {
        const Plan earlier({chain.data(), chain.size() - 1}, plan.source().encoding, whole.size());
        Raster between(earlier.result().encoding, steps.back().source_rect(window));
        cpu::open_backend()->run(earlier, {{input.view()}, {between.tile()}}, {});
        input = between;
      }
      const std::string wrong =
          reference::mismatches(chain.back(), {input.encoding(), whole.size(), input.view()},
                                read(*result, plan.result().encoding, window).view());
      if (!wrong.empty()) throw Error(wrong);
    }
  }
}

/// The windows lie far apart and run backwards, so that none is read ahead.
void time_block(const char* name) {
  const auto dataset = open_raster(name);
  const int64_t last = std::min(dataset->GetRasterXSize(), dataset->GetRasterYSize()) / 512 - 1;
  std::vector<double> times;
  for (int64_t i = last; i >= 0; i -= 3) {
    Raster window({DataType::uint16}, {i * 512, i * 512, 512, 512});
    const auto start = std::chrono::steady_clock::now();
    transfer(*dataset, GF_Read, window.tile());
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  std::cout << times.at(times.size() / 2) << '\n';
}

void print_peak(const char* name) {
  const auto dataset = open_raster(name);
  const Rect whole{0, 0, dataset->GetRasterXSize(), dataset->GetRasterYSize()};
  Raster rows({DataType::float32}, {0, 0, whole.width, 256});
  for_each_piece(whole, rows.rect().size(), [&](const Rect& piece) {
    Tile tile = rows.tile();
    tile.rect = piece;
    transfer(*dataset, GF_Read, tile);
  });
  const char* peak = dataset->GetMetadataItem("PEAK_GPU_BYTES", "GPUFILTER");
  if (peak == nullptr) throw Error("the dataset is not a filtered one");
  std::cout << peak << '\n';
}

void run(Arguments arguments) {
  GDALAllRegister();
  const std::string command = arguments.empty() ? "" : arguments[0];
  if (command == "make" && arguments.size() >= 6) return make(arguments.subspan(1));
  if (command == "check" && arguments.size() >= 4) return check(arguments.subspan(1));
  if (command == "block" && arguments.size() == 2) return time_block(arguments[1]);
  if (command == "peak" && arguments.size() == 2) return print_peak(arguments[1]);
  throw Error("usage: raster_tool make|check|block|peak ...");
}

}  // namespace
}  // namespace gpufilter::bench

int main(int count, char** arguments) {
  try {
    gpufilter::bench::run({arguments + 1, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
