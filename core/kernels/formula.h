// A filter's arithmetic as a plain value, which a plan can hold and a GPU can be sent.
#pragma once

#include <array>
#include <cstring>
#include <type_traits>

#include "core/system/portable.h"

namespace gpufilter {

/// An object of one of the types in core/filters/all.h, which also makes and opens these.
struct Formula {
  int type = -1;  ///< its place in that list
  int part = 0;   ///< which of its results this is, if it returns several
  std::array<double, 4> members{};

  template <class Type>
  [[nodiscard]] GPUFILTER_HD Type as() const {
    Type object{};
    if constexpr (!std::is_empty_v<Type>) memcpy(&object, &members, sizeof object);
    return object;
  }

  bool operator==(const Formula&) const = default;
};

}  // namespace gpufilter
