// Types, band selection, masks, alpha, scale and chains, as GDAL shows them.
#include <ogr_spatialref.h>

#include <algorithm>
#include <random>
#include <set>

#include "core/raster/data_type.h"
#include "gdal_plugin/support/view.h"
#include "tests/gdal_plugin/support.h"

namespace gpufilter::test {
namespace {

constexpr Size kSceneSize{300, 270};
constexpr Rect kHole{100, 120, 40, 30};

class Bands : public GdalTest {
 protected:
  std::string write_rgba(GDALDataType type = GDT_Byte) {
    return write("rgba.tif", {kSceneSize, type, 4, {}, {"PHOTOMETRIC=RGB", "ALPHA=YES"}},
                 [](GDALDataset& dataset) { fill(*dataset.GetRasterBand(4), kHole, 0); });
  }

  std::string write_masked(GDALDataType type) {
    return write("masked.tif", {kSceneSize, type, 3}, [](GDALDataset& dataset) {
      dataset.CreateMaskBand(GMF_PER_DATASET);
      GDALRasterBand& mask = *dataset.GetRasterBand(1)->GetMaskBand();
      mask.Fill(255);
      fill(mask, kHole, 0);
      if (dataset.GetRasterBand(2)->GetRasterDataType() == GDT_Float32) {
        fill(*dataset.GetRasterBand(2), {10, 10, 3, 3}, kNan);
      }
    });
  }

