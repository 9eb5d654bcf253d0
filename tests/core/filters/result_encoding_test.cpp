// Results' types, nodata values and scales, against the rules in docs/filter-text.md. The back
// ends' reference takes these from the code under test, so here they are written out.
#include "core/filters/result_encoding.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "core/text/filter_spec.h"

namespace gpufilter {
namespace {

using enum DataType;

constexpr uint64_t kNan32 = 0x7fc00000;
constexpr uint64_t kNan64 = 0x7ff8000000000000;

Encoding result_of(std::string_view text, const Encoding& source) {
  return result_encoding(FilterSpec::parse(text).resolve(source.type), source);
}

TEST(ResultEncoding, EachFilterHasTheTypeThatTheManualGives) {
  const std::set<std::string> keeps{"median",   "percentile", "min",   "max",        "mode",
                                    "minority", "open",       "close", "fill_voids", "despike"};
  const std::map<DataType, DataType> computed{
      {uint8, float32},   {int8, float32},    {uint16, float32}, {int16, float32},
      {uint32, float64},  {int32, float64},   {uint64, float64}, {int64, float64},
      {float16, float32}, {float32, float32}, {float64, float64}};
  for (const FilterInfo& info : catalogue()) {
    for (const auto& [source, floating] : computed) {
      DataType type = keeps.contains(info.name) ? source : floating;
      if (info.name == "count" || info.name == "variety") type = int32;
      if (info.name == "hillshade" || info.name == "geomorphons") type = uint8;
      EXPECT_EQ(result_of(info.example(), {source}).type, type) << info.name;
    }
  }
}

TEST(ResultEncoding, InvalidCellsAreMarkedAsTheManualSays) {
  const Encoding plain{uint16};
  const Encoding holed{uint16, 200};
  const Encoding masked{uint16, {}, true};
  EXPECT_EQ(result_of("median", plain), plain);
  EXPECT_EQ(result_of("median", holed), holed);
  EXPECT_EQ(result_of("median", masked), masked);
  EXPECT_EQ(result_of("mean,type=source", holed), holed);
  EXPECT_EQ(result_of("mean", masked), (Encoding{float32, kNan32}));
  EXPECT_EQ(result_of("fill_voids", holed), holed);
  EXPECT_EQ(result_of("hillshade", plain), (Encoding{uint8, 0}));
  EXPECT_EQ(result_of("geomorphons", masked), (Encoding{uint8, 0}));
  EXPECT_TRUE(result_of("aspect,type=Int16", plain).may_be_invalid());
  for (const char* text : {"texture", "correlation,with=2", "guided,epsilon=1"}) {
    EXPECT_TRUE(result_of(std::string(text) + ",type=Int16", plain).may_be_invalid()) << text;
  }
  EXPECT_EQ(result_of("despike", holed), holed);
  EXPECT_EQ(result_of("mean", {float32, 0xc61c3c00}), (Encoding{float32, kNan32}));
  EXPECT_EQ(result_of("sum", {int32}), (Encoding{float64, kNan64}));
  EXPECT_EQ(result_of("count", plain), Encoding{int32});
  EXPECT_EQ(result_of("count", holed), (Encoding{int32, 0xffffffff}));
  EXPECT_EQ(result_of("count,nodata=holes", holed), (Encoding{int32, 0x80000000}));
  EXPECT_EQ(result_of("stddev,type=Int16", holed), (Encoding{int16, 0x8000}));
  EXPECT_EQ(result_of("mean,type=Byte", holed), (Encoding{uint8, 200}));
  EXPECT_EQ(result_of("stddev,type=Byte", holed), (Encoding{uint8, {}, true}));
  EXPECT_EQ(result_of("mean,type=Int8", holed), (Encoding{int8, {}, true}));
  EXPECT_EQ(result_of("max,shape=annulus,inner=0", plain), masked);
  EXPECT_EQ(result_of("mean,kernel=[[-1,3,-1]],type=source", plain), masked);
  EXPECT_EQ(result_of("sum,kernel=[[-1,3,-1]],type=source", plain), plain);
}

TEST(ResultEncoding, ClassesNeverTakeTheSourcesNodataValue) {
  const Encoding source{.type = DataType::uint8, .nodata = 6};
  const Filter filter = FilterSpec::parse("geomorphons,type=source").resolve(source.type);
  EXPECT_EQ(result_encoding(filter, source).nodata, 0U);
}

TEST(ResultEncoding, OnlyResultsInTheSourcesStepsKeepItsScale) {
  const auto scaling = [](std::string_view text) {
    const Encoding result = result_of(text, {.type = int16, .scale = 0.01, .offset = 273});
    return std::pair{result.scale, result.offset};
  };
  EXPECT_EQ(scaling("median"), std::pair(0.01, 273.0));
  EXPECT_EQ(scaling("median,type=Float32"), std::pair(0.01, 273.0));
  EXPECT_EQ(scaling("mean,type=source"), std::pair(0.01, 273.0));
  EXPECT_EQ(scaling("despike"), std::pair(0.01, 273.0));
  EXPECT_EQ(scaling("guided,epsilon=1,type=source"), std::pair(0.01, 273.0));
  EXPECT_EQ(scaling("mad,type=source"), std::pair(0.01, 0.0));
  EXPECT_EQ(scaling("range,type=source"), std::pair(0.01, 0.0));
  EXPECT_EQ(scaling("variance,type=source"), std::pair(0.01, 0.0));
  for (const char* text :
       {"mean", "count", "dev,type=Int16", "entropy,type=Int16", "texture,type=Int16"})
    EXPECT_EQ(scaling(text), std::pair(1.0, 0.0)) << text;
}

TEST(ResultEncoding, AStackTakesTheNarrowestTypeThatHoldsAll) {
  const auto common = [](const Encoding& a, const Encoding& b) {
    return common_encoding(std::array{a, b});
  };
  EXPECT_EQ(common({uint8}, {uint16}), Encoding{uint16});
  EXPECT_EQ(common({uint8}, {int8}), Encoding{int16});
  EXPECT_EQ(common({uint32}, {int32}), Encoding{int64});
  EXPECT_EQ(common({uint16, 0}, {int32, 0xffffffff}), (Encoding{int32, 0x80000000}));
  EXPECT_EQ(common({uint8, 0}, {uint16}), (Encoding{uint16, {}, true}));
  EXPECT_EQ(common({uint8}, {float16}), (Encoding{float16, 0x7e00}));
  EXPECT_EQ(common({uint16, 0}, {float32}), (Encoding{float32, kNan32}));
  EXPECT_EQ(common({int32}, {float32}), (Encoding{float64, kNan64}));
  EXPECT_EQ(common({uint64}, {int32}), (Encoding{float64, kNan64}));
}

}  // namespace
}  // namespace gpufilter
