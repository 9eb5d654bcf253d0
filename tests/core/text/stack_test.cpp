// Stacks and chains as text.
#include "core/text/stack.h"

#include <gtest/gtest.h>

#include "core/text/band_labels.h"
#include "core/text/dataset_name.h"
#include "tests/core/refusal.h"

namespace gpufilter {
namespace {

using Words = std::vector<std::string>;

Words filters_in(std::string_view text) {
  const Stack stack = Stack::parse(text);
  Words texts;
  for (const FilterSpec& filter : stack.filters()) texts.push_back(filter.text());
  return texts;
}

Words labels(std::string_view text) {
  return band_labels(Stack::parse(text), Ground::projected(30, 30));
}

std::string list_to(int count) {
  std::string list = "[0";
  for (int i = 1; i < count; ++i) list += "," + std::to_string(i);
  return list + "]";
}

TEST(Stack, FiltersComeAsWrittenAndTheFirstListVariesSlowest) {
  EXPECT_EQ(filters_in("max; percentile,size=[3,5x1],q=[10,90]"),
            (Words{"max", "percentile,q=10,size=3", "percentile,q=90,size=3",
                   "percentile,q=10,size=5x1", "percentile,q=90,size=5x1"}));
  EXPECT_EQ(filters_in("dev,radius=[90m,1km]"), (Words{"dev,radius=90m", "dev,radius=1km"}));
}

TEST(Stack, TheCanonicalTextKeepsListsAndTheirOrder) {
  const Stack stack =
      Stack::parse(" Percentile, SIZE = [ 3, 5X5 ], edge=Wrap ,q=[+10.0,90] ; Erode ;");
  EXPECT_EQ(stack.text(), "percentile,edge=wrap,size=[3,5],q=[10,90];min");
  EXPECT_EQ(Stack::parse(stack.text()), stack);
  EXPECT_TRUE(Stack::parse("mean,size=[3]").stacked());
  EXPECT_FALSE(Stack::parse("sum,kernel=[[1,2,3]],bands=[1,2]").stacked());
}

TEST(Stack, AllStandsForEveryMeasureInOrder) {
  EXPECT_EQ(Stack::parse("texture,measure= ALL"),
            Stack::parse("texture,measure=[contrast,dissimilarity,homogeneity,asm,entropy,mean,"
                         "variance,correlation]"));
  EXPECT_EQ(filters_in("slope,measure=all"),
            (Words{"slope,measure=degrees", "slope,measure=percent"}));
  EXPECT_TRUE(refused([] { return Stack::parse("lee,values=all"); }, {"values", "'all'"}));
  EXPECT_TRUE(refused([] { return Stack::parse("mean,size=all"); }, {"size", "'all'"}));
}

TEST(Stack, AListOfClassesIsOneFilter) {
  EXPECT_FALSE(Stack::parse("fraction,classes=[41,42]").stacked());
  EXPECT_FALSE(is_list(*find_filter("fraction").option("classes"), "[41,42]"));
  EXPECT_TRUE(is_list(*find_filter("texture").option("measure"), "all"));
  EXPECT_FALSE(is_list(*find_filter("texture").option("measure"), "asm"));
}

TEST(Stack, OptionsMayBeListsButBringInNothingElse) {
  EXPECT_EQ(Stack::from_options("Texture", {{"SIZE", "[3,5]"}, {"measure", "all"}}),
            Stack::parse("texture,size=[3,5],measure=all"));
  for (const char* value : {"3;max", "[3,5],edge=wrap", "[3],radius=[1]"}) {
    EXPECT_TRUE(
        refused([&] { return Stack::from_options("mean", {{"size", value}}); }, {"size must"}))
        << value;
  }
}

TEST(Stack, BindsTighterThanAChain) {
  EXPECT_EQ(chain_text(parse_chain("median | mean; stddev | max")), "median | mean;stddev | max");
  EXPECT_EQ(DatasetName::parse("GPUFILTER:max|min:GPUFILTER:median | mean;stddev:a|b;c").text(),
            "GPUFILTER:min:GPUFILTER:max:GPUFILTER:mean;stddev:GPUFILTER:median:a|b;c");
}

TEST(Stack, MayGoOnOverSeveralLines) {
  EXPECT_EQ(chain_text(parse_chain("median\r\nmean;\r\n stddev\n;max,size=[3,\n5]\nmin")),
            "median | mean;stddev;max,size=[3,5] | min");
  EXPECT_EQ(DatasetName::parse("GPUFILTER:median,\n  size=5:a").text(),
            "GPUFILTER:median,size=5:a");
}

TEST(Stack, BadListsAreRefusedByName) {
  const auto parsing = [](const std::string& text) { return [=] { return Stack::parse(text); }; };
  EXPECT_TRUE(refused(parsing("mean,size=[3,4]"), {"mean", "size", "'4'"}));
  EXPECT_TRUE(refused(parsing("mean,size=[]"), {"size", "odd"}));
  EXPECT_TRUE(refused(parsing("mean,size=[3;5]"), {"size", "'3;5'"}));
  EXPECT_TRUE(refused(parsing("mean,size=[3,5"), {"size", "'[3,5'"}));
  EXPECT_TRUE(refused(parsing("mean,size=[3],size=5"), {"twice"}));
  EXPECT_TRUE(refused(parsing("lee,looks=[1,2]"), {"looks", "number"}));
  EXPECT_TRUE(refused(parsing(" ; "), {"no filter"}));
  EXPECT_EQ(
      Stack::parse("max,radius=" + list_to(2048) + ";min,radius=" + list_to(2048)).filters().size(),
      4096U);
  EXPECT_TRUE(refused(parsing("percentile,radius=" + list_to(64) + ",q=" + list_to(65)), {"4096"}));
}

TEST(BandLabels, NameTheFilterAndItsWindow) {
  EXPECT_EQ(
      labels("stddev,size=7; dev,radius=[300m,1km,2]; sobel; majority,size=5x3; gaussian,sigma=2"),
      (Words{"stddev_7", "dev_300m", "dev_1km", "dev_5", "sobel", "mode_5x3", "gaussian_13"}));
  EXPECT_EQ(labels("percentile,q=[10,90]"), (Words{"percentile_q10_3", "percentile_q90_3"}));
  EXPECT_EQ(labels("mean,size=7,edge=wrap; mean,radius=3,edge=wrap,shape=circle; "
                   "gaussian,size=9,sigma=[1,1.5]"),
            (Words{"mean_7", "mean_7_circle", "gaussian_9_sigma1", "gaussian_9_sigma1.5"}));
}

TEST(BandLabels, NameTheMeasureAndTheRadiusOfRays) {
  EXPECT_EQ(labels("slope; aspect,size=5; curvature,radius=90m,measure=[plan,mean]"),
            (Words{"slope_degrees_3", "aspect_5", "curvature_plan_90m", "curvature_mean_90m"}));
  EXPECT_EQ(labels("sky_view; openness,radius=1km,measure=negative; fill_voids"),
            (Words{"sky_view_10", "openness_negative_1km", "fill_voids_30"}));
  EXPECT_EQ(labels("hillshade,azimuth=45; hillshade,azimuth=135; gaussian,sigma=60m"),
            (Words{"hillshade_3_azimuth45", "hillshade_3_azimuth135", "gaussian_60m"}));
}

TEST(BandLabels, TellTexturesClassesAndSecondInputsApart) {
  EXPECT_EQ(labels("texture; texture,size=9x3,measure=[asm,mean]; refined_lee; shannon"),
            (Words{"texture_contrast_7", "texture_asm_9x3", "texture_mean_9x3", "refined_lee",
                   "entropy_3"}));
  EXPECT_EQ(labels("texture; texture,distance=2"),
            (Words{"texture_contrast_7", "texture_contrast_7_distance2"}));
  EXPECT_EQ(labels("fraction,classes=[41,42]; fraction,classes=11"),
            (Words{"fraction_3_classes41_42", "fraction_3_classes11"}));
  EXPECT_EQ(labels("correlation,with=2; correlation,with=3"),
            (Words{"correlation_3_with2", "correlation_3_with3"}));
}

}  // namespace
}  // namespace gpufilter
