#include "tests/gdal_plugin/probe.h"

#include <gdal_priv.h>

#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "gdal_plugin/dataset/request.h"

namespace gpufilter::test {
namespace {

using plugin::View;

constexpr std::string_view kPrefix = "PROBE:";

class ProbeDataset final : public GDALDataset {
 public:
  explicit ProbeDataset(Probe& probe);
  ~ProbeDataset() override {
    GDALDataset::FlushCache(true);
    --probe_.open_now;
  }

  CPLErr read_block(int band, const View& to) {
    // The other bands come from the block that was decoded last.
    if (!probe_.interleaved || to.rect != decoded_) {
      ++probe_.decoded_blocks;
      if (probe_.on_decode && !probe_.on_decode(to.rect)) {
        CPLError(CE_Failure, CPLE_FileIO, "the disk is on fire");
        return CE_Failure;
      }
      decoded_ = to.rect;
    }
    std::vector<double> row(to.rect.width);
    for (int64_t y = to.rect.y; y < to.rect.bottom(); ++y) {
      if (!probe_.value) {
        std::memset(to.at(to.rect.x, y), 0, to.rect.width * to.cell_step);
        continue;
      }
      for (int64_t i = 0; i < to.rect.width; ++i) row[i] = probe_.value(to.rect.x + i, y, band);
      copy_overlap(View::packed({to.rect.x, y, to.rect.width, 1}, GDT_Float64, row.data()), to);
    }
    return CE_None;
  }

 private:
  Probe& probe_;
  Rect decoded_;
};

class ProbeBand final : public GDALRasterBand {
 public:
  explicit ProbeBand(const Probe& probe) : probe_(probe) {
    eDataType = probe.type;
    nBlockXSize = static_cast<int>(probe.block.width);
    nBlockYSize = static_cast<int>(probe.block.height);
  }

  GDALSuggestedBlockAccessPattern GetSuggestedBlockAccessPattern() const override {
    return probe_.top_to_bottom ? GSBAP_TOP_TO_BOTTOM : GSBAP_RANDOM;
  }

 private:
  CPLErr IReadBlock(int column, int row, void* data) override {
    return static_cast<ProbeDataset*>(poDS)->read_block(
        nBand, plugin::block_view(*this, column, row, data));
  }

  CPLErr IWriteBlock(int /*column*/, int /*row*/, void* /*data*/) override {
    probe_.on_write();
    return CE_None;
  }

  const Probe& probe_;
};

ProbeDataset::ProbeDataset(Probe& probe) : probe_(probe) {
  ++probe_.open_now;
  if (probe.on_write) eAccess = GA_Update;
  nRasterXSize = static_cast<int>(probe.size.width);
  nRasterYSize = static_cast<int>(probe.size.height);
  for (int band = 1; band <= probe.bands; ++band) SetBand(band, std::make_unique<ProbeBand>(probe));
  GDALDataset::SetMetadataItem("INTERLEAVE", probe.interleaved ? "PIXEL" : "BAND",
                               "IMAGE_STRUCTURE");
}

GDALDataset* open_probe(GDALOpenInfo* info) {
  if (!std::string_view(info->pszFilename).starts_with(kPrefix)) return nullptr;
  auto& probe = *static_cast<Probe*>(CPLScanPointer(info->pszFilename + kPrefix.size(), 32));
  return ++probe.opened <= probe.most_handles ? new ProbeDataset(probe) : nullptr;
}

}  // namespace

std::string Probe::name() const { return std::string(kPrefix) + CPLSPrintf("%p", this); }

void Probe::register_driver() {
  auto driver = std::make_unique<GDALDriver>();
  driver->SetDescription("PROBE");
  driver->SetMetadataItem(GDAL_DCAP_RASTER, "YES");
  driver->pfnOpen = open_probe;
  GetGDALDriverManager()->RegisterDriver(driver.release());
}

}  // namespace gpufilter::test