  static void expect_reference(const std::string& filter, const std::string& source,
                               int bands = 1) {
    const Dataset input = open(source);
    const Dataset result = filtered(filter, source);
    for (int band = 1; band <= bands; ++band) {
      EXPECT_TRUE(
          matches_reference(filter, *input->GetRasterBand(band), *result->GetRasterBand(band)))
          << filter << " of band " << band << " of " << source;
    }
  }
};

TEST_F(Bands, EveryRealTypeMatchesTheReference) {
  for (const DataType type : kDataTypes) {
    if (plugin::gdal_type(type) == GDT_Unknown) continue;
    const std::string source =
        write("in.tif", {.size = {70, 50}, .type = plugin::gdal_type(type), .nodata = 7});
    for (const char* filter :
         {"median", "mean,nodata=fill", "count", "sum,type=Int16", "gaussian,type=source"}) {
      expect_reference(filter, source);
    }
  }
}

TEST_F(Bands, SixtyFourBitNodataIsExact) {
  constexpr uint64_t kNodata = std::numeric_limits<uint64_t>::max() - 1;
  std::array<uint64_t, 3> cells{kNodata, kNodata - 1, 5};
  const Dataset source = in_memory({3, 1}, GDT_UInt64, {{0, 0, 0}});
  GDALRasterBand& band = *source->GetRasterBand(1);
  band.SetNoDataValueAsUInt64(kNodata);
  ASSERT_EQ(band.RasterIO(GF_Write, 0, 0, 3, 1, cells.data(), 3, 1, GDT_UInt64, 0, 0), CE_None);
  const Dataset result = filtered("max", *source);
  ASSERT_EQ(
      result->GetRasterBand(1)->RasterIO(GF_Read, 0, 0, 3, 1, cells.data(), 3, 1, GDT_UInt64, 0, 0),
      CE_None);
  EXPECT_EQ(cells, (std::array{kNodata, kNodata - 1, kNodata - 1}));
  EXPECT_EQ(result->GetRasterBand(1)->GetNoDataValueAsUInt64(), kNodata);
}

TEST_F(Bands, ANodataValueThatNoCellCanHoldMarksNone) {
  for (const double nodata : {-9999.0, -0.5, kNan}) {
    const Dataset source = in_memory({3, 1}, GDT_Byte, {{0, 1, 255}});
    source->GetRasterBand(1)->SetNoDataValue(nodata);
    EXPECT_EQ(read(filtered("count", *source)).values, (std::vector<double>{2, 3, 2}));
  }
}

TEST_F(Bands, SelectedBandsComeInTheirOrderEachWithItsOwnNodata) {
  const Dataset source = in_memory({3, 1}, GDT_Byte, {{1, 2, 9}, {4, 4, 4}, {1, 2, 9}});
  source->GetRasterBand(1)->SetNoDataValue(9);
  source->GetRasterBand(3)->SetNoDataValue(1);
  const Dataset result = filtered("max,bands=[3,1]", *source);
  ASSERT_EQ(result->GetRasterCount(), 2);
  EXPECT_EQ(read(*result->GetRasterBand(1)).values, (std::vector<double>{1, 9, 9}));
  EXPECT_EQ(read(*result->GetRasterBand(2)).values, (std::vector<double>{2, 2, 9}));
  EXPECT_EQ(result->GetRasterBand(1)->GetNoDataValue(), 1);
}

TEST_F(Bands, AnIntegerResultOfAnotherTypeHasANodataValueWhereOneIsFree) {
  const std::string source = write("in.tif", {.size = kSceneSize, .bands = 3, .nodata = 0});
  for (const auto& [filter, nodata] : {std::pair("mean,type=Int32", -2147483648.0),
                                       {"highpass,type=Int16", -32768},
                                       {"mean,type=UInt32", 0},
                                       {"median,type=Byte", 0}}) {
    expect_reference(filter, source, 3);
    const Dataset result = filtered(filter, source);
    EXPECT_EQ(result->GetRasterBand(2)->GetMaskFlags(), GMF_NODATA) << filter;
    EXPECT_EQ(result->GetRasterBand(2)->GetNoDataValue(), nodata) << filter;
  }
}

TEST_F(Bands, AnIntegerResultWithNoFreeValueGetsAMaskForEachBand) {
  const std::string source = write("in.tif", {.size = kSceneSize, .bands = 3, .nodata = 300});
  for (const char* filter : {"mean,type=Byte", "range,type=UInt32"}) {
    expect_reference(filter, source, 3);
    EXPECT_EQ(filtered(filter, source)->GetRasterBand(2)->GetMaskFlags(), 0) << filter;
  }
}

// The warper overlooks a mask that is one band's alone.
TEST_F(Bands, InvalidCellsDoNotBleedIntoAWarp) {
  const auto flatten = [](GDALDataset& dataset) {
    for (GDALRasterBand* band : dataset.GetBands()) band->Fill(500);
  };
  const std::string holes =
      write("holes.tif", {kSceneSize, GDT_Int32, 2, -9999}, [&](GDALDataset& dataset) {
        flatten(dataset);
        for (GDALRasterBand* band : dataset.GetBands()) fill(*band, kHole, -9999);
      });
  const std::string masked = write_masked(GDT_Float32);
  flatten(*open(masked, GDAL_OF_UPDATE));
  for (const std::string& name :
       {"GPUFILTER:mean,type=Int16:" + holes, "GPUFILTER:median:" + masked}) {
    const Cells warped =
        read(warp(name, {"-tr", "70", "70", "-r", "bilinear", "-dstnodata", "-1"}));
    EXPECT_EQ(std::set(warped.values.begin(), warped.values.end()), (std::set{-1.0, 500.0}))
        << name;
    EXPECT_FALSE(std::ranges::any_of(warped.values, [](double cell) { return std::isnan(cell); }));
  }
}

TEST_F(Bands, ADatasetMaskIsKeptAndCopied) {
  const std::string source = write_masked(GDT_UInt16);
  for (const char* filter : {"median", "max,size=9,nodata=propagate", "mean,size=9,nodata=fill"}) {
    expect_reference(filter, source, 3);
  }
  const Dataset result = filtered("median", source);
  EXPECT_EQ(result->GetRasterBand(3)->GetMaskFlags(), GMF_PER_DATASET);
  EXPECT_TRUE(same(result, translate("GPUFILTER:median:" + source)));
}

TEST_F(Bands, ANanInOneBandMasksOnlyThatBand) {
  expect_reference("median", write_masked(GDT_Float32), 3);
}

TEST_F(Bands, AlphaIsKeptAndNeverFiltered) {
  const std::string source = write_rgba();
  expect_reference("median,size=5", source, 3);
  const Dataset result = filtered("median,size=5", source);
  EXPECT_EQ(result->GetRasterBand(4)->GetColorInterpretation(), GCI_AlphaBand);
  EXPECT_EQ(result->GetRasterBand(1)->GetMaskFlags(), GMF_ALPHA | GMF_PER_DATASET);
  EXPECT_TRUE(same(read(*open(source)->GetRasterBand(4)), read(*result->GetRasterBand(4))));
  EXPECT_TRUE(same(result, translate("GPUFILTER:median,size=5:" + source)));
}

TEST_F(Bands, AlphaIsOpaqueInFilledHolesAndZeroWhereTheResultIsInvalid) {
  for (const auto& [type, opaque] : {std::pair(GDT_Byte, 255), {GDT_UInt16, 65535}}) {
    const std::string source = write_rgba(type);
    const Cells before = read(*open(source)->GetRasterBand(4));
    const Cells filled = read(*filtered("max,size=5,nodata=holes", source)->GetRasterBand(4));
    EXPECT_EQ(filled.at(kHole.x + 1, kHole.y + 10), opaque);
    EXPECT_EQ(filled.at(kHole.x + 2, kHole.y + 10), 0);
    EXPECT_EQ(filled.at(kHole.x - 1, kHole.y), before.at(kHole.x - 1, kHole.y));
    const Cells spread = read(*filtered("max,nodata=propagate", source)->GetRasterBand(4));
    EXPECT_EQ(spread.at(kHole.x - 1, kHole.y), 0);
    EXPECT_EQ(spread.at(kHole.x - 2, kHole.y), before.at(kHole.x - 2, kHole.y));
  }
}

TEST_F(Bands, AFloatResultUsesNanInsteadOfAlpha) {
  const std::string source = write_rgba();
  expect_reference("mean", source, 3);
  EXPECT_EQ(filtered("mean", source)->GetRasterCount(), 3);
}

TEST_F(Bands, AlphaThatIsNotSelectedStillMasks) {
  const std::string source = write_rgba();
  const Dataset green = filtered("median,bands=[2]", source);
  ASSERT_EQ(green->GetRasterCount(), 1);
  EXPECT_TRUE(
      matches_reference("median", *open(source)->GetRasterBand(2), *green->GetRasterBand(1)));
  EXPECT_TRUE(wont_open("GPUFILTER:median,bands=[4]:" + source, {"alpha"}));
}

TEST_F(Bands, NodataAndAlphaBothCount) {
  const Dataset source = in_memory({4, 1}, GDT_Byte, {{10, 99, 30, 50}, {255, 255, 0, 255}});
  source->GetRasterBand(1)->SetNoDataValue(99);
  source->GetRasterBand(2)->SetColorInterpretation(GCI_AlphaBand);
  const Dataset result = filtered("max,size=5", *source);
  EXPECT_EQ(read(result).values, (std::vector<double>{10, 99, 99, 50}));
  EXPECT_EQ(read(*result->GetRasterBand(2)).values, (std::vector<double>{255, 0, 0, 255}));
}

TEST_F(Bands, TheUnscaledResultIsTheFilterOfTheUnscaledSource) {
  const Dataset source = in_memory({3, 1}, GDT_Int16, {{10, 20, 60}});
  source->GetRasterBand(1)->SetScale(-0.5);
  source->GetRasterBand(1)->SetOffset(100);
  for (const auto& [filter, expected] : {std::pair("max", 95.0),
                                         {"mean", 85},
                                         {"sum", 255},
                                         {"range", 25},
                                         {"mean,type=source", 85}}) {
    const Dataset result = filtered(filter, *source);
    GDALRasterBand& band = *result->GetRasterBand(1);
    EXPECT_DOUBLE_EQ(read(band).at(1, 0) * band.GetScale() + band.GetOffset(), expected) << filter;
  }
}

TEST_F(Bands, AGroundRadiusIsTakenPerAxisInAnyLinearUnit) {
  const auto with_crs = [&](int code, double cell) {
    return write("in.tif", {.size = {40, 40}}, [&](GDALDataset& dataset) {
      OGRSpatialReference crs;
      crs.importFromEPSG(code);
      dataset.SetSpatialRef(&crs);
      place(dataset, {0, cell, 0, 0, 0, -3 * cell});
    });
  };
  EXPECT_EQ(read(filtered("count,radius=90m", with_crs(32633, 10))).at(20, 20), 19 * 7);
  EXPECT_EQ(read(filtered("count,radius=90m", with_crs(2263, 10 / 0.3048006096))).at(20, 20),
            19 * 7);
  // On the equator, these cells are 11.1 m wide and 33.2 m high.
  EXPECT_EQ(read(filtered("count,radius=90m", with_crs(4326, 0.0001))).at(20, 20), 17 * 5);
}

TEST_F(Bands, FiltersOnLongitudeAndLatitudeMatchTheReferenceAcrossBlocks) {
  const std::string source =
      write("in.tif", {.size = {270, 530}, .nodata = 0}, [](GDALDataset& dataset) {
        OGRSpatialReference crs;
        crs.importFromEPSG(4326);
        dataset.SetSpatialRef(&crs);
        place(dataset, {0, 0.1, 0, 75, 0, -0.1});
      });
  for (const char* filter : {"tpi,radius=30km,shape=circle", "open,radius=15km",
                             "gaussian,sigma=9km", "slope", "geomorphons,radius=4"}) {
    EXPECT_TRUE(matches_reference(filter, *open(source)->GetRasterBand(1),
                                  *filtered(filter, source)->GetRasterBand(1)));
  }
}

TEST_F(Bands, AChainEqualsItsStepsOneByOne) {
  const Strings steps{"median,size=5",        "mean,size=7x3,nodata=fill",
                      "max,nodata=propagate", "gaussian,type=source",
                      "min,size=5,edge=wrap", "mode,nodata=holes",
                      "range,edge=reflect",   "open,bands=[1]",
                      "sum,type=Int32"};
  const Strings sources{write("in.tif", {.size = kSceneSize, .bands = 2, .nodata = 0}),
                        write_rgba(), write_masked(GDT_Float32)};
  std::mt19937 random(11);
  for (int trial = 0; trial < 24; ++trial) {
    std::string name = sources[trial % sources.size()];
    Dataset stepwise = open(name);
    for (int step = 0; step < 3; ++step) {
      const std::string& filter = steps[random() % steps.size()];
      name.insert(0, "GPUFILTER:" + filter + ":");
      Dataset next(GetGDALDriverManager()->GetDriverByName("MEM")->CreateCopy(
          "", filtered(filter, *stepwise).get(), FALSE, nullptr, nullptr, nullptr));
      stepwise = std::move(next);  // only now that the filtered dataset has let go of it
    }
    EXPECT_TRUE(same(stepwise, open(name))) << name;
  }
}

TEST_F(Bands, AChainFusesIntoOneComputation) {
  const Dataset chain =
      open("GPUFILTER:gaussian:GPUFILTER:median:GPUFILTER:max:" + write("in.tif", {kSceneSize}));
  static_cast<void>(read(chain));
  EXPECT_EQ(pixels_computed(chain), kSceneSize.area());
}

TEST_F(Bands, RealRastersMatchTheReference) {
  if (real_raster("RGB.byte.tif").empty()) GTEST_SKIP() << "GPUFILTER_TEST_DATA has no rasters";
  for (const char* filter : {"median,size=5", "gaussian,nodata=fill"}) {
    for (const char* name : {"RGB.byte.tif", "RGBA.byte.tif", "RGB2.byte.tif"}) {
      expect_reference(filter, real_raster(name), 3);
    }
    for (const char* name : {"rotated.tif", "float_raster_with_nodata.tif", "cog_nodata_nan.tif",
                             "small_dem_3m_merged.tif"}) {
      expect_reference(filter, real_raster(name));
    }
  }
}

TEST_F(Bands, ANetcdfVariableIsFilteredAcrossTheDateLine) {
  const std::string file = real_raster("reduced.nc");
  if (file.empty() || !GDALGetDriverByName("netCDF")) GTEST_SKIP() << "no netCDF raster or driver";
  EXPECT_TRUE(wont_open("GPUFILTER:mean:" + file, {"subdatasets", "NETCDF:"}));
  const std::string variable = "NETCDF:\"" + file + "\":sst";
  expect_reference("mean,size=5,edge=wrap", variable);
  const Dataset mean = filtered("mean", variable);
  EXPECT_EQ(mean->GetRasterBand(1)->GetMetadataItem("scale_factor"), nullptr);
  EXPECT_STREQ(mean->GetRasterBand(1)->GetMetadataItem("NETCDF_VARNAME"), "sst");
  EXPECT_NE(mean->GetMetadataItem("NETCDF_DIM_EXTRA"), nullptr);
  EXPECT_EQ(filtered("mean;max", variable)->GetMetadataItem("NETCDF_DIM_EXTRA"), nullptr);
}

}  // namespace
}  // namespace gpufilter::test
