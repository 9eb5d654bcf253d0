// A cell's bits don't depend on the tile, the chain, the thread or the memory that computed it.
#include <array>
#include <thread>

#include "core/filters/result_encoding.h"
#include "cuda/cuda_backend.h"
#include "tests/backend/fixture.h"
#include "tests/reference/check.h"

namespace gpufilter::test {
namespace {

using reference::differences;

std::vector<Filter> random_chain(Random& random, Encoding encoding, int64_t length) {
  std::vector<Filter> chain;
  while (std::ssize(chain) < length) {
    const Name name = random.pick(all_filters());
    const Filter filter = random_filter(random, name, encoding.type, 3);

    chain.push_back(filter);
    encoding = result_encoding(filter, encoding);
  }
  return chain;
}

TEST_P(BackendTest, AnyTileEqualsTheSameCropOfTheWhole) {
  for (const int most_radius : {1, 2, 2, 4, 4, 7, 12}) {
    for (const Name name : all_filters()) {
      if (failed_enough()) return;
      const DataType type = random().pick(kDataTypes);
      const Filter filter = random_filter(random(), name, type, most_radius);
      const Raster source = random_raster(random(), type, {150, 50});
      check_tiles({suited(random(), filter, source)}, source);
    }
  }
}

// Back ends take short cuts where a tile has no void and no edge, which must not change a bit.
TEST_P(BackendTest, TilesFarFromVoidsAndEdgesEqualTheWhole) {
  for (const DataType type : {DataType::uint16, DataType::float32, DataType::float64}) {
    Raster source = make_raster(random(), with_nodata(type), {0, 0, 600, 90}, Pattern::terrain);
    source.set(300, 20, 21);
    for (const Name name : all_filters()) {
      if (failed_enough()) return;
      const Window window = name == "convolve" ? random_kernel(random(), 3, 5)
                                               : random().pick({square(3), square(7), circle(2)});
      const std::vector chain{suited(random(), make_filter(name, window), source)};
      const Bands bands = bands_for(chain, source);
      const Plan plan = chained(chain, bands);
      const Raster whole = run_all(backend(), plan, bands, source.rect())[0];
      for (const Rect part : {Rect{13, 9, 270, 70}, {250, 31, 131, 47}}) {
        EXPECT_EQ(differences(whole.view(), run_all(backend(), plan, bands, part)[0].view()), "")
            << describe(chain, source);
      }
    }
  }
}

TEST_P(BackendTest, AnyTileOfAChainEqualsTheSameCropOfTheWhole) {
  for (int round = 0; round < 60 && !failed_enough(); ++round) {
    const Raster source = random_raster(random(), random().pick(kDataTypes), {70, 50});
    check_tiles(random_chain(random(), source.encoding(), 3), source);
  }
}

TEST_P(BackendTest, ChainsEqualTheirSteps) {
  for (int round = 0; round < 150; ++round) {
    const Raster source = random_raster(random(), random().pick(kDataTypes), {50, 30});
    check_chain(random_chain(random(), source.encoding(), round == 0 ? 16 : 2 + round % 3), source);
  }
}

TEST_P(BackendTest, TilesPastTwoBillionCellsAreRight) {
  for (const Size size : {Size{50'000, 50'000}, {2'147'483'647, 2'147'483'647}}) {
    const Rect corner{size.width - 37, size.height - 21, 37, 21};
    for (const Name name : all_filters()) {
      Filter filter = random_filter(random(), name, DataType::uint16, 3);
      if (filter.edge == EdgePolicy::wrap) filter.edge = EdgePolicy::ignore;
      const Rect held = corner.grown(12, 12).clipped(whole(size));
      const Bands bands =
          bands_for({filter}, make_raster(random(), with_nodata(DataType::uint16), held,
                                          Pattern::speckle, Voids::scattered));
      const Raster result = run_all(backend(), chained({filter}, bands, size), bands, corner)[0];
      ASSERT_EQ(faults_in(result, filter, bands, corner.area(), size), "");
    }
  }
}

TEST_P(BackendTest, ThreadsThatShareABackendGetTheBitsOfOne) {
  const Raster source = make_raster(random(), with_nodata(DataType::uint16), {0, 0, 300, 120},
                                    Pattern::terrain, Voids::collar);
  const std::vector chain{make_filter("median", square(7)), make_filter("highpass", square(9)),
                          make_filter("stddev", circle(3))};
  const Plan plan(chain, source.encoding(), source.rect().size());
  const Raster whole = run(backend(), plan, source, source.rect());
  std::array<std::jthread, 8> threads;
  for (size_t seed = 0; seed < threads.size(); ++seed) {
    threads[seed] = std::jthread([&, seed] {
      Random own(seed);
      for (int round = 0; round < 4; ++round) {
        const Raster part = run(backend(), plan, source, random_part(own, source.rect()));
        ASSERT_EQ(differences(whole.view(), part.view()), "");
      }
    });
  }
}

TEST_P(CudaTest, ATinyMemoryLimitChangesNoBit) {
  const auto cramped = cuda::open_backend(0, {.bytes = size_t{4} << 20});
  for (const DataType type : {DataType::uint16, DataType::float32}) {
    const Raster source = make_raster(random(), with_nodata(type), {0, 0, 1500, 1100},
                                      Pattern::terrain, Voids::collar);
    const std::vector<std::vector<Filter>> chains{
        {make_filter("median", square(5))},
        {make_filter("median", square(43))},
        {make_filter("gaussian", annulus(9, 4))},
        {make_filter("mode", square(7))},
        {make_filter("highpass", square(51))},
        {make_filter("mean", square(31), NodataPolicy::fill, EdgePolicy::wrap)},
        {make_filter("stddev", circle(6))},
        {filter_of("texture,measure=entropy,low=0,high=50000")},
        {make_filter("entropy", square(5)), filter_of("guided,epsilon=1,with=2")},
        {filter_of("despike,size=5"), filter_of("quegan,values=amplitude")},
        {filter_of("formula,size=5,expr=mean(abs(v-median(v)))/at(3,-2)")},
        {make_filter("tophat", square(9)), make_filter("gaussian", square(7))}};
    for (const auto& chain : chains) {
      EXPECT_EQ(
          differences(run(backend(), chain, source).view(), run(*cramped, chain, source).view()),
          "")
          << describe(chain, source);
    }
  }
}

}  // namespace
}  // namespace gpufilter::test
