// The GPUFILTER: name: what opens, what is refused, and where its source is looked for.
#include "gdal_plugin/driver.h"

#include <cpl_spawn.h>
#include <gdalsubdatasetinfo.h>

#include <filesystem>

#include "core/filters/catalogue.h"
#include "core/text/filter_spec.h"
#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"
#include "tests/gdal_plugin/vrt/vrt_text.h"

namespace gpufilter::test {
namespace {

namespace fs = std::filesystem;
using Driver = GdalTest;

TEST_F(Driver, EveryFilterMatchesTheReference) {
  const std::string source = write("in.tif", {.size = {270, 261}, .bands = 2, .nodata = 0});
  const Dataset input = open(source);
  for (const FilterInfo& filter : catalogue()) {
    std::vector<GDALRasterBand*> others;
    if (filter.inputs == Inputs::all_bands) others.push_back(input->GetRasterBand(1));
    if (filter.inputs == Inputs::all_bands ||
        FilterSpec::parse(filter.example()).second_band() == 2) {
      others.push_back(input->GetRasterBand(2));
    }
    const Dataset result = filtered(example_of(filter), source);
    EXPECT_TRUE(matches_reference(example_of(filter), *input->GetRasterBand(1),
                                  *result->GetRasterBand(1), others))
        << filter.name;
  }
}

TEST_F(Driver, SizesAroundABlockAndSmallerThanTheWindowMatchTheReference) {
  for (const Size size :
       {Size{1, 1}, {3, 2}, {255, 257}, {256, 256}, {257, 255}, {1, 513}, {513, 1}}) {
    const std::string source = write("in.tif", {.size = size});
    for (const char* filter : {"median,size=7", "highpass,size=11", "mean,size=9,edge=wrap",
                               "max,size=5,edge=reflect"}) {
      EXPECT_TRUE(matches_reference(filter, *open(source)->GetRasterBand(1),
                                    *filtered(filter, source)->GetRasterBand(1)));
    }
  }
}

TEST_F(Driver, OpeningAndAdvisingComputeAndDecodeNothing) {
  Probe probe{.size = {50000, 50000}};
  const Dataset dataset = filtered("median,size=15,overviews=preview", probe.name());
  advise_all(*dataset);
  EXPECT_GT(dataset->GetRasterBand(1)->GetOverviewCount(), 0);
  EXPECT_EQ(pixels_computed(dataset), 0);
  EXPECT_EQ(report(*dataset, "DEVICE"), "none");
  EXPECT_EQ(probe.decoded_blocks, 0);
}

TEST_F(Driver, NothingIsWrittenToDiskEvenForStatistics) {
  const std::string source = write("in.tif");
  double mean = 0;
  ASSERT_EQ(filtered("max", source)
                ->GetRasterBand(1)
                ->ComputeStatistics(FALSE, nullptr, nullptr, &mean, nullptr, nullptr, nullptr),
            CE_None);
  EXPECT_NEAR(mean, 1800, 10);
  EXPECT_EQ(std::distance(fs::directory_iterator(path("")), {}), 1);
}

TEST_F(Driver, IsReadOnly) {
  const std::string name = "GPUFILTER:median:" + write("in.tif");
  EXPECT_TRUE(fails([&] { return GDALOpen(name.c_str(), GA_Update) != nullptr; }, {"read-only"}));
  EXPECT_TRUE(
      fails([&] { return GDALDeleteDataset(nullptr, name.c_str()) == CE_None; }, {"read-only"}));
  EXPECT_TRUE(fails(
      [&] { return GDALRenameDataset(nullptr, path("new.tif").c_str(), name.c_str()) == CE_None; },
      {"read-only"}));
  EXPECT_TRUE(fs::exists(path("in.tif")));
}

TEST_F(Driver, BadNamesAreRefusedWithTheCause) {
  const std::string source = write("in.tif", {.size = {9, 9}});
  EXPECT_TRUE(wont_open("GPUFILTER:meedian:" + source, {"meedian", "median"}));
  EXPECT_TRUE(wont_open("GPUFILTER:median,size=4:" + source, {"size", "odd"}));
  EXPECT_TRUE(wont_open("GPUFILTER:median,size=303:" + source, {"301"}));
  EXPECT_TRUE(wont_open("GPUFILTER:median,bands=[2]:" + source, {"bands", "no band 2"}));
  EXPECT_TRUE(wont_open("GPUFILTER:median:" + path("absent.tif"), {"absent.tif", "No such file"}));
  EXPECT_TRUE(wont_open("GPUFILTER:median", {"GPUFILTER:"}));
}

TEST_F(Driver, BadSettingsAreRefusedByName) {
  const std::string name = "GPUFILTER:median:" + write("in.tif", {.size = {9, 9}});
  for (const char* key : {"GPUFILTER_DEVICE", "GPUFILTER_GPU_MEMORY", "GDAL_NUM_THREADS"}) {
    const Setting bad(key, "plenty");
    EXPECT_TRUE(wont_open(name, {key, "plenty"}));
  }
}

TEST_F(Driver, ComplexInputIsRefusedWithANameThatWorks) {
  const std::string source = write("in.tif", {.size = {20, 20}, .type = GDT_CInt16});
  const std::string amplitude = "DERIVED_SUBDATASET:AMPLITUDE:" + source;
  EXPECT_TRUE(wont_open("GPUFILTER:lee:" + source, {"complex", amplitude}));
  EXPECT_TRUE(matches_reference("lee", *open(amplitude)->GetRasterBand(1),
                                *filtered("lee", amplitude)->GetRasterBand(1)));
}

TEST_F(Driver, OddPathsSurviveNamesAndVrts) {
  for (const char* file :
       {"a b,c=d.tif", "x:y:z.tif", "it's \"new\" & <old>.tif", "высота 高度.tif"}) {
    const std::string source = write(file, {.size = {20, 20}});
    const std::string name = "GPUFILTER:median:" + source;
    EXPECT_TRUE(matches_reference("median", *open(source)->GetRasterBand(1),
                                  *open(name)->GetRasterBand(1)));
    EXPECT_TRUE(same(open(name), translate(name, {"-of", "VRT"}))) << file;
  }
}

TEST_F(Driver, AVrtThatIsMovedWithItsSourceStillReads) {
  // The last two names also occur in the part before the path.
  for (const std::string file : {"in.tif", "source", "median"}) {
    fs::create_directory(path("old"));
    const Size size{40, 30};
    const Cells expected = read(filtered("median", write("old/" + file, {.size = size})));
    write_text(
        "old/name.vrt",
        vrt(size, plain_band("UInt16", simple_source("GPUFILTER:median:" + file, "", true))));
    write_text("old/function.vrt",
               vrt(size, function_band("UInt16", "gpu_median", "",
                                       simple_source("GPUFILTER:source:" + file, "", true))));
    write_text("old/step.vrt", processed_vrt(file_element("GPUFILTER:source:" + file, true),
                                             filter_step("median")));
    fs::rename(path("old"), path("new " + file));
    for (const std::string& moved : and_step({"/name.vrt", "/function.vrt"}, "/step.vrt")) {
      EXPECT_TRUE(same(expected, read(open(path("new " + file).append(moved))))) << file << moved;
    }
  }
}

TEST_F(Driver, ThePathOfANestedNameIsItsInnermostFile) {
  const auto moved = [](const char* name) {
    const std::unique_ptr<GDALSubdatasetInfo> info(GDALGetSubdatasetInfo(name));
    return info ? info->ModifyPathComponent("/d/" + info->GetPathComponent()) : "";
  };
  EXPECT_EQ(moved("GPUFILTER:max:GPUFILTER:min:a.tif"), "GPUFILTER:max:GPUFILTER:min:/d/a.tif");
  EXPECT_EQ(moved("GPUFILTER:max:GTIFF_DIR:2:a.tif"), "GPUFILTER:max:GTIFF_DIR:2:/d/a.tif");
  EXPECT_EQ(moved("GPUFILTER:max:vrt://a.tif?bands=1"), "GPUFILTER:max:vrt:///d/a.tif?bands=1");
  EXPECT_EQ(moved("GPUFILTER:lee:DERIVED_SUBDATASET:AMPLITUDE:a.tif"),
            "GPUFILTER:lee:DERIVED_SUBDATASET:AMPLITUDE:/d/a.tif");
  EXPECT_EQ(moved("GPUFILTER:max:<VRTDataset/>"), "");
}

TEST_F(Driver, RegisteringTwiceChangesNothing) {
  const int drivers = GDALGetDriverCount();
  const Messages messages;
  GDALRegister_GPUFILTER();
  GDALAllRegister();
  EXPECT_EQ(GDALGetDriverCount(), drivers);
  EXPECT_EQ(messages.errors, Strings());
}

TEST_F(Driver, GdalTranslateLoadsThePluginAndFiltersThroughEveryWayIn) {
  if (!CPLGetConfigOption("GDAL_DRIVER_PATH", nullptr))
    GTEST_SKIP() << "GDAL_DRIVER_PATH is not set";
  const Sample sample;
  const std::string source = write("in.tif", sample);
  const std::string passed_through = "GPUFILTER:source:" + source;
  const Cells expected = read(filtered("median,size=5", source));
  for (const std::string& name : and_step(
           {"GPUFILTER:median,size=5:" + source,
            vrt(sample.size,
                function_band("UInt16", "gpu_median", "size='5'", simple_source(passed_through)))},
           processed_vrt(file_element(passed_through), filter_step("median,size=5")))) {
    const CPLStringList command = list_of(Strings{"gdal_translate", "-q", name, path("out.tif")});
    ASSERT_EQ(CPLSpawn(command.List(), nullptr, nullptr, TRUE), 0) << name;
    EXPECT_TRUE(same(expected, read(open(path("out.tif"))))) << name;
  }
}

}  // namespace
}  // namespace gpufilter::test
