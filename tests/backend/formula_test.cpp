// Users' own formulas.
#include <cmath>
#include <numbers>
#include <string>
#include <utility>

#include "tests/backend/fixture.h"
#include "tests/backend/formula_samples.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

using reference::Expected;
using reference::kInfinity;
using reference::kNan;

Filter formula(const std::string& text, const std::string& options = "size=3",
               const Ground& ground = Ground::projected(10, 20)) {
  return filter_of("formula," + options + ",expr=(" + text + ")", ground);
}

/// `term` with each number from 1 to `count` for its #, or from `count` down.
std::string series(const std::string& term, int count, const char* between, bool down = false) {
  std::string text;
  for (int index = 1; index <= count; ++index) {
    std::string one = term;
    one.replace(one.find('#'), 1, std::to_string(down ? count + 1 - index : index));
    text += (index > 1 ? between : "") + one;
  }
  return text;
}

/// All of the series' terms are needed again when the last is known.
std::string used_twice(const std::string& term, int count) {
  return "(" + series(term, count, "+") + ")/max(" + series(term, count, ",", true) + ")";
}

/// How much of a test's results the reference pins down.
struct Strictness {
  int cells = 0;
  int numbers = 0;  ///< cells that may have a value
  int pinned = 0;   ///< those that must have one, and to three digits

  void add(const std::vector<Expected>& results) {
    for (const Expected& one : results) {
      ++cells;
      if (std::isnan(one.value)) continue;
      ++numbers;
      const bool close = one.low == one.high || one.high - one.low < 1e-3 * std::abs(one.value);
      pinned += close && !one.or_invalid ? 1 : 0;
    }
  }
};

/// With any policies and type, and a window in cells or in metres on any ground.
Filter random_case(Random& random, DataType type, int depth) {
  constexpr int64_t kRows = 16;
  const Filter model = random_filter(random, "formula", type, 3);
  const Ground ground = random.chance(0.3) ? small_globe(70, 1, -1, kRows) : model.ground;
  const bool in_metres = random.chance(0.2) && ground.at_row(0).size().y > 5;
  const char* metres = random.pick({"radius=21m", "radius=33m,shape=annulus,inner=9m"});
  Filter filter = formula(random_formula(random, depth), in_metres ? metres : "size=3", ground);
  if (!in_metres) filter.window = model.window;
  filter.nodata = model.nodata;
  filter.edge = model.edge;
  filter.type = model.type;
  return filter;
}

/// Of any types. Floats may have infinities.
Bands random_bands(Random& random, DataType first, Size most) {
  const Rect rect{0, 0, random.between(1, most.width), random.between(1, most.height)};
  Bands bands;
  for (const DataType type : {first, random.pick(kDataTypes), random.pick(kOneOfEachWidth)}) {
    const Encoding encoding = random_encoding(random, type);
    const Pattern pattern = random.pick(
        {Pattern::noise, Pattern::terrain, Pattern::classes, Pattern::speckle, Pattern::speckle});
    const Voids voids = random.pick({Voids::none, Voids::none, Voids::scattered, Voids::collar});
    bands.push_back(make_raster(random, encoding, rect, pattern, voids));
    if (!is_float(type) || random.chance(0.6)) continue;
    for (const Real infinity : {kInfinity, -kInfinity}) {
      const Rect cell = random_part(random, rect);
      bands.back().set(cell.x, cell.y, infinity);
    }
  }
  return bands;
}

int rounds_on(Device device, int on_cpu) { return device == Device::cpu ? on_cpu : 5 * on_cpu; }

TEST_P(BackendTest, RandomFormulasMatchThePlainEvaluator) {
  Strictness strictness;
  for (int round = 0; round < rounds_on(GetParam(), 1000) && !failed_enough(); ++round) {
    const DataType type = random().chance(0.3) ? DataType::float32 : random().pick(kDataTypes);
    const Filter filter = random_case(random(), type, 1 + round % 5);
    const Bands bands = random_bands(random(), type, {20, 12});
    check(filter, bands);
    const Rect& rect = bands[0].rect();
    strictness.add(expected_of(filter, bands, {0, rect.height / 2, rect.width, 1}));
  }
  EXPECT_GT(strictness.numbers, 0.6 * strictness.cells);
  EXPECT_GT(strictness.pinned, 0.9 * strictness.numbers);
}

TEST_P(BackendTest, RandomFormulasHaveNoSeams) {
  for (int round = 0; round < rounds_on(GetParam(), 120); ++round) {
    const DataType type = random().pick(kOneOfEachWidth);
    const Filter filter = random_case(random(), type, 2 + round % 3);
    check_tiles({filter}, random_bands(random(), type, {300, 16}));
  }
}

