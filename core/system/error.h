// The exceptions that the engine throws. Each entry point turns them into its host's errors.
#pragma once

#include <stdexcept>
#include <string_view>

namespace gpufilter {

/// Starts the messages that go through GDAL.
inline constexpr std::string_view kMessagePrefix = "gpufilter: ";

/// A failure whose message is meant for the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A GPU can't do this work. The CPU still can.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The caller asked the work to stop.
class Cancelled : public Error {
 public:
  Cancelled() : Error("the filter was cancelled") {}
};

}  // namespace gpufilter
