// A formula as a tree, read without the product's parser.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tests/reference/outcomes.h"

namespace gpufilter::reference {

struct Term {
  enum class Kind : uint8_t {
    number,
    centre,   ///< of `band`; arguments move it, as in at()
    visited,  ///< of `band`
    variable,
    operation,
    choice,
    statistic
  };

  Kind kind = Kind::number;
  std::string name;
  std::vector<Term> arguments;
  double number = 0;
  int band = 0;  ///< 0 for the own band
  Operation operation = nullptr;
  bool in_floats = false;  ///< whether a statistic may have only their accuracy

  /// Calls `visit` for this term and all within it.
  template <class Visit>
  void for_each(const Visit& visit) const {
    visit(*this);
    for (const Term& argument : arguments) argument.for_each(visit);
  }

  /// Those that it names, ascending.
  [[nodiscard]] std::vector<int> bands() const;
};

/// For a right formula only.
[[nodiscard]] Term read_formula(std::string_view text);

}  // namespace gpufilter::reference
