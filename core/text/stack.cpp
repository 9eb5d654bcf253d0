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

Stack::Member Stack::Member::parse(std::string_view text) {
  std::optional<std::string_view> rest = text;
  std::string plain(take_part(rest, ","));
  const FilterInfo& info = find_filter(plain);
  decltype(Member::lists) lists;
  while (rest) {
    const std::string_view part = take_part(rest, ",");
    const size_t equals = std::min(part.find('='), part.size());
    const OptionInfo* option = info.option(to_lower(trim(part.substr(0, equals))));
    std::optional<std::string_view> items =
        inside_brackets(part.substr(std::min(equals + 1, part.size())));
    if (option == nullptr || !option->takes_list || !items) {
      plain.append(",").append(part);
      continue;
    }
    std::vector<std::string>& values = lists.emplace_back(option->key, 0).second;
    while (items) {
      check_stack_bands(values.size() + 1);
      values.emplace_back(take_part(items, ","));
    }
    plain += "," + option->key + "=" + values.front();
  }
  Member member{FilterSpec::parse(plain), std::move(lists)};
  size_t count = 1;
  for (const auto& [key, values] : member.lists) check_stack_bands(count *= values.size());
  // Each filter has a copy of the kernel.
  if (count > 1) check_text_length(count * plain.size());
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
    for (const auto& list : members.emplace_back(Member::parse(part)).lists) {
      own *= list.second.size();
    }
    check_stack_bands(count += own);
  }
  if (members.empty()) refuse_blank();
  return Stack(std::move(members));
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
