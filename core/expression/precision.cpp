#include "core/expression/precision.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace gpufilter {
namespace {

bool is_among(Op op, std::initializer_list<Op> some) { return std::ranges::count(some, op) > 0; }

/// Whether it gives 0 or 1.
bool gives_truth(Op op) {
  return compares(op) || is_among(op, {Op::both, Op::either, Op::is_missing});
}

/// Whether it gives one of the values of its arguments from `first_value` on.
bool picks(Op op) {
  return is_among(op,
                  {Op::copy, Op::lesser, Op::greater, Op::if_valid, Op::choose, Op::min, Op::max});
}

int first_value(Op op) { return op == Op::if_valid || op == Op::choose ? 1 : 0; }

bool never_rounds(Op op) {
  return gives_truth(op) || picks(op) || is_among(op, {Op::negate, Op::abs, Op::sign});
}

}  // namespace

Precision::Precision(Expression& expression, std::map<int, Encoding> bands, DataType result)
    : expression_(expression),
      bands_(std::move(bands)),
      leeways_(expression.size(), Leeway::absolute) {
  if (!fits_float32(result)) leeways_[expression.root()] = Leeway::none;
  const std::vector<NodeId> parts = expression.parts(expression.root());
  for (const NodeId id : std::views::reverse(parts)) {
    const Node& node = expression[id];
    for (int i = 0; i < arity(node.op); ++i) {
      Leeway& known = leeways_[node.inputs[i]];
      known = std::min({known, leeways_[id], leeway_in(node, i)});
    }
  }
}

Precision::Values Precision::values_of(NodeId id) {
  while (std::ssize(values_) <= id) {
    values_.push_back(work_out(expression_[static_cast<NodeId>(values_.size())]));
  }
  return values_[id];
}

Precision::Values Precision::work_out(const Node& node) const {
  const Op op = node.op;
  if (op == Op::number) {
    const double value = node.number();
    const bool rounds = std::abs(value - quick_result<Op::to_float>(value, 0.0, 0.0)) > 0;
    return {!rounds && !(std::abs(value) > FLT_MAX), !(value < 0)};
  }
  if (op == Op::cell || op == Op::at) {
    const Encoding& band = bands_.at(node.band);
    return {fits_float32(band.type) && !band.scaled(),
            !is_float(band.type) && !is_signed(band.type) && !band.scaled()};
  }
  const auto all = [&](bool Values::* trait) {
    return std::ranges::all_of(node.arguments().subspan(first_value(op)),
                               [&](NodeId argument) { return values_[argument].*trait; });
  };
  const bool keeps_sign = picks(op) || is_among(op, {Op::add, Op::multiply, Op::divide, Op::cube,
                                                     Op::mean, Op::sum, Op::median});
  return {.exact = gives_truth(op) || is_among(op, {Op::x, Op::y, Op::sign, Op::to_float}) ||
                   (never_rounds(op) && all(&Values::exact)),
          .never_negative =
              gives_truth(op) || (keeps_sign && all(&Values::never_negative)) ||
              is_among(op, {Op::abs, Op::sqrt, Op::square, Op::exp, Op::count, Op::stddev,
                            Op::variance, Op::distance, Op::cell_width, Op::cell_height})};
}

bool Precision::is_exact(NodeId id) { return values_of(id).exact; }

Precision::Leeway Precision::leeway_in(const Node& node, int argument) {
  const Op op = node.op;
  const auto never_negative = [&](NodeId id) { return values_of(id).never_negative; };
  const bool may_cancel = is_among(op, {Op::add, Op::mean, Op::sum, Op::median}) &&
                          !std::ranges::all_of(node.arguments(), never_negative);
  if (may_cancel || argument < first_value(op)) return Leeway::none;
  // These may make much of a value near 0.
  if (is_among(op, {Op::sqrt, Op::atan, Op::lesser, Op::greater, Op::min, Op::max, Op::median,
                    Op::count}) ||
      (op == Op::divide && argument == 1)) {
    return Leeway::relative;
  }
  const bool from_zero = op == Op::subtract && expression_[node.inputs[0]] == Node{};
  return from_zero || picks(op) ||
                 is_among(op, {Op::negate, Op::abs, Op::square, Op::cube, Op::add, Op::multiply,
                               Op::divide, Op::mean, Op::sum})
             ? Leeway::absolute
             : Leeway::none;
}

