#include "tests/backend/fixture.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <string>

#include "core/system/error.h"
#include "cpu/cpu_backend.h"
#include "cuda/cuda_backend.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

constexpr uint8_t kPoison = 0xa5;
constexpr int kMostFailures = 5;
/// The source cells that the reference may visit in one check.
constexpr int64_t kVisitsPerCheck = 400'000;

void copy(const ConstTile& from, const Tile& to) {
  const int bytes = bytes_of(to.type);
  for (int64_t row = 0; row < to.rect.height; ++row) {
    std::memcpy(to.cells + row * to.pitch * bytes, from.cells + row * from.pitch * bytes,
                to.rect.width * bytes);
    if (to.mask != nullptr) {
      std::memcpy(to.mask + row * to.pitch, from.mask + row * from.pitch, to.rect.width);
    }
  }
}

/// The cells of `needed` in a poisoned frame. Columns past the source's sides wrap around.
Raster framed(const Raster& source, const Rect& needed) {
  Raster frame(source.encoding(), needed.grown(3, 1), kPoison);
  const Rect& held = source.rect();
  for (int64_t x = needed.x; x < needed.right();) {
    const int64_t column = held.x + floor_mod(x - held.x, held.width);
    const int64_t width = std::min(needed.right() - x, held.right() - column);
    copy(source.view().crop({column, needed.y, width, needed.height}),
         frame.tile().crop({x, needed.y, width, needed.height}));
    x += width;
  }
  return frame;
}

void expect_untouched_around(const Raster& output, const Rect& rect) {
  const Raster poison(output.encoding(), output.rect(), kPoison);
  for (const Rect& guard :
       {Rect{rect.x - 5, rect.y - 1, rect.width + 10, 1},
        Rect{rect.x - 5, rect.bottom(), rect.width + 10, 1},
        Rect{rect.x - 5, rect.y, 5, rect.height}, Rect{rect.right(), rect.y, 5, rect.height}}) {
    const std::string report = reference::differences(poison.view(), output.view().crop(guard));
    if (!report.empty())
      ADD_FAILURE() << "wrote outside " << reference::describe(rect) << ": " << report;
  }
}

std::string device_name(const testing::TestParamInfo<Device>& info) {
  return info.param == Device::cpu ? "cpu" : "cuda";
}

}  // namespace

std::vector<Raster> run_all(Backend& backend, const Plan& plan, const Bands& bands,
                            const Rect& rect) {
  const Rect needed = plan.source_rect(rect);
  std::deque<Raster> inputs;
  std::deque<Raster> outputs;
  Tiles tiles;
  for (size_t i = 0; i < plan.sources().size(); ++i) {
    const Raster& input = inputs.emplace_back(framed(bands.at(plan.source(i).band - 1), needed));
    tiles.sources.push_back(input.view().crop(needed));
  }
  for (size_t i = 0; i < plan.results().size(); ++i) {
    Raster& output = outputs.emplace_back(plan.result(i).encoding, rect.grown(5, 1), kPoison);
    tiles.results.push_back(output.tile().crop(rect));
  }
  backend.run(plan, tiles, {});

  std::vector<Raster> results;
  for (const Raster& output : outputs) {
    copy(output.view().crop(rect), results.emplace_back(output.encoding(), rect).tile());
    expect_untouched_around(output, rect);
  }
  return results;
}

Raster run(Backend& backend, const Plan& plan, const Raster& source, const Rect& rect) {
  return run_all(backend, plan, {source}, rect).front();
}

Raster run(Backend& backend, const std::vector<Filter>& chain, const Raster& source) {
  const Bands bands = bands_for(chain, source);
  return run_all(backend, chained(chain, bands), bands, source.rect()).front();
}

std::string describe(const std::vector<Filter>& chain, const Raster& source) {
  std::string text;
  for (const Filter& filter : chain) text += reference::describe(filter) + "; ";
  return text + "on " + reference::describe(source.encoding()) + ", " +
         reference::describe(source.rect());
}

void BackendTest::SetUp() {
  if (GetParam() == Device::cpu) {
    backend_ = cpu::open_backend();
    return;
  }
  try {
    backend_ = cuda::open_backend(0, {});
  } catch (const DeviceError& error) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment
    if (std::getenv("GPUFILTER_REQUIRE_GPU") != nullptr) FAIL() << error.what();
    GTEST_SKIP() << error.what();
  }
}

