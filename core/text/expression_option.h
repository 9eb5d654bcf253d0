// What a filter's `expr` asks of the raster, and how large a window it may have.
#pragma once

#include <memory>
#include <string>

#include "core/expression/expression.h"
#include "core/text/option_value.h"

namespace gpufilter {

/// The most operations that an expression may take for each result.
inline constexpr int kMaxExpressionCost = 1'000'000;

/// Null for a filter that has none. With a ground, it is as parse_expression gives it for that.
[[nodiscard]] std::shared_ptr<const Expression> expression_in(const OptionValues& values);
[[nodiscard]] std::shared_ptr<const Expression> expression_in(const OptionValues& values,
                                                              const Ground& ground);

/// Whether the filter's arithmetic needs the cells' size.
[[nodiscard]] bool measures_ground(const FilterInfo& info, const OptionValues& values);

/// The end of a message about the limit of kSmallWindow; empty if that doesn't apply.
[[nodiscard]] std::string reason_for_small_window(const Expression& expression);

/// Throws Error if it is past kMaxExpressionCost in that window.
void check_cost(const Expression& expression, const Window& window);

}  // namespace gpufilter