bool Precision::floats_serve(NodeId statistic) {
  const Node& node = expression_[statistic];
  // These may leave the range of floats, and a later step bring them back.
  const bool grows = is_among(node.op, {Op::sum, Op::variance}) && statistic != expression_.root();
  // A mean of both signs is only as accurate as its largest cell.
  const Leeway needed = values_of(statistic).never_negative ? Leeway::relative : Leeway::absolute;
  return leeways_[statistic] >= needed && is_exact(node.inputs[0]) && !grows &&
         node.op != Op::count;
}

std::optional<NodeId> Precision::in_floats(NodeId statistic, NodeId argument) {
  const Op op = expression_[statistic].op;
  // Roundings add up, and `float_form` recurses.
  constexpr size_t kMostParts = 200;
  if (expression_.parts(argument, false).size() > kMostParts) return std::nullopt;
  const bool forgiven =
      std::min(leeways_[statistic], leeway_in({op, {argument}}, 0)) != Leeway::none;
  if (!forgiven && !is_among(op, {Op::min, Op::max, Op::count})) return std::nullopt;
  return float_form(argument, forgiven);
}

std::optional<NodeId> Precision::float_form(NodeId id, bool may_round) {
  Node node = expression_[id];
  if (!expression_.is_mixed(id)) {
    // It is worked out beforehand, and only read here.
    const bool tuned = is_statistic(node.op) && !expression_.goes_by_cell(id);
    const bool is_floats = expression_.depends_only(id, kOnOffset) || node.op >= Op::cell_width ||
                           (tuned && floats_serve(id));
    return is_exact(id) || (may_round && is_floats) ? std::optional(id) : std::nullopt;
  }
  const bool rounds_once = is_quick(node.op) && node.op != Op::rint;
  if (!never_rounds(node.op) && !(may_round && rounds_once)) return std::nullopt;
  const Node given = node;
  for (int i = 0; i < arity(node.op); ++i) {
    const auto argument =
        float_form(given.inputs[i], may_round && leeway_in(given, i) != Leeway::none);
    if (!argument) return split_form(given, i);
    node.inputs[i] = *argument;
  }
  return expression_.add(node);
}

/// A cell's difference from a double, or its order beside one, from the two floats that add up to
/// that.
std::optional<NodeId> Precision::split_form(const Node& node, int inexact) {
  if (node.op != Op::subtract && !compares(node.op)) return std::nullopt;
  const NodeId whole = node.inputs.at(inexact);
  const NodeId cell = node.inputs.at(1 - inexact);
  const Node of_whole = expression_[whole];
  const bool in_range =
      of_whole.op == Op::number
          ? std::abs(std::log10(std::abs(of_whole.number()))) < 20
          : is_among(of_whole.op, {Op::mean, Op::median}) && is_exact(of_whole.inputs[0]);
  if (!in_range || !is_exact(cell) || !expression_.depends_only(cell, kOnCell)) return std::nullopt;

  const auto in_order = [&](NodeId for_cell, NodeId for_whole) {
    return inexact == 1 ? expression_.add(node.op, for_cell, for_whole)
                        : expression_.add(node.op, for_whole, for_cell);
  };
  const NodeId high = expression_.add(Op::to_float, whole);
  if (compares(node.op)) {
    return expression_.add(Op::choose, expression_.add(Op::equal, cell, high),
                           in_order(high, whole), in_order(cell, high));
  }
  // The test keeps an infinity from leaving a NaN.
  const NodeId low = expression_.add(Op::choose, expression_.add(Op::equal, high, whole),
                                     expression_.add_number(0),
                                     expression_.add(Op::to_float, in_order(high, whole)));
  return expression_.add(Op::add, in_order(cell, high), low);
}

}  // namespace gpufilter
