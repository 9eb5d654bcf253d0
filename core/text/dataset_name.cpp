// Dataset names of the form GPUFILTER:filter:source, taken apart and put together.
#include "core/text/dataset_name.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "core/system/error.h"
#include "core/text/text.h"

namespace gpufilter {
namespace {

constexpr std::string_view kPrefix = "GPUFILTER:";
constexpr std::string_view kPassThrough = "source";

/// Removes the outermost link from `name` and returns its filter text, if there is a whole one.
std::optional<std::string_view> take_link(std::string_view& name) {
  if (!is_dataset_name(name)) return std::nullopt;
  std::optional<std::string_view> rest = name.substr(kPrefix.size());
  const size_t length = take_part(rest, ":").size();
  // After a bracket that is never closed, the filter's own error says more than ours would.
  const size_t colon = rest ? kPrefix.size() + length : name.find(':', kPrefix.size());
  if (colon == std::string_view::npos) return std::nullopt;
  const std::string_view link = name.substr(kPrefix.size(), colon - kPrefix.size());
  name.remove_prefix(colon + 1);
  return link;
}

bool passes_through(std::string_view link) {
  const size_t comma = link.find(',');
  if (!equal_ignoring_case(trim(link.substr(0, comma)), kPassThrough)) return false;
  if (comma != std::string_view::npos) {
    throw Error("GPUFILTER:source: takes no options, but has " + quote(link.substr(comma + 1)));
  }
  return true;
}

}  // namespace

DatasetName DatasetName::parse(std::string_view name) {
  DatasetName result;
  std::string_view rest = name;
  while (const std::optional<std::string_view> link = take_link(rest)) {
    if (passes_through(*link)) {
      result.pass_through = result.pass_through || result.chain.empty();
    } else {
      const Chain inner = parse_chain(*link, LineEnds::are_spaces);
      result.chain.insert(result.chain.begin(), inner.begin(), inner.end());
      check_chain_length(result.chain.size());
    }
  }
  if (rest.empty() || is_dataset_name(rest)) {
    throw Error(quote(name) +
                " lacks a filter or a source; write GPUFILTER:filter:source, as in "
                "GPUFILTER:median,size=5:in.tif");
  }

  result.source = rest;
  return result;
}

std::string DatasetName::text() const {
  std::string name;
  const auto add_link = [&](std::string_view link) { name.append(kPrefix).append(link) += ':'; };
  if (pass_through) add_link(kPassThrough);
  for (const Stack& filter : std::views::reverse(chain)) add_link(filter.text());
  return name + source;
}

DatasetName chained(std::span<const Stack> chain, std::string_view source) {
  DatasetName name = DatasetName::parse(source);
  name.pass_through = false;
  name.chain.insert(name.chain.end(), chain.begin(), chain.end());
  check_chain_length(name.chain.size());
  return name;
}

bool is_dataset_name(std::string_view name) { return starts_ignoring_case(name, kPrefix); }

size_t source_offset(std::string_view name) {
  std::string_view rest = name;
  while (take_link(rest)) {
  }
  return name.size() - rest.size();
}

std::optional<std::string> name_with_open_options(const std::string& name,
                                                  const std::vector<std::string>& options) {
  if (options.empty()) return name;
  if (name.find('?') != std::string::npos) return {};
  std::string list;
  for (const std::string& option : options) {
    if (option.find_first_of(",&") != std::string::npos) return {};
    list.append(list.empty() ? "" : ",").append(option);
  }
  return "vrt://" + name + "?oo=" + list;
}

}  // namespace gpufilter
