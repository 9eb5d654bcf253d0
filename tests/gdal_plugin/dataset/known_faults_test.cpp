// Faults that users of other focal tools have reported, each with a value that rules it out.
#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"
#include "tests/gdal_plugin/vrt/vrt_text.h"

namespace gpufilter::test {
namespace {

using KnownFaults = GdalTest;

/// The filter's result at the centre of 3x3 cells that hold `base + step * (1..9)`.
double centre_of_ramp(const std::string& filter, GDALDataType type, double base, double step) {
  std::vector<double> cells(9);
  for (int i = 0; i < 9; ++i) cells[i] = base + step * (i + 1);
  return read(filtered(filter, *in_memory({3, 3}, type, {cells}))).at(1, 1);
}

TEST_F(KnownFaults, ALastBlockShorterThanTheHaloIsRight) {
  for (const int64_t rows : {17, 257}) {
    Probe probe{
        .size = {20, rows}, .block = {20, 16}, .value = [](int64_t, int64_t y, int) { return y; }};
    EXPECT_FLOAT_EQ(
        read(filtered("mean,size=15", probe.name()), Rect{10, rows - 1, 1, 1}).values[0],
        rows - 4.5);
  }
}

TEST_F(KnownFaults, OneNanDoesNotSpoilARunningSum) {
  const Dataset source = in_memory({6, 1}, GDT_Float32, {{1, kNan, 1, 1, 1, 1}});
  EXPECT_TRUE(same({{0, 0, 6, 1}, {kNan, kNan, kNan, 1, 1, 1}},
                   read(filtered("mean,size=3x1,nodata=propagate", *source))));
}

TEST_F(KnownFaults, NanIsSkippedWithoutADeclaredNodata) {
  const Dataset source = in_memory({3, 3}, GDT_Float32, {{1, 2, 3, 4, kNan, 6, 7, 8, 9}});
  EXPECT_EQ(read(filtered("sum,nodata=fill", *source)).at(1, 1), 40);
}

TEST_F(KnownFaults, VarianceDoesNotCancel) {
  EXPECT_NEAR(centre_of_ramp("stddev", GDT_Float32, 8000, 0.125), 0.3227486, 1e-6);
  EXPECT_NEAR(centre_of_ramp("stddev", GDT_Float64, 1e9, 1), 2.5819889, 1e-6);
}

TEST_F(KnownFaults, IntegersDoNotPassThroughFloat32) {
  EXPECT_EQ(centre_of_ramp("max", GDT_Int32, 16777217, 0), 16777217);
}

TEST_F(KnownFaults, AKernelIsNeitherFlippedNorNormalised) {
  EXPECT_EQ(centre_of_ramp("convolve,kernel=[[1,0,0],[0,0,0],[0,0,0]]", GDT_Byte, 0, 1), 1);
  EXPECT_EQ(centre_of_ramp("convolve,kernel=[[-2,0,0],[0,0,0],[0,0,2]]", GDT_Byte, 0, 1), 16);
}

TEST_F(KnownFaults, OffsetsDoNotOverflowPastTwoToThe31Cells) {
  Probe probe{.size = {50000, 50000}, .value = [](int64_t, int64_t, int) { return 7; }};
  EXPECT_EQ(read(filtered("mean", probe.name()), Rect{49999, 49999, 1, 1}).values[0], 7);
}

TEST_F(KnownFaults, TransparentBlackDoesNotBleed) {
  const Dataset source = in_memory({3, 1}, GDT_Byte, {{0, 200, 200}, {0, 255, 255}});
  source->GetRasterBand(2)->SetColorInterpretation(GCI_AlphaBand);
  EXPECT_EQ(read(filtered("mean,size=3x1", *source)).at(1, 0), 200);
}

TEST_F(KnownFaults, MajorityKeepsTheClasses) {
  const Dataset source = in_memory({3, 3}, GDT_Byte, {{11, 42, 11, 42, 42, 42, 11, 11, 11}});
  GDALColorTable palette;
  const GDALColorEntry blue{70, 107, 159, 255};
  palette.SetColorEntry(11, &blue);
  source->GetRasterBand(1)->SetColorTable(&palette);
  Strings names(43);
  names[11] = "Open Water";
  source->GetRasterBand(1)->SetCategoryNames(list_of(names).List());

  const Dataset result = filtered("majority", *source);
  EXPECT_EQ(read(result).at(1, 1), 11);
  EXPECT_EQ(result->GetRasterBand(1)->GetColorTable()->GetColorEntry(11)->c3, 159);
  EXPECT_STREQ(result->GetRasterBand(1)->GetCategoryNames()[11], "Open Water");
}

TEST_F(KnownFaults, TheFilterIsNotSkippedWhenZoomedOut) {
  const std::string source = write("ones.tif", {.size = {600, 600}}, [](GDALDataset& dataset) {
    dataset.GetRasterBand(1)->Fill(1);
    const int half = 2;
    dataset.BuildOverviews("NEAREST", 1, &half, 0, nullptr, nullptr, nullptr);
  });
  const std::string passed_through = "GPUFILTER:source:" + source;
  for (const std::string& name :
       and_step({"GPUFILTER:sum:" + source, "GPUFILTER:sum,overviews=preview:" + source,
                 vrt({600, 600},
                     function_band("Float32", "gpu_sum", "", simple_source(passed_through)))},
                processed_vrt(file_element(passed_through), filter_step("sum")))) {
    EXPECT_EQ(read_resampled(*open(name)->GetRasterBand(1), {300, 300}).at(150, 150), 9) << name;
  }
}

}  // namespace
}  // namespace gpufilter::test
