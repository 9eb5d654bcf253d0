#include "tests/reference/shares.h"

#include <algorithm>
#include <map>

#include "tests/reference/accuracy.h"

namespace gpufilter::reference {
namespace {

std::map<Real, Real> shares_by_value(const std::vector<Sample>& cells) {
  std::map<Real, Real> shares;
  for (const Sample& cell : cells) ++shares[cell.stored];
  for (auto& [value, share] : shares) share /= static_cast<Real>(cells.size());
  return shares;
}

/// Whether a cell is of a class: 1, 0, or either where undoing the scale in doubles decides it.
Interval membership(Real stored, const Encoding& encoding, Real wanted) {
  const Real exact = (wanted - encoding.offset) / encoding.scale;
  const Real slack = 1e-6 * (encoding.scaled() ? std::clamp<Real>(std::abs(exact), 1, 1e4) : 1);
  const Interval cell =
      Interval::around(exact, encoding.scaled() ? kRounding * std::abs(exact) : 0);
  const auto matches = [&](Real number) {
    return is_float(encoding.type) ? rounded(number, encoding.type) == stored
                                   : std::abs(number - stored) <= slack;
  };
  const auto number = [](bool truth) -> Real { return truth ? 1 : 0; };
  return {number(matches(exact)), number(matches(cell.low) && matches(cell.high)),
          number(matches(cell.low) || matches(cell.high) || cell.holds(stored))};
}

}  // namespace

Expected entropy_of(const std::vector<Sample>& cells) {
  Real entropy = 0;
  for (const auto& [value, share] : shares_by_value(cells)) entropy -= share * std::log(share);
  return Expected::near(entropy, entropy > 0 ? kEntropyAccuracy : 0);
}

Expected simpson_of(const std::vector<Sample>& cells) {
  Real simpson = 1;
  for (const auto& [value, share] : shares_by_value(cells)) simpson -= share * share;
  return Expected::near(simpson, simpson > 0 ? kSingleAccuracy : 0);
}

Expected fraction_of(const std::vector<Sample>& cells, const Encoding& encoding,
                     const std::vector<double>& classes, Real accuracy) {
  Interval count;
  for (const Sample& cell : cells) {
    Interval member;
    for (const double one : classes)
      member = larger(member, membership(cell.stored, encoding, one));
    count = count + member;
  }
  const Interval share = count.through([&](Real n) { return n / static_cast<Real>(cells.size()); });
  return Expected::within(
      (share + Interval::around(0, count.high > 0 ? accuracy : 0)).clamped(0, 1));
}

}  // namespace gpufilter::reference
