// GDAL's own parser, muparser, doesn't serve: it gives byte code without places, not a tree.
#include "core/expression/parser.h"

#include <algorithm>
#include <charconv>
#include <format>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "core/expression/vocabulary.h"
#include "core/system/error.h"
#include "core/text/text.h"

namespace gpufilter {
namespace {

using vocabulary::Name;

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kWordLetters = "abcdefghijklmnopqrstuvwxyz_0123456789";

/// What filter text would split a formula at.
constexpr std::string_view kSplitters = ":|";

bool holds_outside_parentheses(std::string_view text, std::string_view signs) {
  std::optional<std::string_view> rest = text;
  (void)take_part(rest, signs);
  return rest.has_value();
}

/// What stands within the parentheses that the text starts with.
std::string_view enclosed(std::string_view text) {
  int depth = 0;
  const auto closes = [&](char c) {
    return (depth += (c == '(' ? 1 : 0) - (c == ')' ? 1 : 0)) == 0;
  };
  return text.substr(1, std::ranges::find_if(text, closes) - text.begin() - 1);
}

/// Whether it is in a pair that filter text needs, which doesn't count towards the limits.
bool has_needed_pair(std::string_view text) {
  return text.starts_with('(') && enclosed(text).size() + 2 == text.size() &&
         holds_outside_parentheses(enclosed(text), kSplitters);
}

const Name* find_name(std::span<const Name> names, std::string_view word) {
  const auto found = std::ranges::find(names, word, &Name::text);
  return found == names.end() ? nullptr : &*found;
}

class Parser {
 public:
  Parser(std::string_view text, std::optional<CellSize> cell)
      : given_(trim(text)), text_(to_lower(given_)), cell_(cell) {
    const int spared = has_needed_pair(text_) ? 1 : 0;
    depth_ = -spared;
    if (text_.empty()) throw Error("expr is empty; write a formula such as c-mean(v)");
    if (text_.size() - 2 * spared > kMaxExpressionLength) {
      throw Error(std::format("expr has {} characters, past the limit of {}", text_.size(),
                              kMaxExpressionLength));
    }
  }

  Expression parse() && {
    expression_.set_root(choice());
    if (!rest().empty()) refuse_next("an operator");
    return std::move(expression_);
  }

 private:
  /// From the next character that isn't a space.
  std::string_view rest() {
    place_ = std::min(text_.find_first_not_of(kSpaces, place_), text_.size());
    return std::string_view(text_).substr(place_);
  }
  size_t next_place() { return text_.size() - rest().size(); }
  std::string_view next_word() { return rest().substr(0, rest().find_first_not_of(kWordLetters)); }

  bool take(std::string_view sign) {
    if (!rest().starts_with(sign)) return false;
    place_ += sign.size();
    return true;
  }

  [[noreturn]] void refuse(size_t place, const std::string& problem) const {
    throw Error(place == text_.size()
                    ? std::format("expr: {} at the end of {}", problem, quote(given_))
                    : std::format("expr: {} at character {}, near {}", problem, place + 1,
                                  quote(given_.substr(place))));
  }

  static std::string advice_on(std::string_view token) {
    for (const auto& [habit, advice] : vocabulary::kHabits) {
      if (habit == token) return std::format(" ({})", advice);
    }
    return static_cast<unsigned char>(token[0]) > '~' ? " (type it again in plain ASCII)" : "";
  }

  [[noreturn]] void refuse_next(const std::string& expected) {
    if (rest().empty()) refuse(place_, "expected " + expected);
    std::string_view token = next_word().empty() ? rest().substr(0, 1) : next_word();
    if (rest().starts_with("=>") || rest().starts_with("=<")) token = "=>";
    if (token == "*" && place_ > 0 && text_[place_ - 1] == '*') token = "**";
    refuse(place_, "expected " + expected + advice_on(token));
  }

  // Choices and powers group from the right. They loop, as a chain of them may be long.

  NodeId choice() {
    std::vector<std::pair<NodeId, NodeId>> cases;
    NodeId value = infixes(1);
    for (size_t place = next_place(); take("?"); place = next_place()) {
      cases.emplace_back(value, choice());
      if (rest().empty()) {
        refuse(place, "'?' has no ':' (in a dataset name, put the formula in parentheses)");
      }
      if (!take(":")) refuse_next("':'");
      value = infixes(1);
    }
    for (const auto& [test, chosen] : std::views::reverse(cases)) {
      value = expression_.add(Op::choose, test, chosen, value);
    }
    return value;
  }

