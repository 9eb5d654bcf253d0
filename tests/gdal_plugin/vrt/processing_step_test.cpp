// The GPUFilter step of a VRTProcessedDataset.
#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"
#include "tests/gdal_plugin/vrt/vrt_text.h"

namespace gpufilter::test {
namespace {

constexpr const char* kStepRemedy = "must be the first step";
constexpr const char* kDoubling =
    "<Step><Algorithm>BandAffineCombination</Algorithm>"
    "<Argument name='coefficients_1'>0,2</Argument></Step>";

class ProcessingStep : public GdalTest {
  void SetUp() override { NEEDS_GDAL(3, 9); }
};

using OlderGdal = GdalTest;

std::string passed_through(const std::string& source) {
  return file_element("GPUFILTER:source:" + source);
}

TEST_F(OlderGdal, NamesTheVersionThatAStepOrOutputBandsNeed) {
  const std::string source = write("in.tif");
  const std::string name = write_text(
      "step.vrt", processed_vrt(passed_through(source), filter_step("highpass"), kBandsOfLastStep));
  if (plugin::kHasOutputBands) {
    EXPECT_TRUE(same(read(filtered("highpass", source)), read(open(name))));
  } else {
    EXPECT_TRUE(wont_open(name, {GPUFILTER_HAS_PROCESSING_STEP ? "GDAL 3.11" : "GDAL 3.9"}));
  }
}

TEST_F(ProcessingStep, GivesTheDriversPixelsAndNodata) {
  const std::string source = write("in.tif", {.bands = 3, .nodata = 0});
  const std::string median =
      write_text("median.vrt", processed_vrt(passed_through(source), filter_step("median,size=5")));
  const Dataset expected = filtered("median,size=5", source);
  for (int band = 1; band <= 3; ++band) {
    EXPECT_TRUE(
        same(read(*expected->GetRasterBand(band)), read(*translate(median)->GetRasterBand(band))));
  }
  EXPECT_TRUE(same(expected,
                   open(processed_vrt(passed_through(source), filter_step("median,size=5"), ""))));
  const Strings crop{"-srcwin", "250", "3", "77", "300", "-b", "2"};
  EXPECT_TRUE(same(read(translate("GPUFILTER:median,size=5:" + source, crop)),
                   read(translate(median, crop))));
}

TEST_F(ProcessingStep, TakesAChainAndSetsTheTypeAndBands) {
  const std::string source = write("in.tif", {.bands = 3});
  const Dataset dataset =
      open(processed_vrt(passed_through(source), filter_step("median,bands=[3] | highpass,size=9"),
                         plugin::kHasOutputBands ? kBandsOfLastStep : processed_band("Float32")));
  ASSERT_EQ(dataset->GetRasterCount(), 1);
  EXPECT_EQ(dataset->GetRasterBand(1)->GetRasterDataType(), GDT_Float32);
  EXPECT_TRUE(same(read(filtered("highpass,size=9", "GPUFILTER:median,bands=[3]:" + source)),
                   read(dataset)));
}

TEST_F(ProcessingStep, APointwiseStepMayFollow) {
  const std::string source = write("in.tif");
  Cells expected = read(filtered("max", source));
  for (double& value : expected.values) value *= 2;
  EXPECT_TRUE(same(
      expected, read(open(processed_vrt(passed_through(source), filter_step("max") + kDoubling)))));
}

TEST_F(ProcessingStep, AFollowingStepGetsTheNodataValueOfEachBand) {
  const std::string source = write("in.tif", {.bands = 3, .nodata = 5000});
  const auto doubled = [&](const char* filter) {
    return processed_vrt(
        passed_through(source),
        filter_step(filter) +
            "<Step><Algorithm>BandAffineCombination</Algorithm><Argument name='coefficients_1'>" +
            (std::string_view(filter) == "max" ? "0,0,0,2" : "0,2") + "</Argument></Step>",
        processed_band("UInt16", "<NoDataValue>9</NoDataValue>"));
  };
  Cells expected = read(filtered("max,bands=3", source));
  for (double& value : expected.values) value = value == 5000 ? 9 : 2 * value;
  EXPECT_TRUE(same(expected, read(open(doubled("max,bands=3")))));
  if (!plugin::kHasOutputBands) {
    EXPECT_TRUE(wont_open(doubled("max"), {"several bands", "GDAL 3.11"}));
    return;
  }
  for (const int band : {1, 2}) {
    const Cells other = read(*open(source)->GetRasterBand(band));
    for (size_t i = 0; i < other.values.size(); ++i) {
      if (other.values[i] == 5000) expected.values[i] = 9;
    }
  }
  EXPECT_TRUE(same(expected, read(open(doubled("max")))));
}

TEST_F(ProcessingStep, InvalidCellsTakeTheOutputBandsNodataValue) {
  const std::string source = write("in.tif", {.type = GDT_Int16, .nodata = -9999});
  Cells expected = read(filtered("mean", source));
  for (double& value : expected.values) value = std::isnan(value) ? -1234 : value;
  EXPECT_TRUE(same(
      expected, read(open(processed_vrt(
                    passed_through(source), filter_step("mean"),
                    "<VRTRasterBand band='1' dataType='Float32' subClass='VRTProcessedRasterBand'>"
                    "<NoDataValue>-1234</NoDataValue></VRTRasterBand>")))));
}

TEST_F(ProcessingStep, GivesTrueValuesWhereGdalUnscalesTheInput) {
  NEEDS_GDAL(3, 11);
  const std::string source = write("in.tif", {.nodata = 0}, [](GDALDataset& dataset) {
    dataset.GetRasterBand(1)->SetScale(0.25);
    dataset.GetRasterBand(1)->SetOffset(100);
  });
  Cells expected = read(filtered("max", source));
  for (double& value : expected.values) value = value == 0 ? kNan : value * 0.25 + 100;
  EXPECT_TRUE(
      same(expected, read(open(processed_vrt(passed_through(source), filter_step("max"))))));
}

TEST_F(ProcessingStep, WorksUnderForcedCaching) {
  const std::string source = write("in.tif");
  const Cells expected = read(filtered("max", source));
  const Setting forced("GDAL_FORCE_CACHING", "YES");
  EXPECT_TRUE(
      same(expected, read(open(processed_vrt(passed_through(source), filter_step("max"))))));
}

// GDAL itself caches nothing of such a read.
TEST_F(ProcessingStep, CachesBandsThatAreReadTogether) {
  const Setting threads("GDAL_NUM_THREADS", "1");
  constexpr int kSide = 512;
  Probe probe{.size = {kSide, kSide}, .bands = 3};
  const Dataset dataset = open(processed_vrt(passed_through(probe.name()), filter_step("mean")));
  std::vector<float> cells(probe.size.area() * probe.bands);
  ASSERT_EQ(dataset->RasterIO(GF_Read, 0, 0, kSide, kSide, cells.data(), kSide, kSide, GDT_Float32,
                              probe.bands, nullptr, 0, 0, 0),
            CE_None);
  EXPECT_GE(GDALGetCacheUsed64(), cells.size() * sizeof(float));
}

TEST_F(ProcessingStep, CachesOneBandOnceItIsReadAgainPastGdalsCache) {
  NEEDS_GDAL(3, 11);  // before it, every read goes through the cache
  const Setting threads("GDAL_NUM_THREADS", "1");
  constexpr int kSide = 512;
  Probe probe{.size = {kSide, kSide}};
  const Dataset dataset = open(processed_vrt(passed_through(probe.name()), filter_step("mean")));
  std::vector<float> cells(probe.size.area());
  constexpr GSpacing kCell = sizeof(float);
  for (int round = 0; round < 2; ++round) {
    ASSERT_EQ(dataset->RasterIO(GF_Read, 0, 0, kSide, kSide, cells.data(), kSide, kSide,
                                GDT_Float32, 1, nullptr, kCell, kCell * kSide, kCell),
              CE_None);
  }
  EXPECT_GE(GDALGetCacheUsed64(), cells.size() * kCell);
}

TEST_F(ProcessingStep, ItsDatasetRemainsTheVrtDrivers) {
  const std::string name =
      write_text("max.vrt", processed_vrt(passed_through(write("in.tif")), filter_step("max")));
  EXPECT_STREQ(open(name)->GetDriverName(), "VRT");
  EXPECT_EQ(GDALIdentifyDriver(name.c_str(), nullptr), GDALGetDriverByName("VRT"));
  const CPLStringList ours = list_of(Strings{"GPUFILTER"});
  EXPECT_FALSE(Dataset(GDALDataset::Open(name.c_str(), GDAL_OF_RASTER, ours.List())));
}

TEST_F(ProcessingStep, RefusesAPlainInput) {
  const std::string source = write("in.tif");
  const std::string plain = processed_vrt(file_element(source), filter_step("max"));
  EXPECT_TRUE(wont_open(plain, {kStepRemedy, "GPUFILTER:source:"}));

  // Nor does a pass-through dataset that happens to be open stand in for the input.
  const Dataset unrelated = filtered("source", write("other.tif", {.seed = 2}));
  static_cast<void>(read(unrelated));
  EXPECT_TRUE(wont_read(plain, {kStepRemedy}));
}

TEST_F(ProcessingStep, RefusesToFollowAnotherStep) {
  const std::string source = write("in.tif");
  EXPECT_TRUE(wont_read(processed_vrt(passed_through(source), kDoubling + filter_step("max")),
                        {kStepRemedy}));
  EXPECT_TRUE(
      wont_open(processed_vrt(passed_through(source), filter_step("min") + filter_step("max")),
                {kStepRemedy}));
}

TEST_F(ProcessingStep, RefusesABadFilterAtOpening) {
  EXPECT_TRUE(wont_open(processed_vrt(passed_through(write("in.tif")), filter_step("max,size=2")),
                        {"size", "odd"}));
}

/// A step on a raster whose rows of blocks take 8 MB, in a pass long enough to stay out of the
/// cache.
class LongPass : public GdalTest {
 protected:
  static constexpr int64_t kRowBytes = 8 << 20;

