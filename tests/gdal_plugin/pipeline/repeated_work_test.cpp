// Nothing is computed or decoded many times over, however a source is wrapped or read.
#include <fstream>

#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"
#include "tests/gdal_plugin/vrt/vrt_text.h"

namespace gpufilter::test {
namespace {

class RepeatedWork : public GdalTest {
  Setting threads_{"GDAL_NUM_THREADS", "16"};
};

/// By this process, from any file.
int64_t bytes_read() {
  std::string label;
  int64_t bytes = 0;
  std::ifstream("/proc/self/io") >> label >> bytes;
  return bytes;
}

TEST_F(RepeatedWork, AChainOfWrappingFiltersIsOnePass) {
  Probe probe{.size = {21600, 540}, .type = GDT_Float32, .value = nullptr};
  std::string name = probe.name();
  for (int i = 0; i < 4; ++i) name.insert(0, "GPUFILTER:max,size=5,edge=wrap:");
  const Dataset dataset = open(name);
  EXPECT_TRUE(can_read(*dataset));
  EXPECT_EQ(pixels_computed(dataset), probe.size.area());
  EXPECT_EQ(probe.decoded_blocks, probe.block_count());
}

TEST_F(RepeatedWork, ThatPassGivesWhatStoringEachStepWould) {
  const Strings chain{"median,size=5",           "max,size=9,edge=wrap",      "min,edge=reflect",
                      "open,size=7x3,edge=wrap", "range,size=21x1,edge=wrap", "max"};
  for (const int64_t width : {1, 7, 40, 1300}) {
    const std::string source = write("in.tif", {.size = {width, 300}}, [&](GDALDataset& dataset) {
      dataset.CreateMaskBand(GMF_PER_DATASET);
      fill(*dataset.GetRasterBand(1)->GetMaskBand(), {width / 9, 9, width - width / 9, 280}, 255);
    });
    std::string name = source;
    std::string stored = source;
    for (const std::string& filter : chain) {
      const std::string link = "GPUFILTER:" + filter + ":";
      name.insert(0, link);
      stored = translate(stored.insert(0, link))->GetDescription();
    }
    EXPECT_TRUE(same(open(stored), open(name))) << width;
  }
}

TEST_F(RepeatedWork, ASequentialSourceIsReadOnceBehindAnyWrapper) {
  const std::string tiff = write("in.tif", {.size = {1500, 3000}, .type = GDT_Byte, .bands = 3});
  const std::string grey = translate(tiff, {"-b", "1"})->GetDescription();
  const std::string zipped = "/vsigzip/" + path("in.gz");
  ASSERT_EQ(VSICopyFile(grey.c_str(), zipped.c_str(), nullptr, -1, nullptr, nullptr, nullptr), 0);
  const Setting no_index("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO");
  for (const std::string& source : Strings{
           translate(tiff, {"-of", "JPEG"})->GetDescription(),
           translate(grey, {"-of", "PNG"})->GetDescription(),
           translate(grey, {"-co", "COMPRESS=DEFLATE", "-co", "BLOCKYSIZE=3000"})->GetDescription(),
           zipped}) {
    const auto cost = [&](const std::string& name) {
      const Dataset dataset = filtered("max", name);
      const int64_t before = bytes_read();
      EXPECT_TRUE(can_read(*dataset));
      return bytes_read() - before;
    };
    const auto alone = [&](const std::string& name) {
      const Setting threads("GDAL_NUM_THREADS", "1");
      return cost(name);
    };
    const std::string plain = translate(source, {"-of", "VRT"})->GetDescription();
    for (const std::string& name :
         Strings{source, plain,
                 "vrt://" + source + (GPUFILTER_GDAL_FROM(3, 9) ? "?a_nodata=0" : "?bands=1"),
                 translate(plain, {"-of", "VRT", "-scale"})->GetDescription(),
                 "DERIVED_SUBDATASET:LOGAMPLITUDE:" + source}) {
      EXPECT_LT(cost(name), alone(name) * 3 / 2) << name << " on " << source;
    }
  }
}

TEST_F(RepeatedWork, AWindowOfASequentialMosaicReadsOnlyItsOwnTile) {
  Probe upper{.size = {600, 600}, .block = {600, 1}, .top_to_bottom = true};
  const Probe lower{.size = upper.size, .block = upper.block, .top_to_bottom = true};
  const Rect tile = whole(upper.size);
  const std::string mosaic = write_text(
      "in.vrt", vrt({600, 1200},
                    plain_band("UInt16", simple_source(upper.name(), placement(tile, tile)) +
                                             simple_source(lower.name(),
                                                           placement(tile, {0, 600, 600, 600})))));
  EXPECT_TRUE(can_read(*filtered("max", mosaic), Rect{100, 1100, 5, 1}));
  EXPECT_LT(upper.decoded_blocks, 100);
}

TEST_F(RepeatedWork, OneOfManyInterleavedBandsIsReadWithoutTheOthers) {
  std::atomic<int64_t> other_cells = 0;
  const Probe probe{.size = {300, 200},
                    .block = {300, 1},
                    .bands = 224,
                    .interleaved = true,
                    .value = [&](int64_t x, int64_t y, int band) {
                      if (band != 7) ++other_cells;
                      return Probe::pattern(x, y, band);
                    }};
  const Dataset dataset = filtered("max", probe.name());
  const Cells alone = read(*dataset->GetRasterBand(7));
  EXPECT_EQ(other_cells, 0);
  const Dataset copy = translate("GPUFILTER:max:" + probe.name());
  EXPECT_TRUE(same(read(*copy->GetRasterBand(7)), alone));
}

}  // namespace
}  // namespace gpufilter::test
