// Filter text: what it means, how it is written back, and what is refused.
#include "core/text/filter_spec.h"

#include <gtest/gtest.h>

#include "core/text/stack.h"
#include "core/text/window_options.h"
#include "tests/core/refusal.h"

namespace gpufilter {
namespace {

Filter resolved(std::string_view text, const Ground& ground = {}) {
  return FilterSpec::parse(text).resolve(DataType::uint16, ground);
}

Size sides(std::string_view text, const Ground& ground = {}) {
  const Window window = resolved(text, ground).window;
  return {window.width, window.height};
}

testing::AssertionResult refuses(std::string_view text,
                                 std::initializer_list<std::string_view> words) {
  return refused([&] { return FilterSpec::parse(text); }, words);
}

std::string ones(int width, int height) {
  std::string row = "[1";
  for (int x = 1; x < width; ++x) row += ",1";
  std::string text = "[" + row + "]";
  for (int y = 1; y < height; ++y) text += "," + row + "]";
  return text + "]";
}

TEST(Catalogue, EveryNameLeadsToItsOwnFilter) {
  for (const FilterInfo& info : catalogue()) {
    EXPECT_EQ(resolved(info.example()).info, &info) << info.name;
    for (const std::string& alias : info.aliases) EXPECT_EQ(&find_filter(alias), &info);
  }
}

template <class Type>
concept CompilesWhole = requires(const Family* family) {
  Type{.name = "a",
       .family = family,
       .title = "b",
       .summary = "c",
       .help = "d",
       .tags = "e",
       .window = kSmallWindow,
       .centre = Centre::unused,
       .result = Quantity::level};
};

template <class Type>
concept CompilesWithoutItsResult = requires(const Family* family) {
  Type{.name = "a",
       .family = family,
       .title = "b",
       .summary = "c",
       .help = "d",
       .tags = "e",
       .window = kSmallWindow,
       .centre = Centre::unused};
};

static_assert(CompilesWhole<Declaration> && !CompilesWithoutItsResult<Declaration>);

TEST(Catalogue, EveryExampleAndDefaultIsAccepted) {
  for (const FilterInfo& info : catalogue()) {
    for (const OptionInfo& option : info.options) {
      EXPECT_EQ(format_value(parse_value(option, option.example)), option.example);
      if (option.default_value.empty()) continue;
      const FilterSpec plain = FilterSpec::parse(info.example());
      EXPECT_EQ(plain.with(option.key, option.default_value).resolve(DataType::uint8),
                plain.resolve(DataType::uint8));
    }
  }
}

TEST(FilterText, CaseSpacesOrderAndAliasesDoNotMatter) {
  EXPECT_EQ(FilterSpec::parse(" Erode , TYPE = uint8,Size=7 X 3 ,\tbands=[ 3, 1 ]").text(),
            "min,size=7x3,type=Byte,bands=[3,1]");
  EXPECT_EQ(FilterSpec::parse("MAJORITY,radius=90.0 M,bands=2").text(),
            "mode,radius=90m,bands=[2]");
  EXPECT_EQ(FilterSpec::parse("dilate,size=5x5").text(), "max,size=5");
}

TEST(FilterText, WeightsSurviveTheCanonicalTextExactly) {
  const FilterSpec spec = FilterSpec::parse("convolve,kernel=[[0.1111111111111111,-0,+1e-40]]");
  EXPECT_EQ(spec.text(), "convolve,kernel=[[0.1111111111111111,0,1e-40]]");
  EXPECT_EQ(spec.resolve(DataType::uint8).window.weights, (std::vector{1.0 / 9, 0.0, 1e-40}));
}

TEST(FilterText, OptionsReachTheFilter) {
  const auto spec = FilterSpec::parse(
      "percentile,q=12.5,nodata=holes,edge=wrap,type=source,bands=[2,1],overviews=preview");
  EXPECT_EQ(spec.resolve(DataType::uint16), (Filter{.info = &find_filter("percentile"),
                                                    .numbers = {{"q", 12.5}},
                                                    .nodata = NodataPolicy::holes,
                                                    .edge = EdgePolicy::wrap,
                                                    .type = DataType::uint16}));
  EXPECT_EQ(spec.bands(), (std::vector{2, 1}));
  EXPECT_TRUE(spec.preview());
  EXPECT_EQ(resolved("median"), Filter{.info = &find_filter("median")});
  EXPECT_EQ(resolved("mean,nodata=fill").nodata, NodataPolicy::fill);
  EXPECT_EQ(resolved("tpi,nodata=propagate").nodata, NodataPolicy::propagate);
  EXPECT_EQ(resolved("mean,edge=nearest").edge, EdgePolicy::nearest);
  EXPECT_EQ(resolved("mean,edge=reflect").edge, EdgePolicy::reflect);
  EXPECT_EQ(resolved("mean,type=float16").type, DataType::float16);
  EXPECT_EQ(resolved("unsharp,amount=2").numbers.at("amount"), 2);
  EXPECT_EQ(resolved("lee,looks=4.4").numbers.at("looks"), 4.4);
  EXPECT_EQ(resolved("frost,damping=2").numbers.at("damping"), 2);
  EXPECT_EQ(resolved("bilateral,sigma_value=7").numbers.at("sigma_value"), 7);
}

TEST(FilterText, SigmaAndSizeEachFollowFromTheOther) {
  EXPECT_EQ(sides("gaussian"), (Size{7, 7}));
  EXPECT_EQ(resolved("gaussian").sigma.x, 1);
  EXPECT_EQ(sides("highpass,sigma=2.1"), (Size{15, 15}));
  EXPECT_EQ(sides("highpass,sigma=2.1,size=5"), (Size{5, 5}));
  EXPECT_EQ(resolved("unsharp,size=51x3").sigma, (Ellipse{8.5, 0.5}));
  EXPECT_EQ(resolved("gaussian,radius=4").sigma.y, 1.5);
}

TEST(FilterText, RoundWindowsHoldTheCellsWithinTheRadius) {
  const auto cells = [](std::string_view text) { return count_cells(resolved(text).window); };
  // Gauss's circle problem: 5, 13, 29 and 81 lattice points for radii 1, 2, 3 and 5.
  EXPECT_EQ(cells("mean,shape=circle"), 5);
  EXPECT_EQ(cells("mean,shape=circle,size=11"), 81);
  EXPECT_EQ(cells("mean,shape=annulus,radius=3,inner=2"), 29 - 13);
  EXPECT_EQ(cells("mean,shape=annulus,inner=0"), 4);
  EXPECT_EQ(cells("mean,shape=circle,radius=1.5"), 9);
  EXPECT_EQ(cells("mean,shape=circle,radius=0"), 1);
  EXPECT_EQ(cells("mean,shape=circle,size=5x1"), 5);
}

TEST(FilterText, GroundDistancesBecomeCellsPerAxis) {
  EXPECT_TRUE(FilterSpec::parse("mean,radius=90m").needs_ground());
  EXPECT_FALSE(FilterSpec::parse("mean,radius=90").needs_ground());
  EXPECT_EQ(sides("mean,radius=90m", Ground::projected(30, 20)), (Size{7, 9}));
  EXPECT_EQ(sides("mean,radius=0.09 KM", Ground::projected(30, 20)), (Size{7, 9}));
  EXPECT_EQ(sides("mean,radius=90m", Ground::projected(30.0000001, 29.9999999)), (Size{7, 7}));
  const Window ring =
      resolved("mean,radius=90m,shape=annulus,inner=1", Ground::projected(30, 20)).window;
  EXPECT_EQ(ring.outer, (Ellipse{3, 4.5}));
  EXPECT_EQ(ring.inner, (Ellipse{1, 1}));

  const auto on = [](const Ground& ground) {
    return [=] { return resolved("median,radius=90m", ground); };
  };
  EXPECT_TRUE(refused(on({}), {"radius=90m", "CRS"}));
  EXPECT_TRUE(refused(on(Ground::projected(0, 1)), {"radius=90m", "geotransform"}));
  EXPECT_TRUE(refused(on(Ground::projected(100, 100)), {"less than one cell"}));
  EXPECT_TRUE(refused(on(Ground::projected(0.5, 30)), {"361x7", "301"}));
}

TEST(FilterText, KernelsGiveWeightsOnlyWhereTheFilterHasThem) {
  EXPECT_EQ(resolved("sum,kernel=[[2,0,-3]]").window.weights, (std::vector<double>{2, 0, -3}));
  EXPECT_EQ(resolved("max,kernel=[[2,0,-3]]").window.weights, (std::vector<double>{1, 0, 1}));
  EXPECT_EQ(resolved("convolve,kernel=[[1,0,0],[0,0,0],[0,0,0]]").window.weight(-1, -1), 1);
  EXPECT_EQ(sides("mean,kernel=[[1],[2],[1]]"), (Size{1, 3}));
  EXPECT_EQ(resolved("sobel").window, Window{});
  EXPECT_EQ(resolved("laplacian").window,
            resolved("convolve,kernel=[[0,1,0],[1,-4,1],[0,1,0]]").window);
}

TEST(FilterText, LimitsAreReachedButNotPassed) {
  EXPECT_EQ(sides("mean,size=4097x1"), (Size{4097, 1}));
  EXPECT_EQ(sides("stddev,shape=circle,radius=2048"), (Size{4097, 4097}));
  EXPECT_EQ(sides("median,kernel=" + ones(301, 301)), (Size{301, 301}));
  EXPECT_TRUE(refuses("mean,size=3x4099", {"size", "4097"}));
  EXPECT_TRUE(refuses("max,shape=circle,radius=2049", {"radius=2049", "4097"}));
  EXPECT_TRUE(refuses("gaussian,sigma=683", {"sigma=683", "4097"}));
  EXPECT_TRUE(refuses("median,size=303", {"size", "301"}));
  EXPECT_TRUE(refuses("bilateral,sigma=51,sigma_value=1", {"301"}));
  EXPECT_TRUE(refuses("median,radius=1e300", {"radius", "301"}));
  EXPECT_TRUE(refuses("sum,kernel=" + ones(303, 1), {"kernel", "301"}));
  EXPECT_TRUE(refuses("sum,kernel=" + ones(1, 303), {"kernel", "301"}));
  EXPECT_TRUE(refuses("median" + std::string(kMaxFilterTextBytes, ' '), {"4 MB"}));
}

TEST(FilterText, SlipsGetTheNearestName) {
  EXPECT_TRUE(refuses("medain", {"'medain'", "mean 'median'?"}));
  EXPECT_TRUE(refuses("meen", {"mean 'mean'?"}));
  EXPECT_TRUE(refuses("gauss", {"mean 'gaussian'?"}));
  EXPECT_TRUE(refuses("maximum", {"mean 'max'?"}));
  EXPECT_TRUE(refuses("gamma-map", {"mean 'gamma_map'?"}));
  EXPECT_TRUE(refuses("median,szie=3", {"median:", "mean 'size'?"}));
  EXPECT_TRUE(refuses("median,shape=circel", {"shape", "mean 'circle'?", "annulus"}));
  EXPECT_TRUE(refuses("", {"unknown filter ''", "frost"}));
}

TEST(FilterText, BadValuesNameTheOptionAndWhatItAccepts) {
  EXPECT_TRUE(refuses("median,size=4", {"size", "odd", "3 or 5"}));
  for (const std::string value :
       {"", "0", "-3", "3.5", "3x", "3x3x3", "nan", "99999999999999999999"}) {
    EXPECT_TRUE(refuses("median,size=" + value, {"size", "odd", "301"})) << value;
  }
  for (const std::string value : {"", "nan", "inf", "-1", "100.5", "1e999", "0x10", "5 0"}) {
    EXPECT_TRUE(refuses("percentile,q=" + value, {"q must", "0 to 100"})) << value;
  }
  for (const std::string value : {"[]", "[0]", "[1,]", "[[1]]", "[1.5]", "[99999999]"}) {
    EXPECT_TRUE(refuses("mean,bands=" + value, {"bands", "from 1"})) << value;
  }
  EXPECT_TRUE(refuses("gaussian,sigma=0", {"sigma"}));
  EXPECT_TRUE(refuses("gaussian,sigma=1,5", {"key=value", "1.5"}));
  EXPECT_TRUE(refuses("mean,radius=90ft", {"radius", "90m or 2km"}));
  EXPECT_TRUE(refuses("mean,radius=1.5", {"radius", "whole"}));
  EXPECT_TRUE(refuses("mean,type=CInt16", {"type", "Float64"}));
  EXPECT_TRUE(refuses("mean,bands=[1,1]", {"band 1 twice"}));
}

TEST(FilterText, BadKernelsAreRefused) {
  EXPECT_TRUE(refuses("sum,kernel=[[1,1,1],[1,1],[1,1,1]]", {"row 2 has 2"}));
  EXPECT_TRUE(refuses("sum,kernel=[[1,1],[1,1]]", {"odd"}));
  EXPECT_TRUE(refuses("sum,kernel=[[1,nan,1]]", {"finite", "'nan'"}));
  EXPECT_TRUE(refuses("sum,kernel=[[1e31]]", {"limit"}));
  EXPECT_TRUE(refuses("sum,kernel=[[0,0,0]]", {"not zero"}));
  EXPECT_TRUE(refuses("mean,kernel=[[0.1,0.2,-0.3]]", {"zero", "convolve"}));
  for (const std::string value : {"[1,2,1]", "[]", "[[]]", "[[1]", "[[1]]]", "[[1][1][1]]", "1"}) {
    EXPECT_TRUE(refuses("sum,kernel=" + value, {"kernel", "rows"})) << value;
  }
}

TEST(FilterText, MissingAndConflictingOptionsAreRefused) {
  EXPECT_TRUE(refuses("percentile", {"q is required"}));
  EXPECT_TRUE(refuses("convolve", {"kernel is required"}));
  EXPECT_TRUE(refuses("bilateral,sigma=1", {"sigma_value is required"}));
  EXPECT_TRUE(refuses("median,size=3,SIZE=3", {"size is given twice"}));
  EXPECT_TRUE(refuses("median,size=3,radius=1", {"size and radius"}));
  EXPECT_TRUE(refuses("median,kernel=[[1]],shape=circle", {"kernel and shape"}));
  EXPECT_TRUE(refuses("median,inner=1", {"shape=annulus"}));
  EXPECT_TRUE(refuses("median,shape=annulus", {"needs inner"}));
  EXPECT_TRUE(refuses("median,shape=annulus,radius=90m,inner=90m", {"less than"}));
  EXPECT_TRUE(refuses("median,shape=annulus,radius=2.1,inner=2", {"no cell"}));
  EXPECT_TRUE(refuses("median,shape=annulus,size=5,inner=1e300", {"no cell"}));
  EXPECT_TRUE(refuses("sobel,size=5", {"unknown option 'size'"}));
  EXPECT_TRUE(refuses("median,", {"key=value"}));
}

TEST(FilterText, BadTerrainOptionsAreRefused) {
  EXPECT_TRUE(refuses("slope,measure=radians", {"measure", "degrees", "percent"}));
  EXPECT_TRUE(refuses("slope,z_factor=0", {"z_factor", "0"}));
  EXPECT_TRUE(refuses("slope,size=1003", {"size", "1001"}));
  EXPECT_TRUE(refuses("curvature,radius=151,shape=circle", {"radius=151", "301"}));
  EXPECT_TRUE(refuses("hillshade,altitude=91", {"altitude", "0 to 90"}));
  for (const std::string value : {"3", "65", "8.5"}) {
    EXPECT_TRUE(refuses("sky_view,directions=" + value, {"directions", "whole", "4 to 64"}));
  }
  EXPECT_TRUE(refuses("sky_view,radius=501", {"radius=501", "500"}));
  EXPECT_TRUE(refuses("sky_view,radius=0.5", {"radius"}));
  EXPECT_TRUE(refuses("openness,size=5", {"unknown option 'size'", "radius"}));
  EXPECT_TRUE(refuses("smooth_terrain,iterations=21", {"iterations", "1 to 20"}));
  EXPECT_TRUE(refuses("smooth_terrain,size=303", {"size", "301"}));
  EXPECT_TRUE(refuses("fill_voids,nodata=fill", {"unknown option 'nodata'"}));
}

TEST(FilterText, TerrainFiltersHaveTheDefaultsThatTheManualGives) {
  for (const auto& [plain, full] :
       {std::pair{"slope", "slope,measure=degrees,z_factor=1,size=3"},
        {"hillshade", "hillshade,azimuth=315,altitude=45"},
        {"curvature", "curvature,measure=mean"},
        {"openness", "openness,measure=positive,radius=10,directions=16,inner=1"},
        {"geomorphons", "geomorphons,radius=10,inner=0,flat=1"},
        {"smooth_terrain", "smooth_terrain,size=11,angle=15,iterations=3,max_change=0.5"},
        {"fill_voids", "fill_voids,radius=30"}}) {
    EXPECT_EQ(resolved(plain), resolved(full)) << plain;
  }
}

TEST(FilterText, TextureClassAndSpeckleFiltersHaveTheDefaultsThatTheManualGives) {
  for (const auto& [plain, full] :
       {std::pair{"texture", "texture,measure=contrast,size=7,levels=32,distance=1"},
        {"shannon", "entropy,size=3"},
        {"majority", "mode,ties=smallest"},
        {"despike", "despike,k=3,threshold=0,size=3"},
        {"frost", "frost,values=intensity"},
        {"refined_lee", "refined_lee,values=intensity"},
        {"lee_sigma", "lee_sigma,size=7,looks=1"},
        {"quegan", "quegan,size=7"}}) {
    EXPECT_EQ(resolved(plain), resolved(full)) << plain;
  }
  EXPECT_EQ(sides("refined_lee"), (Size{7, 7}));
}

TEST(FilterText, AnOptionWithoutADefaultIsAbsentUnlessGiven) {
  for (const auto& [plain, key] : {std::pair<std::string, std::string>{"texture", "low"},
                                   {"texture", "high"},
                                   {"lee_sigma", "bright"},
                                   {"guided,epsilon=1", "with"}}) {
    EXPECT_FALSE(resolved(plain).numbers.contains(key)) << key;
    EXPECT_EQ(FilterSpec::parse(plain).with(key, "2").resolve(DataType::uint8).numbers.at(key), 2);
  }
  EXPECT_EQ(FilterSpec::parse("correlation,with=3").second_band(), 3);
  EXPECT_EQ(FilterSpec::parse("guided,epsilon=1").second_band(), 0);
}

TEST(FilterText, ClassesAreOneNumberOrAList) {
  EXPECT_EQ(resolved("fraction,classes=41").classes, std::vector<double>{41});
  EXPECT_EQ(resolved("fraction,classes=[ 41, -2.5 ],size=5").classes, (std::vector{41.0, -2.5}));
  EXPECT_EQ(FilterSpec::parse("fraction,classes=+41.0").text(), "fraction,classes=[41]");
  const auto list_of = [](int count) { return ones(count, 1).substr(1, 2 * count + 1); };
  EXPECT_EQ(resolved("fraction,classes=" + list_of(1024)).classes.size(), 1024U);
  EXPECT_TRUE(refuses("fraction,classes=" + list_of(1025), {"classes", "1024"}));
  for (const std::string value : {"", "[]", "[1,]", "[[1]]", "[1,nan]", "forest"}) {
    EXPECT_TRUE(refuses("fraction,classes=" + value, {"classes must", "number"})) << value;
  }
}

TEST(FilterText, BadTextureClassAndSpeckleOptionsAreRefused) {
  for (const std::string value : {"1", "257", "8.5"}) {
    EXPECT_TRUE(refuses("texture,levels=" + value, {"levels", "whole", "2 to 256"}));
  }
  EXPECT_TRUE(refuses("texture,size=103", {"size", "101"}));
  EXPECT_TRUE(refuses("texture,distance=0", {"distance", "whole"}));
  EXPECT_TRUE(refuses("texture,shape=circle", {"unknown option 'shape'"}));
  EXPECT_TRUE(refuses("texture,measure=energy", {"measure", "asm"}));
  EXPECT_TRUE(refuses("fraction", {"classes is required"}));
  EXPECT_TRUE(refuses("mode,ties=largest", {"ties", "smallest", "centre"}));
  EXPECT_TRUE(refuses("despike,threshold=-1", {"threshold"}));
  EXPECT_TRUE(refuses("mad,size=303", {"size", "301"}));
  EXPECT_TRUE(refuses("correlation", {"with is required"}));
  EXPECT_TRUE(refuses("correlation,with=0", {"with", "whole"}));
  EXPECT_TRUE(refuses("guided", {"epsilon is required"}));
  EXPECT_TRUE(refuses("guided,epsilon=0", {"epsilon"}));
  EXPECT_TRUE(refuses("mean,with=2", {"unknown option 'with'"}));
  EXPECT_TRUE(refuses("kuan,values=power", {"values", "intensity", "amplitude", "db"}));
  EXPECT_TRUE(refuses("refined_lee,size=5", {"unknown option 'size'"}));
  EXPECT_TRUE(refused([] { return resolved("lee_sigma,size=7x1"); }, {"size=7x1", "3 rows"}));
}

TEST(FilterText, OnlySpeckleFiltersOfIntensitiesExpectThem) {
  for (const FilterInfo& info : catalogue()) {
    const bool speckle = info.family->id == "speckle";
    EXPECT_EQ(expects_intensity(resolved(info.example())), speckle) << info.name;
    if (!speckle) continue;
    for (const char* values : {",values=dB", ",values=amplitude"}) {
      EXPECT_FALSE(expects_intensity(resolved(info.example() + values))) << info.name;
    }
  }
}

TEST(FilterText, FiltersThatNeedTheCentreRefuseToFill) {
  const std::set<std::string> need_it{
      "tpi",       "tri",       "dev",         "highpass", "unsharp",     "convolve",
      "laplacian", "sobel",     "bilateral",   "tophat",   "blackhat",    "lee",
      "kuan",      "gamma_map", "sky_view",    "openness", "geomorphons", "smooth_terrain",
      "despike",   "guided",    "refined_lee", "lee_sigma"};
  for (const FilterInfo& info : catalogue()) {
    for (const char* policy : {",nodata=fill", ",nodata=holes"}) {
      EXPECT_EQ(static_cast<bool>(refuses(info.example() + policy, {"centre", "propagate"})),
                need_it.contains(info.name))
          << info.name;
    }
  }
}

TEST(FilterOptions, AValueCannotBringInAnotherOption) {
  EXPECT_EQ(FilterSpec::from_options("Median", {{"SIZE", "7"}}).text(), "median,size=7");
  for (const char* value : {"3,edge=wrap", "3:other.tif"}) {
    EXPECT_TRUE(refused([&] { return FilterSpec::from_options("median", {{"size", value}}); },
                        {"size must"}));
  }
  EXPECT_TRUE(refused([] { return FilterSpec::from_options("median,size=3", {}); }, {"unknown"}));
}

TEST(FilterOptions, CanBeReplacedAndLeftOut) {
  const FilterSpec spec = FilterSpec::parse("median,size=5,overviews=preview");
  EXPECT_EQ(spec.with("size", "9").without("overviews").text(), "median,size=9");
  EXPECT_TRUE(refused([&] { return spec.with("radius", "2"); }, {"size and radius"}));
}

TEST(Chain, IsSplitAtBarsAndLinesOutsideBrackets) {
  const auto chain = parse_chain("median | sum,kernel=[[1],\r\n[2],\n[1]]\r\n\nsobel\n");
  ASSERT_EQ(chain.size(), 3U);
  EXPECT_EQ(chain[1].text(), "sum,kernel=[[1],[2],[1]]");
  EXPECT_TRUE(refused([] { return parse_chain(" \n"); }, {"no filter"}));
}

}  // namespace
}  // namespace gpufilter