TEST_P(BackendTest, ChainsOfRandomFormulasEqualTheirSteps) {
  for (int round = 0; round < rounds_on(GetParam(), 40); ++round) {
    const Raster source = random_raster(random(), random().pick(kDataTypes), {40, 16});
    const DataType type = source.encoding().type;
    const std::vector chain{random_case(random(), type, 3), make_filter("median", square(3)),
                            random_case(random(), type, 3), random_case(random(), type, 2)};
    check_chain(chain, source);
    check_tiles(chain, source);
  }
}

using Known = std::initializer_list<std::pair<const char*, Real>>;

/// At (1, 1), by the back end and by the reference.
void expect_known(Backend& backend, const Bands& bands, const std::string& options, Known cases) {
  for (const auto& [text, value] : cases) {
    const Filter filter = formula(text, options);
    const Raster result = run_all(backend, chained({filter}, bands), bands, {1, 1, 1, 1})[0];
    const Real actual = result.value(1, 1);
    EXPECT_TRUE(std::isnan(value) ? std::isnan(actual)
                                  : actual == value || std::abs(actual / value - 1) < 3e-6)
        << text << " with " << options << " gives " << actual << ", not " << value;
    EXPECT_EQ(faults_in(result, filter, bands), "");
  }
}

/// In order its values are 1 2 4 4 5 7 8 9, whose mean is 5.
Raster eight_cells() { return raster_of({DataType::float32}, 3, {2, 7, 1, 8, 4, kNan, 4, 9, 5}); }

TEST_P(BackendTest, OperatorsBindAsInC) {
  expect_known(backend(), {eight_cells()}, "size=3",
               {{"1+c*2-6/c/3", 8.5},
                {"c-1-1", 2},
                {"-c^2", -16},
                {"2^-c*3", 0.1875},
                {"c^3^0", 4},
                {"c>3>2", 0},
                {"c==4<2", 1},
                {"1||c&&0", 1},
                {"c&&2", 1},
                {"0||c?5:6", 5},
                {"c?1:0?2:3", 1},
                {"c<5?c<4?1:2:3", 2},
                {"rint(c/8)", 1},
                {"rint(-c/8-1)", -1},
                {"fmod(-c,3)", -1},
                {"sign(1-c)+sign(c-4)", -1},
                {"log(_e^c)+ln(1)", 4},
                {"atan2(c,0)", std::numbers::pi / 2},
                {"avg(c,1,10)+sum(c,1)", 10},
                {"min(c,9,3)*max(c,1)", 12},
                {"dx*100+dy", 1020},
                {"c/0", kInfinity},
                {"log(c-4)", -kInfinity},
                {"(c-4)/0", kNan},
                {"sqrt(-c)", kNan}});
}

TEST_P(BackendTest, AnInvalidOperandSpoilsAllButIsnanAndTheBranchNotTaken) {
  expect_known(backend(), {eight_cells()}, "size=3",
               {{"at(1,0)>1", kNan},
                {"at(1,0)!=1", kNan},
                {"0&&at(1,0)", kNan},
                {"1||at(1,0)", kNan},
                {"at(1,0)^0", kNan},
                {"1^at(1,0)", kNan},
                {"0*at(1,0)", kNan},
                {"min(c,at(1,0))", kNan},
                {"max(at(1,0),c)", kNan},
                {"sign(at(1,0))", kNan},
                {"at(1,0)?1:1", kNan},
                {"c==nan", kNan},
                {"c?3:at(1,0)", 3},
                {"isnan(at(1,0))", 1},
                {"isnodata(c)", 0},
                {"at(1,0)==NODATA", 1},
                {"c!=NODATA", 1},
                {"NODATA", kNan}});
}

