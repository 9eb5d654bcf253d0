#include "gdal_plugin/support/errors.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <exception>
#include <new>
#include <string_view>
#include <system_error>

#include "core/system/error.h"

namespace gpufilter::plugin {
namespace {

void report(CPLErrorNum number, const char* message) {
  CPLError(CE_Failure, number, "%.*s%s", static_cast<int>(kMessagePrefix.size()),
           kMessagePrefix.data(), message);
}

/// Some drivers give a failed write a general number, but quote the system's reason.
bool is_file_error(CPLErrorNum number, std::string_view message) {
  const auto quoted = [&](int reason) {
    return message.find(std::generic_category().message(reason)) != std::string_view::npos;
  };
  return number == CPLE_FileIO ||
         std::ranges::any_of(std::array{EFBIG, ENOSPC, EDQUOT, EIO}, quoted);
}

}  // namespace

void report_current_exception() noexcept {
  try {
    throw;
  } catch (const Cancelled& error) {
    report(CPLE_UserInterrupt, error.what());
  } catch (const std::bad_alloc&) {
    report(CPLE_OutOfMemory, "out of memory");
  } catch (const std::exception& error) {
    report(CPLE_AppDefined, error.what());
  } catch (...) {
    report(CPLE_AppDefined, "a driver threw an unknown exception");
  }
}

void refuse_change() { throw Error("a GPUFILTER: dataset is read-only"); }

void warn(const std::string& message) {
  CPLError(CE_Warning, CPLE_AppDefined, "%s", message.c_str());
}

CapturedErrors::CapturedErrors() {
  CPLPushErrorHandlerEx(collect, this);
  CPLSetCurrentErrorHandlerCatchDebug(FALSE);
}

CapturedErrors::~CapturedErrors() { CPLPopErrorHandler(); }

void CapturedErrors::fail(const std::string& what) const {
  // One of our own, from a dataset further in, has said it all.
  if (cause_.starts_with(kMessagePrefix)) throw Error(cause_.substr(kMessagePrefix.size()));
  // With several threads descending at once, GDAL's pool runs out before its recursion guard trips.
  if (cause_.find("GDAL_MAX_DATASET_POOL_SIZE") != std::string::npos) {
    throw Error(what + ": " + cause_ +
                " Endless recursion, in a VRT that names itself, does this.");
  }
  throw Error(cause_.empty() ? what : what + ": " + cause_);
}

void CapturedErrors::collect(CPLErr level, CPLErrorNum number, const char* message) {
  constexpr size_t kMostMessages = 20;
  auto& self = *static_cast<CapturedErrors*>(CPLGetErrorHandlerUserData());
  if (self.messages_.size() < kMostMessages) self.messages_.emplace_back(message);
  // The first error is the cause. Later ones only say which callers gave up.
  if (level >= CE_Failure && self.cause_.empty()) self.cause_ = message;
  if (level >= CE_Failure && self.file_error_.empty() && is_file_error(number, message)) {
    self.file_error_ = message;
  }
}

}  // namespace gpufilter::plugin
