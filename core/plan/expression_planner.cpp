// Each statistic becomes a plane. One of the cell alone is the catalogue's filter of that name,
// over a plane of its argument. Any other is a program that runs for each cell of the window, and
// reads from planes and tables whatever depends on only the cell, the centre or the offset.
#include "core/plan/expression_planner.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "core/expression/parser.h"
#include "core/expression/precision.h"
#include "core/expression/program.h"
#include "core/expression/vocabulary.h"
#include "core/filters/result_encoding.h"
#include "core/system/error.h"

namespace gpufilter {
namespace {

/// Keeps a stack of long formulas quick to open. See Planner::effort.
constexpr size_t kMostEffort = 65536;

/// With the nodata policy's demands on other cells than the input's centre.
Expression with_policy(Expression expression, NodataPolicy policy, bool reads_others) {
  const auto valid_in_all = [&](Op leaf) {
    NodeId all = expression.add({leaf});
    for (const int band : expression.bands()) {
      all = expression.add(Op::if_valid, all, expression.add({.op = leaf, .band = band}));
    }
    return all;
  };
  NodeId root = expression.root();
  if (policy == NodataPolicy::propagate) {
    const NodeId nan = expression.add_number(kMissing<double>);
    const NodeId lost = expression.add(Op::is_missing, valid_in_all(Op::cell));
    const NodeId count = expression.add(Op::count, expression.add(Op::choose, lost, lost, nan));
    root = expression.add(Op::choose, count, nan, root);
  }
  if (reads_others && (policy == NodataPolicy::ignore || policy == NodataPolicy::propagate)) {
    root = expression.add(Op::if_valid, valid_in_all(Op::at), root);
  }
  expression.set_root(root);
  return expression;
}

/// The catalogue's filter for a statistic, with the formula's window and policies.
Filter filter_for(Op statistic, Filter filter) {
  const auto* name = std::ranges::find(vocabulary::kFunctions, statistic, &vocabulary::Name::op);
  filter.info = &find_filter(statistic == Op::lead ? "tpi" : name->text);
  for (double& weight : filter.window.weights) weight = weight != 0 ? 1 : 0;
  return filter;
}

/// A type is named only where it must be, as the source's own brings its nodata value along.
Filter giving(DataType type, Filter filter, const Encoding& source) {
  if (result_encoding(filter, source).type != type) filter.type = type;
  return filter;
}

class ExpressionPlanner {
 public:
  ExpressionPlanner(Planner& planner, const Filter& filter, std::map<int, PlaneId> bands,
                    Expression expression)
      : planner_(planner),
        filter_(filter),
        bands_(std::move(bands)),
        expression_(std::move(expression)),
        result_(result_encoding(filter, planner.encoding(input()))),
        precision_(expression_, encodings(), result_.type) {}

  PlaneId result() {
    const bool propagates = filter_.nodata == NodataPolicy::propagate;
    return add_program(expression_.root(), result_,
                       propagates ? NodataPolicy::ignore : filter_.nodata);
  }

 private:
  /// A program's planes and tables, while it is being assembled.
  struct Draft {
    Program program;
    std::vector<PlaneId> planes;
    Window window = Window::one_cell();
  };

  [[nodiscard]] PlaneId input() const { return bands_.at(0); }

  [[nodiscard]] std::map<int, Encoding> encodings() const {
    std::map<int, Encoding> all;
    for (const auto& [band, plane] : bands_) all[band] = planner_.encoding(plane);
    return all;
  }

  /// For a node that depends on no offset, and not on both the cell and the centre.
  PlaneId plane_of(NodeId id) {
    const Node node = expression_[id];
    if (node.op == Op::cell || node == Node{.op = Op::at, .band = node.band}) {
      return bands_.at(node.band);
    }
    if (const auto known = planes_.find(id); known != planes_.end()) return known->second;
    if (is_statistic(node.op) && !expression_.goes_by_cell(id)) return planes_[id] = add_tuned(id);
    const DataType type = precision_.is_exact(id) ? DataType::float32 : DataType::float64;
    return planes_[id] = add_program(id, {type, quiet_nan_bits(type)}, NodataPolicy::fill);
  }

  PlaneId add_tuned(NodeId id) {
    const Node node = expression_[id];
    PlaneId over = plane_of(node.inputs[0]);
    Filter filter = filter_for(node.op, filter_);
    filter.type.reset();
    // Kernels are quicker without invalid centres, whose results mostly go unused.
    const bool keeps_voids =
        filter_.nodata == NodataPolicy::ignore || filter_.nodata == NodataPolicy::propagate;
    const bool is_band = expression_[node.inputs[0]].op == Op::cell;
    filter.nodata = filter.info->needs_centre || (keeps_voids && is_band) ? NodataPolicy::ignore
                                                                          : NodataPolicy::fill;
    if (node.op != Op::min && node.op != Op::max && node.op != Op::count) {
      const DataType type = precision_.floats_serve(id) ? DataType::float32 : DataType::float64;
      filter = giving(type, filter, planner_.encoding(over));
    }
    // A median between two cells could meet the source's nodata value, and be moved off it.
    if (Encoding source = planner_.encoding(over);
        node.op == Op::median && source.nodata && keeps_source_type(filter, source.type)) {
      source.nodata = quiet_nan_bits(source.type);
      over = planner_.convert(over, source);
    }
    return planner_.apply(filter, over);
  }

