// Finds the parts of an expression that floats serve as well as doubles, which consumer GPUs run 64
// times slower. Users' formulas may cancel or jump anywhere, so all the rest takes doubles.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/expression/expression.h"
#include "core/raster/encoding.h"

namespace gpufilter {

class Precision {
 public:
  /// `bands` has the encoding of each that the expression reads. It may add nodes to that.
  Precision(Expression& expression, std::map<int, Encoding> bands, DataType result);

  /// Whether a float holds each of its values.
  [[nodiscard]] bool is_exact(NodeId id);

  /// Whether a statistic that doesn't go by cell may be worked out and kept in floats. A count is
  /// kept as an integer.
  [[nodiscard]] bool floats_serve(NodeId statistic);

  /// The argument of one that does, in a form that floats can work out, if it has one.
  [[nodiscard]] std::optional<NodeId> in_floats(NodeId statistic, NodeId argument);

 private:
  /// What small error a value may have, and leave only a small one in what is made of it.
  enum class Leeway : uint8_t {
    none,
    relative,  ///< beside the value itself
    absolute   ///< even one that is small only beside the window's cells
  };

  struct Values {
    bool exact = false;
    bool never_negative = false;
  };

  [[nodiscard]] Values values_of(NodeId id);
  [[nodiscard]] Values work_out(const Node& node) const;
  [[nodiscard]] Leeway leeway_in(const Node& node, int argument);
  [[nodiscard]] std::optional<NodeId> float_form(NodeId id, bool may_round);
  [[nodiscard]] std::optional<NodeId> split_form(const Node& node, int inexact);

  Expression& expression_;
  std::map<int, Encoding> bands_;
  std::vector<Values> values_;
  std::vector<Leeway> leeways_;  ///< the least on any way from each node to the result
};

}  // namespace gpufilter
