// The files that belong with an output, and those that only look as if they did.
#pragma once

#include <set>
#include <string>

namespace gpufilter::plugin {

/// The files that would lend an earlier output's overviews, mask, statistics or georeferencing to
/// new pixels of that name.
[[nodiscard]] std::set<std::string> old_side_files(const std::string& output);

/// Throws Error if writing `file` with the output would harm another dataset, or would replace a
/// file that may not be the output's without leave to overwrite.
void check_side_file(const std::string& file, const std::string& output, bool overwrite);

[[noreturn]] void refuse_existing(const std::string& path);

}  // namespace gpufilter::plugin
