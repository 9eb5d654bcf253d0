// Carries failures between exceptions and GDAL's error handlers.
#pragma once

#include <cpl_error.h>

#include <string>
#include <vector>

#include "core/system/error.h"

namespace gpufilter::plugin {

/// The category of our CPLDebug messages.
inline constexpr const char* kDebug = "GPUFILTER";

/// Reports the exception being handled with CPLError.
void report_current_exception() noexcept;

/// Runs the body of an entry point, and turns an exception into a CPLError.
template <class Body>
CPLErr guarded(const Body& body) noexcept {
  try {
    body();
    return CE_None;
  } catch (...) {
    report_current_exception();
    return CE_Failure;
  }
}

[[noreturn]] void refuse_change();

void warn(const std::string& message);

/// While it lives, GDAL's warnings and errors on this thread are collected rather than shown.
class CapturedErrors {
 public:
  CapturedErrors();
  CapturedErrors(const CapturedErrors&) = delete;
  CapturedErrors& operator=(const CapturedErrors&) = delete;
  ~CapturedErrors();

  [[nodiscard]] const std::vector<std::string>& messages() const { return messages_; }

  /// GDAL's first error in reading or writing a file; empty if it gave none.
  [[nodiscard]] const std::string& file_error() const { return file_error_; }

  /// Throws Error with `what` and the cause that GDAL gave.
  [[noreturn]] void fail(const std::string& what) const;

 private:
  static void CPL_STDCALL collect(CPLErr level, CPLErrorNum number, const char* message);

  CPLErrorStateBackuper last_error_;
  std::vector<std::string> messages_;
  std::string cause_;
  std::string file_error_;
};

/// Whether an error in reading or writing a file fails a call that returns success.
enum class FileErrors : bool { pass, fail };

/// Runs `call`, which returns whether GDAL did what was asked. Passes on its warnings if so, and
/// otherwise throws Error with `describe()` and the cause.
template <class Call, class Describe, class Warn = decltype(&warn)>
void checked(const Call& call, const Describe& describe, FileErrors file_errors = FileErrors::pass,
             const Warn& pass_on = &warn) {
  std::vector<std::string> warnings;
  {
    const CapturedErrors errors;
    if (!call()) errors.fail(describe());
    if (file_errors == FileErrors::fail && !errors.file_error().empty()) {
      throw Error(describe() + (": " + errors.file_error()));
    }
    warnings = errors.messages();
  }
  for (const std::string& warning : warnings) pass_on(warning);
}

}  // namespace gpufilter::plugin