  void SetUp() override {
    NEEDS_GDAL(3, 9);
    dataset = open(processed_vrt(passed_through(probe.name()), filter_step("max")));
  }

  /// Reads rows of blocks, each in requests of that height.
  void read_rows(int count, int height = 256) {
    std::vector<uint16_t> cells(probe.size.width * height);
    const int width = dataset->GetRasterXSize();
    for (const int end = y + 256 * count; y < end; y += height) {
      ASSERT_EQ(band().RasterIO(GF_Read, 0, y, width, height, cells.data(), width, height,
                                GDT_UInt16, 0, 0),
                CE_None);
    }
  }

  [[nodiscard]] GDALRasterBand& band() const { return *dataset->GetRasterBand(1); }

  static bool is_cached(GDALRasterBand& band, int row) {
    GDALRasterBlock* block = band.TryGetLockedBlockRef(0, row);
    if (block) block->DropLock();
    return block != nullptr;
  }

  // Workers would put the source's blocks in the cache for a moment.
  Setting threads{"GDAL_NUM_THREADS", "1"};
  Probe probe{.size = {16384, 100000}, .value = nullptr};
  Dataset dataset;
  int y = 0;
};

TEST_F(LongPass, CachesItsFirstRowsOnlyOnce) {
  read_rows(2);
  EXPECT_GE(GDALGetCacheUsed64(), 2 * kRowBytes);
  EXPECT_LT(GDALGetCacheUsed64(), 3 * kRowBytes);
}

TEST_F(LongPass, KeepsNoBlocksForAReaderThatTakesEachOnce) {
  read_rows(6);
  EXPECT_LT(GDALGetCacheUsed64(), kRowBytes / 4);
}

// So GDAL copies a raster to tiles that are taller than its blocks.
TEST_F(LongPass, KeepsNoBlocksForAReaderOfSwathsNarrowerThanTheRaster) {
  for (int top = 0; top < 2048; top += 512) {
    for_each_piece({0, top, probe.size.width, 512}, {5120, 512},
                   [&](const Rect& swath) { EXPECT_TRUE(can_read(*dataset, swath)); });
  }
  EXPECT_LT(GDALGetCacheUsed64(), kRowBytes / 4);
}

TEST_F(LongPass, KeepsTheRowForAReaderThatComesBackToIt) {
  read_rows(5);
  read_rows(2, 64);
  EXPECT_TRUE(is_cached(band(), 6));
}

TEST_F(LongPass, SparesTheBlocksOfADatasetThatIsReadAlongside) {
  Probe other{.size = {256, 256}, .value = nullptr};
  const Dataset alongside = open(other.name());
  for (int row = 0; row < 8; ++row) {
    ASSERT_TRUE(can_read(*alongside));
    read_rows(1);
  }
  EXPECT_TRUE(is_cached(*alongside->GetRasterBand(1), 0));
}

TEST_F(LongPass, SparesTheBlocksOfAnIdleDatasetEvenInACacheSmallerThanThePass) {
  const CacheSize cache(64);
  Probe other{.size = {256, 256}, .value = nullptr};
  const Dataset idle = open(other.name());
  ASSERT_TRUE(can_read(*idle));
  read_rows(12);
  EXPECT_TRUE(is_cached(*idle->GetRasterBand(1), 0));
}

TEST_F(LongPass, SparesTheBlocksOfAnotherHandleOnTheSameVrt) {
  const std::string name =
      write_text("max.vrt", processed_vrt(passed_through(probe.name()), filter_step("max")));
  dataset = open(name);
  const Dataset twin = open(name);
  ASSERT_TRUE(can_read(*twin, Rect{0, 0, 1, 1}));
  read_rows(6);
  EXPECT_FALSE(is_cached(band(), 0));
  EXPECT_TRUE(is_cached(*twin->GetRasterBand(1), 0));
}

TEST_F(LongPass, FreesABlockOnlyOnceTheCallerHasUnlockedIt) {
  GDALRasterBlock* locked = band().GetLockedBlockRef(0, 0);
  ASSERT_NE(locked, nullptr);
  read_rows(6);
  EXPECT_TRUE(is_cached(band(), 0));
  locked->DropLock();
  read_rows(1);
  EXPECT_FALSE(is_cached(band(), 0));
}

TEST_F(LongPass, LeavesAloneAProcessedVrtThatOnlyHoldsTheSteps) {
  // GDAL opens an input that is written in place without asking any driver.
  dataset = open(processed_vrt(processed_vrt(passed_through(probe.name()), filter_step("max")),
                               kDoubling, processed_band("UInt16")));
  read_rows(6);
  EXPECT_TRUE(is_cached(band(), 0));
}

}  // namespace
}  // namespace gpufilter::test
