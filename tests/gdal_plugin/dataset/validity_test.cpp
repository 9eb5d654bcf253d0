// Which cells are valid, in sources and results, as GDAL's own masks have it.
#include <cfloat>

#include "tests/gdal_plugin/support.h"

namespace gpufilter::test {
namespace {

using Validity = GdalTest;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Nodata values as files spell them.
std::vector<double> spellings() {
  std::vector<double> values{0, kNan};
  for (const double size :
       {0.1,    0.5,        1.0,      1.5,     127.0,       128.5,           255.0,        255.5,
        9999.0, 9999.9,     32768.0,  65504.0, 65535.0,     2147483648.0,    4294967295.0, 1e-39,
        1e30,   9.96921e36, 1e38,     3.4e38,  3.402823e38, double{FLT_MAX}, 3.4028235e38, 1e300,
        1e308,  DBL_MAX,    kInfinity}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

/// A row of every spelling, and of the cells around `nodata`.
Dataset row_around(double nodata, GDALDataType type) {
  std::vector<double> cells = spellings();
  for (int step = -12; step <= 12; ++step) {
    cells.insert(cells.end(), {nodata * (1 + step * FLT_EPSILON / 2.0), nodata + step});
  }
  for (int power = 28; power < 39; ++power)
    cells.push_back(std::copysign(3 * std::pow(10, power), nodata));
  Dataset dataset = in_memory({std::ssize(cells), 1}, type, {cells});
  GDALRasterBand& band = *dataset->GetRasterBand(1);
  const auto first = in_memory({1, 1}, type, {{nodata}});
  if (type == GDT_Int64) {
    int64_t cell = 0;
    EXPECT_EQ(first->GetRasterBand(1)->ReadBlock(0, 0, &cell), CE_None);
    band.SetNoDataValueAsInt64(cell);
  } else if (type == GDT_UInt64) {
    uint64_t cell = 0;
    EXPECT_EQ(first->GetRasterBand(1)->ReadBlock(0, 0, &cell), CE_None);
    band.SetNoDataValueAsUInt64(cell);
  } else {
    band.SetNoDataValue(nodata);
  }
  return dataset;
}

std::vector<bool> valid_cells(GDALDataset& dataset) {
  GDALRasterBand& band = *dataset.GetRasterBand(1);
  const Cells cells = read(band);
  const Cells mask = read(*band.GetMaskBand());
  std::vector<bool> valid(cells.values.size());
  for (size_t i = 0; i < valid.size(); ++i) {
    valid[i] = mask.values[i] != 0 && !std::isnan(cells.values[i]);
  }
  return valid;
}

TEST_F(Validity, AgreesWithGdalsMaskForEveryTypeAndSpelling) {
  for (const GDALDataType type :
       {GDT_Byte, GDT_Int8, GDT_UInt16, GDT_Int16, GDT_UInt32, GDT_Int32, GDT_UInt64, GDT_Int64,
        plugin::kFloat16, GDT_Float32, GDT_Float64}) {
    if (type == GDT_Unknown) continue;
    for (const double nodata : spellings()) {
      SCOPED_TRACE(testing::Message() << GDALGetDataTypeName(type) << " with nodata " << nodata);
      const Dataset source = row_around(nodata, type);
      std::vector<bool> expected = valid_cells(*source);
      if (type == plugin::kFloat16 || type == GDT_Float32) {
        // The float that the value rounds to is nodata too, where GDAL's mask overlooks it.
        const double cell = read(in_memory({1, 1}, type, {{nodata}})).values[0];
        const bool nearly_largest = type == GDT_Float32 && std::abs(nodata) == 3.4028235e38;
        if (nearly_largest || std::isinf(cell) == std::isinf(nodata)) {
          const Dataset rounded = row_around(nodata, type);
          rounded->GetRasterBand(1)->SetNoDataValue(nearly_largest ? std::copysign(FLT_MAX, nodata)
                                                                   : cell);
          expected = valid_cells(*rounded);
        }
      }
      for (const char* filter :
           {"median,size=1", "max,size=1", "mean,size=1,type=source", "min,size=1,type=Float64"}) {
        EXPECT_EQ(valid_cells(*filtered(filter, *source)), expected) << filter;
      }
    }
  }
}

TEST_F(Validity, TheLargestFloatIsMissingUnderArcGissNodataValue) {
  const Dataset source = in_memory({3, 1}, GDT_Float32, {{2, -FLT_MAX, 4}});
  source->GetRasterBand(1)->SetNoDataValue(-3.4e38);
  EXPECT_TRUE(same({{0, 0, 3, 1}, {2, kNan, 4}}, read(filtered("mean,size=3x1", *source))));
}

TEST_F(Validity, AFloat16ResultDeclaresTheCellThatItsNodataBecame) {
  NEEDS_GDAL(3, 11);
  const Dataset source = in_memory({3, 1}, plugin::kFloat16, {{1, -9999, 3}});
  source->GetRasterBand(1)->SetNoDataValue(-9999);
  const Dataset result = filtered("median", *source);
  EXPECT_EQ(read(result).values, (std::vector<double>{1, -10000, 3}));
  EXPECT_EQ(valid_cells(*result), (std::vector{true, false, true}));
}

TEST_F(Validity, AFloat16ResultIsGivenOrNamesTheGdalThatHasIt) {
  const std::string name = "GPUFILTER:max,type=float16:" + write("in.tif", {.size = {9, 9}});
  if (plugin::kFloat16 == GDT_Unknown) {
    EXPECT_TRUE(wont_open(name, {"type=float16", "GDAL 3.11"}));
  } else {
    EXPECT_TRUE(same(read(filtered("max", path("in.tif"))), read(open(name))));
  }
}

TEST_F(Validity, BandsThatAreLevelInDifferentPlacesHaveTheirOwnMasksOfAspect) {
  const Dataset source = in_memory({2, 2}, GDT_Int16, {{1, 2, 1, 2}, {5, 5, 5, 5}});
  const Dataset result = filtered("aspect,type=Int16", *source);
  EXPECT_EQ(read(*result->GetRasterBand(1)->GetMaskBand()).at(0, 0), 255);
  EXPECT_EQ(read(*result->GetRasterBand(2)->GetMaskBand()).at(0, 0), 0);
}

TEST_F(Validity, AValidResultAvoidsEveryFloatThatGdalWouldMask) {
  for (const double nodata : {9.96921e36, 3.4e38}) {
    const double cell = nodata > 1e38 ? 2e35 : 1.7e38;
    const Dataset source = in_memory({2, 1}, GDT_Float32, {{cell, cell}});
    source->GetRasterBand(1)->SetNoDataValue(nodata);
    EXPECT_EQ(valid_cells(*filtered("sum,type=source", *source)), (std::vector{true, true}));
  }
}

}  // namespace
}  // namespace gpufilter::test
