// A user's formula as a graph, in which equal parts are one node.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "core/expression/operations.h"
#include "core/raster/ground.h"

namespace gpufilter {

using NodeId = int;

struct Node {
  Op op = Op::number;
  std::array<NodeId, 3> inputs{};
  uint64_t bits = 0;  ///< of a number
  int band = 0;       ///< of a cell: 0 for the one being filtered
  int x = 0;          ///< of Op::at
  int y = 0;

  [[nodiscard]] std::span<const NodeId> arguments() const {
    return std::span(inputs).first(arity(op));
  }
  [[nodiscard]] double number() const { return std::bit_cast<double>(bits); }

  auto operator<=>(const Node&) const = default;
};

/// What a node's value depends on, as bits. A statistic depends on the centre alone.
enum Dependence : uint8_t { kOnCell = 1, kOnCentre = 2, kOnOffset = 4, kOnRow = 8 };

/// For the leaves that read no cell.
struct Position {
  int x = 0;
  int y = 0;
  double weight = 1;
  CellSize cell;
};

/// What `dx` and `dy` stand for in that row.
[[nodiscard]] CellSize cell_size_in(const Ground& ground, int64_t row);

class Expression {
 public:
  /// Works out constants, and knows a centre minus its mean for Op::lead.
  NodeId add(const Node& node);
  NodeId add(Op op, NodeId a, NodeId b = 0, NodeId c = 0) { return add({op, {a, b, c}}); }
  NodeId add_number(double value);

  [[nodiscard]] NodeId root() const { return root_; }
  void set_root(NodeId node) { root_ = node; }

  /// Each node comes after its arguments.
  [[nodiscard]] const Node& operator[](NodeId node) const { return nodes_[node]; }
  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }

  [[nodiscard]] int dependence(NodeId node) const { return dependences_[node]; }
  /// Whether it depends on nothing but those bits.
  [[nodiscard]] bool depends_only(NodeId node, int allowed) const {
    return (dependence(node) & ~allowed) == 0;
  }
  /// Whether within a statistic it has to be worked out for each cell of each window, and can't be
  /// beforehand.
  [[nodiscard]] bool is_mixed(NodeId node) const {
    return !depends_only(node, kOnCell) && !depends_only(node, kOnOffset) &&
           !depends_only(node, kOnCentre | kOnRow);
  }
  /// Whether it is a statistic whose argument differs from one window to the next, so that it must
  /// be worked out for each cell of each.
  [[nodiscard]] bool goes_by_cell(NodeId node) const {
    return is_statistic(nodes_[node].op) && !depends_only(nodes_[node].inputs[0], kOnCell);
  }

  /// The node and all that it is made of, in rising order. Other statistics count as leaves, unless
  /// `into_statistics`.
  [[nodiscard]] std::vector<NodeId> parts(NodeId node, bool into_statistics = true) const;
  /// One with that node for its root.
  [[nodiscard]] Expression only(NodeId node) const;
  /// For one that reads no cell. `scratch` saves allocations.
  [[nodiscard]] double value(const Position& position, std::vector<double>& scratch) const;

  /// Those that it names, in rising order.
  [[nodiscard]] std::vector<int> bands() const;
  [[nodiscard]] bool reads_own_band() const;
  [[nodiscard]] bool uses_ground() const;

  bool operator==(const Expression& other) const {
    return root_ == other.root_ && nodes_ == other.nodes_;
  }

 private:
  /// Whether `centre` is of the centre what `cell` is of the visited cell.
  [[nodiscard]] bool mirrors(NodeId centre, NodeId cell) const;
  [[nodiscard]] bool is_lead(NodeId centre, NodeId mean) const;

  std::vector<Node> nodes_;
  std::vector<int> dependences_;
  std::map<Node, NodeId> known_;
  NodeId root_ = 0;
};

}  // namespace gpufilter
