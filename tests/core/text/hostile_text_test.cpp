// Text that nobody means: seeded mutations of good input, and input made to be as costly as can be.
// GPUFILTER_FUZZ_ROUNDS makes the fuzzers run longer, and GPUFILTER_FUZZ_SEED differently.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "core/expression/parser.h"
#include "core/expression/vocabulary.h"
#include "core/plan/preview.h"
#include "core/system/settings.h"
#include "core/text/dataset_name.h"
#include "core/text/kernel_file.h"
#include "core/text/text.h"
#include "core/text/window_options.h"
#include "tests/backend/formula_samples.h"
#include "tests/core/formula_plan.h"
#include "tests/core/grounds.h"
#include "tests/core/refusal.h"

namespace gpufilter {
namespace {

using namespace std::string_literals;
using Texts = std::vector<std::string>;

int64_t setting(const char* name, int64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? parse_integer(text).value() : otherwise;
}

class Mutator {
 public:
  Mutator(Texts seeds, Texts tokens) : seeds_(std::move(seeds)), tokens_(std::move(tokens)) {
    tokens_.insert(tokens_.end(),
                   {"0", "1", "3", "-", "+", ".", "e", "e-", ",", " ", "301", "4097", "nan", "inf",
                    "1e308", "5e-324", "2147483648", "9223372036854775807"});
  }

  std::string next() {
    std::string text = pick(seeds_);
    for (size_t edits = 1 + below(3); edits > 0; --edits) edit(text);
    return text;
  }

  /// Input that was accepted leads further than the first seeds do.
  void keep(const std::string& text) {
    constexpr size_t kMostSeeds = 4096;
    if (text.size() > 400) return;
    if (seeds_.size() < kMostSeeds) seeds_.emplace_back();
    seeds_[seeds_.back().empty() ? seeds_.size() - 1 : kMostSeeds / 2 + below(kMostSeeds / 2)] =
        text;
  }

 private:
  size_t below(size_t count) { return random_() % count; }
  const std::string& pick(const Texts& from) { return from[below(from.size())]; }

  /// The start and length of what the first parentheses from `at` enclose; nothing if none do.
  static std::pair<size_t, size_t> group_from(const std::string& text, size_t at) {
    const size_t opening = text.find('(', at);
    if (opening == std::string::npos) return {at, 0};
    size_t end = opening + 1;
    for (int depth = 1; end < text.size(); ++end) {
      depth += (text[end] == '(' ? 1 : 0) - (text[end] == ')' ? 1 : 0);
      if (depth == 0) break;
    }
    return {opening + 1, end - opening - 1};
  }

  void edit(std::string& text) {
    const size_t at = below(text.size() + 1);
    if (const auto [start, length] = group_from(text, at); length > 0 && below(2) == 0) {
      // Grafts keep to a formula's grammar, so they lead further than other edits.
      const std::string& donor = pick(seeds_);
      const auto [from, count] = group_from(donor, below(donor.size() + 1));
      text.replace(start, length, count > 0 ? donor.substr(from, count) : text);
      return;
    }
    switch (below(6)) {
      case 0:
        text.erase(at, 1 + below(8));
        break;
      case 1:
        text.replace(at, 1, 1, static_cast<char>(random_()));
        break;
      case 2:
        text.insert(at, text.substr(below(text.size() + 1), below(24)));
        break;
      case 3:
        text += pick(tokens_);
        break;
      default:
        text.replace(at, below(3), pick(tokens_));
    }
  }

