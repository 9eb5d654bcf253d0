// A filter as the user wrote it: checked as far as is possible without knowing the raster.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/filters/catalogue.h"
#include "core/filters/filter.h"
#include "core/text/option_value.h"

namespace gpufilter {

inline constexpr size_t kMaxFilterTextBytes = size_t{4} << 20;

/// Keys and values, each as it would stand in a filter text.
using OptionTexts = std::vector<std::pair<std::string, std::string>>;

/// Everything here throws Error, with a message that names the option and what it accepts.
class FilterSpec {
 public:
  /// From `name[,key=value]...`.
  [[nodiscard]] static FilterSpec parse(std::string_view text);

  /// Each value is read as a whole, so none can bring in another option. Keys have any case.
  [[nodiscard]] static FilterSpec from_options(std::string_view name, const OptionTexts& options);

  [[nodiscard]] const FilterInfo& info() const { return *info_; }

  /// The options that were given, in canonical form and in the catalogue's order.
  [[nodiscard]] OptionTexts options() const;

  /// The canonical text, which parses to an equal spec. It holds no space or quote. Only an
  /// expression brings characters that XML escapes, and colons and bars, within parentheses.
  [[nodiscard]] std::string text() const;

  /// A copy with one option set or replaced, or with one left out.
  [[nodiscard]] FilterSpec with(std::string_view key, std::string_view value) const;
  [[nodiscard]] FilterSpec without(std::string_view key) const;

  /// The value given for an option of OptionType::number.
  [[nodiscard]] std::optional<double> number(std::string_view key) const;

  [[nodiscard]] std::vector<int> bands() const;        ///< counted from 1; empty for all
  [[nodiscard]] int second_band() const;               ///< `with`, or 0
  [[nodiscard]] std::vector<int> named_bands() const;  ///< by an expression, in rising order
  [[nodiscard]] bool reads_own_band() const;           ///< which an expression need not
  [[nodiscard]] bool preview() const;
  /// Whether a distance is given in metres, or the filter measures the ground itself.
  [[nodiscard]] bool needs_ground() const;

  /// The filter for a band of type `source`. Band numbers are not checked against the raster.
  [[nodiscard]] Filter resolve(DataType source, const Ground& ground = {}) const;

  bool operator==(const FilterSpec&) const = default;

 private:
  FilterSpec(const FilterInfo& info, OptionValues values);

  const FilterInfo* info_;
  OptionValues values_;
};

/// The name and the options of `name[,key=value]...`. Throws Error if it doesn't have that form.
[[nodiscard]] std::pair<std::string_view, OptionTexts> split_filter_text(std::string_view text);

/// Throws Error if a filter text of that size is past the limit.
void check_text_length(size_t bytes);

}  // namespace gpufilter
