// Reads a user's formula. docs/formulas.md describes the language.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "core/expression/expression.h"

namespace gpufilter {

inline constexpr size_t kMaxExpressionLength = 4096;
inline constexpr int kMaxExpressionNesting = 32;
/// How far `at` reaches.
inline constexpr int kMaxExpressionOffset = 150;

/// Throws Error, with the place of the mistake.
[[nodiscard]] Expression parse_expression(std::string_view text);

/// The same, but `dx` and `dy` become numbers unless they vary over that ground.
[[nodiscard]] Expression parse_expression(std::string_view text, const Ground& ground);

/// Without spaces, in lower case but for bands, and in parentheses if filter text would split it.
/// Throws likewise.
[[nodiscard]] std::string canonical_expression(std::string_view text);

}  // namespace gpufilter
