#include "core/expression/program.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

namespace gpufilter {
namespace {

/// With the larger arguments first, a tree needs only as many slots as the log of its size.
std::vector<int> order_of_arguments(const Node& node, const std::map<NodeId, int>& tree_sizes) {
  std::vector<int> order(arity(node.op));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](int i) { return tree_sizes.at(node.inputs[i]); });
  return order;
}

/// Puts instructions in order. Until slots are given out, one's result is the slot of its place. It
/// doesn't recurse, as a long sum is as deep as it is long.
std::vector<Instruction> schedule(const Expression& expression, NodeId root, const Given& given,
                                  bool shares) {
  std::map<NodeId, int> tree_sizes;
  for (const NodeId id : expression.parts(root)) {
    int size = 1;
    for (const NodeId argument : expression[id].arguments()) size += tree_sizes.at(argument);
    tree_sizes[id] = size;
  }

  std::vector<Instruction> code;
  std::map<NodeId, Operand> done;
  std::vector<Operand> results;
  for (std::vector pending{std::pair{root, false}}; !pending.empty();) {
    const auto [id, has_arguments] = pending.back();
    pending.pop_back();
    const Node node = expression[id];
    const std::vector<int> order = order_of_arguments(node, tree_sizes);
    if (has_arguments) {
      Instruction& instruction = code.emplace_back(Instruction{node.op});
      for (const int i : std::views::reverse(order)) {
        instruction.operands.at(i) = results.back();
        results.pop_back();
      }
      results.push_back({Operand::Kind::slot, static_cast<int>(code.size()) - 1});
      if (shares) done[id] = results.back();
    } else if (done.contains(id)) {
      results.push_back(done[id]);
    } else if (const auto operand = given(id)) {
      results.push_back(done[id] = *operand);
    } else {
      pending.emplace_back(id, true);
      for (const int i : std::views::reverse(order)) pending.emplace_back(node.inputs[i], false);
    }
  }
  if (code.empty()) code.push_back({Op::copy, {results.back()}});
  return code;
}

/// Returns how many it took.
int give_out_slots(std::vector<Instruction>& code) {
  std::vector<int> last_read(code.size());
  for (int place = 0; place < std::ssize(code); ++place) {
    for (const Operand& operand : code[place].operands) {
      if (operand.kind == Operand::Kind::slot) last_read[operand.index] = place;
    }
  }
  std::vector<int> held_until;
  for (int place = 0; place < std::ssize(code); ++place) {
    for (Operand& operand : code[place].operands) {
      if (operand.kind != Operand::Kind::slot) continue;
      operand =
          operand.index + 1 == place ? Operand{} : Operand{operand.kind, code[operand.index].slot};
    }
    if (last_read[place] <= place + 1) continue;
    auto slot = std::ranges::find_if(held_until, [&](int until) { return until <= place; });
    if (slot == held_until.end()) slot = held_until.emplace(slot);
    *slot = last_read[place];
    code[place].slot = static_cast<int>(slot - held_until.begin());
  }
  return static_cast<int>(held_until.size());
}

}  // namespace

double operations_by_cell(Op statistic, double each, int64_t cells) {
  // A median is found by bisection, with a sweep of the window for each step.
  constexpr int kUsualSweeps = 16;
  return static_cast<double>(cells) * (each + 1) * (statistic == Op::median ? kUsualSweeps : 1);
}

double Program::operations(int64_t cells) const {
  int each = 0;
  for (const Instruction& instruction : code) each += cost_of(instruction.op);
  return statistic ? operations_by_cell(*statistic, each, cells) : each;
}

void assemble(const Expression& expression, NodeId root, const Given& given, Program& program) {
  // If too many equal parts would wait at once, they are worked out wherever they stand.
  for (const bool shares : {true, false}) {
    program.code = schedule(expression, root, given, shares);
    program.slots = give_out_slots(program.code);
    if (program.slots <= kMostSlots) return;
  }
}

}  // namespace gpufilter
