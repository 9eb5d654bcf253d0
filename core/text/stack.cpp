#include "core/text/stack.h"

#include <algorithm>

#include "core/system/error.h"
#include "core/text/text.h"

namespace gpufilter {
namespace {

[[noreturn]] void refuse_blank() {
  throw Error("no filter is given; write one such as median,size=5");
}

std::string value_in(const FilterSpec& filter, const std::string& key) {
  const OptionTexts options = filter.options();
  return std::ranges::find(options, key, &OptionTexts::value_type::first)->second;
}

bool means_all(const OptionInfo& option, std::string_view value) {
  return option.type == OptionType::choice && equal_ignoring_case(trim(value), "all");
}

std::vector<std::string> items_of(const OptionInfo& option, std::string_view list) {
  std::vector<std::string> items;
  for (std::optional<std::string_view> rest = inside_brackets(list).value_or(list); rest;) {
    if (const std::string_view item = take_part(rest, ","); means_all(option, item)) {
      items.insert(items.end(), option.choices.begin(), option.choices.end());
    } else {
      items.emplace_back(item);
    }
    check_stack_bands(items.size());
  }
  return items;
}

/// Without the spaces and line ends around each `;`.
std::string with_stacks_joined(std::string_view text) {
  std::string joined;
  for (std::optional<std::string_view> rest = text; rest;) {
    joined += trim(take_part(rest, ";"));
    if (rest) joined += ';';
  }
  return joined;
}

}  // namespace

bool is_list(const OptionInfo& option, std::string_view value) {
  return option.takes_list && (inside_brackets(value) || means_all(option, value));
}

Stack::Member Stack::Member::from_options(std::string_view name, OptionTexts options) {
  const FilterInfo& info = find_filter(name);
  decltype(Member::lists) lists;
  size_t length = name.size();
  for (auto& [key, value] : options) {
    const OptionInfo* option = info.option(to_lower(trim(key)));
    if (option != nullptr && is_list(*option, value)) {
      value = lists.emplace_back(option->key, items_of(*option, value)).second.front();
    }
    length += key.size() + value.size() + 2;
  }
  Member member{FilterSpec::from_options(name, options), std::move(lists)};
  size_t count = 1;
  for (const auto& [key, values] : member.lists) check_stack_bands(count *= values.size());
  // Each filter has a copy of the kernel.
  if (count > 1) check_text_length(count * length);
  for (auto& [key, values] : member.lists) {
    for (std::string& value : values) value = value_in(member.first.with(key, value), key);
  }
  return member;
}

std::string Stack::Member::text() const {
  std::string text = first.info().name;
  for (const auto& [key, value] : first.options()) {
    if (std::ranges::count(lists, key, &decltype(lists)::value_type::first) > 0) continue;
    text.append(",").append(key).append("=").append(value);
  }
  // Their order is that of the bands.
  for (const auto& [key, values] : lists) {
    text += "," + key + "=[";
    for (const std::string& value : values) text += value + ",";
    text.back() = ']';
  }
  return text;
}

Stack::Stack(FilterSpec filter) : Stack(std::vector{Member{std::move(filter)}}) {}

Stack::Stack(std::vector<Member> members) : members_(std::move(members)) {
  for (const Member& member : members_) {
    std::vector combinations{member.first};
    for (const auto& [key, values] : member.lists) {
      std::vector<FilterSpec> longer;
      for (const FilterSpec& filter : combinations) {
        for (const std::string& value : values) longer.push_back(filter.with(key, value));
      }
      combinations = std::move(longer);
    }
    check_stack_bands(filters_.size() + combinations.size());
    filters_.insert(filters_.end(), combinations.begin(), combinations.end());
  }
}

Stack Stack::parse(std::string_view text) {
  check_text_length(text.size());
  std::vector<Member> members;
  size_t count = 0;
  for (std::optional<std::string_view> rest = text; rest;) {
    const std::string_view part = trim(take_part(rest, ";"));
    if (part.empty()) continue;
    size_t own = 1;
    auto [name, options] = split_filter_text(part);
    members.push_back(Member::from_options(name, std::move(options)));
    for (const auto& list : members.back().lists) own *= list.second.size();
    check_stack_bands(count += own);
  }
  if (members.empty()) refuse_blank();
  return Stack(std::move(members));
}

Stack Stack::from_options(std::string_view name, OptionTexts options) {
  return Stack(std::vector{Member::from_options(name, std::move(options))});
}

std::string Stack::text() const {
  std::string text;
  for (const Member& member : members_) text += (text.empty() ? "" : ";") + member.text();
  return text;
}

Stack Stack::with(std::string_view key, std::string_view value) const {
  std::vector<Member> members = members_;
  members.front().first = members.front().first.with(key, value);
  return Stack(std::move(members));
}

Stack Stack::without(std::string_view key) const {
  std::vector<Member> members = members_;
  for (Member& member : members) member.first = member.first.without(key);
  return Stack(std::move(members));
}

bool Stack::preview() const {
  return std::ranges::any_of(members_, &FilterSpec::preview, &Member::first);
}

Chain parse_chain(std::string_view text, LineEnds lines) {
  const std::string joined = with_stacks_joined(text);
  Chain chain;
  for (std::optional<std::string_view> rest = joined; rest;) {
    const std::string_view link =
        trim(take_part(rest, lines == LineEnds::end_links ? "|\r\n" : "|"));
    if (link.empty()) continue;
    check_chain_length(chain.size() + 1);
    chain.push_back(Stack::parse(link));
    if (rest && rest->starts_with('|') &&
        chain.back().filters().back().info().inputs == Inputs::named_bands) {
      throw Error("formula: a formula with || goes in parentheses, as in expr=(c<0||c>9)");
    }
  }
  if (chain.empty()) refuse_blank();
  return chain;
}

std::string chain_text(const Chain& chain) {
  std::string text;
  for (const Stack& link : chain) text += (text.empty() ? "" : " | ") + link.text();
  return text;
}

void check_chain_length(size_t links) {
  if (links > kMaxChainLength) {
    throw Error("the chain is past the limit of " + std::to_string(kMaxChainLength) +
                " filters; write part of it to a file first");
  }
}

void check_stack_bands(size_t bands) {
  if (bands > kMaxStackBands) {
    throw Error("the stack is past the limit of " + std::to_string(kMaxStackBands) +
                " result bands; shorten its lists, or pick fewer bands with bands=");
  }
}

}  // namespace gpufilter
