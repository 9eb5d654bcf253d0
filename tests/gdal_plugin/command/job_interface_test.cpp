// The job interface, which is the only way to the command's outputs on a GDAL without commands.
#include "gdal_plugin/command/job_interface.h"

#include <array>
#include <filesystem>
#include <memory>

#include "tests/gdal_plugin/support.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace gpufilter::test {
namespace {

class Jobs : public GdalTest {
 protected:
  [[nodiscard]] bool run(const std::string& output) const {
    const auto* jobs = static_cast<plugin::JobInterface*>(
        GetGDALDriverManager()->GetDriverByName("GPUFILTER")->pDriverData);
    const std::array<const char*, 2> filters{"median,size=5"};
    const plugin::JobRequest request{source.c_str(), filters.data(), "", output.c_str()};
    const std::unique_ptr<char, decltype(&VSIFree)> device(jobs->run(&request), VSIFree);
    return device != nullptr;
  }

  std::string source = write("in.tif", {.size = {90, 70}, .nodata = 0});
  Cells expected = read(filtered("median,size=5", source));
};

TEST_F(Jobs, TheExtensionChoosesTheFormat) {
  for (const auto& [output, driver] : {std::pair{"a.tif", "GTiff"},
                                       {"b.TIFF", "GTiff"},
                                       {"c", "GTiff"},
                                       {"d.vrt", "VRT"},
                                       {"e.png", "PNG"},
                                       {"f.bil", "EHdr"},
                                       {"g.img", "HFA"}}) {
    ASSERT_TRUE(run(path(output))) << output;
    EXPECT_STREQ(open(path(output))->GetDriverName(), driver);
    EXPECT_TRUE(same(expected, read(open(path(output))))) << output;
  }
  EXPECT_TRUE(fails([&] { return run(path("out.what")); }, {"known extension"}));
}

TEST_F(Jobs, AStoredCommandIsWrittenOnlyWhereItCanBeRead) {
  const std::string output = path("out.gdalg.json");
  if (GPUFILTER_HAS_COMMAND) {
    ASSERT_TRUE(run(output));
    EXPECT_TRUE(same(expected, read(open(output))));
  } else {
    EXPECT_TRUE(fails([&] { return run(output); }, {"GDAL 3.12"}));
    EXPECT_FALSE(std::filesystem::exists(output));
  }
}

TEST_F(Jobs, DeletingOrRenamingAVirtualOutputSparesItsInput) {
  const Cells before = read(open(source));
  ASSERT_TRUE(run(path("out.vrt")));
  GDALDriver* driver = GetGDALDriverManager()->GetDriverByName("VRT");
  {
    const Messages ignored;
#ifdef __SANITIZE_ADDRESS__
    const __lsan::ScopedDisabler gdals_own;  // it leaks its list of files if it refuses
#endif
    if (driver->Rename(path("new.vrt").c_str(), path("out.vrt").c_str()) == CE_None) {
      std::filesystem::rename(path("new.vrt"), path("out.vrt"));
    }
  }
  EXPECT_TRUE(same(expected, read(open(path("out.vrt")))));
  EXPECT_EQ(driver->Delete(path("out.vrt").c_str()), CE_None);
  EXPECT_FALSE(std::filesystem::exists(path("out.vrt")));
  EXPECT_TRUE(same(before, read(open(source))));
}

}  // namespace
}  // namespace gpufilter::test
