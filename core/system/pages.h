// Large buffers straight from the operating system.
#pragma once

#include <cstddef>

namespace gpufilter {

/// Memory that is ready to be pinned, or null: present, in huge pages where the system has them,
/// and left out of forked children, whose copy-on-write would move it from under a device.
[[nodiscard]] std::byte* allocate_pages(size_t bytes);
void release_pages(std::byte* memory, size_t bytes);

}  // namespace gpufilter
