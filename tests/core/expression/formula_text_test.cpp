// Formulas: what is refused and in which words, their canonical text, and the plans that they
// become.
#include <gtest/gtest.h>
#include <pthread.h>

#include <format>

#include "core/expression/parser.h"
#include "core/text/dataset_name.h"
#include "tests/backend/formula_samples.h"
#include "tests/core/formula_plan.h"
#include "tests/core/grounds.h"
#include "tests/core/refusal.h"

namespace gpufilter {
namespace {

using Messages = std::initializer_list<std::pair<std::string, std::string>>;

FilterSpec formula_spec(const std::string& text, const std::string& size = "3") {
  return FilterSpec::from_options("formula", {{"expr", text}, {"size", size}});
}

void expect_messages(Messages cases) {
  for (const auto& [text, words] : cases) {
    EXPECT_TRUE(refused([&] { return formula_spec(text); }, {"formula: expr", words})) << text;
  }
}

std::string repeated(const std::string& piece, int count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

std::string nested(const std::string& opening, int depth, const std::string& inside) {
  return repeated(opening, depth) + inside + std::string(depth, ')');
}

TEST(FormulaText, AMisspeltNameGetsItsPlaceAndASuggestion) {
  expect_messages(
      {{"c-meen(v)",
        "formula: expr: unknown name 'meen' (did you mean 'mean'?) at character 3, near 'meen(v)'"},
       {"c - Medain(v)", "'Medain' (did you mean 'median'?) at character 5, near 'Medain(v)'"},
       {"maximum(v)", "'max'?) at character 1"},
       {"std(v)", "'stddev'?)"},
       {"2*pi", "'_pi'?) at character 3"},
       {"c==nodat", "'nodata'?) at character 4"},
       {"c+elevation", "unknown name 'elevation' at character 3"},
       {"c+q", "unknown name 'q' at character 3"},
       {"rnd()", "unknown name 'rnd'"}});
}

TEST(FormulaText, HabitsFromOtherLanguagesGetAdvice) {
  expect_messages({{"c**2", "(a power is a^b) at character 3"},
                   {"pow(c,2)", "(a power is a^b) at character 1"},
                   {"c%2", "(a remainder is fmod(a,b)) at character 2"},
                   {"c=2", "(equality is a==b) at character 2"},
                   {"c=>2", "(write >= or <=) at character 2"},
                   {"sum(v)/n", "count(v)) at character 8"},
                   {"!c", "a==0) at character 1"},
                   {"not c", "a==0) at character 1"},
                   {"c&1", "(write &&) at character 2"},
                   {"c and 1", "(write &&) at character 3"},
                   {"c|1", "(write ||) at character 2"},
                   {"c OR 1", "(write ||) at character 3"},
                   {"if(c,1,2)", "(test?a:b)"},
                   {"where(c,1,2)", "(test?a:b)"},
                   {"e^c", "_e"},
                   {"c<inf", "1/0"},
                   {"sd(v)", "stddev"},
                   {"round(c)", "rint"},
                   {"floor(c)", "rint(a-0.5)"},
                   {"ceil(c)", "-rint(-a-0.5)"},
                   {"A-1", "B1, B2"},
                   {"c[1,0]", "(a neighbour is at(x,y)) at character 2"},
                   {"c*0,5", "fractions take a point) at character 4"},
                   {"\"c\"", "(leave out the quotes) at character 1"},
                   {"c\xe2\x88\x92"
                    "1",
                    "ASCII) at character 2, near '\\xe2\\x88\\x921'"}});
}

TEST(FormulaText, EachSlipOfSyntaxGetsItsPlace) {
  expect_messages(
      {{" ", "is empty"},
       {"c+", "expected a value at the end of 'c+'"},
       {"c+*2", "expected a value at character 3, near '*2'"},
       {"c+.", "expected a value at character 3"},
       {"mean()", "expected a value at character 6"},
       {"2c", "expected an operator at character 2"},
       {"0x10", "expected an operator at character 2"},
       {"c)", "expected an operator at character 2"},
       {"c:1", "expected an operator at character 2"},
       {"(c 1)", "expected an operator or ')' at character 4"},
       {"1+abs((c)", "'(' is never closed at character 6"},
       {"c>1?2",
        "'?' has no ':' (in a dataset name, put the formula in parentheses) at character 4"},
       {"(c?2)", "expected ':' at character 5"},
       {"sqrt c", "expected '(' after sqrt at character 6"},
       {"c-mean", "expected '(' after mean at the end"},
       {"c*1e999", "too large or too small at character 3"},
       {"1+sin(c,c)", "sin() takes one argument, not 2 at character 3"},
       {"atan2(c)", "atan2() takes two arguments, not 1 at character 1"},
       {"at(1)", "at() takes two arguments, not 1"},
       {"mean(c,1)", "not 2 (the mean of several is avg)"},
       {"at(1,0.5)", "at() takes constant whole numbers at character 6"},
       {"mean(at(x,0))", "constant whole numbers at character 9"},
       {"at(nan,0)", "constant whole numbers at character 4"},
       {"c+B0", "bands count from B1 to B65536 at character 3"},
       {"1+v",
        "'v' has a value only within a statistic of one argument, such as mean() (the centre is c) "
        "at character 3"},
       {"min(x,1)", "'x' has a value only within a statistic"},
       {"mean(y)+y", "such as mean() at character 9"},
       {"avg(d)", "'d' has"},
       {"w", "'w' has"}});
}

TEST(FormulaText, FilterTextThatSplitsAFormulaSaysHowToKeepItWhole) {
  EXPECT_TRUE(refused([] { return FilterSpec::parse("formula"); }, {"expr is required"}));
  for (const char* name :
       {"GPUFILTER:formula,expr=c>0?1:2:a.tif", "GPUFILTER:formula,expr=c<0||c>9:a.tif"}) {
    EXPECT_TRUE(refused([&] { return DatasetName::parse(name); }, {"formula", "in parentheses"}));
  }
}

TEST(FormulaLimits, LengthNestingOffsetsAndBandsEndWhereTheManualSays) {
  const std::string longest = repeated("c+", 2047) + "10";
  const std::string longest_choice = "c?1:" + longest.substr(4);
  for (const std::string& text :
       {longest, longest_choice, nested("(", 32, "c"), nested("abs(", 32, "c") + "?1:2",
        nested("mean(", 32, "v"), repeated("-", 4095) + "c", repeated("c?c:", 1023) + "c",
        repeated("c^", 2047) + "c", std::string("at(150,-150)+at(-3*50,2^7)+B65536")}) {
    const FilterSpec spec = formula_spec(text);
    EXPECT_EQ(FilterSpec::parse(spec.text()), spec);
    EXPECT_FALSE(test::formula_plan(spec).steps().empty());
  }
  expect_messages({{longest + "0", "4097 characters, past the limit of 4096"},
                   {longest_choice + "0", "past the limit of 4096"},
                   {nested("(", 33, "c"), "nested past the limit of 32 at character 33"},
                   {nested("abs(", 33, "c") + "?1:2", "limit of 32 at character 132"},
                   {"at(151,0)", "limit of 150 cells at character 4"},
                   {"at(0,-151)", "limit of 150 cells at character 6"},
                   {"at(1/0,0)", "limit of 150 cells"},
                   {"B65537", "B65536"},
                   {"B99999999999999999999", "B65536"}});
}

TEST(FormulaLimits, OnlyStatisticsOfTheCellAloneHaveLargeWindows) {
  for (const char* text : {"c-mean(v)", "stddev(B1/B2)*at(3,3)", "max(v*dx)-mean(v>2)", "c"}) {
    EXPECT_NO_THROW(static_cast<void>(formula_spec(text, "4097"))) << text;
    EXPECT_TRUE(refused([&] { return formula_spec(text, "4099x3"); }, {"4097"})) << text;
  }
  for (const char* text : {"median(v)", "mean(v-c)", "sum(v*at(1,0))", "min(v-mean(v))", "sum(x)",
                           "max(v+y)", "count(v/d)", "sum(w*v)"}) {
    EXPECT_NO_THROW(static_cast<void>(formula_spec(text, "301"))) << text;
    EXPECT_TRUE(refused([&] { return formula_spec(text, "3x303"); }, {"301", "formula with"}))
        << text;
  }
  const auto on_a_globe = [] {
    return formula_spec("max(v*dx)", "303")
        .resolve(DataType::uint8, test::geographic(60, 1, -1, 9));
  };
  EXPECT_TRUE(refused(on_a_globe, {"301"}));
}

// Each takes 100 operations a cell, with one for the statistic: 101 x 99 cells are 9999.
TEST(FormulaLimits, AMillionOperationsForEachPixelAreTheMost) {
  for (const std::string& text : {"mean(c" + repeated("-v", 99) + ")",
                                  "sum(" + nested("exp(", 4, "c" + repeated("-v", 19)) + ")"}) {
    EXPECT_NO_THROW(static_cast<void>(formula_spec(text, "101x99")));
    EXPECT_TRUE(
        refused([&] { return formula_spec(text, "101"); }, {"101x101", "limit of 1000000"}));
  }
  // What depends on the offsets alone is in a table.
  EXPECT_NO_THROW(static_cast<void>(formula_spec("sum(v*exp(-d^2/800))", "301")));
  // A median takes 16 times as many.
  EXPECT_NO_THROW(static_cast<void>(formula_spec("median(v-c)", "175")));
  EXPECT_TRUE(refused([] { return formula_spec("median(v-c)", "177"); }, {"limit of 1000000"}));
}

TEST(FormulaLimits, LongFormulasOfManyBandsAreRefusedTogether) {
  const Filter filter = formula_spec(repeated("c+", 2047) + "c").resolve(DataType::uint8);
  const auto plan = [&](int bands) {
    Planner planner;
    for (int band = 1; band <= bands; ++band) planner.apply(filter, planner.source(band, {}));
    return planner.effort();
  };
  EXPECT_GT(plan(3), 0U);
  EXPECT_TRUE(refused([&] { return plan(4096); }, {"formula", "past the limit", "bands="}));
}

// Hosts open datasets on threads of their own.
TEST(FormulaLimits, TheDeepestFormulasArePlannedOnASmallStack) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, size_t{256} << 10);
  const auto plan_all = [](void* steps) -> void* {
    for (const std::string& text :
         {repeated("c+", 2047) + "c", repeated("c^", 2047) + "c", repeated("c?c:", 1023) + "c",
          "mean(" + repeated("v*", 1000) + repeated("c*", 1000) + "c)",
          repeated("c*", 1000) + "c-mean(" + repeated("v*", 1000) + "v)"}) {
      *static_cast<size_t*>(steps) += test::formula_plan(formula_spec(text)).steps().size();
    }
    return nullptr;
  };
  size_t steps = 0;
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &small, plan_all, &steps), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&small);
  EXPECT_EQ(steps, 8U);
}

