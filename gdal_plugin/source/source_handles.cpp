#include "gdal_plugin/source/source_handles.h"

#include <algorithm>
#include <list>
#include <tuple>
#include <utility>

#include "core/system/error.h"
#include "gdal_plugin/pipeline/workers.h"
#include "gdal_plugin/source/same_grid.h"
#include "gdal_plugin/support/errors.h"
#include "gdal_plugin/support/source_names.h"

namespace gpufilter::plugin {
namespace {

/// Handles that no thread is using. Their number is bounded across sources, or a hundred datasets
/// on a many-core machine would use up the process's file descriptors.
class IdleHandles {
 public:
  DatasetRef take(const SourceHandles* owner) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(handles_, owner, &Entry::first);
    if (found == handles_.end()) return nullptr;
    DatasetRef handle = std::move(found->second);
    handles_.erase(found);
    return handle;
  }

  void put(const SourceHandles* owner, DatasetRef handle) {
    constexpr size_t kMostIdle = 128;
    DatasetRef oldest;  // Closed after the lock is released, as it may have idle handles too.
    const std::scoped_lock lock(mutex_);
    handles_.emplace_front(owner, std::move(handle));
    if (handles_.size() <= kMostIdle) return;
    oldest = std::move(handles_.back().second);
    handles_.pop_back();
  }

 private:
  using Entry = std::pair<const SourceHandles*, DatasetRef>;

  std::mutex mutex_;
  std::list<Entry> handles_;
};

/// Internal handles stay off GDAL's list of open datasets, which it closes at will on shutdown.
DatasetRef open_internal(const std::string& name, CSLConstList options) {
  // Our workers are the parallelism, and GeoTIFF reads this option only when it is opened.
  const CPLConfigOptionSetter alone("GDAL_NUM_THREADS", "1", /*bSetOnlyIfUndefined=*/false);
  return DatasetRef(GDALDataset::Open(
      name.c_str(), GDAL_OF_RASTER | GDAL_OF_INTERNAL | GDAL_OF_VERBOSE_ERROR, nullptr, options));
}

bool has_driver(GDALDataset& dataset, const char* name) {
  return EQUAL(dataset.GetDriverName(), name);
}

auto shape_of(GDALDataset& dataset) {
  std::vector<int> shape{dataset.GetRasterXSize(), dataset.GetRasterYSize()};
  for (GDALRasterBand* band : dataset.GetBands()) {
    int width = 0;
    int height = 0;
    band->GetBlockSize(&width, &height);
    shape.insert(shape.end(), {band->GetRasterDataType(), width, height});
  }
  return shape;
}

SourceHandles::Reopen reopen_by_name(const std::string& name, GDALDataset& dataset,
                                     const std::shared_ptr<const SourceFiles>& files) {
  if (has_driver(dataset, "MEM") || name.find("/vsistdin") != std::string::npos) return nullptr;
  return [name, files, shape = shape_of(dataset),
          options = CPLStringList(CSLDuplicate(dataset.GetOpenOptions()))] {
    if (!files->unchanged()) return DatasetRef();
    DatasetRef handle = open_internal(name, options.List());
    return handle && shape_of(*handle) == shape ? std::move(handle) : nullptr;
  };
}

std::string vrt_text(GDALDataset& dataset) {
  const CSLConstList text = has_driver(dataset, "VRT") ? dataset.GetMetadata("xml:VRT") : nullptr;
  return text && text[0] ? text[0] : "";
}

/// Reopens a caller's dataset, if its name gives the same pixels as the handle does.
SourceHandles::Reopen reopen_borrowed(GDALDataset& dataset,
                                      const std::shared_ptr<const SourceFiles>& files) {
  const std::string name = dataset.GetDescription();
  // A VRT is open for update whatever was asked, so its text is compared instead.
  if (name.empty() || (dataset.GetAccess() == GA_Update && !has_driver(dataset, "VRT"))) return {};
  SourceHandles::Reopen reopen = reopen_by_name(name, dataset, files);
  if (!reopen) return {};
  const CapturedErrors ignored;
  const DatasetRef trial = reopen();
  const bool same =
      trial && has_driver(*trial, dataset.GetDriverName()) && vrt_text(*trial) == vrt_text(dataset);
  return same ? reopen : nullptr;
}

SourceHandles::Others open_others(const std::vector<std::string>& names, GDALDataset& first) {
  SourceHandles::Others others;
  for (const std::string& name : names) {
    check_same_grid(first, *others.emplace_back(SourceHandles::open(name))->primary());
  }
  return others;
}

}  // namespace

SourceHandles::Lease::~Lease() {
  if (spare_) {
    if (spoiled_) spare_.reset();
    owner_.give_back(std::move(spare_));
  } else {
    owner_.primary_mutex_.unlock();
  }
}