TEST_P(BackendTest, StatisticsLeaveOutTheCellsWhoseArgumentIsInvalid) {
  expect_known(backend(), {eight_cells()}, "size=3",
               {{"c-mean(v)", -1},
                {"sum(v)", 40},
                {"max(v)-min(v)", 8},
                {"count(v)", 8},
                {"variance(v)", 7},
                {"stddev(v-c)", std::sqrt(7.0)},
                {"median(v)", 4.5},
                {"mean(v==4)", 0.25},
                {"100*mean(v<c)", 25},
                {"mean(abs(v-c))", 2.25},
                {"median(abs(v-median(v)))", 2.5},
                {"mean(v>mean(v)?v:nan)", 8},
                {"sum(w)", 9},
                {"sum(c)", 36},
                {"sum(mean(v))", 45},
                {"sum(isnan(v))", 1},
                {"sum(x*v)", -8},
                {"sum(y*v)", 8},
                {"max(d)", std::numbers::sqrt2},
                {"sum(at(-1,0))", 72},
                {"max((c-v)/(d>0?d*dx:nan))", 0.3 / std::numbers::sqrt2},
                {"count(v>9?v:nan)", 0},
                {"count(v>9*c?v:nan)", 0},
                {"sum(v>9?v:nan)", kNan},
                {"sum(v>9*c?v:nan)", kNan},
                {"mean(1/(v-c))", kInfinity},
                {"variance(1/(v-c))", kNan}});
  expect_known(backend(), {eight_cells()}, "kernel=[[0,2,0],[-1,0,5],[0,0,3]]",
               {{"sum(w*v)", 21}, {"sum(v)", 20}, {"mean(w)", 2.25}, {"at(1,-1)+c", 5}});
}

TEST_P(BackendTest, FormulasSeeWhatTheEdgePolicyPutsBeyondTheRaster) {
  const Bands bands{eight_cells()};
  expect_known(backend(), bands, "size=5", {{"sum(1)", 9}, {"max(x)", 1}, {"at(-2,0)", kNan}});
  expect_known(backend(), bands, "size=5,edge=nearest", {{"sum(w)", 25}, {"at(-150,150)", 4}});
  expect_known(backend(), bands, "size=5,edge=reflect", {{"count(v)", 23}, {"at(3,-3)", 4}});
  expect_known(backend(), bands, "size=5,edge=wrap",
               {{"sum(1)", 15}, {"at(-2,1)", 5}, {"at(0,2)", kNan}});
}

TEST_P(BackendTest, NamedBandsAreUnscaledAndEachCountsForTheNodataPolicy) {
  const Encoding halves{.type = DataType::int16, .nodata = 0, .scale = 0.5, .offset = 10};
  const Bands bands{eight_cells(), raster_of(halves, 3, {2, 2, 2, 2, 6, 2, 2, 2, 2}),
                    raster_of(halves, 3, {2, 2, 2, 2, kNan, 2, 2, 2, 2})};
  expect_known(backend(), bands, "nodata=ignore",
               {{"B2-B1", 9}, {"sum(B2)", 101}, {"sum(B2-v)", 50}, {"isnan(B3)", kNan}});
  expect_known(backend(), bands, "nodata=fill", {{"isnan(B3)", 1}, {"mean(B3)", 11}, {"B3", kNan}});
  expect_known(backend(), bands, "nodata=holes", {{"B3", 4}});
  expect_known(backend(), bands, "nodata=propagate", {{"B2", kNan}});
  expect_known(backend(), bands, "nodata=propagate,size=1x3", {{"c+B2", 17}, {"max(B3)", kNan}});
}

TEST_P(BackendTest, AStatisticThatMeetsTheNodataValueStaysAsItIs) {
  for (const DataType type : {DataType::int16, DataType::float32, DataType::float64}) {
    expect_known(backend(), {raster_of(with_nodata(type), 2, {20, 22, 22, 20})}, "size=3",
                 {{"median(v)==21", 1}, {"mean(v)-20", 1}, {"sum(median(v))", 84}});
  }
}

// These formulas don't depend on the level, so the same relief at sea level gives the truth.
TEST_P(BackendTest, FormulasKeepCentimetresOnHighGround) {
  const Size size{70, 9};
  const Raster high = floats_of(size, [&](int64_t x, int64_t) {
    return 8000 + 0.05 * std::sin(0.4 * static_cast<double>(x)) + 0.08 * random().fraction();
  });
  const Raster low = drawn({DataType::float64}, size,
                           [&](int64_t x, int64_t y) { return high.value(x, y) - 8000; });
  const auto expect_close = [&](const Filter& filter) {
    const std::vector<Expected> truth = expected_of(filter, {low}, low.rect());
    const auto [least, most] = std::ranges::minmax(truth, {}, &Expected::value);
    const Raster result = filtered(filter, high);
    for (int64_t i = 0; i < std::ssize(truth); ++i) {
      ASSERT_NEAR(result.value(i % size.width, i / size.width), truth[i].value,
                  1e-4 * (most.value - least.value))
          << describe({filter}, high);
    }
  };
  for (const char* options : {"size=3", "size=7", "radius=3,shape=circle"}) {
    for (const char* text :
         {"c-mean(v)", "mean(v)-c", "(c-mean(v))/stddev(v)", "mean(abs(v-mean(v)))", "c-median(v)",
          "mean(abs(v-median(v)))", "mean(v*v)-mean(v)^2", "stddev(v/3)", "variance(v+x/99)",
          "mean(v/3)-c/3", "max(v/3)-min(v/3)", "sum(v)-c*count(v)", "median(v/3+x/99)-c/3"}) {
      expect_close(formula(text, options));
    }
  }
  expect_close(formula("sum(w*v)", "kernel=[[-1,0,1],[-2,0,2],[-1,0,1]],edge=nearest"));
}

