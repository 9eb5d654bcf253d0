// Reading sources: decoded once, on any thread, with failures reported to the caller.
#include <atomic>
#include <deque>
#include <filesystem>
#include <mutex>
#include <thread>

#include "gdal_plugin/pipeline/workers.h"
#include "gdal_plugin/source/source.h"
#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"
#include "tests/gdal_plugin/vrt/vrt_text.h"

namespace gpufilter::test {
namespace {

namespace fs = std::filesystem;
using Sources = GdalTest;

TEST_F(Sources, EveryFileLayoutGivesTheSamePixels) {
  const auto median_of = [&](const Strings& options) {
    return filtered("median,size=5",
                    write("in.tif", {.type = GDT_Byte, .bands = 3, .options = options}));
  };
  const Dataset expected = translate(median_of({})->GetDescription());
  for (const Strings& options :
       std::vector<Strings>{{"INTERLEAVE=BAND"},
                            {"TILED=YES", "COMPRESS=DEFLATE"},
                            {"TILED=YES", "INTERLEAVE=BAND"},
                            {"TILED=YES", "BLOCKXSIZE=48", "BLOCKYSIZE=400", "INTERLEAVE=BAND"},
                            {"BLOCKYSIZE=530", "COMPRESS=LZW"}}) {
    EXPECT_TRUE(same(expected, median_of(options))) << testing::PrintToString(options);
  }
  EXPECT_TRUE(
      same(expected,
           filtered("median,size=5", translate(path("in.tif"), {"-of", "PNG"})->GetDescription())));
}

TEST_F(Sources, InterleavedBandsAreDecodedOnceHoweverTheyAreRead) {
  Probe probe{.size = {1500, 1100}, .bands = 4, .interleaved = true};
  const std::string name = "GPUFILTER:mean,size=31:" + probe.name();
  static_cast<void>(translate(name));
  EXPECT_EQ(probe.decoded_blocks.exchange(0), probe.block_count());

  const Dataset dataset = open(name);
  for (GDALRasterBand* band : dataset->GetBands()) static_cast<void>(read(*band));
  EXPECT_EQ(probe.decoded_blocks, probe.block_count());
}

TEST_F(Sources, StripsAreDecodedOnceAlsoUnderAVrt) {
  Probe probe{.size = {9000, 700}, .block = {9000, 3}};
  for (const std::string& source :
       {probe.name(),
        write_text("in.vrt", vrt(probe.size, plain_band("UInt16", simple_source(probe.name()))))}) {
    EXPECT_TRUE(can_read(*filtered("max,size=9", source)));
    EXPECT_EQ(probe.decoded_blocks.exchange(0), probe.block_count());
  }
}

TEST_F(Sources, OneHugeStripIsDecodedOnceEvenWithATinyCache) {
  const CacheSize cache(1);
  Probe probe{.size = {4500, 4000}, .block = {4500, 4000}};
  const Dataset dataset = filtered("max", probe.name());
  for (int y = 0; y < 4000; y += 500) EXPECT_TRUE(can_read(*dataset, Rect{0, y, 4500, 10}));
  EXPECT_EQ(probe.decoded_blocks, 1);
  EXPECT_EQ(probe.opened, 1);
}

TEST_F(Sources, ARowOfBlocksTooLargeForTheSharedCacheIsDecodedOnce) {
  Probe probe{.size = {3 * 4096, 8192}, .block = {4096, 8192}, .value = nullptr};
  const Dataset dataset = filtered("max", probe.name());
  for (const int y : {0, 4000}) EXPECT_TRUE(can_read(*dataset, Rect{0, y, probe.size.width, 1}));
  EXPECT_EQ(probe.decoded_blocks, 3);
}

/// Decodes one chunk on a thread of the pool, never on this one.
void decode_on_a_worker(plugin::Source& source, int64_t y = 0) {
  const auto task = std::make_shared<plugin::Task>(
      [&](const std::stop_token& stop) { source.preload({}, {0, y, 1, 1}, stop); });
  plugin::offer(task, plugin::Urgency::awaited, 4);
  task->wait();
  task->report();
}

TEST_F(Sources, AWorkerWritesNoDirtyBlockEvenIfTheCacheHoldsNothingElse) {
  std::atomic<int> writes = 0;
  Probe sink{.size = {1024, 1024}, .value = nullptr, .on_write = [&] { ++writes; }};
  const Dataset output = open(sink.name(), GDAL_OF_UPDATE);
  const CacheSize cache(1);
  fill(*output->GetRasterBand(1), whole(sink.size), 1);
  writes = 0;

  Probe probe{.size = {512, 512}, .block = {512, 512}};
  plugin::Source source(plugin::SourceHandles::open(probe.name()));
  decode_on_a_worker(source);
  EXPECT_EQ(probe.decoded_blocks, 1);
  EXPECT_EQ(writes, 0);
}

TEST_F(Sources, WorkersReuseTheirHandlesButKeepFewOverAllSources) {
  constexpr int kSources = 200;
  Probe probe{.size = {512, 512}, .value = nullptr};
  std::deque<plugin::Source> sources;
  for (int i = 0; i < kSources; ++i) {
    plugin::Source& source = sources.emplace_back(plugin::SourceHandles::open(probe.name()));
    for (const int y : {0, 256}) decode_on_a_worker(source, y);
  }
  EXPECT_EQ(probe.opened, 2 * kSources);
  EXPECT_LE(probe.open_now, kSources + 128);
}

TEST_F(Sources, ASequentialDecoderNeverHasToGoBack) {
  std::atomic<int64_t> next_row = 0;
  Probe probe{.size = {5000, 1500},
              .block = {5000, 1},
              .top_to_bottom = true,
              .on_decode = [&](const Rect& row) { return next_row++ == row.y; }};
  EXPECT_TRUE(can_read(*filtered("max,size=9", probe.name())));
  EXPECT_EQ(probe.decoded_blocks, 1500);
}

TEST_F(Sources, SeveralThreadsDecodeAtOnce) {
  std::atomic<int> inside = 0;
  std::atomic<bool> met = false;
  Probe probe{.size = {1024, 2048}, .on_decode = [&](const Rect&) {
                if (++inside > 1) met = true;
                return eventually([&] { return met.load(); });
              }};
  EXPECT_TRUE(can_read(*filtered("max", probe.name())));
}

TEST_F(Sources, ASourceThatCannotBeOpenedAgainIsSharedByTurns) {
  Probe probe{.size = {1500, 1500}};
  const Cells expected = read(filtered("max", probe.name()));
  std::atomic<int> inside = 0;
  Probe once{.size = probe.size, .most_handles = 1, .on_decode = [&](const Rect&) {
               EXPECT_EQ(++inside, 1);
               std::this_thread::yield();
               --inside;
               return true;
             }};
  EXPECT_TRUE(same(expected, read(filtered("max", once.name()))));
}

TEST_F(Sources, AFileThatIsReplacedAfterOpeningIsNotMixedIn) {
  const Sample sample{.size = {1500, 1500}};
  const std::string source = write("in.tif", sample);
  const Cells expected = read(filtered("max", source));
  const Dataset dataset = filtered("max", source);
  fs::rename(write("other.tif", {.size = sample.size, .seed = 2}), source);
  EXPECT_TRUE(same(expected, read(dataset)));
}

TEST_F(Sources, NorIsItUnderANameThatWrapsIt) {
  const Sample sample{.size = {1500, 1500}, .type = GDT_Byte};
  const std::string first = write("first.tif", sample);
  const std::string second =
      write("second.tif", {.size = sample.size, .type = GDT_Byte, .seed = 2});
  const Cells expected = read(filtered("max", first));
  const std::string file = path("c.gpkg");
  const auto replace_by = [&](const std::string& source, const std::string& format) {
    const Messages quiet;
    const Strings table{"-of", format,           "-b",  "1",
                        "-co", "RASTER_TABLE=t", "-co", "TILE_FORMAT=PNG"};
    fs::rename(std::string(translate(source, table)->GetDescription()), file);
  };
  const std::string wrapper =
      write_text("c.vrt", vrt(sample.size, plain_band("Byte", simple_source(file))));
  for (const auto& [format, name, holds_it] :
       {std::tuple{"GPKG", "GPKG:" + file + ":t", true},
        {"GTiff", "GTIFF_DIR:1:" + file, true},
        {"GTiff", "/vsisubfile/0," + file, true},
        {"GTiff", "vrt://" + file, false},
        {"GTiff", "DERIVED_SUBDATASET:LOGAMPLITUDE:" + file, false},
        {"GTiff", wrapper, false}}) {
    replace_by(first, format);
    const Dataset dataset = filtered("max", name);
    EXPECT_TRUE(can_read(*dataset, Rect{0, 0, 1, 1}));
    replace_by(second, format);
    if (holds_it) {
      EXPECT_TRUE(same(expected, read(dataset))) << name;
    } else {
      EXPECT_TRUE(fails([&] { return can_read(*dataset); }, {file, "replaced"})) << name;
    }
  }
}

TEST_F(Sources, AFileThatIsDeletedAndWrittenAnewCountsAsReplaced) {
  const Sample sample;
  const std::string tile = write("tile.tif", sample);
  const Dataset dataset = filtered(
      "max", write_text("in.vrt", vrt(sample.size, plain_band("UInt16", simple_source(tile)))));
  // A file's birth is timed by the kernel's ticks.
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  write("tile.tif", {.seed = 2});
  EXPECT_TRUE(fails([&] { return can_read(*dataset); }, {tile, "replaced"}));
}

TEST_F(Sources, AWrappedDatasetIsReadAsItIsInMemory) {
  const std::string source = write("in.tif", {.size = {1500, 1500}});
  const Dataset edited = open(source, GDAL_OF_UPDATE);
  edited->GetRasterBand(1)->Fill(3);
  EXPECT_EQ(read(filtered("max", *edited)).values, std::vector<double>(1500 * 1500, 3));
}

TEST_F(Sources, ASourceThatWorksOnlyOnItsOwnThreadIsReadThere) {
  Probe probe{.size = {1500, 1500}, .on_decode = [owner = std::this_thread::get_id()](const Rect&) {
                return std::this_thread::get_id() == owner;
              }};
  EXPECT_TRUE(can_read(*filtered("max", probe.name())));
}

TEST_F(Sources, WorkersSeeTheCallersThreadLocalConfiguration) {
  std::atomic<int> without = 0;
  Probe probe{.size = {1500, 1500}, .on_decode = [&](const Rect&) {
                without += CPLGetConfigOption("PROBE_TOKEN", nullptr) == nullptr;
                return true;
              }};
  const Setting token("PROBE_TOKEN", "secret");
  EXPECT_TRUE(can_read(*filtered("max", probe.name())));
  EXPECT_EQ(without, 0);
  EXPECT_STREQ(CPLGetConfigOption("GDAL_NUM_THREADS", ""), "4");
}

TEST_F(Sources, AWorkersWarningReachesTheCaller) {
  Probe probe{.size = {1500, 1500}, .on_decode = [](const Rect& block) {
                if (block.x == 1024 && block.y == 1024)
                  CPLError(CE_Warning, CPLE_AppDefined, "smudged");
                return true;
              }};
  const Messages messages;
  EXPECT_TRUE(can_read(*filtered("max", probe.name())));
  EXPECT_EQ(messages.warnings, Strings{"smudged"});
}

TEST_F(Sources, ATruncatedFileIsAnErrorThatNamesIt) {
  const std::string source = write("cut.tif", {.size = {1500, 1500}, .options = {"TILED=YES"}});
  fs::resize_file(translate(source, {"-of", "COG", "-co", "OVERVIEWS=NONE"})->GetDescription(),
                  1000000);
  const std::string passed_through = "GPUFILTER:source:" + path("out1.tif");
  for (const std::string& name :
       and_step({"GPUFILTER:max:" + path("out1.tif"),
                 vrt({1500, 1500},
                     function_band("UInt16", "gpu_max", "", simple_source(passed_through)))},
                processed_vrt(file_element(passed_through), filter_step("max")))) {
    EXPECT_TRUE(wont_read(name, {"cannot read", path("out1.tif")}));
  }
}

TEST_F(Sources, ADecoderThatHasGivenUpIsNotAskedAgain) {
  const std::string jpeg =
      translate(write("in.tif", {.size = {1500, 3000}, .type = GDT_Byte, .bands = 3}),
                {"-of", "JPEG"})
          ->GetDescription();
  fs::resize_file(jpeg, fs::file_size(jpeg) * 2 / 3);
  for (const std::string& source : {jpeg, "vrt://" + jpeg}) {
    const Dataset dataset = filtered("max", source);
    for (int attempt = 0; attempt < 3; ++attempt) {
      EXPECT_TRUE(fails([&] { return can_read(*dataset); }, {"cannot read"})) << source;
    }
    EXPECT_TRUE(can_read(*dataset, Rect{0, 0, 1500, 256}));
  }
}

TEST_F(Sources, AFailureInBlocksThatNobodyAskedForIsNoError) {
  std::atomic<bool> broken = true;
  std::atomic<int> failures = 0;
  Probe probe{.size = {1024, 4096}, .on_decode = [&](const Rect& block) {
                return block.y < 768 || !broken || ++failures < 0;
              }};
  const Dataset dataset = filtered("max", probe.name());
  {
    const Messages messages;
    advise_all(*dataset);
    EXPECT_TRUE(can_read(*dataset, Rect{0, 0, 1024, 256}));
    ASSERT_TRUE(eventually([&] { return failures > 0; }));
    EXPECT_TRUE(can_read(*dataset, Rect{0, 256, 1024, 256}));
    EXPECT_EQ(messages.errors, Strings());
    EXPECT_EQ(messages.warnings, Strings());
  }
  const Rect lower{0, 512, 1024, 600};
  EXPECT_TRUE(fails([&] { return can_read(*dataset, lower); }, {probe.name(), "on fire"}));

  // The failure has left nothing behind.
  broken = false;
  EXPECT_TRUE(same(read(filtered("max", probe.name()), lower), read(dataset, lower)));
}

TEST_F(Sources, ASelfReferringVrtIsRefused) {
  const std::string self = path("self.vrt");
  for (const std::string& band :
       {plain_band("Byte", simple_source("GPUFILTER:max:" + self)),
        plain_band("Byte", simple_source("GPUFILTER:max,overviews=preview:./self.vrt", "", true)),
        function_band("Byte", "gpu_max", "", simple_source("GPUFILTER:source:" + self))}) {
    write_text("self.vrt", vrt({1500, 1500}, band));
    EXPECT_TRUE(wont_read(self, {"ecursion"})) << band;
  }
  if (!GPUFILTER_HAS_PROCESSING_STEP) return;
  write_text("self.vrt",
             processed_vrt(file_element("GPUFILTER:source:" + self), filter_step("max")));
  EXPECT_TRUE(wont_open(self, {"recursi"}));
}

TEST_F(Sources, AVrtOverAnotherFilterDoesNotWaitForBusyWorkers) {
  const Setting threads("GDAL_NUM_THREADS", "2");
  const Size size{1500, 1500};
  const std::string inner = "GPUFILTER:min:" + write("in.tif", {size});
  const std::string between =
      write_text("between.vrt", vrt(size, plain_band("UInt16", simple_source(inner))));
  EXPECT_TRUE(same(filtered("max", inner), filtered("max", between)));
}

}  // namespace
}  // namespace gpufilter::test