TEST(FormulaText, TheCanonicalTextIsPlainAndSurvivesEveryKindOfFilterText) {
  for (const auto& [text, canonical] : Messages{{" C - Mean ( V )\n", "c-mean(v)"},
                                                {"ABS(b4 - B3) * 1E3", "abs(B4-B3)*1e3"},
                                                {"max( c , at(1, -1) )", "max(c,at(1,-1))"},
                                                {"c == NODATA && 1", "c==nodata&&1"},
                                                {"c > 0 ? 1 : 2", "(c>0?1:2)"},
                                                {"(c<0) || (c>9)", "((c<0)||(c>9))"},
                                                {"(c?1:2)", "(c?1:2)"},
                                                {"2*(c||1)", "2*(c||1)"}}) {
    EXPECT_EQ(canonical_expression(text), canonical);
    EXPECT_TRUE(parse_expression(canonical) == parse_expression(text)) << text;
    const std::string link = "formula,size=[3,5],expr=" + canonical + ";mean";
    const DatasetName name = DatasetName::parse(std::format("GPUFILTER:{0}|{0}:C:/a(1).tif", link));
    EXPECT_EQ(name.source, "C:/a(1).tif");
    ASSERT_EQ(name.chain.size(), 2U);
    EXPECT_EQ(name.chain[1].filters().at(1), formula_spec(text, "5"));
    EXPECT_EQ(DatasetName::parse(name.text()).chain, name.chain);
    EXPECT_EQ(parse_chain(chain_text(name.chain)), name.chain);
  }
}

