// The options that a job's filters may leave for it to fill in: `with`, and `low` and `high`. The
// QGIS provider shares this header.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/system/error.h"
#include "core/text/stack.h"
#include "core/text/text.h"

namespace gpufilter::plugin {

/// Whether the text of one filter gives that option.
inline bool gives_option(std::string_view text, std::string_view key) {
  return std::ranges::any_of(split_filter_text(text).second, [&](const auto& option) {
    return equal_ignoring_case(trim(option.first), key);
  });
}

inline const FilterInfo& filter_named_in(std::string_view text) {
  return find_filter(split_filter_text(text).first);
}

/// The text of each filter of a chain, as a part of it.
inline std::vector<std::string_view> filter_texts(std::string_view chain,
                                                  LineEnds lines = LineEnds::are_spaces) {
  std::vector<std::string_view> filters;
  for (std::optional<std::string_view> rest = chain; rest;) {
    const std::string_view text =
        trim(take_part(rest, lines == LineEnds::end_links ? "|;\r\n" : "|;"));
    if (text.empty()) continue;
    filters.push_back(text);
    // What follows a formula's || is no filter, and parse_chain says so.
    if (rest && rest->starts_with('|') && filter_named_in(text).option("expr") != nullptr) break;
  }
  return filters;
}

/// The value of `with` that stands for the job's second raster, until that has a number.
inline std::string awaited_band(const FilterInfo& filter) {
  return format_number(filter.option("with")->max);
}

inline bool awaits_second(const FilterSpec& filter) {
  return filter.second_band() != 0 &&
         std::to_string(filter.second_band()) == awaited_band(filter.info());
}

/// With a second raster, gives that value to the filters that take `with` and have none. Throws
/// Error, naming the `argument` for that raster, if no filter takes it or one needs it in vain.
inline std::string awaiting_second(const std::string& chain, LineEnds lines, bool has_second,
                                   const std::string& argument) {
  std::string longer = chain;
  for (const std::string_view text : filter_texts(chain, lines)) {
    const FilterInfo& filter = filter_named_in(text);
    if (filter.inputs != Inputs::with_second || gives_option(text, "with")) continue;
    if (has_second) {
      longer.insert(text.data() + text.size() - chain.data() + longer.size() - chain.size(),
                    ",with=" + awaited_band(filter));
    } else if (filter.option("with")->required) {
      throw Error(filter.name + " needs a second input; give " + argument +
                  ", a raster on the same grid, or with=N, a band of the input");
    }
  }
  if (!has_second || longer != chain) return longer;
  throw Error(argument +
              " needs a filter that takes a second input and has no with= of its own, such as "
              "correlation or guided");
}

inline bool lacks_range(const FilterSpec& filter) {
  return filter.info().option("low") != nullptr && !(filter.number("low") && filter.number("high"));
}

inline bool has_open_values(const Stack& link) {
  return std::ranges::any_of(link.filters(), awaits_second) ||
         std::ranges::any_of(link.filters(), lacks_range);
}

}  // namespace gpufilter::plugin