  Texts seeds_;
  Texts tokens_;
  std::mt19937_64 random_{static_cast<uint64_t>(setting("GPUFILTER_FUZZ_SEED", 1))};
};

/// Each input is either refused with an Error of one short printable line, or passes `check`. A
/// `check` that is so many times `dearer` gets fewer rounds.
template <class Check>
void fuzz(Mutator mutator, const Check& check, int dearer = 1) {
  const int64_t rounds = setting("GPUFILTER_FUZZ_ROUNDS", 20000) / dearer;
  int64_t accepted = 0;
  for (int64_t round = 0; round < rounds; ++round) {
    const std::string text = mutator.next();
    try {
      check(text);
      mutator.keep(text);
      ++accepted;
    } catch (const Error& error) {
      EXPECT_TRUE(refused([] { throw; }, {}));
      const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
      EXPECT_TRUE(std::ranges::all_of(std::string_view(error.what()), printable)) << error.what();
    }
    ASSERT_FALSE(testing::Test::HasFailure()) << testing::PrintToString(text);
  }
  EXPECT_GT(accepted, rounds / 100) << "the fuzzer hardly gets past the first check";
}

void expect_sound(const Filter& filter) {
  const Window& window = filter.window;
  EXPECT_TRUE(window.width % 2 == 1 && window.height % 2 == 1);
  EXPECT_LE(std::max(window.width, window.height), filter.info->window.max_side);
  EXPECT_GT(count_cells(window), 0);
  EXPECT_EQ(window.weights.size(),
            window.shape == Shape::kernel ? static_cast<size_t>(window.width * window.height) : 0);
  EXPECT_TRUE(std::isfinite(filter.gain));
  if (filter.info->window.weights == Weights::gaussian) {
    EXPECT_TRUE(std::isfinite(1 / filter.sigma.x / filter.sigma.y));
  }
}

TEST(Fuzz, DatasetNamesAreRefusedOrRoundTripAndResolveSoundly) {
  Texts seeds{"GPUFILTER:mean,radius=90m,shape=annulus,inner=30m:GPUFILTER:source:a",
              "GPUFILTER:percentile,size=[3,5x1],q=[1,99];dev,radius=[90m,0.3km]|max:a",
              "GPUFILTER:min,radius=7.5,shape=annulus,inner=7:a",
              "GPUFILTER:sum,kernel=[[1,2,3,4,5],[0,-1,0,0,0],[0.5,0,0,0,1]]:a"};
  Texts tokens{";", "|", "(", "[", "]", "=", ":", "x", "m", "GPUFILTER:"};
  for (const FilterInfo& info : catalogue()) {
    for (const OptionInfo& option : info.options) {
      tokens.push_back("," + option.key + "=" + option.example);
      seeds.push_back("GPUFILTER:" + info.example() + (option.required ? "" : tokens.back()) +
                      ":a");
    }
  }
  fuzz(Mutator(seeds, tokens), [](const std::string& text) {
    const DatasetName name = DatasetName::parse(text);
    if (name.chain.empty()) throw Error("no filter to check");
    EXPECT_EQ(text.substr(source_offset(text)), name.source);
    EXPECT_NO_THROW(EXPECT_TRUE(DatasetName::parse(name.text()).chain == name.chain));
    for (const Stack& link : name.chain) {
      const bool has_formula = link.text().find("expr=") != std::string::npos;
      EXPECT_EQ(link.text().find_first_of(has_formula ? " \"'" : ": \"'&<>|"), std::string::npos);
      for (const FilterSpec& spec : link.filters()) {
        const Filter filter = spec.resolve(DataType::int16, Ground::projected(7, 30));
        expect_sound(filter);
        expect_sound(scale_for_preview(filter, 2, 16));
      }
    }
  });
}

/// Seeded formulas, each in one of the frames in place of its #, and the words of the language.
Mutator formula_mutator(const Texts& frames, Texts tokens) {
  test::Random random(setting("GPUFILTER_FUZZ_SEED", 1));
  Texts seeds(400);
  for (std::string& seed : seeds) {
    seed = test::filled_in(random.pick(frames), [&](char) {
      const auto depth = static_cast<int>(random.between(1, 4));
      return depth == 1 ? test::random_formula_for_floats(random, 1)
                        : test::random_formula(random, depth);
    });
  }
  tokens.insert(tokens.end(), {"(", ")", "?", ":", "^", "B", "150", "\n", "NODATA==", "at(0,0)"});
  for (const auto& infix : vocabulary::kInfixes) tokens.emplace_back(infix.text);
  for (const auto& name : vocabulary::kNames) tokens.emplace_back(name.text);
  for (const auto& name : vocabulary::kFunctions) tokens.push_back(std::string(name.text) + "(");
  return {seeds, tokens};
}

/// An interpreter checks nothing, so each operand must lie within what its pass has set aside.
void expect_contained(const Step& step) {
  const Program& program = *step.pass->program;
  const Window& window = step.pass->window;
  bool contained = program.slots <= kMostSlots && program.reads.size() == 1 + step.beside.size();
  for (const Instruction& instruction : program.code) {
    contained = contained && is_arithmetic(instruction.op) && instruction.slot < program.slots;
    for (const auto& [kind, index, x, y] : instruction.operands) {
      using enum Operand::Kind;
      if (kind == last) continue;
      const int64_t count = kind == slot     ? program.slots
                            : kind >= number ? std::ssize(program.tables)
                                             : std::ssize(program.reads);
      contained = contained && index >= 0 && index < count && std::abs(x) <= window.radius_x() &&
                  std::abs(y) <= window.radius_y() &&
                  (program.statistic || (kind != cell && kind != offsets));
    }
  }
  EXPECT_TRUE(contained);
}

void expect_sound_plan(const FilterSpec& spec, size_t variety) {
  const Plan plan = test::formula_plan(
      spec, variety % 3 == 0 ? DataType::int32 : DataType::float32,
      variety % 2 == 0 ? Ground::projected(7, 30) : test::geographic(60, 2e-4, -2e-4, 80));
  for (const Step& step : plan.steps()) {
    if (step.pass->program) expect_contained(step);
  }
}

TEST(Fuzz, FormulasAreRefusedOrRoundTripAndPlanSoundly) {
  const auto check = [](const std::string& text) {
    const Expression expression = parse_expression(text);
    EXPECT_NO_THROW({
      const std::string canonical = canonical_expression(text);
      EXPECT_EQ(canonical_expression(canonical), canonical);
      EXPECT_TRUE(parse_expression(canonical) == expression);
    });
    const FilterSpec spec = FilterSpec::from_options("formula", {{"expr", text}});
    EXPECT_NO_THROW(EXPECT_EQ(parse_chain(spec.text()), Chain{Stack(spec)}));
    expect_sound_plan(spec, text.size());
  };
  fuzz(formula_mutator({"#"}, {}), check, 2);
}

TEST(Fuzz, FormulasWithinChainsAreRefusedOrRoundTripAndPlanSoundly) {
  const Texts frames{"formula,expr=(#)", "formula,expr=#,size=[3,5x1],nodata=propagate,bands=2",
                     "median|formula,radius=40m,shape=circle,expr=(#),edge=wrap;mean",
                     "formula,kernel=[[1,0,-2]],expr=(#),nodata=holes\nformula,type=Byte,expr=(#)"};
  const auto check = [](const std::string& text) {
    // A dataset name may end its filter sooner, or refuse what a chain takes.
    const bool named = text.size() % 4 == 0;
    DatasetName name{
        named ? DatasetName::parse("GPUFILTER:" + text + ":a").chain : parse_chain(text), false,
        "a:(b"};
    if (name.chain.empty()) throw Error("no filter to check");
    EXPECT_NO_THROW({
      EXPECT_EQ(parse_chain(chain_text(name.chain)), name.chain);
      EXPECT_EQ(DatasetName::parse(name.text()).chain, name.chain);
    });
    for (const Stack& link : name.chain) {
      const FilterSpec& spec = link.filters().front();
      if (spec.info().inputs == Inputs::named_bands) expect_sound_plan(spec, text.size() / 4);
    }
  };
  fuzz(formula_mutator(frames, {";", "|", "[", "]", "=", ",expr=", ":GPUFILTER:"}), check, 4);
}

TEST(Fuzz, KernelFilesAreRefusedOrGiveAKernelThatFilterTextTakes) {
  const Texts seeds{"1 2 1\n2 4 2\n1 2 1\n", "3 1\r\n0,25\t0,5\t0,25\r\n",
                    "\xef\xbb\xbf\"1\";-0,5;1;\n;;;\n", "# edge\n-1, 0.0, 1\n",
                    "\xff\xfe"
                    "1\0 \0"
                    "2\0 \0"
                    "3\0"s};
  const Texts tokens{"\n", "\r",       "\t",           ";",       "\"",
                     "#",  "\xc2\xa0", "\xe2\x88\x92", "1 1 1\n", "1,000"};
  fuzz(Mutator(seeds, tokens), [](const std::string& text) {
    const Kernel kernel = parse_kernel_file(text);
    EXPECT_NO_THROW({
      const auto spec = FilterSpec::parse("convolve,kernel=" + format_value(kernel));
      EXPECT_EQ(spec.resolve(DataType::uint8).window.weights, kernel.weights);
    });
  });
}

TEST(Fuzz, MemorySettingsAreRefusedOrAboveZero) {
  fuzz(Mutator({"60MB", "1.5 GiB", "25%", "100000"}, {"%", "k", "B"}), [](const std::string& text) {
    const MemoryLimit limit = parse_gpu_memory(text);
    EXPECT_TRUE(trim(text).empty() || limit.bytes > 0 || (limit.share > 0 && limit.share <= 1));
  });
}

/// As many copies of `piece` as a filter text or kernel file has room for.
std::string flood(const std::string& piece) {
  std::string text;
  while (text.size() < kMaxFilterTextBytes - 64) text += piece;
  return text;
}

bool refuses_floods() {
  bool all = true;
  const auto expect = [&](const auto& work) {
    const testing::AssertionResult result = refused(work, {});
    std::cerr << result.message();
    all = all && result;
  };
  for (const char* piece : {"[", "]", ",", "9", "[1],", "[[1,", "x=", "GPUFILTER:min:"}) {
    const std::string text = flood(piece);
    for (const char* start : {"", "sum,", "sum,kernel=[", "sum,size=", "sum,bands=["}) {
      expect([&] { return DatasetName::parse("GPUFILTER:" + (start + text) + "]:a"); });
    }
  }
  for (const char* piece : {"(", "c+"}) {
    expect([&] { return parse_chain("formula,expr=" + flood(piece)); });
  }
  for (const char* piece : {"\n", "1\n", "1 ", "1, ", ";", "\"", "9"}) {
    expect([&] { return parse_kernel_file(flood(piece)); });
  }
  return all;
}

TEST(FloodDeathTest, TheLongestBadTextsAreRefusedWithinFourGigabytesOfAddresses) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer reserves more addresses than the cap allows";
#endif
  constexpr rlim_t kCap = rlim_t{4} << 30;
  const rlimit limit{kCap, kCap};
  EXPECT_EXIT(std::_Exit(setrlimit(RLIMIT_AS, &limit) == 0 && refuses_floods() ? 0 : 1),
              testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace gpufilter
