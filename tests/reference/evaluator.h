// The `formula` filter: a walk of the formula's tree for each cell of each window.
#pragma once

#include <map>
#include <span>

#include "tests/reference/surroundings.h"
#include "tests/reference/syntax.h"

namespace gpufilter::reference {

class Evaluator {
 public:
  /// `named` are the bands that the formula names, ascending.
  Evaluator(Surroundings& own, std::span<Surroundings> named);

  [[nodiscard]] Expected at(Place centre);

 private:
  /// A cell of the window.
  struct Visit {
    Place place;
    int x = 0;
    int y = 0;
  };

  [[nodiscard]] bool stays_invalid();
  [[nodiscard]] Outcomes cell(int band, std::optional<Place> place) const;
  [[nodiscard]] Outcomes variable(std::string_view name, const Visit& visit);
  [[nodiscard]] Outcomes statistic(const Term& term);
  [[nodiscard]] Outcomes evaluate(const Term& term, const Visit& visit);

  Surroundings& own_;
  Term formula_;
  std::map<int, Surroundings*> bands_;  ///< by Term::band

  Place centre_;
  bool fused_ = false;  ///< whether cells are unscaled with one rounding or two; both are right
  std::map<const Term*, Outcomes> statistics_;  ///< of this centre
};

}  // namespace gpufilter::reference
