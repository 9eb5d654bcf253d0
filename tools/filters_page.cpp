// Writes the manual's page of filters from the catalogue, or checks that it is current.
#include <format>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "core/filters/catalogue.h"
#include "core/text/text.h"

namespace gpufilter {
namespace {

std::string code(const std::string& text) { return "`" + text + "`"; }

std::string row(std::initializer_list<std::string> cells) {
  std::string text = "|";
  for (const std::string& cell : cells) text += " " + cell + " |";
  return text + "\n";
}

std::string option_row(const OptionInfo& option) {
  const std::string fallback = option.default_value.empty() ? "" : code(option.default_value);
  return row(
      {code(option.key), option.help, option.accepts(), option.required ? "required" : fallback});
}

constexpr std::string_view kOptionHeader =
    "| Option | Meaning | Accepts | Default |\n|---|---|---|---|\n";

/// The median has every shared option and none of its own.
const FilterInfo& plainest() { return find_filter("median"); }

std::string window_limit(const FilterInfo& filter) {
  if (filter.option("size") == nullptr && filter.option("radius") == nullptr) {
    return filter.option("kernel") != nullptr ? std::to_string(kMaxKernelSide) : "always 3";
  }
  if (filter.option("expr") != nullptr) {
    return std::format("[{} or {}](formulas.md#limits)", filter.window.max_side,
                       kSmallWindow.max_side);
  }
  const int round = filter.window.max_round_side;
  return std::to_string(filter.window.max_side) +
         (round > 0 ? "; " + std::to_string(round) + " if no rectangle" : "");
}

std::string result_type(Quantity result) {
  if (result == Quantity::source_value) return "source's";
  if (result == Quantity::shade || result == Quantity::category) return "Byte";
  return result == Quantity::count ? "Int32" : "float";
}

std::string overview() {
  std::string text =
      "| Filter | Result | Type | Longest side | Can fill voids |\n|---|---|---|---|---|\n";
  for (const FilterInfo& filter : catalogue()) {
    std::string names = "[" + code(filter.name) + "](#" + filter.name + ")";
    for (const std::string& alias : filter.aliases) names += ", " + code(alias);
    text += row({names, filter.summary, result_type(filter.result), window_limit(filter),
                 filter.needs_centre ? "no" : "yes"});
  }
  return text;
}

std::string section(const FilterInfo& filter) {
  std::string text = "\n### " + filter.name + "\n\n" + filter.summary + ". " + filter.help + "\n";
  std::string own;
  for (const OptionInfo& option : filter.options) {
    const OptionInfo* shared = plainest().option(option.key);
    const bool own_default = shared != nullptr && !option.default_value.empty() &&
                             option.default_value != shared->default_value;
    if (option.required || shared == nullptr || own_default) own += option_row(option);
  }
  if (!own.empty()) text.append("\n").append(kOptionHeader).append(own);
  return text;
}

constexpr std::string_view kIntroduction = R"(# Filters

<!-- Made from core/filters/ by `./dev docs`. -->

Write a filter as its name and options, such as `median,size=15`. [Filter text](filter-text.md)
explains the windows, missing cells, edges and output types that they share, and
[Coming from other tools](coming-from.md) their names elsewhere. The pictures show synthetic data.

)";

std::string page() {
  std::string text = std::string(kIntroduction) + overview();
  for (const Family* family : families()) {
    text += std::format("\n## {0}\n\n{1}\n\n![{0}](pictures/{2}.png)\n", family->title,
                        family->summary, family->id);
    if (!family->formulas.empty()) text += std::format("\n{}\n", trim(family->formulas));
    for (const FilterInfo& filter : catalogue()) {
      if (filter.family == family) text += section(filter);
    }
  }
  text += "\n## Shared options\n\nThe bounds here are " + code(plainest().name) +
          "'s; the first table has each filter's. `convolve` takes its window from `kernel`, and\n"
          "`sobel` and `laplacian` take no window options. Filters that look along rays take only "
          "those\n"
          "listed with them, and `fill_voids` takes no `nodata`.\n\n";
  text += kOptionHeader;
  for (const OptionInfo& option : plainest().options) text += option_row(option);
  return text;
}

}  // namespace
}  // namespace gpufilter

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.empty()) {
    std::cout << gpufilter::page();
    return 0;
  }
  if (arguments.size() != 2 || arguments[0] != "--check") {
    std::cerr << "Usage: filters_page [--check FILE]\n";
    return 2;
  }
  std::ostringstream saved;
  saved << std::ifstream(arguments[1]).rdbuf();
  if (saved.str() == gpufilter::page()) return 0;
  std::cerr << arguments[1] << " differs from the catalogue; run ./dev docs\n";
  return 1;
}
