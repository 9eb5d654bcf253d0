#include "core/text/expression_option.h"

#include <format>

#include "core/expression/parser.h"
#include "core/expression/program.h"
#include "core/filters/formula.h"
#include "core/system/error.h"
#include "core/text/window_options.h"

namespace gpufilter {

std::shared_ptr<const Expression> expression_in(const OptionValues& values) {
  const auto* written = find_value<WrittenExpression>(values, filters::kExpr.key);
  return written != nullptr ? written->graph : nullptr;
}

std::shared_ptr<const Expression> expression_in(const OptionValues& values, const Ground& ground) {
  const auto* written = find_value<WrittenExpression>(values, filters::kExpr.key);
  if (written == nullptr || !written->graph->uses_ground()) return expression_in(values);
  return std::make_shared<const Expression>(parse_expression(written->text, ground));
}

bool measures_ground(const FilterInfo& info, const OptionValues& values) {
  const auto expression = expression_in(values);
  return info.on_ground || (expression && expression->uses_ground());
}

std::string reason_for_small_window(const Expression& expression) {
  for (const NodeId node : expression.parts(expression.root())) {
    if (expression[node].op == Op::median) return " for a formula with a median";
    if (expression.goes_by_cell(node)) {
      return " for a formula with a statistic that depends on the centre or the offsets";
    }
  }
  return "";
}

void check_cost(const Expression& expression, const Window& window) {
  // Other statistics cost at most as much as the window's rim.
  const double tuned = 50 + 2.0 * (window.width + window.height);
  const int64_t cells = reason_for_small_window(expression).empty() ? 0 : count_cells(window);
  double total = 0;
  for (const NodeId node : expression.parts(expression.root())) {
    const Op op = expression[node].op;
    if (expression.goes_by_cell(node)) {
      // A table of offsets is filled only once for many pixels, but by slower code.
      constexpr double kForTable = 0.1;
      double each = 0;
      for (const NodeId part : expression.parts(expression[node].inputs[0], false)) {
        if (expression.is_mixed(part)) each += cost_of(expression[part].op);
        if (expression.dependence(part) == kOnOffset) each += kForTable;
      }
      total += operations_by_cell(op, each, cells);
    } else {
      total += is_statistic(op) ? tuned : cost_of(op);
    }
  }
  if (total <= kMaxExpressionCost) return;
  throw Error(std::format(
      "expr takes {:.0f} operations for each pixel in a window of {}x{} cells, past the limit of "
      "{}; use a smaller window or a shorter formula",
      total, window.width, window.height, kMaxExpressionCost));
}

}  // namespace gpufilter
