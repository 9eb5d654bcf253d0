// What a result shows of its source's georeferencing and metadata.
#include <gdal_rat.h>
#include <ogr_spatialref.h>

#include "tests/gdal_plugin/support.h"

namespace gpufilter::test {
namespace {

using Inheritance = GdalTest;

TEST_F(Inheritance, GeoreferencingAndTheFileListAreTheSources) {
  const std::string source = write("in.tif", {.size = {9, 9}});
  const Dataset result = filtered("mean", source);
  EXPECT_EQ(plugin::transform_of(*result), (plugin::GeoTransform{500000, 30, 0, 4000000, 0, -30}));
  EXPECT_STREQ(result->GetSpatialRef()->GetAuthorityCode(nullptr), "32633");
  EXPECT_EQ(strings_of(CPLStringList(result->GetFileList()).List()), Strings{source});
}

TEST_F(Inheritance, GcpsRpcsAndGeolocationAreTheSources) {
  const Dataset source = in_memory({1, 1}, GDT_Byte, {{1}});
  OGRSpatialReference crs;
  crs.importFromEPSG(4326);
  std::string id = "a";
  const GDAL_GCP point{id.data(), id.data(), 1, 2, 30, 40, 0};
  source->SetGCPs(1, &point, &crs);
  source->SetMetadataItem("LINE_OFF", "12", "RPC");
  source->SetMetadataItem("X_DATASET", "lon.tif", "GEOLOCATION");
  const Dataset result = filtered("mean", *source);
  ASSERT_EQ(result->GetGCPCount(), 1);
  EXPECT_EQ(result->GetGCPs()->dfGCPY, 40);
  EXPECT_TRUE(result->GetGCPSpatialRef()->IsGeographic());
  EXPECT_STREQ(result->GetMetadataItem("LINE_OFF", "RPC"), "12");
  EXPECT_STREQ(CSLFetchNameValue(result->GetMetadata("GEOLOCATION"), "X_DATASET"), "lon.tif");
  const CPLStringList domains(result->GetMetadataDomainList());
  EXPECT_GE(domains.FindString("RPC"), 0);
  EXPECT_GE(domains.FindString("GPUFILTER"), 0);
}

TEST_F(Inheritance, NamesAndMetadataAreKeptButNeverStatistics) {
  const Dataset source = in_memory({2, 1}, GDT_Byte, {{1, 9}});
  source->SetMetadataItem("SENSOR", "ETM+");
  GDALRasterBand& band = *source->GetRasterBand(1);
  band.SetDescription("near infrared");
  band.SetColorInterpretation(GCI_RedBand);
  band.SetMetadataItem("WAVELENGTH", "835");
  band.SetStatistics(1, 9, 5, 4);

  const Dataset result = filtered("max", *source);
  GDALRasterBand& made = *result->GetRasterBand(1);
  EXPECT_STREQ(result->GetMetadataItem("SENSOR"), "ETM+");
  EXPECT_STREQ(made.GetDescription(), "near infrared");
  EXPECT_EQ(made.GetColorInterpretation(), GCI_RedBand);
  EXPECT_EQ(strings_of(made.GetMetadata()), (Strings{"GPUFILTER_FILTER=max", "WAVELENGTH=835"}));
  double least = 0;
  ASSERT_EQ(made.GetStatistics(FALSE, TRUE, &least, nullptr, nullptr, nullptr), CE_None);
  EXPECT_EQ(least, 9);
}

TEST_F(Inheritance, UnitsAreKeptWhereTheyStillHold) {
  const Dataset source = in_memory({1, 1}, GDT_Float32, {{1}});
  source->GetRasterBand(1)->SetUnitType("m");
  for (const char* filter : {"median", "stddev", "tpi"}) {
    EXPECT_STREQ(filtered(filter, *source)->GetRasterBand(1)->GetUnitType(), "m") << filter;
  }
  for (const char* filter : {"count", "variance", "dev", "variety | max"}) {
    EXPECT_STREQ(filtered(filter, *source)->GetRasterBand(1)->GetUnitType(), "") << filter;
  }
}

TEST_F(Inheritance, ClassesAreKeptOnlyWhereResultsAreSourceValues) {
  const Dataset source = in_memory({1, 1}, GDT_Byte, {{1}});
  GDALRasterBand& band = *source->GetRasterBand(1);
  GDALColorTable palette;
  const GDALColorEntry blue{0, 0, 255, 255};
  palette.SetColorEntry(1, &blue);
  band.SetColorTable(&palette);
  band.SetColorInterpretation(GCI_PaletteIndex);
  band.SetCategoryNames(list_of(Strings{"", "water"}).List());
  GDALDefaultRasterAttributeTable table;
  table.CreateColumn("Class", GFT_String, GFU_Name);
  table.CreateColumn("Count", GFT_Integer, GFU_PixelCount);
  table.SetValue(0, 0, "water");
  band.SetDefaultRAT(&table);

  const Dataset mode = filtered("mode", *source);
  GDALRasterBand& kept = *mode->GetRasterBand(1);
  EXPECT_TRUE(kept.GetColorTable()->IsSame(&palette));
  EXPECT_STREQ(kept.GetCategoryNames()[1], "water");
  EXPECT_STREQ(kept.GetDefaultRAT()->GetValueAsString(0, 0), "water");
  EXPECT_EQ(kept.GetDefaultRAT()->GetColumnCount(), 1) << "the counts are statistics";

  const Dataset mean = filtered("mean,type=source", *source);
  GDALRasterBand& lost = *mean->GetRasterBand(1);
  EXPECT_EQ(lost.GetColorTable(), nullptr);
  EXPECT_EQ(lost.GetCategoryNames(), nullptr);
  EXPECT_EQ(lost.GetDefaultRAT(), nullptr);
  EXPECT_EQ(lost.GetColorInterpretation(), GCI_GrayIndex);
}

}  // namespace
}  // namespace gpufilter::test
