// Zoomed-out reads: exact by default, and quick with overviews=preview.
#include <algorithm>
#include <array>
#include <numeric>

#include "core/filters/catalogue.h"
#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"
#include "tests/gdal_plugin/vrt/vrt_text.h"

namespace gpufilter::test {
namespace {

using Overviews = GdalTest;

/// From 0 to 255, with no pattern.
double jitter(int64_t x, int64_t y) {
  auto bits = static_cast<uint64_t>(y << 32 | x);
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
  return static_cast<double>(bits >> 56);
}

double rough_hills(int64_t x, int64_t y, int band) {
  return 120 + 60 * std::sin(static_cast<double>(x) / 170) +
         40 * std::cos(static_cast<double>(y) / 110) + jitter(x + band - 1, y) / 32;
}

void build_overviews(const std::string& path) {
  const std::array factors{2, 4, 8};
  open(path, GDAL_OF_UPDATE)
      ->BuildOverviews("AVERAGE", factors.size(), factors.data(), 0, nullptr, nullptr, nullptr);
}

/// The 2nd percentile, the mean and the 98th percentile of the valid cells.
std::array<double, 3> summary_of(GDALRasterBand& band) {
  std::vector<double> values = read(band).values;
  std::erase_if(values, [](double value) { return std::isnan(value); });
  const auto percentile = [&](int64_t percent) {
    const auto nth = values.begin() + std::ssize(values) * percent / 100;
    std::ranges::nth_element(values, nth);
    return *nth;
  };
  const double sum = std::reduce(values.begin(), values.end());
  return {percentile(2), sum / static_cast<double>(values.size()), percentile(98)};
}

testing::AssertionResult previews_keep_the_rule(const Dataset& dataset) {
  GDALRasterBand& band = *dataset->GetRasterBand(1);
  if (band.GetOverviewCount() == 0) return testing::AssertionFailure() << "no overviews";
  const std::array<double, 3> full = summary_of(band);
  // Where nearly all cells are alike, the range is 0 and the mean still has its sampling error.
  const double allowed = std::max((full[2] - full[0]) / 10, full[1] / 200);
  for (int level = 0; level < band.GetOverviewCount(); ++level) {
    const std::array<double, 3> shown = summary_of(*band.GetOverview(level));
    for (size_t i = 0; i < full.size(); ++i) {
      if (std::abs(shown[i] - full[i]) <= allowed) continue;
      return testing::AssertionFailure()
             << "level " << level << ": " << shown[i] << " for " << full[i];
    }
  }
  return testing::AssertionSuccess();
}

TEST_F(Overviews, ADownsampledReadResamplesTheFullResult) {
  const std::string name =
      "GPUFILTER:median,size=5:" + write("in.tif", {.size = {900, 800}, .nodata = 0});
  const Dataset copy = translate(name);
  for (const auto method : {GRIORA_NearestNeighbour, GRIORA_Average, GRIORA_Bilinear}) {
    const Dataset dataset = open(name);
    EXPECT_EQ(dataset->GetRasterBand(1)->GetOverviewCount(), 0);
    EXPECT_TRUE(same(read_resampled(*copy->GetRasterBand(1), {130, 77}, method),
                     read_resampled(*dataset->GetRasterBand(1), {130, 77}, method)));
    EXPECT_EQ(pixels_computed(dataset), 900 * 800);
  }
}

TEST_F(Overviews, AFullExtentDrawOfALargeRasterComputesLittle) {
  // A VRT without sources is all zeros, at any scale and at no cost.
  const std::string large = write_text("large.vrt", vrt({20000, 20000}, plain_band("UInt16", "")));
  const Dataset dataset = filtered("median,size=15,overviews=preview", large);
  static_cast<void>(read_resampled(*dataset->GetRasterBand(1), {1000, 1000}));
  EXPECT_GT(pixels_computed(dataset), 1000000);
  EXPECT_LT(pixels_computed(dataset), 5000000);
}

TEST_F(Overviews, EveryFiltersPreviewsShowItsQuantity) {
  const Probe probe{.size = {700, 330}, .type = GDT_Float32, .bands = 2, .value = rough_hills};
  const std::string source = translate(probe.name())->GetDescription();
  build_overviews(source);
  for (const FilterInfo& info : catalogue()) {
    EXPECT_TRUE(previews_keep_the_rule(filtered(example_of(info) + ",overviews=preview", source)))
        << info.name;
  }
}

TEST_F(Overviews, ASampleHoldsTheExactResultsUnderItsCells) {
  const std::string source = write("in.tif", {.size = {4200, 2100}}, [](GDALDataset& dataset) {
    dataset.CreateMaskBand(GMF_PER_DATASET);
    fill(*dataset.GetRasterBand(1)->GetMaskBand(), {100, 100, 4000, 1900}, 255);
  });
  // Row by row, with the rows between, and in a chain.
  for (const std::string chain : {"range", "max,size=21", "min:GPUFILTER:max,edge=wrap"}) {
    const Dataset dataset = filtered(chain + ",overviews=preview", source);
    const Dataset full = filtered(chain, source);
    GDALRasterBand& overview = *dataset->GetRasterBand(1)->GetOverview(1);
    const Size size = extent(overview).size();
    EXPECT_TRUE(same(read_resampled(*full->GetRasterBand(1), size), read(overview))) << chain;
    EXPECT_TRUE(same(read_resampled(*full->GetRasterBand(1)->GetMaskBand(), size),
                     read(*overview.GetMaskBand())))
        << chain;
    if (chain == "range") {
      EXPECT_LT(pixels_computed(dataset), 4200 * 2100 / 3);
    }
  }
}

TEST_F(Overviews, TheSmallestOverviewsTakeNoPassOfTheirOwn) {
  Probe probe{.size = {4096, 4096}, .value = nullptr};
  const Dataset dataset = filtered("max,overviews=preview", probe.name());
  for (const int level : {3, 2, 1}) {
    static_cast<void>(read(*dataset->GetRasterBand(1)->GetOverview(level)));
  }
  EXPECT_LE(pixels_computed(dataset), 4096 * 1024);
  EXPECT_EQ(probe.decoded_blocks, probe.block_count());
}

TEST_F(Overviews, ASlowFilterTakesTheReducedSourceOnlyWhereThatAgrees) {
  const auto noise = [](int64_t x, int64_t y, int) { return jitter(x, y); };
  for (const bool smooth : {true, false}) {
    Probe probe{.size = {2900, 2860}, .type = GDT_Byte, .value = rough_hills};
    if (!smooth) probe.value = noise;
    const Dataset dataset = filtered("median,size=61,overviews=preview", probe.name());
    GDALRasterBand& overview = *dataset->GetRasterBand(1)->GetOverview(0);
    EXPECT_EQ(pixels_computed(dataset), 0);
    const Rect corner{0, 0, 256, 128};
    const Cells shown = read(overview, corner);
    // The median of noise spreads twice as wide in a window of half the side.
    const Dataset reduced =
        filtered("median,size=31", "vrt://" + probe.name() + "?outsize=1450,1430");
    EXPECT_EQ(shown.values == read(reduced, corner).values, smooth);
  }
}

TEST_F(Overviews, AWindowTooSmallForItsLevelMayRunOnAFinerOne) {
  const Probe probe{.size = {5760, 5760},
                    .type = GDT_Float32,
                    .value = [](int64_t, int64_t y, int) { return static_cast<double>(y * y); }};
  const Dataset dataset = filtered("stddev,radius=5,shape=circle,overviews=preview", probe.name());
  const double shown =
      read(*dataset->GetRasterBand(1)->GetOverview(1), Rect{9, 700, 1, 1}).at(9, 700);
  const double exact = read(dataset, Rect{38, 2802, 1, 1}).at(38, 2802);
  EXPECT_NE(shown, exact);
  EXPECT_NEAR(shown, exact, exact / 100);
}

TEST_F(Overviews, PreviewsShowThroughAVrtAndHaveMasks) {
  const std::string source =
      write("in.tif", {.size = {1024, 1024}, .type = GDT_Byte, .bands = 4},
            [](GDALDataset& dataset) { fill(*dataset.GetRasterBand(4), {0, 0, 512, 1024}, 0); });
  for (const char* links :
       {"GPUFILTER:max,overviews=preview:", "GPUFILTER:max,overviews=preview,bands=[1]:"}) {
    const Dataset dataset = translate(links + source, {"-of", "VRT"});
    GDALRasterBand& band = *dataset->GetRasterBand(1);
    ASSERT_EQ(band.GetOverviewCount(), 2);
    const Cells mask = read(*band.GetOverview(1)->GetMaskBand());
    EXPECT_EQ(mask.at(127, 9), 0);
    EXPECT_GT(mask.at(128, 9), 0);
  }
}

}  // namespace
}  // namespace gpufilter::test
