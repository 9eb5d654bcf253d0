// Filter text with several filters: stacks, side by side as bands, and chains, one after another.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/text/filter_spec.h"

namespace gpufilter {

inline constexpr size_t kMaxChainLength = 16;
inline constexpr size_t kMaxStackBands = 4096;

/// The filters that one link of a chain applies to its input: often just one. Everything here
/// throws Error.
class Stack {
 public:
  explicit Stack(FilterSpec filter);

  /// From filters with `;` between them, some of whose options may be lists.
  [[nodiscard]] static Stack parse(std::string_view text);

  /// As FilterSpec::from_options, but values may be lists.
  [[nodiscard]] static Stack from_options(std::string_view name, OptionTexts options);

  /// One for each combination of the lists' values, in the order of their bands.
  [[nodiscard]] const std::vector<FilterSpec>& filters() const { return filters_; }

  /// Whether the text has a `;` or a list. Its bands then get names, and one type.
  [[nodiscard]] bool stacked() const { return members_.size() > 1 || !members_[0].lists.empty(); }

  /// The canonical text, which parses to an equal stack.
  [[nodiscard]] std::string text() const;

  /// For options that take no list: a copy with one set in the first filter, or left out of all.
  [[nodiscard]] Stack with(std::string_view key, std::string_view value) const;
  [[nodiscard]] Stack without(std::string_view key) const;

  [[nodiscard]] bool preview() const;

  bool operator==(const Stack&) const = default;

 private:
  /// A filter as it was written.
  struct Member {
    FilterSpec first;  ///< with the first value of each list
    std::vector<std::pair<std::string, std::vector<std::string>>> lists;

    static Member from_options(std::string_view name, OptionTexts options);
    [[nodiscard]] std::string text() const;
    bool operator==(const Member&) const = default;
  };

  explicit Stack(std::vector<Member> members);

  std::vector<Member> members_;
  std::vector<FilterSpec> filters_;
};

/// Whether that value makes a stack: it is a list, or `all` of an option's choices.
[[nodiscard]] bool is_list(const OptionInfo& option, std::string_view value);

/// In the order in which its links run.
using Chain = std::vector<Stack>;

/// What stands between the links of a chain, besides `|`.
enum class LineEnds : bool { are_spaces, end_links };

/// A line that ends or starts with `;` always goes on with its stack.
[[nodiscard]] Chain parse_chain(std::string_view text, LineEnds lines = LineEnds::end_links);

/// With ` | ` between the links.
[[nodiscard]] std::string chain_text(const Chain& chain);

/// Each throws Error if the count is past its limit.
void check_chain_length(size_t links);
void check_stack_bands(size_t bands);

}  // namespace gpufilter
