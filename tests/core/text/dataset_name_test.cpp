// GPUFILTER: dataset names.
#include "core/text/dataset_name.h"

#include <gtest/gtest.h>

#include "tests/core/refusal.h"

namespace gpufilter {
namespace {

TEST(DatasetName, TheInnermostFilterRunsFirst) {
  const auto name = DatasetName::parse("gpufilter:Gaussian, sigma=2:GPUFILTER:median:in.tif");
  ASSERT_EQ(name.chain.size(), 2U);
  EXPECT_EQ(name.chain[0].text(), "median");
  EXPECT_FALSE(name.pass_through);
  EXPECT_EQ(name.text(), "GPUFILTER:gaussian,sigma=2:GPUFILTER:median:in.tif");
}

TEST(DatasetName, TheSourceIsKeptByteForByte) {
  for (const std::string source :
       {"C:\\a b\\c,d.tif", R"(NETCDF:"x&y.nc":sst)", " высота [1].tif ", "<VRTDataset a='b:c'>"}) {
    const std::string name = "GPUFILTER:min:" + source;
    EXPECT_EQ(DatasetName::parse(name).source, source);
    EXPECT_EQ(name.substr(source_offset(name)), source);
  }
}

TEST(DatasetName, OnlyAnOutermostSourceLinkPassesThrough) {
  EXPECT_EQ(DatasetName::parse("GPUFILTER: Source :GPUFILTER:source:GPUFILTER:min:a").text(),
            "GPUFILTER:source:GPUFILTER:min:a");
  EXPECT_EQ(DatasetName::parse("GPUFILTER:min:GPUFILTER:source:a").text(), "GPUFILTER:min:a");
}

TEST(DatasetName, NewFiltersRunAfterThoseOfTheirSource) {
  EXPECT_EQ(chained(parse_chain("max|sum"), "GPUFILTER:source:GPUFILTER:min:a").text(),
            "GPUFILTER:sum:GPUFILTER:max:GPUFILTER:min:a");
  EXPECT_EQ(chained(parse_chain("max"), "a").text(), "GPUFILTER:max:a");
}

TEST(DatasetName, IncompleteNamesShowWhatToWrite) {
  for (const char* name : {"GPUFILTER:", "GPUFILTER:in.tif",
                           "GPUFILTER:median:", "GPUFILTER:median:GPUFILTER:in.tif"}) {
    EXPECT_TRUE(refused([&] { return DatasetName::parse(name); }, {"GPUFILTER:filter:source"}));
  }
  EXPECT_TRUE(refused([] { return DatasetName::parse("GPUFILTER:source,size=3:a"); }, {"options"}));
}

TEST(DatasetName, AChainHoldsSixteenFilters) {
  std::string name = "in.tif";
  for (int i = 0; i < 16; ++i) name.insert(0, "GPUFILTER:source:GPUFILTER:min:");
  EXPECT_EQ(DatasetName::parse(name).chain.size(), 16U);
  EXPECT_TRUE(refused([&] { return DatasetName::parse("GPUFILTER:min:" + name); }, {"16"}));
}

}  // namespace
}  // namespace gpufilter