  /// Whether the node is NaN beyond the raster, where all planes are.
  [[nodiscard]] bool stays_within_raster(NodeId id) const {
    std::set<NodeId> staying;
    const auto stays = [&](NodeId part) { return staying.contains(part); };
    for (const NodeId part : expression_.parts(id, false)) {
      const Node& node = expression_[part];
      const auto spoilers = node.arguments().first(node.op == Op::choose ? 1 : arity(node.op));
      const bool spoilt = is_arithmetic(node.op) && node.op != Op::is_missing &&
                          std::ranges::any_of(spoilers, stays);
      if (spoilt || expression_.dependence(part) == kOnCell) staying.insert(part);
    }
    return stays(id);
  }

  static Operand read(Draft& draft, PlaneId plane, Operand operand) {
    auto known = std::ranges::find(draft.planes, plane);
    if (known == draft.planes.end()) known = draft.planes.insert(known, plane);
    operand.index = static_cast<int>(known - draft.planes.begin());
    const bool around = operand.kind == Operand::Kind::cell || operand.x != 0 || operand.y != 0;
    draft.program.reads.resize(draft.planes.size());
    Program::Reads& reads = draft.program.reads[operand.index];
    reads = std::max(reads, around ? Program::Reads::windows : Program::Reads::centres);
    draft.window.width = std::max(draft.window.width, 2 * std::abs(operand.x) + 1);
    draft.window.height = std::max(draft.window.height, 2 * std::abs(operand.y) + 1);
    return operand;
  }

  /// Where the program finds a node that it doesn't work out itself.
  std::optional<Operand> given(NodeId id, Draft& draft) {
    using Kind = Operand::Kind;
    const Node node = expression_[id];
    for (const auto& [allowed, kind] : std::initializer_list<std::pair<int, Kind>>{
             {0, Kind::number}, {kOnOffset, Kind::offsets}, {kOnRow, Kind::rows}}) {
      if (!expression_.depends_only(id, allowed)) continue;
      draft.program.tables.push_back(expression_.only(id));
      return Operand{kind, static_cast<int>(draft.program.tables.size()) - 1};
    }
    if (draft.program.statistic) {
      if (expression_.depends_only(id, kOnCell)) return read(draft, plane_of(id), {Kind::cell});
      if (expression_.is_mixed(id)) return std::nullopt;
    } else if (node.op == Op::at) {
      return read(draft, bands_.at(node.band), {Kind::centre, 0, node.x, node.y});
    } else if (is_arithmetic(node.op)) {
      return std::nullopt;
    }
    return read(draft, plane_of(id), {Kind::centre});
  }

  PlaneId add_program(NodeId id, const Encoding& encoding, NodataPolicy policy) {
    Pass pass{{.nodata = policy, .edge = filter_.edge, .ground = filter_.ground}, Measure::program};
    pass.in_floats = false;
    Draft draft;
    draft.planes = {input()};
    draft.program.reads.resize(1);
    NodeId value = id;
    if (expression_.goes_by_cell(id)) {
      draft.program.statistic = expression_[id].op;
      value = expression_[id].inputs[0];
      if (!stays_within_raster(value)) {
        const NodeId within = expression_.add(Op::is_missing, expression_.add({Op::cell}));
        value = expression_.add(Op::if_valid, within, value);
      }
      const std::optional<NodeId> in_floats = precision_.in_floats(id, value);
      pass.in_floats = in_floats.has_value();
      value = in_floats.value_or(value);
      pass.by_row = filter_.by_row;
    }
    assemble(expression_, value, [&](NodeId node) { return given(node, draft); }, draft.program);
    pass.window = draft.program.statistic ? filter_.window : draft.window;
    pass.program = std::make_shared<const Program>(std::move(draft.program));
    return planner_.add(std::move(pass), input(), input(), {}, encoding,
                        {draft.planes.begin() + 1, draft.planes.end()});
  }

  Planner& planner_;
  const Filter& filter_;
  std::map<int, PlaneId> bands_;
  Expression expression_;
  Encoding result_;
  Precision precision_;
  std::map<NodeId, PlaneId> planes_;
};

/// The catalogue's filter that gives just what the formula would, if there is one.
std::optional<Filter> equal_filter(const Expression& expression, const Filter& formula,
                                   const Encoding& source) {
  const Node& root = expression[expression.root()];
  if (!is_statistic(root.op) || expression[root.inputs[0]].op != Op::cell) return std::nullopt;
  const Encoding result = result_encoding(formula, source);
  const Filter filter = giving(result.type, filter_for(root.op, formula), source);
  const bool fills = filter.nodata == NodataPolicy::fill || filter.nodata == NodataPolicy::holes;
  if (fills && filter.info->needs_centre) return std::nullopt;
  return result_encoding(filter, source) == result ? std::optional(filter) : std::nullopt;
}

}  // namespace

PlaneId plan_expression(Planner& planner, const Filter& filter, PlaneId input,
                        std::span<const PlaneId> named_bands) {
  if (planner.effort() > kMostEffort) {
    throw Error(
        "formula: all the bands' steps together are past the limit for one dataset; shorten the "
        "formula or its lists, or pick fewer bands with bands=");
  }
  Expression expression = parse_expression(filter.expression, filter.ground);
  const std::vector<int> numbers = expression.bands();
  if (numbers.size() != named_bands.size()) throw Error("formula: its bands were not all given");
  std::map<int, PlaneId> bands{{0, input}};
  for (size_t i = 0; i < numbers.size(); ++i) bands[numbers[i]] = named_bands[i];

  const bool reads_others = std::ranges::count(named_bands, input) < std::ssize(named_bands);
  const auto equal = equal_filter(expression, filter, planner.encoding(input));
  if (equal && !reads_others) return planner.apply(*equal, input);
  return ExpressionPlanner(planner, filter, std::move(bands),
                           with_policy(std::move(expression), filter.nodata, reads_others))
      .result();
}

}  // namespace gpufilter