TEST_P(BackendTest, MediansOfEachCellsTermsHandleTiesEvenCountsAndInfinities) {
  for (const DataType type : {DataType::float32, DataType::float64}) {
    const Raster source = drawn({type}, {37, 8}, [&](int64_t, int64_t) {
      return random().pick<Real>({0, -0.0L, 1, 1, 2, -3, 0.1, kInfinity, -kInfinity, kNan});
    });
    for (const char* options : {"size=1", "size=3x1", "size=3", "size=5", "size=13x7"}) {
      for (const char* text : {"median(v-c)", "median(v*w)", "median(abs(v-c))", "median(v>c)",
                               "median(x>0?v:nan)", "median(v*x+y)", "median(abs(v)*(x-0.5))"}) {
        check(formula(text, options), source);
      }
    }
  }
}

TEST_P(BackendTest, FormulasHoldWhereFloatsOverflowOrUnderflow) {
  // A patch of each size, so that a tile may hold all, some or none of the trouble.
  const std::array sizes{1e30L, 1.0L, 1e-30L, 3e38L, 1e-42L, 1e19L, 1.0L, 1.0L};
  Raster source = floats_of({8 * std::ssize(sizes), 7}, [&](int64_t x, int64_t) {
    return random().chance(0.04) ? kNan : sizes.at(x / 8) * (2 * random().fraction() - 1);
  });
  source.set(50, 2, kInfinity);
  source.set(51, 3, kInfinity);
  source.set(52, 5, -kInfinity);
  for (const char* text : kFormulasInFloats) {
    for (const char* options : {"size=3", "radius=2,shape=circle,nodata=fill"}) {
      const Filter filter = formula(text, options);
      check(filter, source);
      check_tiles({filter}, source);
      const Raster calm = run(backend(), chained({filter}, {source}), source, {58, 0, 6, 7});
      EXPECT_EQ(reference::differences(filtered(filter, source).view(), calm.view()), "") << text;
    }
  }
}

TEST_P(BackendTest, RandomFormulasThatSuitFloatsAreRightAtAnyMagnitudeWithoutSeams) {
  for (int round = 0; round < rounds_on(GetParam(), 150); ++round) {
    const Real size = random().pick({1.0, 1.0, 1.0, 1e-30, 1e-12, 1e12, 1e30, 3e34});
    const Real level = random().pick({0.0, 0.3, 8000.0});
    const auto cell = [&](int64_t, int64_t) {
      if (random().chance(0.03)) return random().pick({kNan, kNan, kInfinity, -kInfinity});
      return size * (level + (random().chance(0.3) ? 0 : random().fraction() - 0.5));
    };
    const Bands bands{floats_of({24, 5}, cell), floats_of({24, 5}, cell)};
    const std::string text = random_formula_for_floats(random(), round % 3);
    const Filter filter = formula(text, random().pick({"size=3", "size=5x3,nodata=fill"}));
    check(filter, bands);
    check_tiles({filter}, bands);
  }
}

// The float nearest 0.3 is above it, and that nearest 0.7 below.
TEST_P(BackendTest, CellsAreComparedWithTheConstantAsWritten) {
  const Bands bands{raster_of({DataType::float32}, 3, {0.3, 0.3, 0.3, 0.7, 0, 0.7, 1, 0x1p24, 0})};
  expect_known(backend(), bands, "size=3",
               {{"sum(v>0.3)", 7},
                {"sum(v>0.3?w:0)", 7},
                {"sum((v<=0.3)*w)", 2},
                {"sum((v==0.3)*w)", 0},
                {"sum((v>=0.7)*w)", 2},
                {"count(v-c>0.3?v:nan)", 7},
                {"sum((v<16777217)*w)", 9},
                {"sum((v-at(-1,-1)<v)*w)", 9},
                {"sum((v<1e-60)*w)", 2},
                {"min(v>0.3?abs(v-0.3)*w:nan)", Real{0.3F} - 0.3}});
}