void SourceHandles::Lease::spoil() {
  spoiled_ = true;
  if (!spare_) owner_.primary_spoiled_ = true;
}

std::shared_ptr<SourceHandles> SourceHandles::open(const std::string& full_name) {
  const SourceNames names = SourceNames::parse(full_name);
  const std::string& name = names.links.empty() ? names.first : full_name;
  DatasetRef dataset;
  checked([&] { return (dataset = open_internal(name, nullptr)) != nullptr; },
          [&] { return "cannot open the source " + name; });
  const auto files = std::make_shared<const SourceFiles>(*dataset);
  Reopen reopen = reopen_by_name(name, *dataset, files);
  Others others = open_others(names.placed(), *dataset);
  return std::make_shared<SourceHandles>(std::move(dataset), std::move(reopen), false, files,
                                         std::move(others));
}

std::shared_ptr<SourceHandles> SourceHandles::borrow(GDALDataset& dataset,
                                                     const std::string& with) {
  std::vector<std::string> names = SourceNames::parse(dataset.GetDescription()).placed();
  if (!with.empty()) names.push_back(with);
  Others others = open_others(names, dataset);
  const auto files = std::make_shared<const SourceFiles>(dataset);
  Reopen reopen = reopen_borrowed(dataset, files);
  dataset.Reference();
  return std::make_shared<SourceHandles>(DatasetRef(&dataset), std::move(reopen), true, files,
                                         std::move(others));
}

SourceHandles::SourceHandles(DatasetRef primary, Reopen reopen, bool borrowed,
                             std::shared_ptr<const SourceFiles> files, Others others)
    : primary_(std::move(primary)),
      reopen_(std::move(reopen)),
      files_(std::move(files)),
      others_(std::move(others)),
      reopens_(reopen_ != nullptr),
      borrowed_(borrowed),
      // The caller may use its own handle whenever we have returned. Only MEM doesn't mind.
      allows_reading_ahead_(!borrowed || reopens_ || has_driver(*primary_, "MEM")),
      name_(*primary_->GetDescription() ? primary_->GetDescription() : "the in-memory source"),
      size_{primary_->GetRasterXSize(), primary_->GetRasterYSize()} {
  if (primary_->GetRasterCount() > 0) return;
  const char* first = CSLFetchNameValue(primary_->GetMetadata("SUBDATASETS"), "SUBDATASET_1_NAME");
  throw Error(name_ + " has no raster bands" +
              (first ? std::string("; filter one of its subdatasets, such as ") + first : ""));
}

SourceHandles::~SourceHandles() {
  // Closing a file in a forked child may move the position that it shares with its parent.
  if (generation_ != process_generation() && !borrowed_) std::ignore = primary_.release();
  if (IdleHandles* idle = process_wide<IdleHandles>().find()) {
    while (idle->take(this)) {
    }
  }
}

SourceHandles::Lease SourceHandles::primary() {
  primary_mutex_.lock();
  return {*this, nullptr};
}

SourceHandles::Lease SourceHandles::any(int most) {
  if (files_) files_->refuse_if_replaced();
  // A forked child shares the primary's file position with its parent.
  if (generation_ == process_generation() && !primary_spoiled_) {
    if (most == 1 && !borrowed_) return primary();
    if (most > 1 && !on_worker() && primary_mutex_.try_lock()) return {*this, nullptr};
  }
  if (DatasetRef spare = take_spare(most)) return {*this, std::move(spare)};
  if (generation_ != process_generation() && reopen_) {
    throw Error("a forked process can't open " + name_ +
                " again, as the file or the current folder has changed; open the dataset anew");
  }
  return primary();
}

DatasetRef SourceHandles::take_spare(int most) {
  if (!reopens_) return nullptr;
  Spares& spares = spares_.get();
  {
    std::unique_lock lock(spares.mutex);
    spares.returned.wait(lock, [&] { return spares.leased < most; });
    ++spares.leased;
  }
  DatasetRef spare = process_wide<IdleHandles>().get().take(this);
  if (spare) return spare;

  const CapturedErrors ignored;
  guarded([&] { spare = reopen_(); });
  if (spare) return spare;
  CPLDebug(kDebug, "%s can't be opened again, so one thread reads it at a time", name_.c_str());
  reopens_ = false;
  give_back(nullptr);
  return nullptr;
}

void SourceHandles::give_back(DatasetRef spare) {
  if (spare) process_wide<IdleHandles>().get().put(this, std::move(spare));
  Spares& spares = spares_.get();
  const std::scoped_lock lock(spares.mutex);
  --spares.leased;
  spares.returned.notify_all();
}

}  // namespace gpufilter::plugin
