// A read's progress callback, through which the caller may also cancel it.
#pragma once

#include <gdal.h>

#include <utility>

#include "core/system/error.h"

namespace gpufilter::plugin {

class Progress {
 public:
  Progress() = default;
  Progress(GDALProgressFunc callback, void* data) : callback_(callback), data_(data) {}
  explicit Progress(const GDALRasterIOExtraArg& extra)
      : Progress(extra.pfnProgress, extra.pProgressData) {}

  [[nodiscard]] bool can_cancel() const { return callback_ != nullptr; }

  [[nodiscard]] bool goes_on(double fraction) const {
    return !callback_ || callback_(fraction, "", data_);
  }

  /// Throws Cancelled if the callback says to stop.
  void report(double fraction) const {
    if (!goes_on(fraction)) throw Cancelled();
  }

 private:
  GDALProgressFunc callback_ = nullptr;
  void* data_ = nullptr;
};

/// To resample, GDAL makes inner reads that have no callback. This gives them one, so that they can
/// be cancelled. It calls the outer read's callback with the fraction that GDAL last reported.
class ProgressRelay {
 public:
  /// Takes the callback's place in `extra`.
  explicit ProgressRelay(GDALRasterIOExtraArg& extra) : outer_(extra) {
    if (!outer_.can_cancel()) return;
    extra.pfnProgress = [](double fraction, const char* message, void* data) {
      static_cast<ProgressRelay*>(data)->fraction_ = fraction;
      return repeat(fraction, message, data);
    };
    extra.pProgressData = this;
  }
  ProgressRelay(const ProgressRelay&) = delete;
  ProgressRelay& operator=(const ProgressRelay&) = delete;

  [[nodiscard]] Progress for_inner_reads() {
    return outer_.can_cancel() ? Progress(repeat, this) : Progress();
  }

 private:
  static int CPL_STDCALL repeat(double /*fraction*/, const char* /*message*/, void* data) {
    const auto& self = *static_cast<const ProgressRelay*>(data);
    return self.outer_.goes_on(self.fraction_);
  }

  Progress outer_;
  double fraction_ = 0;
};

/// While it lives, reads on this thread that bring no callback use this one.
class DefaultProgress {
 public:
  explicit DefaultProgress(Progress progress) : previous_(std::exchange(current(), progress)) {}
  DefaultProgress(const DefaultProgress&) = delete;
  DefaultProgress& operator=(const DefaultProgress&) = delete;
  ~DefaultProgress() { current() = previous_; }

  /// `own` if it has a callback, and otherwise this thread's default.
  [[nodiscard]] static Progress unless(const Progress& own) {
    return own.can_cancel() ? own : current();
  }

 private:
  static Progress& current() {
    thread_local Progress progress;
    return progress;
  }

  Progress previous_;
};

}  // namespace gpufilter::plugin
