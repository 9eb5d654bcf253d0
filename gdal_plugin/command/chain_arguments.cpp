// Turns --filter and --kernel-file into a chain.
#include "gdal_plugin/command/chain_arguments.h"

#include <cpl_vsi.h>
#include <cpl_vsi_virtual.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/system/error.h"
#include "core/text/kernel_file.h"
#include "core/text/text.h"
#include "gdal_plugin/command/open_values.h"

namespace gpufilter::plugin {
namespace {

/// How much a filter text wants a kernel.
enum class Need : uint8_t { none, optional, required };

Need need_of(std::string_view text) {
  const OptionInfo* kernel = filter_named_in(text).option("kernel");
  if (kernel == nullptr) return Need::none;
  for (const char* key : {"size", "radius", "kernel"}) {
    if (gives_option(text, key)) return Need::none;
  }
  return kernel->required ? Need::required : Need::optional;
}

/// The one of the chain's filters that the kernel is for, as a part of `chain`.
std::string_view taker_of_kernel(std::string_view chain) {
  const std::vector<std::string_view> filters = filter_texts(chain);
  const auto taker = std::ranges::max_element(filters, {}, need_of);
  const Need need = filters.empty() ? Need::none : need_of(*taker);
  if (need == Need::none) {
    throw Error(
        "--kernel-file needs a filter that takes a kernel and has no size, radius or kernel of its "
        "own, such as --filter convolve");
  }
  if (std::ranges::count(filters, need, need_of) > 1) {
    throw Error(
        "--kernel-file could belong to several of the filters; give the others a size, a radius "
        "or a kernel");
  }
  return *taker;
}

}  // namespace

std::string read_kernel_file(const std::string& path) {
  return kernel_from_file(path, [&] {
    errno = 0;
    const VSIVirtualHandleUniquePtr file(VSIFOpenL(path.c_str(), "rb"));
    std::string contents(kMaxKernelFileBytes + 1, '\0');
    if (file) contents.resize(VSIFReadL(contents.data(), 1, contents.size(), file.get()));
    // In an archive, only a read that gets nothing finds the end.
    char next = 0;
    if (!file || (VSIFReadL(&next, 1, 1, file.get()) == 0 && VSIFEofL(file.get()) == 0)) {
      throw Error("it can't be read" +
                  (errno != 0 ? ": " + std::generic_category().message(errno) : ""));
    }
    return contents;
  });
}

Chain read_chain(std::span<const std::string> filters, const std::string& kernel, bool has_second) {
  std::string text;
  for (const std::string& filter : filters) {
    if (trim(filter).empty()) throw Error("--filter is empty; write one such as median,size=5");
    const std::string link = filter + "|";
    // A bracket that is never closed would take in the next --filter, and its error point there.
    if (const auto parts = filter_texts(link); !parts.empty() && parts.back().ends_with('|')) {
      static_cast<void>(Stack::parse(parts.back().substr(0, parts.back().size() - 1)));
    }
    text += link;
  }
  if (!kernel.empty()) {
    const std::string_view taker = taker_of_kernel(text);
    text.insert(taker.data() - text.data() + taker.size(), ",kernel=" + kernel);
  }
  text.pop_back();
  text = awaiting_second(text, LineEnds::are_spaces, has_second, "--with");
  return parse_chain(text, LineEnds::are_spaces);
}

}  // namespace gpufilter::plugin