TEST_P(BackendTest, FormulasMayKeepManyValuesAtOnce) {
  const Raster source = make_raster(random(), with_nodata(DataType::int16), {0, 0, 35, 5},
                                    Pattern::speckle, Voids::scattered);
  const auto twice = [](const char* term) { return used_twice(term, 40); };
  for (const std::string& text :
       {twice("abs(c-#)"), twice("at(#,1)"), twice("mean(v>#)"), twice("sum(v>c-#)"),
        "mean(" + twice("abs(v-#)") + ")", "mean(" + twice("abs(v-c-#)") + ")",
        "median(" + twice("abs(v-c/#)") + ")",
        series("c/#-(", 30, "") + "1" + std::string(30, ')')}) {
    check(formula(text, "edge=reflect,nodata=fill"), source);
  }
}

TEST_P(BackendTest, TheLongestFormulasAreRight) {
  const Raster source = make_raster(random(), {DataType::float32}, {0, 0, 9, 3}, Pattern::speckle);
  for (const std::string& start :
       {series("c/#", 690, "+"), "mean(" + series("v/#*x", 520, "-") + ")",
        series("c<#?c", 520, ":") + ":0"}) {
    const std::string text = start + "+" + std::string(4096 - start.size() - 4, '0') + "1";
    check(formula(text), source);
  }
}

TEST_P(BackendTest, FormulasWorkInTheLargestWindows) {
  const Raster source = make_raster(random(), with_nodata(DataType::uint16), {0, 0, 320, 3},
                                    Pattern::terrain, Voids::scattered);
  check(formula("mean(abs(v-c))", "size=301,edge=reflect"), source, {150, 1, 4, 1});
  check(formula("median(v-x)", "size=301x41,edge=nearest"), source, {316, 0, 4, 1});
  check(formula("variance(abs(v-c))", "size=101,edge=reflect"), source);
  check(formula("mean(abs(v-c))", "size=101,edge=reflect"), source);
  check(formula("max(v)-mean(v*v)/c", "size=4097x3,edge=wrap"), source, {0, 1, 5, 1});
  check(formula("at(150,-150)-at(-150,150)", "edge=reflect"), source);
}

// On a GPU a warp shares each of these windows, and some of its threads meet no valid cell.
TEST_P(BackendTest, EveryKernelOfFormulasJoinsThePartsOfALargeWindow) {
  for (const DataType type : {DataType::float32, DataType::float64}) {
    Raster source =
        make_raster(random(), with_nodata(type), {0, 0, 70, 2}, Pattern::speckle, Voids::scattered);
    source.set(0, 0, 3e38);
    source.set(1, 0, 3e38);
    for (const char* text : {"mean(abs(v-c))", "min(abs(v-c)*d)", "max(abs(v-c)*d)",
                             "count(v>c?v:nan)", "median(abs(v-c))", "stddev(abs(v-c))"}) {
      const Filter filter =
          formula(text, std::string(text).starts_with("median") ? "size=25x19" : "size=25x301");
      check(filter, source);
      const Raster part = run(backend(), chained({filter}, {source}), source, {33, 1, 5, 1});
      EXPECT_EQ(reference::differences(filtered(filter, source).view(), part.view()), "") << text;
    }
  }
}

// Small enough to run under compute-sanitizer's racecheck.
TEST_P(BackendTest, EveryKernelOfFormulas) {
  for (const DataType type : {DataType::float32, DataType::float64}) {
    Raster source =
        make_raster(random(), with_nodata(type), {0, 0, 261, 5}, Pattern::speckle, Voids::collar);
    // Floats overflow here, and doubles take over.
    source.set(160, 3, 3e38);
    source.set(161, 3, -3e38);
    for (const char* text :
         {"c>B2?at(2,-1):sin(c)", "mean(abs(v-c))", "sum(abs(v-c))", "min(v-c)", "max(v-c)",
          "count(v>c?v:nan)", "median(abs(v-c))", "stddev(v-c)", "variance(v*x)", "mean(sin(v-c))",
          "mean(abs(v-mean(v)))", "mean(abs(v-median(v)))"}) {
      check(formula(text, "size=5x3"), source);
    }
    // This keeps nearly as many values at once as a program can.
    check(formula("mean(" + used_twice("abs(v-at(#,0))", 31) + ")", "size=3,edge=nearest"), source,
          {150, 0, 40, 5});
    check(formula("max((c-v)/dx)", "radius=15m,nodata=propagate", small_globe(50, 1, -1, 5)),
          source);
  }
}

}  // namespace
}  // namespace gpufilter::test
