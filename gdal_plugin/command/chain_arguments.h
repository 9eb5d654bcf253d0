// Turns --filter and --kernel-file into a chain.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/text/stack.h"

namespace gpufilter::plugin {

/// The file's weights, as the value of `kernel=`. Throws Error, naming the file.
[[nodiscard]] std::string read_kernel_file(const std::string& path);

/// A `kernel` that is not empty goes to the one filter that is waiting for it. With
/// `has_second`, the filters that lack `with` await the job's second raster.
[[nodiscard]] Chain read_chain(std::span<const std::string> filters, const std::string& kernel,
                               bool has_second = false);

}  // namespace gpufilter::plugin
