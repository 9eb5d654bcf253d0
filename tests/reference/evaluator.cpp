#include "tests/reference/evaluator.h"

#include <set>
#include <stdexcept>

#include "core/filters/result_encoding.h"
#include "tests/reference/accuracy.h"

namespace gpufilter::reference {
namespace {

/// Floats may serve only where nothing on the way to the result can cancel or jump. The exception
/// is a centre minus a mean, which is `tpi`.
void allow_floats(Term& term) {
  static const std::set<std::string_view> kGentle{"neg",  "abs",  "+",   "*",   "/", "^",
                                                  "sqrt", "atan", "min", "max", "?"};
  term.in_floats = true;
  const bool gentle = term.kind == Term::Kind::statistic || kGentle.contains(term.name);
  const bool is_tpi =
      term.name == "-" && std::ranges::count(term.arguments, "mean", &Term::name) == 1;
  for (Term& argument : std::span(term.arguments).subspan(term.name == "?" ? 1 : 0)) {
    if (gentle || (is_tpi && argument.name == "mean")) allow_floats(argument);
  }
}

}  // namespace

Evaluator::Evaluator(Surroundings& own, std::span<Surroundings> named)
    : own_(own), formula_(read_formula(own.filter().expression)), bands_{{0, &own}} {
  if (fits_float32(result_encoding(own.filter(), own.encoding()).type)) allow_floats(formula_);
  const std::vector<int> numbers = formula_.bands();
  if (numbers.size() != named.size()) throw std::logic_error("give each band that is named");
  for (size_t i = 0; i < numbers.size(); ++i) bands_[numbers[i]] = &named[i];
}

bool Evaluator::stays_invalid() {
  std::vector<Sample> cells;
  return std::ranges::any_of(bands_, [&](const auto& entry) {
    Surroundings& band = *entry.second;
    return band.propagates() ? !band.gather(centre_, cells) : band.stays_invalid(centre_);
  });
}

Outcomes Evaluator::cell(int band, std::optional<Place> place) const {
  if (!place) return {.invalid = true};
  const Surroundings& cells = *bands_.at(band);
  const auto stored = static_cast<double>(cells.stored(*place));
  const Encoding& encoding = cells.encoding();
  const double product = std::fma(stored, encoding.scale, fused_ ? encoding.offset : 0);
  return Outcomes::only(fused_ ? product : product + encoding.offset);
}

Outcomes Evaluator::variable(std::string_view name, const Visit& visit) {
  if (name == "x") return Outcomes::only(visit.x);
  if (name == "y") return Outcomes::only(visit.y);
  if (name == "w") return Outcomes::only(own_.filter_at(centre_.y).window.weight(visit.x, visit.y));
  if (name == "d") {
    const double distance = std::sqrt(visit.x * visit.x + visit.y * visit.y);
    return Outcomes::only(distance).widened(distance == std::floor(distance) ? 0 : kRounding);
  }
  const CellSize size = own_.steps_at(centre_.y).size();
  return Outcomes::only(name == "dx" ? size.x : size.y).widened(kRounding);
}

Outcomes Evaluator::statistic(const Term& term) {
  if (const auto known = statistics_.find(&term); known != statistics_.end()) return known->second;
  const Term& argument = term.arguments[0];
  std::vector<Outcomes> terms;
  own_.for_each_in(own_.filter_at(centre_.y).window, centre_, [&](Place place, int x, int y) {
    terms.push_back(evaluate(argument, {place, x, y}));
  });
  Handling handling{.in_floats = term.in_floats};
  if (argument.kind == Term::Kind::visited) {
    const Encoding& encoding = bands_.at(argument.band)->encoding();
    // Tuned kernels take 64-bit integers as they are, which a double can't.
    const bool long_integers = !is_float(encoding.type) && bytes_of(encoding.type) == 8;
    handling = {term.in_floats, true, encoding.scaled() || long_integers, encoding.offset};
  }
  return statistics_[&term] = statistic_of(term.name, terms, handling);
}

Outcomes Evaluator::evaluate(const Term& term, const Visit& visit) {
  const auto argument = [&](size_t index) {
    return index < term.arguments.size() ? evaluate(term.arguments[index], visit) : Outcomes{0, 0};
  };
  const auto offset = [&](size_t index) {
    return static_cast<int>(std::round(argument(index).low));
  };
  switch (term.kind) {
    case Term::Kind::number:
      return Outcomes::only(term.number);
    case Term::Kind::centre:
      return cell(term.band, own_.beside(centre_, offset(0), offset(1)));
    case Term::Kind::visited:
      return cell(term.band, visit.place);
    case Term::Kind::variable:
      return variable(term.name, visit);
    case Term::Kind::operation:
      return term.operation(argument(0), argument(1));
    case Term::Kind::choice:
      return either(argument(0), argument(1), argument(2));
    case Term::Kind::statistic:
      break;
  }
  return statistic(term);
}

Expected Evaluator::at(Place centre) {
  centre_ = centre;
  if (stays_invalid()) return {};
  const bool rounds_twice = std::ranges::any_of(bands_, [](const auto& entry) {
    return entry.second->encoding().scale != 1 && entry.second->encoding().offset != 0;
  });
  Outcomes all;
  for (const bool fused : {false, true}) {
    if (fused && !rounds_twice) break;
    fused_ = fused;
    statistics_.clear();
    all.add(evaluate(formula_, {centre}));
  }
  if (!all.has_number()) return {};
  if (formula_.in_floats && all.low < all.high) all = all.widened(kSingleAccuracy);
  const Real middle = (Real{all.low} + all.high) / 2;
  Expected expected{std::isnan(middle) ? 0 : middle, all.low, all.high};
  expected.or_invalid = all.invalid;
  return expected;
}

}  // namespace gpufilter::reference
