// Times filters on rasters in memory, and checks a sample of each result against the reference.
//
// Reads lines of `TIMER SIDE TYPE DATA FILTER`, and answers each with a line of seconds. TIMER is
// `gpu`, `gpu-once`, `gpu-piece`, or `cpu:THREADS`. With any argument, it lists each filter's name
// and largest side.
#include <algorithm>
#include <atomic>
#include <barrier>
#include <chrono>
#include <exception>
#include <iostream>
#include <map>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "core/filters/catalogue.h"
#include "core/plan/pass.h"
#include "core/system/error.h"
#include "core/text/filter_spec.h"
#include "cpu/cpu_backend.h"
#include "tests/bench/synthetic.h"
#include "tests/bench/timers.h"
#include "tests/reference/check.h"
#include "tests/reference/raster.h"

namespace gpufilter::bench {

double median_seconds(const std::function<double()>& measure) {
  const double first = measure();
  std::vector<double> times(first < 0.02 ? 5 : 1);
  std::ranges::generate(times, measure);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

namespace {

/// Like the pipeline's workers, the threads share out tiles of a megapixel and outlast a run.
double time_on_cpu(int threads, const Plan& plan, const ConstTile& source, const Tile& result) {
  const auto backend = cpu::open_backend();
  std::vector<Rect> tiles;
  for_each_piece(result.rect, {2048, 512}, [&](const Rect& tile) { tiles.push_back(tile); });
  std::atomic<size_t> next = 0;
  std::barrier everyone(threads);
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (size_t i = next++; i < tiles.size(); i = next++) {
        backend->run(plan, {{source}, {result.crop(tiles[i])}}, {});
      }
    } catch (...) {
      // The others wait for this thread, so it can't leave yet.
      if (!failed.test_and_set()) failure = std::current_exception();
    }
    everyone.arrive_and_wait();
  };
  bool finished = false;
  std::vector<std::jthread> helpers;
  for (int i = 1; i < threads; ++i) {
    helpers.emplace_back([&] {
      for (everyone.arrive_and_wait(); !finished; everyone.arrive_and_wait()) work();
    });
  }
  const double seconds = median_seconds([&] {
    next = 0;
    const auto start = std::chrono::steady_clock::now();
    everyone.arrive_and_wait();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  });
  finished = true;
  everyone.arrive_and_wait();
  if (failure) std::rethrow_exception(failure);
  return seconds;
}

Timer timer_named(const std::string& name) {
#ifdef GPUFILTER_BENCH_GPU
  if (name == "gpu") return time_on_gpu;
  if (name == "gpu-once") return once_on_gpu;
  if (name == "gpu-piece") return longest_piece_on_gpu;
#endif
  if (!name.starts_with("cpu:")) throw Error("this build has no timer '" + name + "'");
  return std::bind_front(time_on_cpu, std::stoi(name.substr(4)));
}

const reference::Raster& raster_of(int side, const std::string& type, const std::string& data) {
  static std::map<std::tuple<int, std::string, std::string>, reference::Raster> made;
  const Synthetic synthetic(type, data, {side, side});
  const auto [entry, is_new] =
      made.try_emplace({side, type, data}, synthetic.encoding(), Rect{0, 0, side, side});
  if (is_new) synthetic.fill(entry->second.tile());
  return entry->second;
}

/// Room for a result, with nothing left of the one before.
reference::Raster& poisoned(const Encoding& encoding, const Rect& rect) {
  static std::map<std::tuple<int64_t, DataType, bool>, reference::Raster> made;
  auto& raster =
      made.try_emplace({rect.width, encoding.type, encoding.masked}, encoding, rect).first->second;
  std::fill_n(raster.tile().cells, rect.area() * bytes_of(encoding.type), std::byte{0xff});
  return raster;
}

double measure(const Timer& timer, const reference::Raster& source, const std::string& text) {
  const std::vector chain{
      FilterSpec::parse(text).resolve(source.encoding().type, Ground::projected(10, 10))};
  const Plan plan(chain, source.encoding(), source.rect().size());
  reference::Raster& result = poisoned(plan.result().encoding, source.rect());
  const double seconds = timer(plan, source.view(), result.tile());

  const int64_t samples =
      std::clamp<int64_t>(100'000 / reference::visits_per_result(chain[0]), 2, 1000);
  const std::string wrong = reference::mismatches(
      chain[0], {source.encoding(), source.rect().size(), source.view()}, result.view(), samples);
  if (!wrong.empty()) throw Error(wrong);
  return seconds;
}

/// A case that fails is answered with `nan`, and explained on the standard error.
int answer_cases() {
  std::cout << std::unitbuf;  // the caller waits for each answer
  int status = 0;
  std::string timer;
  std::string type;
  std::string data;
  std::string filter;
  for (int side = 0; std::cin >> timer >> side >> type >> data >> filter;) {
    try {
      std::cout << measure(timer_named(timer), raster_of(side, type, data), filter) << '\n';
    } catch (const std::exception& error) {
      std::cerr << filter << " on " << type << ' ' << data << ": " << error.what() << '\n';
      std::cout << "nan" << '\n';
      status = 1;
    }
  }
  return status;
}

}  // namespace
}  // namespace gpufilter::bench

int main(int count, char** /*arguments*/) {
  if (count == 1) return gpufilter::bench::answer_cases();
  for (const gpufilter::FilterInfo& filter : gpufilter::catalogue()) {
    std::cout << filter.name << ' ' << filter.window.max_side << '\n';
  }
}