TEST(FormulaText, ASpecKnowsWhatItsFormulaReads) {
  const FilterSpec bands = formula_spec("mean(B12/b3)-B3");
  EXPECT_EQ(bands.named_bands(), (std::vector{3, 12}));
  EXPECT_FALSE(bands.reads_own_band() || bands.needs_ground());
  for (const char* text : {"B1-c", "mean(B1-v)", "at(1,0)"}) {
    EXPECT_TRUE(formula_spec(text).reads_own_band()) << text;
  }
  const Ground unplaced{Ground::Kind::unplaced};
  EXPECT_NO_THROW(static_cast<void>(bands.resolve(DataType::uint8, unplaced)));
  for (const char* text : {"c*dx", "mean(v/dy)"}) {
    EXPECT_TRUE(formula_spec(text).needs_ground());
    EXPECT_TRUE(refused([&] { return formula_spec(text).resolve(DataType::uint8, unplaced); },
                        {"formula", "needs"}));
  }
}

/// A formula's passes over windows of 7 by 7.
struct WindowPasses {
  int tuned = 0;
  int by_cell = 0;

  bool operator==(const WindowPasses&) const = default;
};

WindowPasses window_passes(const std::string& text) {
  const Plan plan = test::formula_plan(formula_spec(text, "7"));
  WindowPasses passes;
  for (const Step& step : plan.steps()) {
    if (step.pass->cells == 49) ++(step.pass->program ? passes.by_cell : passes.tuned);
  }
  return passes;
}

