// The filters' declarations, as the parser, the hosts' dialogs and the manual read them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/filters/declaration.h"

namespace gpufilter {

/// The longest side of a window that is given as a kernel, whatever the filter.
inline constexpr int kMaxKernelSide = 301;

/// The longest list that an option of OptionType::numbers takes.
inline constexpr size_t kMaxNumbers = 1024;

enum class OptionType : uint8_t {
  size,      ///< `7` or `7x3`
  distance,  ///< cells (`3`) or metres (`90m`, `2km`)
  number,
  choice,
  kernel,     ///< `[[0,1,0],[1,1,1],[0,1,0]]`
  bands,      ///< `[1,3]`
  numbers,    ///< `41` or `[41,42,43]`
  expression  ///< `mean(abs(v-c))`
};

struct OptionInfo {
  std::string key;  ///< lower case
  OptionType type = OptionType::number;
  std::string label;  ///< a few words for a dialog
  std::string help;   ///< plain text, in sentences
  double min = 0;     ///< number, size and distance (in cells)
  double max = 0;
  Numbers numbers = Numbers::any;
  std::vector<std::string> choices;
  std::string default_value;  ///< as filter text; empty where there is none or others decide it
  std::string example;        ///< a value that works, as filter text
  bool required = false;
  bool takes_list = false;  ///< whether a list of values makes a stack
  bool own = false;         ///< whether it is an OwnOption of the declaration
  bool advanced = false;    ///< rarely needed, so a dialog may fold it away

  /// What the option accepts, as a phrase: "a number from 0 to 100".
  [[nodiscard]] std::string accepts() const;
};

class FilterPlanner;

struct FilterInfo {
  std::string name;
  std::vector<std::string> aliases;
  const Family* family = nullptr;
  std::string title;    ///< for a menu: "Standard deviation"
  std::string summary;  ///< one line: what it computes
  std::string help;     ///< plain text: what it is for
  std::vector<std::string> tags;
  std::vector<OptionInfo> options;  ///< all that it takes, its own first
  WindowRule window;
  bool needs_centre = false;  ///< so `nodata` offers neither `fill` nor `holes`
  bool keeps_centre = false;  ///< so it takes no `nodata`
  Quantity result = Quantity::amount;
  Ramp ramp = Ramp::by_values;
  bool empty_window_is_valid = false;
  bool on_ground = false;
  std::span<const Category> categories;
  Inputs inputs = Inputs::own;
  Gaps gaps = Gaps::none;
  bool bound_to_cells = false;
  PlaneId (*plan)(FilterPlanner&) = nullptr;

  /// Whether a kernel gives weights, rather than marking cells.
  [[nodiscard]] bool weighted() const { return window.weights == Weights::kernel; }
  /// Whether the result is divided by the sum of those weights.
  [[nodiscard]] bool normalises() const { return weighted() && result == Quantity::level; }
  /// Whether the result lies among the source's values.
  [[nodiscard]] bool gives_level() const {
    return result == Quantity::source_value || result == Quantity::level;
  }
  [[nodiscard]] bool keeps_units() const { return gives_level() || result == Quantity::amount; }

  /// The option with that lower-case key, or null.
  [[nodiscard]] const OptionInfo* option(std::string_view key) const;
  /// The shortest filter text that works: the name and an example of each required option.
  [[nodiscard]] std::string example() const;
};

/// In the order in which to show them. These references stay valid until the process ends.
[[nodiscard]] std::vector<const Family*> families();
[[nodiscard]] std::span<const FilterInfo> catalogue();

/// By name or alias, in any letter case. Throws Error, with the nearest name, if there is none.
[[nodiscard]] const FilterInfo& find_filter(std::string_view name);

}  // namespace gpufilter
