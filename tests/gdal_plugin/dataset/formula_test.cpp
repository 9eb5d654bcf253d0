// Formulas in dataset names, pixel functions and processing steps, and the bands that they name.
#include <gdal_priv.h>

#include <array>
#include <format>

#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"
#include "tests/gdal_plugin/vrt/vrt_text.h"

namespace gpufilter::test {
namespace {

constexpr Size kTwoBlocksWide{270, 12};

void describe_as_scene(GDALDataset& dataset) {
  constexpr std::array kNames{"red", "green", "blue"};
  for (int index = 0; index < 3; ++index) {
    GDALRasterBand& band = *dataset.GetRasterBand(index + 1);
    band.SetDescription(kNames.at(index));
    band.SetUnitType("K");
    band.SetMetadataItem("WAVELENGTH", "665");
    band.SetMetadataItem("FWHM_UM", "0.03", "IMAGERY");
  }
  GDALRasterBand& alpha = *dataset.GetRasterBand(4);
  fill(alpha, extent(alpha), 255);
  fill(alpha, {20, 3, 30, 5}, 0);
}

class Formulas : public GdalTest {
 protected:
  [[nodiscard]] std::string name_of(const std::string& options) const {
    return "GPUFILTER:formula," + options + ":" + scene;
  }

  /// A VRT of gpu_formula on that band of the scene.
  [[nodiscard]] std::string function(const std::string& arguments, int band) const {
    return vrt(kTwoBlocksWide,
               function_band("Float32", "gpu_formula", arguments,
                             simple_source("GPUFILTER:source:" + scene,
                                           std::format("<SourceBand>{}</SourceBand>", band))));
  }

