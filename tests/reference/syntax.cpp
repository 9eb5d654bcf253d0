#include "tests/reference/syntax.h"

#include <cctype>
#include <charconv>
#include <map>
#include <numbers>
#include <set>
#include <stdexcept>
#include <utility>

namespace gpufilter::reference {
namespace {

using Kind = Term::Kind;

Term constant(double value, std::string name = {}) {
  return {.name = std::move(name), .number = value};
}

template <class... Arguments>
Term applied(std::string_view name, Arguments... arguments) {
  Term term{.kind = Kind::operation, .name = std::string(name), .operation = operation_named(name)};
  (term.arguments.push_back(std::move(arguments)), ...);
  return term;
}

Term joined(std::string_view symbol, Term left, Term right) {
  if ((symbol != "==" && symbol != "!=") || (left.name != "nodata" && right.name != "nodata")) {
    return applied(symbol, std::move(left), std::move(right));
  }
  Term tested = applied("isnan", std::move(right.name == "nodata" ? left : right));
  return applied(symbol, std::move(tested), constant(1));
}

Term called(const std::string& name, std::vector<Term> arguments) {
  const auto count = static_cast<double>(arguments.size());
  if (name == "at") return {Kind::centre, name, std::move(arguments)};
  if (name == "avg" && count == 1) return arguments[0];
  if (name == "avg") return applied("/", called("sum", std::move(arguments)), constant(count));
  const std::set<std::string_view> statistics{"mean",  "sum",    "min",      "max",
                                              "count", "stddev", "variance", "median"};
  if (count == 1 && statistics.contains(name)) return {Kind::statistic, name, std::move(arguments)};
  Term all = std::move(arguments[0]);
  if (count == 1) return applied(name, std::move(all));
  for (Term& next : std::span(arguments).subspan(1)) {
    all = applied(name == "sum" ? "+" : name, std::move(all), std::move(next));
  }
  return all;
}

/// A band within a statistic is the visited cell.
void visit_bands(Term& term) {
  if (term.band != 0) term.kind = Kind::visited;
  for (Term& argument : term.arguments) visit_bands(argument);
}

Term named(const std::string& name) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const std::map<std::string, double> constants{
      {"_pi", std::numbers::pi}, {"_e", std::numbers::e}, {"nan", nan}, {"nodata", nan}};
  if (constants.contains(name)) return constant(constants.at(name), name);
  if (name[0] == 'b') return {.kind = Kind::centre, .band = std::stoi(name.substr(1))};
  if (name == "c") return {Kind::centre};
  return {name == "v" ? Kind::visited : Kind::variable, name};
}

class FormulaReader {
 public:
  explicit FormulaReader(std::string_view text) {
    for (const unsigned char letter : text) {
      if (std::isspace(letter) == 0) text_ += static_cast<char>(std::tolower(letter));
    }
  }

  Term whole() {
    Term term = choice();
    if (at_ != text_.size()) fail();
    return term;
  }

 private:
  [[noreturn]] void fail() const { throw std::invalid_argument("can't read " + text_.substr(at_)); }

  bool take(std::string_view symbol) {
    const bool found = text_.compare(at_, symbol.size(), symbol) == 0;
    if (found) at_ += symbol.size();
    return found;
  }

  Term choice() {
    Term condition = level(0);
    if (!take("?")) return condition;
    Term term{Kind::choice, "?"};
    term.arguments.push_back(std::move(condition));
    term.arguments.push_back(choice());
    if (!take(":")) fail();
    term.arguments.push_back(choice());
    return term;
  }

  Term level(size_t index) {
    static const std::vector<std::vector<std::string_view>> kLevels{
        {"||"}, {"&&"}, {"<=", ">=", "==", "!=", "<", ">"}, {"+", "-"}, {"*", "/"}};
    if (index == kLevels.size()) return signed_power();
    for (Term left = level(index + 1);;) {
      const auto symbol =
          std::ranges::find_if(kLevels[index], [&](std::string_view one) { return take(one); });
      if (symbol == kLevels[index].end()) return left;
      left = joined(*symbol, std::move(left), level(index + 1));
    }
  }

  Term signed_power() {
    if (take("-")) return applied("neg", signed_power());
    if (take("+")) return signed_power();
    Term base = atom();
    if (!take("^")) return base;
    return applied("^", std::move(base), signed_power());
  }

  std::vector<Term> list() {
    std::vector<Term> terms;
    do terms.push_back(choice());
    while (take(","));
    if (!take(")")) fail();
    return terms;
  }

  Term atom() {
    if (take("(")) return std::move(list()[0]);
    if (std::isdigit(text_[at_]) != 0 || text_[at_] == '.') {
      double value = 0;
      at_ = std::from_chars(&text_[at_], text_.data() + text_.size(), value).ptr - text_.data();
      return constant(value);
    }
    std::string name;
    while (std::isalnum(text_[at_]) != 0 || text_[at_] == '_') name += text_[at_++];
    if (name.empty()) fail();
    if (!take("(")) return named(name);
    Term term = called(name, list());
    if (term.kind == Kind::statistic) visit_bands(term);
    return term;
  }

  std::string text_;
  size_t at_ = 0;
};

}  // namespace

std::vector<int> Term::bands() const {
  std::set<int> all;
  for_each([&](const Term& term) { all.insert(term.band); });
  return {all.upper_bound(0), all.end()};
}

Term read_formula(std::string_view text) { return FormulaReader(text).whole(); }

}  // namespace gpufilter::reference