TEST(FormulaPlan, AFormulaThatIsAFilterHasThatFiltersOnePass) {
  for (const auto& [text, name] :
       Messages{{"c-mean(v)", "tpi"}, {"mean(v)", "mean"}, {"stddev(v)", "stddev"}}) {
    const FilterSpec filter = FilterSpec::parse(name + ",size=1001");
    const Plan own = test::formula_plan(formula_spec(text, "1001"));
    const Plan known = test::formula_plan(filter);
    ASSERT_EQ(own.steps().size(), 1U) << text;
    const Pass& pass = *own.steps()[0].pass;
    const Pass& model = *known.steps()[0].pass;
    EXPECT_TRUE(static_cast<const Neighbourhood&>(pass) == model) << text;
    EXPECT_EQ(std::pair(pass.measure, pass.in_floats), std::pair(model.measure, model.in_floats));
  }
}

TEST(FormulaPlan, StatisticsOfTheCellAloneNeverGoCellByCell) {
  for (const char* text : {"mean(v==42)", "stddev((B4-B3)/(B4+B3))", "10*log10(mean(10^(v/10)))",
                           "c/median(v)", "(c-mean(v))/stddev(v)", "max(v)-min(v)"}) {
    EXPECT_EQ(window_passes(text), (WindowPasses{.tuned = 1})) << text;
  }
  EXPECT_EQ(window_passes("mean(abs(v-median(v)))"), (WindowPasses{.tuned = 1, .by_cell = 1}));
}

