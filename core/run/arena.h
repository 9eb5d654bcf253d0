// Scratch memory for one run of a plan, handed out like a stack.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/raster/geometry.h"
#include "core/raster/matrix.h"
#include "core/raster/tile.h"

namespace gpufilter {

/// An arena without memory only measures. Running a plan on one, with kernels that then do nothing
/// but take their scratch, tells the most memory that the real run needs.
class Arena {
 public:
  static constexpr size_t kAlignment = 256;

  Arena() = default;
  explicit Arena(std::byte* memory) : memory_(memory) {}

  /// Gives back what was taken during its life.
  class Scope {
   public:
    explicit Scope(Arena& arena) : arena_(arena), used_(arena.used_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { arena_.used_ = used_; }

   private:
    Arena& arena_;
    size_t used_;
  };

  [[nodiscard]] bool measuring() const { return memory_ == nullptr; }
  [[nodiscard]] size_t peak() const { return peak_; }

  template <class T>
  [[nodiscard]] T* take(size_t count) {
    const size_t start = used_;
    used_ += round_up(count * sizeof(T), kAlignment);
    peak_ = std::max(peak_, used_);
    return measuring() ? nullptr : reinterpret_cast<T*>(memory_ + start);
  }

  template <class T>
  [[nodiscard]] Matrix<T> matrix(int64_t width, int64_t height) {
    const int64_t pitch = pitch_for(width);
    return {take<T>(pitch * height), static_cast<int>(width), static_cast<int>(height),
            static_cast<int>(pitch)};
  }

  [[nodiscard]] Tile tile(const Rect& rect, DataType type, bool masked) {
    const int64_t pitch = pitch_for(rect.width);
    return {rect, type, take<std::byte>(pitch * rect.height * bytes_of(type)),
            masked ? take<uint8_t>(pitch * rect.height) : nullptr, pitch};
  }

 private:
  /// Rows start where a warp's or a vector's loads are aligned.
  static int64_t pitch_for(int64_t width) { return round_up<int64_t>(width, 32); }

  std::byte* memory_ = nullptr;
  size_t used_ = 0;
  size_t peak_ = 0;
};

}  // namespace gpufilter
