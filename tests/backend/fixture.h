// The fixture of the tests that every back end must pass.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/run/backend.h"
#include "core/system/memory_limit.h"
#include "tests/backend/plans.h"
#include "tests/backend/samples.h"

namespace gpufilter::test {

enum class Device : uint8_t { cpu, cuda };

/// One type of each cell width.
inline constexpr std::array kOneOfEachWidth{DataType::uint8, DataType::int16, DataType::float32,
                                            DataType::float64};

/// Runs `plan` for the results in `rect`. The back end sees only the source cells that the plan
/// asks for, and all tiles lie at odd places in poisoned memory, which must stay as it is.
[[nodiscard]] std::vector<Raster> run_all(Backend& backend, const Plan& plan, const Bands& bands,
                                          const Rect& rect);
[[nodiscard]] Raster run(Backend& backend, const Plan& plan, const Raster& source,
                         const Rect& rect);

/// Here and below, filters that need more than a lone `source` get those of `bands_for`.
[[nodiscard]] Raster run(Backend& backend, const std::vector<Filter>& chain, const Raster& source);

[[nodiscard]] std::string describe(const std::vector<Filter>& chain, const Raster& source);

/// Skips GPU tests where no GPU works, unless GPUFILTER_REQUIRE_GPU is set: then they fail.
class BackendTest : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override;

  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] Random& random() { return random_; }

  [[nodiscard]] Raster filtered(const Filter& filter, const Raster& source) const {
    return run(*backend_, {filter}, source);
  }
  [[nodiscard]] Raster filtered(const Filter& filter, const Bands& bands) const {
    return run_all(*backend_, chained({filter}, bands), bands, bands[0].rect()).front();
  }

  /// Checks the result against the reference: every cell, or a sample where the window is large.
  /// After a test's first few failures it does nothing, to keep the log short.
  void check(const Filter& filter, const Raster& source) const;
  void check(const Filter& filter, const Bands& bands) const;

  /// The same for a part of the result, which is all that is computed.
  void check(const Filter& filter, const Raster& source, const Rect& part) const;
  void check(const Filter& filter, const Bands& bands, const Rect& part) const;

  /// Checks a sample of each result of one plan that has them all.
  void check_together(const std::vector<Filter>& filters, const Raster& source) const;

  /// Checks random cases of the filter, in every type.
  void check_random_cases(Name name);

  /// Checks that a chain gives the bits of its filters run one by one.
  void check_chain(const std::vector<Filter>& chain, const Raster& source) const;

  /// Checks that random tiles have the bits of the whole.
  void check_tiles(const std::vector<Filter>& chain, const Raster& source);
  void check_tiles(const std::vector<Filter>& chain, const Bands& bands);

  /// For a test's own loops: whether it has failed often enough.
  [[nodiscard]] static bool failed_enough();

 private:
  std::shared_ptr<Backend> backend_;
  Random random_{1};
};

/// For tests of what only a GPU has.
class CudaTest : public BackendTest {};

}  // namespace gpufilter::test
