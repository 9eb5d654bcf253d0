// Times filters on rasters in memory, and checks a sample of each result against the reference.
//
// Reads lines of `TIMER SIDE TYPE DATA FILTER`, and answers each with a line of seconds. TIMER is
// `gpu`, `gpu-once`, `gpu-piece`, or `cpu:THREADS`. With any argument, it lists each filter's name
// and largest side.
//
// FILTER may be a stack, whose time is that of all its results. `with=N`, or a formula's `BN`, is
// another raster of the same type and data. `quegan` gets four such dates, and its time is that of
// all four results.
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
#include "core/plan/planner.h"
#include "core/system/error.h"
#include "core/text/stack.h"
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
double time_on_cpu(int threads, const Plan& plan, const Tiles& whole) {
  const auto backend = cpu::open_backend();
  std::vector<Rect> tiles;
  for_each_piece(whole.rect(), {2048, 512}, [&](const Rect& tile) { tiles.push_back(tile); });
  std::atomic<size_t> next = 0;
  std::barrier everyone(threads);
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (size_t i = next++; i < tiles.size(); i = next++) {
        backend->run(plan, whole.crop(plan, tiles[i]), {});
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

/// Square rasters of one kind, as the bands of a source.
struct Scene {
  int side = 0;
  std::string type;
  std::string data;

  auto operator<=>(const Scene&) const = default;

  /// Counted from 1. Its cells last until the benchmark ends.
  [[nodiscard]] reference::Band band(int number) const {
    static std::map<std::pair<Scene, int>, reference::Raster> made;
    const Synthetic synthetic(type, data, {side, side}, number);
    const auto [entry, is_new] =
        made.try_emplace({*this, number}, synthetic.encoding(), Rect{0, 0, side, side});
    if (is_new) synthetic.fill(entry->second.tile());
    return {synthetic.encoding(), {side, side}, entry->second.view()};
  }
};

/// Room for a plan's result, with nothing left of the one before.
Tile poisoned(const Plan& plan, size_t index) {
  static std::map<std::tuple<int64_t, DataType, bool, size_t>, reference::Raster> made;
  const Encoding& encoding = plan.result(index).encoding;
  const Rect rect = whole(plan.raster());
  const Tile tile =
      made.try_emplace({rect.width, encoding.type, encoding.masked, index}, encoding, rect)
          .first->second.tile();
  std::fill_n(tile.cells, rect.area() * bytes_of(encoding.type), std::byte{0xff});
  return tile;
}

/// One result: a filter, and the bands that it reads.
struct Job {
  Filter filter;
  int band = 1;
  std::vector<int> others;
};

std::vector<Job> jobs_of(const std::string& text, DataType type) {
  const std::vector dates{1, 2, 3, 4};
  const Stack stack = Stack::parse(text);
  std::vector<Job> jobs;
  for (const FilterSpec& spec : stack.filters()) {
    const Filter filter = spec.resolve(type, Ground::projected(10, 10));
    if (spec.info().inputs == Inputs::all_bands) {
      for (const int date : dates) jobs.push_back({filter, date, dates});
    } else if (spec.second_band() != 0) {
      jobs.push_back({filter, 1, {spec.second_band()}});
    } else if (const std::vector<int> named = spec.named_bands(); !named.empty()) {
      jobs.push_back({filter, named.front(), named});
    } else {
      jobs.push_back({filter});
    }
  }
  return jobs;
}

Plan plan_of(const std::vector<Job>& jobs, const Scene& scene) {
  Planner planner;
  const auto source = [&](int band) { return planner.source(band, scene.band(band).encoding); };
  std::vector<PlaneId> results;
  for (const Job& job : jobs) {
    std::vector<PlaneId> others(job.others.size());
    std::ranges::transform(job.others, others.begin(), source);
    results.push_back(planner.apply(job.filter, source(job.band), others));
  }
  return std::move(planner).finish({scene.side, scene.side}, results);
}

void check(const Job& job, const Scene& scene, const ConstTile& result) {
  // Each cell of a guided filter's window has a window. This is about 130 cells a side.
  constexpr int64_t kMostVisits = 300'000'000;
  const int64_t visits = reference::visits_per_result(job.filter);
  if (visits > kMostVisits && job.filter.info->name == "guided") {
    std::cerr << reference::describe(job.filter) << ": too large for the reference to check\n";
    return;
  }
  std::vector<reference::Band> others(job.others.size());
  std::ranges::transform(job.others, others.begin(), [&](int band) { return scene.band(band); });
  const int64_t least = visits < 1'000'000 ? 8 : 2;  // the first four are the corners
  const std::string wrong =
      reference::mismatches(job.filter, scene.band(job.band), result,
                            std::clamp<int64_t>(400'000 / visits, least, 1000), others);
  if (!wrong.empty()) throw Error(wrong);
}

double measure(const Timer& timer, const Scene& scene, const std::string& text) {
  const std::vector<Job> jobs = jobs_of(text, scene.band(1).encoding.type);
  const Plan plan = plan_of(jobs, scene);
  if (const Rect all = whole(plan.raster()); plan.source_rect(all) != all) {
    throw Error("the benchmark's rasters have no columns beyond their sides for edge=wrap");
  }
  Tiles tiles;
  for (size_t i = 0; i < plan.sources().size(); ++i) {
    tiles.sources.push_back(scene.band(plan.source(i).band).tile);
  }
  for (size_t i = 0; i < jobs.size(); ++i) tiles.results.push_back(poisoned(plan, i));
  const double seconds = timer(plan, tiles);
  for (size_t i = 0; i < jobs.size(); ++i) check(jobs[i], scene, tiles.results[i].as_const());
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
      std::cout << measure(timer_named(timer), {side, type, data}, filter) << '\n';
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
