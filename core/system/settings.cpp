// The text of the configuration options.
#include "core/system/settings.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "core/system/error.h"
#include "core/text/text.h"

namespace gpufilter {
namespace {

[[noreturn]] void refuse(const std::string& setting, const std::string& accepts,
                         std::string_view text) {
  throw Error(setting + " must be " + accepts + ", not " + quote(text));
}

/// The bytes in a unit such as `kb`, `m` or `gib`; 0 if it is none.
double bytes_in(std::string_view unit) {
  if (unit == "b") return 1;
  const size_t power = std::string_view("kmgt").find(unit.front());
  unit.remove_prefix(1);
  if (power == std::string_view::npos || !(unit.empty() || unit == "b" || unit == "ib")) return 0;
  return std::ldexp(1, 10 * static_cast<int>(power + 1));
}

}  // namespace

DeviceChoice parse_device(std::string_view text) {
  using Mode = DeviceChoice::Mode;
  constexpr std::string_view kNumbered = "cuda:";
  constexpr int64_t kLargestIndex = 1 << 20;
  text = trim(text);
  if (text.empty() || equal_ignoring_case(text, "auto")) return {};
  if (equal_ignoring_case(text, "cpu")) return {.mode = Mode::cpu};
  if (equal_ignoring_case(text, "cuda")) return {.mode = Mode::cuda};
  if (starts_ignoring_case(text, kNumbered)) {
    const std::optional<int64_t> index = parse_integer(text.substr(kNumbered.size()));
    if (index && *index >= 0 && *index <= kLargestIndex) {
      return {.mode = Mode::cuda, .index = static_cast<int>(*index)};
    }
  }
  refuse("GPUFILTER_DEVICE", "auto, cpu, cuda or cuda:N, with GPUs numbered from 0", text);
}

MemoryLimit parse_gpu_memory(std::string_view text) {
  // GDAL_CACHEMAX's rule for a number without a unit: a small one counts megabytes.
  constexpr double kLeastBareBytes = 100000;
  constexpr double kMostBytes = 0x1p60;
  text = trim(text);
  if (text.empty()) return {};
  const size_t unit_start = text.find_last_of("0123456789.") + 1;
  const double amount = parse_number(text.substr(0, unit_start)).value_or(0);
  std::string unit = to_lower(trim(text.substr(unit_start)));
  if (unit.empty()) unit = amount < kLeastBareBytes ? "mb" : "b";
  if (unit == "%" && amount / 100 > 0 && amount <= 100) return {.share = amount / 100};
  const double bytes = amount * bytes_in(unit);
  if (bytes >= 1 && bytes <= kMostBytes) return {.bytes = static_cast<size_t>(bytes)};
  refuse("GPUFILTER_GPU_MEMORY",
         "a size above 0 such as 60MB or 1.5GB, or a share of the GPU's memory such as 25%", text);
}

int parse_thread_count(std::string_view text, int cores) {
  constexpr int64_t kMostThreads = 1024;
  text = trim(text);
  if (text.empty() || equal_ignoring_case(text, "ALL_CPUS")) return std::max(cores, 1);
  const std::optional<int64_t> count = parse_integer(text);
  if (!count || *count < 0) refuse("GDAL_NUM_THREADS", "a number of threads or ALL_CPUS", text);
  return static_cast<int>(std::clamp<int64_t>(*count, 1, kMostThreads));  // GDAL reads 0 as 1 too
}

}  // namespace gpufilter
