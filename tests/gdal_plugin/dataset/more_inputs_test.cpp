// Filters that read more than their own band: a second band, another raster, or all the dates.
#include <gdal_priv.h>

#include <filesystem>
#include <format>

#include "gdal_plugin/pipeline/batch.h"
#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"
#include "tests/gdal_plugin/vrt/vrt_text.h"

namespace gpufilter::test {
namespace {

using MoreInputs = GdalTest;

constexpr Size kOverABlock{270, 60};

void make_last_band_alpha(GDALDataset& dataset) {
  GDALRasterBand& alpha = *dataset.GetRasterBand(dataset.GetRasterCount());
  alpha.SetColorInterpretation(GCI_AlphaBand);
  fill(alpha, extent(alpha), 255);
  fill(alpha, {20, 10, 30, 20}, 0);
}

void add_a_mask(GDALDataset& dataset) {
  dataset.CreateMaskBand(GMF_PER_DATASET);
  fill(*dataset.GetRasterBand(1)->GetMaskBand(), {5, 5, 200, 40}, 255);
}

TEST_F(MoreInputs, TheSecondBandGivesAResultOnlyIfItIsListed) {
  const std::string source = write("in.tif", {.size = kOverABlock, .bands = 3}, add_a_mask);
  const Dataset input = open(source);
  const Dataset result = filtered("correlation,with=2", source);
  ASSERT_EQ(result->GetRasterCount(), 2);
  EXPECT_TRUE(matches_reference("correlation,with=2", *input->GetRasterBand(3),
                                *result->GetRasterBand(2), {input->GetRasterBand(2)}));
  const Dataset listed = filtered("correlation,with=2,bands=[2,3]", source);
  EXPECT_NEAR(read(listed).at(10, 10), 1, 1e-5);
  EXPECT_TRUE(same(read(*result->GetRasterBand(2)), read(*listed->GetRasterBand(2))));
}

TEST_F(MoreInputs, AChainEqualsItsLinksOneByOne) {
  const std::string source =
      write("in.tif", {.size = kOverABlock, .type = GDT_Byte, .bands = 4}, make_last_band_alpha);
  // Filling under an alpha band starts a second plan.
  for (const Strings& links :
       std::vector<Strings>{{"median", "guided,with=1,epsilon=50", "correlation,with=2"},
                            {"mean,bands=1;max,bands=[2,3]", "correlation,with=3;mean,bands=3"},
                            {"max", "correlation,with=3,nodata=fill"},
                            {"quegan,size=3", "quegan,bands=[3,1]", "guided,with=2,epsilon=9"}}) {
    std::string chain;
    std::string stored = source;
    for (const std::string& link : links) {
      chain += link + "|";
      stored = translate(std::format("GPUFILTER:{}:{}", link, stored))->GetDescription();
    }
    EXPECT_TRUE(same(open(stored), filtered(chain, source))) << chain;
  }
}

TEST_F(MoreInputs, BandsThatAreConstantInDifferentPlacesHaveTheirOwnMasks) {
  const std::string source = write("in.tif", {.size = kOverABlock, .bands = 3}, [](auto& dataset) {
    fill(*dataset.GetRasterBand(2), {0, 0, 20, 20}, 7);
  });
  const Dataset result = filtered("correlation,with=3,type=Int8", source);
  EXPECT_EQ(read(*result->GetRasterBand(1)->GetMaskBand()).at(5, 5), 255);
  EXPECT_EQ(read(*result->GetRasterBand(2)->GetMaskBand()).at(5, 5), 0);
}

TEST_F(MoreInputs, FaultsAreNamed) {
  const std::string one = write("one.tif", {.size = kOverABlock});
  const std::string two = write("two.tif", {.size = kOverABlock, .bands = 2}, make_last_band_alpha);
  EXPECT_TRUE(wont_open("GPUFILTER:correlation,with=2:" + one, {"no band 2", "--with"}));
  EXPECT_TRUE(wont_open("GPUFILTER:correlation,with=1:" + one, {"no band to filter"}));
  EXPECT_TRUE(wont_open("GPUFILTER:correlation,with=1:" + two, {"no band to filter"}));
  EXPECT_TRUE(wont_open("GPUFILTER:correlation,with=2:" + two, {"band 2 is alpha"}));
  EXPECT_TRUE(wont_open("GPUFILTER:quegan:" + two, {"only one band"}));
  const Probe dates{.size = {9000, 9000}, .bands = 20};
  EXPECT_TRUE(wont_open("GPUFILTER:quegan,size=4097:" + dates.name(), {"20 dates", "limit"}));
}

TEST_F(MoreInputs, AnotherRasterKeepsItsOwnTypeNodataMaskAlphaAndScale) {
  const std::string source = write("in.tif", {.size = kOverABlock, .nodata = 0});
  const auto scale = [](GDALDataset& dataset) { dataset.GetRasterBand(1)->SetScale(0.01); };
  const std::string filter = "guided,epsilon=4,with=2";
  for (const std::string& other :
       {write("a.tif", {.size = kOverABlock, .type = GDT_Int16, .nodata = 9, .seed = 2}, scale),
        write("b.tif", {.size = kOverABlock, .type = GDT_Float64, .seed = 3}, add_a_mask),
        write("c.tif", {.size = kOverABlock, .type = GDT_Byte, .bands = 2, .seed = 4},
              make_last_band_alpha)}) {
    const Dataset result = filtered(filter, std::format("WITH:\"{}\":{}", other, source));
    ASSERT_EQ(result->GetRasterCount(), 1);
    EXPECT_TRUE(matches_reference(filter, *open(source)->GetRasterBand(1),
                                  *result->GetRasterBand(1), {open(other)->GetRasterBand(1)}))
        << other;
    EXPECT_GE(CPLStringList(result->GetFileList()).FindString(other.c_str()), 0);
  }
}

TEST_F(MoreInputs, AnotherRastersPathStartsFromTheSourcesFolder) {
  std::filesystem::create_directory(path("data"));
  const std::string source = write("data/in.tif", {.size = kOverABlock});
  // Its name holds the source's, which GDAL must not take for that.
  const std::string other = write("data/data-in.tif\"%", {.size = kOverABlock, .seed = 2});
  const std::string name = "GPUFILTER:correlation,with=2:WITH:\"data-in.tif%22%25\":in.tif";
  const Dataset result = open(write_text(
      "data/out.vrt", vrt(kOverABlock, plain_band("Float32", "<NoDataValue>nan</NoDataValue>" +
                                                                 simple_source(name, "", true)))));
  EXPECT_TRUE(matches_reference("correlation,with=2", *open(source)->GetRasterBand(1),
                                *result->GetRasterBand(1), {open(other)->GetRasterBand(1)}));
}

TEST_F(MoreInputs, PreviewsSampleTheResultOfBothRasters) {
  const std::string source =
      "WITH:\"" + write("b.tif", {.seed = 2}) + "\":" + write("in.tif", {.nodata = 0});
  const Dataset dataset = filtered("max|correlation,with=2,overviews=preview", source);
  GDALRasterBand& overview = *dataset->GetRasterBand(1)->GetOverview(0);
  EXPECT_TRUE(same(read_resampled(*filtered("max|correlation,with=2", source)->GetRasterBand(1),
                                  extent(overview).size()),
                   read(overview)));
}

TEST_F(MoreInputs, DatesAreReadAndComputedOnceEvenBandByBand) {
  Probe probe{.size = {512, 300}, .type = GDT_Float32, .bands = 20};
  const Dataset dataset = filtered("quegan,size=3", probe.name());
  static_cast<void>(read(dataset));
  EXPECT_EQ(pixels_computed(dataset), 20 * probe.size.area());
  for (GDALRasterBand* band : dataset->GetBands()) static_cast<void>(read(*band));
  EXPECT_EQ(pixels_computed(dataset), 20 * probe.size.area());
  EXPECT_EQ(probe.decoded_blocks, 20 * probe.block_count());
}

TEST_F(MoreInputs, ManyDatesStayWithinTheBudgetForBatches) {
  Probe probe{.size = {8192, 100000}, .type = GDT_Float32, .bands = 60, .value = nullptr};
  const Dataset dataset = filtered("quegan,size=3", probe.name());
  ASSERT_TRUE(can_read(*dataset, Rect{0, 0, 2000, 1}));
  EXPECT_LE(plugin::Batch::bytes_in_flight(), plugin::Batch::kBudget);
}

TEST_F(MoreInputs, APixelFunctionGivesTheResultOfItsSourceBand) {
  const std::string source = write("in.tif", {.size = kOverABlock, .bands = 3});
  const auto function = [&](const char* name, const char* arguments, const std::string& band) {
    return vrt(kOverABlock, function_band("Float32", name, arguments,
                                          simple_source("GPUFILTER:source:" + source,
                                                        "<SourceBand>" + band + "</SourceBand>")));
  };
  EXPECT_TRUE(same(read(filtered("guided,epsilon=9,with=2,bands=2", source)),
                   read(open(function("gpu_guided", "epsilon='9' with='2'", "2")))));
  EXPECT_TRUE(same(read(filtered("quegan,bands=[3,1]", source)),
                   read(open(function("gpu_quegan", "bands='[3,1]'", "3")))));
  EXPECT_TRUE(wont_read(function("gpu_quegan", "bands='[3,1]'", "2"), {"<SourceBand> 2"}));
  EXPECT_TRUE(wont_read(function("gpu_texture", "measure='all'", "1"), {"one band"}));
}

}  // namespace
}  // namespace gpufilter::test
