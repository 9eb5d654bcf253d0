// A stored output uses all cores, and has no cell computed twice.
#include <cstdlib>
#include <filesystem>

#include "core/system/error.h"
#include "core/text/dataset_name.h"
#include "gdal_plugin/command/output_job.h"
#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"

namespace gpufilter::test {
namespace {

namespace fs = std::filesystem;

class StoredOutput : public GdalTest {
 protected:
  StoredOutput() { fs::create_directory(path("out")); }

  plugin::Outcome run(const std::string& filter, const std::string& source,
                      const std::string& format, const Strings& options = {},
                      std::function<bool(double)> goes_on = {}) {
    const Dataset input = open(source);
    const auto progress = [](double done, const char*, void* data) -> int {
      const auto& callback = *static_cast<std::function<bool(double)>*>(data);
      return !callback || callback(done);
    };
    GDALDriver* driver = GetGDALDriverManager()->GetDriverByName(format.c_str());
    const char* extensions = driver->GetMetadataItem(GDAL_DMD_EXTENSIONS);
    const std::string known = extensions && *extensions ? extensions : "dat";
    return plugin::run_job({.chain = parse_chain(filter),
                            .input = input.get(),
                            .output = path("out/" + std::to_string(++outputs_) + "." +
                                           known.substr(0, known.find(' '))),
                            .format = format,
                            .creation_options = options,
                            .progress = progress,
                            .progress_data = &goes_on});
  }

  /// Files without a name that the process holds open in the test's folder.
  [[nodiscard]] int nameless_files() const {
    int count = 0;
    for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
      std::error_code closed;
      const std::string file = fs::read_symlink(entry, closed);
      count += file.starts_with(path("")) && file.ends_with("(deleted)") ? 1 : 0;
    }
    return count;
  }

  /// What a driver finds in GDAL_NUM_THREADS.
  std::string threads_during(const Strings& options = {}) {
    std::string threads;
    static_cast<void>(run("max", write("in.tif"), "GTiff", options, [&](double) {
      threads = CPLGetConfigOption("GDAL_NUM_THREADS", "unset");
      return true;
    }));
    return threads;
  }

