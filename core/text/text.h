// Small tools for reading users' text and quoting it in messages. None depends on the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gpufilter {

inline constexpr std::string_view kSpaces = " \t\r\n\f\v";

[[nodiscard]] std::string_view trim(std::string_view text);

// Letter case is ASCII's.
[[nodiscard]] std::string to_lower(std::string_view text);
[[nodiscard]] bool equal_ignoring_case(std::string_view a, std::string_view b);
[[nodiscard]] bool starts_ignoring_case(std::string_view text, std::string_view prefix);

/// Cuts `rest` after the first of `separators` that stands outside brackets and parentheses, and
/// returns what came before it. `rest` is left empty (not just blank) once its last part has been
/// taken.
[[nodiscard]] std::string_view take_part(std::optional<std::string_view>& rest,
                                         std::string_view separators);

/// What stands between the brackets, if the text is one bracketed list.
[[nodiscard]] std::optional<std::string_view> inside_brackets(std::string_view text);

/// A finite decimal number that is the whole of the text, spaces aside.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);
[[nodiscard]] std::optional<int64_t> parse_integer(std::string_view text);

/// The shortest text that `parse_number` reads back exactly.
[[nodiscard]] std::string format_number(double value);

/// In quotes, cut short and with unprintable bytes escaped, so that a message stays one short line.
[[nodiscard]] std::string quote(std::string_view text);

/// "a, b or c", with `last` for the "or".
[[nodiscard]] std::string list_words(std::span<const std::string> words, std::string_view last);

/// " (did you mean 'median'?)" if one of `known` is near enough to be a slip for `word`, else "".
[[nodiscard]] std::string suggestion(std::string_view word, std::span<const std::string> known);

}  // namespace gpufilter
