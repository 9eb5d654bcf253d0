// The gpu_NAME pixel functions: the driver's pixels under every reader, or an error.
#include <gdal_utils.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text/filter_spec.h"
#include "gdal_plugin/support/xml.h"
#include "tests/gdal_plugin/support.h"
#include "tests/gdal_plugin/vrt/vrt_text.h"

#if GPUFILTER_HAS_COMMAND
#include <gdalalgorithm.h>
#endif

namespace gpufilter::test {
namespace {

constexpr Size kSize{600, 530};
constexpr const char* kRemedy = "GPUFILTER:source:in.tif</SourceFilename>";

class PixelFunction : public GdalTest {
 protected:
  [[nodiscard]] static std::string median_of(const std::string& sources, Size size = kSize) {
    return vrt(size, function_band("UInt16", "gpu_median", "size='5'", sources));
  }

  /// Where a function isn't told the window's place, such a VRT is refused on opening.
  [[nodiscard]] static testing::AssertionResult refused(const std::string& name,
                                                        std::string_view words,
                                                        std::optional<Rect> window = {}) {
    if (!plugin::kHasWindowOffsets) return wont_open(name, {"gpu_median", kRemedy});
    return fails([&] { return can_read(*open(name), window); }, {words, kRemedy});
  }

  std::string source = write("in.tif");
  std::string passed_through = "GPUFILTER:source:" + source;
  std::string named = "GPUFILTER:median,size=5:" + source;
};

TEST_F(PixelFunction, ThereIsOneForEveryFilterAndAlias) {
  const Size size{40, 30};
  const std::string small = write("small.tif", {.size = size, .bands = 2, .nodata = 0});
  for (const FilterInfo& filter : catalogue()) {
    const Dataset expected = filtered(example_of(filter), small);
    std::string arguments;
    for (const auto& [key, value] : FilterSpec::parse(example_of(filter)).options()) {
      arguments.append(key).append("='").append(value).append("' ");
    }
    Strings names = filter.aliases;
    names.push_back(filter.name);
    for (const std::string& name : names) {
      const char* type = GDALGetDataTypeName(expected->GetRasterBand(1)->GetRasterDataType());
      const Dataset actual =
          open(vrt(size, function_band(type, "gpu_" + name, arguments,
                                       simple_source("GPUFILTER:source:" + small))));
      EXPECT_TRUE(same(read(expected), read(actual))) << name;
    }
  }
}

TEST_F(PixelFunction, GivesTheDriversPixelsUnderEveryWriter) {
  const std::string median = write_text("median.vrt", median_of(simple_source(passed_through)));
  const std::string highpass = write_text(
      "highpass.vrt",
      vrt(kSize, function_band("Float32", "gpu_highpass", "size='51'",
                               "<NoDataValue>nan</NoDataValue>" + simple_source(passed_through))));
  for (const Strings& arguments :
       std::vector<Strings>{{},
                            {"-co", "TILED=YES", "-co", "BLOCKXSIZE=48", "-co", "BLOCKYSIZE=80"},
                            {"-of", "COG"},
                            {"-srcwin", "250", "3", "77", "300"},
                            {"-outsize", "50%", "50%"},
                            {"-outsize", "133", "71", "-r", "average"},
                            {"-outsize", "900", "700", "-r", "cubic"}}) {
    SCOPED_TRACE(testing::PrintToString(arguments));
    EXPECT_TRUE(same(translate(named, arguments), translate(median, arguments)));
    EXPECT_TRUE(same(translate("GPUFILTER:highpass,size=51:" + source, arguments),
                     translate(highpass, arguments)));
  }
  EXPECT_TRUE(same(open(named), translate(median, {"-of", "PNG"})));
  const Strings warping{"-t_srs", "EPSG:4326", "-r", "bilinear", "-multi", "-wm", "1"};
  EXPECT_TRUE(same(warp(named, warping), warp(median, warping)));
}

// Older GDALs convert the source to the reader's type, and take short cuts to a VRT's sources.
TEST_F(PixelFunction, GivesTheDriversPixelsInAnyTypeAndInStatisticsAndOverviews) {
  const std::string median =
      write_text("median.vrt",
                 median_of(simple_source(passed_through, placement(whole(kSize), whole(kSize)))));
  for (const char* type : {"Byte", "Int16", "Float64"}) {
    EXPECT_TRUE(same(translate(named, {"-ot", type}), translate(median, {"-ot", type}))) << type;
  }
  const Dataset copy = translate(named);
  const Dataset dataset = open(median);
  const auto figures = [](GDALRasterBand& band) {
    std::array<double, 6> all{};
    EXPECT_EQ(band.ComputeRasterMinMax(FALSE, &all[4]), CE_None);
    EXPECT_EQ(
        band.ComputeStatistics(FALSE, all.data(), &all[1], &all[2], &all[3], nullptr, nullptr),
        CE_None);
    for (double& figure : all) figure = std::round(figure * 1e4);
    return all;
  };
  EXPECT_EQ(figures(*dataset->GetRasterBand(1)), figures(*copy->GetRasterBand(1)));
  const int half = 2;
  for (GDALDataset* each : {copy.get(), dataset.get()}) {
    ASSERT_EQ(each->BuildOverviews("AVERAGE", 1, &half, 0, nullptr, nullptr, nullptr), CE_None);
  }
  EXPECT_TRUE(same(read(*copy->GetRasterBand(1)->GetOverview(0)),
                   read(*dataset->GetRasterBand(1)->GetOverview(0))));
}

TEST_F(PixelFunction, ReadsSingleColumnsAndRows) {
  const Cells expected = read(open(named));
  const Dataset dataset = open(median_of(simple_source(passed_through)));
  for (const Rect& rect : {Rect{256, 0, 1, 530}, Rect{0, 255, 600, 1}, Rect{599, 529, 1, 1}}) {
    EXPECT_TRUE(same(expected.crop(rect), read(dataset, rect)));
  }
}

TEST_F(PixelFunction, ACroppingSourceGivesThatCropOfTheResult) {
  const Rect crop{200, 100, 300, 250};
  const Dataset dataset = open(
      median_of(simple_source(passed_through, placement(crop, {0, 0, 300, 250})), crop.size()));
  EXPECT_TRUE(same(read(open(named), crop), read(dataset)));
}

TEST_F(PixelFunction, BandsThatShareASourceKeepTheirOwnFilters) {
  const Dataset dataset = open(
      vrt(kSize, function_band("UInt16", "gpu_max", "", simple_source(passed_through)) +
                     function_band("UInt16", "gpu_max", "size='9'", simple_source(passed_through)) +
                     plain_band("UInt16", simple_source(passed_through))));
  EXPECT_TRUE(same(read(filtered("max", source)), read(*dataset->GetRasterBand(1))));
  EXPECT_TRUE(same(read(filtered("max,size=9", source)), read(*dataset->GetRasterBand(2))));
  EXPECT_TRUE(same(read(open(source)), read(*dataset->GetRasterBand(3))));
}

TEST_F(PixelFunction, TheNodataOptionSurvivesABandWithANodataValue) {
  const std::string holes = write("holes.tif", {.nodata = 0});
  const Dataset dataset =
      open(vrt(kSize, function_band("UInt16", "gpu_median", "nodata='fill'",
                                    "<NoDataValue>0</NoDataValue>" +
                                        simple_source("GPUFILTER:source:" + holes))));
  EXPECT_TRUE(same(filtered("median,nodata=fill", holes), dataset));
}

/// What gdalbuildvrt -pixel-function makes. Before it has that option, the function is put in here.
Dataset build_vrt(const std::string& source, const std::string& function, const char* size = "3") {
  const Strings arguments =
      GPUFILTER_GDAL_FROM(3, 12)
          ? Strings{"-pixel-function", function, "-pixel-function-arg", std::string("size=") + size}
          : Strings{};
  const std::unique_ptr<GDALBuildVRTOptions, decltype(&GDALBuildVRTOptionsFree)> options(
      GDALBuildVRTOptionsNew(list_of(arguments).List(), nullptr), GDALBuildVRTOptionsFree);
  const char* name = source.c_str();
  Dataset built(
      GDALDataset::FromHandle(GDALBuildVRT("", 1, nullptr, &name, options.get(), nullptr)));
  if (!arguments.empty()) return built;
  const CPLXMLTreeCloser tree = plugin::tree_of_vrt(built.get());
  for (CPLXMLNode* band : plugin::children(tree.get(), "VRTRasterBand")) {
    CPLSetXMLValue(band, "#subClass", "VRTDerivedRasterBand");
    CPLSetXMLValue(band, "PixelFunctionType", function.c_str());
    CPLSetXMLValue(band, "PixelFunctionArguments.#size", size);
  }
  return open(plugin::serialized(tree.get()));
}

TEST_F(PixelFunction, WorksInGdalbuildvrtWithNodataOrAlpha) {
  const std::string holes = write("holes.tif", {.type = GDT_Byte, .bands = 3, .nodata = 0});
  EXPECT_TRUE(same(filtered("median,size=5", holes),
                   build_vrt("GPUFILTER:source:" + holes, "gpu_median", "5")));

  const std::string rgba =
      write("rgba.tif", {.type = GDT_Byte, .bands = 4},
            [](GDALDataset& dataset) { fill(*dataset.GetRasterBand(4), {100, 200, 300, 90}, 0); });
  EXPECT_TRUE(same(filtered("median,size=5", rgba),
                   build_vrt("GPUFILTER:source:" + rgba, "gpu_median", "5")));
}

TEST_F(PixelFunction, InvalidCellsTakeTheNodataValueThatGdalbuildvrtDeclares) {
  const std::string holes = write("holes.tif", {.type = GDT_Float32, .nodata = -9999});
  Cells expected = read(filtered("mean", holes));
  for (double& value : expected.values) value = std::isnan(value) ? -9999 : value;
  EXPECT_TRUE(same(expected, read(build_vrt("GPUFILTER:source:" + holes, "gpu_mean"))));
}

TEST_F(PixelFunction, NanVoidsTakeAnIntegerBandsNodataValue) {
  const std::string holes = write("holes.tif", {.type = GDT_Float32, .nodata = kNan});
  std::string skipping = complex_source("GPUFILTER:source:" + holes, "<NODATA>nan</NODATA>");
  if (!GPUFILTER_GDAL_FROM(3, 12)) {
    // These convert the source to the reader's type.
    const std::string remedy = "<SourceTransferType>Float32</SourceTransferType>";
    EXPECT_TRUE(wont_read(vrt(kSize, function_band("Int32", "gpu_count", "", skipping)), {remedy}));
    skipping += remedy;
  }
  const Dataset counts = open(vrt(
      kSize, function_band("Int32", "gpu_count", "", "<NoDataValue>-1</NoDataValue>" + skipping)));
  EXPECT_TRUE(same(filtered("count", holes), counts));

  Cells expected = read(counts);
  std::ranges::replace(expected.values, -1, kNan);
  EXPECT_TRUE(same(expected, read(build_vrt("GPUFILTER:source:" + holes, "gpu_count"))));
}

#if GPUFILTER_HAS_COMMAND
TEST_F(PixelFunction, WorksInGdalRasterCalc) {
  const auto calc = GDALGlobalAlgorithmRegistry::GetSingleton().Instantiate("raster", "calc");
  ASSERT_TRUE(calc->ParseCommandLineArguments({"-i", "A=" + passed_through, "--dialect", "builtin",
                                               "--calc", "gpu_median(size=5)", "--ot", "UInt16",
                                               "-o", path("calc.tif")}));
  ASSERT_TRUE(calc->Run() && calc->Finalize());
  EXPECT_TRUE(same(read(open(named)), read(open(path("calc.tif")))));
}
#endif

TEST_F(PixelFunction, RefusesAPlainSource) {
  EXPECT_TRUE(refused(median_of(simple_source(source)), "gpu_median"));
}

TEST_F(PixelFunction, DoesNotTakeAnEarlierReadersNoteForItsOwn) {
  const Dataset earlier = open(passed_through);
  static_cast<void>(read(earlier));
  // With a list of drivers, ours has no say in opening it.
  const std::string name = median_of(simple_source(write("other.tif", {.seed = 2})));
  const Dataset dataset(
      GDALDataset::Open(name.c_str(), GDAL_OF_RASTER, list_of(Strings{"VRT"}).List()));
  EXPECT_TRUE(fails([&] { return can_read(*dataset); }, {kRemedy}));
}

TEST_F(PixelFunction, RefusesSeveralSources) {
  EXPECT_TRUE(refused(median_of(simple_source(passed_through) + simple_source(passed_through)),
                      "2 sources"));
}

TEST_F(PixelFunction, RefusesAMosaicEvenWhereAWindowTouchesOneSource) {
  const Size both{600, 1060};
  const std::string tiles =
      simple_source(passed_through, placement({0, 0, 600, 530}, {0, 0, 600, 530})) +
      simple_source(passed_through, placement({0, 0, 600, 530}, {0, 530, 600, 530}));
  const std::string mosaic = write_text("mosaic.vrt", vrt(both, plain_band("UInt16", tiles)));
  for (const std::string& sources :
       {tiles + "<SkipNonContributingSources>true</SkipNonContributingSources>",
        simple_source(mosaic)}) {
    EXPECT_TRUE(refused(median_of(sources, both), "only a part", Rect{0, 530, 600, 99}));
    // A file, where the function is far from the start.
    const std::string file = write_text(
        "long.vrt",
        vrt(both, std::string(5000, ' ') + function_band("UInt16", "gpu_median", "", sources)));
    EXPECT_TRUE(refused(file, "only a part", Rect{0, 530, 600, 99}));
  }
}

TEST_F(PixelFunction, RefusesASourceThatChangesValues) {
  for (const char* change : {"<ScaleRatio>2</ScaleRatio>", "<ScaleOffset>1</ScaleOffset>",
                             "<LUT>0:0,1990:1990,1991:0</LUT>", "<NODATA>77</NODATA>"}) {
    EXPECT_TRUE(
        wont_read(median_of(complex_source(passed_through, change)), {"other values", kRemedy}))
        << change;
  }
}

TEST_F(PixelFunction, RefusesASourceThatCoversOnlyPartOfTheBand) {
  const std::string shifted =
      median_of(simple_source(passed_through, placement({0, 0, 600, 530}, {100, 0, 600, 530})));
  EXPECT_TRUE(wont_read(shifted, {"only a part", kRemedy}));
  EXPECT_TRUE(fails([&] { return can_read(*open(shifted), Rect{0, 0, 50, 50}); }, {kRemedy}));
}

TEST_F(PixelFunction, RefusesBadArgumentsByName) {
  const auto with = [&](const char* arguments) {
    return vrt(kSize,
               function_band("UInt16", "gpu_median", arguments, simple_source(passed_through)));
  };
  EXPECT_TRUE(wont_read(with("size='4'"), {"size", "odd"}));
  EXPECT_TRUE(wont_read(with("sise='5'"), {"sise", "size"}));
  EXPECT_TRUE(wont_read(with("bands='[1]'"), {"SourceBand"}));
}

TEST_F(PixelFunction, RefusesForcedCaching) {
  const Setting forced("GDAL_FORCE_CACHING", "YES");
  EXPECT_TRUE(wont_read(median_of(simple_source(passed_through)),
                        {"GDAL_FORCE_CACHING", "GPUFILTER:median:"}));
}

TEST_F(PixelFunction, ThePassThroughIsTheSourceUnchanged) {
  const std::string rich = write("rich.tif", {.type = GDT_Int16, .bands = 3, .nodata = -5});
  const Dataset dataset = filtered("source", rich);
  EXPECT_TRUE(same(open(rich), dataset));
  EXPECT_TRUE(same(read_resampled(*open(rich)->GetRasterBand(2), {100, 90}, GRIORA_Average),
                   read_resampled(*dataset->GetRasterBand(2), {100, 90}, GRIORA_Average)));
  EXPECT_TRUE(same(open(named), filtered("source", named)));

  // Large enough for the workers to share the copy, by columns and by rows.
  for (const Strings& layout : {Strings{"TILED=YES"}, Strings{}}) {
    const std::string large = write("large.tif", {.size = {2100, 900}, .options = layout});
    const Rect window{30, 7, 2060, 890};
    EXPECT_TRUE(same(read(open(large), window), read(filtered("source", large), window)));
  }
}

}  // namespace
}  // namespace gpufilter::test
