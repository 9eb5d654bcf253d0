#include "core/expression/expression.h"

#include <algorithm>
#include <set>

namespace gpufilter {
namespace {

double result_of(Op op, const std::array<double, 3>& of) {
  if (!is_quick(op)) return slow_result(op, of[0], of[1]);
  double result = 0;
  with_quick(op, [&](auto which) { result = quick_result<which.value>(of[0], of[1], of[2]); });
  return result;
}

int own_dependence(Op op) {
  if (is_statistic(op) || op == Op::at) return kOnCentre;
  if (op == Op::cell) return kOnCell;
  if (op >= Op::cell_width) return kOnRow;
  return op >= Op::x ? kOnOffset : 0;
}

bool reads_cell(const Node& node) { return node.op == Op::cell || node.op == Op::at; }

}  // namespace

CellSize cell_size_in(const Ground& ground, int64_t row) {
  const CellSize size = ground.at_row(row).size();
  return {size.x / ground.metres_per_height, size.y / ground.metres_per_height};
}

NodeId Expression::add(const Node& node) {
  const auto [a, b, c] = node.inputs;
  int depends = own_dependence(node.op);
  if (is_arithmetic(node.op)) {
    for (const NodeId argument : node.arguments()) depends |= dependence(argument);
    if (depends == 0) {
      return add_number(
          result_of(node.op, {nodes_[a].number(), nodes_[b].number(), nodes_[c].number()}));
    }
  }
  if (node.op == Op::subtract && is_lead(a, b)) return add(Op::lead, nodes_[b].inputs[0]);
  if (node.op == Op::subtract && is_lead(b, a)) {
    return add(Op::subtract, add_number(0), add(Op::subtract, b, a));
  }
  if (node.op == Op::power && nodes_[b].op == Op::number) {
    if (nodes_[b].number() == 2) return add(Op::square, a);
    if (nodes_[b].number() == 3) return add(Op::cube, a);
    if (nodes_[b].number() == 4) return add(Op::square, add(Op::square, a));
  }
  const auto [entry, is_new] = known_.try_emplace(node, size());
  if (is_new) {
    nodes_.push_back(node);
    dependences_.push_back(depends);
  }
  return entry->second;
}

NodeId Expression::add_number(double value) {
  return add({.op = Op::number, .bits = std::bit_cast<uint64_t>(value)});
}

bool Expression::mirrors(NodeId centre, NodeId cell) const {
  for (std::vector pending{std::pair{centre, cell}}; !pending.empty();) {
    const Node& one = nodes_[pending.back().first];
    Node other = nodes_[pending.back().second];
    pending.pop_back();
    if (other.op == Op::cell) other.op = Op::at;
    if (is_arithmetic(other.op) ? one.op != other.op : one != other) return false;
    for (int i = 0; i < arity(other.op); ++i) pending.emplace_back(one.inputs[i], other.inputs[i]);
  }
  return true;
}

bool Expression::is_lead(NodeId centre, NodeId mean) const {
  return nodes_[mean].op == Op::mean && !goes_by_cell(mean) &&
         mirrors(centre, nodes_[mean].inputs[0]);
}

std::vector<NodeId> Expression::parts(NodeId node, bool into_statistics) const {
  std::vector<bool> needed(node + 1);
  needed[node] = true;
  std::vector<NodeId> found;
  for (NodeId id = node; id >= 0; --id) {
    if (!needed[id]) continue;
    found.push_back(id);
    if (is_statistic(nodes_[id].op) && !into_statistics) continue;
    for (const NodeId argument : nodes_[id].arguments()) needed[argument] = true;
  }
  std::ranges::reverse(found);
  return found;
}

Expression Expression::only(NodeId node) const {
  Expression own;
  std::map<NodeId, NodeId> renumbered;
  for (const NodeId part : parts(node)) {
    Node copy = nodes_[part];
    for (int i = 0; i < arity(copy.op); ++i) copy.inputs[i] = renumbered.at(copy.inputs[i]);
    own.root_ = renumbered[part] = own.add(copy);
  }
  return own;
}

double Expression::value(const Position& position, std::vector<double>& scratch) const {
  const double x = position.x;
  const double y = position.y;
  // In the order of their operations.
  const std::array leaves{
      x, y, std::sqrt(x * x + y * y), position.weight, position.cell.x, position.cell.y};
  scratch.resize(nodes_.size());
  for (NodeId id = 0; id <= root_; ++id) {
    const Node& node = nodes_[id];
    const auto [a, b, c] = node.inputs;
    if (is_arithmetic(node.op)) {
      scratch[id] = result_of(node.op, {scratch[a], scratch[b], scratch[c]});
    } else if (node.op == Op::number) {
      scratch[id] = node.number();
    } else {
      scratch[id] = leaves.at(static_cast<size_t>(node.op) - static_cast<size_t>(Op::x));
    }
  }
  return scratch[root_];
}

std::vector<int> Expression::bands() const {
  std::set<int> named;
  for (const Node& node : nodes_) named.insert(node.band);
  named.erase(0);
  return {named.begin(), named.end()};
}

bool Expression::reads_own_band() const {
  return std::ranges::any_of(nodes_,
                             [](const Node& node) { return reads_cell(node) && node.band == 0; });
}

bool Expression::uses_ground() const { return std::ranges::count(dependences_, kOnRow) > 0; }

}  // namespace gpufilter
