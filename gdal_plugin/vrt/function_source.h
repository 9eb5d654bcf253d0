// How GPUFILTER:source: tells a pixel function or processing step which window is being read.
//
// GDAL gives them a buffer with no neighbours and no trustworthy position. But just before, on the
// same thread, it has filled that buffer from the source. If that is a pass-through dataset, it
// leaves a note, and the function reads the noted window of a filtered dataset instead. The call
// order is no documented contract, so whatever doesn't match the note is an error, never a guess.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "gdal_plugin/dataset/filtered_dataset.h"
#include "gdal_plugin/dataset/request.h"

namespace gpufilter::plugin {

/// The source of a GPUFILTER:source: dataset, and the filtered datasets that pixel functions and
/// processing steps have made of it.
class FunctionSource {
 public:
  FunctionSource(std::shared_ptr<Source> source, std::shared_ptr<Device> device)
      : source_(std::move(source)), device_(std::move(device)) {}

  [[nodiscard]] Source& source() const { return *source_; }

  /// Held around the use of the filtered datasets: GDAL's pool of VRT sources may lend the
  /// pass-through dataset to another thread as soon as its own read has returned.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> lock() { return std::unique_lock(mutex_); }

  /// The filter that `parse` gives. It is made once for each `key`.
  [[nodiscard]] const FilterSpec& parsed(const std::string& key,
                                         const std::function<FilterSpec()>& parse);

  /// The source, filtered by the chain that `parse` gives. It is made once for each `key`.
  [[nodiscard]] FilteredDataset& filtered(const std::string& key,
                                          const std::function<Chain()>& parse);

  /// Reads the source unchanged. Each layer's buffer lies `layer_step` bytes after the last.
  void read(const Request& request, std::span<const Layer> layers, int64_t layer_step = 0);

  /// If the request can be cancelled and only one filter uses this source, computes that filter's
  /// result for the window now.
  void anticipate(const Request& request, std::span<const Layer> layers);

  /// Makes later reads skip copying the source. For when the only reader is a processing step,
  /// which ignores its input.
  void stop_filling() { fills_ = false; }
  [[nodiscard]] bool fills() const { return fills_; }

  void flush(bool at_closing);

 private:
  std::shared_ptr<Source> source_;
  std::shared_ptr<Device> device_;
  bool fills_ = true;
  std::recursive_mutex mutex_;
  std::map<std::string, FilterSpec> parsed_;
  std::map<std::string, std::unique_ptr<FilteredDataset>> filtered_;
};

/// A read that a pass-through dataset has just served on this thread.
struct Note {
  std::shared_ptr<FunctionSource> origin;
  int band = 1;              ///< the first that was read
  Request request;           ///< without its progress callback. Its buffer may have been freed
  uint64_t fingerprint = 0;  ///< a hash of some cells that the read left in the buffer

  /// Whether `input` is the very buffer that the read filled, and still holds what it left there.
  [[nodiscard]] bool delivered(const View& input) const;
};

/// Each thread has one note. A new one replaces it, and taking it leaves none.
void leave_note(const std::shared_ptr<FunctionSource>& origin, int band, const Request& request);
[[nodiscard]] std::optional<Note> take_note();

/// A processing step is set up right after its input is opened, on the same thread.
void note_opening(const std::shared_ptr<FunctionSource>& origin);
[[nodiscard]] std::shared_ptr<FunctionSource> take_opened();

}  // namespace gpufilter::plugin
