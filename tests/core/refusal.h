// Checks that some work is refused, and in which words.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "core/system/error.h"

namespace gpufilter {

/// However long the input, a message is one line that a person can read.
inline constexpr size_t kLongestMessage = 640;

template <class Work>
testing::AssertionResult refused(const Work& work, std::initializer_list<std::string_view> words) {
  try {
    static_cast<void>(work());
  } catch (const Error& error) {
    const std::string message = error.what();
    if (message.size() > kLongestMessage || message.find('\n') != std::string::npos) {
      return testing::AssertionFailure() << "not one short line: " << message;
    }
    for (const std::string_view word : words) {
      if (message.find(word) == std::string::npos) {
        return testing::AssertionFailure() << "no \"" << word << "\" in: " << message;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "it was accepted";
}

}  // namespace gpufilter
