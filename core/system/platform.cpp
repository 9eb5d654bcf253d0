// Every call to the operating system that C++ and GDAL don't wrap. A port replaces this file.
#include <pthread.h>
#include <sys/mman.h>

#include "core/system/pages.h"
#include "core/system/process.h"

namespace gpufilter {

unsigned process_generation() {
  static std::atomic<unsigned> generation = 0;
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation.load(std::memory_order_relaxed);
}

void around_fork(void (*before)(), void (*after)()) { pthread_atfork(before, after, nullptr); }

std::byte* allocate_pages(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
#ifdef __linux__
  madvise(memory, bytes, MADV_HUGEPAGE);
  madvise(memory, bytes, MADV_DONTFORK);
#endif
  constexpr size_t kSmallestPage = 4096;
  auto* pages = static_cast<std::byte*>(memory);
  for (size_t offset = 0; offset < bytes; offset += kSmallestPage) pages[offset] = std::byte{};
  return pages;
}

void release_pages(std::byte* memory, size_t bytes) { munmap(memory, bytes); }

}  // namespace gpufilter
