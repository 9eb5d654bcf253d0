// Stacks: several filters of one source, as named bands of one type.
#include <gdal_priv.h>

#include "gdal_plugin/pipeline/batch.h"
#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"
#include "tests/gdal_plugin/vrt/vrt_text.h"

namespace gpufilter::test {
namespace {

using Stacks = GdalTest;

constexpr const char* kNine = "mean,size=[3,7,15]; stddev,size=[3,7,15]; median,size=[3,7,15]";

Strings names_of(const Dataset& dataset) {
  Strings names;
  for (GDALRasterBand* band : dataset->GetBands()) names.emplace_back(band->GetDescription());
  return names;
}

std::string record_of(const Dataset& dataset, int band) {
  const char* text = dataset->GetRasterBand(band)->GetMetadataItem("GPUFILTER_FILTER");
  return text != nullptr ? text : "none";
}

Dataset in_memory_copy(const Dataset& dataset) {
  GDALDriver& driver = *GetGDALDriverManager()->GetDriverByName("MEM");
  return Dataset(driver.CreateCopy("", dataset.get(), FALSE, nullptr, nullptr, nullptr));
}

/// The band's values, with NaN where its mask says that they are invalid.
Cells values_of(GDALRasterBand& band) {
  Cells cells = read(band);
  const Cells mask = read(*band.GetMaskBand());
  for (size_t i = 0; i < cells.values.size(); ++i) {
    cells.values[i] =
        mask.values[i] == 0 ? kNan : cells.values[i] * band.GetScale() + band.GetOffset();
  }
  return cells;
}

/// Each band must equal the filter that it records, run alone. The source's bands vary fastest.
void expect_each_as_alone(const Dataset& stack, const std::string& source, int source_bands) {
  for (int band = 1; band <= stack->GetRasterCount(); ++band) {
    const Dataset alone = filtered(record_of(stack, band), source);
    EXPECT_TRUE(same(values_of(*alone->GetRasterBand((band - 1) % source_bands + 1)),
                     values_of(*stack->GetRasterBand(band))))
        << record_of(stack, band);
  }
}

TEST_F(Stacks, BandsComeFilterByFilterWithNamesAndOneType) {
  const std::string source =
      write("in.tif", {.size = {70, 50}, .bands = 2, .nodata = 7},
            [](GDALDataset& dataset) { dataset.GetRasterBand(2)->SetDescription("nir"); });
  const Dataset stack = filtered("median,size=[3,5]; max,radius=90m; range", source);
  EXPECT_EQ(names_of(stack), (Strings{"B1_median_3", "nir_median_3", "B1_median_5", "nir_median_5",
                                      "B1_max_90m", "nir_max_90m", "B1_range_3", "nir_range_3"}));
  EXPECT_EQ(record_of(stack, 4), "median,size=5");
  for (GDALRasterBand* band : stack->GetBands()) {
    EXPECT_EQ(band->GetRasterDataType(), GDT_Float32);
    EXPECT_TRUE(std::isnan(band->GetNoDataValue()));
  }
  expect_each_as_alone(stack, source, 2);
  EXPECT_EQ(names_of(filtered("min,bands=2; max,bands=[2,1]; min,bands=2", source)),
            (Strings{"nir_min_3", "nir_max_3", "B1_max_3", "nir_min_3_2"}));
  EXPECT_EQ(names_of(filtered("stddev,size=[7]", write("one.tif"))), Strings{"stddev_7"});
}

TEST_F(Stacks, KeepEachFiltersRoundingScaleAndVoids) {
  const std::string source =
      write("in.tif", {.size = {70, 50}, .nodata = 7}, [](GDALDataset& dataset) {
        dataset.GetRasterBand(1)->SetScale(0.25);
        dataset.GetRasterBand(1)->SetOffset(-3);
      });
  const std::vector<std::pair<std::string, GDALDataType>> cases{
      {"min; max,nodata=fill; min", GDT_UInt16},
      {"median; count,nodata=fill; variety,nodata=propagate", GDT_Int32},
      {"median; mean,type=Byte", GDT_UInt16},
      {"mean,type=Int16; sobel; median,nodata=holes", GDT_Float32},
      {"count; gaussian", GDT_Float64}};
  for (const auto& [text, type] : cases) {
    const Dataset stack = filtered(text, source);
    for (GDALRasterBand* band : stack->GetBands())
      EXPECT_EQ(band->GetRasterDataType(), type) << text;
    expect_each_as_alone(stack, source, 1);
  }
}

TEST_F(Stacks, AlphaMasksTheBandsAndIsLeftOut) {
  const std::string source = write(
      "in.tif",
      {.size = {70, 50}, .type = GDT_Byte, .bands = 4, .options = {"PHOTOMETRIC=RGB", "ALPHA=YES"}},
      [](GDALDataset& dataset) { fill(*dataset.GetRasterBand(4), {10, 10, 9, 9}, 0); });
  const Dataset alike = filtered("min; max", source);
  ASSERT_EQ(alike->GetRasterCount(), 6);
  EXPECT_EQ(alike->GetRasterBand(6)->GetMaskFlags(), GMF_PER_DATASET);
  expect_each_as_alone(alike, source, 3);
  expect_each_as_alone(filtered("min; max,nodata=fill; max,nodata=propagate", source), source, 3);
}

TEST_F(Stacks, ChainLikeSingleFilters) {
  const std::string source = write("in.tif", {.size = {70, 50}, .nodata = 7});
  const Dataset chain = filtered("median | min; range | max,size=[3,5],edge=wrap", source);
  EXPECT_EQ(names_of(chain),
            (Strings{"min_3_max_3", "range_3_max_3", "min_3_max_5", "range_3_max_5"}));
  EXPECT_EQ(record_of(chain, 4), "median | range | max,size=5,edge=wrap");
  std::string stored = source;
  for (const char* link :
       {"GPUFILTER:median:", "GPUFILTER:min; range:", "GPUFILTER:max,size=[3,5],edge=wrap:"}) {
    stored = translate(stored.insert(0, link))->GetDescription();
  }
  EXPECT_TRUE(same(open(stored), chain));
  EXPECT_EQ(record_of(open(stored), 4), "max,size=5,edge=wrap");
}

TEST_F(Stacks, EveryResultRecordsItsWholeChain) {
  const std::string source =
      write("in.tif", {.size = {30, 20}, .type = GDT_Byte, .bands = 2, .options = {"ALPHA=YES"}});
  // With alpha, a filter that fills runs in a plan of its own.
  EXPECT_EQ(record_of(filtered("Erode,bands=[1,2],overviews=preview | max,nodata=fill", source), 1),
            "min | max,nodata=fill");
}

TEST_F(Stacks, TheSourceIsReadOnceAndEachCellComputedOnce) {
  for (const bool band_by_band : {false, true}) {
    Probe probe{.size = {700, 600}, .bands = 4};
    const Dataset stack = filtered(kNine, probe.name());
    ASSERT_EQ(stack->GetRasterCount(), 36);
    if (band_by_band) {
      for (GDALRasterBand* band : stack->GetBands()) static_cast<void>(read(*band));
    } else {
      ASSERT_TRUE(in_memory_copy(stack));
    }
    EXPECT_EQ(probe.decoded_blocks, 4 * probe.block_count());
    EXPECT_EQ(pixels_computed(stack), 36 * probe.size.area());
  }
}

TEST_F(Stacks, OneBandIsComputedAloneAndHasTheSameBits) {
  Probe probe{.size = {1024, 1024}, .type = GDT_Float32};
  const Dataset all = in_memory_copy(filtered(kNine, probe.name()));
  const Dataset one = filtered(kNine, probe.name());
  EXPECT_TRUE(same(read(*all->GetRasterBand(2)), read(*one->GetRasterBand(2))));
  EXPECT_EQ(pixels_computed(one), probe.size.area());
}

TEST_F(Stacks, BandsThatTheCacheCannotHoldTogetherAreNotComputedInVain) {
  Probe probe{.size = {1500, 1500}, .value = nullptr};
  const CacheSize cache(24);
  for (const Size buffer : {probe.size, Size{150, 150}}) {
    const Dataset stack = filtered("mean,size=[3,5,7,9,11,13]", probe.name());
    for (GDALRasterBand* band : stack->GetBands()) {
      static_cast<void>(read_resampled(*band, buffer, GRIORA_Average));
    }
    EXPECT_EQ(pixels_computed(stack), 6 * probe.size.area()) << buffer.width;
  }
}

TEST_F(Stacks, ASourceTooLargeToStayDecodedIsReadOnceBandByBand) {
  Probe probe{.size = {4096, 3000}, .type = GDT_Float64, .value = nullptr};
  const Dataset stack = filtered("max,type=Byte,size=[1,3]", probe.name());
  for (int y = 0; y < 3000; y += 500) ASSERT_TRUE(can_read(*stack, Rect{0, y, 4096, 500}));
  EXPECT_EQ(pixels_computed(stack), 2 * probe.size.area());
  EXPECT_EQ(probe.decoded_blocks, probe.block_count());
}

TEST_F(Stacks, FiltersOfDifferentBandsShareOneNodataValue) {
  const std::string source =
      write("in.tif", {.size = {70, 50}, .type = GDT_Float32, .bands = 3, .nodata = -9999});
  const Dataset stack = filtered("median,bands=[3,1] | median,bands=1; mean,bands=2", source);
  EXPECT_EQ(names_of(stack), (Strings{"B3_median_3", "B1_mean_3"}));
  for (GDALRasterBand* band : stack->GetBands()) EXPECT_TRUE(std::isnan(band->GetNoDataValue()));
  EXPECT_EQ(filtered("min; max", source)->GetRasterBand(6)->GetNoDataValue(), -9999);
}

TEST_F(Stacks, ALongPassStaysWithinTheBudgetForBatches) {
  Probe probe{.size = {8192, 100000}, .bands = 4, .value = nullptr};
  const Dataset stack =
      filtered("min,size=[3,5,7]; max,size=[3,5,7]; range,size=[3,5,7]", probe.name());
  advise_all(*stack);
  const Rect first{0, 0, 8192, 64};
  std::vector<float> cells(first.area() * 36);
  for (int y = 0; y < 256; y += 64) {
    ASSERT_EQ(stack->RasterIO(GF_Read, 0, y, 8192, 64, cells.data(), 8192, 64, GDT_Float32, 36,
                              nullptr, 0, 0, 0),
              CE_None);
    EXPECT_LE(plugin::Batch::bytes_in_flight(), plugin::Batch::kBudget + (32 << 20));
  }
  EXPECT_LT(GDALGetCacheUsed64(), 32 << 20);
}

TEST_F(Stacks, HaveAtMost4096Bands) {
  Probe probe{.size = {8, 8}, .bands = 1024};
  EXPECT_EQ(filtered("max,size=[1,3,5,7]", probe.name())->GetRasterCount(), 4096);
  EXPECT_TRUE(wont_open("GPUFILTER:max,size=[1,3,5,7];min,bands=1:" + probe.name(), {"4096"}));
}

TEST_F(Stacks, APixelFunctionGivesOneBand) {
  const std::string source = simple_source("GPUFILTER:source:" + write("in.tif"));
  const auto band = [&](const std::string& arguments) {
    return vrt({600, 530}, function_band("Float32", "gpu_mean", arguments, source));
  };
  EXPECT_TRUE(wont_read(band("size='[3,5]'"), {"gpu_mean", "one band"}));
  EXPECT_TRUE(wont_read(band("band_nodata='none'"), {"band_nodata", "'none'"}));
}

}  // namespace
}  // namespace gpufilter::test
