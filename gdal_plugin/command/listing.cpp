// The texts of --help, --list and --devices.
#include "gdal_plugin/command/listing.h"

#include <cpl_multiproc.h>

#include <algorithm>
#include <sstream>

#include "core/filters/catalogue.h"
#include "core/system/error.h"
#include "core/text/text.h"
#include "cuda/cuda_backend.h"

namespace gpufilter::plugin {
namespace {

constexpr size_t kLineWidth = 100;
constexpr size_t kTermWidth = 20;

/// `term`, and beside it `text`, broken into lines that start at column `indent`.
std::string entry(const std::string& term, const std::string& text, size_t indent = kTermWidth) {
  std::string result;
  std::string line = term;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (line.size() + 1 + word.size() > kLineWidth) {
      result += line + "\n";
      line.clear();
    }
    line.resize(std::max(indent, line.empty() ? 0 : line.size() + 1), ' ');
    line += word;
  }
  return result + line + "\n";
}

std::string describe_filter(const FilterInfo& filter) {
  std::string name = "  " + filter.name;
  for (const std::string& alias : filter.aliases) name += ", " + alias;
  std::string keys = "Options:";
  for (const OptionInfo& option : filter.options) {
    keys += " " + option.key + (option.required ? " (required)" : "") + ",";
  }
  keys.pop_back();
  return entry(name, filter.summary) + entry("", keys);
}

/// Whether another filter has an option of the same key that means something else.
bool is_shared(const OptionInfo& option) {
  return option.own && std::ranges::any_of(catalogue(), [&](const FilterInfo& filter) {
           const OptionInfo* other = filter.option(option.key);
           return other != nullptr && other->help != option.help;
         });
}

/// Each option as the first filter that has it describes it, which is with the tightest limits.
std::string describe_options() {
  std::string text = "Options\n";
  std::vector<std::string> seen;
  for (const FilterInfo& filter : catalogue()) {
    for (const OptionInfo& option : filter.options) {
      // Filters' own options may share a key, as `measure` does, and yet differ.
      const std::string identity = option.key + (option.own ? option.help : "");
      if (std::ranges::count(seen, identity) > 0) continue;
      seen.push_back(identity);
      const std::string default_value =
          option.default_value.empty() ? "" : " Default: " + option.default_value + ".";
      text += entry(
          "  " + option.key + "=" +
              (option.type == OptionType::kernel ? "[[...]]" : option.example),
          (is_shared(option) ? "For " + filter.name + ". " : "") + option.help + default_value);
      if (option.type == OptionType::choice || option.type == OptionType::number ||
          option.type == OptionType::numbers) {
        const bool takes_all = option.type == OptionType::choice && option.takes_list;
        text += entry(
            "", "Takes " + option.accepts() + (takes_all ? "; a list of them; or all." : "."));
      }
    }
  }
  return text;
}

}  // namespace

std::vector<std::string> filter_names() {
  std::vector<std::string> names;
  for (const FilterInfo& filter : catalogue()) names.push_back(filter.name);
  return names;
}

std::string describe_filter_text() {
  return entry("",
               "INPUT, OUTPUT and --filter are required, except with --list or --devices. A .vrt "
               "or .gdalg.json output is written at once and filters when it is read. The filters "
               "are " +
                   list_words(filter_names(), "and") +
                   ". Put | between filters that run one after another, and ; between those that "
                   "give bands side by side. A list, as in mean,size=[3,7], does that for one "
                   "filter. --with gives correlation or guided its second input. texture's low and "
                   "high, if not given for a type other than Byte, are the band's minimum and "
                   "maximum. Quote a formula, and put it in parentheses if it has ?: or ||, as in "
                   "'formula,size=5,expr=(c>0?mean(v<c):0)'.",
               0) +
         "\nExample: gdal raster gpufilter --filter median,size=15 in.tif out.tif";
}

std::string describe_filters() {
  std::string text;
  for (const Family* family : families()) {
    text.append(family->title) += "\n";
    for (const FilterInfo& filter : catalogue()) {
      if (filter.family == family) text += describe_filter(filter);
    }
    text += "\n";
  }
  return text + describe_options();
}

std::string describe_devices() {
  constexpr size_t kIndent = 9;
  std::string text;
  try {
    for (const cuda::DeviceInfo& gpu : cuda::list_devices()) {
      text += entry("cuda:" + std::to_string(gpu.index),
                    gpu.name + ", " + std::to_string(gpu.memory_bytes >> 20) +
                        " MB, compute capability " + std::to_string(gpu.major) + "." +
                        std::to_string(gpu.minor),
                    kIndent);
    }
  } catch (const DeviceError& error) {
    text = entry("No GPU:", error.what(), kIndent);
  }
  return text + entry("cpu", std::to_string(CPLGetNumCPUs()) + " cores", kIndent);
}

}  // namespace gpufilter::plugin
