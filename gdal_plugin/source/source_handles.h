// Open handles on one source, so that several threads can read it at once.
#pragma once

#include <gdal_priv.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/raster/geometry.h"
#include "core/system/process.h"
#include "gdal_plugin/source/source_files.h"

namespace gpufilter::plugin {

struct ReleaseDataset {
  void operator()(GDALDataset* dataset) const { dataset->ReleaseRef(); }
};
using DatasetRef = std::unique_ptr<GDALDataset, ReleaseDataset>;

class SourceHandles {
 public:
  /// Gives another handle on the same pixels, or null.
  using Reopen = std::function<DatasetRef()>;

  /// The sole use of one handle: the primary, or a spare that was opened for another thread.
  class Lease {
   public:
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    GDALDataset& operator*() const { return spare_ ? *spare_ : *owner_.primary_; }
    GDALDataset* operator->() const { return &**this; }

    /// Whether the handle is the caller's, whose blocks may be dirty or wanted.
    [[nodiscard]] bool borrowed() const { return !spare_ && owner_.borrowed_; }

    /// Says that a read has failed. Some decoders then give wrong cells without an error, so the
    /// handle is not used again if the source can be reopened.
    void spoil();

   private:
    friend class SourceHandles;
    /// Without a spare, it takes over the lock on the primary handle.
    Lease(SourceHandles& owner, DatasetRef spare) : owner_(owner), spare_(std::move(spare)) {}

    SourceHandles& owner_;
    DatasetRef spare_;
    bool spoiled_ = false;
  };

  using Others = std::vector<std::shared_ptr<SourceHandles>>;

  /// Throws Error if GDAL can't open the name as a raster. It may list others, as SourceNames.
  [[nodiscard]] static std::shared_ptr<SourceHandles> open(const std::string& full_name);

  /// Holds a reference to a dataset that the caller opened. `with`, unless it is empty, names one
  /// more of the others.
  [[nodiscard]] static std::shared_ptr<SourceHandles> borrow(GDALDataset& dataset,
                                                             const std::string& with = {});

  SourceHandles(DatasetRef primary, Reopen reopen, bool borrowed,
                std::shared_ptr<const SourceFiles> files = nullptr, Others others = {});
  SourceHandles(const SourceHandles&) = delete;
  SourceHandles& operator=(const SourceHandles&) = delete;
  ~SourceHandles();

  /// For messages.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Size size() const { return size_; }

  /// Rasters on the same grid, whose first bands serve as second inputs.
  [[nodiscard]] const Others& others() const { return others_; }

  /// Null if the source is the result of earlier filters in the same chain.
  [[nodiscard]] const SourceFiles* files() const { return files_.get(); }

  /// Whether more handles can be opened.
  [[nodiscard]] bool reopens() const { return reopens_; }

  /// Whether the source may be read between the caller's own calls.
  [[nodiscard]] bool allows_reading_ahead() const { return allows_reading_ahead_; }

  /// The handle that answers for metadata.
  [[nodiscard]] Lease primary();

  /// A handle for reading pixels, of which about `most` are in use at a time.
  [[nodiscard]] Lease any(int most);

 private:
  struct Spares {
    std::mutex mutex;
    std::condition_variable returned;
    int leased = 0;
  };

  DatasetRef take_spare(int most);
  void give_back(DatasetRef spare);

  DatasetRef primary_;
  std::recursive_mutex primary_mutex_;
  Reopen reopen_;
  std::shared_ptr<const SourceFiles> files_;
  Others others_;
  std::atomic<bool> reopens_;
  std::atomic<bool> primary_spoiled_ = false;
  bool borrowed_;
  bool allows_reading_ahead_;
  unsigned generation_ = process_generation();
  std::string name_;
  Size size_;
  PerProcess<Spares> spares_;
};

}  // namespace gpufilter::plugin
