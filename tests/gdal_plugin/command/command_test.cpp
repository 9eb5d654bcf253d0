// The command's main routes, where the sanitizers see them. command/ has the rest.
#include "gdal_plugin/support/compatibility.h"

#if GPUFILTER_HAS_COMMAND

#include <gdalalgorithm.h>

#include <filesystem>

#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"

namespace gpufilter::test {
namespace {

bool run(const Strings& arguments, GDALProgressFunc progress = nullptr, void* data = nullptr) {
  const auto raster = GDALGlobalAlgorithmRegistry::GetSingleton().Instantiate("raster");
  const auto command = raster->InstantiateSubAlgorithm("gpufilter");
  return command->ParseCommandLineArguments(arguments) && command->Run(progress, data) &&
         command->Finalize();
}

class Command : public GdalTest {
 protected:
  std::string source = write("in.tif", {.nodata = 0});
};

TEST_F(Command, EveryKindOfOutputHoldsTheFilteredCells) {
  const Cells expected = read(filtered("median,size=5", source));
  for (const auto& [output, form] : {std::pair{"out.tif", "source"},
                                     {"out.gdalg.json", "source"},
                                     {"out.vrt", "source"},
                                     {"out.vrt", "pixel-function"},
                                     {"out.vrt", "processed"}}) {
    ASSERT_TRUE(run(
        {"--filter", "median,size=5", "--vrt-form", form, "--overwrite", source, path(output)}));
    EXPECT_TRUE(same(expected, read(open(path(output))))) << output << ", " << form;
  }
}

TEST_F(Command, TheInputIsNeverOverwritten) {
  const Cells before = read(open(source));
  EXPECT_TRUE(
      fails([&] { return run({"--filter", "max", "--overwrite", source, source}); }, {"input"}));
  EXPECT_TRUE(same(before, read(open(source))));
}

// These drivers read without a callback, and would report nothing until a first window was done.
TEST_F(Command, CancellingDoesNotWaitForTheDriverToReport) {
  const Setting device("GPUFILTER_DEVICE", "cpu");
  const Probe probe{.size = {512, 512}};
  struct Calls {
    int count = 0;
    double done = 0;
  };
  const auto stop_soon = [](double done, const char*, void* data) -> int {
    auto& calls = *static_cast<Calls*>(data);
    calls.done = done;
    return ++calls.count < 6;
  };
  for (const char* format : {"COG", "PNG"}) {
    Calls calls;
    const Strings arguments{"--filter",   "bilateral,size=301,sigma_value=9,type=Byte",
                            "--of",       format,
                            probe.name(), path("out")};
    EXPECT_TRUE(fails([&] { return run(arguments, stop_soon, &calls); }, {"cancelled"}));
    EXPECT_EQ(calls.done, 0) << format;
    EXPECT_FALSE(std::filesystem::exists(path("out")));
  }
}

}  // namespace
}  // namespace gpufilter::test

#endif