TEST(FormulaPlan, EqualPartsAreWorkedOutOnce) {
  EXPECT_EQ(window_passes("median(v*2)/(1+MEDIAN( v*(1+1) ))"), (WindowPasses{.tuned = 1}));
  EXPECT_EQ(window_passes("sum(v>c)/(1+sum(c<v))"), (WindowPasses{.by_cell = 1}));
  EXPECT_EQ(window_passes("sum(v>c)/(1+sum(v<c))"), (WindowPasses{.by_cell = 2}));
  const Plan plan = test::formula_plan(formula_spec("exp(c/9)/(1+exp(c/9))"));
  ASSERT_EQ(plan.steps().size(), 1U);
  EXPECT_EQ(std::ranges::count(plan.steps()[0].pass->program->code, Op::exp, &Instruction::op), 1);
}

TEST(FormulaPlan, ReachesOnlyAsFarAsItsCells) {
  const auto halo = [](const char* text) {
    return test::formula_plan(formula_spec(text, "7")).halo();
  };
  EXPECT_EQ(halo("c*2"), (Size{0, 0}));
  EXPECT_EQ(halo("at(-9,1)-mean(v)"), (Size{9, 3}));
  EXPECT_EQ(halo("mean(abs(v-median(abs(v-mean(v)))))"), (Size{3, 3}));
}

// The GPU's tests count on these to reach its kernels for floats.
TEST(FormulaPlan, StatisticsGoCellByCellInFloatsOnlyWhereNothingCanCancel) {
  const auto in_floats = [](const char* text, DataType type) {
    const Plan plan = test::formula_plan(formula_spec(text), type);
    return std::ranges::any_of(plan.steps(), [](const Step& step) {
      return step.pass->program && step.pass->program->statistic && step.pass->in_floats;
    });
  };
  for (const char* text : test::kFormulasInFloats) {
    EXPECT_TRUE(in_floats(text, DataType::float32)) << text;
    EXPECT_FALSE(in_floats(text, DataType::float64)) << text;
  }
  for (const char* text : {"sum(w*v)", "mean(v-c)", "mean(abs(v-c))-3", "max(v-c)>2", "stddev(v-c)",
                           "mean(abs(v*3-c))", "mean(exp(v-c))", "mean(abs(v-c)/count(v))"}) {
    EXPECT_FALSE(in_floats(text, DataType::float32)) << text;
  }
}

TEST(FormulaPlan, AMeanOfBothSignsTakesDoublesWhereItsSmallValuesMatter) {
  const auto in_floats = [](const char* text, DataType type = DataType::float32) {
    return test::formula_plan(formula_spec(text), type).steps().front().pass->in_floats;
  };
  EXPECT_TRUE(in_floats("abs(mean(v))*c"));
  for (const char* text :
       {"c/abs(mean(v))", "c/mean(v)^2", "sqrt(abs(mean(v)))", "atan(1e4*mean(v))"}) {
    EXPECT_FALSE(in_floats(text)) << text;
    EXPECT_TRUE(in_floats(text, DataType::uint16)) << text;
  }
}

TEST(FormulaPlan, InAStackAPassInFloatsDoesNotStandInForOneInDoubles) {
  Planner planner;
  const PlaneId source = planner.source(1, {DataType::float32});
  std::vector<PlaneId> results;
  for (const char* text : {"100*mean(v<c)", "mean(v<c)>0.2"}) {
    results.push_back(planner.apply(formula_spec(text).resolve(DataType::float32), source));
  }
  const Plan both = std::move(planner).finish({9, 9}, results);
  EXPECT_TRUE(both.only(std::array{0}).steps().front().pass->in_floats);
  EXPECT_FALSE(both.only(std::array{1}).steps().front().pass->in_floats);
}

}  // namespace
}  // namespace gpufilter