  NodeId signed_power() {
    std::vector<std::pair<bool, NodeId>> bases;
    do {
      bool negative = false;
      for (; rest().starts_with('-') || rest().starts_with('+'); ++place_) {
        negative = negative != (text_[place_] == '-');
      }
      bases.emplace_back(negative, operand());
    } while (take("^"));
    std::optional<NodeId> value;
    for (const auto& [negative, base] : std::views::reverse(bases)) {
      value = value ? expression_.add(Op::power, base, *value) : base;
      if (negative) value = expression_.add(Op::negate, *value);
    }
    return *value;
  }

  /// As far as its operators are of that level or above.
  NodeId infixes(int least_level) {
    bool left_is_nodata = next_word() == "nodata";
    NodeId left = signed_power();
    for (;; left_is_nodata = false) {
      const auto* infix = std::ranges::find_if(
          vocabulary::kInfixes, [&](const auto& one) { return rest().starts_with(one.text); });
      if (infix == vocabulary::kInfixes.end() || infix->level < least_level) return left;
      take(infix->text);
      const bool right_is_nodata = next_word() == "nodata";
      const NodeId right = infixes(infix->level + 1);
      // In GDAL's expressions this is a test for an invalid cell, which as a NaN would equal none.
      if ((infix->op == Op::equal || infix->op == Op::unequal) &&
          (left_is_nodata || right_is_nodata)) {
        const NodeId missing = expression_.add(Op::both, expression_.add(Op::is_missing, left),
                                               expression_.add(Op::is_missing, right));
        left = expression_.add(infix->op, missing, expression_.add_number(1));
      } else {
        left = expression_.add(infix->op, infix->swaps ? right : left, infix->swaps ? left : right);
      }
    }
  }

  NodeId operand() {
    if (rest().starts_with('(')) return in_parentheses(false).front().node;
    if (rest().substr(0, 1).find_first_of(".0123456789") == 0) return number();
    const size_t place = place_;
    const std::string_view word = next_word();
    if (word.empty()) refuse_next("a value");
    place_ += word.size();
    if (const Name* function = find_name(vocabulary::kFunctions, word))
      return call(*function, place);
    if (const Name* name = find_name(vocabulary::kNames, word)) return leaf(*name, place);
    if (word.size() > 1 && word[0] == 'b' && word.find_first_not_of(kDigits, 1) == word.npos) {
      return band(word.substr(1), place);
    }
    std::vector<std::string> known;
    known.reserve(vocabulary::kFunctions.size() + vocabulary::kNames.size());
    for (const Name& name : vocabulary::kFunctions) known.emplace_back(name.text);
    for (const Name& name : vocabulary::kNames) {
      if (word.size() > 1 && !rest().starts_with('(')) known.emplace_back(name.text);
    }
    const std::string advice = advice_on(word);
    refuse(place, "unknown name " + quote(given_.substr(place, word.size())) +
                      (advice.empty() ? suggestion(word, known) : advice));
  }

  NodeId number() {
    double value = 0;
    const auto [end, error] = std::from_chars(&text_[place_], &text_[text_.size()], value);
    if (error == std::errc::invalid_argument) refuse_next("a value");
    if (error != std::errc{}) refuse(place_, "a number is too large or too small");
    place_ = end - text_.data();
    return expression_.add_number(value);
  }

  NodeId leaf(const Name& name, size_t place) {
    if (name.op == Op::number) return expression_.add_number(name.number);
    if (cell_ && name.op >= Op::cell_width) {
      return expression_.add_number(name.op == Op::cell_width ? cell_->x : cell_->y);
    }
    const NodeId node = expression_.add({name.op});
    if (statistics_ == 0 && !expression_.depends_only(node, kOnCentre | kOnRow)) {
      refuse(
          place,
          std::format("'{}' has a value only within a statistic of one argument, such as mean(){}",
                      name.text, name.op == Op::cell ? " (the centre is c)" : ""));
    }
    return node;
  }