bool BackendTest::failed_enough() {
  return testing::UnitTest::GetInstance()->current_test_info()->result()->total_part_count() >=
         kMostFailures;
}

void BackendTest::check(const Filter& filter, const Raster& source) const {
  check(filter, source, source.rect());
}

void BackendTest::check(const Filter& filter, const Bands& bands) const {
  check(filter, bands, bands[0].rect());
}

void BackendTest::check(const Filter& filter, const Raster& source, const Rect& part) const {
  check(filter, bands_for({filter}, source), part);
}

void BackendTest::check(const Filter& filter, const Bands& bands, const Rect& part) const {
  if (failed_enough()) return;
  const Raster& source = bands[0];
  try {
    const Plan plan = chained({filter}, bands);
    const Raster result = run_all(*backend_, plan, bands, part).front();
    const int64_t visits = reference::visits_per_result(filter);
    const int64_t cells = std::max<int64_t>(kVisitsPerCheck / visits, 12);
    const std::string report = faults_in(result, filter, bands, cells);
    if (!report.empty()) {
      ADD_FAILURE() << report;
      return;
    }

    // A sample can miss a race on the GPU. Where results are exact, the CPU's fill the gaps.
    const Name name = filter.info->name;
    const bool exact = filter.info->result == Quantity::count ||
                       (filter.info->result == Quantity::source_value && name != "percentile" &&
                        name != "fill_voids" && name != "despike");
    if (GetParam() == Device::cpu || cells >= part.area() || !exact) return;
    const Raster on_cpu = run(*cpu::open_backend(), plan, source, part);
    EXPECT_EQ(reference::differences(on_cpu.view(), result.view()), "")
        << "the CPU and the GPU disagree: " << describe({filter}, source);
  } catch (const Error& error) {
    ADD_FAILURE() << describe({filter}, source) << ": " << error.what();
  }
}

void BackendTest::check_together(const std::vector<Filter>& filters, const Raster& source) const {
  const Bands bands = bands_for(filters, source);
  const std::vector<Raster> results =
      run_all(*backend_, side_by_side(filters, bands), bands, source.rect());
  for (size_t i = 0; i < filters.size(); ++i) {
    const int64_t cells = kVisitsPerCheck / 2 / reference::visits_per_result(filters[i]);
    const std::string report =
        faults_in(results[i], filters[i], bands, std::clamp<int64_t>(cells, 12, 150));
    if (!report.empty()) FAIL() << report;
  }
}

void BackendTest::check_random_cases(Name name) {
  constexpr int kRounds = 24;
  for (int round = 0; round < kRounds; ++round) {
    const int most_radius = random_.pick({1, 2, 3, 3, 5, 8});
    for (const DataType type : kDataTypes) {
      const Filter filter = random_filter(random_, name, type, most_radius);
      const Raster source = random_raster(random_, type, {45, 24});
      check(suited(random_, filter, source), source);
    }
  }
}

void BackendTest::check_chain(const std::vector<Filter>& chain, const Raster& source) const {
  if (failed_enough()) return;
  Raster stepped = source;
  for (const Filter& filter : chain) stepped = filtered(filter, stepped);
  const Raster fused = run(*backend_, chain, source);
  EXPECT_TRUE(fused.encoding() == stepped.encoding()) << describe(chain, source);
  EXPECT_EQ(reference::differences(stepped.view(), fused.view()), "") << describe(chain, source);
}

void BackendTest::check_tiles(const std::vector<Filter>& chain, const Raster& source) {
  check_tiles(chain, bands_for(chain, source));
}

void BackendTest::check_tiles(const std::vector<Filter>& chain, const Bands& bands) {
  if (failed_enough()) return;
  const Plan plan = chained(chain, bands);
  const Rect& rect = bands[0].rect();
  const Raster whole = run_all(*backend_, plan, bands, rect).front();
  for (int round = 0; round < 4; ++round) {
    const Raster part = run_all(*backend_, plan, bands, random_part(random_, rect)).front();
    ASSERT_EQ(reference::differences(whole.view(), part.view()), "") << describe(chain, bands[0]);
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, BackendTest, testing::Values(Device::cpu), device_name);
INSTANTIATE_TEST_SUITE_P(Cuda, BackendTest, testing::Values(Device::cuda), device_name);
INSTANTIATE_TEST_SUITE_P(Cuda, CudaTest, testing::Values(Device::cuda), device_name);

}  // namespace gpufilter::test
