#include "core/expression/program.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace gpufilter {
namespace {

/// Puts instructions in order. Until slots are given out, one's result is the slot of its place.
class Scheduler {
 public:
  Scheduler(const Expression& expression,
            const std::function<std::optional<Operand>(NodeId)>& given, bool shares)
      : expression_(expression), given_(given), shares_(shares) {}

  std::vector<Instruction> code_for(NodeId root) && {
    const Operand result = schedule(root);
    if (code_.empty()) code_.push_back({Op::copy, {result}});
    return std::move(code_);
  }

 private:
  int tree_size(NodeId id) {
    if (const auto known = sizes_.find(id); known != sizes_.end()) return known->second;
    int size = 1;
    for (const NodeId argument : expression_[id].arguments()) size += tree_size(argument);
    return sizes_[id] = size;
  }

  Operand schedule(NodeId id) {
    if (const auto known = done_.find(id); known != done_.end()) return known->second;
    if (const auto operand = given_(id)) return done_[id] = *operand;
    const Node node = expression_[id];
    // With the larger arguments first, a tree needs only as many slots as the log of its size.
    std::vector<int> order(arity(node.op));
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{},
                             [&](int i) { return tree_size(node.inputs[i]); });
    Instruction instruction{node.op};
    for (const int i : order) instruction.operands.at(i) = schedule(node.inputs[i]);
    const Operand result{Operand::Kind::slot, static_cast<int>(code_.size())};
    code_.push_back(instruction);
    if (shares_) done_[id] = result;
    return result;
  }

  const Expression& expression_;
  const std::function<std::optional<Operand>(NodeId)>& given_;
  bool shares_;
  std::map<NodeId, int> sizes_;
  std::map<NodeId, Operand> done_;
  std::vector<Instruction> code_;
};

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

double operations_by_cell(Op statistic, int each, int64_t cells) {
  // A median is found by bisection, with a sweep of the window for each step.
  constexpr int kUsualSweeps = 16;
  return static_cast<double>(cells) * (each + 1) * (statistic == Op::median ? kUsualSweeps : 1);
}

double Program::operations(int64_t cells) const {
  int each = 0;
  for (const Instruction& instruction : code) each += cost_of(instruction.op);
  return statistic ? operations_by_cell(*statistic, each, cells) : each;
}

void assemble(const Expression& expression, NodeId root,
              const std::function<std::optional<Operand>(NodeId)>& given, Program& program) {
  // If too many equal parts would wait at once, they are worked out wherever they stand.
  for (const bool shares : {true, false}) {
    program.code = Scheduler(expression, given, shares).code_for(root);
    program.slots = give_out_slots(program.code);
    if (program.slots <= kMostSlots) return;
  }
}

}  // namespace gpufilter
