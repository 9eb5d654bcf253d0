// A back end stops when it is asked to, and is fit for use afterwards.
#include <chrono>
#include <stop_token>
#include <thread>

#include "core/system/error.h"
#include "tests/backend/fixture.h"

namespace gpufilter::test {
namespace {

TEST_P(BackendTest, AStopRequestedBeforehandCancels) {
  const Raster source = make_raster(random(), {DataType::uint16}, {0, 0, 64, 64}, Pattern::noise);
  std::stop_source stop;
  stop.request_stop();
  for (const Name name : {"median", "mode", "max", "mean", "gaussian", "formula"}) {
    const Filter filter = make_filter(name, square(5));
    const Plan plan(std::vector{filter}, source.encoding(), source.rect().size());
    Raster result(plan.result().encoding, source.rect());
    EXPECT_THROW(backend().run(plan, {{source.view()}, {result.tile()}}, stop.get_token()),
                 Cancelled);
    check(filter, source);
  }
}

// Left alone, this chain would take hours on a CPU and seconds on the fastest GPU.
TEST_P(BackendTest, AStopRequestEndsLongWork) {
  const Raster source({DataType::float64}, {0, 0, 1500, 1500}, 0x40);
  const Plan plan(std::vector(16, make_filter("bilateral", square(301))), source.encoding(),
                  source.rect().size());
  Raster result(plan.result().encoding, source.rect());
  std::stop_source stop;
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    stop.request_stop();
  });
  EXPECT_THROW(backend().run(plan, {{source.view()}, {result.tile()}}, stop.get_token()),
               Cancelled);
  check(make_filter("median", square(3)), raster_of({DataType::uint8}, 2, {1, 2, 3, 4}));
}

}  // namespace
}  // namespace gpufilter::test
