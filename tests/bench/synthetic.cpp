#include "tests/bench/synthetic.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <format>
#include <thread>
#include <vector>

#include "core/raster/codec.h"
#include "core/system/error.h"

namespace gpufilter::bench {
namespace {

/// SplitMix64's finaliser.
uint64_t scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

/// From -1 to 1.
double ridges(int64_t position) {
  const auto t = static_cast<double>(position);
  return 0.7 * std::sin(t / 811) + 0.25 * std::sin(t / 97) + 0.05 * std::sin(t / 13);
}

/// Patches are about 24 cells across, with zigzag borders.
double land_cover(int64_t x, int64_t y, uint64_t noise) {
  constexpr std::array kClasses{11, 21, 41, 42, 43, 71, 82, 90};
  const int64_t column = (x + std::abs(y % 34 - 17)) / 24;
  const int64_t row = (y + std::abs(x % 26 - 13)) / 24;
  const uint64_t pick = noise % 20 == 0 ? noise >> 32U : scramble((row << 32U) + column + 1);
  return kClasses.at(pick % kClasses.size());
}

}  // namespace

Synthetic::Synthetic(std::string_view type, std::string_view data, Size size, int band)
    : size_(size), seed_((static_cast<uint64_t>(band - 1) << 48U) + 1) {
  constexpr std::array<std::string_view, 8> kData{"random", "terrain", "voids", "specks",
                                                  "collar", "classes", "belts", "stripes"};
  const auto* named_type = std::ranges::find(kDataTypes, type, name_of);
  const auto* named_data = std::ranges::find(kData, data);
  if (named_type == kDataTypes.end() || named_data == kData.end()) {
    throw Error(std::format("there is no raster of type '{}' and data '{}'", type, data));
  }
  encoding_.type = *named_type;
  data_ = static_cast<Data>(named_data - kData.begin());
  if (data_ == Data::voids || data_ == Data::specks || data_ == Data::collar) encoding_.nodata = 0;
}

bool Synthetic::is_void(int64_t x, int64_t y, uint64_t noise) const {
  if (data_ == Data::specks) return noise % 1000 == 0;
  if (data_ != Data::collar) return data_ == Data::voids && noise % 20 == 0;
  const double u = static_cast<double>(x) / static_cast<double>(size_.width) - 0.5;
  const double v = static_cast<double>(y) / static_cast<double>(size_.height) - 0.5;
  return std::max(std::abs(u + v / 5), std::abs(v - u / 5)) > 0.42;
}

void Synthetic::fill(const Tile& tile) const {
  const int64_t threads = std::max(std::thread::hardware_concurrency(), 1U);
  std::vector<std::jthread> workers;
  for_each_piece(
      tile.rect, {tile.rect.width, divide_up(tile.rect.height, threads)},
      [&](const Rect& rows) { workers.emplace_back([&, rows] { fill_rows(tile.crop(rows)); }); });
}

void Synthetic::fill_rows(const Tile& tile) const {
  const Codec codec = make_codec(encoding_);
  const double top = codec.floating ? 65504 : static_cast<double>(codec.ones - codec.sign);
  const double relief = std::min(top, 4000.0);
  std::vector<double> across(tile.rect.width);
  for (int64_t x = 0; x < tile.rect.width; ++x) across[x] = ridges(tile.rect.x + x);

  for (int64_t row = 0; row < tile.rect.height; ++row) {
    const int64_t y = tile.rect.y + row;
    const double down = ridges(y + 5000);
    for (int64_t column = 0; column < tile.rect.width; ++column) {
      const int64_t x = tile.rect.x + column;
      const uint64_t noise = scramble(y * size_.width + x + seed_);
      const double unit = static_cast<double>(noise >> 11U) * 0x1p-53;
      const double hills = 0.5 + (across[column] + down + across[column] * down) / 7;
      double value = 1 + unit * (top - 1);
      if (data_ == Data::terrain) value = hills * relief + 6 * unit;
      if (data_ == Data::classes) value = land_cover(x, y, noise);
      if (data_ == Data::belts) value = std::floor(hills * 40 + 3 * unit);
      if (data_ == Data::stripes && x % 256 >= 64) value = y % 2 == 0 ? 1 : top;
      const uint64_t bits = is_void(x, y, noise) ? 0 : codec.nearest(value);
      std::memcpy(tile.cells + (row * tile.pitch + column) * codec.bytes, &bits, codec.bytes);
    }
  }
}

}  // namespace gpufilter::bench
