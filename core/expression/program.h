// The part of an expression that one pass works out, as instructions for an interpreter.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/expression/expression.h"

namespace gpufilter {

/// The most values that a program holds at once, besides the last.
inline constexpr int kMostSlots = 32;

struct Operand {
  enum class Kind : uint8_t {
    last,  ///< what the instruction before gave
    slot,
    centre,  ///< a plane's cell at (x, y) from the centre
    cell,    ///< a plane's cell that is being visited
    // One of the tables, which has:
    number,   ///< one value
    offsets,  ///< one for each cell of the window
    rows      ///< one for each row of results
  };

  Kind kind = Kind::last;
  int index = 0;  ///< of the slot, the table, or the plane as KernelJob::plane counts them
  int x = 0;
  int y = 0;

  bool operator==(const Operand&) const = default;
};

struct Instruction {
  Op op = Op::copy;
  std::array<Operand, 3> operands{};
  int slot = -1;  ///< that keeps its result, if any

  bool operator==(const Instruction&) const = default;
};

/// It has no jumps, and reads only its planes' padded copies, its tables and its slots.
struct Program {
  enum class Reads : uint8_t { nothing, centres, windows };

  /// With one, the code runs for each cell of the window. Else it runs once.
  std::optional<Op> statistic;
  std::vector<Instruction> code;  ///< the last gives the value
  int slots = 0;
  std::vector<Expression> tables;
  std::vector<Reads> reads;  ///< of each plane

  /// About how many each result takes, in a window of so many cells.
  [[nodiscard]] double operations(int64_t cells) const;

  bool operator==(const Program&) const = default;
};

/// About how many operations a statistic takes, if its argument takes `each`.
[[nodiscard]] double operations_by_cell(Op statistic, double each, int64_t cells);

/// Tells where to find a node that a program is not to work out. It knows all but some of
/// arithmetic.
using Given = std::function<std::optional<Operand>(NodeId)>;

/// Fills in the code and the slots that work out `root`.
void assemble(const Expression& expression, NodeId root, const Given& given, Program& program);

}  // namespace gpufilter
