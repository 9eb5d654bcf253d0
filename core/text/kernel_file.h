// Reads a kernel's weights from text as people save it.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "core/text/option_value.h"

namespace gpufilter {

inline constexpr size_t kMaxKernelFileBytes = size_t{4} << 20;

/// One row to a line, with spaces, tabs, commas or semicolons (and then decimal commas) between
/// the weights; ArcGIS's "width height" may come first. `format_value` gives the result as the
/// value of `kernel=`. Throws Error, with the line and the cause.
[[nodiscard]] Kernel parse_kernel_file(std::string_view contents);

/// That value, for the file whose contents `read` gives. Errors, `read`'s too, name the file.
[[nodiscard]] std::string kernel_from_file(const std::string& path,
                                           const std::function<std::string()>& read);

}  // namespace gpufilter