 private:
  const CacheSize cache_{0};
  int outputs_ = 0;
};

TEST_F(StoredOutput, NoFormatHasACellComputedTwice) {
  const Size size{700, 600};
  const std::string source = write("in.tif", {.size = size, .type = GDT_Byte, .nodata = 0});
  const Cells expected = read(filtered("max", source));
  // Some read once. Others go bottom up, by columns, or again for masks, overviews or statistics.
  const std::vector<std::pair<std::string, Strings>> formats{
      {"GTiff", {}},
      {"GTiff", {"TILED=YES", "COMPRESS=DEFLATE", "COPY_SRC_OVERVIEWS=YES"}},
      {"COG", {"BLOCKSIZE=128"}},
      {"COG", {"STATISTICS=YES"}},
      {"MEM", {}},
      {"PNG", {}},
      {"JPEG", {}},
      {"netCDF", {}},
      {"Zarr", {}},
      {"ENVI", {}},
      {"HFA", {"STATISTICS=YES"}},
      {"GPKG", {"TILE_FORMAT=PNG"}},
      {"GIF", {"INTERLACING=ON"}},
      {"GSBG", {}},
      {"ZMap", {}},
      {"RST", {}},
      {"AAIGrid", {}}};
  for (const auto& [format, options] : formats) {
    if (!GDALGetDriverByName(format.c_str())) continue;
    const plugin::Outcome outcome = run("max", source, format, options);
    EXPECT_EQ(outcome.pixels_computed, size.area()) << format;
    if (format == "JPEG" || format == "GSBG") continue;  // lossy; with its own nodata value
    EXPECT_TRUE(same(expected, read(*outcome.output->GetRasterBand(1)))) << format;
  }
}

TEST_F(StoredOutput, NorDoMasksStacksOrReprojection) {
  const Size size{700, 530};
  const std::string source =
      write("in.tif", {.size = size, .type = GDT_Byte, .bands = 2}, [](GDALDataset& dataset) {
        dataset.CreateMaskBand(GMF_PER_DATASET);
        fill(*dataset.GetRasterBand(1)->GetMaskBand(), {90, 9, 550, 500}, 255);
      });
  const std::string stack = "max,size=[3,5]";
  const Dataset expected = translate("GPUFILTER:" + stack + ":" + source);
  for (const char* format : {"GTiff", "COG", "MEM"}) {
    for (const char* interleave : {"INTERLEAVE=PIXEL", "INTERLEAVE=BAND"}) {
      const plugin::Outcome outcome = run(stack, source, format, {interleave});
      EXPECT_EQ(outcome.pixels_computed, 4 * size.area()) << format << " " << interleave;
      EXPECT_TRUE(same(*expected, *outcome.output)) << format << " " << interleave;
    }
  }
  EXPECT_LE(run(stack, source, "COG", {"TARGET_SRS=EPSG:3857"}).pixels_computed, 4 * size.area());
}

TEST_F(StoredOutput, NorDoesARowOfBatchesThatIsTooLargeForMemory) {
  const Probe probe{.size = {60000, 520}, .type = GDT_Float64, .value = nullptr};
  const plugin::Outcome outcome = run("max,size=1x257", probe.name(), "GTiff", {"SPARSE_OK=YES"});
  EXPECT_EQ(outcome.pixels_computed, probe.size.area());
}

TEST_F(StoredOutput, TheTemporaryFileGoesHoweverTheJobEnds) {
  std::atomic<bool> readable = true;
  const Probe probe{.size = {1500, 1500},
                    .on_decode = [&](const Rect& block) { return readable || block.y < 1200; }};
  int during = 0;
  const auto stop_halfway = [&](double done) {
    during = nameless_files();
    return done < 0.5;
  };
  EXPECT_THROW(static_cast<void>(run("max", probe.name(), "COG", {}, stop_halfway)), Cancelled);
  EXPECT_EQ(during, 1);
  readable = false;
  EXPECT_THROW(static_cast<void>(run("max", probe.name(), "COG")), Error);
  EXPECT_TRUE(fs::is_empty(path("out")));
  EXPECT_TRUE(eventually([&] { return nameless_files() == 0; }));
}

TEST_F(StoredOutput, WithoutRoomForThatFileTheJobWarnsAndGoesOn) {
  const std::string source = write("in.tif");
  const Setting folder("CPL_TMPDIR", path("missing").c_str());
  const Messages messages;
  EXPECT_TRUE(same(*filtered("max", source), *run("max", source, "GTiff").output));
  EXPECT_EQ(messages.warnings, Strings());
  EXPECT_TRUE(same(read(filtered("max", source)),
                   read(*run("max", source, "HFA").output->GetRasterBand(1))));
  ASSERT_EQ(messages.warnings.size(), 1);
  EXPECT_NE(messages.warnings[0].find("CPL_TMPDIR"), std::string::npos);
}

TEST_F(StoredOutput, DriversGetAllCoresUnlessTheUserSaysOtherwise) {
  EXPECT_EQ(threads_during(), "4");
  const Setting unset("GDAL_NUM_THREADS", nullptr);
  EXPECT_EQ(threads_during(), "ALL_CPUS");
  EXPECT_EQ(threads_during({"num_threads=1"}), "unset");
}

TEST_F(StoredOutput, AJobWithinAProgramLeavesNoSettingChanged) {
  const Setting unset("GDAL_NUM_THREADS", nullptr);
  static_cast<void>(run("max", write("in.tif"), "GTiff"));
  for (const char* key : {"GDAL_NUM_THREADS", "GDAL_SWATH_SIZE"}) {
    EXPECT_STREQ(CPLGetConfigOption(key, nullptr), std::getenv(key)) << key;
  }
  EXPECT_STRNE(std::getenv("CUDA_DEVICE_MAX_CONNECTIONS"), "2");
}

}  // namespace
}  // namespace gpufilter::test