  /// Red, green and blue, each with its own voids, and alpha.
  std::string scene = write("scene.tif",
                            {.size = kTwoBlocksWide,
                             .type = GDT_Byte,
                             .bands = 4,
                             .nodata = 0,
                             .options = {"PHOTOMETRIC=RGB", "ALPHA=YES"}},
                            describe_as_scene);
};

TEST_F(Formulas, NamedBandsGiveOneBandThatMatchesTheReference) {
  scene = write("in.tif", {.size = kTwoBlocksWide, .type = GDT_Byte, .bands = 3, .nodata = 0});
  const Dataset input = open(scene);
  for (const auto& [options, own] : {std::pair{"expr=stddev((B3-B2)/(B3+B2))", 2},
                                     {"expr=(B2<99||B3<99&&c>9?mean(v):B3),bands=1", 1},
                                     {"expr=mean(B3)+max(B2),nodata=holes,bands=3,type=source", 3},
                                     {"expr=sum(B3<B2),nodata=fill,bands=1,type=Int8", 1},
                                     {"expr=B3-B2,nodata=propagate", 2}}) {
    const Dataset result = open(name_of(options));
    ASSERT_EQ(result->GetRasterCount(), 1) << options;
    EXPECT_TRUE(matches_reference(std::string("formula,") + options, *input->GetRasterBand(own),
                                  *result->GetRasterBand(1),
                                  {input->GetRasterBand(2), input->GetRasterBand(3)}))
        << options;
  }
}

TEST_F(Formulas, AlphaMasksANamedBandsResultAndIsLeftOut) {
  const Dataset result = open(name_of("expr=max(B1,B3),type=source"));
  ASSERT_EQ(result->GetRasterCount(), 1);
  EXPECT_EQ(read(*result->GetRasterBand(1)->GetMaskBand(), Rect{20, 3, 30, 5}).values,
            std::vector(150, 0.0));
}

TEST_F(Formulas, AnInputOfOneBandNeedNotSayWhoseTheCentreIs) {
  const std::string one = write("one.tif", {.size = kTwoBlocksWide, .nodata = 0});
  EXPECT_TRUE(
      same(filtered("formula,expr=c*max(v)", one), filtered("formula,expr=c*max(B1)", one)));
}

TEST_F(Formulas, OnlyAResultOfEachBandIsDescribedAsThatBand) {
  const Dataset each = open(name_of("expr=c/2"));
  ASSERT_EQ(each->GetRasterCount(), 3);
  GDALRasterBand& green = *each->GetRasterBand(2);
  EXPECT_STREQ(green.GetDescription(), "green");
  EXPECT_EQ(green.GetColorInterpretation(), GCI_GreenBand);
  EXPECT_STREQ(green.GetMetadataItem("WAVELENGTH"), "665");
  EXPECT_STREQ(green.GetUnitType(), "");

  const Dataset mixed = filtered("formula,expr=B3-B2|max", scene);
  GDALRasterBand& band = *mixed->GetRasterBand(1);
  EXPECT_STREQ(band.GetDescription(), "");
  EXPECT_EQ(band.GetColorInterpretation(), GCI_Undefined);
  EXPECT_EQ(CSLCount(band.GetMetadata()), 1);
  EXPECT_STREQ(band.GetMetadataItem("GPUFILTER_FILTER"), "formula,expr=B3-B2 | max");
  EXPECT_EQ(band.GetMetadata("IMAGERY"), nullptr);
  EXPECT_LT(CPLStringList(band.GetMetadataDomainList()).FindString("IMAGERY"), 0);
}

TEST_F(Formulas, AStackNamesTheirBandsWithoutASourceBand) {
  const Dataset stack = filtered(
      "formula,size=[3,7],expr=mean(B1);formula,size=7,expr=max(B2);formula,expr=c,bands=3", scene);
  Strings names;
  for (GDALRasterBand* band : stack->GetBands()) names.emplace_back(band->GetDescription());
  EXPECT_EQ(names, (Strings{"formula_3", "formula_7", "formula_7_2", "blue_formula_3"}));
  EXPECT_TRUE(same(read(open(name_of("size=7,expr=max(B2)"))), read(*stack->GetRasterBand(3))));
}

TEST_F(Formulas, AChainEqualsItsLinksOneByOneAndIsRecordedInFull) {
  // Filling under an alpha band starts a second plan.
  for (const Strings& links : std::vector<Strings>{
           {"mean,bands=[3];max,bands=[1]", "formula,expr=(B1<B2||c>99?c:B1),bands=[2]"},
           {"min", "max,nodata=fill", "formula,expr=B3/mean(B1)", "formula,expr=(c<1?B1:nan)"}}) {
    std::string nested = scene;
    std::string stored = scene;
    for (const std::string& link : links) {
      nested = std::format("GPUFILTER:{}:{}", link, nested);
      stored = translate(std::format("GPUFILTER:{}:{}", link, stored))->GetDescription();
    }
    const Dataset result = open(nested);
    EXPECT_TRUE(same(open(stored), result)) << nested;
    const char* text = result->GetRasterBand(1)->GetMetadataItem("GPUFILTER_FILTER");
    EXPECT_TRUE(same(filtered(text, scene), result)) << text;
  }
}

TEST_F(Formulas, BandsThatAFormulaVoidsInDifferentPlacesHaveTheirOwnMasks) {
  const Dataset source = in_memory({2, 1}, GDT_Byte, {{1, 9}, {9, 1}});
  for (const char* text : {"formula,expr=(c>5?c:nan),type=source",
                           "formula,expr=sqrt(B1-5),type=Byte;formula,expr=sqrt(B2-5),type=Byte"}) {
    const Dataset result = filtered(text, *source);
    EXPECT_EQ(read(*result->GetRasterBand(1)->GetMaskBand()).values, (std::vector{0.0, 255.0}));
    EXPECT_EQ(read(*result->GetRasterBand(2)->GetMaskBand()).values, (std::vector{255.0, 0.0}));
  }
}

TEST_F(Formulas, OneThatReadsNoCellStillFillsTheRaster) {
  EXPECT_EQ(read(open(name_of("expr=2^3,nodata=fill"))).values,
            std::vector<double>(kTwoBlocksWide.area(), 8));
}

TEST_F(Formulas, CellSizesAreInTheBandsUnitOnlyIfThatIsALength) {
  for (const auto& [unit, side] : {std::pair{"K", 30}, {"cm", 3000}}) {
    const std::string source = write("in.tif", {.size = {3, 3}, .bands = 2}, [&](auto& dataset) {
      dataset.GetRasterBand(2)->SetUnitType(unit);
    });
    EXPECT_EQ(read(filtered("formula,expr=dx+dy+0*B2", source)).at(1, 1), 2 * side) << unit;
  }
}

TEST_F(Formulas, PreviewsSampleTheResult) {
  const std::string text = "formula,expr=B1-at(1,1),bands=2";
  const Dataset dataset = filtered(text + ",overviews=preview", scene);
  GDALRasterBand& overview = *dataset->GetRasterBand(1)->GetOverview(0);
  EXPECT_TRUE(
      same(read_resampled(*filtered(text, scene)->GetRasterBand(1), extent(overview).size()),
           read(overview)));
}

TEST_F(Formulas, FaultsAreNamed) {
  EXPECT_TRUE(wont_open(name_of("expr=B1+B5"), {"no band B5", "has 4"}));
  EXPECT_TRUE(wont_open(name_of("expr=B4"), {"B4 is alpha"}));
  EXPECT_TRUE(wont_open(name_of("expr=B1+c"), {"bands=[N]"}));
  EXPECT_TRUE(wont_open(name_of("expr=B1,bands=[1,2]"), {"bands", "one"}));
  EXPECT_TRUE(wont_open(name_of("expr=B1,bands=4"), {"alpha is never filtered"}));
  EXPECT_TRUE(wont_open(name_of("expr=B1,bands=5"), {"no band 5"}));
  EXPECT_TRUE(wont_open(name_of("expr=B1|formula,expr=B2"), {"no band B2", "has 1"}));
  const Probe many{.size = {9000, 9000}, .bands = 20};
  std::string sum = "B1";
  for (int band = 2; band <= many.bands; ++band) sum += std::format("+B{}", band);
  EXPECT_TRUE(
      wont_open(std::format("GPUFILTER:formula,size=4097,expr=max({}):{}", sum, many.name()),
                {"20 bands", "limit"}));
}

TEST_F(Formulas, APixelFunctionsSourceBandIsTheOwnBandIfThereIsOne) {
  struct Case {
    const char* arguments;
    int band;
    const char* options;
  };
  for (const auto& [arguments, band, options] :
       {Case{"expr='c&lt;9 || c>99 ? c : min(v)'", 2, "expr=(c<9||c>99?c:min(v)),bands=2"},
        {"expr='B1&amp;&amp;mean(v)>B1'", 3, "expr=B1&&mean(v)>B1,bands=3"},
        {"expr='max(B1)' nodata='Holes'", 2, "expr=max(B1),nodata=holes,bands=2"},
        {"expr='B2-B3'", 1, "expr=B2-B3"},
        {"expr='B2-B3' bands='[1]'", 3, "expr=B2-B3,bands=1"}}) {
    EXPECT_TRUE(same(read(open(name_of(options))), read(open(function(arguments, band)))))
        << arguments;
  }
  EXPECT_TRUE(same(read(*open(scene)->GetRasterBand(4)), read(open(function("expr='B1+c'", 4)))));
  EXPECT_TRUE(wont_read(function("expr='B1+c' bands='2'", 3), {"<SourceBand> 3"}));
  EXPECT_TRUE(wont_read(function("expr='c' bands='2'", 2), {"takes no bands"}));
  EXPECT_TRUE(wont_read(function("expr='c,size=5'", 1), {"expr", "at character 2"}));
}

TEST_F(Formulas, AProcessingStepsFormulaMayRunOverSeveralLines) {
  NEEDS_GDAL(3, 9);
  const Dataset processed =
      open(processed_vrt(file_element("GPUFILTER:source:" + scene),
                         filter_step("max\nformula,expr=(B1 &lt; 200\n|| B2 &lt; 200\n? B3 : nan)"),
                         processed_band("Float32")));
  EXPECT_TRUE(
      same(read(filtered("max|formula,expr=(B1<200||B2<200?B3:nan)", scene)), read(processed)));
}

}  // namespace
}  // namespace gpufilter::test
