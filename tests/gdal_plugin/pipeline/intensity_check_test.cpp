// The warning for decibels that a speckle filter takes for intensity.
#include <gdal_priv.h>

#include "tests/gdal_plugin/probe.h"
#include "tests/gdal_plugin/support.h"

namespace gpufilter::test {
namespace {

using Decibels = GdalTest;

Strings warnings_on_reading(const std::string& filter, const std::string& source) {
  const Messages messages;
  const Dataset dataset = filtered(filter, source);
  EXPECT_TRUE(messages.warnings.empty());
  for (GDALRasterBand* band : dataset->GetBands()) static_cast<void>(read(*band));
  return messages.warnings;
}

TEST_F(Decibels, GetOneWarningWhereAFilterTakesThemForIntensity) {
  // Zeros, as around a scene, are most of it.
  const Probe probe{
      .size = {600, 300}, .type = GDT_Float32, .bands = 2, .value = [](int64_t x, int64_t y, int) {
        return x < 400 ? 0. : 2. - y % 20;
      }};
  for (const char* filter :
       {"lee", "median|kuan,values=intensity", "quegan", "median:GPUFILTER:source:GPUFILTER:lee"}) {
    const Strings warnings = warnings_on_reading(filter, probe.name());
    ASSERT_EQ(warnings.size(), 1) << filter;
    EXPECT_NE(warnings[0].find("values=db"), std::string::npos);
  }
  EXPECT_EQ(warnings_on_reading("max", "vrt://GPUFILTER:lee:" + probe.name()).size(), 1);
  for (const char* filter : {"lee,values=db", "median", "stddev|lee"}) {
    EXPECT_EQ(warnings_on_reading(filter, probe.name()), Strings()) << filter;
  }
}

TEST_F(Decibels, AreJudgedByValidUnscaledCells) {
  const Dataset cells = in_memory({5, 1}, GDT_Int16, {{-99, -99, -1, 4, 5}});
  const auto warns = [&] {
    const Messages messages;
    static_cast<void>(read(filtered("lee", *cells)));
    return !messages.warnings.empty();
  };
  EXPECT_TRUE(warns());
  cells->GetRasterBand(1)->SetNoDataValue(-99);
  EXPECT_FALSE(warns());
  cells->GetRasterBand(1)->SetOffset(-30);
  EXPECT_TRUE(warns());
}

TEST_F(Decibels, AnUndeclaredNodataValueIsNoSignOfThem) {
  const Dataset cells = in_memory({5, 1}, GDT_Int16, {{-9999, -9999, -9999, 4, 5}});
  const Messages messages;
  static_cast<void>(read(filtered("lee", *cells)));
  EXPECT_EQ(messages.warnings, Strings());
}

TEST_F(Decibels, AFewNegativeCellsInACornerAreNoSignOfThem) {
  const Probe probe{
      .size = {3000, 600}, .type = GDT_Float32, .value = [](int64_t x, int64_t y, int) {
        return y < 300 ? (x + y < 40 ? -1. : 0.) : 0.1;
      }};
  EXPECT_EQ(warnings_on_reading("lee", probe.name()), Strings());
}

}  // namespace
}  // namespace gpufilter::test