  NodeId band(std::string_view digits, size_t place) {
    constexpr int kMostBands = 65536;  // GDAL's own limit
    const int64_t band = parse_integer(digits).value_or(0);
    if (band < 1 || band > kMostBands) {
      refuse(place, std::format("bands count from B1 to B{}", kMostBands));
    }
    return expression_.add(
        {.op = statistics_ > 0 ? Op::cell : Op::at, .band = static_cast<int>(band)});
  }

  struct Argument {
    NodeId node;
    size_t place;
  };

  std::vector<Argument> in_parentheses(bool takes_several) {
    if (enclosed(rest()).size() + 1 == rest().size()) refuse(place_, "'(' is never closed");
    const size_t opening = place_++;
    if (++depth_ > kMaxExpressionNesting) {
      refuse(opening,
             std::format("parentheses are nested past the limit of {}", kMaxExpressionNesting));
    }
    std::vector<Argument> arguments;
    do {
      const size_t place = next_place();
      arguments.push_back({choice(), place});
    } while (takes_several && take(","));
    if (!take(")")) refuse_next("an operator or ')'");
    --depth_;
    return arguments;
  }

  int offset(const Argument& argument) const {
    const Node& node = expression_[argument.node];
    const double cells = node.number();
    if (node.op != Op::number || cells != std::floor(cells)) {
      refuse(argument.place, "at() takes constant whole numbers");
    }
    if (std::abs(cells) > kMaxExpressionOffset) {
      refuse(argument.place,
             std::format("at() reaches past the limit of {} cells", kMaxExpressionOffset));
    }
    return static_cast<int>(cells);
  }

  NodeId call(const Name& function, size_t place) {
    if (!rest().starts_with('(')) refuse_next(std::format("'(' after {}", function.text));
    // What a band's name means within min, max and sum depends on whether a second argument comes.
    const bool joins =
        function.of_several != Op::copy && holds_outside_parentheses(enclosed(rest()), ",");
    const int opens = is_statistic(function.op) && !joins ? 1 : 0;
    statistics_ += opens;
    const std::vector<Argument> arguments = in_parentheses(true);
    statistics_ -= opens;

    NodeId first = arguments.front().node;
    const auto count = static_cast<int>(arguments.size());
    if (count > 1 && function.of_several != Op::copy) {
      for (const Argument& next : std::span(arguments).subspan(1)) {
        first = expression_.add(function.of_several, first, next.node);
      }
      if (is_statistic(function.op)) return first;
      return expression_.add(Op::divide, first, expression_.add_number(count));
    }
    const int wanted = function.op == Op::at ? 2 : arity(function.op);
    if (count != wanted) {
      refuse(place, std::format("{}() takes {}, not {}{}", function.text,
                                wanted == 1 ? "one argument" : "two arguments", count,
                                function.op == Op::mean ? " (the mean of several is avg)" : ""));
    }
    if (function.op == Op::at) {
      return expression_.add({.op = Op::at, .x = offset(arguments[0]), .y = offset(arguments[1])});
    }
    return expression_.add(function.op, first, count == 2 ? arguments[1].node : 0);
  }

  std::string_view given_;
  std::string text_;  ///< in lower case
  std::optional<CellSize> cell_;
  size_t place_ = 0;
  int depth_ = 0;
  int statistics_ = 0;  ///< how many enclose the place
  Expression expression_;
};

}  // namespace

Expression parse_expression(std::string_view text) { return Parser(text, std::nullopt).parse(); }

Expression parse_expression(std::string_view text, const Ground& ground) {
  if (ground.varies()) return parse_expression(text);
  return Parser(text, cell_size_in(ground, 0)).parse();
}

std::string canonical_expression(std::string_view text) {
  (void)parse_expression(text);
  std::string plain = to_lower(text);
  std::erase_if(plain, [](char c) { return kSpaces.find(c) != std::string_view::npos; });
  for (size_t i = 1; i < plain.size(); ++i) {
    if (plain[i - 1] == 'b' && kDigits.find(plain[i]) != std::string_view::npos) plain[i - 1] = 'B';
  }
  return holds_outside_parentheses(plain, kSplitters) ? "(" + plain + ")" : plain;
}

}  // namespace gpufilter
