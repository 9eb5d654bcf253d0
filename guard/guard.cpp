#include "guard/guard.h"

#include <dlfcn.h>

#include <filesystem>

namespace gpufilter::guard {

Entry find_entry(const char* file, const char* symbol, std::initializer_list<Need> needs) {
  Dl_info self{};
  dladdr(reinterpret_cast<const void*>(&find_entry), &self);
  const std::string guard = self.dli_fname;
  for (const Need& need : needs) {
    if (dlopen(need.soname, RTLD_LAZY | RTLD_NOLOAD) != nullptr) continue;
    return {.complaint = guard + " was built for " + need.name +
                         ", and this program has another version. Install or build gpufilter "
                         "for that, or remove it."};
  }
  std::error_code ignored;
  const auto folder = std::filesystem::canonical(guard, ignored).parent_path();
  void* library = dlopen((folder / "gpufilter" / file).c_str(), RTLD_LAZY);
  if (void* function = library == nullptr ? nullptr : dlsym(library, symbol)) return {function};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): each thread has its own
  return {.complaint = guard + " can't be used: " + dlerror() + ". Install gpufilter again."};
}

}  // namespace gpufilter::guard
